# The default sedan's rear: a five-link that toes in under bump, side force and braking.
# x forward from the axle, y left of the centre plane, z above the ground.
format: 1
type: five_link
units: mm
travel_range: [-90, 90]
rack_range: [0, 0]  # not steered
wheel:
  center: [0, 778, 315]
  static_radius: 315
  camber_deg: -1.2
  toe_deg: 0.12
links:
  upper_fore: {chassis: [215, 455, 415], knuckle: [45, 680, 432]}
  upper_aft: {chassis: [-60, 395, 428], knuckle: [-20, 685, 448]}
  lower_fore: {chassis: [335, 450, 238], knuckle: [50, 705, 185]}
  lower_aft: {chassis: [-90, 270, 205], knuckle: [-45, 715, 190]}
  toe_link: {chassis: [-190, 295, 281.5], knuckle: [-150, 700, 280]}
spring_damper:
  chassis: [-50, 560, 680]
  lower_aft: [-54, 626, 193]
spring:
  chassis: [-65, 510, 440]
  lower_aft: [-63, 537, 196]
bushings:  # N/mm
  links.upper_fore.chassis: 3000
  links.upper_aft.chassis: 7000
  links.lower_fore.chassis: 3500
  links.lower_aft.chassis: 9000
  links.toe_link.chassis: 4500
