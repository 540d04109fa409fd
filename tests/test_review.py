"""A team's path on the command line: adapt on locale files, translate, update and review."""

import csv
import json
import logging
from functools import partial

import pytest

import toy
from tiaoxu import Translator
from tiaoxu.util import progress
from toy import command, spelt


def write_json(path, content):
    path.write_text(json.dumps(content, ensure_ascii=False, indent=2), "utf-8")
    return path


def test_adapt_translate_update_and_review(tmp_path):
    pairs = dict(enumerate([*toy.pairs(40, seed=2), ("请<b>保存</b>", "Do <b>save</b>!")]))
    chinese, english = (
        write_json(tmp_path / f"{name}.json", {f"k{n}": pair[side] for n, pair in pairs.items()})
        for side, name in enumerate(("zh", "en"))
    )
    model = tmp_path / "model"
    assert command("train", "--pair", chinese, english, "--base", toy.FROZEN, "-o", model)[0] == 0

    old = json.loads(english.read_bytes()) | {"k0": "Edited since"}
    write_json(english, old)
    new = {"again": pairs[40][0], "new": {"text": "我不喜欢北京。他来了。"}}
    write_json(chinese, json.loads(chinese.read_bytes()) | new)
    translate = partial(command, "translate", chinese, "-o", english, "--model", model, "--update")
    status, _, messages = translate("--report", tmp_path / "review.json", "--fail-under", 0.99)
    assert (status, "1 of 2 segments are under 0.99; the least sure is 'new.text'" in messages) == (
        1,
        True,
    )

    machine = Translator(model).translate(new["new"]["text"], confidence=True)
    assert json.loads(english.read_bytes()) == old | {
        "again": pairs[40][1],
        "new": {"text": machine},
    }
    least = min(sentence["confidence"] for sentence in machine.confidence)
    assert json.loads((tmp_path / "review.json").read_bytes()) == [
        {
            "key": "new.text",
            "source": new["new"]["text"],
            "translation": machine,
            "origin": "machine",
            "confidence": least,
            "checks": [],
        },
        {
            "key": "again",
            "source": pairs[40][0],
            "translation": pairs[40][1],
            "origin": "memory",
            "confidence": 1.0,
            "checks": [],
        },
    ]
    assert translate("--fail-under", 0.99)[0] == 0


def report_of(tmp_path, model, name, content, report="review.json"):
    (tmp_path / name).write_text(spelt(content), "utf-8")
    arguments = tmp_path / name, "--model", model, "--report", tmp_path / report, "--workers", 2
    assert command("translate", *arguments)[0] == 0
    return (tmp_path / report).read_bytes()


def test_a_document_is_reported_by_sentence_with_what_is_inside_its_markup(
    tmp_path, fixed_toy_model
):
    page = "# 甲\n\nNo Chinese.\n\n甲甲\n\n![医生](a.png)\n"
    rows = json.loads(report_of(tmp_path, fixed_toy_model, "a.md", page))
    assert sorted((row["key"], row["source"]) for row in rows) == [
        *[(f"line {number}", spelt("甲")) for number in (1, 5, 5)],
        ("line 7", "医生"),
    ]


def test_a_branch_of_a_message_gives_its_own_confidence_and_checks(tmp_path, fixed_toy_model):
    text = "老师喜欢%s，医生至多需要三吨汽车"
    (sure,) = Translator(fixed_toy_model).translate(text, confidence=True).confidence
    (row,) = json.loads(
        report_of(
            tmp_path, fixed_toy_model, "a.json", json.dumps([f"{{a, select, other {{{text}}}}}"])
        )
    )
    assert row["confidence"] == sure["confidence"]
    assert [row["source"][each["start"] : each["end"]] for each in row["checks"]] == [
        text[each["start"] : each["end"]] for each in sure["checks"]
    ]


def test_no_cell_of_a_csv_report_is_a_formula(tmp_path, fixed_toy_model):
    strings = {"=1+1": "@老师", "+a": " -老师", "b": '老师,"\n=2'}
    content = report_of(tmp_path, fixed_toy_model, "a.json", json.dumps(strings), "review.csv")
    assert content.startswith(
        b'\xef\xbb\xbf"key","source","translation","origin","confidence","checks"'
    )
    rows = csv.DictReader(content.decode("utf-8-sig").splitlines(keepends=True))
    assert {row["key"]: row["source"] for row in rows} == {
        "'=1+1": "'@老师",
        "'+a": "' -老师",
        "b": strings["b"],
    }


def test_a_failed_run_leaves_the_output_as_it_was(tmp_path, fixed_toy_model):
    source = write_json(tmp_path / "zh.json", ["甲", "{a, select, b {" * 20 + "好" + "}}" * 20])
    (tmp_path / "en.json").write_text('["Ours"]')
    assert (
        command("translate", source, "-o", tmp_path / "en.json", "--model", fixed_toy_model)[0] == 2
    )
    assert {path.name for path in tmp_path.iterdir()} == {"zh.json", "en.json"}
    assert (tmp_path / "en.json").read_text() == '["Ours"]'


@pytest.mark.parametrize(
    ("encoding", "flags"), [("utf-8", ()), ("gbk", ("--glossary-encoding", "gbk"))]
)
def test_the_glossary_has_an_encoding_of_its_own(tmp_path, fixed_toy_model, encoding, flags):
    (tmp_path / "a.txt").write_text("老师喜欢云盒。", "gb18030")
    (tmp_path / "g.tsv").write_text("云盒\tCloudBox", encoding)
    arguments = tmp_path / "a.txt", "--encoding", "gb18030", "--glossary", tmp_path / "g.tsv"
    assert "CloudBox" in command("translate", *arguments, *flags, "--model", fixed_toy_model)[1]


@pytest.mark.parametrize(("seconds", "lines"), [(0.001, 0), (1, 9)])
def test_only_a_long_job_shows_progress(monkeypatch, caplog, seconds, lines):
    clock = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    caplog.set_level(logging.INFO)
    advance = progress.logged(100)
    for _ in range(100):
        clock[0] += seconds
        advance(1)
    assert caplog.messages == [f"Translated {10 * tenth}%." for tenth in range(1, lines + 1)]
