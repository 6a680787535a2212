"""Conversions between ROS messages and the core's types, by attribute and without ROS."""
