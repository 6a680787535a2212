"""ROS parameters as users write them, without ROS: their values, names and files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from suspkin_ros.common.documents import load_yaml
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName
from suspkin_ros.common.notes import note
from suspkin_ros.common.settings import Declaration
from suspkin_ros.nodes.migration import OLD_MARGIN, migrated
from suspkin_ros.nodes.settings import PARAMETERS

STANDARD = {"use_sim_time", "start_type_description_service"}  # parameters that every node has
SIMILAR_PARAMETER = 0.85  # difflib's ratio above which a name is misspelt: `max_sped` has 0.94
SIMILAR_NODE = 0.75  # the same for a node: `mact_mpc` has 0.76


def declarations(executable: str) -> dict[str, Declaration]:
    """Give every parameter of a node."""
    groups = PARAMETERS[executable]
    return {name: item for group in groups for name, item in group.declarations().items()}


OURS = {name for executable in PARAMETERS for name in declarations(executable)}


def checked(name: str, declaration: Declaration, value: Any) -> Any:
    """Give a parameter's value in its declared type. A list stands for text with commas."""
    if declaration.kind is str and isinstance(value, list | None):
        value = ",".join(map(str, value or ()))
    elif declaration.default is None and value in ("", "null"):  # as `ros2 param dump` writes it
        value = None
    return declaration.check(name, value)


def foreign(names: Iterable[str]) -> list[str]:
    """Give the names that none of our nodes has, and refuse one that looks misspelt.

    The others are no error, since a file's `/**` section may be meant for other packages too.
    """
    others = [name for name in names if name not in OURS | STANDARD and "." not in name]
    for name in others:
        if nearest := get_close_matches(name.lower(), OURS | STANDARD, 1, SIMILAR_PARAMETER):
            raise SuspkinError(f"unknown parameter {name!r}; did you mean {nearest[0]!r}?")
    return others


def full_name(executable: str, namespace: str) -> str:
    """Give the name that a node has when a launch file starts it."""
    return "/" + f"{namespace.strip('/')}/{executable}".lstrip("/")


def merged(
    executable: str,
    namespace: str,
    files: Iterable[FileName],
    given: Mapping[str, Any],
    defaults: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Give a node's checked parameters: `given` over each file in turn, over `defaults`.

    In `given`, empty text and None set nothing. Names that are not ours are passed on as they are.
    """
    declared, values = declarations(executable), {}

    def take(found: Mapping[str, Any], stored: bool = False) -> None:
        foreign(found)
        for name, value in found.items():
            if name not in OURS or (stored and (name, value) == ("margin", OLD_MARGIN)):
                values[name] = value
            elif name in declared:
                values[name] = checked(name, declared[name], value)

    take(defaults or {})
    for file in filter(None, files):
        found = read_parameters(file, full_name(executable, namespace))
        with naming(file):
            take(found, stored=True)
    take({name: value for name, value in given.items() if value not in (None, "")})
    return {
        name: value
        for name, value in migrated(values).items()
        if value not in (None, []) and (name in declared or name not in OURS)
    }


def read_parameters(file: FileName, node: str, executable: str = "") -> dict[str, Any]:
    """Give what a ROS parameter file sets for the node whose full name is `node`.

    A section may also name the node without its namespace, and one that names it beats a wildcard.
    Parameters that are meant for the node, but would not reach it, are refused.
    """
    name, document = node.rpartition("/")[2], load_yaml(file)
    with naming(file):
        if not (sections := list(_sections(document, ""))):
            raise SuspkinError("expected a node's name or /**, and under it ros__parameters")
        applied = [
            (pattern, section)
            for pattern, section in sorted(sections, key=lambda one: "*" not in one[0])
            if any(fnmatchcase(one, pattern.replace("/**", "*")) for one in (node, f"/{name}"))
        ]
        named = any("*" not in pattern.rpartition("/")[2] for pattern, _ in applied)
        for pattern, section in sections:
            title = pattern.rpartition("/")[2]
            if (pattern, section) in applied or title in PARAMETERS:
                _check_owner((executable or name) if title == name else title, section)
            elif not (named and executable not in ("", name)):  # a renamed node has its own section
                _check_stray(file, pattern, section, executable or name, node)
            if title == name and not named:
                if not applied:
                    raise SuspkinError(f"it has parameters for {pattern}, but none for {node}")
                note(f"{file}: the parameters of {pattern} do not apply to {node}")
    return {key: value for _, section in applied for key, value in section.items()}


def _check_owner(executable: str, section: Mapping[str, Any]) -> None:
    """Refuse a parameter that stands under the wrong one of our nodes."""
    if executable in PARAMETERS:
        for name in sorted(OURS.intersection(section) - declarations(executable).keys()):
            owner = next(one for one in PARAMETERS if name in declarations(one))
            raise SuspkinError(f"{name} is a parameter of {owner}, not of {executable}")


def _check_stray(
    file: FileName, pattern: str, section: Mapping[str, Any], executable: str, node: str
) -> None:
    """Tell another package's section from one that was meant for `executable`."""
    names = section.keys() - STANDARD
    if not (lost := sorted(names & declarations(executable).keys())):
        return
    title = pattern.rpartition("/")[2].lower()
    similar = get_close_matches(title, PARAMETERS, 1, SIMILAR_NODE) == [executable]
    if similar or len(lost) == len(names) > 1:
        raise SuspkinError(f"no node {pattern} takes {', '.join(lost)}; did you mean {node}?")
    if len(lost) == len(names):
        note(f"{file}: {lost[0]} under {pattern} does not apply to {node}")


def _sections(tree: Any, prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters" and prefix and isinstance(branch, dict):
            yield prefix, {str(name): value for name, value in branch.items()}
        elif key in OURS and not isinstance(branch, dict):
            raise SuspkinError(f"{key} must stand under a node's name and ros__parameters")
        else:
            yield from _sections(branch, f"{prefix}/{str(key).strip('/')}")
