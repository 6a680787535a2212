"""A changed copy of a YAML file that keeps its comments, order and spelling."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from suspkin_ros.common.documents import FORMAT, Loader, document_text, read_document, yaml_text
from suspkin_ros.common.files import FileName, write_text
from suspkin_ros.common.notes import note

Edit = tuple[int, int, str]  # the start and the end of a stretch of text, and what replaces it


def write_edited(source: FileName, target: FileName, document: dict[str, Any]) -> None:
    """Copy `source` to `target`, changing only the text of what differs from `document`.

    Where that cannot give `document`, as when an alias shares a changed value, it is written anew.
    """
    text = edited = yaml_text(source)
    edits = _edits(Loader(text, True).get_single_node(), read_document(source), document)
    for start, end, new in sorted(edits, reverse=True):  # from the end, so that places stay valid
        edited = edited[:start] + new + edited[end:]
    version = {"format": FORMAT}
    with suppress(yaml.YAMLError):
        if Loader(edited, True).get_single_data() | version == document | version:
            return write_text(target, edited)
    note(f"{target}: written without the comments and the layout of {source}")
    write_text(target, document_text(document))


def _edits(node: Any, before: Any, after: Any) -> Iterator[Edit]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict) and node.value:
        for key, value in node.value:
            if key.value not in before:  # `format`, or a merge key
                continue
            if key.value in after:
                yield from _edits(value, before[key.value], after[key.value])
            else:
                yield key.start_mark.index, value.end_mark.index, ""
        first = node.value[0][0].start_mark
        gap = ", " if node.flow_style else "\n" + " " * first.column
        for name in after.keys() - before.keys() - {"format"}:
            yield first.index, first.index, f"{name}: {_inline(after[name])}{gap}"
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for item in zip(node.value, before, after, strict=True):
            yield from _edits(*item)
    else:
        yield node.start_mark.index, node.end_mark.index, _inline(after)


def _inline(value: Any) -> str:
    text = yaml.safe_dump([value], default_flow_style=True, width=math.inf, allow_unicode=True)
    return text.strip()[1:-1]
