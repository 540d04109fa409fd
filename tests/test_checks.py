"""The check of a finished clause, and the searches that mend one."""

import random
import re

import pytest

import toy
from tiaoxu import Translator
from tiaoxu.checks.clause import Checker, ClauseCheck
from tiaoxu.checks.senses import Sense, Senses
from tiaoxu.text.tokens import Token

SENSES = Senses(
    negative={
        "无罪": Sense("innocent", ["innoce"]),
        "不仅": Sense("not only", []),
        "不足": Sense("insufficient", ["low"]),
        "不 佳": Sense("not", ["poor"]),
    },
    rising={"上涨": Sense("rose", [])},
    falling={"降低": Sense("lower", ["ease"])},
    licences={"违法": ["illega"], "难以": ["not"]},
    bounds={"撑死": "at most"},
    affixed=["illegal", "unavailable"],
)
CHECKER = Checker(SENSES)


def kinds(chinese, english, rest=""):
    words = chinese.replace("N", "⟦number⟧").split()
    tokens = [Token(word, 0, 0) for word in words + rest.split()]
    check = ClauseCheck(CHECKER, words, tokens[: len(words)], tokens)
    translation = english.replace("N", "⟦number⟧").split()
    found = [doubt.kind for doubt in check.doubts(translation)]
    assert check.could_fail(translation) or not found
    return found


@pytest.mark.parametrize(
    ("kind", "chinese", "right", "wrong"),
    [
        ("negation", "禁止 吸烟", "smoking is prohibited", "smoking"),
        ("negation", "他 无罪", "he is innocent", "he is guilty"),
        ("negation", "他 无罪", "he is not guilty", "he is not innocent"),
        ("negation", "性能 不 佳", "poor performance", "not very poor performance"),
        ("negation", "性能 不 佳", "not good performance", "without poor performance"),
        ("negation", "并非 无罪", "not innocent", "innocent"),
        ("negation", "不 含糖", "sugar-free", "not sugar-free"),
        ("negation", "可用", "available", "unavailable"),
        ("negation", "不 违法", "not illegal", "legal"),
        ("negation", "不 吃 不 喝", "not eat or drink", "not eat and drink"),
        ("negation", "是否 去", "go or not", "not go"),
        ("negation", "难以 相信", "cannot believe", "cannot not believe"),
        ("negation", "非常 好", "very good", "not very good"),
        ("negation", "孕妇 禁用 。", "not for pregnant women .", "pregnant women ."),
        ("negation", "不仅仅 是 钱", "is not just money", "is not money"),
        ("negation", "他 不但 没 来", "he not only didn't come", "he didn't come but not"),
        ("negation", "不 只 他 去", "not only he goes", "he does not go"),
        ("negation", "不无 道理", "not without reason", "not right"),
        ("negation", "不乏 好 书", "no shortage of good books", "no good books"),
        ("negation", "我 不能不 去", "i must go", "i cannot go"),
        ("negation", "我 不能不 笑", "i can't help laughing", "i can't help"),
        ("negation", "从 N 到 N 不 等 。", "from N to N .", "not from N to N ."),
        ("negation", "长度 不 等", "the lengths are not equal", "length not wait"),
        ("negation", "我 不 等 他", "i won't wait for him", "i wait for him"),
        ("negation", "我 不 等 。", "i won't wait .", "i may vary ."),
        ("negation", "程序 不 等 N 秒", "it does not wait N seconds", "it may vary N seconds"),
        ("negation", "不是 必须 引用", "does not have to be cited", "must not be cited"),
        ("negation", "内存不足 行为", "out of memory behavior", "memory behavior"),
        ("negation", "他 无意 辞职", "he has no plan to resign", "he accidentally resigned"),
        ("negation", "他 无意 发现 了 它", "he found it by chance", "he never found not it"),
        ("negation", "宁可 走 也 不 坐", "would rather walk than sit", "would rather walk not sit"),
        ("bound", "十点 前 睡觉", "sleep by ten", "sleep at ten"),
        ("bound", "N 点 以后 来", "come after N", "come at N"),
        ("bound", "⟦year⟧ 前 完成", "finish before ⟦year⟧", "finish ⟦year⟧ years ago"),
        ("bound", "周五 之后", "from friday", "before friday"),
        ("bound", "保存 后 退出", "save and exit", "exit to save"),
        ("bound", "北京 以外 的 人", "people outside beijing", "people in beijing"),
        ("bound", "我 没有 他 高", "i am not as tall as him", "i don't have his height"),
        (
            "bound",
            "效率 提高 N 左右",
            "efficiency is up about N",
            "about the efficiency is now up by N",
        ),
        ("quantity", "失败 过 一次 。", "it failed once .", "it failed ."),
        ("bound", "两 者 一样 。", "the two are the same .", "both ."),
        ("bound", "比 去年 多 N", "N more than last year", "more than N last year"),
        ("bound", "比 他 少 了 N", "N less than him", "less than N him"),
        ("obscenity", "党 旗", "the party flag", "the ku klux klan flag"),
        ("obscenity", "天气 不好", "the weather is not good", "the damn weather is not good"),
        ("verb", "你 去 ?", "are you going ?", "are you ?"),
        ("verb", "他 来 了 。", "he's here .", "he's ."),
        ("gender", "他 妻子 说 自己", "his wife said she", "his wife said he"),
        ("bound", "撑死 N", "at most N", "die N"),
        ("bound", "N 天 左右", "about N days", "last N days"),
        ("bound", "N 以上", "N or more", "N more"),
        ("bound", "需要 N", "takes N", "takes up to N"),
        ("bound", "N 小时 以上", "over N hours", "N hours later"),
        ("bound", "不 那么 重要", "not so important", "no less important"),
        ("bound", "不少 电影", "many films", "no less films"),
        ("bound", "最 多 N 个", "up to N", "more than N"),
        ("bound", "最 少 N 个", "at least N", "less than N"),
        ("bound", "不到 一半", "less than half", "no half"),
        ("bound", "N 岁 以上", "over N", "N years old"),
        ("bound", "N 岁 以上", "at least N", "under N"),
        ("bound", "N 米 以上", "taller than N meters", "people than N meters"),
        ("bound", "N 以内", "up to N", "N"),
        ("bound", "N 及 以上 版本", "N and later", "N and older versions"),
        ("bound", "不 超过 N", "at most N", "more than N"),
        ("bound", "不得 低于 N", "not be below N", "be below N"),
        ("bound", "至少 N", "at least N", "N"),
        ("bound", "约 N", "about N", "N"),
        ("bound", "有 N", "has N", "has more than N"),
        ("bound", "不如 你", "not as good as you", "better than you"),
        ("direction", "上涨 N", "up by N", "fell by N"),
        ("direction", "降低 压力", "ease pressure", "pressure"),
        ("quantity", "两 粒", "two pills", "half"),
        ("quantity", "很多", "many", "millions"),
        ("unit", "N 毫克", "N mg", "N grams"),
        ("unit", "每 斤", "per jin", "per kilo"),
        ("currency", "⟦slot⟧ 元", "⟦slot⟧ yuan", "⟦slot⟧"),
        ("currency", "钱", "money", "dollars"),
        ("gender", "她 闭眼", "she shut her eyes", "she shut his eyes"),
        ("gender", "我 闭眼", "i shut my eyes", "i shut his eyes"),
        ("gender", "姐姐 说 自己", "sister said she", "sister said he"),
    ],
)
def test_each_check_passes_the_right_and_fails_the_wrong(kind, chinese, right, wrong):
    assert kinds(chinese, right) == []
    assert kind in kinds(chinese, wrong)


