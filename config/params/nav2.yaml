# For nav2.launch.py.
/**:
  ros__parameters:
    follow_path: true
    idle_timeout: 0.5  # between goals the drive is left to Nav2's behaviours, such as backing up
    closed: false  # a goal's path has an end, even where that is its start
    measured_states: [yaw_rate]  # wheel odometry does not see sideslip
    covariance_sigmas: 0.0  # its covariance is that of `odom`, not of the car on the map
    max_speed: 0.5  # as in Nav2's velocity smoother; raise both together
