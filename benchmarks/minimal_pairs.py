"""Translates pairs of sentences that differ in one negation, bound, sign or scale.

python -m benchmarks.minimal_pairs DICTIONARY [--pairs N] [--seed N] [--model DIR] [--decoder NAME]

The words are drawn from the dictionary, and so are the negators and bounds, by their glosses. A
pair is right if one translation has the difference and the other does not. The judging shares
nothing with the product's own check.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

import cn2an
import rjieba

from tiaoxu import Translator
from tiaoxu.formats.pairs import read_pairs

NOT = r"\b(?:no|not|never|cannot|without|none|nothing|nobody|neither|unable)\b|n't"
NEGATIVE = re.compile(
    rf"{NOT}|\b(?:prohibit|forbid|ban(?:s|ned)?\b|fail|refrain|avoid|pending|yet to"
    r"|un(?!der|i)|non|dis[al]|i[mnl](?:possib|appropri|capab|advis|conven|legal))|less\b"
)
NEGATORS = re.compile(
    r"(?:(?:do|did|does|must|should|may|need|will|can|have|be) )?not(?: yet| allowed| permitted)?"
    r"|don't|cannot|never|no longer|(?:be )?unable to|(?:strictly )?(?:prohibit|forbid)"
)
MORE = r"\b(?:over|above|more|exceed\w*|beyond|greater|higher|surpass\w*|upwards?|plus)\b"
LESS = r"\b(?:under|below|less|fewer|lower|within|short of|inferior)\b"
# The glosses of each side's bounds, and English that gives that side.
BOUNDS = {
    "lower": (
        re.compile("at least|more than|exceed|greater than|not less than|no less than|or more"),
        re.compile(rf"at least|minimum|(?:{NOT}).*{LESS}|^(?!.*(?:{NOT})).*{MORE}"),
    ),
    "upper": (
        re.compile("at most|less than|lower than|fewer than|not exceed|no more than|within"),
        re.compile(rf"most\b|at best|up to|maximum|(?:{NOT}).*{MORE}|^(?!.*(?:{NOT})).*{LESS}"),
    ),
}
SUBJECTS = ["", "我", "我们", "他", "她", "他们", "你", "用户", "这家公司", "学生"]
UNITS = ["个", "人", "吨", "米", "公里", "公斤", "元", "美元", "天", "小时", "次", "台"]
SCALES = {"千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8, "万亿": 12}
ENGLISH_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}


class Words:
    """The dictionary's words that the segmenter lists too, which leaves out the archaic ones."""

    def __init__(self, path):
        glosses = defaultdict(list)
        for chinese, english in read_pairs(path):
            if 2 <= len(chinese) <= 3 and rjieba.has_word(chinese):
                glosses[chinese].append(english.lower())
        self.negators = [w for w, each in glosses.items() if NEGATORS.fullmatch(each[0])]
        self.negators += ["不", "没", "别", "未"]
        self.bounds = [
            (word, side)
            for word, each in glosses.items()
            for side, (pattern, _) in BOUNDS.items()
            if pattern.fullmatch(each[0])
        ]
        # A word that is itself negative, or a bound, would leave nothing to judge by.
        loaded = re.compile("|".join([NEGATIVE.pattern, MORE, LESS, r"\d|most|least"]))
        by_tag = defaultdict(list)
        for word, each in glosses.items():
            if not loaded.search(" ".join(each)) and not re.search("[不没未无非别莫否]", word):
                by_tag[rjieba.tag(word, False)[0][1]].append(word)
        self.verbs = by_tag["v"]
        self.nouns = by_tag["n"]


def values_in(english):
    found = re.findall(r"(\d[\d,]*(?:\.\d+)?)(?: (\w+))?", english)
    return {
        Decimal(digits.replace(",", "")) * 10 ** ENGLISH_SCALES.get(scale, 0)
        for digits, scale in found
    }


def numeral(chance, value):
    return chance.choice([str(value), cn2an.an2cn(value)])


def negation(chance, words):
    subject = chance.choice(SUBJECTS)
    rest = chance.choice(words.verbs) + chance.choice(["", chance.choice(words.nouns)]) + "。"
    marked = subject + chance.choice(words.negators) + rest
    return (
        marked,
        subject + rest,
        lambda has, lacks: NEGATIVE.search(has) and not re.search(NOT, lacks),
    )


def bound(chance, words):
    word, side = chance.choice(words.bounds)
    value = chance.randint(11, 999)
    amount = numeral(chance, value) + chance.choice(UNITS)
    frame = chance.choice(words.nouns) + chance.choice(["有", "需要", ""]) + "{}。"
    marked = amount + word if word[0] in "以之" else word + amount
    said = BOUNDS[side][1]

    def judge(has, lacks):
        return said.search(has) and value in values_in(has) and not said.search(lacks)

    return frame.format(marked), frame.format(amount), judge


def sign(chance, words):
    word, english = chance.choice([("负", "-"), ("零下", "-"), ("正负", "±")])
    value = chance.randint(11, 999)
    amount = numeral(chance, value) + ("度" if word == "零下" else chance.choice(UNITS[2:8]))
    frame = chance.choice(words.nouns) + chance.choice(["是", "为", "达到"]) + "{}。"
    signed = re.compile(rf"{english}\$?{value}\b")
    return (
        frame.format(word + amount),
        frame.format(amount),
        lambda has, lacks: (
            signed.search(has) and value in values_in(lacks) and not signed.search(lacks)
        ),
    )


def scale(chance, words):
    word, power = chance.choice([*SCALES.items()])
    value = chance.randint(11, 99)
    digits = numeral(chance, value) if word in "万亿" else str(value)
    verb = chance.choice(SUBJECTS) + chance.choice(words.verbs) + "了"
    frame = chance.choice([verb, chance.choice(words.nouns) + "有"]) + "{}"
    frame += chance.choice([unit for unit in UNITS if unit != "米"]) + "。"  # 千米 is a unit
    return (
        frame.format(digits + word),
        frame.format(digits),
        lambda has, lacks: value * 10**power in values_in(has) and value in values_in(lacks),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path)
    parser.add_argument("--pairs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--decoder")
    arguments = parser.parse_args()
    words = Words(arguments.dictionary)
    chance = random.Random(arguments.seed)
    translator = Translator(arguments.model, cache=False)
    kinds = [negation, bound, sign, scale]
    right = Counter()
    for number in range(arguments.pairs):
        kind = kinds[number % len(kinds)]
        *pair, judge = kind(chance, words)
        english = translator.translate(pair, decoder=arguments.decoder)
        if judge(*(each.lower() for each in english)):
            right[kind.__name__] += 1
        else:
            print(kind.__name__, *pair, *english, sep="\t")
    print(f"{len(words.negators)} negators, {len(words.bounds)} bounds; right: {dict(right)}")
    print(f"{right.total() / arguments.pairs:.2%} of {arguments.pairs} pairs")


if __name__ == "__main__":
    main()
