"""Batches of 3-vectors, stored as (3, n) so that each component is contiguous."""

from __future__ import annotations

import numpy as np

X, Y, Z = np.eye(3)[:, :, None]


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Give the scalar products, (n,)."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Give the vector products; several times faster than `np.cross`."""
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def norm(a: np.ndarray) -> np.ndarray:
    """Give the lengths, (n,)."""
    return np.sqrt(dot(a, a))


def unit(a: np.ndarray) -> np.ndarray:
    """Give the directions."""
    return a / norm(a)


def across(axis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give two unit vectors square to each other and to one `axis`, (3, 1) each."""
    first = unit(cross(axis, (X, Y, Z)[int(np.argmin(abs(axis)))]))
    return first, unit(cross(axis, first))
