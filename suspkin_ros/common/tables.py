"""Tables as people and spreadsheets save them: delimited text, or the sheets of a workbook."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from suspkin_ros.common.decimals import Decimals, Percentage, is_number
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, open_text
from suspkin_ros.common.notes import note
from suspkin_ros.common.units import UNIT_WORDS
from suspkin_ros.common.workbooks import Row, is_workbook, read_sheets

MAX_MEGABYTES = 600.0
HEADER_SEARCH_LINES = 100
MAX_HEADER_LENGTH = 100_000  # characters, below the csv module's limit for one cell
SEPARATORS = (";", "\t", ",", "|", " ")
# A spreadsheet's error value, such as #N/A, is a bad cell and no comment.
COMMENT = re.compile(r"\s*#(?!N/A|NAME\?|[A-Z/0]+!)")
COMMENTED_NUMBERS = "it holds numbers, but is left out as a comment"
_TOTAL = re.compile(r"\W*((grand |sub-?)?totals?|sum|average)\W*", re.IGNORECASE)
_CAMEL_HUMP = re.compile(  # as in posX, xPos and LCAFront
    r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
)


def column_name(cell: str) -> str:
    """Reduce a heading to lower-case words joined by underscores.

    `# X (m)` gives `x_m`, `widthLeft` gives `width_left`, and `m/s²` gives `m_s2`.
    """
    text = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", cell)).lower().replace("°", " deg")
    text = re.sub(r"%[\s)\]]*$", " percent", text)
    return "_".join(re.findall(r"[^\W_]+", text))


def words_of(cell: str) -> list[str]:
    """Give the words of a heading or a name, as `column_name` spells them."""
    return column_name(cell).split("_")


@dataclass
class Table:
    """A table's layout. The rows of a text file are streamed from it on demand."""

    file: FileName
    separator: str = "\t"
    sheet: str = ""  # of a workbook
    sheet_rows: Sequence[Row] = field(default=(), repr=False)
    names: list[str] = field(default_factory=list)  # by `column_name`; empty without a header
    skip: int = 0  # lines before the first row
    _is_commented: bool = False  # the header

    def __post_init__(self) -> None:
        self.decimals = Decimals(self.separator)

    @classmethod
    def sheets(cls, file: FileName) -> list[Table]:
        """Give each visible sheet of a workbook, or a text file split at each of SEPARATORS."""
        if is_workbook(file):
            return [cls(file, "\t", *sheet) for sheet in read_sheets(file).items()]
        return [cls(file, separator) for separator in SEPARATORS]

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
        tops = [(table, table._top()) for table in cls.sheets(file)]
        found = [one for table, top in tops if (one := table._headed(top, is_header))]
        if headerless and not found:
            found = [one for table, top in tops if (one := table._headerless(top))]
        if not found:
            raise SuspkinError(f"{file}: found no header line with {expected}")
        if found[0].sheet and found[1:]:
            raise SuspkinError(
                f"{file}: the sheets {found[0].sheet!r} and {found[1].sheet!r} both hold such a "
                "table; hide all but the one to be read"
            )
        table = min(found, key=lambda one: (one._is_commented, one.skip))
        # The rows may have another separator than the header, as numpy.savetxt leaves them.
        fitting = []
        for other, top in tops if not table.sheet else ():
            below = [row for line, row in top if line > table.skip and not COMMENT.match(row[0])]
            if below and sum(map(is_number, below[0])) == len(table.names):
                fitting.append(other.separator)
        is_own = table.separator in fitting or not fitting
        return table if is_own else replace(table, separator=fitting[0])

    def _top(self) -> list[Row]:
        """Give the first lines, each split by itself, since a title may hold a stray quote."""
        if self.sheet:
            return list(self.sheet_rows[:HEADER_SEARCH_LINES])
        with open_text(self.file, MAX_MEGABYTES) as stream:
            lines = [line[:MAX_HEADER_LENGTH] for line in islice(stream, HEADER_SEARCH_LINES)]
        if "\0" in "".join(lines):
            raise SuspkinError(f"{self.file}: it is not UTF-8 text; save it as UTF-8")
        rows: Iterable[list[str]] = (next(_reader([line], self.separator), []) for line in lines)
        return [(line, cells) for line, cells in enumerate(rows, 1) if any(map(str.strip, cells))]

    def _headed(self, top: list[Row], is_header: Callable[[list[str]], bool]) -> Table | None:
        """Take the first header, but a commented one only if no other comes before the rows."""
        found = None
        for line, cells in top:
            commented = COMMENT.match(cells[0])
            if self.separator == " ":  # `# x (m) y (m)` has two headings
                cells = re.split(r" (?![(\[])", " ".join(cells).lstrip("#% "))
            names = list(map(column_name, cells))
            if len(names) > 1 and not (found and commented) and is_header(names):
                found = replace(self, names=names, skip=line, _is_commented=bool(commented))
            if found and not commented:
                break
        return found

    def _headerless(self, top: list[Row]) -> Table | None:
        for index, (_, cells) in enumerate(top):
            filled = [column for column, cell in enumerate(cells) if cell.strip()]
            if len(filled) > 1 and all(is_number(cells[column]) for column in filled):
                # A row above, of the same width and with some numbers, is damaged and no title.
                while index and len(row := top[index - 1][1]) == len(cells):
                    if not any(map(is_number, row)):
                        break
                    index -= 1
                return replace(self, names=[""] * (filled[-1] + 1), skip=top[index][0] - 1)
        return None

    def with_units(self) -> Table:
        """Join a row of units under the header, as data loggers write one, to the names."""
        for line, cells in islice(self.lines(math.inf, self.skip), HEADER_SEARCH_LINES):
            if any(self.names) and (names := join_units(self.names, cells)):
                return replace(self, names=names, skip=line)
            if not COMMENT.match(cells[0]):
                break
        return self

    def place(self, line: int) -> str:
        """Name a line for a message."""
        within = f"sheet {self.sheet!r}, row" if self.sheet else "line"
        return f"{self.file}, {within} {line}"

    def lines(self, max_rows: float, skip: int = 0) -> Iterator[Row]:
        """Give the number and cells of every line that is not empty, titles and headers too."""
        rows = (row for row in self.sheet_rows if row[0] > skip) if self.sheet else self._text(skip)
        for count, row in enumerate(rows):
            if count >= max_rows:
                raise SuspkinError(f"{self.file}: more than the limit of {max_rows} rows")
            yield row

    def _text(self, skip: int) -> Iterator[Row]:
        holds_row = re.compile(rf"\n.*\d[{self.separator}] ?-?\d").search
        with open_text(self.file, MAX_MEGABYTES) as stream:
            reader, line = _reader(islice(stream, skip, None), self.separator), skip + 1
            try:
                for cells in reader:
                    if skip + reader.line_num > line and any(map(holds_row, cells)):
                        raise csv.Error("a quotation mark is not closed")
                    if any(map(str.strip, cells)):
                        yield line, cells
                    line = skip + reader.line_num + 1
            except csv.Error as error:
                raise SuspkinError(f"{self.place(line)}: {error}") from error

    def rows(
        self, columns: Sequence[int], max_rows: int, label: int | None = None
    ) -> Iterator[Row]:
        """Give the rows of data, without comments and without the totals under them.

        A row that begins with `#` is data if it has numbers in `columns`, and that first cell is
        a name: it is in the column `label`, or else it has letters.
        """
        width, total, commented = len(self.names), 0, []
        for line, cells in self.lines(max_rows, self.skip):
            if COMMENT.match(cells[0]):
                numbers = sum(is_number(cell_at(cells, column)) for column in columns)
                has_name = 0 not in columns and any(map(str.isalpha, cells[0]))
                if not (numbers if label == 0 else has_name and numbers == len(columns)):
                    commented += [line] if numbers else []
                    continue
            if _TOTAL.fullmatch(next(filter(str.strip, cells))) or _TOTAL.fullmatch(cells[-1]):
                total = total or line
                continue
            if total:
                raise SuspkinError(
                    f"{self.place(total)}: this may be a total or a row of data; "
                    "delete it, or give it another name"
                )
            if len(cells) > width and any(map(str.strip, cells[width:])):
                raise SuspkinError(
                    f"{self.place(line)}: {len(cells)} cells in a table of {width} columns; "
                    "do its numbers hold commas, or has it two separators?"
                )
            yield line, cells
        if commented:
            more = f", and so are {len(commented) - 1} more such lines" if commented[1:] else ""
            note(f"{self.place(commented[0])}: {COMMENTED_NUMBERS}{more}")
        if total:
            note(f"{self.place(total)}: left out, as a spreadsheet's total or average")

    def number(self, cells: list[str], line: int, column: int) -> float:
        """Read one cell of a row."""
        cell, name = cell_at(cells, column), cell_at(self.names, column)
        value = self.decimals.read(cell, f"{self.place(line)}, column {name or column + 1}")
        return 100 * value if isinstance(cell, Percentage) and name.endswith("percent") else value

    def numbers(
        self, columns: Sequence[int], max_rows: int, label: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the rows' line numbers (n,) and values (n, columns), with NaN for empty cells."""
        lines, values = array("q"), array("d")
        for line, cells in self.rows(columns, max_rows, label):
            lines.append(line)
            values.extend(self._row(cells, line, columns))
        self.decimals.finish()
        return np.array(lines), np.frombuffer(values).reshape(len(lines), len(columns))

    def _row(self, cells: list[str], line: int, columns: Sequence[int]) -> list[float]:
        if self.decimals.is_plain and not self.sheet:
            try:
                return [float(cells[column]) for column in columns]
            except (ValueError, IndexError):
                pass  # the slower reading below names the cell
        return [self.number(cells, line, column) for column in columns]


def join_units(names: list[str], cells: list[str]) -> list[str] | None:
    """Give the names with their units, if the cells are a row of units."""
    units = list(map(column_name, cells))
    known = [unit in UNIT_WORDS for unit in units if unit]
    if any(map(is_number, cells)) or (known and not any(known)):
        return None
    if COMMENT.match(cells[0]) and not (len(units) > 1 and all(known)):  # it is only a remark
        return None
    return [
        name if f"{name}_".endswith(f"_{unit}_") else f"{name}_{unit}".strip("_")
        for name, unit in zip(names, units + [""] * len(names), strict=False)
    ]


def cell_at(cells: list[str], column: int) -> str:
    """Give a row's cell. Those after its last are empty."""
    return cells[column] if column < len(cells) else ""


def _reader(lines: Iterable[str], separator: str) -> csv._reader:  # type: ignore[name-defined]
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
