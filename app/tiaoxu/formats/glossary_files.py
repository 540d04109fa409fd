"""Glossaries in files."""

import logging
import threading
from pathlib import Path

from tiaoxu.errors import InputError, RequestError
from tiaoxu.formats.registry import read_rows
from tiaoxu.text.glossary import Glossary, term_key
from tiaoxu.util.files import file_type

_log = logging.getLogger(__name__)


def read_glossary(path: Path, encoding: str) -> Glossary:
    """The terms in a file of any format that holds pairs."""
    terms: dict[str, str] = {}
    # A termbase has an entry for each concept, and two concepts may have one Chinese word.
    has_homonyms = file_type(path) == ".tbx"
    for place, cells, left_out in read_rows(path, encoding):
        if left_out:
            _log.warning("%s, %s: skipped, as it is %s.", path, place, left_out)
            continue
        if len(cells) != 2 or not all(cell.strip() for cell in cells):
            raise InputError(f"{path}, {place}: expected a term and its translation")
        term = term_key(cells[0])
        translation = " ".join(line.strip() for line in cells[1].strip().splitlines())
        if terms.setdefault(term, translation) != translation:
            clash = f"{path}, {place}: {term!r} is already translated as {terms[term]!r}"
            if not has_homonyms:
                raise InputError(clash)
            _log.warning("%s, which is used.", clash)
    try:
        return Glossary(terms)
    except RequestError as error:
        raise InputError(f"{path}: {error}") from error


class GlossaryFile:
    """A glossary that follows its file. While the file is broken, the last good one serves."""

    def __init__(self, path: Path, encoding: str) -> None:
        self._path = path
        self._encoding = encoding
        self._lock = threading.Lock()
        self._stamp = self._read_stamp()
        self._glossary = read_glossary(path, encoding)
        self.problem: str | None = None

    def _read_stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns

    def changed(self) -> bool:
        """Whether the file differs from when it was last read."""
        return self._read_stamp() != self._stamp

    def current(self) -> Glossary:
        """The terms as they are now, or the last good ones."""
        with self._lock:
            if (stamp := self._read_stamp()) != self._stamp:
                self._stamp = stamp
                try:
                    if stamp and not stamp[0]:  # as while a shell rewrites it
                        raise InputError(
                            f"{self._path}: it is empty; to clear it, leave one blank line"
                        )
                    self._glossary = read_glossary(self._path, self._encoding)
                    self.problem = None
                except InputError as error:
                    self.problem = str(error)
                    _log.warning("Keeping the last good glossary. %s", error)
            return self._glossary
