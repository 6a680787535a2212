"""Reference paths, margins, the optimal control problem and its solvers."""
