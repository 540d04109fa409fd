"""HTML, Markdown, subtitles and Word. 甲 stands for a sentence, and <E> for its English."""

import io
import random
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import oracles
import samples
from tiaoxu import Translator
from toy import spelt


@pytest.mark.parametrize(
    ("source", "english"),
    [
        (
            "<html lang=zh-CN><meta name='description' content='甲'>",
            "<html lang=\"en\"><meta name='description' content='<E>'>",
        ),
        (
            '<img alt=甲 src="甲"><textarea placeholder="甲">甲</textarea>',
            '<img alt="<E>" src="甲"><textarea placeholder="<E>">甲</textarea>',
        ),
        (
            '<input value="甲"><input value="甲" type=submit>',
            '<input value="甲"><input value="<E>" type=submit>',
        ),
        ('<a title="甲">甲</a>', '<a title="<E>"><E></a>'),
        ("甲&copy 2020", "<E> &copy 2020"),
        (
            '<div translate="no" title="甲">甲<p translate="yes">甲</p><i>甲</i></div>甲',
            '<div translate="no" title="甲">甲<p translate="yes"><E></p><i>甲</i></div><E>',
        ),
        (
            '<table><thead translate="no"><tr><th>甲<tbody><tr><td>甲</table>',
            '<table><thead translate="no"><tr><th>甲<tbody><tr><td><E></table>',
        ),
    ],
)
def test_html_as_the_standard_reads_it(files, source, english):
    assert files.translate("a.html", spelt(source)) == spelt(english)


def test_a_page_is_read_in_its_charset_and_then_names_utf_8(files):
    page = '<meta charset="{}"><p>{}</p><!-- 😀 -->'
    english = files.translate("a.html", spelt(page.format("gbk", "甲")).encode("gb18030"))
    assert english.decode() == spelt(page.format("utf-8", "<E>"))


def test_an_attribute_cannot_be_broken_out_of(small):
    english = small.translate(
        "<img alt='云盒'>", format="html", glossary={"云盒": "X' onload='<a>"}
    )
    assert english == "<img alt='X&#x27; onload=&#x27;&lt;a&gt;'>"


@pytest.mark.parametrize(
    ("source", "english"),
    [
        (
            "---\n标题: 甲\nslug: 甲\n---\n# 甲\n\n---\n甲\n---\n",
            "---\n标题: <E>\nslug: 甲\n---\n# <E>\n\n---\n<E>\n---\n",
        ),
        (
            "> 老师在**北京**\n> 购买苹果。\n> 甲  \n> 甲",
            "> The teacher buys apples in **Beijing**.\n> <E>  \n> <E>",
        ),
        ("- [x] 甲\n\n```甲\n甲\n```\n\n    甲\n", "- [x] <E>\n\n```甲\n甲\n```\n\n    甲\n"),
        ('[甲](/甲 "甲")\n\n![甲](甲.png)', '[<E>](/甲 "<E>")\n\n![<E>](甲.png)'),
        ('[甲]\n\n[甲][]\n\n[甲]: /a "甲"', '[<E>][甲]\n\n[<E>][甲]\n\n[甲]: /a "<E>"'),
        ("|甲|a|\n|-|-|\n|`甲`|甲|", "|<E>|a|\n|-|-|\n|`甲`|<E>|"),
        ("::: tip\n甲\n:::", "::: tip\n<E>\n:::"),
        ("<div>\n老师喜欢苹果\n\n甲\n</div>", "<div>\nTeacher likes apples\n\n<E>\n</div>"),
        ("一、甲\n\n# 一、北京", "1\\. <E>\n\n# 1. From Beijing"),
    ],
)
def test_markdown(fixed_toy_model, source, english):
    assert Translator(fixed_toy_model).translate(spelt(source), format="markdown") == spelt(english)


INLINE = [
    *"老师 喜欢苹果 。 ， 在北京 USB 一、 1、 ＊ 【医生】 ： “好” {name} a_b - &amp; &#20013; \\* 😀".split(),
    *(
        " **汽车** ",
        " *电脑* ",
        " ~~椅子~~ ",
        "`代码 x`",
        "<b>学生</b>",
        "<kbd>键</kbd>",
        "<http://a.cn>",
    ),
    *('[杂志](/a_b "老师")', " [杂志] ", "[上海][杂志]", "![司机](a.png)", "[![司机](a.png)](b)"),
]
BLOCKS = [
    "\n",
    "\n\n",
    "\n> ",
    "\n- ",
    "\n  - ",
    "\n1. ",
    "\n\n# ",
    "  \n",
    "\\\n",
    "\n- [ ] ",
    "\n\n|老师|b|\n|-|-|\n|",
    "\n\n```\n代码\n```\n",
]


def test_random_markdown_keeps_its_structure(files):
    rng = random.Random(0)
    for _ in range(300):
        lines = (
            rng.choice(BLOCKS) + "".join(rng.choices(INLINE, k=rng.randint(1, 4))) for _ in range(4)
        )
        source = ("".join(lines) + "\n\n[杂志]: /u\n").encode()
        english = files.translate("a.md", source)
        assert oracles.faults(".md", source, english) == [], (source.decode(), english.decode())


