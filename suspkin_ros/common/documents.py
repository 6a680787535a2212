"""YAML documents: hardpoint, vehicle and parameter files."""

from __future__ import annotations

import math
from typing import Any

import yaml

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, open_text

MAX_MEGABYTES = 1.0
FORMAT = 1
YAML_SUFFIXES = (".yaml", ".yml")


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                key.value = key.value.lower()
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_document(file: FileName) -> dict[str, Any]:
    """Read a YAML mapping with its keys in lower case; check and remove its `format`."""
    with open_text(file, MAX_MEGABYTES) as stream:
        text = stream.read()
    try:
        document = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = str(error.problem)
        if "'\\t'" in cause:
            cause = "YAML does not allow a tab here; use spaces"
        raise SuspkinError(f"{file}, line {line}: {cause}") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise SuspkinError(f"{file}: it is not YAML: {str(error).splitlines()[0]}") from error
    if not isinstance(document, dict):
        raise SuspkinError(f"{file}: expected a YAML file, with lines of 'key: value'")
    version = document.pop("format", FORMAT)
    if version not in (FORMAT, str(FORMAT)):
        raise SuspkinError(f"{file}: format {version!r} is unknown; this release reads {FORMAT}")
    return {str(key): value for key, value in document.items()}


def number(value: Any, name: str) -> float:
    """Give `value` as a finite float. Text counts, since PyYAML reads `8e4` as text."""
    try:
        result = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        shown = f"a {type(value).__name__}" if isinstance(value, list | dict) else repr(value)
        hint = "; write decimals with a point" if "," in shown else ""
        raise SuspkinError(f"{name} must be a finite number, not {shown}{hint}")
    return result
