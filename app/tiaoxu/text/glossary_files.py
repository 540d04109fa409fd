"""Glossaries in TSV, CSV, JSON and TBX files."""

import json
import logging
import threading
from collections.abc import Iterator
from pathlib import Path

from tiaoxu.errors import InputError, RequestError
from tiaoxu.files import file_type, read_lines
from tiaoxu.text.glossary import Glossary, term_key
from tiaoxu.text.tables import Row, in_columns, read_rows
from tiaoxu.text.xml_tables import xml_rows

_log = logging.getLogger(__name__)


def _json_rows(path: Path, encoding: str) -> Iterator[Row]:
    try:
        # Objects stay lists of pairs, so that a term given twice is noticed.
        content = json.loads("".join(read_lines(path, encoding)), object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: it is not valid JSON: {error}") from error
    if not isinstance(content, tuple):
        raise InputError(f'{path}: expected one object, as in {{"云盒": "CloudBox"}}')
    for term, translation in content:
        if not isinstance(translation, str):
            raise InputError(f"{path}: the translation of {term!r} must be a string")
        yield Row(f"entry {term!r}", [term, translation])


def read_glossary(path: Path, encoding: str) -> Glossary:
    if file_type(path) == ".json":
        rows = _json_rows(path, encoding)
    elif file_type(path) == ".tbx":
        rows = xml_rows(path)
    else:
        rows = in_columns(path, read_rows(path, encoding))
    terms: dict[str, str] = {}
    for place, cells in rows:
        if len(cells) != 2 or not all(cell.strip() for cell in cells):
            raise InputError(f"{path}, {place}: expected a term and its translation")
        term, translation = term_key(cells[0]), cells[1].strip()
        if terms.setdefault(term, translation) != translation:
            raise InputError(f"{path}, {place}: {term!r} is already translated as {terms[term]!r}")
    try:
        return Glossary(terms)
    except RequestError as error:
        raise InputError(f"{path}: {error}") from error


class GlossaryFile:
    """A glossary that follows its file. While the file is broken, the last good one serves."""

    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        self._lock = threading.Lock()
        self._stamp = self._read_stamp()
        self._glossary = read_glossary(path, encoding)
        self.problem: str | None = None

    def _read_stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def changed(self) -> bool:
        return self._read_stamp() != self._stamp

    def current(self) -> Glossary:
        with self._lock:
            if (stamp := self._read_stamp()) != self._stamp:
                self._stamp = stamp
                try:
                    self._glossary, self.problem = read_glossary(self._path, self._encoding), None
                except InputError as error:
                    self.problem = str(error)
                    _log.warning("Keeping the last good glossary. %s", error)
            return self._glossary
