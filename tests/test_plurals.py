import json
import re

import pytest

import oracles
import toy
from tiaoxu.model.bundle import bundled_model
from tiaoxu.text.casing import Casing
from tiaoxu.text.markup.events import Plural
from tiaoxu.text.plurals import as_counted, in_plural_form
from tiaoxu.text.rendering import render
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.text.tokens import Word


@pytest.mark.parametrize(
    ("chinese", "aligned", "one", "other"),
    [
        ("删除了%d个文件", "deleted/删除 %d file/文件", "deleted %d file", "deleted %d files"),
        ("%d个孩子", "%d a/个 children/孩子", "%d child", "%d children"),
        (
            "%d人在看",
            "%d people/人 are/在 watching/看",
            "%d person is watching",
            "%d people are watching",
        ),
        (
            "有%d条新消息",
            "there/有 is/有 %d new/新 text/消息 message/消息",
            "there is %d new text message",
            "there are %d new text messages",
        ),
        (
            "%d个文件需要更新",
            "%d file/文件 need/需要 update/更新",
            "%d file needs update",
            "%d files need update",
        ),
        (
            "%d个文件的修改已保存",
            "changes/修改 to/的 %d files/文件 are/已 saved/保存",
            "changes to %d file are saved",
            "changes to %d files are saved",
        ),
        ("还剩%d天", "%d day/天 left/还剩", "%d day left", "%d days left"),
        ("%d条信息", "%d information/信息", "%d information", "%d information"),
        (
            "{m}个目录中有{count}个文件",
            "{count} files/文件 in/中 {m} folder/目录",
            "{count} file in {m} folders",
            "{count} files in {m} folders",
        ),
        ("第%d页", "page/页 %d", "page %d", "page %d"),
        ("选择文件", "select/选择 a/文件 file/文件", "select a file", "select files"),
    ],
)
def test_the_noun_and_its_verb_agree_with_the_count(chinese, aligned, one, other):
    tokens = as_counted(tokenize(chinese, "fine"))
    words = []
    for item in aligned.split():
        text, _, source = item.partition("/")
        start = chinese.index(source or text)
        place = next(n for n, token in enumerate(tokens) if token.start <= start < token.end)
        words.append(Word(text if source else tokens[place].word, (place,)))
    forms = [in_plural_form(words, tokens, plural) for plural in Plural]
    assert [render(each, tokens, Casing([]), capital=False).text for each in forms] == [one, other]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "a.xml",
            '<resources><plurals name="a"><item quantity="other">删除了%1$,d个文件</item></plurals></resources>',
        ),
        (
            "a.po",
            '#, c-format\nmsgid "删除了%d个文件"\nmsgid_plural "删除了%d个文件"\nmsgstr[0] ""\n',
        ),
        (
            "a.ts",
            '<TS><context><name>C</name><message numerus="yes"><source>删除了%n个文件</source><translation type="unfinished"><numerusform/></translation></message></context></TS>',
        ),
        ("a.arb", '{"a": "{n, plural, other {删除了{n}个文件}}"}'),
        ("a.json", '{"a_one": "删除了{{count}}个文件", "a_other": "删除了{{count}}个文件"}'),
        ("a.yml", "a:\n  one: 删除了%{count}个文件\n  other: 删除了%{count}个文件\n"),
    ],
)
def test_each_format_gets_a_singular_and_then_a_plural(name, source):
    english = toy.Files(bundled_model()).translate(name, source)
    assert re.findall(r"[dn}] (files?)\b", english) == ["file", "files"]
    assert name != "a.po" or oracles.msgfmt_errors(english.encode()) == ""
    assert name != "a.xml" or re.findall('quantity="(.*?)"', english) == ["one", "other"]


def test_a_sentence_with_no_count_is_the_same_in_both_forms(bundled):
    english = bundled.translate("{n, plural, other {删除#个文件？请检查网络。}}")
    assert english.count(bundled.translate("请检查网络。")) == 2


def test_a_string_with_one_form_takes_the_plural():
    english = toy.Files(bundled_model()).translate("a.json", '["已选择%d项"]')
    assert "%d items" in json.loads(english)[0]


def test_icus_quoting_is_read_and_written(small):
    english = small.translate(
        "{g, select, male {他的'{'书} other {云盒}}", glossary={"云盒": "Users'"}
    )
    assert english == "{g, select, male {His '{' book} other {Users''}}"


def test_a_message_that_has_its_singular_gains_no_other(small):
    english = small.translate("{n, plural, =1 {一天} other {#天}}{m, selectordinal, other {第#天}}")
    assert "one {" not in english


def test_of_nested_plurals_only_the_innermost_gains_a_singular(small):
    assert small.translate("{n, plural, other {" * 15 + "#天" + "}}" * 15).count("one {") == 1