def cues(*texts, pause=0):
    starts = (number * (1 + pause) for number in range(len(texts)))
    return "".join(
        f"{at}\n00:00:{at:02},000 --> 00:00:{at + 1:02},000\n{text}\n\n"
        for at, text in zip(starts, texts, strict=True)
    )


@pytest.mark.parametrize(
    ("source", "english"),
    [
        (
            ["<i>老师在北京</i>", "<i>购买苹果。</i>"],
            ["<i>The teacher buys</i>", "<i>apples in Beijing.</i>"],
        ),
        (
            ["老师在北京购买苹果，", "医生喜欢汽车。"],
            ["The teacher buys apples in Beijing,", "the doctor likes cars."],
        ),
        (
            ["{\\an8}老师在<b>北京</b>\n购买苹果。"],
            ["{\\an8}The teacher buys apples in\n<b>Beijing</b>."],
        ),
        (["- 老师喜欢苹果\n- 甲\nAs it was."], ["- The teacher likes apples\n- <E>\nAs it was."]),
        (["老师喜欢苹果", "医生喜欢汽车"], ["The teacher likes apples", "The doctor likes cars"]),
        (["北\n京", "。"], ["Beijing.", "Beijing."]),
    ],
)
def test_a_sentence_is_shared_out_among_its_cues(files, source, english):
    assert files.translate("a.srt", spelt(cues(*source))) == spelt(cues(*english))


def test_no_sentence_runs_over_a_long_pause(files):
    english = files.translate("a.srt", spelt(cues("老师喜欢苹果", "甲", pause=5)))
    assert english == spelt(cues("The teacher likes apples", "<E>", pause=5))


def test_webvtt_keeps_its_notes_names_and_settings(files):
    page = "WEBVTT\nLanguage: {}\n\nNOTE 甲\n\n名字\n00:01.000 --> 00:02.000 align:start\n<v 老师>{}\n\nNOTE 甲\n"
    english = files.translate(
        "a.vtt", spelt(page.format("zh", "云盒")), glossary={"云盒": "R&D <1>"}
    )
    assert english == spelt(page.format("en", "R&amp;D &lt;1&gt;"))


def translated_document(files, document):
    source = samples.word_file(document)
    english = files.translate("a.docx", source)
    assert oracles.faults(".docx", source, english) == []
    return docx.Document(io.BytesIO(english))


def test_a_style_follows_its_words_and_every_story_is_translated(files):
    document = docx.Document()
    paragraph = document.add_paragraph("老", style="Heading 1")
    paragraph.add_run("师在")
    paragraph.add_run("北京").bold = True
    paragraph.add_run(spelt("购买苹果。\t甲"))
    document.add_table(1, 1).cell(0, 0).text = spelt("甲")
    document.sections[0].header.paragraphs[0].text = spelt("甲")
    english = translated_document(files, document)
    (heading,) = english.paragraphs
    assert heading.text == spelt("The teacher buys apples in Beijing.\t<E>")
    assert ([run.text for run in heading.runs if run.bold], heading.style.name) == (
        ["Beijing"],
        "Heading 1",
    )
    assert (
        english.tables[0].cell(0, 0).text
        == english.sections[0].header.paragraphs[0].text
        == spelt("<E>")
    )


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def field(shown):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>REF 甲</w:instrText></w:r>{separate}{run(shown)}{end}"


@pytest.mark.parametrize(
    "place",
    [
        f'<w:hyperlink w:anchor="a">{run("北京")}</w:hyperlink>',
        field("北京"),
        f'<w:bookmarkStart w:id="1" w:name="a"/>{run("北京")}<w:bookmarkEnd w:id="1"/>',
        f'{run("北")}<w:bookmarkStart w:id="1" w:name="_GoBack"/><w:bookmarkEnd w:id="1"/><w:proofErr/>{run("京")}',
        f'{run("北")}<w:r><w:rPr><w:rFonts w:hint="eastAsia"/></w:rPr><w:t>京</w:t></w:r>',
    ],
)
def test_words_own_markup_does_not_cut_a_sentence(files, place):
    document = docx.Document()
    box = (
        f"<w:r><w:pict><w:txbxContent><w:p>{run(spelt('甲'))}</w:p></w:txbxContent></w:pict></w:r>"
    )
    content = f"{box}{run('老师在')}{place}{run('购买')}{field('12')}{run('苹果。')}"
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{content}</w:p>"))
    (paragraph,) = translated_document(files, document).paragraphs
    assert paragraph.text == "The teacher buys 12 apples in Beijing."


def test_the_other_parts_of_a_document_keep_their_bytes(files):
    source = samples.WRITERS[".docx"]([spelt("甲")])
    old, new = (
        zipfile.ZipFile(io.BytesIO(each)) for each in (source, files.translate("a.docx", source))
    )
    assert old.namelist() == new.namelist()
    assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [
        "word/document.xml"
    ]
