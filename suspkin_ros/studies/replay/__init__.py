"""A recording through the alignment and the controller: the nodes' own objects, without ROS."""
