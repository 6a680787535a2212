"""Tables of named points, as CAD, Adams Car, OptimumKinematics, Lotus Shark and people save them.

A sheet is read from the top. A row that names x, y and z starts one or more blocks of columns. A
row with a block's three numbers is a point, and any other number is a setting. Words such as
`Front` or `Left` label the columns from theirs rightward, until a later row says otherwise.
"""

from __future__ import annotations

import math
from itertools import pairwise, zip_longest

from suspkin_ros.common.decimals import Number, is_number
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.common.tables import COMMENT, Table, cell_at, column_name, words_of
from suspkin_ros.common.units import LENGTH_WORDS
from suspkin_ros.common.workbooks import Row, is_workbook
from suspkin_ros.kinematics.importers.corners import CORNER_WORDS, heading_label, label_of
from suspkin_ros.kinematics.importers.names import is_known
from suspkin_ros.kinematics.importers.settings import amount, is_unit, settings_in
from suspkin_ros.kinematics.importers.source import Label, Source

MAX_ROWS, MAX_COLUMNS, MAX_BLOCKS = 10_000, 2100, 16
MAX_SETTINGS = 50_000
MAX_TURNED_CELLS = 200_000  # in a sheet that has a point in each column
_NAME_HEADINGS = {"name", "hardpoint", "point", "label"}
_POSITION_WORDS = {"", *"xyz", "loc", "location", "pos", "position", "value", "side"}
_POSITION_WORDS |= {"coordinate", "coordinates", *LENGTH_WORDS, *CORNER_WORDS}

Block = tuple[int, ...]  # the columns of x, y and z


def read_table(file: FileName) -> Source:
    """Read the points and settings of every sheet, and their unit if a heading gives it."""
    source = Source(file, "a table of points")
    tables = Table.sheets(file)
    tables = tables if is_workbook(file) else [max(tables, key=_count_triples)]
    sheets = [_Sheet(source, table) for table in tables]
    headed = [sheet for sheet in sheets if sheet.headed]
    for sheet in headed or sheets:
        sheet.read()
        sheet.table.decimals.finish()
    if not headed:
        source.notes.append("Assumed: each row's numbers are x, y and z, since no heading says.")
    elif others := [repr(sheet.table.sheet) for sheet in sheets if sheet.rows and not sheet.headed]:
        source.notes.append(f"Left out: the sheet {', '.join(others)}.")
    return source


def _count_triples(table: Table) -> list[int]:
    """Count the rows with three numbers, and then those with three cells that have digits."""
    rows = [cells for _, cells in table.lines(MAX_ROWS)]
    kinds = is_number, lambda cell: any(map(str.isdigit, cell))
    return [sum(sum(map(kind, cells)) >= 3 for cells in rows) for kind in kinds]


def _blocks(cells: list[str]) -> list[Block]:
    """Give a header's blocks. One after the first counts only if it is plainly of positions."""
    if any(map(is_number, cells)):
        return []
    words = [set(words_of(cell)) for cell in cells]
    columns = [[i for i, item in enumerate(words) if item & set("xyz") == {axis}] for axis in "xyz"]
    blocks = list(zip(*columns, strict=False))
    return blocks[:1] + [block for block in blocks[1:] if _is_of_positions(cells[block[0]])]


def _is_of_positions(heading: str) -> bool:
    return set(words_of(heading)) <= _POSITION_WORDS


def _trimmed(cells: list[str]) -> list[str]:
    """Strip the cells, and drop the empty ones that a spreadsheet saves far to the right."""
    kept = cells if any(map(str.strip, cells[MAX_COLUMNS:])) else cells[:MAX_COLUMNS]
    return [cell if isinstance(cell, Number) else cell.strip() for cell in kept]


def _rejoin(cells: list[str]) -> list[str]:
    """Make a line that was split at its spaces a name, followed by its numbers or headings."""
    if _blocks(cells):
        units = " ".join(cell for cell in cells if column_name(cell) in LENGTH_WORDS)
        return ["", *(f"{c} {units}" for c in cells if set(words_of(c)) & set("xyz"))]
    return [" ".join(cell for cell in cells if not is_number(cell)), *filter(is_number, cells)]


