"""Users' text files, plain or compressed, with errors that name the file and the line."""

import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from w3lib.encoding import read_bom

from tiaoxu.errors import InputError
from tiaoxu.util.folders import staged

DEFAULT_ENCODING = "utf-8"
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".zst": zstd.open}
_UNDECODED = re.compile("[\ud800-\udfff]")

type Declared = Callable[[bytes], str | None]  # finds the encoding that a file names for itself


def file_type(path: Path) -> str:
    """The suffix that says what a file holds: `.tsv` for `a.TSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def _opener(path: Path) -> Any:
    return _OPENERS.get(path.suffix.lower(), open)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """A file's content, uncompressed."""
    try:
        with _opener(path)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read it: {cause}") from error


def _decode_lines(
    stream: io.BufferedReader, name: object, encoding: str, newline: str | None = None
) -> Iterator[str]:
    """The lines of a stream with their line ends, without a byte-order mark. Such a mark
    overrules `encoding`."""
    encoding = read_bom(stream.peek(4))[0] or encoding
    advice = (
        f"this is not {encoding} text; name the encoding, as in --encoding gb18030 "
        "(for a glossary or --tm, --glossary-encoding)"
    )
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


def read_bytes(path: Path) -> bytes:
    """All of a file, uncompressed."""
    with open_bytes(path) as stream:
        return stream.read()


def decode(
    content: bytes, name: object, encoding: str = DEFAULT_ENCODING, declared: Declared | None = None
) -> str:
    """A whole file's text, with its line ends as they are."""
    if declared:
        # An editor that saves a file as UTF-8 leaves its declaration as it was.
        is_utf8 = not _UNDECODED.search(content.decode(errors="surrogateescape"))
        named = declared(content)
        named = "gb18030" if named in ("gbk", "gb2312") else named  # its superset, as in browsers
        encoding = "utf-8" if is_utf8 else named if named and named != "utf-8" else encoding
    return "".join(_decode_lines(io.BufferedReader(io.BytesIO(content)), name, encoding, ""))


def read_lines(
    path: Path, encoding: str = DEFAULT_ENCODING, newline: str | None = None
) -> Iterator[str]:
    """A file's lines, with their line ends."""
    with open_bytes(path) as stream:
        yield from _decode_lines(stream, path, encoding, newline)


def read_standard_input(encoding: str, newline: str | None = None) -> Iterator[str]:
    """Like `read_lines`; each line comes as soon as it has arrived."""
    # A stream of its own, since a thread may still be blocked on it when the program exits.
    with open(0, "rb", closefd=False) as stream:
        yield from _decode_lines(stream, "standard input", encoding, newline)


def write_chunks(chunks: Iterable[bytes], output: Path | None = None) -> None:
    """A file appears all at once, compressed if its name says so. Standard output or a pipe gets
    each chunk as soon as it is ready."""
    if output is not None and (output.is_file() or not output.exists()):
        with staged(output.resolve()) as draft, _opener(output)(draft, "wb") as stream:
            stream.writelines(chunks)
        return
    with open(output or sys.stdout.fileno(), "wb", closefd=output is not None) as stream:
        for chunk in chunks:
            stream.write(chunk)
            stream.flush()


def write_lines(lines: Iterable[str], output: Path | None = None) -> None:
    """Like `write_chunks`, for UTF-8 text. Each line gets its line end."""
    write_chunks((f"{line}\n".encode() for line in lines), output)
