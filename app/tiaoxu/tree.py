"""A derivation as Python objects, for reading: made only for the translations that are shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tiaoxu.kernels import Array


class Word(NamedTuple):
    """A target word, and the source tokens that it is aligned to."""

    text: str
    sources: tuple[int, ...]
    verbatim: bool = False  # written as it stands, with no change of case
    posterior: float = 1.0  # worked out only for explanations


class Tag(NamedTuple):
    text: str
    opening: bool


@dataclass(slots=True)
class Node:
    """One rule over the tokens `start:end`. In `target`, a number is a place in `children`."""

    start: int
    end: int
    origin: str
    target: list[Word | int]
    children: list["Node"] = field(default_factory=list)  # in source order
    features: Array | None = None  # what this rule adds; worked out only on request
    markup: tuple[str, str] | None = None  # the tags that open and close around it
    # These too are only for explanations.
    reordering: dict[str, Any] | None = None
    fragment: str | None = None  # the source side of a syntactic rule
    parse: Callable[[Sequence[str]], Any] | None = None  # of a clause, given the tokens as written

    def pieces(self) -> list[Word | Tag]:
        found: list[Word | Tag] = []
        waiting: list[Node | Word | Tag] = [self]
        while waiting:
            piece = waiting.pop()
            if not isinstance(piece, Node):
                found.append(piece)
                continue
            if piece.markup:
                found.append(Tag(piece.markup[0], opening=True))
                waiting.append(Tag(piece.markup[1], opening=False))
            for symbol in reversed(piece.target):
                waiting.append(piece.children[symbol] if isinstance(symbol, int) else symbol)
        return found

    def words(self) -> list[Word]:
        return [piece for piece in self.pieces() if isinstance(piece, Word)]
