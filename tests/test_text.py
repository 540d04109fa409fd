"""What must survive translation, with the bundled model and with one trained on a few pairs."""

import random
import re
from xml.etree import ElementTree

import opencc
import pytest

from tiaoxu import RequestError, Translator
from tiaoxu.text.tokens import HAN_CHARACTER
from toy import nodes

SPANS = [
    "https://example.org/a_b?x=1&y=%E4%B8%AD#top",
    "https://zh.example.org/長城/a?q=北京&x=1",
    "http://example.org/a_(b)",
    "www.example.com/x",
    "li.lei+tag@example.co.uk",
    "/usr/local/bin/run.sh",
    "~/文件/notes.txt",
    r"C:\Program Files\App\a.ini",
    "v2.10.3-rc1",
    "snake_case_name",
    "getUserById()",
    "std::vector",
    "--dry-run",
    "👩‍👩‍👧",
    "🇯🇵",
    "👍🏽",
    "7️⃣",
    ":-)",
    "^_^",
    "(^▽^)",
    "%1$s",
    "%.2f",
    "%02d:%02d",
    "%(total)d",
    "{count}",
    "{0:>8.3f}",
    "{n, number}",
    "{用戶}",
    "{{user.name}}",
    "${HOME}",
    "[X12X]",
    "[X,1]",
    "|||",
    "=>",
    "</s>",
    '<img src="a.png">',
    "&hellip;",
    "`git 提交`",
]
CHINESE = (
    "我们 需要 的 在 打开 文件 不 老师 喜欢 苹果 和 了 请 把 发送给 鬻 ， 。 （ ） “ ” ？".split()
)
TERMS = {"云盒": "CloudBox", "云盒子": "Sky<b>&Case", "极光": "aurora X"}


@pytest.fixture(params=["bundled", "toy"])
def translator(request, bundled, toy_model):
    return bundled if request.param == "bundled" else Translator(toy_model)


def mixture(rng, inserts):
    parts = [rng.choice(CHINESE[:5])]
    for insert in inserts:
        parts += [*rng.choices(CHINESE, k=rng.randint(0, 3)), rng.choice(CHINESE[:9]), insert]
        parts.append(rng.choice(["", " ", "，"]) + rng.choice(CHINESE[:9]))
    return "".join(parts)


@pytest.mark.parametrize("span", SPANS)
def test_a_span_is_one_token(bundled, span):
    (sentence,) = bundled.explain(f"请看{span}，然后继续。")["sentences"]
    assert [t["text"] for t in sentence["tokens"] if t["kind"] == "protected"] == [span]


def test_spans_and_terms_survive_once_in_every_alternative(translator, choice):
    rng = random.Random(str(choice))
    for _ in range(40):
        spans, term = rng.sample(SPANS, 3), rng.choice(list(TERMS))
        text = mixture(rng, rng.sample([*spans, term], 4))
        translation = translator.translate(text, glossary=TERMS, alternatives=4, **choice)
        for english in (translation, *translation.alternatives):
            english = re.sub(
                r"(^\W*|[.?!:]\W+)Aurora X", r"\1aurora X", english
            )  # opens a sentence
            for kept in (*spans, TERMS[term]):
                assert english.count(kept) == 1, (text, english)
                english = english.replace(kept, " ")
            assert not HAN_CHARACTER.search(english), (text, english)


def test_explanations_agree_with_translations_and_with_the_source(translator, choice):
    rng = random.Random(str(choice))
    for _ in range(20):
        text = " \n".join(
            mixture(rng, rng.sample([*SPANS, "１２萬", "圖書館", "雲盒"], 2)) for _ in range(2)
        )
        explained = translator.explain(text, glossary=TERMS, alternatives=2, svg=True, **choice)
        assert explained["translatedText"] == translator.translate(text, glossary=TERMS, **choice)
        tokens = [token for sentence in explained["sentences"] for token in sentence["tokens"]]
        assert all(text[t["start"] : t["end"]] == t["text"] for t in tokens)
        assert "".join("".join(t["text"] for t in tokens).split()) == "".join(text.split())
        for sentence in explained["sentences"]:
            assert sentence["derivation"]["span"] == [0, len(sentence["tokens"])]
            assert sentence["derivation"]["translation"] == " ".join(sentence["targetTokens"])
            for candidate in (sentence, *sentence["alternatives"]):
                features = candidate["features"]
                assert candidate["score"] == pytest.approx(
                    sum(f["value"] * f["weight"] for f in features.values())
                )
                assert candidate["score"] <= sentence["score"] + 1e-4
                for name, feature in features.items():
                    parts = [
                        node["features"].get(name, 0) for node in nodes(candidate["derivation"])
                    ]
                    assert sum(parts) == pytest.approx(feature["value"], abs=1e-3)


