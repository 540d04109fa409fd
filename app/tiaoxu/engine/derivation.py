"""A derivation as Python objects, for reading: made only for the translations that are shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto

from tiaoxu.checks.claims import Doubt
from tiaoxu.features.base import Decision
from tiaoxu.syntax.trees import Tree
from tiaoxu.text.tokens import Tag, Token, TokenKind, Word
from tiaoxu.util.arrays import Array


class Origin(StrEnum):
    """Where a rule comes from, as `/explain` names it."""

    TABLE = auto()
    GLUE = auto()
    GLOSSARY = auto()
    PROTECTED = auto()
    NUMBER = auto()
    MEMORY = auto()
    UNKNOWN = auto()
    CHECK = auto()  # a word's plain English, where every rule for it changed the meaning
    NETWORK = auto()  # proposed for this sentence alone


_ORIGINS = {
    TokenKind.GLOSSARY: Origin.GLOSSARY,
    TokenKind.PROTECTED: Origin.PROTECTED,
    TokenKind.VERBATIM: Origin.PROTECTED,
    TokenKind.NUMBER: Origin.NUMBER,
    TokenKind.MEMORY: Origin.MEMORY,
}


def origin_of(token: Token) -> Origin:
    """That of the rule which writes a token's own English."""
    return _ORIGINS.get(token.kind, Origin.UNKNOWN)


@dataclass(slots=True)
class Node:
    """One rule over the tokens `start:end`. In `target`, a number is a place in `children`."""

    start: int
    end: int
    origin: Origin
    target: list[Word | int]
    children: list[Node] = field(default_factory=list)  # in source order
    features: Array | None = None  # what this rule adds; worked out only on request
    markup: tuple[str, str] | None = None  # the tags that open and close around it
    # These too are only for explanations.
    reordering: Decision | None = None
    doubts: Sequence[Doubt] = ()  # of a clause, with the places of tokens
    replaces: Sequence[Node] = ()  # the rules' own clauses, where the network's English won
    fragment: str | None = None  # the source side of a syntactic rule
    # A clause's parse, given the sentence's tokens as written.
    parse: Callable[[Sequence[str]], str | Tree] | None = None

    def pieces(self) -> list[Word | Tag]:
        """The words and inline tags under it, in target order."""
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
        """The words under it, in target order."""
        return [piece for piece in self.pieces() if isinstance(piece, Word)]
