"""YAML documents: hardpoint, vehicle and parameter files."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping
from typing import Any

import yaml

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, open_text

MAX_MEGABYTES = 1.0
MAX_DEPTH = 50  # well within Python's limit on recursion
MAX_VALUES = 100_000  # a few lines of aliases can stand for billions
FORMAT = 1
YAML_SUFFIXES = (".yaml", ".yml")


class Loader(yaml.SafeLoader):
    """PyYAML's safe loader, without its surprises.

    Numbers are decimal, so `015` is 15; what only YAML 1.1 takes for a number or a date, such as
    `1:30`, stays text. A repeated key is refused, as is a document too deep or too large to walk.
    """

    def __init__(self, text: str, lower_keys: bool) -> None:
        super().__init__(text)
        self._lower_keys = lower_keys
        self._depth = 0
        self._count = 0  # of values so far, as if every alias were written out
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event, before = self.peek_event(), self._count
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _error(f"it is nested more than {MAX_DEPTH} deep", event.start_mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            self._count += self._sizes.get(node, MAX_VALUES)  # unfinished, so it holds itself
        else:
            self._count += 1
            self._sizes[node] = self._count - before
        if self._count > MAX_VALUES:
            problem = f"it holds more than {MAX_VALUES} values, counting those that aliases repeat"
            raise _error(problem, event.start_mark)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                key.value = key.value.lower() if self._lower_keys else key.value
                if key.value in seen:
                    raise _error(f"{key.value!r} is given twice", key.start_mark)
                seen.add(key.value)
        return node

    def construct_decimal(self, node: yaml.ScalarNode) -> float | str:
        try:
            return (int if node.tag.endswith("int") else float)(node.value)
        except ValueError:
            return node.value


for _tag in ("int", "float", "timestamp"):
    Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", Loader.construct_decimal)


def _error(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def yaml_text(file: FileName) -> str:
    """Give a YAML file's text. A no-break space, as pasted from a page, counts as a space."""
    with open_text(file, MAX_MEGABYTES) as stream:
        return stream.read().replace("\N{NO-BREAK SPACE}", " ")


def load_yaml(file: FileName, lower_keys: bool = False) -> Any:
    """Read a YAML file of any shape. Errors name the line."""
    try:
        return Loader(yaml_text(file), lower_keys).get_single_data()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = str(error.problem)
        if "'\\t'" in cause:
            cause = "YAML does not allow a tab here; use spaces"
        raise SuspkinError(f"{file}, line {line}: {cause}") from error
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise SuspkinError(f"{file}: it is not YAML: {str(error).splitlines()[0]}") from error


def read_document(file: FileName) -> dict[str, Any]:
    """Read a YAML mapping with its keys in lower case; check and remove its `format`."""
    document = load_yaml(file, lower_keys=True)
    if not isinstance(document, dict):
        raise SuspkinError(f"{file}: expected a YAML file, with lines of 'key: value'")
    version = document.pop("format", FORMAT)
    if version not in (FORMAT, str(FORMAT)):
        raise SuspkinError(f"{file}: format {version!r} is unknown; this release reads {FORMAT}")
    return {str(key): value for key, value in document.items()}


def document_text(document: Mapping[str, Any]) -> str:
    """Give the YAML of a document: its `format` first, and each list of numbers on one line."""
    return yaml.safe_dump({"format": FORMAT, **document}, sort_keys=False, default_flow_style=None)


def number(value: Any, name: str) -> float:
    """Give `value` as a finite float. Text counts, since PyYAML reads `8e4` as text."""
    try:
        result = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        is_nested = isinstance(value, list | dict)
        shown = f"a {type(value).__name__}" if is_nested else reprlib.repr(value)
        hint = "; write decimals with a point, and no thousands separator" if "," in shown else ""
        raise SuspkinError(f"{name} must be a finite number, not {shown}{hint}")
    return result
