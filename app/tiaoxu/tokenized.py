"""Tokens in, tokens out, as Moses does it: no text handling and no clause split."""

from itertools import groupby

from tiaoxu.system import Result, System


def search_line(system: System, line: str, beam: int | None, count: int = 1) -> Result:
    units = [system.token_unit(place, word) for place, word in enumerate(line.split())]
    return Result.of(system.search(units, beam, count), system, units)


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
