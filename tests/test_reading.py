"""Text as people send it: from PDFs, OCR, Markdown and message catalogues."""

import random
import re
import unicodedata

import pytest

from tiaoxu.text.glossary import term_key
from tiaoxu.text.memory import by_current_keys
from tiaoxu.text.tokenizer import tokenize

SENTENCES = ["他无法入睡，非常生气。", "长江大桥花了三十五万元。", "我们不用一个人去北方工作。"]
RADICALS = {unicodedata.normalize("NFKC", chr(code)): chr(code) for code in range(0x2F00, 0x2FD6)}


def words(text):
    return [token.literal or token.word for token in tokenize(text, "medium")]


@pytest.mark.parametrize(
    "clutter", [" ", "  ", "\u3000", "\u200b", "\ufeff", "\u00ad", "\u200d", "\u200e"]
)
@pytest.mark.parametrize("sentence", SENTENCES)
def test_clutter_reads_as_the_clean_text_and_keeps_its_offsets(sentence, clutter):
    rng = random.Random(0)
    for _ in range(20):
        text = "".join(character + rng.choice(["", clutter]) for character in sentence)
        assert words(text) == words(sentence)
        written = [text[token.start : token.end] for token in tokenize(text, "medium")]
        assert "".join(written).replace(clutter, "") == sentence


@pytest.mark.parametrize("sentence", SENTENCES)
def test_radicals_read_as_their_characters(sentence):
    copied = "".join((RADICALS | {"长": "⻓"}).get(character, character) for character in sentence)
    assert copied != sentence
    assert words(copied) == words(sentence)


def test_spaces_that_mean_something_stay():
    assert "`你好 世界`" in words("运行 `你好 世界` 就 好")
    assert words("三万 五万") == ["30,000", "50,000"]


@pytest.mark.parametrize(
    "wrapped", ["我们非\n    常喜欢北京。", "我们非常\r\n喜欢北\n京。", "我们非&#8203;常喜欢北京。"]
)
def test_a_wrapped_line_of_html_reads_as_one(small, wrapped):
    clean = small.translate("<p>我们非常喜欢北京。</p>", format="html")
    assert small.translate(f"<p>{wrapped}</p>", format="html") == clean


def test_an_earlier_memory_is_found_by_clean_text():
    memory = by_current_keys(
        {"你 好": "Spaced", "⼊口": "Entrance", "再 见": "Bye", "再见": "Clean"}
    )
    assert [memory[term_key(key)] for key in ("你好", "入口", "再见")] == [
        "Spaced",
        "Entrance",
        "Clean",
    ]


@pytest.mark.parametrize(
    "span",
    [
        r"$\frac{a}{b} + 1$",
        r"$$x_1 = \text{速度}$$",
        r"\(a < b\)",
        '$t(menu.open, {"n": 2})',
        "@:menu.open",
        "@.lower:menu.open",
        "%<PRId32>",
        "<1/>",
        "src/说明/第一章.txt",
        "[docs](https://example.org/a_(b))",
    ],
)
def test_more_syntax_is_one_token(bundled, span):
    (sentence,) = bundled.explain(f"请先看{span}，然后回来。")["sentences"]
    assert span in [token["text"] for token in sentence["tokens"]]
    assert span in sentence["translation"]


def test_two_prices_are_no_formula():
    assert words("从$5涨到$8") == ["从", "$5", "涨", "到", "$8"]


@pytest.mark.parametrize(
    ("marker", "written"),
    [
        *(
            (each, each.strip())
            for each in ("- [x] ", "1. [ ] ", "- ", "(3)", "2)", "a) ", "①", "1.2.3 ")
        ),
        ("（三）", "(3)"),
        ("十二、", "12."),
    ],
)
def test_a_list_marker_stays_first(bundled, choice, marker, written):
    assert bundled.translate(f"{marker}在北京的朋友", **choice).startswith(f"{written} ")


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("[", "](https://example.org/北京)"), ("![", '](a.png "图")'), ("[", "][1]"), ("<0>", "</0>")],
)
def test_links_and_numbered_tags_enclose_what_they_enclosed(small, opening, closing):
    assert f"{opening}Beijing{closing}" in small.translate(f"我在{opening}北京{closing}工作。")
    untranslated = f"I work in {opening}Beijing{closing.replace('北京', '').replace('图', '')}."
    assert small.translate(untranslated) == untranslated


