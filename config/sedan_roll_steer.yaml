# The default sedan with its steering rack moved, which gives it strong roll understeer.
format: 1
mass: 1420.0
yaw_inertia: 2350.0
cg_to_front_axle: 1.12
cg_to_rear_axle: 1.60
cornering_stiffness_front: 105000.0
cornering_stiffness_rear: 92000.0
friction: 0.95
width: 1.82
front_overhang: 0.88
rear_overhang: 1.0
max_steer: 0.58
max_steer_rate: 0.7
steer_time_constant: 0.12
max_acceleration: 2.5
max_deceleration: 4.0
cg_height: 0.54
front_drive_share: 1.0
suspension:
  front: suspensions/sedan_front_roll_steer.yaml
  rear: suspensions/sedan_rear.yaml
  roll_gradient: 0.008
  track: 1.56
