"""The 2-DOF car: the single-track model, whose suspension acts through its wheels' alignment."""

from __future__ import annotations

import math
from collections.abc import Mapping

import casadi as ca

from suspkin_ros.common.compiled import Workspace, clip
from suspkin_ros.kinematics.sweep import Alignment
from suspkin_ros.simulation.plants.base import Inputs, TyreOptions, Velocity
from suspkin_ros.vehicle import single_track as model
from suspkin_ros.vehicle.forces import body_force
from suspkin_ros.vehicle.forces.drive import motor_limit
from suspkin_ros.vehicle.forces.tyres import ANTI_LOCK
from suspkin_ros.vehicle.lag import lag_share
from suspkin_ros.vehicle.parameters import AXLES, Vehicle


class SingleTrackPlant:
    """A dynamic bicycle whose body rolls, with a lag, in proportion to the tyres' side force."""

    max_step = 0.01  # s

    def __init__(self, vehicle: Vehicle, options: TyreOptions, speed: float) -> None:
        self._vehicle, self._options, self.roll = vehicle, options, 0.0
        sprung = [axle for axle in vehicle.axles if axle]
        self._axles = sprung[:1] + sprung[-1:]  # an axle without a sweep travels like the other
        space = Workspace()
        # The `Velocity`, then the last step's traction, which sets the loads of this one.
        self._motion, motion = space.declare("motion", 4)
        self._extra_steer, extra_steer = space.declare("extra_steer", 2)  # rad, on each axle
        self._given, given = space.declare("given", len(Inputs._fields) + 2)
        duration, start, end, *rest = model.parts(given)
        inputs = Inputs((start, end), *rest)
        self._step = space.compile(self._equations(motion, extra_steer, duration, inputs))
        self._motion[0] = speed

    def step(self, duration: float, inputs: Inputs) -> None:
        self._given[:] = duration, *inputs.steer, *inputs[1:]
        self._step()
        if (chassis := self._vehicle.suspension) and self._axles:
            steady = self._axles[0].roll_gradient * self._step.results["cornering"].item()
            self.roll += (steady - self.roll) * lag_share(duration, chassis.roll_time_constant)

    def velocity(self) -> Velocity:
        return Velocity(*self._motion.tolist()[:3])

    def wheel_travels(self) -> list[float]:
        return [travel for axle in self._axles for travel in axle.travels(self.roll)] or [0.0] * 4

    def set_alignment(
        self, alignments: Mapping[str, Alignment] | None, roll: float, rack: float
    ) -> None:
        """An axle with a missing or invalid corner keeps its last good alignment."""
        for index, (name, axle) in enumerate(zip(AXLES, self._vehicle.axles, strict=True)):
            if alignments is None:
                self._extra_steer[index] = 0.0
                continue
            left, right = alignments.get(f"{name}_left"), alignments.get(f"{name}_right")
            if axle and left and right and left.valid and right.valid:
                extra = axle.extra_steer(left, right, roll, rack if name == "front" else 0.0)
                if math.isfinite(extra):
                    self._extra_steer[index] = extra

    def _equations(
        self, motion: ca.SX, extra_steer: ca.SX, duration: ca.SX, inputs: Inputs
    ) -> dict[str, ca.SX]:
        """Give the motion after a step, and the tyres' side force (m/s^2) during it."""
        car, (start, end), direction = self._vehicle, inputs.steer, inputs.direction
        vx, vy, yaw_rate, traction = model.parts(motion)
        axles = model.loaded_tyres(car, self._parameters(inputs.friction_scale), vx, traction)
        drag = body_force(car, vx).drag
        effort = ca.fmin(direction * inputs.traction + drag, motor_limit(car, vx))
        forces = [share * effort for share in model.traction_shares(car, effort > 0)]
        if self._options.saturating:
            most = ANTI_LOCK * ca.vertcat(*(tyres.grip for tyres in axles))
            forces = model.parts(clip(ca.vertcat(*forces), -most, most))
        # The speed stops at zero. Only a new `direction` reverses the car.
        acceleration = sum(forces) - drag + direction * inputs.external_ax
        next_vx = direction * ca.fmax(direction * vx + duration * acceleration, 0)

        speed, steer = (vx + next_vx) / 2, (start + end) / 2
        now, tangent = model.State(0, 0, 0, vx, vy, yaw_rate, start, 0), ca.tan(steer)
        if self._options.saturating:
            slips = model.slip_angles(car, now._replace(vx=speed), steer, model.LEAST_ROLLING)
            stiffnesses = [
                tyres.secant_stiffness(slips[index] + extra_steer[index], forces[index])
                for index, tyres in enumerate(axles)
            ]
        else:
            at_rest = model.loaded_tyres(car, self._parameters(1.0), 0.0, 0.0)
            stiffnesses = [tyres.stiffness for tyres in at_rest]
        front, rear = model.parts(ca.vertcat(*stiffnesses) * extra_steer)
        front /= ca.sqrt(1 + tangent**2)
        turning = car.mass * (car.cg_to_front_axle * front - car.cg_to_rear_axle * rear)
        outside = (
            inputs.external_ay + front + rear,
            (inputs.external_moment + turning) / car.yaw_inertia,
        )
        _, mean_rate, next_vy, next_rate = model.respond(
            car, now, stiffnesses, outside, speed, tangent, end - start, duration
        )
        # The model lets a car at rest creep sideways, where real tyres hold it.
        moving = ca.hypot(next_vx, ca.hypot(next_vy, next_rate)) > model.LEAST_ROLLING
        next_vy, next_rate = (ca.logic_or(next_vx, moving) * one for one in (next_vy, next_rate))
        vy_rate = (next_vy - vy + car.cg_to_rear_axle * (next_rate - yaw_rate)) / duration
        return {
            "motion": ca.vertcat(next_vx, next_vy, next_rate, direction * sum(forces)),
            "cornering": vy_rate + speed * mean_rate - inputs.external_ay,
        }

    def _parameters(self, friction_scale: float) -> model.Parameters:
        """Give the tyres in series with their bushings. Roll steer comes with the alignment."""
        car, grip = self._vehicle, ca.log(friction_scale)
        own = car.cornering_stiffness_front, car.cornering_stiffness_rear
        front, rear = (
            -math.log(1 / (scale * stiffness) + (sum(axle.compliance) if axle else 0.0))
            for scale, stiffness, axle in zip(
                self._options.stiffness_scales, own, car.axles, strict=True
            )
        )
        stated = model.Parameters.of(car)
        return stated._replace(front=front, rear=rear, front_grip=grip, rear_grip=grip)
