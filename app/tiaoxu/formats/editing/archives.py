"""Zip files, within limits on how far they may expand."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tiaoxu.formats.editing.units import FormatError

MAX_UNPACKED_BYTES = 256 * 1024 * 1024
MAX_PARTS = 10_000
_TAG_BYTES = 32  # the least that a tag counts for, since a parser's memory goes by their number


@contextmanager
def open_archive(content: bytes, limit: int = MAX_UNPACKED_BYTES) -> Iterator[zipfile.ZipFile]:
    """The library reads no more of a part than its stated size, so those sizes can be trusted."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
            if len(parts) > MAX_PARTS:
                raise FormatError(f"it passes the limit of {MAX_PARTS:,} parts")
            if any(
                part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                for part in parts
            ):
                raise FormatError("it is compressed in a way that Office files never are")
            if sum(part.file_size for part in parts) > limit or (
                sum(archive.read(part).count(b"<") for part in parts) * _TAG_BYTES > limit
            ):
                raise FormatError(f"it passes the limit of {limit:,} bytes when unpacked")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise FormatError(
            f"it is damaged, locked with a password, or in an older Office format: {error}"
        ) from error


def repacked(content: bytes, changed: Mapping[str, bytes]) -> bytes:
    """The same parts in the same order, some with new content."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for part in old.infolist():
            new.writestr(part, changed.get(part.filename) or old.read(part), compresslevel=3)
    return result.getvalue()
