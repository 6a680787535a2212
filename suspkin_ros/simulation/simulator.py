"""The simulated car, which `simulate`, the manoeuvres and the simulator node all drive."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Mapping

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.axle import CORNERS, corner_alignments
from suspkin_ros.kinematics.sweep import Alignment
from suspkin_ros.simulation.actuators import INSTANT, Command, CommandQueue, Drivetrain, Steering
from suspkin_ros.simulation.plants import PLANTS
from suspkin_ros.simulation.plants.base import Inputs, TyreOptions
from suspkin_ros.simulation.sensors import Latency, Sample, Sensors
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.simulation.surroundings import Surroundings
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

ALIGNMENT_LIFE = 0.5  # s: an alignment that is older no longer acts, as when its node has died
SETTLING = 2.0  # s in which a car that starts in a bend reaches its steady state


class Simulator:
    """A plant between its actuators and its sensors. The pose is the rear axle's.

    Each tick: publish `measure()`, `wheel_travels()` and `rack()`, hand the answers to `follow`
    and `set_alignment` whenever they come, and call `advance`.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        settings: SimulatorSettings | None = None,
        x: float = 0.0,
        y: float = 0.0,
        yaw: float = 0.0,
        speed: float = 0.0,
        time: float = 0.0,
        curvature: float = 0.0,
    ) -> None:
        """Start at a pose and a speed (m/s), in steady running along a `curvature` (1/m)."""
        self.vehicle, self.time = vehicle, time
        self.settings = settings = settings or SimulatorSettings()
        scales = settings.front_stiffness_scale, settings.rear_stiffness_scale
        tyres = TyreOptions(settings.saturating_tyres, scales)
        self._plant = PLANTS[settings.plant](vehicle, tyres, speed)
        self._commands = CommandQueue()
        self._held = time + settings.held_after, time + settings.held_after + settings.held_for
        self._steering = Steering(vehicle, settings, self._settle(curvature) if curvature else 0.0)
        self._drivetrain = Drivetrain(vehicle, settings, speed)
        self._surroundings = Surroundings(vehicle, settings, yaw)
        self._x, self._y, self._yaw, self._velocity = x, y, yaw, self._plant.velocity()
        self._sensors = Sensors(settings)
        late = settings.odometry_latency or settings.odometry_jitter
        self._latency = Latency(settings, self._sample(time)) if late else None
        # The time, roll and rack of each tick whose alignment may yet come.
        self._ticks = deque([(time, self._plant.roll, self.rack())])
        self._alignment_stamp = -math.inf

    def follow(
        self,
        stamp: float,
        times: Collection[float],
        steer: Collection[float],
        acceleration: Collection[float],
        speed: Collection[float] | None = None,
    ) -> None:
        """Take commands, each held from `stamp + times[i]` until the next.

        Without `speed` the gear is forward. From the last time on, the car brakes as hard as it
        can and holds its steering.
        """
        if speed is None:
            if self.settings.speed_drive_lag:
                raise SuspkinError("this drive takes only a speed, and the trajectory has none")
            speed = [1.0] * len(times)
        self._commands.replace(stamp, times, steer, acceleration, speed)

    def set_alignment(self, stamp: float, alignments: Mapping[str, Alignment]) -> None:
        """Take the alignment, by corner, that answers the wheel travel of time `stamp`."""
        if stamp >= max(self._alignment_stamp, self.time - ALIGNMENT_LIFE):
            self._alignment_stamp = stamp
            _, roll, rack = min(self._ticks, key=lambda tick: abs(tick[0] - stamp))
            self._plant.set_alignment(alignments, roll, rack)

    def align(self) -> dict[str, Alignment]:
        """Do the alignment node's job for this tick, and give the alignment."""
        sweeps = self.vehicle.front_sweep, self.vehicle.rear_sweep
        wheels = corner_alignments(*sweeps, self.wheel_travels(), self.rack())
        self.set_alignment(self.time, wheels)
        return wheels

    def advance(self, duration: float) -> None:
        """Drive on for `duration` seconds, in steps that end where a command changes."""
        now, end = self.time, round(self.time + duration, 9)
        if now - self._alignment_stamp > ALIGNMENT_LIFE:
            self._plant.set_alignment(None, 0.0, 0.0)
        while end - now > INSTANT:
            command, expiry = self._command_at(now)
            until = min(expiry, self._steering.command(now, command), end)
            count = max(math.ceil((until - now) / self._plant.max_step - 1e-3), 1)
            step = (until - now) / count
            for index in range(1, count + 1):
                self._step(step, command)
                if self._latency:
                    self._latency.history.append(self._sample(now + index * step))
            now = until
        self.time = end
        self._sensors.advance(duration)
        if self._latency:
            self._latency.advance(end, duration)
        self._ticks.append((end, self._plant.roll, self.rack()))
        while self._ticks[0][0] < end - ALIGNMENT_LIFE - INSTANT:
            self._ticks.popleft()

    def truth(self, as_measured: bool = False) -> VehicleState:
        """Give the true state, now or at the stamp of `measure()`. Its `steer` is the wheel's."""
        late = self._latency if as_measured else None
        time, x, y, yaw, *motion, _ = late.sample() if late else self._sample(self.time)
        return VehicleState(time, x, y, math.remainder(yaw, math.tau), *motion)

    def measure(self) -> VehicleState:
        """Give the state as the sensors read it, stamped with the time at which they did."""
        sample = self._latency.sample() if self._latency else self._sample(self.time)
        state = VehicleState(*sample[:-2], *sample[-1:])  # with the steering's reading as `steer`
        commanded = state.vx * math.tan(self._steering.last_command) / self.vehicle.wheelbase
        return self._sensors.read(state, commanded)

    def wheel_travels(self) -> dict[str, float]:
        """Give each corner's travel (m, bump positive); all are zero without a suspension."""
        return dict(zip(CORNERS, self._plant.wheel_travels(), strict=True))

    def rack(self) -> float:
        """Give the rack's travel (m, to the left); zero without a front suspension."""
        front = self.vehicle.axles[0]
        return front.rack(self._steering.angle) if front else 0.0

    def _command_at(self, now: float) -> tuple[Command | None, float]:
        """Give the command in force and when it ends; None while someone else holds the car."""
        start, end = self._held
        if start <= now + INSTANT < end:
            return None, end
        return self._commands.at(now)

    def _sample(self, time: float) -> Sample:
        """Give the true state's fields with the yaw not wrapped, then the steering's reading."""
        steering = self._steering.angle, self._steering.reading
        return time, self._x, self._y, self._yaw, *self._velocity, *steering

    def _settle(self, curvature: float) -> float:
        """Let the plant settle at the linear car's wheel angle for a bend; give its command."""
        vehicle, speed = self.vehicle, self._plant.velocity().vx
        steer = math.atan(curvature * (vehicle.wheelbase + vehicle.understeer_gradient * speed**2))
        steer = min(max(steer, -vehicle.lock), vehicle.lock)
        coasting = Inputs((steer, steer), 0.0, -1 if speed < 0 else 1)
        for _ in range(round(SETTLING / self._plant.max_step)):
            self._plant.step(self._plant.max_step, coasting)
        return steer / vehicle.steer_gain

    def _step(self, duration: float, command: Command | None) -> None:
        """Step the actuators and the plant, and the pose by the midpoint rule."""
        before, steer = self._velocity, self._steering.step(duration)
        outside = self._surroundings.step(duration, before.vx, self._yaw)
        traction, direction = self._drivetrain.step(duration, command, before.vx, outside[0])
        self._plant.step(duration, Inputs(steer, traction, direction, *outside))
        self._velocity = after = self._plant.velocity()

        forward, sideways = (before.vx + after.vx) / 2, (before.vy + after.vy) / 2
        turn = duration * (before.yaw_rate + after.yaw_rate) / 2
        cos, sin = math.cos(self._yaw + turn / 2), math.sin(self._yaw + turn / 2)
        self._x += duration * (forward * cos - sideways * sin)
        self._y += duration * (forward * sin + sideways * cos)
        self._yaw += turn
