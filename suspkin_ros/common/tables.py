"""Delimited text tables as people and spreadsheets save them."""

from __future__ import annotations

import csv
import math
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, open_text

MAX_MEGABYTES = 600.0
HEADER_SEARCH_LINES = 100
SEPARATORS = (";", "\t", ",", "|", " ")
# A spreadsheet's error value, such as #N/A, is a bad cell and no comment.
COMMENT = re.compile(r"\s*#(?!N/A|NAME\?|[A-Z/0]+!)")


def column_name(cell: str) -> str:
    """Reduce a heading to lower-case words joined by underscores: `# X (m)` gives `x_m`."""
    return "_".join(re.findall(r"[^\W_]+", cell.lower().replace("°", " deg")))


@dataclass
class Table:
    """A table's layout. Its rows are streamed from the file on demand."""

    file: FileName
    separator: str
    names: list[str]  # as `column_name` gives them; empty strings if the file has no header
    skip: int  # lines before the first row
    _decimal_mark: str = ""

    @classmethod
    def find(
        cls,
        file: FileName,
        is_header: Callable[[list[str]], bool],
        expected: str,
        headerless: bool = False,
    ) -> Table:
        """Find the header line and the separator, passing over titles and comments.

        `expected` describes the header for the error message. With `headerless`, a file may
        start straight away with a row of numbers.
        """
        with open_text(file, MAX_MEGABYTES) as stream:
            lines = [stream.readline(100_000) for _ in range(HEADER_SEARCH_LINES)]
        if "\0" in "".join(lines):
            raise SuspkinError(f"{file}: it is not UTF-8 text; save it as UTF-8")
        splits: list[tuple[int, str, list[str]]] = [
            (index, separator, next(_reader([line], separator), []))
            for index, line in enumerate(lines)
            for separator in SEPARATORS
        ]
        for index, separator, cells in splits:
            names = [column_name(cell) for cell in cells]
            if len(names) > 1 and is_header(names):
                return cls(file, separator, names, index + 1)
        for index, separator, cells in splits if headerless else ():
            filled = [cell for cell in cells if cell.strip()]
            if len(filled) > 1 and all(map(_is_number, filled)):
                return cls(file, separator, [""] * len(cells), index)
        raise SuspkinError(f"{file}: found no header line with {expected}")

    def rows(self, max_rows: int) -> Iterator[tuple[int, list[str]]]:
        """Give each row's line number and cells, without empty rows and `#` comments."""
        width = len(self.names)
        with open_text(self.file, MAX_MEGABYTES) as stream:
            reader = _reader(islice(stream, self.skip, None), self.separator)
            count = 0
            try:
                for cells in reader:
                    if not any(map(str.strip, cells)) or COMMENT.match(cells[0]):
                        continue
                    line, count = self.skip + reader.line_num, count + 1
                    if count > max_rows:
                        raise SuspkinError(f"{self.file}: more than the limit of {max_rows} rows")
                    if len(cells) > width and any(map(str.strip, cells[width:])):
                        raise SuspkinError(
                            f"{self.file}, line {line}: {len(cells)} cells in a table of {width} "
                            "columns; do its numbers hold commas?"
                        )
                    yield line, cells + [""] * (width - len(cells))
            except csv.Error as error:
                line = self.skip + reader.line_num
                raise SuspkinError(f"{self.file}, line {line}: {error}") from error

    def number(self, cell: str, line: int, column: int) -> float:
        """Read one cell; an empty one gives NaN. A file may use one decimal mark, not both."""
        text = cell.strip().replace("\N{MINUS SIGN}", "-")
        place = f"{self.file}, line {line}, column {self.names[column] or column + 1}"
        if not text:
            return math.nan
        if not _is_number(text):
            hint = "; if this row holds units, move them into the header" * (line == self.skip + 1)
            raise SuspkinError(f"{place}: {cell.strip()!r} is not a number{hint}")
        mark = "," if "," in text else "." if "." in text else self._decimal_mark
        if self._decimal_mark not in ("", mark):
            raise SuspkinError(
                f"{place}: {text!r} is ambiguous, since the file has both '.' and ',' in its "
                "numbers; save it without thousands separators"
            )
        self._decimal_mark = mark
        return float(text.replace(",", "."))

    def numbers(self, columns: Sequence[int], max_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Give the rows' line numbers (n,) and values (n, columns), with NaN for empty cells."""
        lines, values = array("q"), array("d")
        for line, cells in self.rows(max_rows):
            lines.append(line)
            values.extend(self._row(cells, line, columns))
        return np.array(lines), np.frombuffer(values).reshape(len(lines), len(columns))

    def _row(self, cells: list[str], line: int, columns: Sequence[int]) -> list[float]:
        if self._decimal_mark == ".":
            try:
                return [float(cells[column]) for column in columns]
            except ValueError:
                pass  # the slower reading below names the cell
        return [self.number(cells[column], line, column) for column in columns]


def _reader(lines: Iterator[str] | list[str], separator: str) -> csv._reader:  # type: ignore[name-defined]
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _is_number(text: str) -> bool:
    try:
        float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return False
    return True
