"""The Magic Formula, versions 5 (with PAC2002) and 6 (Pacejka, Tyre and Vehicle Dynamics).

Every force follows y(x) = D sin(C atan(B x - E (B x - atan(B x)))), whose peak D and slope B C D
depend on load, camber and inflation pressure. Axes are ISO's: x forward, y left, z up. The slip
angle is atan(vy / |vx|), so the side force opposes it, and the inclination is positive with the
wheel's top to the right. Names in capitals are those of the `.tir` file.

One set of equations serves both versions, since a coefficient that a version lacks drops out.
They differ in two places: the shift that camber gives, and the force that the trail acts on.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from suspkin_ros.common.errors import SuspkinError

TINY = 1e-9  # keeps the formula and its slopes finite at zero load and zero slip
PRESSURE_TERMS = ("PPX1", "PPX2", "PPX3", "PPX4", "PPY1", "PPY2", "PPY3", "PPY4", "PPY5", "PFZ1")
Value = Any  # a float, a NumPy array or a CasADi expression


class Forces(NamedTuple):
    """At the contact patch."""

    fx: Value  # N
    fy: Value  # N
    mx: Value  # N m: the overturning moment
    mz: Value  # N m: the aligning torque


class Coefficients(dict[str, float]):
    """A `.tir` file's numbers. One that is left out is 0, or 1 if it is a scaling factor."""

    def __getattr__(self, name: str) -> float:
        if not name.isupper():
            raise AttributeError(name)
        return self.get(name, 1.0 if name.startswith("L") and "_" not in name else 0.0)


@dataclass(frozen=True)
class Tyre:
    """A tyre as it is mounted on the left of a car; the right one is its mirror image."""

    coefficients: Coefficients
    mirrored: bool = False  # the coefficients were measured on a right-hand tyre
    version: int = 5  # or 6

    def changed(self, changes: Mapping[str, Value]) -> Tyre:
        """Give a copy with other values of some coefficients."""
        return replace(self, coefficients=Coefficients({**self.coefficients, **changes}))

    def inflated(self, pressure: float) -> Tyre:
        """Give a copy at another inflation pressure (Pa), which its data must cover."""
        c = self.coefficients
        if not (c.NOMPRES and any(map(c.get, PRESSURE_TERMS))):
            raise SuspkinError("the tyre's data do not say how it changes with pressure")
        low, high = c.PRESMIN or c.NOMPRES / 2, c.PRESMAX or 2 * c.NOMPRES
        if not low <= pressure <= high:
            raise SuspkinError(
                f"the tyre's data cover {low / 1e3:.4g} to {high / 1e3:.4g} kPa, "
                f"not {pressure / 1e3:.4g} kPa"
            )
        return self.changed({"INFLPRES": pressure})

    @property
    def overpressure(self) -> Value:
        """The inflation pressure's excess over the nominal one, as a share of that."""
        c = self.coefficients
        return c.get("INFLPRES", c.NOMPRES) / c.NOMPRES - 1.0 if c.NOMPRES else 0.0

    def scaled(self, stiffness: float = 1.0, friction: float = 1.0) -> Tyre:
        """Give a copy with factors on its cornering stiffness and on its grip."""
        c = self.coefficients
        return self.changed(
            {"LKY": c.LKY * stiffness, "LMUX": c.LMUX * friction, "LMUY": c.LMUY * friction}
        )

    def cornering_stiffness(self, load: float) -> float:
        """Give the side force per slip angle (N/rad) of the upright tyre under a load (N)."""
        return float(abs(self.at(load).ky))

    def friction(self, load: float) -> float:
        """Give the peak side force over the load (N) of the upright tyre."""
        return float(abs(self.at(load).muy))

    def relaxation_length(self, load: float) -> float:
        """Give the distance (m) over which the side force builds up under a load (N)."""
        c = self.coefficients
        relative = load / (c.FNOMIN * c.LFZO)
        if c.PTY1 and c.PTY2:
            rise = math.sin(2 * math.atan(relative / c.PTY2))
            return abs(c.PTY1 * rise) * c.UNLOADED_RADIUS * c.LFZO * c.LSGAL
        by_load = 1 + c.PCFY1 * (relative - 1) + c.PCFY2 * (relative - 1) ** 2
        carcass = c.LATERAL_STIFFNESS * by_load * (1 + c.PCFY3 * self.overpressure)
        return self.cornering_stiffness(load) / carcass

    @property
    def rolling_resistance(self) -> float:
        """The force that resists rolling, over the load."""
        c = self.coefficients
        return abs(c.QSY1 * c.LMY) * (1 + self.overpressure) ** c.QSY8

    @property
    def vertical_stiffness(self) -> float:
        """The load per deflection (N/m)."""
        c = self.coefficients
        return c.VERTICAL_STIFFNESS * (1 + c.PFZ1 * self.overpressure)

    def loaded_radius(self, load: Value) -> Value:
        """Give the distance (m) from the wheel centre to the ground under a load (N)."""
        return self.coefficients.UNLOADED_RADIUS - load / self.vertical_stiffness

    def at(self, load: Value, inclination: Value = 0.0, grip: Value = 1.0, xp: Any = np) -> Curves:
        """Give its curves at a load (N) and inclination (rad), with a factor on the friction.

        `xp` is the module that does the arithmetic: NumPy or CasADi.
        """
        return Curves(self, load, inclination, grip, xp)


