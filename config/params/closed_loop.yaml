# What the closed loop's nodes start from, under `ros2 launch` and `suspkin closed-loop` alike.
# A `params_file` of your own has the same form, and overrides these.
vehicle_sim_node:
  ros__parameters:
    wait_for_recorder: true
    lockstep_timeout: 30.0  # a busy machine must not change a lockstep run

recorder_node:
  ros__parameters:
    ground_truth: true