def random_markup(rng, names, depth=0):
    parts = []
    for _ in range(rng.randint(1, 3)):
        name = f"W{next(names)}x"
        inner = random_markup(rng, names, depth + 1) if depth < 3 and rng.random() < 0.5 else name
        tag = rng.choice(["b", "a", "span", "em", "p", "code"])
        element = f'<{tag} id="{name}" data-note="标题&amp;">{rng.choice(["", "云盒子", "我们"])}{inner}</{tag}>'
        parts.append(
            rng.choice([element, element, "<br/>", "<!-- 注释 -->", f"&lt;{name}&gt;", "<i></i>"])
        )
    return mixture(rng, parts)


def test_tags_stay_well_nested_around_what_they_enclosed(translator, choice):
    def contents(markup):
        root = ElementTree.fromstring(f"<root>{markup}</root>")
        return {
            e.get("id"): sorted(re.findall(r"W\d+x", " ".join(e.itertext())))
            for e in root.iter()
            if e.get("id")
        }

    rng = random.Random(str(choice))
    for _ in range(20):
        source = random_markup(rng, iter(range(10_000)))
        translation = translator.translate(
            source, format="html", glossary=TERMS, alternatives=2, **choice
        )
        for english in (translation, *translation.alternatives):
            assert contents(english) == contents(source), (source, english)
            assert sorted(re.findall("<.*?>", english)) == sorted(re.findall("<.*?>", source))


@pytest.mark.parametrize(
    "kept",
    [
        "<code>变量<b>名</b></code>",
        "<pre>\n  第一行\n</pre>",
        "<script>if (a<b) x='</p>你好'</script>",
        "<style>p::after{content:'好'}</style>",
        "<span TRANSLATE=no>甲<span>乙</span>丙</span>",
        '<span class="x notranslate">甲乙</span>',
        "<img data-name='图 > 表' src=a.png>",
        "<!-- 你好 <b> -->",
        "&nbsp;",
        "&copy;",
        "<br/>",
    ],
)
def test_html_that_is_kept(bundled, kept):
    english = bundled.translate(f"<div>我们喜欢{kept}苹果。</div>", format="html")
    assert english.count(kept) == 1
    assert not HAN_CHARACTER.search(english.replace(kept, ""))


def test_inline_tags_do_not_split_a_sentence(small):
    explained = small.explain(
        "<p>他买了<b>15</b>个<a href='#'>苹果</a>。</p><p>谢谢。</p>", format="html"
    )
    assert len(explained["sentences"]) == 2
    assert "<b>15</b> <a href='#'>apples</a>" in explained["translatedText"]


def test_text_never_turns_into_markup(bundled):
    english = bundled.translate("请看＜script＞和云盒子，1 < 2", format="html", glossary=TERMS)
    assert "<" not in english
    assert "Sky&lt;b&gt;&amp;Case" in english


def test_html_depth(bundled):
    deepest = "<b>好" * 256 + "</b>" * 256
    assert bundled.explain(deepest, format="html")["translatedText"].count("<b>") == 256
    assert bundled.translate("<li>好" * 300, format="html").count("<li>") == 300
    with pytest.raises(RequestError, match="depth limit of 256"):
        bundled.translate(f"<b>{deepest}", format="html")


def test_icu_syntax_is_kept_and_each_branch_translated(small):
    text = "你有{n, plural, offset:1\n  =0 {没有文件}\n  other {{g, select, f {她的} other {他的}}#个文件}}。"
    assert small.translate(text) == (
        "Do you have a {n, plural, offset:1\n  =0 {no papers}\n"
        "  one {{g, select, f {her} other {his}}# is a paper} "
        "other {{g, select, f {her} other {his}}# is papers}}."
    )
    with pytest.raises(RequestError, match="nested ICU"):
        small.translate("{a, select, b {" * 20 + "好" + "}}" * 20)


@pytest.mark.parametrize(
    "text", ["", "  ", "\n\n", "Plain English, left alone (really).", "<b>x</b> -> y", "42"]
)
def test_text_with_no_chinese_is_unchanged(bundled, text):
    assert bundled.translate(text) == bundled.translate(text, format="html") == text


