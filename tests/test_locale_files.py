"""Each locale format's own syntax. 甲 stands for a sentence, and <E> for its English."""

import pytest

from tiaoxu import InputError
from toy import spelt


def android(body):
    return f'<resources xmlns:xliff="urn:x">\n{body}\n</resources>'


@pytest.mark.parametrize(
    ("name", "source", "english"),
    [
        (
            "a.json",
            '{ // 注释\n"键" :["甲", 1.50, null], "b":"甲", "b":"\\/"}',
            '{ // 注释\n"键" :["<E>", 1.50, null], "b":"<E>", "b":"\\/"}',
        ),
        (
            "a.json",
            r'["\u003cb\u003e甲\u003c\/b\u003e\n甲"]',
            r'["\u003cb\u003e<E>\u003c\/b\u003e\n<E>"]',
        ),
        (
            "a.json",
            '["老师在<a href=\\"/\\">北京</a>购买苹果。"]',
            '["The teacher buys apples in <a href=\\"/\\">Beijing</a>."]',
        ),
        ("a.json", '["<p>甲</p><code>代码</code>"]', '["<p><E></p><code>代码</code>"]'),
        (
            "a.arb",
            '{"@@locale": "zh", "a": "甲", "@a": {"description": "说明"}}',
            '{"@@locale": "en", "a": "<E>", "@a": {"description": "说明"}}',
        ),
        (
            "a.yml",
            "# 注释\n键: &a !!str 甲 # 注释\nb: [*a, '甲', \"甲\"]\n---\n- 甲\n",
            "# 注释\n键: &a !!str <E> # 注释\nb: [*a, '<E>', \"<E>\"]\n---\n- <E>\n",
        ),
        (
            "a.yml",
            "a: |+ # 注释\n  甲\n\n    甲\n\nb: 1\n",
            "a: |+ # 注释\n  <E>\n\n    <E>\n\nb: 1\n",
        ),
        (
            "a.yml",
            "a: >-\n  老师喜欢\n  苹果。\n\n  甲\nb: 老师\n  喜欢苹果。",
            "a: >-\n  <E>\n\n  <E>\nb: <E>",
        ),
        ("a.yml", "zh-CN:\n  zh: 甲\n", "en:\n  zh: <E>\n"),
        (
            "a.strings",
            '/* "a" = "注释"; */\nkey="甲\\n";// 注释\n"甲";',
            '/* "a" = "注释"; */\nkey="<E>\\n";// 注释\n"甲" = "<E>";',
        ),
        (
            "a.properties",
            "# 注释\n键\\ a : 老师\\\n    喜欢苹果。\nb 甲\n",
            "# 注释\n键\\ a : <E>\nb <E>\n",
        ),
        (
            "a.xml",
            android('<string name="a" translatable="false">甲</string><!-- 甲 -->'),
            android('<string name="a" translatable="false">甲</string><!-- 甲 -->'),
        ),
        (
            "a.xml",
            android(
                '<string name="a">" 甲  "</string><string name="b">\n  老师喜欢\n  苹果。\\n甲\\u0020</string>'
            ),
            android('<string name="a">" <E>  "</string><string name="b"><E>\\n<E>\\u0020</string>'),
        ),
        (
            "a.xml",
            android(
                "<string name='a'><![CDATA[<b>甲</b>]]></string><string-array name='a'><item>甲</item><item>@string/甲</item></string-array>"
            ),
            android(
                "<string name='a'><![CDATA[<b><E></b>]]></string><string-array name='a'><item><E></item><item>@string/甲</item></string-array>"
            ),
        ),
        (
            "a.xml",
            android(
                '<string name="a">老师在<b>北京</b>购买<xliff:g id="a">云盒</xliff:g>苹果。</string>'
            ),
            android(
                '<string name="a">The teacher buys <xliff:g id="a">云盒</xliff:g> apples in <b>Beijing</b>.</string>'
            ),
        ),
        (
            "a.ts",
            "<TS><context><name>C</name><message><source>甲</source></message><message><source>好</source><translation type='vanished'/></message></context></TS>",
            '<TS language="en"><context><name>C</name><message><source>甲</source><translation type="unfinished"><E></translation></message><message><source>好</source><translation type=\'vanished\'/></message></context></TS>',
        ),
    ],
)
def test_all_but_the_text_keeps_its_spelling(files, name, source, english):
    assert files.translate(name, spelt(source)) == spelt(english)


