"""Settings that are declared once, for Python, ROS parameters, flags and the reference."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, TypeVar

from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError, unknown


@dataclass(frozen=True)
class Declaration:
    """What one setting means and which values it takes."""

    kind: type
    default: Any = None  # MISSING: required. None: worked out, as the description says
    description: str = ""
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()
    live: bool = False  # may change while running

    def check(self, name: str, value: Any) -> Any:
        """Give `value` in the declared type, or raise an error that names the setting."""
        if value is None and self.default is None:
            return None
        if self.kind in (float, int):
            amount = number(value, name)
            if self.kind is int and not amount.is_integer():
                raise SuspkinError(f"{name} must be a whole number, not {value}")
            if not self.low <= amount <= self.high:
                raise SuspkinError(f"{name} must be {self.range}, not {amount:g}")
            return self.kind(amount)
        if self.choices and value not in self.choices:
            raise SuspkinError(unknown(name, value, self.choices))
        if not isinstance(value, self.kind):
            expected = "true or false" if self.kind is bool else "text"
            raise SuspkinError(f"{name} must be {expected}, not {value!r}")
        return value

    @property
    def range(self) -> str:
        """The allowed values in words; empty if any value of the type will do."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if math.isfinite(self.high):
            return f"from {self.low:.10g} to {self.high:.10g} {self.unit}".strip()
        return f"at least {self.low:g} {self.unit}".strip() if math.isfinite(self.low) else ""


def setting(
    default: Any,
    description: str,
    unit: str = "",
    low: float = -math.inf,
    high: float = math.inf,
    *,
    kind: type | None = None,
    choices: tuple[str, ...] = (),
    live: bool = False,
) -> Any:
    """Declare a field of a `Settings` dataclass. Its type is the default's, or else float."""
    kind = kind or (float if default is None or default is MISSING else type(default))
    declaration = Declaration(kind, default, description, unit, low, high, choices, live)
    return field(default=default, metadata={"declaration": declaration})


_Self = TypeVar("_Self", bound="Settings")


@dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses whose `setting` fields are checked on construction."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            object.__setattr__(self, name, declaration.check(name, getattr(self, name)))

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        """Give each setting's declaration by name."""
        return {item.name: item.metadata["declaration"] for item in fields(cls) if item.metadata}

    @classmethod
    def from_mapping(cls: type[_Self], values: Mapping[str, Any], what: str = "setting") -> _Self:
        """Build from a user's values, naming any that is unknown or missing."""
        names = [item.name for item in fields(cls)]
        for name in values:
            if name not in names:
                raise SuspkinError(unknown(what, name, names))
        required = (name for name, item in cls.declarations().items() if item.default is MISSING)
        if missing := [name for name in required if name not in values]:
            raise SuspkinError(f"missing {', '.join(missing)}")
        return cls(**values)
