"""Scores a model on a test set with sacreBLEU."""

import time
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from tiaoxu.engine.counts import Count
from tiaoxu.formats.pairs import Pair
from tiaoxu.job import Job


def timed_translations(job: Job, sources: list[str]) -> tuple[list[str], float, int]:
    """With the seconds that they took on one core, and the source words a second."""
    job.translate("你好，世界。")  # loads the kernels and dictionaries before the clock starts
    job.executor.counts.clear()
    start = time.perf_counter()
    translations = [str(job.translate(source)) for source in sources]
    seconds = time.perf_counter() - start
    return translations, seconds, round(job.executor.counts[Count.WORDS] / seconds)


def evaluate(job: Job, pairs: list[Pair]) -> dict[str, Any]:
    """BLEU and chrF with and without case, and the speed on one core."""
    sources, references = map(list, zip(*pairs, strict=True))
    translations, seconds, speed = timed_translations(job, sources)
    report: dict[str, Any] = {"pairs": len(pairs)}
    signatures = {}
    for suffix, lowercase in (("", True), ("_cased", False)):
        metrics = {"bleu": BLEU(lowercase=lowercase, force=True), "chrf": CHRF(lowercase=lowercase)}
        for name, metric in metrics.items():
            score: Any = metric.corpus_score(translations, [references])
            report[name + suffix] = round(score.score, 2)
            signatures[name + suffix] = str(metric.get_signature())
            if name == "bleu":
                report["length_ratio"] = round(score.ratio, 3)
    return report | {
        "seconds": round(seconds, 3),
        "words_per_second": speed,
        "signatures": {"translation": job.signature, **signatures},
    }
