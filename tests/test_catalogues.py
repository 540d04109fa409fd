"""Filling in PO and XLIFF. 甲 stands for a sentence, and <E> for its English."""

import re

import pytest
from lxml import etree

import oracles
from test_user_files import XLIFF, XLIFF_2
from tiaoxu import InputError
from tiaoxu.model.bundle import bundled_model
from toy import Files, command, spelt

PO = """# A comment.
msgid ""
msgstr ""
"Language: en\\n"
"Content-Type: text/plain; charset=UTF-8\\n"

#: a.py:1
msgid "保存"
msgstr "Keep "
"this wrapping"

#: a.py:2
#, c-format
msgctxt "menu"
msgid "老师喜欢%s。\\n"
msgstr ""

msgid "%d个苹果"
msgid_plural "%d个苹果"
msgstr[0] ""
msgstr[1] ""

#~ msgid "旧"
#~ msgstr ""
"""
NOTE = r"Tiaoxu: machine, confidence 0\.\d\d\."
MARKS = ' state="needs-review-translation" state-qualifier="mt-suggestion"'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_filling_a_po_file_changes_only_the_untranslated(files, newline):
    english, notes = re.subn(
        f"# {NOTE}{newline}", "", files.translate("a.po", PO.replace("\n", newline))
    )
    expected = (
        PO.replace('UTF-8\\n"\n', 'UTF-8\\n"\n"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n')
        .replace("#, c-format", "#, c-format, fuzzy")
        .replace('。\\n"\nmsgstr ""', '。\\n"\nmsgstr "The teacher likes %s.\\n"')
        .replace('msgid "%d', '#, fuzzy\nmsgid "%d')
    )
    assert (re.sub(r'\] ".*"', '] ""', english), notes) == (expected.replace("\n", newline), 2)
    assert re.findall(r'\] ".* (apples?)"', english) == ["apple", "apples"]
    assert oracles.msgfmt_errors(english.encode()) == ""


def test_a_template_passes_msgfmt_with_its_escapes_and_domains(files):
    header = 'msgid ""\nmsgstr ""\n"Language: \\n"\n"Content-Type: text/plain; charset=CHARSET\\n"\n"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"\n\n'
    entries = [
        '#, c-format\nmsgid "老师在%s购买%d苹果，八折。"\nmsgstr ""\n',
        '#, c-format\nmsgid "%<PRIu64>苹果"\nmsgid_plural "%<PRIu64>苹果"\nmsgstr[0] ""\n',
        'msgid "甲\\a\\\\a"\nmsgstr ""\n',
    ]
    english = files.translate("a.pot", spelt(header + "".join(entries)))
    assert oracles.msgfmt_errors(english.encode()) == ""
    assert re.search(spelt(r'msgstr "<E> ?\\a ?\\\\a"'), english)
    english = files.translate("a.po", spelt('domain "b"\nmsgid "甲"\nmsgstr ""'))
    assert re.search(spelt('(?s)domain "b"\n.*msgstr "<E>"'), english)


