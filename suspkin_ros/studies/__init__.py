"""Runs and experiments without ROS, and their reports."""