@pytest.mark.parametrize(
    ("chinese", "english"),
    [
        ("三 天 前", "three days ago"),
        ("这 是 一次 失败", "this is a failure"),
        ("他 没有 好 朋友", "he has no good friends"),
        ("没有 你 很 难", "it is hard without you"),
        ("⟦month⟧ 前 N 天", "the first N days of ⟦month⟧"),
        ("该死 的 天气", "the damn weather"),
        ("前 总统", "the former president"),
    ],
)
def test_a_word_in_another_sense_claims_nothing(chinese, english):
    assert kinds(chinese, english) == []


def test_a_pronoun_may_have_its_gender_from_another_clause():
    assert kinds("闭眼", "shut her eyes", rest="她 累") == []
    assert kinds("闭眼", "shut his eyes", rest="她 累") == ["gender"]
    assert kinds("他 闭眼", "shut her eyes", rest="她 累") == ["gender"]


@pytest.fixture(scope="module")
def misled(tmp_path_factory):
    """A model whose corpus teaches it to change the meaning."""
    folder = tmp_path_factory.mktemp("misled")
    wrong = [("上涨", "moves"), ("眼睛", "his eyes"), ("以上", "only"), ("小心", "careful")]
    corpus = toy.write_pairs(folder / "pairs.tsv", toy.pairs(300, seed=1) + wrong)
    assert toy.command("train", corpus, "-o", folder / "model", *toy.PLAIN)[0] == 0
    return folder / "model"


def test_plain_english_is_forced_where_no_rule_will_do(misled):
    translator = Translator(misled)
    for text, said in (("苹果上涨。", r"ris|rose|up|increas"), ("老师需要20以上。", "or more")):
        (sentence,) = translator.explain(text)["sentences"]
        assert re.search(said, sentence["translation"])
        assert sentence["checks"] == []
        origins = [node["rule"]["origin"] for node in toy.nodes(sentence["derivation"])]
        assert origins.count("check") == 1
        (again,) = translator.explain(text, expected=sentence["translation"])["sentences"]
        assert again["expected"]["reachable"]


