"""The suspension types. Each module turns its hardpoints into a `Linkage`.

`POINTS` maps the name of each point that it needs to the body that carries the point,
`CARRIER_NAME` and `ARMS` name the parts on which a spring or rod may sit, and `build` takes
the points by name.
"""

from suspkin_ros.kinematics.topologies import (
    double_wishbone,
    five_link,
    macpherson,
    trailing_arm,
    twist_beam,
)

TOPOLOGIES = {
    "macpherson": macpherson,
    "double_wishbone": double_wishbone,
    "five_link": five_link,
    "trailing_arm": trailing_arm,
    "twist_beam": twist_beam,
}
