"""ROS 2 nodes: messages in, one call, messages out. The only package that imports ROS."""
