"""Self-contained HTML pages. Every function escapes the text that it is given.

A page begins with `answer` and `inputs`. What few readers need, such as raw keys, goes in `folded`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

import numpy as np

from suspkin_ros.common.files import FileName, write_text

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; margin: 1rem auto; max-width: 76rem;
       padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 15px; margin: 0 0 .4rem; color: #59626e }
h2 { font-size: 19px; margin: 1.4rem 0 .5rem; border-bottom: 1px solid #d5dae1 }
p, details { margin: .5rem 0 }
summary { cursor: pointer; color: #1f6fb2 }
.answer { padding: .5rem .9rem; border-left: 6px solid #1f6fb2; background: #edf4fa }
.answer p { margin: .1rem 0 }
.answer p:first-child { font-size: 20px; line-height: 1.35; font-weight: 600 }
.success { border-color: #2e9e6b; background: #ecf7f1 }
.failure { border-color: #d1342f; background: #fceceb }
.success p:first-child::before { content: "\\2713  "; color: #1d7a4f }
.failure p:first-child::before { content: "\\2717  "; color: #d1342f }
.inputs span { display: inline-block; margin-right: 1.4rem; color: #59626e }
.notes p { margin: .1rem 0; font-size: 14px; color: #7a4a00 }
.inputs b { color: #1c2430; font-weight: 500 }
img { max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid #e6e9ee; text-align: left }
label { display: inline-block; margin-right: 1rem }
input { vertical-align: middle }
button, input { font: inherit }
.grid { display: flex; flex-wrap: wrap; gap: 0 1.5rem }
.grid > div { min-width: 24rem }
.grid table { width: 100%; margin-bottom: 1.2rem; font-size: 14px }
"""
# The browser itself refuses whatever would reach beyond the file.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)
MAX_SHOWN_NOTES = 2  # more would push the first chart off the screen
MAX_NAMED_INPUTS = 6  # about one line of them; the rest are folded away
MAX_INPUT_LENGTH = 100  # characters: a longer value would fill the line, and is folded away too


def answer(sentence: str, *details: str, ok: bool | None = None) -> str:
    """Give the box that opens a page: its answer in one sentence, then a few lines that support it.

    It is green with a tick if `ok`, red with a cross if not, and blue if nothing passes or fails.
    """
    look = {True: "success", False: "failure", None: ""}[ok]
    return f'<div class="answer {look}">{"".join(map(paragraph, (sentence, *details)))}</div>'


def inputs(values: Mapping[str, object]) -> str:
    """Name what a page was made from in one line. Give the car and the path first."""
    short = [name for name, value in values.items() if len(_text(value)) <= MAX_INPUT_LENGTH]
    named = [(name, values[name]) for name in short[:MAX_NAMED_INPUTS]]
    rest = [(name, value) for name, value in values.items() if name not in dict(named)]
    line = "".join(f"<span>{_text(name)} <b>{_text(value)}</b></span> " for name, value in named)
    more = folded(f"Other inputs ({len(rest)})", table([(), *rest])) if rest else ""
    return f'<p class="inputs">{line}</p>{more}'


def notes(lines: Sequence[str]) -> str:
    """Give what was assumed or left out."""
    shown, rest = map(paragraph, lines[:MAX_SHOWN_NOTES]), lines[MAX_SHOWN_NOTES:]
    more = folded(f"Other notes ({len(rest)})", *map(paragraph, rest)) if rest else ""
    return f'<div class="notes">{"".join(shown)}{more}</div>'


def folded(title: str, *parts: str) -> str:
    """Hide parts behind a title that opens them."""
    return f"<details><summary>{escape(title)}</summary>{''.join(parts)}</details>"


def number(value: float, digits: int = 4) -> str:
    """Give a number to so many significant digits, without an exponent or trailing zeros."""
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")


def heading(text: str) -> str:
    """Give a section heading."""
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str) -> str:
    """Give a paragraph."""
    return f"<p>{escape(text)}</p>"


def table(rows: Iterable[Sequence[object]]) -> str:
    """Give a table, whose first row is its header and may be empty. Floats are rounded."""
    lines = []
    for index, cells in enumerate(rows):
        tag = "td" if index else "th"
        lines.append("<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>")
    return f"<table>{''.join(lines)}</table>"


def grid(parts: Iterable[str]) -> str:
    """Set parts side by side, as many in a row as fit."""
    return '<div class="grid">' + "".join(f"<div>{part}</div>" for part in parts) + "</div>"


def write_page(file: FileName, title: str, parts: Iterable[str]) -> Path:
    """Write a page from the parts that this module's other functions give; give its location."""
    body = "\n".join(parts)
    write_text(
        file,
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n{body}\n</body></html>\n",
    )
    return Path(file)


def _text(value: object) -> str:
    return escape(number(value) if isinstance(value, float) else str(value))
