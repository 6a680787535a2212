"""An extended Kalman filter for the car's state, the model's parameters and the sensors' biases.

    predict    z = f(z, u)            P = F P F' + Q dt         F = df/dz
    correct    z += K (y - H z)       P -= K H P                K = P H' / (H P H' + R)

f is the single-track model behind its actuators; parameters and biases are random walks. Each
sensor corrects in turn, so a missing one is left out. Three things are added to the textbook's:

- R is measured from the innovations, so it follows an exact sensor closely and smooths a noisy one.
- Each innovation is gated. A large one is dropped as an outlier unless the one before was like it.
  Any other beyond `GATE` is a jump, and moves only the state that jumped.
- A column of F fades out where its parameter cannot be told from others, so that it is not learnt.
  On a straight the tyres look like crossfall, offset and bias. In a bend the tyres' drag looks like
  a weak drive. A car that stands or is overridden says nothing of the slope or its actuators.
"""

from __future__ import annotations

import math
from itertools import accumulate

import casadi as ca
import numpy as np

from suspkin_ros.common.compiled import Workspace, clip
from suspkin_ros.control.estimation import priors
from suspkin_ros.control.estimation.actuators import (
    Actuators,
    Inputs,
    Servo,
    limited_servo,
    predict,
    smooth_servo,
)
from suspkin_ros.control.estimation.estimate import AT_REST
from suspkin_ros.control.estimation.priors import Biases
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State, parts
from suspkin_ros.vehicle.state import VehicleState

STATES, PLANT, MODEL, SIZE = accumulate(
    len(kind._fields) for kind in (State, Parameters, Actuators, Biases)
)
STATE, PARAMETER = State(*range(STATES)), Parameters(*range(STATES, PLANT))  # indices into z
ACTUATOR, BIAS = Actuators(*range(PLANT, MODEL)), Biases(*range(MODEL, SIZE))
SENSORS = STATE.drive  # every state before it may be measured
BIASED = {STATE.yaw: BIAS.heading, STATE.vy: BIAS.vy, STATE.yaw_rate: BIAS.yaw_rate}
LATERAL = [STATE.vy, STATE.yaw_rate]
POSITION = [STATE.x, STATE.y]
GRIPS = [PARAMETER.front_grip, PARAMETER.rear_grip]
TYRES = [PARAMETER.front, PARAMETER.rear, PARAMETER.load_sensitivity, *GRIPS]
SERVO = [ACTUATOR.steer_lag, ACTUATOR.steer_slowness]
STEERING = [ACTUATOR.steer_delay, *SERVO]
DRIVETRAIN = [ACTUATOR.drive_lag, ACTUATOR.drive_gain, ACTUATOR.brake_gain]
TRACTION = [PARAMETER.slope, *DRIVETRAIN]

GATE = 4.0  # standard deviations of the innovation; noise passes it once in 16,000 steps
NOISE_MEMORY = 2.0  # s over which a sensor's noise is averaged
FIRST_EVIDENCE = 0.2  # s of readings that the first guess at that noise counts for
EXCITING = (0.6, 1.5)  # m/s^2 of cornering over which the tyres' learning fades in: above crossfall
OBSERVABLE_SLIP = 0.3  # of the kinematic steering angle: less slip is lost in the linkage's errors
COMMAND_ERROR = 0.001  # rad by which any steering misses its command