def test_layout_stays(translator):
    english = translator.translate("\u3000老师\t医生 \r\n\r\n  - 学生\n1. 司机\n")
    assert re.fullmatch(r"\u3000\w[\w ]*\t\w[\w ]* \r\n\r\n  - \w[\w ]*\n1\. \w[\w ]*\n", english)


@pytest.mark.parametrize(
    "text",
    [
        "这间学校的老师看着显著的变化。",
        "后来，他们发现型号AB-12的面积是30平方米。",
        "请访问http://a.cn/x?y=1了解详情!",
    ],
)
def test_script_and_width_make_no_difference(bundled, text):
    wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in text)
    variants = [opencc.OpenCC(config).convert(text) for config in ("s2t", "s2tw")]
    assert set(bundled.translate([*variants, wide])) == {bundled.translate(text)}


NEGATION = re.compile(
    r"(?i)\b(no|not|never|cannot|nor|neither|none|nothing|nobody|without|dislikes?|disagrees?)\b|n't\b"
)


def test_the_check_for_negation_can_fail():
    assert not NEGATION.search("Now we discuss the information in the notes, unless it's missing.")


def test_negation_is_in_every_alternative(translator, choice):
    for subject in ("我", "老师", "他们昨天"):
        for rest in ("不喜欢苹果。", "没有去北京。", "不会同意这个计划。", "未收到邮件。"):
            translation = translator.translate(subject + rest, alternatives=8, **choice)
            for english in (translation, *translation.alternatives):
                assert NEGATION.search(english), english


def test_unknown_words_are_split_or_romanised(toy_model):
    (sentence,) = Translator(toy_model).explain("欧阳鬻鑫喜欢苹果电脑，曾小明购买蝴蝶。")[
        "sentences"
    ]
    kinds = {token["text"]: token["kind"] for token in sentence["tokens"]}
    assert [kinds[word] for word in ("欧阳鬻鑫", "苹果", "蝴蝶")] == [
        "romanised",
        "split",
        "romanised",
    ]
    assert {"Ouyang Yuxin", "apples", "computers", "Hudie"} <= set(sentence["targetTokens"])


def test_a_character_with_no_reading_is_kept_and_flagged(bundled):
    (sentence,) = bundled.explain("请看\U0002b81e。")["sentences"]
    assert "\U0002b81e" in sentence["translation"]
    assert "unknown" in [token["kind"] for token in sentence["tokens"]]


def test_casing_spacing_and_quotes(small):
    english = small.translate("他说：“我住在美国（不是英国）。”你呢？")
    assert english == 'He said: "I live in the United States (not England)." And you?'


def test_alternatives_are_distinct_and_change_nothing(small, frozen_choice):
    text = "今天天气很好，我们去公园吧。他不想去。"
    translation = small.translate(text, alternatives=20, **frozen_choice)
    assert translation == small.translate(text, **frozen_choice)
    assert len({translation, *translation.alternatives}) == 21
    assert (
        translation.alternatives[:5]
        == small.translate(text, alternatives=5, **frozen_choice).alternatives
    )


@pytest.mark.parametrize(
    "piece", ["的", "一", "{", "(", "<a ", "%", "1,", "/a.", "，", "“", "\0", "<b>好</b>"]
)
@pytest.mark.parametrize("text_format", ["text", "html"])
def test_a_long_repetition_is_never_cut_short(bundled, piece, text_format):
    english = bundled.translate("开头" + piece * 3000 + " Zq9", format=text_format, beam=5)
    assert english.count("Zq9") == 1


@pytest.mark.parametrize("piece", ["的", "他在家看书", "（", "="])
def test_every_decoder_takes_a_long_clause(bundled, choice, piece):
    assert bundled.translate(f"开头{piece * 200} Zq9", beam=5, **choice).count("Zq9") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decoder": "nonesuch"}, "decoder: this model has hiero"),
        ({"reordering": "nonesuch"}, "reordering: its hiero has"),
        ({"beam": 0}, "beam: "),
        ({"beam": 10**30}, "beam: "),
        ({"alternatives": 10**12}, "alternatives: "),
        ({"format": "pdf"}, "format: "),
        ({"target": "de"}, "target: 'de' is not supported"),
        ({"glossary": {"": "x"}}, "one line on each side"),
        ({"glossary": {"云": "a", "雲": "b"}}, "two translations"),
        ({"colour": 1}, "colour: "),
    ],
)
def test_a_wrong_option_is_named(bundled, options, message):
    with pytest.raises(RequestError, match=message):
        bundled.translate("好", **options)
