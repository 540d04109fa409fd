"""Adapts the bundled model to a corpus, and compares it with the base and with the corpus alone.

python -m benchmarks.adaptation CORPUS

A tenth of the pairs, at most 600, is held out. Of those, a pair is scored only if no training pair
has the same Chinese once digits and punctuation are ignored.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.common import bleu_scores, row, timed, translate

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.model.bundle import bundled_model


def gist(chinese):
    return "".join(filter(str.isalpha, chinese))


def size_of(model):
    return f"{sum(path.stat().st_size for path in model.rglob('*') if path.is_file()) / 1e6:.1f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    pairs = read_test_pairs(parser.parse_args().corpus)
    random.Random(0).shuffle(pairs)
    size = min(len(pairs) // 10, 600)
    seen = {gist(chinese) for chinese, _ in pairs[size:]}
    test = [[pair for pair in pairs[:size] if gist(pair[0]) not in seen]]
    print(f"{len(pairs) - size} pairs to train on, {len(test[0])} to score")
    row("base", bleu_scores(translate(LoadedModel(), test), test)[0], size_of(bundled_model()))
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
            with patch.dict(os.environ, TIAOXU_CACHE_DIR=name):  # leaves no unpacked copy
                loaded, loading = timed(lambda model=model: LoadedModel(model))
            row(
                title,
                bleu_scores(translate(loaded, test), test)[0],
                size_of(model),
                f"{seconds:.0f} s to train",
                f"{loading:.0f} s to load",
            )


if __name__ == "__main__":
    main()
