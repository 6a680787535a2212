"""A lane that is seen only ahead: the line before leads the car to where the new one begins."""

from __future__ import annotations

import numpy as np

from suspkin_ros.planning.line import Line, make_line
from suspkin_ros.track.polyline import Polyline
from suspkin_ros.vehicle.parameters import Vehicle

BLEND = 4.0  # wheelbases over which the new line takes over; its first points fix no heading
LONGEST = 20.0  # wheelbases of gap that are bridged


def bridged(line: Line, before: Line, driven: float, car: Vehicle) -> Line:
    """Give a line that reaches back to a car which is `driven` (m) along the line `before`.

    It is unchanged unless it begins ahead of the car, within a car's width of that line.
    """
    if line.closed or before.closed:
        return line
    points, spacing = line.x + 1j * line.y, line.spacing
    earlier, reach = Polyline(before.x + 1j * before.y, False), LONGEST * car.wheelbase / 2
    joint, apart = earlier.nearest(points[0], driven + reach - car.wheelbase, reach)
    scale = before.length / earlier.length
    turn = line.heading[0] - before.heading[round(joint * scale / before.spacing)]
    count = int((joint - max(driven - car.wheelbase, 0.0)) / spacing)
    blend = int(min(BLEND * car.wheelbase, earlier.length - joint, line.length) / spacing)
    if joint <= driven or apart > car.width or np.cos(turn) < 0 or blend * spacing < car.wheelbase:
        return line

    along = (joint + spacing * np.arange(-count, blend)) * scale
    samples = before.spacing * np.arange(len(before.x))
    x, y, heading, left, right = (
        np.interp(along, samples, column)
        for column in (before.x, before.y, before.heading, before.left, before.right)
    )
    share = np.arange(blend) / blend
    share, slope = share**2 * (3 - 2 * share), 6 * share * (1 - share) / (blend * spacing)
    old, tangents = x + 1j * y, np.exp(1j * np.concatenate([heading[:count], line.heading]))
    moves, new = old[count:] - points[:blend], tangents[count : count + blend]
    offsets = np.pad((1 - share) * (moves / new).imag, (0, len(points) - blend))
    new += (1 - share) * (np.exp(1j * heading[count:]) - new) - slope * moves
    points[:blend] += (1 - share) * moves
    room = [np.r_[left[:count], line.left - offsets], np.r_[right[:count], line.right + offsets]]
    # A zero speed at the first point means "from rest", and must not become a stop on the way.
    speeds = np.pad(line.speed_limit[1:], (count + 1, 0), "edge")
    return make_line(np.r_[old[:count], points], tangents, spacing, False, room, speeds)
