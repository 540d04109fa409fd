"""What training makes of its files before it extracts rules: glosses, weights and casing."""

import numpy as np
import pytest

import toy
from tiaoxu import Translator
from tiaoxu.training.data.glosses import translations
from tiaoxu.training.data.weighting import file_weights


@pytest.mark.parametrize(
    ("chinese", "gloss", "expected"),
    [
        ("斑马", "zebra", ["zebra"]),
        ("雪豹", "snow leopard or ounce", ["snow leopard"]),
        ("空运", "sky or air transport", ["air transport"]),
        ("修补", "mend or patch", ["mend", "patch"]),
        ("迟早", "sooner or later", ["sooner or later"]),
        ("茶或水", "tea or water", ["tea or water"]),
        ("春田", "Springfield, Oregon", ["Springfield"]),
        ("随机存储器", "random access memory, RAM", ["random access memory"]),
        ("得失相当", "win some, lose some", ["win some, lose some"]),
        ("洗脸", "wash one's face", ["wash the face"]),
        ("某某市", "Moumou county-level city in Hebei", ["Moumou"]),
    ],
)
def test_a_gloss_gives_its_translations(chinese, gloss, expected):
    assert translations(chinese, gloss) == expected


def test_files_like_the_tuning_text_count_for_more():
    rng = np.random.default_rng(0)
    files = np.repeat([0, 1, 2], 30_000)
    words = rng.integers(0, 100, len(files)) + 100 * files
    sample = np.concatenate([rng.integers(0, 100, 600), rng.integers(100, 200, 300)])
    weights = file_weights(words, files, [sample], 3)
    assert weights[0] / weights[1] == pytest.approx(2**0.5, rel=0.05)
    assert 0 < weights[2] < weights[1] / 2
    assert weights.mean() == pytest.approx(1)
    assert file_weights(words, files, [], 3).tolist() == [1, 1, 1]


def test_a_dictionary_is_cleaned_and_one_file_does_not_decide_the_case(tmp_path):
    files = [
        toy.write_pairs(tmp_path / f"{seed}.tsv", toy.pairs(60, seed=seed)) for seed in range(4)
    ]
    habit = [(zh, en.replace("apples", "Apples")) for zh, en in toy.pairs(250, seed=9)]
    files.append(toy.write_pairs(tmp_path / "statute.tsv", habit))
    dictionary = toy.write_pairs(tmp_path / "words.tsv", [("雪豹", "snow leopards or ounces")])
    options = "--dictionary", dictionary, "-o", tmp_path / "model", *toy.PLAIN
    assert toy.command("train", *files, *options)[0] == 0
    english = Translator(tmp_path / "model").translate(["老师喜欢苹果。", "老师喜欢雪豹。"])
    assert english == ["The teacher likes apples.", "The teacher likes snow leopards."]
