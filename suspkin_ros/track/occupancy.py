"""A ROS occupancy map: a YAML file and its image, read as Nav2's map server reads them."""

from __future__ import annotations

import cmath
import math
import warnings
from dataclasses import MISSING, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from suspkin_ros.common.documents import YAML_SUFFIXES, load_yaml, number, read_document
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName
from suspkin_ros.common.guard import reading
from suspkin_ros.common.notes import note
from suspkin_ros.common.settings import Settings, setting

MAX_CELLS = 25_000_000
ORIGIN = (0.0, 0.0, 0.0)  # the default start: SLAM puts its origin where the car set off
FORMATS = ("PNG", "PPM", "BMP")  # Pillow's PPM includes PGM
UNKNOWN_GREY = 205  # with which map savers paint the cells that were never seen


@dataclass(frozen=True)
class _Keys(Settings):
    """The keys of a map's YAML file, but for `origin` and `negate`."""

    image: str = setting(MISSING, "Relative to the YAML file", kind=str)
    resolution: float = setting(MISSING, "Side of a cell", "m", 0.001, 10)
    occupied_thresh: float = setting(MISSING, "Darkness from which a cell is a wall", "", 0, 1)
    free_thresh: float = setting(MISSING, "Darkness up to which it is free", "", 0, 1)
    mode: str = setting("trinary", "How a pixel is read", choices=("trinary", "scale", "raw"))


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    """The cells that are known to be free. All others, and all beyond the image, are walls.

    Places on the grid are column + i * row, in cells from its lower left corner.
    """

    free: np.ndarray  # by row, from the image's bottom
    cell: float  # m
    origin: complex = 0j  # m: the lower left corner
    yaw: float = 0.0  # rad, of the rows
    image: Path | None = None  # the file that the cells came from

    @classmethod
    def load(cls, file: FileName) -> OccupancyMap:
        """Read a map's YAML file and the image that it names."""
        document = read_document(file)
        with naming(file):
            given = {key: document[key] for key in _Keys.declarations() if key in document}
            given["mode"] = str(given.get("mode") or "trinary").lower()
            keys, (x, y, yaw) = _Keys.from_mapping(given), pose_of(document.get("origin"), "origin")
            if (negate := document.get("negate")) not in (0, 1, "0", "1"):
                raise SuspkinError("negate must be given, as 0 or 1")
            image = Path(file).parent / keys.image
            grey, opaque = _read_image(image)
        is_free = _free_greys(keys, negate in (1, "1"))
        if is_free[UNKNOWN_GREY] and (grey == UNKNOWN_GREY).any():
            note(
                f"{file}: free_thresh {keys.free_thresh:g} makes the grey of unknown cells free, "
                "as it does in Nav2; 0.196 keeps the car out of them"
            )
        free = is_free[grey] & (opaque | (keys.mode == "raw"))
        return cls(free[::-1], keys.resolution, complex(x, y), yaw, image)

    def to_grid(self, points: Any) -> Any:
        """Give points x + iy (m) as places on the grid."""
        return (points - self.origin) / self._column

    def to_world(self, places: Any) -> Any:
        """Give places on the grid as points x + iy (m)."""
        return self.origin + places * self._column

    def is_free(self, points: Any) -> np.ndarray:
        """Tell for each point x + iy (m) whether its cell is free."""
        places = np.asarray(self.to_grid(points))
        rows, columns = (
            np.clip(part + 1, 0, size + 1).astype(int)
            for part, size in zip((places.imag, places.real), self.free.shape, strict=True)
        )
        return self._framed[rows, columns]

    def sides(self) -> np.ndarray:
        """Give the start and end (m) of each side of a wall's cell, with the wall on its left."""
        free, sides = self._framed, []
        for way, left, right in (
            (1, free[1:, 1:], free[:-1, 1:]),
            (1j, free[1:, :-1], free[1:, 1:]),
        ):
            rows, columns = np.nonzero(left != right)
            ends = columns + 1j * rows + np.array([[0], [way]])
            sides.append(np.where(right[rows, columns], ends, ends[::-1]))
        return self.to_world(np.hstack(sides))

    @cached_property
    def walls(self) -> np.ndarray:
        """The corners of cells that lie on a wall's surface, as points x + iy (m)."""
        rows, columns = surface(self._framed)
        return self.to_world(columns + 1j * rows)

    @cached_property
    def _framed(self) -> np.ndarray:
        return np.pad(self.free, 1)

    @property
    def _column(self) -> complex:
        return cmath.rect(self.cell, self.yaw)


def is_map(file: FileName) -> bool:
    """Tell an occupancy map from a path's CSV, and from a cone map, which may also be YAML."""
    if Path(file).suffix.lower() in (".pgm", ".png", ".bmp"):
        raise SuspkinError(f"{file}: an image has no scale; give the map's YAML file that names it")
    if Path(file).suffix.lower() not in YAML_SUFFIXES:
        return False
    document = load_yaml(file, lower_keys=True)
    return isinstance(document, dict) and bool(document.keys() & {"image", "resolution"})


def pose_of(values: Any, name: str) -> tuple[float, float, float]:
    """Give a user's x, y and yaw as numbers."""
    if not isinstance(values, list | tuple | np.ndarray) or len(values) != 3:
        raise SuspkinError(f"{name} must be three numbers: x, y and yaw")
    x, y, yaw = (number(value, name) for value in values)
    return x, y, yaw


def surface(free: np.ndarray) -> tuple[np.ndarray, ...]:
    """Give the row and column of the first cell of each 2 x 2 block that is only partly free."""
    rows = free[:-1].astype(np.uint8) + free[1:]
    return np.nonzero((rows[:, :-1] + rows[:, 1:]) & 3)


def _free_greys(keys: _Keys, negate: bool) -> np.ndarray:
    """Tell for each of the 256 greys whether the map server gives it an occupancy of zero."""
    greys = np.arange(256, dtype=np.float32)  # its precision, for a grey right on a threshold
    if keys.mode == "raw":
        return greys == 0
    darkness = greys / 255 if negate else 1 - greys / 255
    free = darkness <= keys.free_thresh
    if keys.mode == "scale":  # the greys between the thresholds are rounded to whole per cent
        free |= darkness - keys.free_thresh < 0.005 * (keys.occupied_thresh - keys.free_thresh)
    return free


def _read_image(file: Path) -> tuple[np.ndarray, np.ndarray]:
    """Give each pixel's grey, from 0 to 255, and whether it is opaque."""
    reading(file)
    too_large = f"{file.name} has more than the limit of {MAX_CELLS:,} cells; crop it"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            opened = Image.open(file, formats=FORMATS)
        with opened as image:
            if math.prod(image.size) > MAX_CELLS:
                raise SuspkinError(too_large)
            if image.mode.startswith("I"):  # 16 bits, which Pillow's conversion would clip
                return np.rint(np.asarray(image) / 257).astype(np.uint8), np.array(True)
            if "A" in image.mode or "transparency" in image.info:
                both = np.asarray(image.convert("RGBA").convert("LA"))
                return both[..., 0], both[..., 1] == 255
            return np.asarray(image.convert("L")), np.array(True)
    except SuspkinError:
        raise
    except Image.DecompressionBombError as error:
        raise SuspkinError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is no whole PNG, PGM or BMP file"
        raise SuspkinError(f"cannot read its image {file}: {cause}") from error
