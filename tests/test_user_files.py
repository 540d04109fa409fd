import gzip
import lzma
import re

import pytest
from lxml import etree

from tiaoxu import InputError
from tiaoxu.formats.pairs import read_pairs
from tiaoxu.formats.registry import format_of
from toy import command

PAIRS = [("保存文件", "Save the file"), ("他说“好”", '"Fine," he said')]
TSV = "".join(f"{zh}\t{en}\n" for zh, en in PAIRS)
TMX = """<tmx version="1.4"><header srclang="en"/><body>
<tu><tuv xml:lang="EN-us"><seg>Save <bpt i="1">&lt;b&gt;</bpt>the file<ept i="1">&lt;/b&gt;</ept></seg></tuv>
<tuv xml:lang="zh-Hans"><seg>保存文件</seg></tuv></tu>
<tu><tuv lang="zh_CN"><seg>他说“好”</seg></tuv><tuv lang="en"><seg>"Fine," he said</seg></tuv></tu>
</body></tmx>"""
PO_FROM_ENGLISH = """msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

msgid "Save the file"
msgstr "保存文件"

msgid "\\"Fine,\\" he said"
msgstr "他说“好”"

#, fuzzy
msgid "Quit"
msgstr "打开"
"""
XLIFF = """<?xml version="1.0" encoding="UTF-8"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
\t<file original="a" source-language="zh-CN" target-language="en" datatype="plaintext"><body>
\t\t<!-- kept -->
\t\t<trans-unit id="1"><source>保存文件</source><target>Save the file</target></trans-unit>
\t\t<trans-unit id="2"><source>他说“好”</source><target state="final">"Fine," he said</target></trans-unit>
\t\t<trans-unit id="3" translate="no"><source>不要翻译</source></trans-unit>
\t\t<trans-unit id="4"><source>老师喜欢<g id="g">苹果</g>和<ph id="p">{名}</ph> &amp; 汽车。</source><note>n</note></trans-unit>
\t\t<trans-unit id="5"><source>医生</source><target/></trans-unit>
\t</body></file>
</xliff>
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="zh"><file id="f">
<unit id="1"><segment><source>保存文件</source><target>Save the file</target></segment>
<segment><source>他说“好”</source><target>"Fine," he said</target></segment></unit>
<unit id="2"><segment><source>老师喜欢<pc id="g">苹果</pc>。</source></segment></unit></file></xliff>"""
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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", TSV.encode()),
        ("a.tsv.gz", gzip.compress(TSV.encode())),
        ("a.tsv.xz", lzma.compress(TSV.encode())),
        (
            "a.tsv",
            f"\ufeffOur memory\n\nzh-Hans\ten_US\n{TSV}\n\t\n".replace("\n", "\r\n").encode(),
        ),
        ("a.tsv", "".join(f"{en}\t{zh}\n" for zh, en in PAIRS).encode()),
        ("a.tsv", '保存文件\tSave the file\n他说“好”\t"""Fine,"" he said"\n'.encode()),
        ("a.csv", '英文;中文\nSave the file;保存文件\n"""Fine,"" he said";他说“好”\n'.encode()),
        ("a.csv", '1,保存文件,"Save the\nfile"\n2,他说“好”,"""Fine,"" he said"\n'.encode()),
        ("a.tmx", TMX.encode()),
        ("a.tmx", TMX.encode("utf-16")),
        ("a.po", PO_FROM_ENGLISH.encode()),
        ("a.po", PO_FROM_ENGLISH.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.po", PO_FROM_ENGLISH.replace("\n", "\r\n", 5).encode()),
        ("a.xlf", XLIFF.encode()),
        ("a.xliff", XLIFF_2.encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_form_gives_the_same_pairs(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert [pair for pair in read_pairs(tmp_path / name) if all(pair)] == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", f"{TSV}没有制表符\n".encode(), "line 3: .*found no separator"),
        ("a.tsv", f"{TSV}甲\tone\ttwo\n".encode(), "line 3: .*found 3 columns"),
        ("a.tsv", TSV.encode() + TSV.encode("gb18030"), "line 3: this is not utf-8 text"),
        ("a.tsv", TSV.encode("utf-16"), "line 1: .*utf-16"),
        ("a.tsv.xz", lzma.compress(TSV.encode())[:-20], "cannot read it"),
        ("a.tsv.gz", TSV.encode(), "cannot read it"),
        ("a.po", b'msgid "a"\nnonsense\n', "not a valid PO file"),
        ("a.xlf", b"<xliff><file>", "not a valid XLIFF file"),
        ("a.xlf", b"<html/>", "not a valid XLIFF file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_corpus_is_named_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(read_pairs(tmp_path / name))


def filled(tmp_path, translator, name, content, encoding="utf-8"):
    path = tmp_path / name
    path.write_bytes(content.encode(encoding))
    written, count = format_of(path).fill(
        path, "utf-8", lambda text, text_format: translator.translate(text, format=text_format)
    )
    return written.decode(), count


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_filling_a_po_file_changes_only_the_untranslated(tmp_path, bundled, newline):
    english, count = filled(tmp_path, bundled, "a.po", PO.replace("\n", newline))
    one, several = bundled.translate(["老师喜欢%s。", "%d个苹果"])
    expected = PO.replace("#, c-format", "#, c-format, fuzzy").replace(
        '。\\n"\nmsgstr ""', f'。\\n"\nmsgstr "{one}\\n"'
    )
    expected = expected.replace('msgid "%d', '#, fuzzy\nmsgid "%d').replace(
        '] ""', f'] "{several}"'
    )
    assert (english, count) == (expected.replace("\n", newline), 2)


def test_filling_an_xliff_file_keeps_inline_elements_and_all_else(tmp_path, small):
    english, count = filled(tmp_path, small, "a.xlf", XLIFF)
    marked = (
        '<target state="needs-review-translation" state-qualifier="mt-suggestion">(.*?)</target>'
    )
    first, second = re.findall(marked, english)
    assert re.search(r'(?i)<g id="g">[a-z ]*apples?</g>.*<ph id="p">\{名\}</ph> &amp; ', first)
    assert (count, second) == (2, small.translate("医生"))
    assert re.sub(marked, "", english) == XLIFF.replace("<target/>", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_filling_xliff_2(tmp_path, small, encoding):
    english, count = filled(tmp_path, small, "a.xlf", XLIFF_2, encoding)
    root = etree.fromstring(english.encode())
    (segment,) = root.iterfind(".//{*}segment[@state='initial']")
    assert (count, root.get("trgLang")) == (1, "en")
    assert "apple" in segment.findtext("{*}target/{*}pc").lower()


def test_a_file_for_another_language_is_refused(tmp_path, bundled):
    with pytest.raises(InputError, match="target language is de"):
        filled(tmp_path, bundled, "a.po", PO.replace("Language: en", "Language: de"))


def test_the_command_fills_a_file_in_place(tmp_path, toy_model):
    path = tmp_path / "a.po"
    path.write_text(PO.replace("UTF-8", "GB18030"), "gb18030")
    path.chmod(0o600)
    status, _, messages = command(
        "translate", path, "-o", path, "--model", toy_model, "--encoding", "gb18030"
    )
    assert (status, "Filled in 2 units" in messages) == (0, True)
    assert path.stat().st_mode & 0o777 == 0o600
    assert "charset=UTF-8" in path.read_text("utf-8")
    assert 'msgstr "The teacher likes %s.\\n"' in path.read_text("utf-8")
