"""Reads Chinese-English pairs from TSV, CSV, TMX, XLIFF and PO files."""

from collections.abc import Iterator
from pathlib import Path

from tiaoxu.errors import InputError
from tiaoxu.files import DEFAULT_ENCODING, file_type
from tiaoxu.text import catalogues
from tiaoxu.text.tables import in_columns, read_rows
from tiaoxu.text.xml_tables import xml_rows

Pair = tuple[str, str]


def read_pairs(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[Pair]:
    """Either side may be empty."""
    if file_type(path) in catalogues.TYPES:
        yield from catalogues.translated_pairs(path, encoding)
        return
    xml = file_type(path) in (".tmx", ".tbx")
    for place, cells in xml_rows(path) if xml else in_columns(path, read_rows(path, encoding)):
        if len(cells) != 2:
            found = "no separator" if len(cells) == 1 else f"{len(cells)} columns"
            raise InputError(f"{path}, {place}: expected Chinese, a tab and English; found {found}")
        yield " ".join(cells[0].split()), " ".join(cells[1].split())


def read_test_pairs(path: Path, encoding: str = DEFAULT_ENCODING) -> list[Pair]:
    pairs = [pair for pair in read_pairs(path, encoding) if all(pair)]
    if not pairs:
        raise InputError(f"{path}: it holds no pairs")
    return pairs
