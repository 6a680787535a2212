"""An extended Kalman filter for the car's state, the model's parameters and the sensors' biases.

    predict    z = f(z, u)            P = F P F' + Q dt         F = df/dz
    correct    z += K (y - H z)       P -= K H P                K = P H' / (H P H' + R)

f is the single-track model; parameters and biases are random walks. Each sensor corrects in turn,
so a missing one is left out. Three things are added to the textbook's filter:

- R is measured from the innovations, so it follows an exact sensor closely and smooths a noisy one.
- An innovation beyond `JUMP` moves only the state that jumped.
- On a straight the tyres cannot be told from crossfall, offset and bias. Their columns of F fade
  out there, so they are learnt only from bends that excite them.
"""

from __future__ import annotations

import math

import casadi as ca
import numpy as np

from suspkin_ros.common.compiled import Workspace, clip
from suspkin_ros.control.estimation import priors
from suspkin_ros.control.estimation.priors import Biases
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State, advance, pack, parts
from suspkin_ros.vehicle.state import VehicleState

STATES, PARAMETERS = len(State._fields), len(Parameters._fields)
MODEL = STATES + PARAMETERS
SIZE = MODEL + len(Biases._fields)
STATE, PARAMETER = State(*range(STATES)), Parameters(*range(STATES, MODEL))  # indices into z
BIAS = Biases(*range(MODEL, SIZE))
SENSORS = STATE.drive  # every state before it may be measured
BIASED = {STATE.yaw: BIAS.heading, STATE.vy: BIAS.vy, STATE.yaw_rate: BIAS.yaw_rate}
POSITION = [STATE.x, STATE.y]
GRIPS = [PARAMETER.front_grip, PARAMETER.rear_grip]
TYRES = [PARAMETER.front, PARAMETER.rear, PARAMETER.load_sensitivity, *GRIPS]

JUMP = 4.0  # standard deviations of the innovation; noise passes it once in 16,000 steps
NOISE_MEMORY = 2.0  # s over which a sensor's noise is averaged
FIRST_NOISE = 5.0  # times the best sensor's, until it has been measured
EXCITING = (0.6, 1.5)  # m/s^2 of cornering over which the tyres' learning fades in: above crossfall
OBSERVABLE_SLIP = 0.3  # of the kinematic steering angle: less slip is lost in the linkage's errors
COMMAND_ERROR = 0.001  # rad by which any steering misses its command
UNSEEN_ERROR = 0.003  # rad more, where no sensor shows the steering: play, and a servo's dead band
INNOVATION_GAIN = 3.0  # times the steering's innovation, added to that, as in a replay
TURNING_SPEED = 0.2  # wheelbases a second, above which a yaw rate tells the steering angle


