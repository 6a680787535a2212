"""The same sums for many stages at once, with each quantity as a column over the stages.

CasADi's interpreter spends most of its time in choosing the next operation. One operation on a
column of 16 numbers therefore takes about a quarter of the time of 16 on single numbers.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

import casadi as ca


def columns(matrix: Any) -> list[Any]:
    """Give each row of a matrix, which has a column for each stage, as a column."""
    return list(ca.horzsplit(matrix.T))


def table(quantities: Iterable[Any], stages: int) -> ca.MX:
    """Undo `columns`. A single number stands for a column that repeats it."""
    given = [ca.MX(one) for one in quantities]
    return ca.horzcat(*(ca.repmat(one, stages // one.numel()) for one in given)).T


def linearised(
    function: ca.Function, free: int, *arguments: Any
) -> tuple[list[ca.MX], dict[tuple[int, int], ca.MX]]:
    """Give the values of an `SX` function at each stage, and its Jacobian by row and column.

    The Jacobian is in the first `free` arguments, and its zeros are left out. An argument has a
    column for each stage, or one that all of them share.
    """
    symbols = function.sx_in()
    values = function(*symbols)
    jacobian = ca.jacobian(values, ca.vertcat(*symbols[:free]))
    both = ca.cse(ca.vertcat(ca.densify(values), *jacobian.nonzeros()))
    inputs = list(chain.from_iterable(map(columns, arguments)))
    results = _replayed(ca.Function("linearised", [ca.vertcat(*symbols)], [both]), inputs)
    places = zip(*jacobian.sparsity().get_triplet(), strict=True)
    return results[: values.numel()], dict(zip(places, results[values.numel() :], strict=True))


def _replayed(function: ca.Function, inputs: list[Any]) -> list[ca.MX]:
    """Repeat the operations of a function of one vector, with a column for each of its numbers."""
    registers: dict[int, ca.MX] = {}
    results: dict[int, ca.MX] = {}
    for step in range(function.n_instructions()):
        operation = function.instruction_id(step)
        sources, target = function.instruction_input(step), function.instruction_output(step)
        if operation == ca.OP_OUTPUT:
            results[target[1]] = registers[sources[0]]
        elif operation == ca.OP_INPUT:
            registers[target[0]] = ca.MX(inputs[sources[1]])
        elif operation == ca.OP_CONST:
            registers[target[0]] = ca.MX(function.instruction_constant(step))
        else:
            apply = ca.MX.unary if len(sources) == 1 else ca.MX.binary
            registers[target[0]] = apply(operation, *(registers[one] for one in sources))
    return [results[row] for row in range(len(results))]
