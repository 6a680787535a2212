"""From a vehicle's keys and files to the models of its axles.

In a whole car, the keys `friction` and `cornering_stiffness_*` scale the tyres, as one scales rig
data to a road: the upright tyres then give those values under their static loads. An axle's
`tyre_pressure` then changes them from there.
"""

from __future__ import annotations

from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.units import GRAVITY
from suspkin_ros.vehicle.aero_map import AeroMap
from suspkin_ros.vehicle.axle import Axle
from suspkin_ros.vehicle.chassis import AXLES, SuspensionSettings
from suspkin_ros.vehicle.four_wheel.car import WholeCar
from suspkin_ros.vehicle.four_wheel.layout import AxleLayout, Layout
from suspkin_ros.vehicle.specification import Specification

TYRE_KEYS = ("cornering_stiffness_front", "cornering_stiffness_rear", "friction")


def tyre_keys(vehicle: Specification) -> dict[str, float]:
    """Give the values of TYRE_KEYS at which a whole car's tyres are as their files have them."""
    if not (block := vehicle.suspension) or not block.rates:
        return {}
    loads = [mass * GRAVITY / 2 for mass in vehicle.axle_masses]
    tyres = [(block.tyre(rates), load) for rates, load in zip(block.rates, loads, strict=True)]
    friction = sum(tyre.friction(load) * load for tyre, load in tyres) / sum(loads)
    values = *(2 * tyre.cornering_stiffness(load) for tyre, load in tyres), friction
    return dict(zip(TYRE_KEYS, values, strict=True))


def layout(vehicle: Specification) -> Layout:
    """Give what the four-wheel equations need of a whole car."""
    block = vehicle.suspension
    assert block and block.roll_inertia and block.pitch_inertia
    if not vehicle.cg_height:
        raise SuspkinError("a whole car needs cg_height")
    scales = [getattr(vehicle, key) / value for key, value in tyre_keys(vehicle).items()]
    axles = []
    for index, (name, rates) in enumerate(zip(AXLES, block.rates, strict=True)):
        geometry = block.geometry(name)
        assert geometry is not None
        if not (half_track := geometry.half_track or (block.track or 0.0) / 2):
            raise SuspkinError(f"a whole car needs track, since the {name} sweep holds none")
        tyre = block.tyre(rates).scaled(scales[index], scales[2])
        if rates.tyre_pressure:
            with naming(f"tyre_pressure of the {name}_axle"):
                tyre = tyre.inflated(rates.tyre_pressure)
        load = vehicle.axle_masses[index] * GRAVITY / 2
        height = rates.wheel_center_height
        height = tyre.loaded_radius(load) if height is None else height
        x = -vehicle.cg_to_rear_axle if index else vehicle.cg_to_front_axle
        front_shares = vehicle.front_brake_share, vehicle.front_drive_share
        shares = [1 - share if index else share for share in front_shares]
        centre = x, half_track, height - vehicle.cg_height
        axles.append(AxleLayout(name, geometry.sweep, rates, tyre, centre, load, *shares))
    return Layout(
        vehicle.mass,
        block.roll_inertia,
        block.pitch_inertia,
        vehicle.yaw_inertia,
        vehicle.lock,
        block.rack_per_turn,
        (axles[0], axles[1]),
        _aero(vehicle, block),
        vehicle.air_density,
    )


def _aero(vehicle: Specification, block: SuspensionSettings) -> AeroMap:
    areas = vehicle.downforce_area, vehicle.drag_area
    if not (aero := block.aero()):
        return AeroMap.constant(*areas, vehicle.front_downforce_share)
    if any(areas):
        raise SuspkinError("the aero_map gives downforce_area and drag_area; leave those keys out")
    for name, rates, low, high in zip(AXLES, block.rates, *aero.limits, strict=True):
        if rates.ride_height is None or not low <= rates.ride_height <= high:
            raise SuspkinError(
                f"{name}_axle needs a ride_height within the aero_map's {low:g} to {high:g} m"
            )
    return aero


def first_order_axle(vehicle: Specification, car: WholeCar | None, index: int) -> Axle | None:
    """Give the front (0) or the rear (1) axle of the single-track model, if it has a sweep."""
    if car:
        stiffness = getattr(vehicle, TYRE_KEYS[index])
        return Axle.of(car, index, vehicle.axle_masses[index], stiffness)
    if not (block := vehicle.suspension) or not (geometry := block.geometry(AXLES[index])):
        return None
    track = block.track or 2 * (geometry.half_track or vehicle.typical_track / 2)
    ratio, trail = block.camber_stiffness_ratio, block.pneumatic_trail
    return Axle(geometry.sweep, block.roll_gradient, track / 2, ratio, trail)
