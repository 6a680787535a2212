# For twist.launch.py.
/**:
  ros__parameters:
    measured_states: [yaw_rate]  # wheel odometry does not see sideslip
    covariance_sigmas: 0.0  # its covariance is that of `odom`, not of the car on the map
    max_speed: 2.0
    stamped: true  # false for a drive that takes plain Twist, the default on Humble
