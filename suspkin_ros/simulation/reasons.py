"""What the controller reported during a run, counted by cause."""

from __future__ import annotations

import re
from collections import Counter

_NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)")


class Reasons:
    """Reasons that differ only in their numbers are one, which states each number's range."""

    def __init__(self) -> None:
        self._steps: Counter[tuple[str, ...]] = Counter()  # by the words between the numbers
        self._ranges: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        self.latest: dict[tuple[str, ...], str] = {}  # each reason, with its last numbers

    def add(self, reason: str) -> None:
        """Count one step's reason."""
        pieces = _NUMBER.split(reason)
        words, numbers = tuple(pieces[::2]), pieces[1::2]
        known = self._ranges.get(words) or [(number, number) for number in numbers]
        self._steps[words] += 1
        self.latest[words] = reason
        self._ranges[words] = [
            (min(low, number, key=float), max(high, number, key=float))
            for (low, high), number in zip(known, numbers, strict=True)
        ]

    def most_common(self, count: int | None = None) -> list[tuple[str, int]]:
        """Give each reason with its number of steps, the most frequent first."""
        return [(self._text(words), steps) for words, steps in self._steps.most_common(count)]

    def _text(self, words: tuple[str, ...]) -> str:
        ranges = [" to ".join(dict.fromkeys(ends)) for ends in self._ranges[words]]
        return "".join(word + ends for word, ends in zip(words, [*ranges, ""], strict=True))
