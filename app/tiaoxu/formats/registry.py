"""Every file format, by suffix. To add one, write its functions and add a row."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tiaoxu.formats.catalogues import Filled, Translate
from tiaoxu.formats.json_terms import read_json_terms
from tiaoxu.formats.po import fill_po, read_po
from tiaoxu.formats.rows import Row
from tiaoxu.formats.tables import read_csv, read_tsv
from tiaoxu.formats.xliff import fill_xliff, read_xliff
from tiaoxu.formats.xml_tables import read_xml_table
from tiaoxu.options import TextFormat
from tiaoxu.util.files import file_type


class Format(NamedTuple):
    """What can be done with a kind of file. Each function takes a path and an encoding."""

    # As a corpus, a test set or a glossary.
    read: Callable[[Path, str], Iterator[Row]] = read_tsv
    # For `tiaoxu translate`: fills in a file of units, and leaves the rest of it alone.
    fill: Callable[[Path, str, Translate], Filled] | None = None
    # How a file with no `fill` is translated, unless `--format` says otherwise.
    text_format: TextFormat = "text"


_PO = Format(read=read_po, fill=fill_po)
_XLIFF = Format(read=read_xliff, fill=fill_xliff)
_XML_TABLE = Format(read=read_xml_table)
_HTML = Format(text_format="html")

FORMATS = {
    ".csv": Format(read=read_csv),
    ".json": Format(read=read_json_terms),
    ".tbx": _XML_TABLE,
    ".tmx": _XML_TABLE,
    ".po": _PO,
    ".pot": _PO,
    ".xlf": _XLIFF,
    ".xliff": _XLIFF,
    ".sdlxliff": _XLIFF,
    ".mqxliff": _XLIFF,
    ".html": _HTML,
    ".htm": _HTML,
}


def format_of(path: Path) -> Format:
    """Any other suffix means lines of text, which as pairs have a tab between their sides."""
    return FORMATS.get(file_type(path), Format())
