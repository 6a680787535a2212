# A faster lap for the sedan, by its strut's top mount, its camber and its front bar.
vehicle: ../sedan.yaml
path: ../track.csv
minimise: lap_time
vary:  # offsets from today's value
  front.strut.top.x_mm: [-30, 30]
  front.wheel.camber_deg: [-1.5, 0.5]
  front.bar_rate_percent: [-50, 60]
targets:
  understeer_deg_g: [1.5, 3]  # it must stay a safe road car
  rack_force_gradient_n_g: [null, 3600]  # and steer no more heavily
