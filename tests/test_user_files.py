import gzip
import io
import json
import lzma
from collections import Counter

import openpyxl
import pytest

from tiaoxu import InputError
from tiaoxu.formats.pairs import Locales, read_pairs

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


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", TSV.encode()),
        ("a.txt", TSV.encode("utf-16")),
        (
            "a.xlsx",
            workbook(
                [["Read me"]], [["id", "English", "中文"], *((1, en, zh) for zh, en in PAIRS)]
            ),
        ),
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
        ("a.xlsx", b"text", "damaged"),
        ("a.docx", b"", "cannot be read as pairs"),
        ("a.tsv.xz", lzma.compress(TSV.encode())[:-20], "cannot read it"),
        ("a.tsv.gz", TSV.encode(), "cannot read it"),
        ("a.po", b'msgid "a"\nnonsense\n', "not a valid PO entry"),
        ("a.xlf", b"<xliff><file>", "not well-formed XML"),
        ("a.xlf", b"<html/>", "not a valid XLIFF file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_corpus_is_named_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(read_pairs(tmp_path / name))


def pairs_and_left_out(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    left_out = Counter()
    return list(read_pairs(tmp_path / name, left_out=left_out)), dict(left_out)


def test_a_cell_of_several_lines_is_one_pair_but_stray_quotes_join_nothing(tmp_path):
    sheet = '中文\t英文\r\n"第一行\n第二行"\t"Line one\n""two"""\r\n云盒\tCloudBox\r\n'
    found, _ = pairs_and_left_out(tmp_path, "a.txt", sheet.encode())
    assert found == [("第一行 第二行", 'Line one "two"'), ("云盒", "CloudBox")]
    found, _ = pairs_and_left_out(tmp_path, "a.txt", '“好。\t"Fine.\n走吧。”\tGo."\n'.encode())
    assert found == [("“好。", '"Fine.'), ("走吧。”", 'Go."')]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_a_chinese_plural_is_paired_with_the_english_plural(tmp_path, encoding):
    plural = 'msgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] "%d个文件"\n'
    content = f'{PO_FROM_ENGLISH.replace("UTF-8", "GBK")}\ndomain "b"\n\n{plural}'
    assert pairs_and_left_out(tmp_path, "a.po", content.encode(encoding)) == (
        [*PAIRS, ("%d个文件", "%d files")],
        {"untranslated or not yet reviewed": 1},
    )


def test_other_languages_and_our_own_output_are_left_out_and_counted(tmp_path, files):
    german = XLIFF.replace('target-language="en"', 'target-language="de"')
    assert pairs_and_left_out(tmp_path, "a.xlf", german.encode()) == (
        [],
        {"in another language": 4},
    )
    for content, count in ((XLIFF, 2), (XLIFF_2, 1)):
        ours = files.translate("a.xlf", content).encode()
        assert pairs_and_left_out(tmp_path, "a.xlf", ours) == (
            PAIRS,
            {"untranslated or not yet reviewed": count},
        )


def test_two_locale_files_are_joined_by_key(tmp_path):
    chinese, english = tmp_path / "zh.yml", tmp_path / "en.json"
    chinese.write_text("a: [保存文件, 他说“好”]\nb: 好\nc: 好\nd: USB\n", "utf-8")
    english.write_text(json.dumps({"d": "USB", "c": "好", "a": [en for _, en in PAIRS]}))
    left_out = Counter()
    assert list(read_pairs(Locales(chinese, english), left_out=left_out)) == PAIRS
    assert left_out == {"with no English under their key": 1, "untranslated or not yet reviewed": 1}
    with pytest.raises(InputError, match="name the Chinese file first"):
        list(read_pairs(Locales(english, chinese)))
    english.write_text('{"z": "a"}')
    with pytest.raises(InputError, match="no key in common"):
        list(read_pairs(Locales(chinese, english)))
