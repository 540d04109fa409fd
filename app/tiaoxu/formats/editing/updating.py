"""Adds to an existing translation the entries that its source has gained."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tiaoxu.formats.editing.units import Edit, Entry, FormatError, Parser, edited, spacing_before
from tiaoxu.text.markup.keys import ROOT, Key

_REMARK = re.compile(r"[ \t]++(?:(?:#|//)[^\r\n]*+|/\*[^\r\n]*?\*/|<!--[^\r\n]*?-->)(?![^\r\n])")


class Outline:
    """A file's entries, and those inside each."""

    def __init__(self, text: str, parse: Parser) -> None:
        self.text = text
        self.entries = {each.key: each for each in parse(text) if isinstance(each, Entry)}
        self.inside: defaultdict[Key | None, list[Entry]] = defaultdict(list)
        for entry in sorted(self.entries.values(), key=lambda each: each.start):
            self.inside[entry.key.parent].append(entry)

    def column(self, entry: Entry) -> int:
        """Where it starts in its line."""
        return entry.start - self.text.rfind("\n", 0, entry.start) - 1


class _Merger:
    def __init__(self, old: Outline, new: Outline, indents: bool, gap: str) -> None:
        self._old = old
        self._new = new
        self._indents = indents
        self._newline = "\r\n" if "\r\n" in old.text else "\n"
        self._gap = gap.replace("\n", self._newline)

    def _moved(self, entry: Entry, beside: Entry) -> str:
        """A new entry's text, with the line ends and the depth of an old one."""
        first, *lines = re.split(r"\r?\n", self._new.text[entry.start : entry.end])
        if lines and self._indents:
            own, wanted = self._new.column(entry), self._old.column(beside)
            lines = [
                " " * wanted + line[own:] if line.startswith(" " * own) and line else line
                for line in lines
            ]
        return self._newline.join([first, *lines])

    def _separator(self, beside: Entry) -> str:
        spacing = spacing_before(self._old.text, beside.start).lstrip("\r\n")
        if beside.comma and not spacing_before(self._old.text, beside.start):
            return f"{beside.comma} "
        if self._indents and not spacing:  # as after the dash of a list's item
            spacing = " " * self._old.column(beside)
        return beside.comma + self._gap + spacing

    def _insertion(self, entry: Entry, after: Entry | None, first: Entry) -> Edit:
        if after is None:
            return Edit(
                first.start, first.start, self._moved(entry, first) + self._separator(first)
            )
        remark = None if after.comma else _REMARK.match(self._old.text, after.end)
        place = remark.end() if remark else after.end
        return Edit(place, place, self._separator(after) + self._moved(entry, after))

    def edits(self, group: Key) -> Iterator[Edit]:
        """Each missing entry goes after the one that it follows in the source."""
        previous = None
        for entry in self._new.inside[group]:
            known = self._old.entries.get(entry.key)
            if known is None:
                yield self._insertion(entry, previous, self._old.inside[group][0])
                continue
            previous = known
            if self._old.inside[known.key]:
                yield from self.edits(known.key)
            elif known.source != entry.source or (not known.value and entry.value != ""):
                yield Edit(known.start, known.end, self._moved(entry, known))


def merged(old: Outline, new: Outline, parse: Parser, *, indents: bool, gap: str) -> str:
    """The old text, with the new one's entries wherever it has none or an empty one. `indents` is
    for a format in which depth is spacing, and `gap` is what goes between two entries."""
    if not old.entries:
        return new.text
    text = edited(old.text, _Merger(old, new, indents, gap).edits(ROOT))
    try:
        keys = Outline(text, parse).entries.keys()
    except FormatError as error:
        raise FormatError(f"its layout is too unlike its source's to add to ({error})") from error
    if not old.entries.keys() <= keys <= old.entries.keys() | new.entries.keys():
        raise FormatError("its layout is too unlike its source's to add to")
    return text
