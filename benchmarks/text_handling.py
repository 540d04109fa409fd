"""The share of translation time outside the search, its growth with length, and the cache's gain.

python -m benchmarks.text_handling PAIRS [--model DIR]
"""

import argparse
import random
from pathlib import Path

from benchmarks.common import job_of, timed

from tiaoxu import Translator
from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.text.document import Sentence
from tiaoxu.text.rendering import render

PATTERNS = [
    *"的一万第点月年，。“（(){}[<&%$@#/\\.-_:1a'`*~ \n\0😀",
    *[
        "1,",
        "1.",
        "1:",
        "1-",
        "1万",
        "a.",
        "a@",
        "a/",
        "a(",
        "a b",
        "/中",
        "/a.",
        "%d",
        "{{",
        "{a",
        "${",
        "<a ",
        "<!--",
    ],
    *[
        "<b>好</b>",
        "</b>",
        "&a",
        "{a,plural,",
        "{a,select,b{好}}",
        "http://",
        "欧阳",
        "三点",
        "-1",
        "好。",
        "**好",
        "（好）",
    ],
]


def text_share(job, lines):
    parts, reading = timed(lambda: [part for line in lines for part in job.read(line)])
    sentences = [part for part in parts if isinstance(part, Sentence)]
    words = [nbest.tree(0).pieces() for nbest in job.executor.run(sentences)]
    pairs = zip(words, sentences, strict=True)
    _, writing = timed(
        lambda: [render(each, sentence.tokens, job.casing) for each, sentence in pairs]
    )
    _, whole = timed(lambda: [job.translate(line) for line in lines])
    print(f"text handling: {(reading + writing) / whole:.1%} of {whole:.2f} s")


def growth(model):
    rows = []
    for text_format in ("text", "html"):
        job = job_of(model, format=text_format, glossary={"的的": "x"})
        for pattern in PATTERNS:
            texts = ("好" + pattern * (size // len(pattern)) for size in (25_000, 100_000))
            short, long = (
                timed(lambda text=text, job=job: list(job.read(text)))[1] for text in texts
            )
            rows.append((long, long / short, text_format, pattern))
    print("slowest on 100,000 characters: {:.2f} s, {:.1f}x a quarter ({} {!r})".format(*max(rows)))
    steepest = max((row for row in rows if row[0] > 0.05), key=lambda row: row[1])
    print("steepest: {:.2f} s, {:.1f}x a quarter ({} {!r})".format(*steepest))


def cache_gain(model, lines):
    """Each sentence again with its clauses in a new order: the join is new, the clauses known."""
    rng = random.Random(0)
    cached = Translator(model)
    cold = 0.0
    warm = 0.0
    for line in lines:
        *clauses, last = line.split("，")
        if len(clauses) > 1 and not set(line[:-1]) & set("。（“《"):
            shift = rng.randrange(1, len(clauses))
            other = "，".join([*clauses[shift:], *clauses[:shift], last])
            cold += timed(lambda line=line: cached.translate(line))[1]
            warm += timed(lambda other=other: cached.translate(other))[1]
    print(f"a new sentence of known clauses: {cold / warm:.1f}x as fast as cold")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    lines = [chinese for chinese, _ in read_test_pairs(arguments.pairs)]
    model = LoadedModel(arguments.model)
    job = job_of(model)
    job.translate("欧阳鬻鑫来了。")
    text_share(job, lines)
    cache_gain(arguments.model, lines)
    growth(model)


if __name__ == "__main__":
    main()
