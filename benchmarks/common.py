"""What the benchmarks that compare systems share."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

from sacrebleu.metrics import BLEU

from tiaoxu.engine.counts import Count
from tiaoxu.job import Job
from tiaoxu.options import Options
from tiaoxu.util.parallel import CORES

SCORER = BLEU(lowercase=True, force=True)
TURN = 50


def job_of(model, **options):
    """With no cache."""
    return Job.create(model, Options(**options))


def timed(work):
    start = time.perf_counter()
    outcome = work()
    return outcome, time.perf_counter() - start


def translate(model, sets, **options):
    """Each set's translations, on every core."""
    job = job_of(model, **options)
    with ThreadPoolExecutor(CORES) as threads:
        return [list(threads.map(job.translate, (zh for zh, _ in pairs))) for pairs in sets]


def speeds(jobs, warm_up, lines):
    """Source words a second on one core. The jobs take turns, so that all meet the same machine."""
    seconds = [0.0] * len(jobs)
    for job in jobs:
        for line in warm_up:  # other text, which brings the tables into memory
            job.translate(line)
        job.executor.counts.clear()
    for first in range(0, len(lines), TURN):
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            for line in lines[first : first + TURN]:
                job.translate(line)
            seconds[number] += time.perf_counter() - start
    return [
        round(job.executor.counts[Count.WORDS] / each)
        for job, each in zip(jobs, seconds, strict=True)
    ]


def bleu_scores(outputs, sets):
    """Of each set, and last their mean."""
    scores = [
        SCORER.corpus_score(lines, [[english for _, english in pairs]]).score
        for lines, pairs in zip(outputs, sets, strict=True)
    ]
    return [*scores, mean(scores)]


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )
