"""Counts the capitals inside sentences that a reference has in lower case, and the reverse.

python -m benchmarks.capitals SET... [--model DIR]
"""

import argparse
import re
from pathlib import Path

from tiaoxu import Translator
from tiaoxu.formats.pairs import read_test_pairs

WORD = re.compile(r"[A-Za-z]+(?:['-][A-Za-z]+)*")
INNER_WORD = re.compile(rf"(?<=[\w,] ){WORD.pattern}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    translator = Translator(arguments.model, cache=False)
    for path in arguments.sets:
        stray = missing = 0
        for chinese, reference in read_test_pairs(path):
            written = set(WORD.findall(reference))
            inner = set(INNER_WORD.findall(reference))
            for word in INNER_WORD.findall(translator.translate(chinese)):
                if word not in written:
                    stray += word.istitle() and word.lower() in written
                    missing += word.islower() and word.capitalize() in inner
        print(f"{path.stem}: {stray} stray capitals, {missing} missing")


if __name__ == "__main__":
    main()
