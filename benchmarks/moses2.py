"""Score parity and speed beside Moses2, on one thread, with load time taken off.

python -m benchmarks.moses2 MOSES2_BINARY SYSTEM_FOLDER [--model DIR]

The folder holds moses.ini and the files that it names, input.zh, and moses2-1000.nbest. Last, the
bundled model translates the same sentences as raw text. Times and ratios are medians.
"""

import argparse
import re
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

from tiaoxu import Translator
from tiaoxu.engine.model import LoadedModel
from tiaoxu.engine.tokenized import search_line, words_of
from tiaoxu.options import SearchOptions
from tiaoxu.training.moses.importer import import_moses

BEAMS = (*range(40, 100, 2), *range(200, 700, 20), 800, 1000, 1500, 2000)
ROUNDS = 5


def read_n_best(path):
    rows = [line.split("|||") for line in path.read_text("utf-8").splitlines()]
    return [(row[1].strip(), float(row[3])) for row in rows]


def run_moses(binary, folder, pop_limit, scratch):
    options = ["-threads", "1", "-cube-pruning-pop-limit", str(pop_limit)]
    with (folder / "input.zh").open() as source:
        command = [binary, "-f", "moses.ini", *options, "-n-best-list", scratch / "best", "1"]
        log = subprocess.run(
            command, cwd=folder, stdin=source, capture_output=True, check=True
        ).stderr
    loaded, finished = (
        float(re.search(p, log)[1]) for p in (rb"Loaded : \[(.*?)\]", rb"took (\S+)")
    )
    return mean(score for _, score in read_n_best(scratch / "best")), finished - loaded


def run_ours(model, lines, beam):
    # Loaded afresh, so that nothing is warm from the last run.
    system, options = LoadedModel(model).resolve(SearchOptions(beam=beam))
    search_line(system, "", options)
    start = time.perf_counter()
    results = [search_line(system, line, options) for line in lines]
    best = [(words_of(result), float(result.found.scores[0])) for result in results]
    return best, time.perf_counter() - start


def run_raw(model, lines):
    translator = Translator(model, cache=False)
    translator.translate("欧阳鬻鑫說，他在2019年买了3本书。")
    start = time.perf_counter()
    raw = [re.sub(r"(?<![A-Za-z\d]) | (?![A-Za-z\d])", "", line) for line in lines]
    english = translator.translate(raw, quality="fast")
    return english, time.perf_counter() - start


def compare(moses, runs):
    """They take turns, since a shared host's speed changes from one minute to the next."""
    theirs, *ours = np.transpose(
        [[run()[1] for run in (moses, *runs.values())] for _ in range(ROUNDS)]
    )
    print(f"  Moses2: {np.median(theirs):.2f} s")
    for title, times in zip(runs, ours, strict=True):
        least, middle, most = np.quantile(theirs / times, [0, 0.5, 1])
        print(f"  {title}: {np.median(times):.2f} s; {middle:.1f}x ({least:.1f} to {most:.1f})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda text: Path(text).resolve())
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    lines = (arguments.folder / "input.zh").read_text("utf-8").splitlines()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        beams = list(BEAMS)
        import_moses(arguments.folder / "moses.ini", scratch / "model")
        for pop_limit in (50, 200):
            moses = partial(run_moses, arguments.binary, arguments.folder, pop_limit, scratch)
            goal, _ = moses()
            while True:
                best, _ = run_ours(scratch / "model", lines, beams[0])
                if (reached := mean(score for _, score in best)) >= goal or len(beams) == 1:
                    break
                beams.pop(0)
            print(f"pop limit {pop_limit}: {goal:.3f}; beam {beams[0]}: {reached:.3f}")
            runs = {"tokens": partial(run_ours, scratch / "model", lines, beams[0])}
            if pop_limit == 200:
                runs["raw text"] = partial(run_raw, arguments.model, lines)
            compare(moses, runs)
        ours, _ = run_ours(scratch / "model", lines, 2000)
    theirs = read_n_best(arguments.folder / "moses2-1000.nbest")
    same = sum(
        a[0] == b[0] and abs(a[1] - b[1]) <= 0.005 for a, b in zip(ours, theirs, strict=True)
    )
    ahead = mean(a[1] - b[1] for a, b in zip(ours, theirs, strict=True))
    print(f"beam 2000: {same} of {len(ours)} as at pop limit 1000; mean score {ahead:+.4f}")


if __name__ == "__main__":
    main()
