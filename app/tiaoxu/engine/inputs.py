"""What a search takes as its source."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from tiaoxu.engine.derivation import Node
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY
from tiaoxu.syntax.trees import Tree
from tiaoxu.text.tokens import NAME
from tiaoxu.util.arrays import Array


@dataclass(slots=True)
class TranslationOptions:
    """Translations that an input token brings with it, which the search takes as rules."""

    first_word: Array
    words: Array
    features: Array


@dataclass(slots=True)
class FixedOption(TranslationOptions):
    """A token's one translation, such as a glossary's."""

    node: Node


class InputToken(NamedTuple):
    """What the search takes as one source word: a token, or a run that is already translated."""

    start: int
    end: int
    word: int = OUT_OF_VOCABULARY
    options: TranslationOptions | None = None
    nesting: int = 0  # 1 for an opening bracket or quote, -1 for a closing one
    text: str = NAME  # what a parser reads


class Constraints(NamedTuple):
    """What one search must observe, besides the request's options."""

    sentence: bool = True  # or else a part of one, with no context
    closing: int = 0  # this many last inputs are marks that no rule may move
    joins: bool = False  # the inputs are clauses, which stay in order
    readings: tuple[object, ...] = ()  # for a join, what the features read of the whole sentence
    tree: Tree | None = None  # the caller's parse, over the inputs
    ordered: tuple[int, ...] = ()  # the places of inputs that must stay in their order
    banned: tuple[str, ...] = ()  # English words that no rule is to write


def first_options(inputs: Sequence[InputToken]) -> list[int]:
    """Where each input's options start among all, and then where the last one's end."""
    counts = (0 if each.options is None else len(each.options.features) for each in inputs)
    return list(accumulate(counts, initial=0))
