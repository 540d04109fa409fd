"""What each stage of a training run makes, kept in a folder of its own until the model is done."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from tiaoxu.model.bundle import file_checksum
from tiaoxu.util.files import open_bytes
from tiaoxu.util.folders import staged
from tiaoxu.version import __version__

_log = logging.getLogger(__name__)


def digest(*parts: object) -> bytes:
    """A short hash of some values' `repr`."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()


def fingerprint(path: Path) -> str:
    """Changes with an input file's content."""
    with open_bytes(path):  # a missing file is reported before any work is done
        return file_checksum(path)


def share(source: str | Path, destination: str | Path) -> None:
    """Copy a file, as a hard link where that can be done."""
    try:
        os.link(source, destination)
    except OSError:  # the file system has no hard links
        shutil.copyfile(source, destination)


def checkpoint(work: Path, name: str, inputs: object, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills. It is named for all that it depends on, so a rerun redoes only
    what it must."""
    folder = work / f"{name}-{digest(__version__, inputs).hex()}"
    if folder.exists():
        _log.info("Reusing the %s from an earlier run.", name)
    else:
        with staged(folder) as draft:
            draft.mkdir()
            make(draft)
    return folder
