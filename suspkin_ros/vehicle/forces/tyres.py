"""An axle's side force F at the slip angle alpha, while it also drives or brakes with F_x.

    F = G tanh(C alpha / G)        G^2 = (mu N)^2 - F_x^2        C = C_N sqrt(G / mu N)

The last factor is the softening of combined slip. Forces are per unit of the car's mass.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import casadi as ca

from suspkin_ros.vehicle.forces.load_transfer import AxleLoad

ANTI_LOCK = 0.95  # of the grip, that drive or brakes may take: as ABS does, leave some to steer


class Tyres(NamedTuple):
    """Both tyres of an axle."""

    stiffness: Any  # m/s^2 per rad
    grip: Any  # m/s^2: the radius of the friction circle

    def loaded(self, load: AxleLoad, traction: Any, load_sensitivity: Any) -> Tyres:
        """Give the same tyres, not at their static load but with downforce and load transfer.

        The stiffness gains `load_sensitivity` times the share that the load gains. The grip falls
        short of the transferred load by half as much as the stiffness does. It follows downforce
        fully, since a whole car's downforce is given as what it is worth in grip.
        """
        pressed, transfer = load.coasting / load.static, load.transfer(traction)
        gained = pressed - 1 + pressed * transfer
        return Tyres(
            self.stiffness * (1 + load_sensitivity * gained),
            self.grip * pressed * (1 + (1 + load_sensitivity) / 2 * transfer),
        )

    def secant_stiffness(self, slip: Any, along: Any) -> Any:
        """Give F / alpha at a slip angle (rad) and a force `along` the wheel (m/s^2).

        With u = C alpha / G, it takes (u / tanh u)^2 as u^2 + 1 / (1 + u^2 / 3). That puts F within
        1.5 %, and is regular at zero slip.
        """
        circle = self.grip**2
        spare = ca.fmax(circle - along**2, (1 - ANTI_LOCK**2) * circle)
        stiffness = self.stiffness * ca.sqrt(ca.sqrt(spare / circle))
        squared = (stiffness * slip) ** 2 / spare
        return stiffness / ca.sqrt(squared + 3 / (3 + squared))
