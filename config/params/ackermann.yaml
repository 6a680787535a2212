# For ackermann.launch.py. The values suit the F1TENTH gym's 1:10 car.
/**:
  ros__parameters:
    base_link_offset: 0.17145  # the gym's pose is the centre of gravity's; 0 for the rear axle's
    # A VESC works its yaw rate out from the steering command, and a particle filter sends zero.
    measured_states: none
    covariance_sigmas: 0.0  # such odometry states a constant covariance, if any
    max_speed: 3.0
