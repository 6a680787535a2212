"""`suspkin import`: hardpoints from another tool, a cone map or an occupancy map."""

from __future__ import annotations

import argparse
from itertools import chain

from suspkin_ros.cli import import_car, import_map
from suspkin_ros.cli.flags import Number, add_start_argument, flag_of
from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.common.documents import YAML_SUFFIXES, load_yaml
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import write_text
from suspkin_ros.common.units import LENGTHS
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.hardpoints import RADIUS_RANGE
from suspkin_ros.kinematics.importers.assembly import Imported, import_hardpoints
from suspkin_ros.track.cone_file import is_cone_map, read_cones
from suspkin_ros.track.events import RULES
from suspkin_ros.track.occupancy import is_map
from suspkin_ros.vehicle.chrono.vehicle import is_chrono_vehicle

OPTIONS = {  # those that apply to each kind of file
    "a Chrono vehicle": ("tyre", *import_car.OPTIONS),
    "an occupancy map": ("plot", "start"),
    "a cone map": ("plot", "event"),
    "hardpoints": ("wheel_radius_mm", "units", "axes", "map", "axle"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "file",
        help="Adams Car .sub or .asy, table of points (CSV or .xlsx), Chrono JSON, cone map, "
        "or occupancy map",
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        help="hardpoint or vehicle YAML to write; for a map, a path CSV",
    )
    group = parser.add_argument_group("hardpoints")
    group.add_argument(
        "--axle", choices=AXLES, help="which to import; a rear axle's toe link does not steer"
    )
    radius = Number.within(*(1e3 * end for end in RADIUS_RANGE))
    group.add_argument(
        "--wheel-radius-mm", action=radius, metavar="R", help="the tyre's static radius"
    )
    group.add_argument("--units", choices=LENGTHS, help="of the file's coordinates")
    group.add_argument(
        "--axes", metavar="X,Y,Z", help="where the file's axes point, such as rear,right,up"
    )
    group.add_argument(
        "--map",
        nargs="+",
        action="extend",
        metavar="THEIRS=OURS",
        help="name points, such as LBJ=lca.knuckle; or a YAML file of such 'THEIRS: OURS' lines",
    )
    import_car.add_arguments(parser)
    group = parser.add_argument_group("maps")
    group.add_argument("--event", choices=RULES, help="of a cone map; default: by its shape")
    add_start_argument(group)
    group.add_argument(
        "--plot", metavar="PNG", help="the picture to check (default: beside the output)"
    )


def run(arguments: argparse.Namespace) -> None:
    """Convert the file, and say what was assumed and left out."""
    if is_chrono_vehicle(arguments.file):
        import_car.run(_checked(arguments, "a Chrono vehicle"))
    elif is_map(arguments.file):
        import_map.from_occupancy(_checked(arguments, "an occupancy map"))
    elif is_cone_map(arguments.file):
        import_map.from_cones(_checked(arguments, "a cone map"))
    else:
        try:
            imported = _hardpoints(_checked(arguments, "hardpoints"))
        except SuspkinError:
            if arguments.output.lower().endswith(".csv"):  # it was meant as a cone map: say why not
                read_cones(arguments.file)
            raise
        require_kind(arguments.output, "a hardpoint file", yaml=True)
        write_text(arguments.output, imported.text())
        print(*imported.notes, f"Wrote {arguments.output}", sep="\n")


def _checked(arguments: argparse.Namespace, kind: str) -> argparse.Namespace:
    """Refuse the options that do not apply to this kind of file."""
    for name in chain(*OPTIONS.values()):
        if name not in OPTIONS[kind] and getattr(arguments, name) is not None:
            raise SuspkinError(f"{arguments.file}: {flag_of(name)} does not apply to {kind}")
    return arguments


def _hardpoints(arguments: argparse.Namespace) -> Imported:
    radius = arguments.wheel_radius_mm and arguments.wheel_radius_mm / 1e3
    options = arguments.units, arguments.axes, _names(arguments.map or []), radius, arguments.axle
    return import_hardpoints(arguments.file, *options, arguments.output)


def _names(entries: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for entry in entries:
        theirs, equals, ours = entry.rpartition("=")
        if "=" in theirs or not (equals or entry.lower().endswith(YAML_SUFFIXES)):
            raise SuspkinError(
                f"--map {entry}: expected THEIRS=OURS, with spaces between pairs, or a .yaml file"
            )
        pairs = {theirs: ours} if equals else load_yaml(entry)
        if not isinstance(pairs, dict):
            raise SuspkinError(f"--map {entry}: expected lines of 'THEIRS: OURS'")
        names |= {str(name): target for name, target in pairs.items()}
    if wrong := [name for name, target in names.items() if not isinstance(target, str)]:
        raise SuspkinError(f"--map: {wrong[0]} must be given the name of a hardpoint")
    return names