def test_numbered_tags_in_any_order_all_come_through(bundled):
    rng = random.Random(0)
    pieces = [
        "<0>",
        "</0>",
        "<1>",
        "</1>",
        "[",
        "](a)",
        "我们",
        "喜欢",
        "。",
        " ",
        "3",
        "万",
        "\u200b",
    ]
    for _ in range(300):
        text = "好" + "".join(rng.choices(pieces, k=8))
        tags = [sorted(re.findall(r"</?\d>", each)) for each in (text, bundled.translate(text))]
        assert tags[0] == tags[1], text


@pytest.mark.parametrize(
    ("html", "english"),
    [
        ("花了<b>2.5</b>万元。", "<b>25,000 yuan</b>"),
        ("花了2.5<small>万元</small>。", "<small>25,000 yuan</small>"),
        ("打<b>8</b>折。", "<b>20% off</b>"),
        ("我喝H<sub>2</sub>O。", "H<sub>2</sub>O"),
        ("我在<a href=/a/>北京</a>工作。", "<a href=/a/>Beijing</a>"),
    ],
)
def test_a_tag_does_not_cut_what_belongs_together(small, html, english):
    assert english in small.translate(html, format="html")


def test_the_number_sign_of_a_message_is_a_number(small):
    english = small.translate("{n, plural, one {第#天} other {一共#万元，#个苹果}}")
    assert english.count("#") == 3
    assert "# × 10,000 yuan" in english


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("曾女士来了", "Ms. Zeng"),
        ("我认识白先生", "Mr. Bai"),
        ("问高教授", "Professor Gao"),
        ("欧阳医生说", "Dr. Ouyang"),
    ],
)
def test_a_surname_before_a_title(text, name):
    assert name in words(text)


@pytest.mark.parametrize(
    "text", ["张学良先生", "向先生问好", "提高老师的工资", "武警官兵", "任经理", "王国总是"]
)
def test_no_surname_before_a_title(text):
    assert "".join(words(text)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你去不去", "你 是否 去"),
        ("你喜不喜欢", "你 是否 喜欢"),
        ("你同意不同意", "你 是否 同意"),
        ("他动不动就哭", "他 动不动 就 哭"),
        ("他没他哥高", "他 没 他 哥 高"),
        ("你喜不喜欢他？", "你 喜欢 他 ?"),
        ("你知道他去不去？", "你 知道 他 是否 去 ?"),
        ("上传中", "上传 中"),
        ("你吃了没有？", "你 吃 了 吗 ?"),
        ("禁止停车", "禁止 停车"),
        ("他从未来过", "他 从未 来 过"),
        ("未来过程", "未来 过程"),
        ("我躲不过", "我 躲不过"),
        ("他不过是孩子", "他 不过 是 孩子"),
        ("2025年前", "2025 前"),
        ("2020年前5个月", "2020 年前 5 个 月"),
        ("2000年前", "2000 年前"),
    ],
)
def test_words_that_the_segmenter_would_misread(text, expected):
    assert " ".join(words(text)) == expected


def test_an_abbreviation_ends_a_sentence_with_one_stop(small):
    assert small.translate("下午3点。").endswith("3 p.m.")


def test_any_mixture_of_awkward_pieces_is_covered_once_by_its_tokens():
    pieces = (
        "0 1 5 10 12 3.5 2019 零 〇 一 两 三 五 九 十 百 千 万 亿 幺 半 多 余 几 数 上 来 点 分 刻 差 年 月 日 号 个 天 "
        "元 块 毛 角 钱 斤 里 寸 成 折 番 倍 翻 打 第 页 楼 至 - ~ % : 负 不到 不 没 百分之 分之 民国 下午 晚 美元 "
        "每周 曾 先生 老师 要 禁止 中 {n} %d $ * <b> # ( ) 、 。 \u200b"
    ).split()
    pieces.append(" ")
    rng = random.Random(0)
    for _ in range(20_000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        cuts = sorted(rng.sample(range(len(text)), rng.randint(0, 1)))
        tokens = tokenize(text, "medium", cuts=cuts)
        assert all(token.word and token.literal != "" for token in tokens), text
        covered = "".join(text[token.start : token.end] for token in tokens)
        assert re.sub("[ \u200b]", "", covered) == re.sub("[ \u200b]", "", text), text
