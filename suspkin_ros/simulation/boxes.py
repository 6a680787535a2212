"""The boxes that a setting places on the road."""

from __future__ import annotations

import cmath

import numpy as np

from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError

MAX_BOXES, BOX_SIZES = 100, (0.01, 100.0)  # -, m
CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2  # counterclockwise


def read_boxes(text: str) -> list[np.ndarray]:
    """Give the corners x + iy (m) of each box in "x,y,length[,width[,yaw]]; ..."."""
    entries = [entry.replace(",", " ").split() for entry in text.split(";") if entry.strip()]
    if len(entries) > MAX_BOXES:
        raise SuspkinError(f"boxes: {len(entries)} are more than the limit of {MAX_BOXES}")
    return [_box(entry, f"box {index}") for index, entry in enumerate(entries, 1)]


def _box(words: list[str], name: str) -> np.ndarray:
    if not 3 <= len(words) <= 5:
        raise SuspkinError(f"{name} must be x,y,length[,width[,yaw]], with ';' between boxes")
    x, y, length, *rest = (number(word, name) for word in words)
    width, yaw = (*rest, *(length, 0.0)[len(rest) :])
    if not BOX_SIZES[0] <= min(length, width) <= max(length, width) <= BOX_SIZES[1]:
        raise SuspkinError(f"{name}: its sides must be from {BOX_SIZES[0]:g} to {BOX_SIZES[1]:g} m")
    return complex(x, y) + (length * CORNERS.real + 1j * width * CORNERS.imag) * cmath.rect(1, yaw)