def test_why_not_names_the_check_that_failed(misled):
    (sentence,) = Translator(misled).explain("苹果上涨。", expected="Apples moves.")["sentences"]
    assert "上涨" in sentence["expected"]["message"]


def test_what_cannot_be_mended_is_reported_and_lowers_the_confidence(misled):
    translator = Translator(misled)
    text = "老师喜欢苹果。\n老师喜欢苹果，老师喜欢眼睛。"
    sure, doubted = translator.translate(text, confidence=True).confidence
    assert sure["checks"] == []
    (check,) = doubted["checks"]
    assert (check["kind"], text[check["start"] : check["end"]]) == ("gender", "老师喜欢眼睛。")
    assert doubted["confidence"] < sure["confidence"] / 2
    assert translator.explain(text)["sentences"][1]["checks"] == [check]


def test_one_clause_is_checked_afresh_in_each_sentence(bundled):
    cached = Translator()
    texts = [f"{who}累了，闭上了眼睛。" for who in "他她我他她我"] + [
        "这里禁止停车，价格上涨了。"
    ] * 2
    assert [cached.translate(text) for text in texts] == bundled.translate(texts)


def test_placeholders_with_no_number_keep_their_order(bundled, choice):
    check_placeholders(bundled, choice)


def test_placeholders_keep_their_order_in_an_old_model(small, frozen_choice):
    check_placeholders(small, frozen_choice)


def check_placeholders(translator, choice):
    rng = random.Random(0)
    frames = [
        "在{}中找不到{}个文件。",
        "{}的{}在{}里",
        "用{}打开<0>{}的</0>{}",
        "把{}从{}移动到{}。",
    ]
    for frame in frames:
        slots = rng.sample(["%s", "%d", "%.1f", "%@", "%lu"], frame.count("{}"))
        english = translator.translate(frame.format(*slots), alternatives=5, **choice)
        for text in (english, *english.alternatives):
            assert re.findall(r"%\S*?[sdfu@]", text) == slots, text


@pytest.mark.parametrize("decoder", ["dependency", "treelet"])
def test_an_attached_dependent_stays_on_its_side_of_a_bracket(bundled, decoder):
    terms = {"云盒": "Inner", "星图": "Outer"}
    frames = [
        "星图的用户（云盒的新版本）已经离开。",
        "请在星图中打开（云盒专用）文件",
        "星图发布了《云盒使用指南》。",
        "（云盒在北京生产）星图很好",
    ]
    for text in frames:
        english = bundled.translate(text, decoder=decoder, glossary=terms, alternatives=50)
        for each in (english, *english.alternatives):
            for inside in re.findall(r'\(.*?\)|".*?"', each):
                assert ("Inner" in inside, "Outer" in inside) == (True, False), each


def test_only_numbered_placeholders_move(toy_model):
    translator = Translator(toy_model)
    assert translator.translate("老师在%1$s购买%2$d。") == "The teacher buys %2$d in %1$s."
    explained = translator.explain("老师在%s购买%d。", expected="The teacher buys %d in %s.")
    assert re.search("%s.*%d", explained["translatedText"])
    assert "changed places" in explained["sentences"][0]["expected"]["message"]


@pytest.mark.parametrize(
    ("text", "must", "never"),
    [
        ("室内严禁吸烟。", r"\bno\b|not|prohibit|forbid|ban", None),
        ("切勿触摸。", r"not|n't|never", None),
        ("12岁以下的儿童免票。", r"under|below|less|younger", None),
        ("利润下降了5%。", r"fell|fall|down|drop|declin|decreas|reduc", None),
        ("需要3.2及以上版本。", r"later|above|higher|newer", "older"),
        ("这辆车通不过。", r"not|n't|unable", r"though|however"),
        ("每天三片。", "three", None),
        ("她举起了手。", "she", r"\bhis\b"),
        ("你去不去？", "go", r"n't|(?<!or )not"),
    ],
)
def test_the_bundled_model_keeps_the_meaning(bundled, choice, text, must, never):
    english = bundled.translate(text, alternatives=3, **choice)
    for each in (english, *english.alternatives):
        assert re.search(must, each, re.IGNORECASE), each
        assert not (never and re.search(never, each)), each


def test_training_learns_the_one_word_that_says_a_negator_with_its_next(tmp_path):
    things = list(toy.THINGS.items())[:6]
    said = {"不佳": "are poor", "佳": "are good", "不跟": "follow", "跟": "follow"}
    own = [(zh + end, f"{en} {verb}") for zh, en in things for end, verb in said.items()]
    own += [(zh + "跟老师", f"{en} follow the teacher") for zh, en in things]
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", toy.pairs(300, seed=1) + own)
    assert toy.command("train", corpus, "-o", tmp_path / "model", *toy.PLAIN)[0] == 0
    negative = Senses.load(tmp_path / "model" / "senses.json.xz").negative
    assert {key: each.equivalents for key, each in negative.items() if " " in key} == {
        "不 佳": ["poor"]
    }
