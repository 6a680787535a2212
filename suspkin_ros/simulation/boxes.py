"""The boxes that a setting places on the road."""

from __future__ import annotations

import cmath

import numpy as np

from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError

MAX_BOXES = 100
MIN_SIDE, MAX_SIDE = 0.01, 100.0  # m
CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2  # counterclockwise


def read_boxes(text: str) -> list[np.ndarray]:
    """Give the corners x + iy (m) of each box in "x,y,length[,width[,yaw]]; ..."."""
    entries = [entry.replace(",", " ").split() for entry in text.split(";") if entry.strip()]
    if len(entries) > MAX_BOXES:
        raise SuspkinError(f"boxes: {len(entries)} are more than the limit of {MAX_BOXES}")
    boxes = []
    for index, words in enumerate(entries, 1):
        name = f"box {index}"
        if not 3 <= len(words) <= 5:
            raise SuspkinError(f"{name} must be x,y,length[,width[,yaw]], with ';' between boxes")
        boxes.append(_corners(name, *(number(word, name) for word in words)))
    return boxes


def _corners(
    name: str, x: float, y: float, length: float, width: float | None = None, yaw: float = 0.0
) -> np.ndarray:
    width = length if width is None else width
    if min(length, width) < MIN_SIDE or max(length, width) > MAX_SIDE:
        raise SuspkinError(f"{name}: its sides must be from {MIN_SIDE:g} to {MAX_SIDE:g} m")
    return complex(x, y) + (length * CORNERS.real + 1j * width * CORNERS.imag) * cmath.rect(1, yaw)
