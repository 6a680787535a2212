# The Formula Student car with wings and a limit on its power. It is no particular team's.
format: 1
mass: 230.0
yaw_inertia: 125.0
cg_to_front_axle: 0.82
cg_to_rear_axle: 0.72
cg_height: 0.28
friction: 1.4
width: 1.40
front_overhang: 0.85
rear_overhang: 0.45
max_steer: 0.48
max_steer_rate: 3.0
steer_time_constant: 0.04
max_acceleration: 12.0
max_deceleration: 22.0
max_power: 65000.0
front_brake_share: 0.68
suspension:
  front: suspensions/formula_student_front.yaml
  rear: suspensions/formula_student_rear.yaml
  aero_map: aero/formula_student.csv
  roll_time_constant: 0.04
  roll_inertia: 17.0
  pitch_inertia: 75.0
  rack_per_turn: 0.11
  front_axle:
    tyre: tyres/formula_student_front.tir
    unsprung_mass: 9.0
    wheel_inertia: 0.16
    spring_rate: 42000.0
    damper_rate: 1900.0
    bar_rate: 150.0
    ride_height: 0.045
  rear_axle:
    tyre: tyres/formula_student_rear.tir
    unsprung_mass: 10.0
    wheel_inertia: 0.19
    spring_rate: 80000.0
    damper_rate: 3000.0
    bar_rate: 120.0
    ride_height: 0.05
