"""How often a foreign name that the rules lack is spelt as the reference has it.

python -m benchmarks.names SET... [--model DIR]
"""

import argparse
from pathlib import Path

from benchmarks.common import job_of, row

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.text import names
from tiaoxu.text.tokens import TokenKind


def spelt_names(job, pairs):
    """Each distinct one, with its spelling and a reference."""
    return {
        token.word: (token.literal, reference.lower())
        for chinese, reference in pairs
        for sentence in job.sentences(chinese)
        for token in sentence.tokens
        if token.kind == TokenKind.ROMANISED
        and len(token.word) > 2
        and names.is_foreign(token.word)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    pairs = [pair for path in arguments.sets for pair in read_test_pairs(path)]
    found = spelt_names(job_of(LoadedModel(arguments.model)), pairs).items()
    row("names", "right as spelt", "right in pinyin")
    row(
        len(found),
        sum(spelling.lower() in reference for _, (spelling, reference) in found),
        sum("".join(names.syllables(word)) in reference for word, (_, reference) in found),
    )


if __name__ == "__main__":
    main()
