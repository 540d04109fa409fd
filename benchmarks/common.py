"""What the benchmarks that compare systems share."""

import time
from statistics import mean

from sacrebleu.metrics import BLEU

from tiaoxu.options import Options

SCORER = BLEU(lowercase=True, force=True)


def translate(translator, sets, **options):
    """Each set's translations, and the source words a second over all of them."""
    job = translator.prepare(Options(**options))
    job.translate("你好，我的世界。")
    job.search.counts.clear()
    start = time.process_time()
    outputs = [[str(job.translate(chinese)) for chinese, _ in pairs] for pairs in sets]
    return outputs, job.search.counts["words"] / (time.process_time() - start)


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
