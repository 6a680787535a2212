"""The car that the experiments share, and the form of their results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from suspkin_ros.vehicle.parameters import Vehicle

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The paper's car is a point. This one's body is the line between its axles.
CAR = Vehicle(
    mass=1500.0,
    yaw_inertia=2500.0,
    cg_to_front_axle=1.2,
    cg_to_rear_axle=1.5,
    cornering_stiffness_front=80e3,
    cornering_stiffness_rear=80e3,
    friction=1.0,
    width=0.01,
    front_overhang=0.0,
    rear_overhang=0.0,
    max_steer=0.6,
    max_steer_rate=0.6,
    steer_time_constant=0.0,
    max_acceleration=2.0,
    max_deceleration=3.0,
)
TOP_SPEED = 18.0  # m/s: the paper's v_max
MISMATCH_TIME = 0.35  # s: its T, in closed loop


class Claim(NamedTuple):
    """One of the paper's statements, beside what was found."""

    paper: str
    here: str
    verdict: str


class Finding(NamedTuple):
    """What one experiment gives."""

    title: str
    setup: str
    results: dict[str, Any]  # its part of results.json
    claims: list[Claim]
    figure: Figure
    table: str = ""  # HTML


def verdict(holds: bool, by_setup: bool = False) -> str:
    """Judge a claim. With `by_setup`, it holds only by choices that the paper leaves open."""
    if not holds:
        return "does not reproduce"
    return "depends on the set-up" if by_setup else "reproduces"
