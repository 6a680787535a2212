"""The visible sheets of an Excel workbook."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from suspkin_ros.common.decimals import Number, Percentage
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.guard import FileName, reading

MAX_MEGABYTES = 20.0  # unpacked: some 400,000 cells, which take a few seconds to read
MAX_CELLS = 5_000_000  # counting the empty ones to the left of each row's last value
MAX_TEXT = 1000  # characters kept of a cell, since any number of cells can share one long text
_LITERAL = re.compile(r'"[^"]*"|\\.')  # text in a number's format, which does not scale it

Row = tuple[int, list[str]]  # a line's number, and its cells


def is_workbook(file: FileName) -> bool:
    """Tell whether a file's name is that of a spreadsheet program's own format."""
    return Path(file).suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods")


def read_sheets(file: FileName) -> dict[str, list[Row]]:
    """Give the rows that hold a value, by sheet. A formula gives its saved value."""
    reading(file)
    sheets: dict[str, list[Row]] = {}
    try:
        with ZipFile(file) as archive:
            size = sum(item.file_size for item in archive.infolist() if ".xml" in item.filename)
        if size / 1e6 > MAX_MEGABYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_MEGABYTES:g} MB")
        with open(file, "rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and drawings that it leaves out
            count = 0
            for title, line, values in _filled_rows(stream):
                if (count := count + max(values)) > MAX_CELLS:
                    raise ValueError(f"its rows span more than the limit of {MAX_CELLS} cells")
                cells = [values.get(column + 1, "") for column in range(max(values))]
                sheets.setdefault(title, []).append((line, cells))
    except Exception as error:  # a damaged workbook raises errors of many kinds
        cause = f"{error}; save it as .xlsx or CSV"
        if isinstance(error, OSError) and error.errno:
            cause = os.strerror(error.errno)
        raise SuspkinError(f"{file}: cannot read it: {cause}") from error
    return sheets


def _filled_rows(stream: Any) -> Iterator[tuple[str, int, dict[int, str]]]:
    """Give each row's sheet, number and values by column.

    openpyxl's own iterators fill in every cell up to the last one that has a format, which can be
    a billion cells for a small file. Its parser gives only the cells that the file holds.
    """
    from openpyxl import load_workbook  # slow to import, and seldom needed
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = load_workbook(stream, read_only=True, data_only=True)
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        source, strings = sheet._get_source(), sheet._shared_strings
        parser = WorkSheetParser(source, strings, data_only=True, date_formats=book._date_formats)
        for line, cells in parser.parse():
            filled = (ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] is not None)
            if values := {cell.column: text for cell in filled if (text := _text(cell))}:
                yield sheet.title, line, values


def _text(cell: Any) -> str:
    if type(cell.value) not in (int, float):
        return str(cell.value)[:MAX_TEXT].strip()
    is_percent = "%" in _LITERAL.sub("", cell.number_format)
    return Percentage(cell.value) if is_percent else Number(cell.value)
