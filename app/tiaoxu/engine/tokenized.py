"""Tokens in, tokens out, as Moses does it: no text handling and no clause split."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from tiaoxu.decoders.glue import OPTION_GRAMMAR
from tiaoxu.decoders.syntactic import SyntacticDecoder
from tiaoxu.engine.derivation import Node, Origin
from tiaoxu.engine.inputs import Constraints, InputToken
from tiaoxu.engine.nbest import NBest
from tiaoxu.engine.system import System
from tiaoxu.errors import LimitError
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY
from tiaoxu.options import SearchOptions
from tiaoxu.text.tokens import Word
from tiaoxu.util.cancellation import Cancellation

_RERANKED = 100  # the best is the best of these, however many are asked for
_ROUNDING = 1e-6
_LONGEST_PARSED = 200


def input_token(system: System, place: int, word: str) -> InputToken:
    """A token as Moses treats it: copied if it has no one-word rule."""
    number = system.bundle.source.ids.get(word, OUT_OF_VOCABULARY)
    if system.known_word(word) != OUT_OF_VOCABULARY:
        return InputToken(place, place + 1, number, text=word)
    copy = Node(place, place + 1, Origin.UNKNOWN, [Word(word, (place,), verbatim=True)])
    return InputToken(place, place + 1, number, system.fixed_option(copy, [word]), text=word)


def search_line(system: System, line: str, options: SearchOptions, count: int = 1) -> NBest:
    """The best `count` derivations of a line, in one search."""
    inputs = [input_token(system, place, word) for place, word in enumerate(line.split())]
    if isinstance(system.decoder, SyntacticDecoder) and len(inputs) > _LONGEST_PARSED:
        raise LimitError(f"a tokenized line passes this decoder's {_LONGEST_PARSED} tokens")
    reranks = system.features.reranks
    found = system.search(
        inputs, options, Constraints(), _RERANKED if reranks else count, Cancellation()
    )
    if reranks and count > _RERANKED:
        longer = system.search(inputs, options, Constraints(), 2 * count, Cancellation())
        found = longer.select(np.flatnonzero(longer.scores <= found.scores[0] + _ROUNDING))
    if len(found.scores) > count:
        found = found.select(np.arange(count))
    return NBest(found, system, inputs, options, Constraints())


def words_of(nbest: NBest, rank: int = 0) -> str:
    """One derivation's target tokens."""
    steps = nbest.found.steps_of(rank)
    copies = steps[steps["grammar"] == OPTION_GRAMMAR]
    copied = dict(zip(copies["first_word"].tolist(), copies["start"].tolist(), strict=True))
    vocabulary = nbest.system.bundle.target.words
    return " ".join(
        nbest.inputs[copied[place]].text if place in copied else vocabulary[symbol]
        for place, symbol in enumerate(nbest.found.words_of(rank).tolist())
    )


def named_values(features: Iterable[tuple[str, float]]) -> str:
    """As Moses writes features: `TM0.1` and `TM0.2` become `TM0=` with two values."""
    return " ".join(
        f"{name}= {' '.join(f'{value:.7g}' for _, value in group)}"
        for name, group in groupby(features, lambda pair: pair[0].rsplit(".", 1)[0])
    )


def n_best_line(number: int, text: str, features: Iterable[tuple[str, float]], score: float) -> str:
    """Moses's `id ||| text ||| features ||| score`."""
    text = text.replace("|||", "&#124;" * 3)
    return f"{number} ||| {text} ||| {named_values(features)} ||| {score:.8g}"


def n_best_lines(number: int, nbest: NBest) -> list[str]:
    """One for each derivation."""
    names = nbest.system.feature_names
    return [
        n_best_line(number, words_of(nbest, rank), zip(names, values, strict=True), score)
        for rank, (values, score) in enumerate(
            zip(nbest.features.tolist(), nbest.scores, strict=True)
        )
    ]
