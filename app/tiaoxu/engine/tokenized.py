"""Tokens in, tokens out, as Moses does it: no text handling and no clause split."""

from itertools import groupby

import numpy as np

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

_RERANKED = 100  # however many are asked for, so that the best is always the same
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
    searched = _RERANKED if system.features.reranks else count
    found = system.search(inputs, options, Constraints(), searched, Cancellation())
    if len(found.scores) > count:
        found = found.select(np.arange(count))
    return NBest(found, system, inputs, options, Constraints())


def words_of(nbest: NBest, rank: int = 0) -> str:
    """One derivation's target tokens."""
    return " ".join(word.text for word in nbest.tree(rank).words())


def n_best_lines(number: int, nbest: NBest) -> list[str]:
    """Moses's `id ||| text ||| features ||| score`. `TM0.1` and `TM0.2` print as `TM0=`."""
    lines = []
    for rank, values in enumerate(nbest.features.tolist()):
        named = zip(nbest.system.feature_names, values, strict=True)
        features = " ".join(
            f"{name}= {' '.join(f'{value:.7g}' for _, value in group)}"
            for name, group in groupby(named, lambda pair: pair[0].rsplit(".", 1)[0])
        )
        score = nbest.found.scores[rank]
        lines.append(f"{number} ||| {words_of(nbest, rank)} ||| {features} ||| {score:.8g}")
    return lines
