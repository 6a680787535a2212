"""CasADi expressions evaluated in place on NumPy arrays, without a C compiler."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import casadi as ca
import numpy as np


class Workspace:
    """Named arrays that several functions read and write, so that a call converts nothing."""

    def __init__(self, kind: type[ca.SX | ca.MX] = ca.SX) -> None:
        """CasADi evaluates `SX` a number at a time, and `MX` a matrix at a time."""
        self.arrays: dict[str, np.ndarray] = {}
        self.symbols: dict[str, Any] = {}
        self._kind = kind

    def declare(self, name: str, *shape: int) -> tuple[np.ndarray, Any]:
        """Make an input. Row i of a two-dimensional array is column i of its symbol."""
        self.arrays[name] = np.zeros(shape)
        self.symbols[name] = self._kind.sym(name, *reversed(shape))
        return self.arrays[name], self.symbols[name]

    def compile(self, outputs: Mapping[str, Any]) -> Compiled:
        """Give a function of every input. An output that bears an input's name overwrites it."""
        return Compiled(self, outputs)


class Compiled:
    """A function bound to a workspace. A call leaves its results in `self.results`."""

    def __init__(self, workspace: Workspace, outputs: Mapping[str, Any]) -> None:
        dense = [ca.densify(output) for output in outputs.values()]
        function = ca.Function("compiled", list(workspace.symbols.values()), dense)
        self.results = {
            name: np.zeros(output.size1() if output.size2() == 1 else output.shape[::-1])
            for name, output in zip(outputs, dense, strict=True)
        }
        # CasADi interleaves its reads and writes, so an input is overwritten only afterwards.
        self._copies = [
            (workspace.arrays[name], result)
            for name, result in self.results.items()
            if name in workspace.arrays
        ]
        self._inputs = list(workspace.arrays.values())  # the buffer does not keep them alive
        self._buffer, self._evaluate = function.buffer()
        for index, array in enumerate(self._inputs):
            self._buffer.set_arg(index, memoryview(array.reshape(-1)))  # type: ignore[arg-type]
        for index, array in enumerate(self.results.values()):
            self._buffer.set_res(index, memoryview(array.reshape(-1)))  # type: ignore[arg-type]

    def __call__(self) -> None:
        self._evaluate()
        for target, result in self._copies:
            target[...] = result


def traced(build: Callable[..., ca.SX], *shapes: int | tuple[int, int]) -> ca.Function:
    """Run `build` once on symbols. Calling the result repeats its expression far more quickly."""
    symbols = [ca.SX.sym("free", *np.atleast_1d(shape).tolist()) for shape in shapes]
    return ca.Function("traced", symbols, [build(*symbols)])


def maths_of(*values: object) -> ModuleType:
    """Give the module whose `sqrt`, `fmin` and the like suit these values: CasADi, or NumPy."""
    return ca if any(isinstance(value, ca.SX | ca.MX) for value in values) else np


def clip(value: Any, low: Any, high: Any) -> Any:
    """Limit an expression to an interval."""
    return ca.fmin(ca.fmax(value, low), high)
