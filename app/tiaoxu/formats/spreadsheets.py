"""Excel workbooks, as tables of two languages."""

import io
import warnings
from collections.abc import Iterator
from pathlib import Path

lazy import openpyxl

from tiaoxu.formats.editing.archives import open_archive
from tiaoxu.formats.editing.units import FormatError
from tiaoxu.formats.rows import Row
from tiaoxu.formats.tables import in_columns
from tiaoxu.text.tokens import HAN_CHARACTER
from tiaoxu.util.extras import require
from tiaoxu.util.files import read_bytes

_COLUMNS = 100  # a sheet may claim 16,384, all of them empty


def _sheets(content: bytes) -> Iterator[list[Row]]:
    with open_archive(content), warnings.catch_warnings(action="ignore"):  # of styles it drops
        try:
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                cells = (
                    ["" if each is None else str(each) for each in row[:_COLUMNS]]
                    for row in sheet.values
                )
                rows = [
                    Row(f"{sheet.title}, row {number}", row)
                    for number, row in enumerate(cells, 1)
                    if any(row)
                ]
                width = max((len(row.cells) for row in rows), default=0)
                if sheet.sheet_state == "visible":
                    yield [
                        row._replace(cells=row.cells + [""] * (width - len(row.cells)))
                        for row in rows
                    ]
        except (KeyError, ValueError, SyntaxError, TypeError, OSError) as error:
            raise FormatError(f"it is not an Excel workbook: {error}") from error


def read_xlsx(path: Path, encoding: str) -> Iterator[Row]:
    """The pairs of each visible sheet that has Chinese in it, and more than one column."""
    require("files", "openpyxl")
    sheets = [
        rows
        for rows in _sheets(read_bytes(path))
        if any(
            sum(map(bool, row.cells)) > 1 and HAN_CHARACTER.search("".join(row.cells))
            for row in rows
        )
    ]
    if not sheets:
        raise FormatError("no sheet has Chinese and English side by side")
    for rows in sheets:
        yield from in_columns(path, rows)
