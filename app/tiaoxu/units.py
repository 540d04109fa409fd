"""What a search takes as its source."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from tiaoxu.kernels import Array
from tiaoxu.syntax.trees import Tree
from tiaoxu.text.tokens import NAME
from tiaoxu.tree import Node

NO_WORD = -1


@dataclass(slots=True)
class Choices:
    """Translations that a unit brings with it, which the search takes as rules."""

    first_word: Array
    words: Array
    features: Array

    def node(self, choice: int, detailed: bool) -> Node:
        raise NotImplementedError


@dataclass(slots=True)
class Fixed(Choices):
    fixed: Node

    def node(self, choice: int, detailed: bool) -> Node:
        node = self.fixed
        return Node(node.start, node.end, node.origin, node.target, [], self.features[0])


class Unit(NamedTuple):
    """What the search takes as one source word: a token, or a run that is already translated."""

    start: int
    end: int
    word: int = NO_WORD
    choices: Choices | None = None
    nesting: int = 0  # 1 for an opening bracket or quote, -1 for a closing one
    text: str = NAME  # what a parser reads


class Manner(NamedTuple):
    """How some units are searched."""

    sentence: bool = True  # or else a part of one, with no context
    closing: int = 0  # this many last units are marks that no rule may move
    joins: bool = False  # the units are clauses, which stay in order
    # For a sentence of clauses: how rare its words are, and how short it is.
    register: tuple[float, float] = (0.0, 0.0)
    parses: int = 1
    tree: Tree | None = None


def first_options(units: Sequence[Unit]) -> list[int]:
    counts = (0 if unit.choices is None else len(unit.choices.features) for unit in units)
    return list(accumulate(counts, initial=0))
