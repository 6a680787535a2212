"""`python -m suspkin_ros.nodes EXECUTABLE --ros-args ...` starts a node without `ros2 run`."""

import sys

from suspkin_ros.nodes import executables

NAMES = [name for name in vars(executables) if name.endswith("_node")]

if len(sys.argv) < 2 or sys.argv[1] not in NAMES:
    sys.exit(f"usage: python -m suspkin_ros.nodes {{{','.join(NAMES)}}} [--ros-args ...]")
sys.exit(getattr(executables, sys.argv.pop(1))())
