"""Every file format, by suffix. To add one, write its functions and add a row."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from w3lib.encoding import html_body_declared_encoding

from tiaoxu.errors import InputError
from tiaoxu.formats import documents, docx, po
from tiaoxu.formats.android import parse_android
from tiaoxu.formats.apple import parse_strings
from tiaoxu.formats.editing.units import FormatError, Parser
from tiaoxu.formats.json_files import parse_arb, parse_json, read_json_terms
from tiaoxu.formats.properties import parse_properties
from tiaoxu.formats.qt import parse_qt
from tiaoxu.formats.rows import Row
from tiaoxu.formats.spreadsheets import read_xlsx
from tiaoxu.formats.subtitles import parse_subtitles
from tiaoxu.formats.tables import read_csv, read_tsv
from tiaoxu.formats.xliff import parse_xliff, read_xliff
from tiaoxu.formats.xml_tables import read_xml_table
from tiaoxu.formats.yaml_files import parse_yaml
from tiaoxu.options import TextFormat
from tiaoxu.util.files import Declared, decode, file_type, read_bytes

type Reader = Callable[[Path, str], Iterator[Row]]  # given a path and an encoding


class Format(NamedTuple):
    """What can be done with a kind of file."""

    parse: Parser | None = None  # to translate it
    read: Reader | None = None  # as a corpus, a test set or a glossary
    declared: Declared | None = None  # finds the encoding that it names for itself
    parts: re.Pattern[str] | None = None  # of a zip archive, those to parse
    has_keys: bool = False  # so it can be updated, or paired with another
    has_notes: bool = False  # in which each unit's review goes
    indents: bool = False  # its structure is in its indentation
    gap: str = "\n"  # between two entries


def _whole(read: Callable[[str], Iterator[Row]], declared: Declared) -> Reader:
    return lambda path, encoding: read(decode(read_bytes(path), path, encoding, declared))


_IN_HEAD = html_body_declared_encoding  # of HTML, or of XML
TEXT = Format(documents.parse_lines, read_tsv)
_HTML = Format(documents.parse_html, declared=_IN_HEAD)
_MARKDOWN = Format(documents.parse_markdown)
_PO = Format(
    po.parse_po,
    _whole(po.read_po, po.charset),
    po.charset,
    has_keys=True,
    has_notes=True,
    gap="\n\n",
)
_XLIFF = Format(parse_xliff, _whole(read_xliff, _IN_HEAD), _IN_HEAD, has_keys=True, has_notes=True)
_JSON = Format(parse_json, read_json_terms, has_keys=True)
_YAML = Format(parse_yaml, has_keys=True, indents=True)

FORMATS = {
    ".txt": TEXT,
    **dict.fromkeys((".html", ".htm", ".xhtml"), _HTML),
    **dict.fromkeys((".md", ".markdown"), _MARKDOWN),
    **dict.fromkeys((".srt", ".vtt"), Format(parse_subtitles)),
    ".docx": Format(docx.parse_docx, parts=docx.PARTS),
    **dict.fromkeys((".json", ".jsonc"), _JSON),
    ".arb": Format(parse_arb, has_keys=True),
    **dict.fromkeys((".yml", ".yaml"), _YAML),
    ".xml": Format(parse_android, declared=_IN_HEAD, has_keys=True),
    ".strings": Format(parse_strings, has_keys=True),
    ".properties": Format(parse_properties, has_keys=True),
    ".ts": Format(parse_qt, declared=_IN_HEAD, has_keys=True),
    **dict.fromkeys((".po", ".pot"), _PO),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff"), _XLIFF),
    ".csv": Format(read=read_csv),
    ".xlsx": Format(read=read_xlsx),
    **dict.fromkeys((".tbx", ".tmx"), Format(read=read_xml_table)),
}
BY_NAME: dict[TextFormat, Format] = {"text": TEXT, "html": _HTML, "markdown": _MARKDOWN}
# Read line by line, these would come out broken. Corpora have all sorts of other suffixes.
_UNSUPPORTED = frozenset(
    "7z adoc apk asciidoc ass bat bin bmp bz2 c cc cfg cjs conf cpp cs css dart db dita dll doc "
    "docm dotx dtd eml epub exe ftl gif go h hpp ico idml ini ipynb jar java jpeg jpg js json5 "
    "jsonl jsp jsx key kt less lrc lua mdx mht mjs mo mp3 mp4 ndjson numbers odp ods odt org "
    "pages pdf php plist png ppt pptx ps1 py qm rar rb rc resw resx rs rst rtf sbv scss sgm "
    "sgml sh sql sqlite ssa storyboard stringsdict svelte svg swift tar tex tgz tif tiff toml "
    "tsx ttml ui vue wav webp wps wxml xaml xcstrings xib xls xlsb xlsm zip".split()
)


def format_of(path: Path) -> Format:
    """Any other suffix means lines of text, which as pairs have a tab between their sides."""
    suffix = file_type(path)
    return Format() if suffix[1:] in _UNSUPPORTED else FORMATS.get(suffix, TEXT)


def suffixes(having: Callable[[Format], object]) -> list[str]:
    """Of the formats that can do something."""
    return [suffix for suffix, kind in FORMATS.items() if having(kind)]


def unsupported(path: Path, use: str, having: Callable[[Format], object]) -> InputError:
    """The refusal of a file whose format cannot do something."""
    kind = f"a {file_type(path)} file" if file_type(path) else "plain text"
    return InputError(f"{path}: {kind} cannot be {use}; these can: {' '.join(suffixes(having))}")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Adds a file's name to what a format finds wrong with it."""
    try:
        yield
    except FormatError as error:
        raise InputError(f"{path}: {error}") from error


def read_rows(path: Path, encoding: str) -> Iterator[Row]:
    """The pairs in a file."""
    if (read := format_of(path).read) is None:
        raise unsupported(path, "read as pairs", lambda kind: kind.read)
    with naming(path):
        yield from read(path, encoding)
