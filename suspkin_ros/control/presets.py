"""What the settings `margin` and `prediction_model` name."""

from __future__ import annotations

from suspkin_ros.control.baselines import KinematicPlanner, TubePlanner
from suspkin_ros.control.margins.adaptive import Adaptive
from suspkin_ros.control.margins.base import Margin
from suspkin_ros.control.margins.fixed import Fixed
from suspkin_ros.control.margins.mact import Mact
from suspkin_ros.control.margins.online import MactOnline
from suspkin_ros.control.margins.tube import Tube
from suspkin_ros.control.planner import Planner
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.parameters import Vehicle

PLANNERS = {"dynamic": Planner, "kinematic": KinematicPlanner, "nominal": TubePlanner}
# Each margin, and the prediction model that goes with it unless another is set.
PRESETS: dict[str, tuple[type[Margin], str]] = {
    "mact_online": (MactOnline, "dynamic"),
    "mact": (Mact, "kinematic"),
    "fixed": (Fixed, "kinematic"),
    "none": (Margin, "kinematic"),
    "tube": (Tube, "nominal"),
    "adaptive": (Adaptive, "kinematic"),
}


def make_margin(car: Vehicle, settings: ControllerSettings) -> Margin:
    """Give the margin that the settings name."""
    return PRESETS[settings.margin][0](car, settings)


def make_planner(car: Vehicle, settings: ControllerSettings) -> Planner:
    """Give the planner that the settings name, with its margin."""
    model = settings.prediction_model or PRESETS[settings.margin][1]
    return PLANNERS[model](car, settings, make_margin(car, settings))