class KalmanFilter:
    """`estimate` is z: a `State`, its `Parameters` and the `Biases`."""

    def __init__(self, car: Vehicle, learn_tyres: bool) -> None:
        self._car = car
        self._deviation, self._process_noise, self._mean, self._low, self._high = np.transpose(
            [
                *priors.state_priors(car),
                *priors.parameter_priors(car, learn_tyres),
                *priors.bias_priors(car),
            ]
        )
        self._road_noise = priors.ROAD_GRIP_NOISE * learn_tyres
        self._least_noise = np.array(priors.least_sensor_noise(car)[:SENSORS])
        workspace = Workspace()
        self.estimate, estimate = workspace.declare("estimate", SIZE)
        self.covariance, covariance = workspace.declare("covariance", SIZE, SIZE)
        # Each sensor's variance, and its last innovation.
        self._noise, noise = workspace.declare("noise", 2, SENSORS)
        self._held, held = workspace.declare("held", 4)
        self._measured, measured = workspace.declare("measured", SENSORS)
        self._step = workspace.compile(self._build(estimate, covariance, noise, held, measured))
        self.jump = self._step.results["jump"]  # m in x and y, by which the last position jumped
        self.reset()

    def reset(self) -> None:
        """Return to what the vehicle file says."""
        self.estimate[:] = self._mean
        self.covariance[:] = np.diag(self._deviation**2)
        self._noise[:] = (FIRST_NOISE * self._least_noise) ** 2, np.zeros(SENSORS)

    def start(self, state: VehicleState, steer: float | None) -> None:
        """Take the state from a measurement, with `steer` if it has none. Keep what is learnt."""
        car, offset = self._car, self.estimate[PARAMETER.offset]
        if state.steer is not None:
            steer = state.steer
        elif steer is None:
            turning = (state.yaw_rate or 0.0) * (abs(state.vx) > TURNING_SPEED * car.wheelbase)
            steer = math.atan(car.wheelbase * turning / state.vx) - offset if turning else 0.0
            steer /= car.steer_gain
        steer = min(max(steer, -car.max_steer), car.max_steer)
        rate = state.yaw_rate
        if rate is None:
            rate = state.vx * math.tan(car.steer_gain * steer + offset) / car.wheelbase
        vy = state.vy
        if vy is None:  # that of a steady bend
            vy = -abs(state.vx) * state.vx * rate * car.axle_masses[1] / car.effective_stiffness[1]
        self.estimate[:STATES] = state.x, state.y, state.yaw, state.vx, vy, rate, steer, 0.0
        self.covariance[:STATES] = self.covariance[:, :STATES] = 0
        self.covariance[:STATES, :STATES] = np.diag(self._deviation[:STATES] ** 2)
        # The heading is the reading less its bias, and is as uncertain.
        self.estimate[STATE.yaw] -= self.estimate[BIAS.heading]
        self.covariance[STATE.yaw] -= self.covariance[BIAS.heading]
        self.covariance[:, STATE.yaw] -= self.covariance[:, BIAS.heading]

    def step(self, held: tuple[float, float, float, int], state: VehicleState | None) -> None:
        """Predict under the arguments of `predict`, and correct by `state` if there is one."""
        self._held[:] = held
        if state is None:
            self._measured[:] = math.nan
        else:  # NumPy reads None as NaN
            pose = state.x, state.y, state.yaw
            self._measured[:] = *pose, state.vx, state.vy, state.yaw_rate, state.steer
        self._step()

    def sound(self) -> bool:
        """Whether the estimate is still finite, which wild measurements could undo."""
        return math.isfinite(self.estimate.dot(self.estimate))

    def _build(
        self, estimate: ca.SX, covariance: ca.SX, noise: ca.SX, held: ca.SX, measured: ca.SX
    ) -> dict[str, ca.SX]:
        """Give one prediction and correction."""
        duration, present = held[0], measured < math.inf  # NaN is not
        predicted = ca.vertcat(predict(self._car, estimate[:MODEL], held), estimate[STATES:])
        innovation = ca.if_else(present, measured - _observed(predicted), 0)
        turn = innovation[STATE.yaw]
        innovation[STATE.yaw] = ca.atan2(ca.sin(turn), ca.cos(turn))
        measured = _observed(predicted) + innovation

        jacobian = ca.jacobian(predicted, estimate)
        jacobian[:STATES, TYRES] *= _excitation(self._car, State(*parts(estimate[:STATES])))
        # Steering that did not follow its command must not pass for a tyre's doing.
        missed = COMMAND_ERROR + INNOVATION_GAIN * ca.fabs(innovation[STATE.steer])
        missed += UNSEEN_ERROR * (present[STATE.x] - present[STATE.steer])
        input_noise = ca.jacobian(predicted, held[1]) * missed
        covariance = _symmetric(covariance)
        process_noise = self._process_covariance(estimate, covariance) * duration
        covariance = (
            jacobian @ covariance @ jacobian.T + input_noise @ input_noise.T + process_noise
        )
        covariance = _symmetric(covariance)

        variances, jumps = ca.SX(SENSORS, 1), ca.SX(SENSORS, 1)
        for index in reversed(range(SENSORS)):
            read = [index, BIASED[index]] if index in BIASED else [index]
            error, variance = measured[index] - ca.sum1(predicted[read]), noise[index, 0]
            expected = JUMP**2 * (ca.sum1(ca.sum2(covariance[read, read])) + variance)
            # Successive innovations differ by the noise alone; a model error changes slowly.
            change = ca.fmin((innovation[index] - noise[index, 1]) ** 2 / 3, expected)
            variance += present[index] * duration / NOISE_MEMORY * (change - variance)
            variances[index] = ca.fmax(variance, self._least_noise[index] ** 2)
            jumps[index] = present[index] * (error**2 > expected) * error
            covariance[index, index] += jumps[index] ** 2
            shared = ca.sum2(covariance[:, read])
            gain = shared * (present[index] / (ca.sum1(shared[read]) + variances[index]))
            predicted += gain * error
            covariance = _symmetric(covariance - gain @ shared.T)
        predicted[STATES:] = clip(predicted[STATES:], self._low[STATES:], self._high[STATES:])
        return {
            "estimate": predicted,
            "covariance": covariance,
            "noise": ca.horzcat(variances, innovation),
            "jump": jumps[POSITION],
        }

    def _process_covariance(self, estimate: ca.SX, covariance: ca.SX) -> ca.SX:
        """Give Q. What the road does not show is never less known than it was at the start."""
        growing = ca.diag(covariance) < self._deviation**2
        growing[:STATES] = growing[PARAMETER.slope] = 1
        rates = ca.diag(growing * self._process_noise**2)
        rates[GRIPS, GRIPS] += ca.mmin(growing[GRIPS]) * self._road_noise**2
        yaw, speed = estimate[STATE.yaw], estimate[STATE.vx]
        along = priors.ODOMETER_NOISE * speed * ca.vertcat(ca.cos(yaw), ca.sin(yaw))
        rates[POSITION, POSITION] += along @ along.T
        return rates


def predict(car: Vehicle, model: ca.SX, held: ca.SX) -> ca.SX:
    """Advance a `State` that its `Parameters` follow in `model`.

    `held` is the duration, the steering and acceleration commands, and the gear (1 or -1).
    """
    now, parameters = State(*parts(model[:STATES])), Parameters(*parts(model[STATES:]))
    duration, steer, acceleration, gear = parts(held)
    # Brakes hold a car at rest; they do not reverse it.
    stops = ca.fmin(gear * now.vx, 0) > gear * (
        now.vx + duration * (acceleration + parameters.slope)
    )
    moved = advance(car, now, parameters, steer, acceleration, duration, dynamic=True)
    resting = now._replace(vx=0, vy=0, yaw_rate=0, steer=moved.steer, drive=moved.drive)
    return ca.if_else(stops, pack(resting), pack(moved))


def _excitation(car: Vehicle, now: State) -> ca.SX:
    """Give how much the motion tells of the tyres: 0 on a straight or at a crawl, and up to 1."""
    slip = car.cornering_compliance * now.vx**2 / car.wheelbase
    cornering = ca.fabs(now.vx * now.yaw_rate) * ca.fmin(slip / OBSERVABLE_SLIP, 1)
    return clip((cornering - EXCITING[0]) / (EXCITING[1] - EXCITING[0]), 0, 1)


def _observed(estimate: ca.SX) -> ca.SX:
    """Give H z: what the sensors would read."""
    readings = estimate[:SENSORS]
    for index, bias in BIASED.items():
        readings[index] += estimate[bias]
    return readings


def _symmetric(matrix: ca.SX) -> ca.SX:
    """Mirror the upper triangle, which also halves the work."""
    return ca.densify(ca.triu2symm(ca.triu(matrix)))
