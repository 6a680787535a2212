# For autoware.launch.py. Steering dead time and lag belong in the vehicle file.
/**:
  ros__parameters:
    measured_states: [yaw_rate]  # Autoware's localisation does not estimate lateral velocity
    closed: false  # a trajectory is never a loop, even where its ends meet
