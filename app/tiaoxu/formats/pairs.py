"""Corpora and test sets in files."""

from collections.abc import Iterator
from pathlib import Path

from tiaoxu.errors import InputError
from tiaoxu.formats.registry import format_of
from tiaoxu.util.files import DEFAULT_ENCODING

type Pair = tuple[str, str]  # Chinese, and then English


def read_pairs(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[Pair]:
    """Either side may be empty."""
    for place, cells in format_of(path).read(path, encoding):
        if len(cells) != 2:
            found = "no separator" if len(cells) == 1 else f"{len(cells)} columns"
            raise InputError(f"{path}, {place}: expected Chinese, a tab and English; found {found}")
        yield " ".join(cells[0].split()), " ".join(cells[1].split())


def read_test_pairs(path: Path, encoding: str = DEFAULT_ENCODING) -> list[Pair]:
    """The pairs that have both sides; there must be some."""
    pairs = [pair for pair in read_pairs(path, encoding) if all(pair)]
    if not pairs:
        raise InputError(f"{path}: it holds no pairs")
    return pairs
