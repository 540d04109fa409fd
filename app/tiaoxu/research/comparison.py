"""Several systems' translations of one test set, with sacreBLEU's paired bootstrap."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest

METRICS = {"bleu": "BLEU", "chrf": "chrF"}


class Output(NamedTuple):
    """What one system wrote. Of a file, only the lines are known."""

    name: str
    lines: list[str]
    words_per_second: int | None = None
    signature: str | None = None


class Estimate(TypedDict):
    """A score, half the width of its 95% interval, and the p-value against the baseline."""

    score: float
    interval: float
    p: float | None


class Scored(TypedDict):
    """One system."""

    name: str
    metrics: dict[str, Estimate]
    words_per_second: int | None
    signature: str | None


class Comparison(TypedDict):
    """The first system is the baseline."""

    pairs: int
    systems: list[Scored]
    signatures: dict[str, str]


def _estimate(result: Any, baseline: Any) -> Estimate:
    p = result.p_value
    if p is not None:  # sacreBLEU calls no difference at all significant
        p = 1.0 if result.score == baseline.score else round(float(p), 4)
    return Estimate(score=round(result.score, 2), interval=round(float(result.ci), 2), p=p)


def compare_outputs(outputs: Sequence[Output], references: list[str], cased: bool) -> Comparison:
    """With 1,000 resamples, and a fixed seed."""
    logging.getLogger("sacrebleu").setLevel(logging.WARNING)
    metrics = {"bleu": BLEU(lowercase=not cased, force=True), "chrf": CHRF(lowercase=not cased)}
    named = [(each.name, each.lines) for each in outputs]
    signatures, results = PairedTest(named, metrics, [references], test_type="bs")()  # type: ignore[arg-type]
    columns = dict(zip(metrics, (results[name] for name in signatures), strict=True))
    systems = [
        Scored(
            name=output.name,
            metrics={name: _estimate(column[place], column[0]) for name, column in columns.items()},
            words_per_second=output.words_per_second,
            signature=output.signature,
        )
        for place, output in enumerate(outputs)
    ]
    named_signatures = dict(zip(metrics, map(str, signatures.values()), strict=True))
    return Comparison(pairs=len(references), systems=systems, signatures=named_signatures)


def table_of(comparison: Comparison) -> Iterator[str]:
    """Its lines, in columns."""
    rows = [["system", *(cell for name in METRICS.values() for cell in (name, "p")), "words/s"]]
    for system in comparison["systems"]:
        cells = [system["name"]]
        for each in system["metrics"].values():
            cells.append(f"{each['score']:.2f} ± {each['interval']:.2f}")
            cells.append("" if each["p"] is None else f"{each['p']:.3f}")
        rows.append([*cells, str(system["words_per_second"] or "")])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join(
            [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]
        ).rstrip()
