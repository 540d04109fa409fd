"""Score parity and speed beside Moses2, on one thread, with load time taken off.

python -m benchmarks.moses2 MOSES2_BINARY SYSTEM_FOLDER [--model DIR]

The folder holds moses.ini and the files that it names, input.zh, and moses2-1000.nbest. Last, the
bundled model translates the same sentences as raw text. Each time is the best of three.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import mean

from tiaoxu import Translator
from tiaoxu.engine.model import LoadedModel
from tiaoxu.engine.tokenized import search_line, words_of
from tiaoxu.options import SearchOptions
from tiaoxu.training.moses.importer import import_moses

BEAMS = (*range(40, 100, 2), *range(200, 700, 20), 800, 1000, 1500, 2000)
REPEATS = 3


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
    translator.translate(raw, quality="fast")
    return time.perf_counter() - start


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
            goal, their_time = min(
                run_moses(arguments.binary, arguments.folder, pop_limit, scratch)
                for _ in range(REPEATS)
            )
            while True:
                best, our_time = run_ours(scratch / "model", lines, beams[0])
                if (reached := mean(score for _, score in best)) >= goal or len(beams) == 1:
                    break
                beams.pop(0)
            our_time = min(
                our_time,
                *(run_ours(scratch / "model", lines, beams[0])[1] for _ in range(1, REPEATS)),
            )
            print(
                f"pop limit {pop_limit}: {goal:.3f} in {their_time:.2f} s; "
                f"beam {beams[0]}: {reached:.3f} in {our_time:.2f} s; {their_time / our_time:.1f}x"
            )
        raw = min(run_raw(arguments.model, lines) for _ in range(REPEATS))
        print(f"raw text at default settings: {raw:.2f} s; {their_time / raw:.1f}x")
        ours, _ = run_ours(scratch / "model", lines, 2000)
    theirs = read_n_best(arguments.folder / "moses2-1000.nbest")
    same = sum(
        a[0] == b[0] and abs(a[1] - b[1]) <= 0.005 for a, b in zip(ours, theirs, strict=True)
    )
    ahead = mean(a[1] - b[1] for a, b in zip(ours, theirs, strict=True))
    print(f"beam 2000: {same} of {len(ours)} as at pop limit 1000; mean score {ahead:+.4f}")


if __name__ == "__main__":
    main()