def test_filling_an_xliff_file_keeps_inline_elements_and_all_else(files):
    english = files.translate("a.xlf", XLIFF)
    marked = f'<target{MARKS}>(.*?)</target><note from="tiaoxu">{NOTE}</note>'
    first, second = re.findall(marked, english)
    assert re.search(r'<g id="g">apples</g>.*<ph id="p">\{名\}</ph> &amp; ', first)
    assert second == files.translate("a.txt", "医生")
    assert re.sub(marked, "", english) == XLIFF.replace("<target/>", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_filling_xliff_2(files, encoding):
    root = etree.fromstring(files.translate("a.xlf", XLIFF_2.encode(encoding)).decode())
    (segment,) = root.iterfind(".//{*}segment[@state='initial']")
    assert root.get("trgLang") == "en"
    assert segment.findtext("{*}target/{*}pc") == "apples"
    assert re.fullmatch(NOTE, segment.getprevious().findtext("{*}note"))


def version_1(*bodies, languages=("en",)):
    inner = (
        f'<file original="{code}" source-language="zh" target-language="{code}"><body>{body}</body></file>'
        for body, code in zip(bodies, languages, strict=True)
    )
    return spelt(f'<xliff version="1.2">{"".join(inner)}</xliff>')


def version_2(body):
    return spelt(
        f'<xliff version="2.0" srcLang="zh" trgLang="en"><file id="f">{body}</file></xliff>'
    )


def unit(content, attributes=""):
    return f'<trans-unit id="1"{attributes}>{content}</trans-unit>'


def segment(source):
    return version_2(f'<unit id="1"><segment><source>{source}</source></segment></unit>')


def targets(english):
    return re.findall("<target[^>]*>(.*?)</target>", english)


@pytest.mark.parametrize(
    "source",
    [
        version_1(unit('<source>甲</source><target state="signed-off"></target>')),
        version_1(unit("<source>甲</source><target/>", ' approved="yes"')),
        version_1(unit('<source><x id="1"/>个</source><target state="final"><x id="1"/></target>')),
        version_1(unit('<source>甲</source><target state="translated">甲</target>')),
        version_1(unit('<source>甲</source><target state="new">Ours</target>')),
        version_1(f'<group translate="no">{unit("<source>甲</source>")}</group>'),
        version_2(
            '<unit id="1"><segment state="final"><source>甲</source><target/></segment></unit>'
        ),
    ],
)
def test_what_a_team_has_settled_is_untouched(files, source):
    assert files.translate("a.xlf", source) == source


SEGMENTS = '<mrk mtype="seg" mid="1">{}</mrk><mrk mtype="seg" mid="2">{}</mrk>'
PLACE = "老师在{}北京{}购买苹果。"
PAIRS = [
    ('<bpt id="1">&lt;b&gt;</bpt>', '<ept id="1">&lt;/b&gt;</ept>'),
    ('<bx id="1" rid="r"/>', '<ex id="2" rid="r"/>'),
    ('<x id="START_LINK"/>', '<x id="CLOSE_LINK"/>'),
    ('<sc id="1"/>', '<ec startRef="1"/>'),
]
KEPT = '<sm id="m" translate="no"/>云盒<em startRef="m"/>'


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (version_1(unit('<source>甲</source><target state="new">甲</target>')), "<E>"),
        (
            version_1(unit('<source>甲</source><target state="needs-translation">甲</target>')),
            "<E>",
        ),
        (
            version_2(
                '<unit id="1"><segment state="initial"><source>甲</source><target>甲</target></segment></unit>'
            ),
            "<E>",
        ),
        (
            version_1(
                '<group translate="no">'
                + unit("<source>甲</source>", ' translate="yes"')
                + "</group>"
            ),
            "<E>",
        ),
        (
            version_2(
                '<group translate="no"><unit id="1" translate="yes"><segment><source>甲</source></segment></unit></group>'
            ),
            "<E>",
        ),
        (
            version_1(
                unit(
                    f"<source>甲甲</source><seg-source>{SEGMENTS.format('甲', '甲')}</seg-source><target>{SEGMENTS.format('Ours', '')}</target>"
                )
            ),
            SEGMENTS.format("Ours", "<E>"),
        ),
        (version_1(unit("<source>老师喜欢\n    苹果。</source>")), "<E>"),
        (version_1(*[unit("<source>甲</source>")] * 2, languages=("ja", "en")), "<E>"),
        (segment(f"老师喜欢{KEPT}苹果。"), f"The teacher likes {KEPT} apples."),
        *(
            (segment(PLACE.format(*pair)), "The teacher buys apples in {}Beijing{}.".format(*pair))
            for pair in PAIRS
        ),
    ],
)
def test_what_is_not_yet_translated_is_filled(files, source, target):
    assert targets(files.translate("a.xlf", source)) == [spelt(target)]


@pytest.mark.parametrize(
    ("attribute", "order"), [("", ["2", "1"]), (' canReorder="no"', ["1", "2"])]
)
def test_codes_move_unless_they_may_not(attribute, order):
    source = segment(f'在<ph id="1"{attribute}/>中找不到<ph id="2"{attribute}/>。')
    (target,) = targets(Files(bundled_model()).translate("a.xlf", source))
    assert re.findall(r'id="(\d)"', target) == order


def test_an_update_translates_a_unit_whose_source_has_changed(files):
    existing = version_1(unit("<source>医生</source><target>Ours</target>"))
    assert targets(files.translate("a.xlf", version_1(unit("<source>甲</source>")), existing)) == [
        spelt("<E>")
    ]


def test_a_file_for_another_language_is_refused(files):
    with pytest.raises(InputError, match="target language is de"):
        files.translate("a.po", PO.replace("Language: en", "Language: de"))
    with pytest.raises(InputError, match="target language is ja"):
        files.translate("a.xlf", version_1("", languages=["ja"]))


def test_the_command_fills_a_file_in_place(tmp_path, fixed_toy_model):
    path = tmp_path / "a.po"
    path.write_text(PO.replace("UTF-8", "GB18030"), "gb18030")
    path.chmod(0o600)
    status, _, messages = command(
        "translate", path, "-o", path, "--model", fixed_toy_model, "--encoding", "gb18030"
    )
    assert (status, "Filled in 2 units" in messages) == (0, True)
    assert path.stat().st_mode & 0o777 == 0o600
    assert "charset=UTF-8" in path.read_text("utf-8")
    assert 'msgstr "The teacher likes %s.\\n"' in path.read_text("utf-8")
