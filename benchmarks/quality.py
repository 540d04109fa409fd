"""Case-insensitive BLEU and chrF on each set, their means, and the speed.

python -m benchmarks.quality SET... [--model DIR] [--beam N] [--quality fast] [--without FILE]
"""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks.common import job_of

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.training.tuning.evaluation import evaluate

LINE = (
    "BLEU {bleu} ({bleu_cased} cased), chrF {chrf}, length {length_ratio}, "
    "{words_per_second} words/s"
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--beam", type=int)
    parser.add_argument("--quality", default="best")
    parser.add_argument("--without", type=Path, help="pairs to leave out, such as the tuning set")
    arguments = parser.parse_args()
    job = job_of(LoadedModel(arguments.model), beam=arguments.beam, quality=arguments.quality)
    left_out = set(read_test_pairs(arguments.without)) if arguments.without else set()
    reports = []
    for path in arguments.sets:
        reports.append(evaluate(job, [p for p in read_test_pairs(path) if p not in left_out]))
        print(f"{path.stem}: {LINE.format(**reports[-1])}")
    means = (
        mean(report[name] for report in reports) for name in ("bleu", "chrf", "words_per_second")
    )
    print("mean: BLEU {:.2f}, chrF {:.2f}, {:.0f} words/s".format(*means))


if __name__ == "__main__":
    main()
