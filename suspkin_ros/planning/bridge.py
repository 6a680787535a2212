"""One line after another, as when a lane is seen only a little way ahead."""

from __future__ import annotations

import numpy as np

from suspkin_ros.planning.line import Line, make_line
from suspkin_ros.track.polyline import Polyline
from suspkin_ros.vehicle.parameters import Vehicle

BLEND = 7.0  # wheelbases over which the new line takes over, since its first points fix no heading
MOVED = 0.25  # of the car's width: a lane that moves by more has changed, and not merely jittered
LONGEST = 20.0  # wheelbases of gap that are bridged


def moved(line: Line, before: Line, driven: float, car: Vehicle) -> bool:
    """Tell whether the line, or an edge near the body, has moved just ahead of the car.

    The car is `driven` (m) along the line `before`.
    """
    ahead = np.rint(
        (driven + car.wheelbase * np.arange(0, BLEND / 2, 0.5)) / before.spacing
    ).astype(int)
    ahead = ahead % len(before.x) if before.closed else ahead.clip(0, len(before.x) - 1)
    points, new = before.x[ahead] + 1j * before.y[ahead], line.x + 1j * line.y
    near = np.flatnonzero(abs(new - points[0]) < BLEND * car.wheelbase)
    if not len(near):
        return True
    rows = near[abs(new[near] - points[:, None]).argmin(axis=1)]
    changes = [((points - new[rows]) * np.exp(-1j * line.heading[rows])).imag]
    for now, then in ((line.left, before.left), (line.right, before.right)):
        changes.append(now[rows].clip(max=car.width) - then[ahead].clip(max=car.width))
    return bool(np.abs(changes).max() > MOVED * car.width)


def bridged(line: Line, before: Line, driven: float, car: Vehicle) -> Line:
    """Give a line that reaches back to a car which is `driven` (m) along the line `before`.

    It is unchanged unless it begins on the move, ahead of the car, and near that line.
    """
    if line.closed or before.closed or not line.speed_limit[0]:
        return line
    points, spacing = line.x + 1j * line.y, line.spacing
    earlier, reach = Polyline(before.x + 1j * before.y, False), LONGEST * car.wheelbase / 2
    joint = earlier.nearest(points[0], driven + reach - car.wheelbase, reach)[0]
    # The two are blended only for as long as they agree, so a path that turns off is kept to.
    shared = points[: int(min(BLEND * car.wheelbase, earlier.length - joint) / spacing)]
    apart = abs(earlier.at(joint + spacing * np.arange(len(shared))) - shared)
    blend = int(np.append(apart > car.width, True).argmax())
    if min(2 * (joint - driven), blend * spacing / 2) < car.wheelbase:
        return line

    count = int((joint - max(driven - car.wheelbase, 0.0)) / spacing)
    along = joint + spacing * np.arange(-count, blend)
    x, y, heading, left, right = (
        np.interp(along, earlier.arc_lengths, column)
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
    speeds = np.pad(line.speed_limit, (count, 0), "edge")
    return make_line(np.r_[old[:count], points], tangents, spacing, False, room, speeds)
