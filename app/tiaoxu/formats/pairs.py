"""Corpora and test sets in files."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tiaoxu.errors import InputError
from tiaoxu.formats.editing.updating import Outline
from tiaoxu.formats.registry import format_of, naming, read_rows, unsupported
from tiaoxu.formats.rows import UNREVIEWED, Row
from tiaoxu.text.markup.keys import Key
from tiaoxu.text.tokens import HAN_CHARACTER
from tiaoxu.util.files import DEFAULT_ENCODING, decode, read_bytes

type Pair = tuple[str, str]  # Chinese, and then English


class Locales(NamedTuple):
    """Two locale files, whose strings are joined by key."""

    chinese: Path
    english: Path


def _strings(path: Path, encoding: str) -> dict[Key, str]:
    kind = format_of(path)
    if not (kind.parse and kind.has_keys):
        raise unsupported(path, "paired by key", lambda each: each.has_keys)
    with naming(path):
        entries = Outline(
            decode(read_bytes(path), path, encoding, kind.declared), kind.parse
        ).entries
    if any(entry.source is not None for entry in entries.values()):
        raise InputError(f"{path}: it holds both languages, so it needs no --pair")
    return {key: entry.value for key, entry in entries.items() if entry.value}


def _joined(files: Locales, encoding: str) -> Iterator[Row]:
    chinese, english = (_strings(path, encoding) for path in files)
    shared = [key for key in chinese if key in english]
    if not shared:
        raise InputError(f"{files.chinese} and {files.english} have no key in common")
    counts = [
        sum(bool(HAN_CHARACTER.search(side[key])) for key in shared) for side in (chinese, english)
    ]
    if counts[0] < counts[1]:
        raise InputError(
            f"{files.chinese} has less Chinese than {files.english}; name the Chinese file first"
        )
    for key, text in chinese.items():
        cells = [text, english.get(key, "")]
        if key not in english:
            yield Row(str(key), cells, "with no English under their key")
        elif HAN_CHARACTER.search(text):
            # A string that nobody has translated yet is often a copy.
            yield Row(str(key), cells, UNREVIEWED if cells[1] == text else "")


def read_as_written(
    source: Path | Locales, encoding: str = DEFAULT_ENCODING, left_out: Counter[str] | None = None
) -> Iterator[Pair]:
    """Either side may be empty. Those that are not to be used are counted, by the reason."""
    rows = _joined(source, encoding) if isinstance(source, Locales) else read_rows(source, encoding)
    for place, cells, reason in rows:
        if len(cells) != 2:
            found = "no separator" if len(cells) == 1 else f"{len(cells)} columns"
            raise InputError(
                f"{source}, {place}: expected Chinese, a tab and English; found {found}"
            )
        if not reason:
            yield cells[0], cells[1]
        elif left_out is not None:
            left_out[reason] += 1


def read_pairs(
    source: Path | Locales, encoding: str = DEFAULT_ENCODING, left_out: Counter[str] | None = None
) -> Iterator[Pair]:
    """Like `read_as_written`, with each side on one line."""
    for chinese, english in read_as_written(source, encoding, left_out):
        yield " ".join(chinese.split()), " ".join(english.split())


def read_test_pairs(path: Path, encoding: str = DEFAULT_ENCODING) -> list[Pair]:
    """The pairs that have both sides; there must be some."""
    pairs = [pair for pair in read_pairs(path, encoding) if all(pair)]
    if not pairs:
        raise InputError(f"{path}: it holds no pairs")
    return pairs
