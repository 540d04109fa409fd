"""A model of the papers' own examples, with their trees and their links, beside the toy language."""

import itertools
from dataclasses import replace
from unittest.mock import patch

import numpy as np

import toy
from tiaoxu.decoders.specs import SYSTEMS
from tiaoxu.training import pipeline
from tiaoxu.training.data.alignment import Links
from tiaoxu.training.recipe import Recipe
from tiaoxu.util.arrays import offsets

# Each has its Chinese as word/tag/head, where the root's head is 0, and its English.
WORLD_CUP = (
    "今年/NT/3 足球/NN/3 世界杯/NR/7 在/P/5 南非/NR/7 成功/AD/7 举行/VV/0",
    "this year soccer World Cup was held successfully in South Africa",
)
BUSH = "布什/NR/4 与/P/3 沙龙/NR/4 举行/VV/0 了/AS/4 会谈/NN/4", "Bush held a talk with Sharon"
BOLIVIA = (
    "玻利维亚/NR/2 举行/VV/0 总统/NN/6 与/CC/5 国会/NN/3 选举/NN/2",
    "Bolivia held presidential and parliament elections",
)
EXAMPLES = (WORLD_CUP, BUSH, BOLIVIA)
GLOSSES = {
    "今年": "this year",
    "足球": "soccer",
    "世界杯": "world cup",
    "在": "in",
    "南非": "south africa",
    "成功": "successfully",
    "举行": "was held",
    "布什": "bush",
    "与": "with and",
    "沙龙": "sharon",
    "会谈": "talk",
    "玻利维亚": "bolivia",
    "总统": "presidential",
    "国会": "parliament",
    "选举": "elections",
    "的": "from",
    "不": "does not",
    "。": ".",
    **toy.PEOPLE,
    **toy.THINGS,
    **{chinese: english.lower() for chinese, english in toy.PLACES.items()},
    **{chinese: f"{english} {english}s" for chinese, english in toy.VERBS.items()},
}
_UNIVERSAL = {"NT": "NOUN", "NN": "NOUN", "NR": "PROPN", "PN": "PRON", "P": "ADP", "AD": "ADV"}
_UNIVERSAL |= {"VV": "VERB", "AS": "AUX", "CC": "CCONJ"}


def rows(parsed):
    return [each.split("/") for each in parsed.split()]


def text(parsed):
    return "".join(word for word, _, _ in rows(parsed))


def conllu(parsed):
    return "".join(
        f"{n}\t{word}\t_\t{_UNIVERSAL[tag]}\t{tag}\t_\t{head}\tdep\t_\t_\n"
        for n, (word, tag, head) in enumerate(rows(parsed), 1)
    )


def _align(corpus, source_words, target_words, scratch, known):
    """By the glosses, which gives the same model on every run."""
    links = []
    for pair in range(corpus.pairs):
        source = corpus.source[slice(*corpus.source_starts[pair : pair + 2])]
        target = corpus.target[slice(*corpus.target_starts[pair : pair + 2])]
        places = itertools.product(enumerate(source), enumerate(target))
        links.append(
            [
                (i, j)
                for (i, chinese), (j, english) in places
                if target_words[english] in GLOSSES.get(word := source_words[chinese], word).split()
            ]
        )
    flat = np.array([link for own in links for link in own], np.uint8).T.copy()
    return Links(offsets([len(own) for own in links], np.int64), *flat)


def train(folder, **options):
    """Too few pairs to tune on, so its weights are the starting ones."""
    simple = [pair for pair in toy.pairs(500, seed=4) if "，" not in pair[0]]
    pairs = [*simple, *((text(parsed), english) for parsed, english in EXAMPLES)]
    (folder / "trees.conllu").write_text("\n".join(conllu(parsed) for parsed, _ in EXAMPLES))
    recipe = Recipe(
        corpora=[toy.write_pairs(folder / "pairs.tsv", pairs)],
        trees=[folder / "trees.conllu"],
        systems=[each for each in SYSTEMS if each.reordering != "neural"],
    )
    recipe = replace(recipe, **options)
    with patch("tiaoxu.training.data.alignment.align", _align):
        pipeline.train(recipe, folder / "model")
    return folder / "model"
