"""A file's own markup inside a sentence. The translator sees numbered tags that stand in for it."""

import re
from collections.abc import Callable

from tiaoxu.text.markup.plain import BREAKS, KEEPS_ORDER, MOVES, STAND_IN

_STAND_IN = re.compile(STAND_IN)


class Inline:
    """Builds one text to translate, and puts the markup back into its English."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._markup: dict[str, str] = {}  # by its stand-in

    @property
    def text(self) -> str:
        """With the stand-ins."""
        return "".join(self._parts)

    def _stand_in(self, tag: str, markup: str) -> None:
        self._markup[tag] = markup
        self._parts.append(tag)

    def add_text(self, text: str, escape: Callable[[str], str]) -> None:
        """Text that looks like a stand-in gets one itself, so it cannot be taken for another."""
        done = 0
        for found in _STAND_IN.finditer(text):
            self._parts.append(text[done : found.start()])
            self.add_object(escape(found[0]))
            done = found.end()
        self._parts.append(text[done:])

    def add_object(self, markup: str, keeps_order: bool = False) -> None:
        """Something that moves with the grammar, as a placeholder does."""
        self._stand_in(f"<#{len(self._markup) + 1}{KEEPS_ORDER if keeps_order else MOVES}>", markup)

    def add_break(self, markup: str) -> None:
        """Something that no sentence runs over."""
        self._stand_in(f"<#{len(self._markup) + 1}{BREAKS}>", markup)

    def open(self, markup: str) -> int:
        """Returns a number to close it by. If it is never closed, it stays where it is."""
        number = len(self._markup) + 1
        self._stand_in(f"<#{number}>", markup)
        return number

    def close(self, markup: str, number: int | None) -> None:
        """The pair encloses the translation of what it enclosed."""
        self._stand_in(f"</#{number or len(self._markup) + 1}>", markup)

    def restore(self, english: str, escape: Callable[[str], str]) -> str:
        """The English as the file must have it."""
        pieces = []
        done = 0
        for found in _STAND_IN.finditer(english):
            markup = self._markup.get(found[0], escape(found[0]))  # a memory may hold anything
            pieces += [escape(english[done : found.start()]), markup]
            done = found.end()
        return "".join(pieces) + escape(english[done:])
