"""Takes half of a corpus as a translation memory, and looks the other half up in it.

python -m benchmarks.near_matches [--show] CORPUS...

A near match differs from a remembered sentence only in numbers or placeholders. `--show` prints
those whose digits are not the reference's.
"""

import argparse
import random
import re
from pathlib import Path

from benchmarks.common import SCORER, row

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.job import Job
from tiaoxu.options import Options
from tiaoxu.text.memory import Memory, Recall, entry_of, memory_key


def digits(text):
    return re.findall(r"\d+", text.replace(",", ""))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    model = LoadedModel()
    rules = Job.create(model, Options())
    row("corpus", "looked up", "exact", "near", "with the reference's digits", "BLEU", "by rules")
    for path in arguments.corpora:
        pairs = read_test_pairs(path)
        random.Random(0).shuffle(pairs)
        memory = Memory(dict(entry_of(*pair) for pair in pairs[::2]))
        recall = Recall([memory], [], model.bundle.manifest.text.segmentation)
        asked = pairs[1::2]
        new = [pair for pair in asked if not memory.get(memory_key(pair[0]))]
        near = [(*pair, english) for pair in new if (english := recall.english(pair[0]))]
        others = [each for each in near if digits(each[1]) != digits(each[2])]
        references = [[reference for _, reference, _ in near]]
        outputs = [each[2] for each in near], [rules.translate(each[0]) for each in near]
        scores = (SCORER.corpus_score(each, references).score for each in outputs if near)
        row(
            path.name,
            len(asked),
            len(asked) - len(new),
            len(near),
            len(near) - len(others),
            *scores,
        )
        for each in others if arguments.show else ():
            print(*each, sep="\n    ")


if __name__ == "__main__":
    main()
