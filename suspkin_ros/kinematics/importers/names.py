"""From other tools' point names to ours, and from the points present to the topology."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.kinematics.hardpoints import point_names
from suspkin_ros.kinematics.importers.source import plain_name
from suspkin_ros.kinematics.topologies import TOPOLOGIES

# Our names, and what Adams Car and its users call those points.
ALIASES = {
    "wheel.center": ("wheel_centre",),
    **{
        f"{arm}.{ours}": tuple(f"{arm}_{name}" for name in theirs)
        for arm in ("lca", "uca")
        for ours, theirs in (
            ("chassis_front", ("front", "inner_front")),
            ("chassis_rear", ("rear", "inner_rear")),
            ("knuckle", ("outer",)),
        )
    },
    "tie_rod.rack": ("tierod_inner", "tie_rod_inner"),
    "tie_rod.knuckle": ("tierod_outer", "tie_rod_outer"),
    "links.toe_link.chassis": ("tierod_inner", "tie_rod_inner"),
    "links.toe_link.knuckle": ("tierod_outer", "tie_rod_outer"),
    "strut.top": ("top_mount",),
    "strut.bottom": ("strut_lwr_mount", "lwr_strut_mount"),
    "arm_pivot.chassis_inboard": ("arm_inner_pivot",),
    "arm_pivot.chassis_outboard": ("arm_outer_pivot",),
    "spring_damper.chassis": ("top_mount", "shock_to_chassis"),
    "spring_damper.lca": ("strut_lwr_mount", "lwr_strut_mount"),
    "spring_damper.arm": ("strut_lwr_mount", "lwr_strut_mount"),
    "spring_damper.rocker": ("shock_to_bellcrank",),
    "rod.lca": ("prod_outer",),
    "rod.rocker": ("prod_to_bellcrank",),
    "rocker.pivot": ("bellcrank_pivot",),
    "rocker.axis_point": ("bellcrank_pivot_orient",),
}


def identify(
    present: Collection[str], given: Mapping[str, str], implied: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    """Give the type that explains most points, and the file's name for each of its points.

    The user's map comes first, then the format's. Either may give several of our names to one
    point, separated by spaces.
    """
    known = {kind: point_names(kind) for kind in TOPOLOGIES}
    ours = dict.fromkeys(name for groups in known.values() for group in groups for name in group)
    spellings = {name: (plain_name(name), *ALIASES.get(name, ())) for name in ours}
    meanings = {name: implied.get(name, name).split() for name in present}
    for name, targets in given.items():
        if plain_name(name) not in present:
            raise SuspkinError("--map: " + unknown("point", name, present))
        meanings[plain_name(name)] = targets.split()
        for target in targets.split():
            if not any(plain_name(target) in item for item in spellings.values()):
                raise SuspkinError("--map: " + unknown("hardpoint", target, ours))
    candidates: dict[str, list[str]] = {}
    for name, meaning in meanings.items():
        for point, item in spellings.items():
            if any(plain_name(target) in item for target in meaning):
                candidates.setdefault(point, []).append(name)

    def score(kind: str) -> tuple[int, int]:
        required, optional = known[kind]
        found = candidates.keys() & (required | optional)
        return len(found), -len(required.keys() - found)

    kind = max(TOPOLOGIES, key=score)
    required, optional = known[kind]
    chosen, mapped = {}, set(map(plain_name, given))
    for point in filter(candidates.__contains__, required | optional):
        names = [name for name in candidates[point] if name in mapped] or candidates[point]
        if len(names) > 1:
            raise SuspkinError(f"{' and '.join(names)} both stand for {point}; pick one with --map")
        chosen[point] = names[0]
    if missing := [name for name in required if name not in chosen]:
        spare = [name for name in present if name not in chosen.values()]
        shown = ", ".join(spare[:12]) + (", ..." if len(spare) > 12 else "")
        raise SuspkinError(
            f"the nearest type is {kind}, which lacks {', '.join(missing)}"
            + (f"; not recognised: {shown}; name them with --map THEIRS=OURS" if spare else "")
        )
    return kind, chosen
