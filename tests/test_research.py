"""The tools for experiments: `compare`, `rules`, `tokenize`, `--weight`, `--n-best`, signatures."""

import itertools
import json
import random
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import toy
from tiaoxu import OptionError, TiaoxuError, Translator, __version__
from tiaoxu.cli import app
from tiaoxu.engine.model import LoadedModel
from tiaoxu.engine.tokenized import search_line, words_of
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.job import Job
from tiaoxu.options import Options, SearchOptions
from tiaoxu.research.n_best import n_best_of_text
from tiaoxu.research.rules import rule_lines
from tiaoxu.text.glossary import Glossary
from tiaoxu.util.combinations import best_combinations

TEST = toy.MODELS / "everyday.tsv"
TEXT = "医生在伦敦买了12本书，他很高兴。"


@pytest.fixture(scope="module")
def model():
    return LoadedModel(toy.FROZEN)


def test_the_best_combinations_are_those_of_brute_force():
    generator = random.Random(0)
    for _ in range(100):
        sizes = [generator.randint(1, 6) for _ in range(generator.randint(0, 4))]
        lists = [
            sorted(((generator.random(), n) for n in range(size)), reverse=True) for size in sizes
        ]
        every = sorted(itertools.product(*lists), key=lambda own: -sum(score for score, _ in own))
        count = generator.randint(1, 30)
        found = [chosen for _, chosen in best_combinations(lists, count)]
        assert found == [tuple(item for _, item in own) for own in every[:count]]


@pytest.mark.parametrize("count", [1, 5, 300])
@pytest.mark.parametrize("text", ["医生在伦敦买了12本书", f"{TEXT}我喜欢秋天。"])
def test_an_n_best_list_of_raw_text_is_as_long_as_asked(model, text, count):
    job = Job.create(model, Options())
    rows = [line.split(" ||| ") for line in n_best_of_text(job, 7, text, count)]
    texts, scores = [row[1] for row in rows], [float(row[3]) for row in rows]
    assert (len(set(texts)), len(rows), {row[0] for row in rows}) == (count, count, {"7"})
    assert scores == sorted(scores, reverse=True)
    assert texts[0] == job.translate(text)
    assert all("12" in each for each in texts)
    weights = job.executor.planner.system.weights
    for row, score in zip(rows, scores, strict=True):
        pairs = itertools.batched(row[2].split(), 2, strict=True)
        total = sum(weights[name[:-1]] * float(value) for name, value in pairs)
        assert total == pytest.approx(score, abs=1e-3)


def test_a_reranked_list_of_tokens_is_as_long_as_asked(model):
    system, options = model.resolve(SearchOptions())
    line = "医生 在 伦敦 买 了 书 , 他 很 高兴 。"
    longer = search_line(system, line, options, 250)
    assert (len(longer), words_of(longer)) == (250, words_of(search_line(system, line, options)))


def test_the_rules_for_a_text_include_every_one_that_its_translations_use(model, frozen_choice):
    job = Job.create(model, Options(alternatives=5, **frozen_choice))
    text = "我喜欢[北京](http://a.example)的秋天，医生在伦敦买了书。"
    listed = [tuple(line.split(" ||| ")[:2]) for line in rule_lines(job, text, None)]
    (sentence,) = job.explain(text)["sentences"]
    roots = [each["derivation"] for each in (sentence, *sentence["alternatives"])]
    rules = [node["rule"] for root in roots for node in toy.nodes(root)]
    used = {
        (rule.get("fragment", rule["source"]), rule["target"])
        for rule in rules
        if rule["origin"] == "table"
        and (frozen_choice["decoder"] != "btg" or "X1" not in rule["source"])
    }
    assert ("北京", "beijing") in used <= set(listed)
    assert len(list(rule_lines(job, text, 1))) == len({source for source, _ in listed})


