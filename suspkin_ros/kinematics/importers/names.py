"""From other tools' point names to ours, and from the points present to the topology.

A name is reduced to a set of standard words, so that their order and spelling do not matter:
`CHAS_LowFor`, `LCA fore` and `Lower wishbone front pivot` all hold `lower` and `front`. A name
with any word that is not listed here is not guessed at.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import cache

from suspkin_ros.common.errors import SuspkinError, listed, unknown
from suspkin_ros.kinematics.hardpoints import point_names
from suspkin_ros.kinematics.importers.source import plain_name
from suspkin_ros.kinematics.topologies import TOPOLOGIES

# Standard words, and the spellings that stand for them. Earlier lines are applied first.
SPELLINGS = {
    "damper inner": r"chas_att_pnt",
    "damper outer": r"nsma_att_pnt",
    "rod outer": r"nsma_pp_?att_pnt|pro",
    "rod inner": r"pri",
    "link outer": r"nsma_u_?bar_?att_pnt",
    "link bar": r"u_?bar_att_pnt",
    "bar pivot": r"chas_piv_pnt",
    "tie outer": r"tro|otre|steering_arm",
    "tie inner": r"tri|itre|rack_end",
    "tie": r"(tie|track|toe|steer|steering)_?(rod|link)|toe|tr",
    "rod": r"(push|pull)_?(rod)?|prod|pr",
    "lower arm": r"lca|lwb|laa",
    "upper arm": r"uca|uwb|uaa",
    "lower ball": r"lbj",
    "upper ball": r"ubj",
    "lower front": r"lf",
    "lower rear": r"la",
    "upper front": r"uf",
    "upper rear": r"ua",
    "arm": r"(control|a|trailing|semi_trailing)_?arm|wishbone|wb",
    "ball": r"ball_?joint|bj",
    "lower": r"low|lwr|bottom|btm",
    "upper": r"upp|upr|top",
    "front": r"fore?|fwd|forward|frt|leading|f",
    "rear": r"aft|back|rearward|trailing|r",
    "inner": r"in|inr|inboard|ib|chas|chassis|body|frame|tub|rack",
    "outer": r"out|otr|outboard|ob|nsma",
    "knuckle": r"upri|upright|hub|carrier",
    "rocker": r"bell_?crank|crank|bc|rock?",
    "damper": r"(spring|shock)_(damper|absorber)|shock|coil_?over|coi",
    "link": r"(drop|arb)_?link",
    "bar": r"arb|(anti_?)?roll_?bar|sway_?bar",
    "pivot": r"piv",
    "axis": r"axi|orient",
    "1": r"1st|axis1",
    "2": r"2nd|axis2",
    "center": r"centre|ctr",
    "wheel center": r"wc",
    "contact": r"cp|tcp",
    "": r"(hard_?)?point|pn?t|joint|mount(ing)?|pick_?up|end|to|on|att(achment)?|bush(ing)?|l",
}
_PARTS = (("lca", "lower arm"), ("uca", "upper arm"), ("knuckle", "knuckle"))
# Our names, and the sets of standard words that mean them. `|` parts the sets; in a set, `a/b` is
# one of the two, and `a?` may be absent. `moving` is a part that the name leaves open.
MEANINGS = {
    "wheel.center": "wheel/knuckle center",
    "wheel.contact": "contact patch? tire/tyre/wheel? center?",
    "wheel.spindle": "spindle wheel",
    "lca.chassis_front": "lower front arm? inner? pivot/ball? | arm front inner? pivot?",
    "lca.chassis_rear": "lower rear arm? inner? pivot/ball? | arm rear inner? pivot?",
    "lca.knuckle": "lower outer/knuckle arm? pivot? ball? | lower ball arm? | arm outer/ball",
    "uca.chassis_front": "upper front arm? inner? pivot/ball?",
    "uca.chassis_rear": "upper rear arm? inner? pivot/ball?",
    "uca.knuckle": "upper outer/knuckle arm? pivot? ball? | upper ball arm?",
    **{
        f"links.{level}_{ours}.{end}": f"{level} {theirs} {words} link/arm? pivot/ball?"
        for level in ("upper", "lower")
        for ours, theirs in (("fore", "front"), ("aft", "rear"))
        for end, words in (("chassis", "inner"), ("knuckle", "outer/knuckle"))
    },
    "links.toe_link.chassis": "tie inner pivot/ball?",
    "links.toe_link.knuckle": "tie outer/knuckle pivot/ball?",
    "tie_rod.rack": "tie inner pivot/ball?",
    "tie_rod.knuckle": "tie outer/knuckle pivot/ball?",
    "strut.top": "upper strut/damper? inner? | strut/damper inner",
    "strut.bottom": "strut/damper lower/outer/knuckle slider? axis?",
    "arm_pivot.chassis_inboard": "arm inner pivot",
    "arm_pivot.chassis_outboard": "arm outer pivot inner?",
    "spring_damper.chassis": "upper strut/damper? inner? | strut/damper inner",
    "spring_damper.moving": "strut/damper lower/outer/arm pivot?",
    "spring.chassis": "spring upper/inner pivot/seat?",
    "spring.moving": "spring lower/outer/arm pivot/seat?",
    "rod.moving": "rod outer arm? ball? | rod arm",
    **{
        f"{block}.{part}": f"{word} {words} outer?"
        for block, word in (("spring_damper", "damper"), ("spring", "spring"), ("rod", "rod"))
        for part, words in _PARTS
    },
    "spring_damper.rocker": "damper rocker",
    "spring.rocker": "spring rocker",
    "rod.rocker": "rod rocker inner? | rod inner ball?",
    "rocker.pivot": "rocker pivot center? inner? | rocker center/inner | rocker axis? pivot? 1",
    "rocker.axis_point": "rocker axis pivot? inner? | rocker axis? pivot? 2",
    "bar.pivot": "bar pivot/inner/bend | bar pivot inner",
    "bar.axis_point": "bar axis/middle",
    "drop_link.bar": "link bar arm? inner? | bar arm",
    "drop_link.moving": "link outer/external bar?",
    **{
        f"drop_link.{part}": f"link {words} bar?" for part, words in (*_PARTS, ("rocker", "rocker"))
    },
}
HELPER_POINTS = [name for name in MEANINGS if name.endswith(("moving", "contact", "spindle"))]
MAX_LISTED = 12  # names in an error message


@cache
def meanings_of(name: str) -> tuple[str, ...]:
    """Give the hardpoints, of any type, that a name may stand for."""
    text = plain_name(name)
    if own := tuple(point for point in _all_points() if plain_name(point) == text):
        return own
    text = re.sub(r"^((point|hp|p)_?)?\d+_", "", text)  # a number in front
    for standard, spellings in SPELLINGS.items():
        text = re.sub(rf"(?<![^_])({spellings})(?![^_])", standard.replace(" ", "_"), text)
    words = set(text.split("_")) - {""}
    return tuple(
        point
        for point, patterns in MEANINGS.items()
        if any(_fits(words, pattern) for pattern in patterns.split("|"))
    )


def is_known(name: str) -> bool:
    """Tell whether a name stands for any hardpoint."""
    return bool(meanings_of(name))


def _fits(words: set[str], pattern: str) -> bool:
    terms = [(set(term.rstrip("?").split("/")), term.endswith("?")) for term in pattern.split()]
    allowed = set().union(*(choices for choices, _ in terms))
    counts = [(len(words & choices), optional) for choices, optional in terms]
    return words <= allowed and all(count == 1 or optional for count, optional in counts)


@cache
def _all_points() -> list[str]:
    names = (name for kind in TOPOLOGIES for group in point_names(kind) for name in group)
    return list(dict.fromkeys([*names, "wheel.contact", "wheel.spindle"]))


def identify(
    present: Collection[str], given: Mapping[str, str], implied: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    """Give the type that explains most points, and the file's name for each of its points.

    The user's map comes first, then the format's. Either may give several of our names to one
    point, separated by spaces.
    """
    candidates = _candidates(present, given, implied)

    def score(kind: str) -> tuple[int, int]:
        required, optional = point_names(kind)
        found = candidates.keys() & (required | optional)
        return len({candidates[point][0] for point in found}), -len(required.keys() - found)

    kind = max(TOPOLOGIES, key=score)
    required, optional = point_names(kind)
    chosen = {point: candidates[point][0] for point in required if point in candidates}
    for point in chosen:
        if len(names := candidates[point]) > 1:
            raise SuspkinError(f"{' and '.join(names)} both stand for {point}; pick one with --map")
    spent = set(chosen.values()) - set(map(plain_name, given)) - implied.keys()
    for point in (*optional, *HELPER_POINTS):
        if names := [name for name in candidates.get(point, ()) if name not in spent]:
            chosen[point] = names[0]
    if missing := [name for name in required if name not in chosen]:
        spare = [name for name in present if name not in chosen.values()]
        cause = f"the nearest type is {kind}, which lacks {', '.join(missing)}"
        hint = f"not recognised: {listed(spare, MAX_LISTED)}; name them with --map THEIRS=OURS"
        raise SuspkinError(f"{cause}; {hint}" if spare else cause)
    return kind, chosen


def _candidates(
    present: Collection[str], given: Mapping[str, str], implied: Mapping[str, str]
) -> dict[str, list[str]]:
    """Give the file's names that may stand for each of our points."""
    mapped: dict[str, list[str]] = {}
    for name, targets in given.items():
        if plain_name(name) not in present:
            raise SuspkinError("--map: " + unknown("point", name, present))
        for target in targets.split():
            if not is_known(target):
                raise SuspkinError("--map: " + unknown("hardpoint", target, _all_points()))
            for point in meanings_of(target):
                mapped.setdefault(point, []).append(plain_name(name))
    found: dict[str, list[str]] = {}
    for name in present:
        if name not in map(plain_name, given):
            for point in implied.get(name, "").split() if implied else meanings_of(name):
                found.setdefault(point, []).append(name)
    return found | mapped
