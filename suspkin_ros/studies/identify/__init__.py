"""A car's tyres and steering, and a margin to suit them, from a recorded drive."""
