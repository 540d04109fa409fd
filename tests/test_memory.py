"""Translation memories: `--tm`, a request's `memory`, and reuse with new values."""

import json
import random

import pytest

import toy
from tiaoxu import LimitError, RequestError, Translator
from tiaoxu.formats.memory_files import as_tmx, as_tsv, remembered_pairs
from tiaoxu.formats.pairs import read_as_written
from tiaoxu.text.memory import Memory

OPEN = {"请打开云盒。": "Kindly open the cloud boxes."}


def recalled(translator, text, memory, **options):
    """The translation, if it is one sentence from a memory."""
    explained = translator.explain(text, memory=memory, **options)
    kinds = [token["kind"] for each in explained["sentences"] for token in each["tokens"]]
    assert explained["translatedText"] == translator.translate(text, memory=memory, **options)
    return explained["translatedText"] if kinds == ["memory"] else None


@pytest.mark.parametrize(
    ("chinese", "english", "text", "expected"),
    [
        ("请打开云盒。", "Open it.", "請打開 雲\u200b盒。", "Open it."),
        ("名称：", "Name: ", "名称：", "Name: "),
        ("名称：", "Name: ", "名称： ", "Name: "),
        ("和", " and ", "和", " and "),
        ("保存\n", "Save\n", "保存\n", "Save\n"),
        ("保存\n", "Save\n", "保存", "Save"),
        ("用法：\n  帮助", "Usage:\n  help  me", "用法：\r\n  帮助\n", "Usage:\n  help  me\n"),
        ("姓名\t年龄", "Name\tAge", "姓名\t年龄", "Name\tAge"),
        ("你好。\n再见。", "Hello.\nBye.", "你好。 再见。", None),
        ("你好再见", "Hello, bye", "你好\n再见", None),
        ("你好。再见。", "Hello.\nBye.", "你好。再见。", "Hello. Bye."),
    ],
)
def test_a_match_comes_back_as_the_team_wrote_it(small, chinese, english, text, expected):
    assert recalled(small, text, {chinese: english}) == expected


def test_a_sentence_is_found_among_others_and_in_documents(small):
    memory = {"司机来了。": "Our <driver> & co. ", "再见": "So long"}
    assert small.translate("司机来了。司机来了。\n再见", memory=memory) == (
        "Our <driver> & co. Our <driver> & co.\nSo long"
    )
    assert small.translate("<p>司机\n来了。</p>", memory=memory, format="html") == (
        "<p>Our &lt;driver&gt; &amp; co.</p>"
    )
    assert small.translate("# 再见\n", memory=memory, format="markdown") == "# So long\n"


PAID = "2020年3月5日付了3.5亿元", "On 5 March 2020 we paid RMB350 million"
FOUND = "在{a}中找到{b}", "Found {b} in {a}"


@pytest.mark.parametrize(
    ("pair", "text", "expected"),
    [
        (("剩余 3 天", "3 days to go"), "剩餘14天", "14 days to go"),
        (("剩余 3 天", "3 days to go"), "剩余{n}天", "{n} days to go"),
        (("剩余%d天", "%d days to go"), "剩余[X12X]天", "[X12X] days to go"),
        (("共有三个文件", "Three files in all"), "共有五个文件", "Five files in all"),
        (("共有3个文件", "Just three files"), "共有二十个文件", "Just 20 files"),
        (("共有1234个", "1,234 in all"), "共有2000个", "2000 in all"),
        (("第1页，共5页", "Page 1 of 5"), "第5页，共7页", "Page 5 of 7"),
        (("为期5天的旅行", "A 5-day trip"), "为期8天的旅行", "An 8-day trip"),
        (("需要Python 3.9", "Needs Python 3.9."), "需要Python 3.15", "Needs Python 3.15."),
        (("第5名", "In 5th place"), "第2名", "In 2nd place"),
        (("装甲二型", "Armor Mk2"), "装甲三型", "Armor Mk3"),
        (("打八折", "Now 20% off"), "打七折", "Now 30% off"),
        (PAID, "2021年4月6日付了12亿元", "On 6 April 2021 we paid RMB1.2 billion"),
        (FOUND, "在{b}中找到{a}", "Found {a} in {b}"),
        (("共3项\n失败2项", "Total: 3\nFailed: 2"), "共9项\n失败1项", "Total: 9\nFailed: 1"),
        # Each of these would come out wrong.
        (FOUND, "在%s中找到%d", None),
        (("剩余3天", "3 days to go"), "剩余1天", None),
        (("需要4核", "Needs 4 vCPUs"), "需要1核", None),
        (("剩余1天", "1 day to go"), "剩余{n}天", None),
        (("剩余14天", "A fortnight to go"), "剩余15天", None),
        (("剩余3天", "13 or 3.5 days"), "剩余4天", None),
        (("3个人买了3本书", "3 books for 3 men"), "4个人买了5本书", None),
        (("3个人买了3本书", "3 books for a trio"), "4个人买了3本书", None),
        (("花了5万元", "It cost 50 thousand"), "花了6万元", None),
        (("花了5元", "It cost 5 bucks"), "花了5美元", None),
        (("10:30出发", "Leave at 10:30 am"), "15:30出发", None),
        (("5月5日见", "See you on the 5th"), "5月2日见", None),
        (("他十分高兴", "He is 10 out of 10"), "他万分高兴", None),
    ],
)
def test_new_values_are_put_in_only_where_that_is_certain(small, pair, text, expected):
    assert recalled(small, text, dict([pair])) == expected


