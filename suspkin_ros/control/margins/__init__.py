"""The margins, by the name that selects them."""

from suspkin_ros.control.margins.adaptive import Adaptive
from suspkin_ros.control.margins.base import Margin
from suspkin_ros.control.margins.fixed import Fixed
from suspkin_ros.control.margins.mact import Mact, MactResponse
from suspkin_ros.control.margins.tube import Tube

MARGINS: dict[str, type[Margin]] = {
    "mact_response": MactResponse,
    "mact": Mact,
    "fixed": Fixed,
    "none": Margin,
    "tube": Tube,
    "adaptive": Adaptive,
}
