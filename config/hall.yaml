# A made-up hall for a 1:10 car, with a side room and a pillar. The lap starts at the origin.
image: hall.png
mode: trinary
resolution: 0.05
origin: [-7.0, -3.5, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
