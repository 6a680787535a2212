"""`suspkin closed-loop`: the real nodes on real topics, without `launch`."""

from __future__ import annotations

import argparse
import sys
from importlib.util import find_spec

from suspkin_ros.bags.writer import require_bag_libraries
from suspkin_ros.cli.driving import add_driving_arguments, node_parameters
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.nodes.executables import missing_package
from suspkin_ros.nodes.loop import prepared
from suspkin_ros.nodes.processes import private_domain, supervise
from suspkin_ros.simulation.settings import SimulatorSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_driving_arguments(parser, "runs/closed_loop", without=["event"], endless=True)
    add = parser.add_argument
    add("--lockstep", action="store_true", help="let the car wait for each command")
    add("--record", action="store_true", help="also write an MCAP bag, as DIR/bag")
    add("--params-file", metavar="YAML", help="ROS parameters; the other options override them")
    # What is not given is left to the parameter files.
    parser.set_defaults(
        **dict.fromkeys(("path", "vehicle", "laps", "lockstep", "record", "output"))
    )


def run(arguments: argparse.Namespace) -> int:
    """Drive and report; the status is 1 if the car did not finish or left the lane."""
    if find_spec("rclpy") is None:
        raise SuspkinError(missing_package("rclpy"))
    if arguments.record:
        require_bag_libraries()
    given = {name: getattr(arguments, name) for name in ("closed", "laps", "lockstep", "record")}
    given |= node_parameters(arguments, ControllerSettings, SimulatorSettings)
    given["output"] = arguments.output and str(arguments.output)
    with prepared(given, arguments.params_file) as parameters, private_domain() as domain:
        print(f"Starting the nodes on localhost, with ROS_DOMAIN_ID={domain}", file=sys.stderr)
        return supervise(parameters, domain)
