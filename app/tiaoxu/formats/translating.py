"""One file on its way to English: its texts to translate, and then its new bytes and its report."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from w3lib.encoding import read_bom

from tiaoxu.explain.review import Review, combined, moved
from tiaoxu.formats.editing.archives import MAX_UNPACKED_BYTES, open_archive, repacked
from tiaoxu.formats.editing.units import Edit, FormatError, Unit, edited, has_chinese
from tiaoxu.formats.editing.updating import Outline, merged
from tiaoxu.formats.editing.xml import declaring_utf8
from tiaoxu.formats.registry import TEXT, Format, naming, unsupported
from tiaoxu.formats.report import Reviewed, reviewed
from tiaoxu.text.markup.events import Segment
from tiaoxu.text.markup.keys import ROOT, Key
from tiaoxu.text.spans import PRINTF
from tiaoxu.text.tokens import HAN_CHARACTER
from tiaoxu.translation import Piece, reviews_of, text_of
from tiaoxu.util.files import DEFAULT_ENCODING, decode

# Qt's %n is no sign of printf.
_PERCENT = re.compile(rf"(?P<placeholder>%%|(?!%L?n){PRINTF}|%<PRI)|%")

type Pieces = Sequence[Piece[Any]]  # of one segment


class TooLong(Exception):
    """A file has more to translate than its caller allows."""


class File(NamedTuple):
    """A name for messages, and the bytes."""

    path: Path
    content: bytes


class _Part(NamedTuple):
    """A whole file, or one part of an archive."""

    name: str
    text: str
    units: list[Unit]
    edits: list[Edit]


def _safe_for_printf(segment: Segment, english: str) -> str:
    """八折 is "20% off", and in a format string that percent sign must be doubled."""
    signs = [bool(each["placeholder"]) for each in _PERCENT.finditer(segment.text)]
    if segment.syntax != "message" or not signs or not all(signs):
        return english
    return _PERCENT.sub(lambda sign: sign["placeholder"] or "%%", english)


def _whole(segment: Segment, pieces: Pieces) -> Review:
    english = _safe_for_printf(segment, text_of(pieces))
    return combined(0, len(segment.text), english, reviews_of(pieces))


class FileTranslation:
    """Translate its `segments`, and pass their pieces to `content` and `report`."""

    def __init__(
        self,
        source: File,
        kind: Format,
        *,
        encoding: str = DEFAULT_ENCODING,
        existing: File | None = None,
        max_unpacked_bytes: int = MAX_UNPACKED_BYTES,
        max_characters: int = sys.maxsize,
    ) -> None:
        """With an `existing` translation, only what that lacks is translated, and added to it."""
        if kind.parse is None:
            raise unsupported(source.path, "translated", lambda each: each.parse)
        self._kind = kind
        self._parse = kind.parse
        self._original = source
        self._is_merged = False
        with naming(source.path):
            texts = self._texts(source, encoding, max_unpacked_bytes)
            # Chinese is counted first, which is much quicker than parsing.
            chinese = chain.from_iterable(map(HAN_CHARACTER.finditer, texts.values()))
            if next(islice(chinese, max_characters, None), None):
                raise TooLong
            kept: set[Key] = set()
            if existing and existing.content.strip():
                texts[""], kept = self._merged(Outline(texts[""], kind.parse), existing)
            self._parts = [self._part(name, text, kept) for name, text in texts.items()]
        self.units = [unit for part in self._parts for unit in part.units]
        self.segments = [segment for unit in self.units for segment in unit.segments]
        if sum(len(segment.text) for segment in self.segments) > max_characters:
            raise TooLong

    def _texts(self, file: File, encoding: str, limit: int) -> dict[str, str]:
        if self._kind.parts is None:
            return {"": decode(file.content, file.path, encoding, self._kind.declared)}
        with open_archive(file.content, limit) as archive:
            names = sorted(filter(self._kind.parts.fullmatch, archive.namelist()))
            if not names:
                raise FormatError("it is a zip archive, but not a Word document")
            return {name: decode(archive.read(name), file.path) for name in names}

    def _merged(self, new: Outline, existing: File) -> tuple[str, set[Key]]:
        """The existing text with the source's new entries, and the keys that it has translated."""
        kind = self._kind
        with naming(existing.path):
            old = Outline(
                decode(existing.content, existing.path, declared=kind.declared), self._parse
            )
            text = merged(old, new, self._parse, indents=kind.indents, gap=kind.gap)
        self._original = existing
        self._is_merged = text != old.text
        return text, {
            key for key, each in old.entries.items() if each.value and each.source is None
        }

    def _part(self, name: str, text: str, kept: set[Key]) -> _Part:
        part = _Part(name, text, [], [])
        for found in self._parse(text):
            if isinstance(found, Edit):
                part.edits.append(found)
            elif isinstance(found, Unit) and found.key not in kept:
                part.units.append(found)
        texts = (segment.text for unit in part.units for segment in unit.segments)
        if self._kind.has_keys and not any(map(has_chinese, texts)):
            part.units.clear()
        return part

    def content(self, translated: Sequence[Pieces]) -> bytes:
        """The new file. One with nothing to translate keeps its bytes."""
        reviews = map(_whole, self.segments, translated, strict=True)
        texts = {}
        for name, text, units, edits in self._parts:
            made = [
                edit
                for unit in units
                for edit in unit.write(list(islice(reviews, len(unit.segments))))
            ]
            new = edited(text, [*edits, *made]) if units or self._is_merged else text
            if new != text or self._is_merged:
                texts[name] = new
        original = self._original.content
        if not texts:
            return original
        if self._kind.parts:
            return repacked(
                original,
                {name: edited(text, declaring_utf8(text)).encode() for name, text in texts.items()},
            )
        # A file that names its encoding now names UTF-8. Any other keeps what its mark says.
        encoding, mark = read_bom(original)
        if (
            encoding
            and mark
            and (encoding == "utf-8" or not (self._kind.declared or self._kind is TEXT))
        ):
            return mark + texts[""].encode(encoding)
        return texts[""].encode()

    def report(self, translated: Sequence[Pieces]) -> Iterator[Reviewed]:
        """A row for each segment, in the file's order."""
        results = iter(translated)
        for part in self._parts:
            prefix = f"{Path(part.name).stem}, " if part.name else ""
            for unit in part.units:
                for place, segment in enumerate(unit.segments):
                    if unit.key == ROOT:
                        yield from _by_sentence(segment.text, next(results))
                        continue
                    key = unit.key
                    if len(unit.segments) > 1:
                        key = key.child(segment.plural.name.lower() if segment.plural else place)
                    yield reviewed(f"{prefix}{key}", segment.text, _whole(segment, next(results)))


def _by_sentence(text: str, pieces: Pieces) -> Iterator[Reviewed]:
    """For a document, whose keys are its lines."""
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
    for review in sorted(reviews_of(pieces), key=lambda each: each.start):
        own = review._replace(checks=moved(review.checks, -review.start))
        yield reviewed(
            f"line {bisect_right(line_starts, review.start)}", text[review.start : review.end], own
        )
