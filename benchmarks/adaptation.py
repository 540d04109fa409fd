"""Adapts the bundled model to a corpus, and compares it with the base and with the corpus alone.

python -m benchmarks.adaptation CORPUS

A tenth of the pairs, at most 600, is held out. Of those, a pair is scored only if no training pair
has the same Chinese once digits and punctuation are ignored.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import bleu_scores, row, translate

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_test_pairs


def gist(chinese):
    return "".join(filter(str.isalpha, chinese))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    pairs = read_test_pairs(parser.parse_args().corpus)
    random.Random(0).shuffle(pairs)
    size = min(len(pairs) // 10, 600)
    seen = {gist(chinese) for chinese, _ in pairs[size:]}
    test = [[pair for pair in pairs[:size] if gist(pair[0]) not in seen]]
    print(f"{len(pairs) - size} pairs to train on, {len(test[0])} to score")
    row("base", bleu_scores(translate(LoadedModel(), test), test)[0])
    with tempfile.TemporaryDirectory() as name:
        own = Path(name, "own.tsv")
        own.write_text("".join(f"{zh}\t{en}\n" for zh, en in pairs[size:]), "utf-8")
        for title, options in (
            ("adapted", "--base bundled"),
            ("alone", "--decoders hiero --reordering neural"),
        ):
            model = Path(name, title)
            start = time.perf_counter()
            command = [sys.executable, "-m", "tiaoxu", "train", own, "-o", model, *options.split()]
            subprocess.run(command, check=True)
            seconds = time.perf_counter() - start
            row(
                title,
                bleu_scores(translate(LoadedModel(model), test), test)[0],
                f"{seconds:.0f} s",
            )


if __name__ == "__main__":
    main()
