"""Users' text files, plain or compressed, with errors that name the file and the line."""

import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from tiaoxu.errors import InputError

DEFAULT_ENCODING = "utf-8"
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}
_UNDECODED = re.compile("[\udc80-\udcff]")


def file_type(path: Path) -> str:
    """The suffix that says what a file holds: `.tsv` for `a.TSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read it: {cause}") from error


def decode_lines(
    stream: BinaryIO, name: object, encoding: str, newline: str | None = None
) -> Iterator[str]:
    """The lines of a stream with their line ends, without a byte-order mark."""
    advice = f"this is not {encoding} text; name the encoding, as in --encoding gb18030 or utf-16"
    try:
        with io.TextIOWrapper(stream, encoding, "surrogateescape", newline) as lines:
            for number, line in enumerate(lines, 1):
                if _UNDECODED.search(line):
                    raise InputError(f"{name}, line {number}: {advice}")
                yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(f"{name}: {advice}") from error
    except LookupError as error:
        raise InputError(f"{error}; try utf-8, gb18030, big5 or utf-16") from error


def read_lines(
    path: Path, encoding: str = DEFAULT_ENCODING, newline: str | None = None
) -> Iterator[str]:
    with open_bytes(path) as stream:
        yield from decode_lines(stream, path, encoding, newline)
