"""A left wheel on the road, in the body's axes: where it is, how it slips, what its tyre gives.

Its slip angle relaxes over the length s, and the carcass damps it with the time T:

    (s + T |v|) alpha' = vy cos(alpha) - |vx| sin(alpha)        the tyre feels alpha + T alpha'

At speed that tends to atan(vy / |vx|), and at rest the tyre is a spring. The wheel's spin is no
coordinate: its slip ratio settles where the tyre gives the force that is asked of it, or else
just short of the peak, as under ideal anti-lock and traction control.
"""

from __future__ import annotations

import casadi as ca
import numpy as np

from suspkin_ros.common.compiled import clip
from suspkin_ros.vehicle.four_wheel.layout import AxleLayout
from suspkin_ros.vehicle.four_wheel.surfaces import Surfaces
from suspkin_ros.vehicle.tyres.magic_formula import TINY

CARCASS_TIME = 0.01  # s, lateral damping over stiffness: enough to still a car at rest
SLIP_RATIO_TIME = 0.02  # s: about that in which a wheel spins up against its tyre
SLIP_RATIO_LEAK = 1e-4  # gives a wheel in the air a definite slip ratio
BUSHING_TIME = 0.01  # s, damping over stiffness: that of rubber at about 2 Hz
CREEP_SPEED = 0.5  # m/s, below which the effects of rolling fade
INPUTS = {
    "pose": 3,  # m: its travel, the opposite wheel's, the rack's
    "pose_rates": 3,
    "height": 1,  # m, of the body's origin above the road
    "up": 3,  # the road's normal
    "velocity": 3,  # m/s, of the body's origin
    "turn": 3,  # rad/s, of the body
    "lagging": 4,  # slip angle, slip ratio, and the bushings' toe and camber
    "demand": 1,  # N, forward, from the drive or the brake
    "braking": 1,  # 1 if the brake gives it, whose torque loads the linkage
    "grip": 1,  # factor on the friction
}
X, Y, Z = (ca.DM(axis) for axis in np.eye(3))


def wheel(axle: AxleLayout, surfaces: Surfaces) -> ca.Function:
    """Give a function of INPUTS, whose outputs are named at its end."""
    given = {name: ca.SX.sym(name, size) for name, size in INPUTS.items()}
    pose, up, turn = given["pose"], given["up"], given["turn"]
    slip_angle, slip_ratio, toe_yield, camber_yield = ca.vertsplit(given["lagging"])
    motions, c = surfaces.motions(pose), axle.tyre.coefficients

    shift = ca.vertcat(motions["wheelbase_change"], motions["track_change"], pose[0])
    centre, shifts = ca.DM(axle.centre) + shift, ca.jacobian(shift, pose)
    toe, camber = motions["toe"] + toe_yield, motions["camber"] + camber_yield
    heading = ca.vertcat(ca.cos(toe), -ca.sin(toe), 0)
    axis = ca.cos(camber) * ca.cross(Z, heading) - ca.sin(camber) * Z
    angles = ca.vertcat(motions["toe"], motions["camber"], motions["wheel_spin"])
    turns = ca.horzcat(-Z, -heading, axis) @ ca.jacobian(angles, pose)

    inclination = ca.asin(ca.dot(axis, up))
    forward = ca.cross(axis, up) / ca.cos(inclination)
    left = ca.cross(up, forward)
    radius = (given["height"] + ca.dot(up, centre)) / ca.cos(inclination)
    arm = radius * ca.cross(axis, forward)  # from the centre to the contact patch
    velocity = given["velocity"] + ca.cross(turn, centre) + shifts @ given["pose_rates"]
    vx = ca.dot(forward, velocity)
    vy = ca.dot(left, velocity + ca.cross(turn + turns @ given["pose_rates"], arm))
    rolling = ca.tanh(vx / CREEP_SPEED)

    squeeze = axle.tyre.vertical_stiffness * (c.UNLOADED_RADIUS - radius)
    damping = -c.VERTICAL_DAMPING * ca.dot(up, velocity)
    load = ca.fmax(squeeze + ca.fmin(damping, squeeze), 0)  # it touches down without a jump
    length = axle.tyre.relaxation_length(axle.load) + CARCASS_TIME * ca.sqrt(vx**2 + vy**2 + TINY)
    slip_rate = (vy * ca.cos(slip_angle) - ca.fabs(vx) * ca.sin(slip_angle)) / length
    curves = axle.tyre.at(load, inclination, given["grip"], ca)
    fx, fy, mx, mz = curves.forces(slip_angle + CARCASS_TIME * slip_rate, slip_ratio)
    force = fx * forward + fy * left + load * up
    resistance = axle.tyre.rolling_resistance * load * rolling
    torque = mx * forward - resistance * radius * left + mz * rolling * up
    moment = torque + ca.cross(arm, force)  # about the wheel centre
    by_shaft = 0.0 if axle.rates.hub_motor else 1 - given["braking"]
    shaft = by_shaft * ca.dot(moment, axis) * axis  # goes past the linkage
    gyroscopic = axle.rates.wheel_inertia * vx / radius * ca.cross(axis, turn)

    stiffness, reach = float(axle.tyre.at(axle.load).kx), given["grip"] * axle.slip_limit
    demand = given["demand"] * axle.tyre.loaded_radius(axle.load) / radius  # it is a torque
    wanted = (1 - SLIP_RATIO_LEAK) * slip_ratio + (demand - resistance - fx) / stiffness
    yields = surfaces.compliance(pose) @ ca.vertcat(force[:2], torque[2])
    outputs = {
        "centre": centre,
        "shifts": shifts,  # of the centre, per unit of each coordinate of the pose
        "force": force,  # on the car
        "moment": moment + gyroscopic + ca.cross(centre, force),  # about the body's origin
        "on_pose": shifts.T @ force + turns.T @ (moment - shaft + gyroscopic),
        "lagging_rates": ca.vertcat(
            slip_rate,
            (clip(wanted, -reach, reach) - slip_ratio) / SLIP_RATIO_TIME,
            (yields - given["lagging"][2:]) / BUSHING_TIME,
        ),
        "tyre": ca.vertcat(load, fy, -inclination),
        "patch": ca.vertcat(force, torque, arm),
    }
    return ca.Function("wheel", given | outputs, list(given), list(outputs))