class _Sheet:
    """Reads one sheet into a `Source`."""

    def __init__(self, source: Source, table: Table) -> None:
        self.source, self.table = source, table
        self.rows = [(line, _trimmed(cells)) for line, cells in table.lines(MAX_ROWS)]
        self._lines = [line for line, _ in self.rows]
        self._labels = [label_of(words_of(table.sheet))]  # of each column
        if table.separator == " ":
            self.rows = [(line, _rejoin(cells)) for line, cells in self.rows]
        if (width := max((len(cells) for _, cells in self.rows), default=0)) > MAX_COLUMNS:
            raise SuspkinError(f"{table.file}: more than the limit of {MAX_COLUMNS} columns")
        rows = self.rows if width * len(self.rows) <= MAX_TURNED_CELLS else []
        columns = zip_longest(*(cells for _, cells in rows), fillvalue="")
        turned = [(index + 1, list(cells)) for index, cells in enumerate(columns)]
        self.headed = any(_blocks(cells) for _, cells in self.rows)
        self._turned = not self.headed and any(_blocks(cells) for _, cells in turned)
        if self._turned:  # a point in each column
            self._take_settings(turned)
            self.rows, self.headed = turned, True
        self._header: list[str] = []
        self._blocks: list[Block] = []
        self._titles: list[str] = []  # the row above, if it holds only text
        self._section = ""  # such as "Lower wishbone", over rows called "Front" and "Rear"

    def read(self) -> None:
        for line, cells in self.rows:
            if len(self.source.settings) > MAX_SETTINGS:
                raise SuspkinError(f"{self.table.file}: more than {MAX_SETTINGS} other numbers")
            cells = cells + [""] * (len(self._header) - len(cells))
            numbers = [index for index, cell in enumerate(cells) if is_number(cell)]
            titles, self._titles = self._titles, [] if numbers else cells
            if blocks := _blocks(cells):
                self._read_header(line, cells, self._without_others(blocks, cells, titles))
            elif len(numbers) > 2 and len(numbers) == sum(map(bool, cells)):
                self.source.leave_out("rows of numbers without a name", self._place(line))
            elif numbers and COMMENT.match(cells[0]):
                self.source.leave_out("comments that hold numbers", self._place(line))
            elif not self.headed and len(numbers) == 3:
                self._read_point(line, cells, tuple(numbers))
            elif sum(self._read_point(line, cells, block) for block in self._blocks):
                self._read_settings(self._place(line), cells[max(map(max, self._blocks)) + 1 :])
            elif any(map(amount, cells)):
                self.source.settings += settings_in(cells, self._place(line), self._label)
            else:
                self._read_headings(cells)

    def _take_settings(self, turned: list[Row]) -> None:
        """Read the rows of settings under points in columns, and clear them from `turned`."""
        axes = {index for _, cells in turned for block in _blocks(cells) for index in block}
        for index, (line, cells) in enumerate(self.rows):
            if index not in axes and any(map(amount, cells)):
                self._read_settings(self.table.place(line), cells)
                for _, column in turned:
                    column[index] = ""

    def _read_settings(self, place: str, cells: list[str]) -> None:
        """Read settings that stand under no block of columns."""
        self.source.settings += settings_in(cells, place, lambda _: self._label(0))

    def _without_others(
        self, blocks: list[Block], cells: list[str], above: list[str]
    ) -> list[Block]:
        """Drop a further block of the same points that has a title such as `Bush axis` above it."""
        if len(blocks) > MAX_BLOCKS:
            raise SuspkinError(f"{self.table.file}: more than {MAX_BLOCKS} sets of x, y and z")
        kept = blocks[:1]
        for before, block in pairwise(blocks):
            title = " ".join(above[min(block) : max(block) + 1]).strip()
            has_names = any(cells[max(before) + 1 : min(block)])
            if has_names or _is_of_positions(title) or any(heading_label(title)):
                kept.append(block)
            else:
                self.source.leave_out(f"the columns under {title!r}")
        return kept

    def _read_header(self, line: int, cells: list[str], blocks: list[Block]) -> None:
        self._header, self._blocks = list(map(column_name, cells)), blocks
        self._relabel(dict(enumerate(cells)))
        words = [self._header[column].split("_") for block in blocks for column in block]
        units = {LENGTH_WORDS[item[-1]] for item in words if item[-1] in LENGTH_WORDS}
        if len(units | ({self.source.units or ""} if self.source.points else set()) - {""}) > 1:
            raise SuspkinError(f"{self._place(line)}: every x, y and z must have the same unit")
        self.source.units = units.pop() if units else self.source.units

    def _read_point(self, line: int, cells: list[str], block: Block) -> bool:
        """Add a block's point, if the row has one."""
        name, others = self._name(cells, block)
        coordinates = [cells[column] for column in block]
        filled = [cell for cell in coordinates if cell and not is_unit(cell)]
        damaged = is_known(name) and len(filled) > 1  # refused below
        if not (damaged or all(map(is_number, coordinates))):
            return False
        if self.table.separator == "," and any(map(is_number, cells[len(self._header or cells) :])):
            raise SuspkinError(f"{self._place(line)}: too many cells; do its numbers hold commas?")
        spots = [(self._lines[c], line) if self._turned else (line, c + 1) for c in block]
        places = (f"{self.table.place(row)}, column {column}" for row, column in spots)
        position = list(map(self.table.decimals.read, coordinates, places))
        if not name or not all(map(math.isfinite, position)):
            raise SuspkinError(f"{self._place(line)}: a point needs a name and three coordinates")
        for column, cell in others.items():
            is_axle = "axle" in cell_at(self._header, column)
            self._relabel({0: "rear" if is_axle and cell.lower() == "r" else cell})
        headings = (cell_at(self._header, column).split("_") for column in block)
        label = label_of(set.intersection(*map(set, headings))).over(self._label(max(block)))
        self.source.add(name, position, self._place(line), label)
        return True

    def _name(self, cells: list[str], block: Block) -> tuple[str, dict[int, str]]:
        """Give the name of a block's point, and the row's other text by column."""
        taken = {column for item in (block, *self._blocks) for column in item}
        texts = {i: c for i, c in enumerate(cells) if c and i not in taken and not is_number(c)}
        before = [column for column in texts if column < min(block)]
        start = max((column for column in taken if column < max(before, default=0)), default=-1)
        columns = [column for column in before if column > start] or list(texts)
        if not columns:
            return "", {}
        if len(columns) > 1:
            self._section = texts[columns[0]]

        def rank(column: int) -> tuple[bool, ...]:
            heading = set(cell_at(self._header, column).split("_"))
            is_label = any(heading_label(texts[column]))
            return is_known(texts[column]), not is_label, bool(heading & _NAME_HEADINGS)

        best, joined = max(columns, key=rank), f"{self._section} {texts[columns[-1]]}"
        complete = is_known(texts[best]) and "_" in column_name(texts[best])
        if not complete and not any(heading_label(self._section)) and is_known(joined):
            return joined, {}
        return texts.pop(best), texts

    def _read_headings(self, cells: list[str]) -> None:
        self._section = next(filter(None, cells), "")
        self._relabel(dict(enumerate(cells)))
        for cell in cells if not self.source.points else ():
            self.source.units = LENGTH_WORDS.get(words_of(cell)[-1], self.source.units)

    def _relabel(self, cells: dict[int, str]) -> None:
        """Let each cell that names a corner label the columns from its own rightward."""
        labels = {column: heading_label(cell) for column, cell in cells.items() if cell}
        if named := [column for column in labels if any(labels[column])]:
            self._labels += self._labels[-1:] * (max(named) + 1 - len(self._labels))
            label = Label()
            for column in range(min(named), len(self._labels)):
                label = labels.get(column, Label()).over(label)
                self._labels[column] = label.over(self._labels[column])

    def _label(self, column: int) -> Label:
        return self._labels[min(column, len(self._labels) - 1)]

    def _place(self, line: int) -> str:
        return f"{self.table.file}, column {line}" if self._turned else self.table.place(line)