class Curves:
    """The factors that load, inclination and pressure set, and the forces that slip then gives."""

    def __init__(self, tyre: Tyre, load: Value, inclination: Value, grip: Value, xp: Any) -> None:
        c = self._c = tyre.coefficients
        self._tyre, self._grip, self._xp = tyre, grip, xp
        self._side = -1.0 if tyre.mirrored else 1.0
        self._fz, self._fz0 = load, c.FNOMIN * c.LFZO
        self._gamma = gamma = self._side * inclination
        self._dfz = dfz = load / self._fz0 - 1.0
        self._dpi = dpi = tyre.overpressure
        self._lmux, self._lmuy = c.LMUX * grip, c.LMUY * grip

        self.mux = (c.PDX1 + c.PDX2 * dfz) * (1 - c.PDX3 * (gamma * c.LGAX) ** 2) * self._lmux
        self.mux = self.mux * (1 + c.PPX3 * dpi + c.PPX4 * dpi**2)
        self.kx = load * (c.PKX1 + c.PKX2 * dfz) * xp.exp(c.PKX3 * dfz) * c.LKX
        self.kx = self.kx * (1 + c.PPX1 * dpi + c.PPX2 * dpi**2)

        gamma = gamma * c.LGAY
        self.muy = (c.PDY1 + c.PDY2 * dfz) * (1 - c.PDY3 * gamma**2) * self._lmuy
        self.muy = self.muy * (1 + c.PPY3 * dpi + c.PPY4 * dpi**2)
        stiffest_load = (c.PKY2 + c.PKY5 * gamma**2) * (1 + c.PPY2 * dpi) * self._fz0
        rise = xp.sin((c.PKY4 or 2.0) * xp.arctan(load / stiffest_load))
        self.ky = c.PKY1 * self._fz0 * rise * (1 - c.PKY3 * xp.fabs(gamma)) * c.LKY
        self.ky = self.ky * (1 + c.PPY1 * dpi)
        self._by = self.ky / (c.PCY1 * c.LCY * self.muy * load + TINY)

        thrust = load * (c.PVY3 + c.PVY4 * dfz) * gamma * c.LKYC * self._lmuy
        if tyre.version == 5:
            shift = c.PHY3 * gamma * c.LKYC
        else:
            camber_stiffness = load * (c.PKY6 + c.PKY7 * dfz) * (1 + c.PPY5 * dpi) * c.LKYC
            shift = (camber_stiffness * gamma - thrust) / (self.ky + TINY)
        self._shy = (c.PHY1 + c.PHY2 * dfz) * c.LHY + shift
        self._svy = load * (c.PVY1 + c.PVY2 * dfz) * c.LVY * self._lmuy + thrust

    def forces(self, slip_angle: Value, slip_ratio: Value = 0.0) -> Forces:
        """Give the steady forces in combined slip."""
        c, xp, dfz, gamma = self._c, self._xp, self._dfz, self._gamma
        alpha, kappa = self._side * slip_angle, slip_ratio
        b = (c.RBX1 + c.RBX3 * gamma**2) * xp.cos(xp.arctan(c.RBX2 * kappa)) * c.LXAL
        fx = self._pure_fx(kappa) * self._weight(alpha, c.RHX1, b, c.RCX1, c.REX1 + c.REX2 * dfz)
        fy = trailing = self._weighted_fy(alpha, kappa)
        if self._tyre.version == 6:
            trailing = self._tyre.at(self._fz, 0.0, self._grip, xp)._weighted_fy(alpha, kappa)
        induced = (c.RVY1 + c.RVY2 * dfz + c.RVY3 * gamma) * xp.cos(xp.arctan(c.RVY4 * alpha))
        induced = induced * xp.sin(c.RVY5 * xp.arctan(c.RVY6 * kappa)) * c.LVYKA
        fy = fy + self.muy * self._fz * induced
        lever = c.SSZ1 + c.SSZ2 * fy / self._fz0 + (c.SSZ3 + c.SSZ4 * dfz) * gamma
        mz = self._aligning_torque(alpha, kappa, trailing) + c.UNLOADED_RADIUS * lever * c.LS * fx
        return Forces(fx, self._side * fy, self._side * self._overturning(fy), self._side * mz)

    def _pure_fx(self, kappa: Value) -> Value:
        c, xp, dfz = self._c, self._xp, self._dfz
        slip, shape, peak = kappa + (c.PHX1 + c.PHX2 * dfz) * c.LHX, c.PCX1 * c.LCX, self.mux
        e = (c.PEX1 + c.PEX2 * dfz + c.PEX3 * dfz**2) * (1 - c.PEX4 * xp.sign(slip)) * c.LEX
        angle = self._angle(slip, self.kx / (shape * peak * self._fz + TINY), shape, e)
        return self._fz * (peak * xp.sin(angle) + (c.PVX1 + c.PVX2 * dfz) * c.LVX * self._lmux)

    def _weighted_fy(self, alpha: Value, kappa: Value) -> Value:
        """Give the side force of pure cornering, less what the slip ratio takes of it."""
        c, xp, dfz, gamma = self._c, self._xp, self._dfz, self._gamma
        slip = alpha + self._shy
        asymmetry = (c.PEY3 + c.PEY4 * gamma * c.LGAY) * xp.sign(slip)
        e = (c.PEY1 + c.PEY2 * dfz) * (1 + c.PEY5 * gamma**2 - asymmetry) * c.LEY
        angle = self._angle(slip, self._by, c.PCY1 * c.LCY, e)
        b = (c.RBY1 + c.RBY4 * gamma**2) * xp.cos(xp.arctan(c.RBY2 * (alpha - c.RBY3))) * c.LYKA
        weight = self._weight(kappa, c.RHY1 + c.RHY2 * dfz, b, c.RCY1, c.REY1 + c.REY2 * dfz)
        return (self.muy * self._fz * xp.sin(angle) + self._svy) * weight

    def _overturning(self, fy: Value) -> Value:
        c, xp, gamma = self._c, self._xp, self._gamma
        load, side = self._fz / self._fz0, fy / self._fz0
        by_camber = c.QSX10 * xp.arctan(c.QSX11 * load) - c.QSX12 * xp.fabs(gamma)
        by_camber = by_camber - c.QSX2 * (1 + c.PPMX1 * self._dpi)
        wave = c.QSX4 * xp.cos(c.QSX5 * xp.arctan((c.QSX6 * load) ** 2))
        wave = wave * xp.sin(c.QSX7 * gamma + c.QSX8 * xp.arctan(c.QSX9 * side))
        offset = c.QSX1 * c.LVMX + by_camber * gamma + c.QSX3 * side + wave
        moment = self._fz * offset + fy * (c.QSX13 + c.QSX14 * xp.fabs(gamma))
        return c.UNLOADED_RADIUS * moment * c.LMX

    def _aligning_torque(self, alpha: Value, kappa: Value, fy: Value) -> Value:
        """Give the side force times the pneumatic trail, and the residual torque."""
        c, xp, dfz, gamma = self._c, self._xp, self._dfz, self._gamma * self._c.LGAZ
        scale, size = c.LKY / self._lmuy, self._fz * c.UNLOADED_RADIUS
        equivalent = self.kx * kappa / (self.ky + TINY)  # the slip ratio, as a slip angle

        def combined(slip: Value) -> Value:
            return xp.arctan(xp.sqrt(xp.tan(slip) ** 2 + equivalent**2 + TINY**2))

        slip = alpha + c.QHZ1 + c.QHZ2 * dfz + (c.QHZ3 + c.QHZ4 * dfz) * gamma
        b = (c.QBZ1 + c.QBZ2 * dfz + c.QBZ3 * dfz**2) * scale
        b = b * (1 + c.QBZ4 * gamma + c.QBZ5 * xp.fabs(gamma))
        e = c.QEZ1 + c.QEZ2 * dfz + c.QEZ3 * dfz**2
        e = e * (1 + (c.QEZ4 + c.QEZ5 * gamma) * 2 / math.pi * xp.arctan(b * c.QCZ1 * slip))
        trail = size / self._fz0 * (c.QDZ1 + c.QDZ2 * dfz) * (1 - c.PPZ1 * self._dpi) * c.LTR
        trail = trail * (1 + c.QDZ3 * gamma + c.QDZ4 * gamma**2)
        trail = trail * xp.cos(self._angle(combined(slip), b, c.QCZ1, e))

        slip = alpha + self._shy + self._svy / (self.ky + TINY)
        b = c.QBZ9 * scale + c.QBZ10 * self._by * c.PCY1 * c.LCY
        by_camber = (c.QDZ8 + c.QDZ9 * dfz) * (1 + c.PPZ2 * self._dpi)
        by_camber = by_camber + (c.QDZ10 + c.QDZ11 * dfz) * xp.fabs(gamma)
        residual = (c.QDZ6 + c.QDZ7 * dfz) * c.LRES + by_camber * gamma * c.LKZC
        residual = residual * size * self._lmuy * xp.cos(xp.arctan(b * combined(slip)))
        return (residual - trail * fy) * xp.cos(alpha)

    def _weight(self, slip: Value, shift: Value, b: Value, c: float, e: Value) -> Value:
        """Give the share of a pure force that `slip` in the other direction leaves of it."""
        cos = self._xp.cos
        return cos(self._angle(slip + shift, b, c, e)) / cos(self._angle(shift, b, c, e))

    def _angle(self, x: Value, b: Value, c: float, e: Value) -> Value:
        xp, bx = self._xp, b * x
        return c * xp.arctan(bx - xp.fmin(e, 1.0) * (bx - xp.arctan(bx)))
