"""Tokens in, tokens out, as Moses does it: no text handling and no clause split."""

from itertools import groupby

import numpy as np

from tiaoxu.decoders.formalisms import Syntactic
from tiaoxu.errors import RequestError
from tiaoxu.result import Result
from tiaoxu.system import System
from tiaoxu.units import Manner

_RERANKED = 100  # however many are asked for, so that the best is always the same
_LONGEST_PARSED = 200


def search_line(
    system: System, line: str, beam: int | None, count: int = 1, parses: int = 1
) -> Result:
    units = [system.token_unit(place, word) for place, word in enumerate(line.split())]
    if isinstance(system.decoder, Syntactic) and len(units) > _LONGEST_PARSED:
        raise RequestError(f"a tokenized line passes this decoder's {_LONGEST_PARSED} tokens")
    manner = Manner(parses=parses)
    found = system.search(units, beam, _RERANKED if system.reranks else count, manner)
    if len(found.scores) > count:
        found = found.select(np.arange(count))
    return Result.of(found, system, units, manner)


def words_of(result: Result, choice: int = 0) -> str:
    return " ".join(word.text for word in result.node(choice).words())


def n_best_lines(number: int, result: Result) -> list[str]:
    """Moses's `id ||| text ||| features ||| score`. `TM0.1` and `TM0.2` print as `TM0=`."""
    lines = []
    for choice, values in enumerate(result.features.tolist()):
        named = zip(result.system.names, values, strict=True)
        features = " ".join(
            f"{name}= {' '.join(f'{value:.7g}' for _, value in group)}"
            for name, group in groupby(named, lambda pair: pair[0].rsplit(".", 1)[0])
        )
        score = result.found.scores[choice]
        lines.append(f"{number} ||| {words_of(result, choice)} ||| {features} ||| {score:.8g}")
    return lines
