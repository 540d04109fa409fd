"""A small made-up language pair with reordering, numbers and names, and random language models."""

import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.registry import format_of
from tiaoxu.formats.translating import File, FileTranslation
from tiaoxu.grammar.vocabulary import TARGET_RESERVED, Vocabulary
from tiaoxu.job import Job
from tiaoxu.lm.arpa import write_arpa
from tiaoxu.model.manifest import SystemName
from tiaoxu.network.shape import Shape
from tiaoxu.options import Options
from tiaoxu.training.models import ngrams
from tiaoxu.training.recipe import Recipe
from tiaoxu.util.arrays import offsets

MODELS = Path(__file__).with_name("models")
FROZEN = MODELS / "frozen"
TIAOXU = (sys.executable, "-m", "tiaoxu")

PEOPLE = {
    "老师": "teacher",
    "医生": "doctor",
    "学生": "student",
    "司机": "driver",
    "律师": "lawyer",
}
THINGS = {
    "苹果": "apples",
    "汽车": "cars",
    "电脑": "computers",
    "杂志": "magazines",
    "椅子": "chairs",
}
VERBS = {"喜欢": "like", "需要": "need", "购买": "buy", "寻找": "seek"}
PLACES = {"北京": "Beijing", "上海": "Shanghai", "伦敦": "London", "纽约": "New York"}


def _clause(rng):
    (person, who), (thing, what), (verb, does), (place, where) = (
        rng.choice(list(words.items())) for words in (PEOPLE, THINGS, VERBS, PLACES)
    )
    number, name = rng.randint(2, 900), rng.choice(["USB", "Acme", "XK-7"])
    return rng.choice(
        [
            (f"{person}{verb}{thing}", f"the {who} {does}s {what}"),
            (f"{person}不{verb}{thing}", f"the {who} does not {does} {what}"),
            (f"{person}在{place}{verb}{thing}", f"the {who} {does}s {what} in {where}"),
            (f"{person}{verb} {number} {thing}", f"the {who} {does}s {number} {what}"),
            (
                f"{place}的{person}{verb}{name}{thing}",
                f"the {who} from {where} {does}s {name} {what}",
            ),
        ]
    )


def pairs(count, seed):
    rng, found = random.Random(seed), {}
    while len(found) < count:
        chinese, english = zip(*(_clause(rng) for _ in range(rng.choice([1, 1, 2]))), strict=True)
        found["，".join(chinese) + "。"] = "T" + ", ".join(english)[1:] + "."
    return list(found.items())


def odd_trees(some_pairs):
    """For clauses with a place. Their tags are ones that no real parser would give."""
    return "".join(
        f"(IP (CC {c[:2]}) (VP (PP (P 在) (OD {c[3:5]})) (VP (VV {c[5:7]}) (NN {c[7:9]}))) (PU 。))\n"
        for c, _ in some_pairs
    )


def write_pairs(path, some_pairs):
    path.write_text("".join(f"{zh}\t{en}\n" for zh, en in some_pairs), "utf-8")
    return path


def plain(corpus, **options):
    """The recipe that is quickest to train."""
    return Recipe(corpora=[corpus], systems=[SystemName("hiero", "none")], **options)


@contextmanager
def small_networks():
    """Translation networks that learn this language in seconds."""
    shape = Shape(size=64, inner=128, encoders=2, decoders=1)
    quick = {"SHAPE": shape, "_REVERSE_SHAPE": shape, "_RATE": 0.01, "_REVERSE_RATE": 0.01}
    with (
        patch.multiple("tiaoxu.training.network.course", _MOST_PASSES=20, **quick),
        patch.dict("tiaoxu.training.network.fitting._ROWS", cpu=4),
    ):
        yield


PLAIN = ("--decoders", "hiero", "--reordering", "none")


def system_of(folder, decoder=None, reordering=None):
    model = LoadedModel(folder)
    return model.system(model.choose(decoder, reordering))


def nodes(node):
    return [node, *(inner for child in node["children"] for inner in nodes(child))]


def random_levels(seed, words, sentences=60):
    """Counts over a skewed random text, so that some n-grams of every order are missing."""
    rng = np.random.default_rng(seed)
    vocabulary = Vocabulary([*TARGET_RESERVED, *words])
    lengths = rng.integers(1, 8, sentences)
    shares = 1 / np.arange(1, len(words) + 1)
    text = 2 + rng.choice(len(words), lengths.sum(), p=shares / shares.sum()).astype(np.int32)
    return ngrams.estimate(text, offsets(lengths), len(vocabulary)), vocabulary


def random_arpa(path, seed, words, order=4):
    levels, vocabulary = random_levels(seed, words)
    write_arpa(path, ngrams.as_ngrams(levels[:order]), vocabulary)
    return path


def spelt(text):
    """With a sentence for each 甲, and its English for each <E>."""
    return text.replace("甲", "老师喜欢苹果。").replace("<E>", "The teacher likes apples.")


class Files:
    def __init__(self, model):
        self._model = LoadedModel(model)

    def translate(self, name, content, existing=None, glossary=None):
        """Text gives text, and bytes give bytes."""
        if isinstance(content, str):
            old = existing and existing.encode()
            return self.translate(name, content.encode(), old, glossary).decode()
        path = Path(name)
        old = None if existing is None else File(Path(f"old{path.suffix}"), existing)
        file = FileTranslation(File(path, content), format_of(path), existing=old)
        job = Job.create(self._model, Options(glossary=glossary), reviewing=True)
        return file.content([job.pieces(segment) for segment in file.segments])


def command(*arguments, stdin=b""):
    done = subprocess.run(
        [*TIAOXU, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        timeout=600,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()