def test_a_weight_changes_the_search_and_not_the_model(small):
    lengthy = Translator(toy.FROZEN, weights={"word_penalty": -5})
    assert len(lengthy.translate(TEXT)) > len(small.translate(TEXT))
    explained = lengthy.explain(TEXT)
    assert explained["sentences"][0]["features"]["word_penalty"]["weight"] == -5
    assert "weights:word_penalty=-5" in explained["signature"]
    for weights, message in (({"lmm": 1}, "did you mean 'lm'"), ({"lm": float("nan")}, "within")):
        with pytest.raises(OptionError, match=message):
            Translator(toy.FROZEN, weights=weights).translate(TEXT)


def test_the_signature_names_the_version_and_the_terms(small):
    def signature(**options):
        return small.explain("好", **options)["signature"]

    assert signature().startswith(f"version:{__version__}|")
    given = [{}, {"glossary": {"甲": "a"}}, {"glossary": {"甲": "b"}}, {"memory": {"甲": "a"}}]
    assert len({signature(**options) for options in given}) == len(given)
    edited = Glossary({"乙": "b", "丙": "c", "甲": "z"})
    edited.put("甲", "a", 0)
    edited.remove("丙")
    assert f"glossary:{edited.checksum}" in signature(glossary={"甲": "a", "乙": "b"})


def test_tokens_rules_and_weights_from_the_command_line(small):
    options = "--model", toy.FROZEN
    tokens = toy.command("tokenize", *options, stdin=f"{TEXT}\r\n\n醫生".encode())[1]
    assert tokens == "医生 在 伦敦 买 了 ⟦number⟧ 本书 , 他 很 高兴 。\n\n医生\n"
    (line,) = toy.command("rules", "北京", "--limit", 1, *options)[1].splitlines()
    assert line.startswith("北京 ||| beijing ||| target_given_source= ")
    lists = toy.command(
        "translate",
        "--n-best",
        2,
        "--weight",
        "word_penalty=-5",
        *options,
        stdin=f"{TEXT}\n\n".encode(),
    )[1]
    rows = [line.split(" ||| ") for line in lists.splitlines()]
    assert [row[0] for row in rows] == ["0", "0", "1"]
    assert len(rows[0][1]) > len(small.translate(TEXT))


def test_a_comparison_is_sacrebleus_own(tmp_path, small):
    pairs = read_test_pairs(TEST)
    same = tmp_path / "same.txt"
    same.write_text("".join(f"{small.translate(chinese)}\r\n" for chinese, _ in pairs))
    systems = "--system", "hiero", "--system", "btg/none,beam=2,lm=0"
    saving = "-o", tmp_path / "out", "--plot", tmp_path / "plot.svg"
    status, table, _ = toy.command(
        "compare", TEST, "--model", toy.FROZEN, *systems, "--file", same, *saving
    )
    first, second, third = json.loads((tmp_path / "out/scores.json").read_text())["systems"]
    assert (status, len(table.splitlines())) == (0, 4)
    assert "reordering:none|beam:2|weights:lm=0.0" in second["signature"]
    assert third["metrics"]["bleu"] == first["metrics"]["bleu"] | {"p": 1}
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")

    *outputs, references = sorted((tmp_path / "out").glob("*.txt"))
    command = sys.executable, "-m", "sacrebleu", references, "-i", *outputs, "-lc", "--paired-bs"
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[1]["BLEU"]
    expected = {"score": theirs["score"], "interval": theirs["ci"], "p": theirs["p_value"]}
    assert second["metrics"]["bleu"] == pytest.approx(expected, abs=0.006)
    assert f"{theirs['score']:.2f} ± {theirs['ci']:.2f}" in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--system", "hiero/nothing"], "has neural"),
        (["--system", "hiero,beam=many"], "beam"),
        (["--system", "hiero,lm=high"], "lm=0.5"),
        (["--decoder", "none"], "this model has"),
        (["--plot", "plot.gif"], ".svg"),
        (["--file", str(toy.MODELS / "README.md")], "30 pairs"),
        (["-o", str(toy.MODELS)], "not empty"),
    ],
)
def test_a_mistake_in_a_comparison_is_named(arguments, message):
    result = CliRunner().invoke(app, ["compare", str(TEST), "--model", str(toy.FROZEN), *arguments])
    assert isinstance(result.exception, TiaoxuError)
    assert message in str(result.exception)
