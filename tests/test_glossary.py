import logging

import pytest

from tiaoxu import InputError, Translator
from tiaoxu.formats.glossary_files import read_glossary

TERMS = {"云盒": "CloudBox", "设置": "Settings, advanced"}
TBX = """<?xml version="1.0"?><martif type="TBX"><text><body>
<termEntry><langSet xml:lang="en-US"><tig><term>CloudBox</term></tig><tig><term>CB</term></tig></langSet>
<langSet xml:lang="zh_CN"><tig><term>云盒</term></tig></langSet></termEntry>
<termEntry><langSet xml:lang="zh-Hant"><ntig><termGrp><term>設置</term></termGrp></ntig></langSet>
<langSet xml:lang="de"><tig><term>Einstellungen</term></tig></langSet>
<langSet xml:lang="en"><tig><term>Settings, advanced</term></tig></langSet></termEntry>
</body></text></martif>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "云盒\tCloudBox\n设置\tSettings, advanced\n"),
        (
            "a.tsv",
            "\ufeffProduct terms\r\n\r\nzh_CN\ten\r\n云盒\tCloudBox\r\n\t\r\n设置\tSettings, advanced",
        ),
        ("a.txt", "CloudBox\t云盒\t\nSettings, advanced \t設置\t\n"),
        ("a.csv", '云盒,CloudBox\n设置,"Settings, advanced"\n'),
        ("a.CSV", "sep=;\nSource;Target\n云盒;CloudBox\n;\n设置;Settings, advanced\n"),
        ("a.csv", 'id,English,中文,note\n1,CloudBox,云盒,产品\n2,"Settings, advanced",设置,\n'),
        ("a.json", '\ufeff{"云盒": "CloudBox", "设置": "Settings, advanced"}'),
        ("a.tbx", TBX),
        ("a.tsv", '"云盒"\t"CloudBox"\n设置\t"Settings, advanced"\n'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_glossary(tmp_path / name, "utf-8").terms == TERMS


def test_an_entry_that_looks_like_a_header_is_kept(tmp_path):
    (tmp_path / "a.tsv").write_text("翻译\ttranslation\n云盒\tCloudBox\n", "utf-8")
    assert read_glossary(tmp_path / "a.tsv", "utf-8").terms["翻译"] == "translation"


def test_another_encoding_must_be_named(tmp_path):
    (tmp_path / "a.tsv").write_text("云盒\tCloudBox\n设置\tSettings, advanced\n", "gb18030")
    assert read_glossary(tmp_path / "a.tsv", "gb18030").terms == TERMS
    with pytest.raises(InputError, match=r"a\.tsv, line 1: .*--encoding gb18030"):
        read_glossary(tmp_path / "a.tsv", "utf-8")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "云盒\tCloudBox\n设置 Settings\n", "line 2: expected a term and its translation"),
        ("a.tsv", "云盒\tCloudBox\n雲盒\tSkyCase\n", "line 2: .*already translated as 'CloudBox'"),
        ("a.tsv", "云盒 CloudBox\n", "line 1: expected Chinese and English with a tab"),
        ("a.csv", '云盒,CloudBox\n设置,"Settings\n', "line 2: .*quotation marks"),
        ("a.csv", "云盒,CloudBox,a product\n设置,Settings,a menu\n", "3 columns .* header row"),
        ("a.json", '{"云盒": "CloudBox",}', "not valid JSON: .*line 1"),
        ("a.json", '{"云盒": 1}', "must be a string"),
        ("a.json", '{"云盒": "A", "云盒": "B"}', "already translated"),
        ("a.tbx", TBX[:-9], "not well-formed"),
        ("a.tbx", TBX.replace("zh", "ja"), "no entry has both zh and en"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_glossary(tmp_path / name, "utf-8")


@pytest.mark.parametrize(
    ("text", "terms", "used"),
    [
        ("请打开云盒子。", {"云盒": "Short", "云盒子": "Long"}, ["Long"]),
        ("鬻鑫犇淼", {"鬻鑫": "First", "鑫犇淼": "Longest"}, ["Longest"]),
        (
            "甲乙丙丁戊己",
            {"甲乙": "Fits", "甲乙丙": "Blocked", "丙丁戊己": "Four"},
            ["Fits", "Four"],
        ),
        ("研究生命", {"究生": "Across"}, []),
        ("美国会通过法案", {"国会": "Diet"}, []),
        ("他们在员工单位", {"工单": "Ticket"}, []),
        ("技术和服装", {"和服": "Kimono"}, []),
        ("她穿着和服", {"和服": "Kimono"}, ["Kimono"]),
        ("新的数据中心", {"中心": "Hub"}, ["Hub"]),
        ("用云盒子吧", {"云盒": "iBox"}, ["iBox"]),
        ("请打开云 盒", {"云\u200b盒": "iBox"}, ["iBox"]),
        ("请打开云盒", {"云 盒": "Spaced", "云盒": "Clean"}, ["Clean"]),
        ("请打开云盒", {"云盒": "Clean", "云 盒": "Spaced"}, ["Clean"]),
        ("共{n}个工单", {"{n}个工单": "{n} Tickets"}, ["{n} Tickets"]),
        ("共{n}个工单", {"{n}个工单": "Tickets"}, []),
        ("請打開雲盒", {"云盒": "iBox"}, ["iBox"]),
        ("云盒很好", {"雲盒": "iBox"}, ["iBox"]),
        ("我读了三体3和13体", {"三体3": "Book", "3体": "Wrong"}, ["Book"]),
        ("用API和APIs，见http://a.cn/API", {"API": "Interface"}, ["Interface"]),
        ("买T恤", {"T恤": "tee"}, ["tee"]),
    ],
)
def test_which_terms_match(bundled, text, terms, used):
    english = bundled.translate(text, glossary=terms)
    assert [term for term in terms.values() for _ in range(english.count(term))] == used


@pytest.mark.parametrize(
    ("term", "start"), [("ticket", "Ticket "), ("iTicket", "iTicket "), ("a_ticket", "a_ticket ")]
)
def test_a_term_takes_the_capital_unless_it_has_a_shape_of_its_own(small, term, start):
    assert small.translate("工单很好。", glossary={"工单": term}).startswith(start)
    assert small.translate("工单很好。", glossary={"工单": term}, phrase=True).startswith(term)


def test_a_term_may_end_a_sentence(small):
    english = small.translate("他说，谢谢合作！我很高兴。", glossary={"谢谢合作！": "many thanks!"})
    assert "many thanks! I" in english


def test_a_term_takes_part_in_reordering(toy_model):
    explained = Translator(toy_model, {"火星": "Mars"}).explain("老师在火星购买苹果。")
    assert explained["translatedText"] == "The teacher buys apples in Mars."


def test_the_file_is_followed_and_the_last_good_one_kept(tmp_path, toy_model, caplog):
    path = tmp_path / "terms.tsv"
    path.write_text("苹果\tFirst\n", "utf-8")
    translator = Translator(toy_model, path)
    assert "First" in translator.translate("老师喜欢苹果。")
    assert "Mine" in translator.translate("老师喜欢苹果。", glossary={"苹果": "Mine"})
    path.write_text("苹果\tSecond\n", "utf-8")
    assert "Second" in translator.translate("老师喜欢苹果。")
    path.write_text("苹果\tThird\n汽车\n", "utf-8")
    with caplog.at_level(logging.WARNING):
        assert "Second" in translator.translate("老师喜欢苹果。")
    assert "terms.tsv, line 2" in caplog.text
    path.unlink()
    assert "Second" in translator.translate("老师喜欢苹果。")


def termbase(*entries):
    def side(code, terms):
        return f'<langSet xml:lang="{code}">{"".join(f"<tig>{term}</tig>" for term in terms)}</langSet>'

    body = (
        f"<termEntry>{side('zh', [f'<term>{zh}</term>'])}{side('en', en)}</termEntry>"
        for zh, *en in entries
    )
    return f"<martif><text><body>{''.join(body)}</body></text></martif>"


def test_a_termbase_gives_its_preferred_terms_and_says_what_it_skips(tmp_path, caplog):
    def term(text, status="admitted"):
        return f'<term>{text}</term><termNote type="administrativeStatus">{status}Term-admn-sts</termNote>'

    entries = [
        (
            "白名单",
            term("whitelist", "deprecated"),
            term("passlist"),
            term("allowlist", "preferred"),
        ),
        ("文件", term("file")),
        ("文件", term("document")),
        ("云盒", "<term/>"),
        ("从机", term("slave", "superseded")),
    ]
    (tmp_path / "a.tbx").write_text(termbase(*entries), "utf-8")
    assert read_glossary(tmp_path / "a.tbx", "utf-8").terms == {
        "白名单": "allowlist",
        "文件": "file",
    }
    assert [message.partition(", ")[2][:7] for message in caplog.messages] == [
        "entry 3",
        "entry 4",
        "entry 5",
    ]