class KalmanFilter:
    """`estimate` is z: a `State`, its `Parameters`, the `Actuators` and the `Biases`."""

    def __init__(self, car: Vehicle, learn_tyres: bool) -> None:
        self._car = car
        self._deviation, self._process_noise, self._mean, self._low, self._high = np.transpose(
            [
                *priors.state_priors(car),
                *priors.parameter_priors(car, learn_tyres),
                *priors.actuator_priors(car),
                *priors.bias_priors(car),
            ]
        )
        self._road_noise = priors.ROAD_GRIP_NOISE * learn_tyres
        self._least_noise = np.array(priors.least_sensor_noise(car)[:SENSORS])
        workspace = Workspace()
        self.estimate, _ = workspace.declare("estimate", SIZE)
        self.covariance, _ = workspace.declare("covariance", SIZE, SIZE)
        # Each sensor's variance, and its last innovation.
        self.noise, _ = workspace.declare("noise", 2, SENSORS)
        # Variance that is added to each sensor's, because it disagrees with the pose.
        self.distrust, _ = workspace.declare("distrust", SENSORS)
        # The steering angle (rad) that the commands alone would give.
        self._uncorrected, _ = workspace.declare("uncorrected", 1)
        self._evidence, _ = workspace.declare("evidence", 1)  # s behind those variances
        self._inputs, _ = workspace.declare("inputs", len(Inputs._fields))
        self._measured, _ = workspace.declare("measured", SENSORS)
        self._step = workspace.compile(self._build(**workspace.symbols))
        self.jump = self._step.results["jump"]  # m in x and y, by which the last position jumped
        self.outliers = self._step.results["outliers"]  # 1 for each sensor's last reading if stray
        self.reset()

    def reset(self) -> None:
        """Return to what the vehicle file says."""
        self.forget(list(range(SIZE)))
        self.noise[:] = np.square(priors.FIRST_SENSOR_NOISE[:SENSORS]), np.zeros(SENSORS)
        self.distrust[:], self._evidence[0] = 0, FIRST_EVIDENCE

    def forget(self, entries: list[int]) -> None:
        """Return some entries of z to their priors."""
        self.estimate[entries] = self._mean[entries]
        self.reopen(entries)

    def reopen(self, entries: list[int]) -> None:
        """Make some entries of z as uncertain as they were at the start."""
        self.covariance[entries] = self.covariance[:, entries] = 0
        self.covariance[entries, entries] = self._deviation[entries] ** 2

    def start(self, state: VehicleState, steer: float | None) -> None:
        """Take the state from a measurement, with `steer` if it has none. Keep what is learnt."""
        car, offset = self._car, self.estimate[PARAMETER.offset]
        if state.steer is not None:
            steer = state.steer
        elif steer is None:
            turning = (state.yaw_rate or 0.0) * (abs(state.vx) > creep_speed(car))
            steer = math.atan(car.wheelbase * turning / state.vx) - offset if turning else 0.0
            steer /= car.steer_gain
        steer = min(max(steer, -car.max_steer), car.max_steer)
        self._uncorrected[0], rate = steer, state.yaw_rate
        if rate is None:
            rate = state.vx * math.tan(car.steer_gain * steer + offset) / car.wheelbase
        vy = state.vy
        if vy is None:  # that of a steady bend
            vy = -abs(state.vx) * state.vx * rate * car.axle_masses[1] / car.effective_stiffness[1]
        self.forget(list(range(STATES)))
        self.estimate[:STATES] = state.x, state.y, state.yaw, state.vx, vy, rate, steer, 0.0
        # The heading is the reading less its bias, and is as uncertain.
        self.estimate[STATE.yaw] -= self.estimate[BIAS.heading]
        self.covariance[STATE.yaw] -= self.covariance[BIAS.heading]
        self.covariance[:, STATE.yaw] -= self.covariance[:, BIAS.heading]

    def step(self, inputs: Inputs, readings: list[float | None] | None) -> None:
        """Predict, and correct by the sensors' readings if there are any."""
        self._inputs[:], self._measured[:] = inputs, readings  # NumPy reads None as NaN
        self._step()

    def sigma(self, *entries: int) -> float:
        """Give the standard deviation of the sum of some entries of z."""
        return abs(sum(self.covariance.item(i, j) for i in entries for j in entries)) ** 0.5

    def sound(self) -> bool:
        """Whether the estimate is still finite, which wild measurements could undo."""
        return math.isfinite(self.estimate.dot(self.estimate))

    def _build(self, **symbols: ca.SX) -> dict[str, ca.SX]:
        """Give one prediction and correction, from the workspace's symbols."""
        inputs, measured = Inputs(*parts(symbols["inputs"])), symbols["measured"]
        present = measured < math.inf  # NaN is not
        predicted, covariance, uncorrected = self._prediction(symbols, inputs)
        innovation = ca.if_else(present, measured - _observed(predicted), 0)
        turn = innovation[STATE.yaw]
        innovation[STATE.yaw] = ca.atan2(ca.sin(turn), ca.cos(turn))
        measured = _observed(predicted) + innovation

        variances, before = ca.horzsplit(symbols["noise"])
        # Successive innovations differ by the noise alone, since a model's error changes slowly.
        changes = (innovation - before) ** 2
        least = ca.DM(priors.least_outlier(self._car)[:SENSORS]) ** 2
        lone = changes > ca.fmax(innovation**2 / 2, least)
        gates, jumps, outliers = (ca.SX(SENSORS, 1) for _ in range(3))
        for index in reversed(range(SENSORS)):
            read = [index, BIASED[index]] if index in BIASED else [index]
            error = measured[index] - ca.sum1(predicted[read])
            variance = variances[index] + symbols["distrust"][index]
            gates[index] = gate = GATE**2 * (ca.sum1(ca.sum2(covariance[read, read])) + variance)
            stray = present[index] * lone[index] * (error**2 > ca.fmax(gate, least[index]))
            outliers[index], taken = stray, present[index] - stray
            jumps[index] = taken * (error**2 > gate) * error
            covariance[index, index] += jumps[index] ** 2
            shared = ca.sum2(covariance[:, read])
            gain = shared * (taken / (ca.sum1(shared[read]) + variance))
            reduction = gain @ shared.T
            if index != STATE.steer:
                # Where a sensor shows the steering, the tyres' errors must not pass for its delay.
                gain[STEERING] *= 1 - present[STATE.steer]
                reduction[STEERING, STEERING] *= 1 - present[STATE.steer]
            predicted += gain * error
            covariance = _symmetric(covariance - reduction)
        # Without a reading of the speed, a position that jumps may mean that the speed is wrong.
        leaping = ca.sumsqr(jumps[POSITION]) / inputs.duration**2
        covariance[STATE.vx, STATE.vx] += ca.if_else(present[STATE.vx], 0, leaping)
        predicted = self._within_bounds(predicted, covariance)

        evidence = ca.fmin(symbols["evidence"] + present[STATE.x] * inputs.duration, NOISE_MEMORY)
        variances += (
            present * inputs.duration / evidence * (ca.fmin(changes / 3, gates) - variances)
        )
        variances = ca.fmax(variances, self._least_noise**2)
        return {
            "estimate": predicted,
            "covariance": covariance,
            "noise": ca.horzcat(variances, ca.if_else(present, innovation, before)),
            "evidence": evidence,
            "uncorrected": uncorrected,
            "jump": jumps[POSITION],
            "outliers": outliers,
        }

    def _prediction(self, symbols: dict[str, ca.SX], inputs: Inputs) -> tuple[ca.SX, ca.SX, ca.SX]:
        """Give z, P and the steering that the commands alone give, at the end of a step."""
        estimate, uncorrected = symbols["estimate"], symbols["uncorrected"]
        predicted, smooth = (
            ca.vertcat(
                predict_model(self._car, estimate, symbols["inputs"], servo), estimate[STATES:]
            )
            for servo in (limited_servo, smooth_servo)
        )
        jacobian, by_steering = (ca.jacobian(smooth, by) for by in (estimate, inputs.steer))
        jacobian[:, ACTUATOR.steer_delay] += by_steering * inputs.steer_slope
        # Steering that did not follow its command must not pass for a tyre's doing.
        missed = COMMAND_ERROR + ca.fabs(estimate[STATE.steer] - uncorrected)
        # Nor must play pass for a lag. So these slopes are taken at the angle that the commands
        # alone give, which serves as an instrumental variable.
        jacobian[:, SERVO], uncorrected = ca.substitute(
            [jacobian[:, SERVO], predicted[STATE.steer]], [estimate[STATE.steer]], [uncorrected]
        )
        cornering = _excitation(self._car, State(*parts(estimate[:STATES])))
        jacobian[:STATES, TYRES] *= cornering
        jacobian[:STATES, DRIVETRAIN] *= 1 - cornering
        stands = ca.fabs(symbols["measured"][STATE.vx]) < AT_REST
        # A car that slows under full drive may have been taken over, with its steering.
        taken = -inputs.gear * estimate[PARAMETER.slope] > self._car.max_acceleration
        jacobian[:STATES, STEERING] *= (1 - stands) * (1 - taken)
        jacobian[:STATES, TRACTION] *= (1 - stands) * (1 - inputs.overridden)
        input_noise, covariance = by_steering * missed, _symmetric(symbols["covariance"])
        rates = self._process_covariance(estimate, covariance)
        rates[STATE.vx, STATE.vx] += inputs.overridden * priors.OVERRIDE_NOISE**2
        covariance = jacobian @ covariance @ jacobian.T + input_noise @ input_noise.T
        return predicted, _symmetric(covariance + rates * inputs.duration), uncorrected

    def _within_bounds(self, estimate: ca.SX, covariance: ca.SX) -> ca.SX:
        """Project z on its bounds.

        A dead time and a lag are known far better in sum than apart. If one of them were only
        clipped, the other would keep its opposite step, and run away.
        """
        for index in ACTUATOR:
            excess = estimate[index] - clip(estimate[index], self._low[index], self._high[index])
            estimate -= covariance[:, index] * (excess / covariance[index, index])
        bounded = clip(estimate[STATES:], self._low[STATES:], self._high[STATES:])
        return ca.vertcat(estimate[:STATES], bounded)

    def _process_covariance(self, estimate: ca.SX, covariance: ca.SX) -> ca.SX:
        """Give Q. What the road does not show is never less known than it was at the start."""
        growing = ca.diag(covariance) < self._deviation**2
        growing[:STATES] = 1
        rates = ca.diag(growing * self._process_noise**2)
        rates[GRIPS, GRIPS] += ca.mmin(growing[GRIPS]) * self._road_noise**2
        yaw, speed = estimate[STATE.yaw], estimate[STATE.vx]
        along = priors.ODOMETER_NOISE * speed * ca.vertcat(ca.cos(yaw), ca.sin(yaw))
        rates[POSITION, POSITION] += along @ along.T
        # Near their limit, real tyres depart from the model's by a share of each axle's force.
        car, lateral = self._car, speed * estimate[STATE.yaw_rate]
        grip = Envelope(car, speed, car.axle_friction).lateral
        error = priors.TYRE_FORCE_NOISE * lateral**3 / grip**2
        arms = car.cg_to_front_axle, -car.cg_to_rear_axle
        for mass, arm in zip(car.axle_masses, arms, strict=True):
            turning = mass * arm / car.yaw_inertia
            effect = error * ca.DM([mass / car.mass - car.cg_to_rear_axle * turning, turning])
            rates[LATERAL, LATERAL] += effect @ effect.T
        return rates


def predict_model(car: Vehicle, model: ca.SX, inputs: ca.SX, servo: Servo = limited_servo) -> ca.SX:
    """Give the `State` after a step, from the first `MODEL` entries of z and the `Inputs`."""
    now, parameters = State(*parts(model[:STATES])), Parameters(*parts(model[STATES:PLANT]))
    actuators = Actuators(*parts(model[PLANT:MODEL]))
    return predict(car, now, parameters, actuators, Inputs(*parts(inputs)), servo)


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