def test_apostrophes_are_doubled_only_for_message_format(files):
    source = "a=云盒{0}\nb=云盒\nc=\\u4e91\\u76d2\n"
    english = files.translate("a.properties", source, glossary={"云盒": "Zoë's"})
    assert english == "a=Zoë''s {0}\nb=Zoë's\nc=Zo\\u00eb's\n"


def test_a_new_percent_sign_is_doubled_only_in_a_format_string(files):
    english = files.translate("a.json", '["%s：百分之五", "百分之五"]')
    assert english == '["%s: 5%%", "5%"]'


def test_placeholders_with_no_number_keep_their_order_inside_markup(files):
    slots = [f'<xliff:g id="{name}">%s</xliff:g>' for name in "ab"]
    english = files.translate(
        "a.xml", android('<string name="a">老师在{}购买{}苹果。</string>'.format(*slots))
    )
    assert english.index(slots[0]) < english.index(slots[1])


def test_text_that_looks_like_a_stand_in_stays_text(files):
    english = files.translate("a.xml", android('<string name="a"><u/>老师&lt;#1/&gt;</string>'))
    assert (english.count("<u/>"), english.count("&lt;#1/&gt;")) == (1, 1)


def test_the_encoding_that_a_file_declares_is_read_and_corrected(files):
    page = '<?xml version="1.0" encoding="{}"?><resources><string name="a">{}</string><!--注😀--></resources>'
    english = files.translate("a.xml", spelt(page.format("GBK", "甲")).encode("gb18030"))
    assert english.decode() == spelt(page.format("UTF-8", "<E>"))


def test_utf_16_stays_utf_16(files):
    english = files.translate("a.strings", spelt('\ufeff"a" = "甲";').encode("utf-16-be"))
    assert english == spelt('\ufeff"a" = "<E>";').encode("utf-16-be")


@pytest.mark.parametrize(
    ("name", "source", "existing", "updated"),
    [
        (
            "a.json",
            '{"a": "甲", "b": ["甲", "甲"], "c": {"d": "甲"}}',
            '{"z": 1, "b": ["B"], "c": {}}',
            '{"a": "<E>", "z": 1, "b": ["B", "<E>"], "c": {"d": "<E>"}}',
        ),
        ("a.json", '{"a": "甲"}', "{}", '{"a": "<E>"}'),
        (
            "a.yml",
            "zh:\n  a: 甲\n  b:\n    - 甲\n    - c: 甲\n      d: 甲\n",
            "en:\n    a: 中文 # ours\n    b:\n    - B\n# end\n",
            "en:\n    a: 中文 # ours\n    b:\n    - B\n    - c: <E>\n      d: <E>\n# end\n",
        ),
        (
            "a.properties",
            "a=甲\nb=甲\nc=甲\n",
            "# ours\r\nc=C\r\na=\r\n",
            "# ours\r\nc=C\r\na=<E>\r\nb=<E>\r\n",
        ),
        (
            "a.xml",
            android('  <string name="a">甲</string>\n  <string name="b">甲</string>'),
            android('\t<string name="a">A</string> <!-- ours -->'),
            android('\t<string name="a">A</string> <!-- ours -->\n\t<string name="b"><E></string>'),
        ),
    ],
)
def test_an_update_leaves_the_existing_file_as_its_team_wrote_it(
    files, name, source, existing, updated
):
    assert files.translate(name, spelt(source), existing) == spelt(updated)


def test_an_update_names_the_file_that_is_broken(files):
    with pytest.raises(InputError, match=r"^old\.json: it is not valid JSON"):
        files.translate("a.json", '{"a": "好"}', "{")
    with pytest.raises(InputError, match=r"^old\.yml: its layout is too unlike"):
        files.translate("a.yml", "a:\n  b: 好\n  c:\n    - 好\n", "a: {b: B}\n")