def test_any_values_land_in_the_teams_own_order(small):
    generator = random.Random(1)
    chinese = "从{}号仓库运{}箱到{}号仓库"
    for _ in range(200):
        order = generator.sample(range(3), 3)
        english = "Ship {{{}}} / {{{}}} via {{{}}}.".format(*order)
        choices = [*range(32, 400), "{a}", "{{b}}", "%(c)s", "2.5"]
        old, new = (generator.sample(choices, 3) for _ in range(2))
        memory = {chinese.format(*old): english.format(*old)}
        assert small.translate(chinese.format(*new), memory=memory) == english.format(*new)


def test_an_exact_match_in_a_file_wins_over_a_near_one_in_the_request(tmp_path):
    path = toy.write_pairs(tmp_path / "tm.tsv", [("剩余7天", "A week to go")])
    translator = Translator(toy.FROZEN, tm=path)
    near = {"剩余3天": "3 days left"}
    assert translator.translate(["剩余7天", "剩余8天"], memory=near) == [
        "A week to go",
        "8 days left",
    ]
    assert translator.translate("剩余7天", memory={"剩余7天": "Mine"}) == "Mine"


@pytest.fixture(scope="module")
def remembering(tmp_path_factory):
    path = toy.write_pairs(tmp_path_factory.mktemp("memory") / "tm.tsv", OPEN.items())
    return Translator(toy.FROZEN, tm=[path])


@pytest.mark.parametrize(
    ("term", "is_kept"),
    [("cloud box", True), ("Cloud Boxes", True), ("CloudBox", False), ("loud box", False)],
)
def test_a_sentence_is_kept_unless_it_contradicts_a_term(remembering, term, is_kept):
    ((chinese, english),) = OPEN.items()
    translation = remembering.translate(chinese, glossary={"云盒": term})
    assert translation == english if is_kept else term in translation != english


def test_a_requests_own_sentence_wins_over_its_terms(small):
    assert recalled(small, *OPEN, OPEN, glossary={"云盒": "CloudBox"}) == OPEN["请打开云盒。"]


def test_asking_why_not_does_not_change_the_translation(remembering):
    ((chinese, english),) = OPEN.items()
    explained = remembering.explain(chinese, expected="Please open the box.")
    assert explained["translatedText"] == english
    assert not explained["sentences"][0]["expected"]["reachable"]


@pytest.mark.parametrize(
    ("memory", "error"),
    [
        ({"好": " "}, RequestError),
        ({"好": "\ud800"}, RequestError),
        ({"好": "a" * 10_001}, LimitError),
    ],
)
def test_a_bad_sentence_is_refused(small, memory, error):
    with pytest.raises(error):
        small.translate("好", memory=memory)


def test_a_removed_sentence_uncovers_an_older_one_of_its_shape():
    memory = Memory({f"共{count}项": f"{count} in all" for count in range(20, 30)})
    for count in range(21, 30):
        memory.remove(f"共{count}项")
    assert [*memory.alike(hash("共\0项"))] == ["共20项"]


def test_the_command_takes_several_files_of_any_format(tmp_path):
    first = tmp_path / "a.tmx"
    first.write_text(
        as_tmx([("保存", "Keep"), ("用法：\n帮助", "Usage:\nhelp"), ("名称：", "Name: ")])
    )
    second = tmp_path / "b.csv"
    second.write_bytes("英文,中文\r\nStore,保存\r\n%d to go,剩余%d项\r\n".encode("gb18030"))
    options = "--model", toy.FROZEN, "--tm", first, "--tm", second
    source = tmp_path / "zh.json"
    source.write_text(json.dumps(["保存", "用法：\n帮助", "名称：", "剩余{n}项"]))
    status, _, message = toy.command("translate", source, *options)
    assert (status, "b.csv, line 1" in message, "--glossary-encoding" in message) == (2, True, True)
    status, output, _ = toy.command("translate", source, *options, "--glossary-encoding", "gb18030")
    assert (status, json.loads(output)) == (0, ["Store", "Usage:\nhelp", "Name: ", "{n} to go"])


def test_of_several_translations_the_commonest_wins_and_then_the_latest(tmp_path):
    pairs = [
        ("保存", "Save"),
        ("保存", "Save"),
        ("保存", "Keep"),
        ("打開", "Open"),
        ("打开", "Launch"),
    ]
    path = toy.write_pairs(tmp_path / "tm.tsv", [*pairs, ("关闭", "关闭"), ("删除", "")])
    assert remembered_pairs([path], "utf-8") == {"保存": "Save", "打开": "Launch"}


@pytest.mark.parametrize(("name", "write"), [("a.tmx", as_tmx), ("a.tsv", as_tsv)])
def test_what_is_exported_is_read_back(tmp_path, name, write):
    generator = random.Random(2)
    odd = ['"', '""', "“", "\n", "\r\n", " ", "<b>", "&amp;", ",", "\\", "{a}"]

    def text(word):
        return "".join(generator.sample([word, *generator.choices(odd, k=3)], 4))

    pairs = [(text("云盒"), text("box")) for _ in range(500)]
    (tmp_path / name).write_bytes(write(pairs).encode())
    assert list(read_as_written(tmp_path / name)) == pairs
