"""Lists every protected span or number that a translation loses, and any Chinese left in it.

python -m benchmarks.survival SET... [--model DIR]

The first check trusts the tokenizer. The second does not: each run of Latin letters must come
through, and each number in digits must be found again by value, as cn2an reads it.
"""

import argparse
import re
import unicodedata
from collections import Counter
from decimal import Decimal
from pathlib import Path

import cn2an
from benchmarks.common import job_of

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.text.quantities.numerals import MONTHS, SCALES
from tiaoxu.text.tokens import HAN_CHARACTER

DIGITS = r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?"


def values_in(english):
    found = {Decimal(number) for number, name in enumerate(MONTHS, 1) if name in english}
    for digits, scale in re.findall(rf"({DIGITS})(?: (\w+illion))?", english):
        found.update(Decimal(digits.replace(",", "")) * size for size in (1, SCALES.get(scale, 1)))
    for century, decade in re.findall(r"(\d\d)(\d0)s", english):
        found.update((Decimal(century) + 1, Decimal(decade)))
    return found | {Decimal(part) for part in re.findall(r"\d+", english)}


def lost_values(chinese, english):
    kept = values_in(english)
    amounts = re.findall(rf"({DIGITS}) ?[多余]?([百千]?万?亿?)((?<=万)\d{{4}})?", chinese)
    for digits, scale, rest in amounts:
        scale = "" if re.search(f"{digits} ?(千[克米瓦卡]|百分)", chinese) else scale
        value = Decimal(digits.replace(",", "")) * int(cn2an.cn2an(f"一{scale}", "normal"))
        if value + int(rest or 0) not in kept:
            yield digits + scale + rest


def problems(job, chinese):
    english = job.translate(chinese)
    tokens = [token for sentence in job.sentences(chinese) for token in sentence.tokens]
    spans = Counter(token.literal for token in tokens if token.kind in ("protected", "verbatim"))
    quantities = (token.literal.lower() for token in tokens if token.kind == "number")
    # "thousands" may end a clause.
    numbers = Counter(text.removesuffix(" of") for text in quantities)
    yield from (("span", span) for span, count in spans.items() if english.count(span) < count)
    yield from (
        ("number", text) for text, count in numbers.items() if english.lower().count(text) < count
    )
    plain, plain_english = (unicodedata.normalize("NFKC", text) for text in (chinese, english))
    yield from (
        ("letters", run) for run in re.findall("[A-Za-z]+", plain) if run not in plain_english
    )
    yield from (("value", number) for number in lost_values(plain, plain_english))
    for span in sorted(spans, key=len, reverse=True):
        english = english.replace(span, "")
    yield from (("Chinese", character) for character in HAN_CHARACTER.findall(english))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    job = job_of(LoadedModel(arguments.model))
    totals = Counter()
    for path in arguments.sets:
        for chinese, _ in read_test_pairs(path):
            totals["lines"] += 1
            for kind, what in problems(job, chinese):
                totals[kind] += 1
                print(f"{path.stem}: {kind} {what!r}: {chinese} -> {job.translate(chinese)}")
    print(dict(totals))


if __name__ == "__main__":
    main()
