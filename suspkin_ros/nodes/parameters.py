"""ROS parameters as users write them, without ROS: their values, names and files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

import yaml

from suspkin_ros.common.documents import MAX_MEGABYTES
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, open_text
from suspkin_ros.common.settings import Declaration
from suspkin_ros.nodes.settings import PARAMETERS


def declarations(executable: str) -> dict[str, Declaration]:
    """Give every parameter of a node."""
    groups = PARAMETERS[executable]
    return {name: item for group in groups for name, item in group.declarations().items()}


def checked(name: str, declaration: Declaration, value: Any) -> Any:
    """Give a parameter's value in its declared type. A list stands for text with commas."""
    if declaration.kind is str and isinstance(value, list | None):
        value = ",".join(map(str, value or ()))
    elif declaration.default is None and value in ("", "null"):  # as `ros2 param dump` writes it
        value = None
    return declaration.check(name, value)


def foreign(names: Iterable[str]) -> list[str]:
    """Give the names that none of our nodes has, and refuse one that looks like a slip.

    The others are no error, since a file's `/**` section may be meant for other packages too.
    """
    ours = {"use_sim_time", "start_type_description_service"}.union(*map(declarations, PARAMETERS))
    others = [name for name in names if name not in ours and "." not in name]
    for name in others:
        if nearest := get_close_matches(name.lower(), ours, n=1, cutoff=0.85):
            raise SuspkinError(f"unknown parameter {name!r}; did you mean {nearest[0]!r}?")
    return others


def read_parameters(file: FileName, node: str) -> dict[str, Any]:
    """Give what a ROS parameter file sets for the node whose full name is `node`.

    A section may also name the node without its namespace.
    """
    with open_text(file, MAX_MEGABYTES) as stream:
        try:
            document = yaml.safe_load(stream)
        except yaml.YAMLError as error:
            raise SuspkinError(f"{file}: {' '.join(str(error).split())}") from error
    sections = list(_sections(document, ""))
    if not sections:
        raise SuspkinError(f"{file}: expected a node's name or /**, and under it ros__parameters")
    values: dict[str, Any] = {}
    for pattern, section in sections:
        names = node, node[node.rindex("/") :]
        if any(fnmatchcase(name, pattern.replace("/**", "*")) for name in names):
            values |= {str(name): value for name, value in section.items()}
    return values


def _sections(tree: Any, prefix: str) -> Iterator[tuple[str, Mapping[Any, Any]]]:
    for key, branch in tree.items() if isinstance(tree, dict) and len(prefix) < 256 else ():
        if key == "ros__parameters" and prefix and isinstance(branch, dict):
            yield prefix, branch
        else:
            yield from _sections(branch, f"{prefix}/{str(key).strip('/')}")
