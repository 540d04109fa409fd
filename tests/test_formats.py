"""What holds for every format that is translated, as another parser reads it."""

import codecs
import io
import json
import random
import zipfile

import pytest

import oracles
import samples
import toy
from tiaoxu import InputError

EVERY_FORMAT = pytest.mark.parametrize("suffix", samples.WRITERS)
KEYED = [".json", ".arb", ".yml", ".xml", ".strings", ".properties"]
AWKWARD = [
    "No",
    "10",
    "it's",
    'a "b"',
    "a: b #c",
    "<i> & &amp;",
    "a\\b",
    "@home",
    "?",
    "*a* _b_",
    "]]>",
    "é😀",
    "- a",
    "=a",
]


def texts_of(suffix, content):
    return [text.strip() for text in oracles.READERS[suffix](content)[1] if text.strip()]


@EVERY_FORMAT
def test_only_the_text_changes(files, suffix):
    chinese, english = zip(*toy.pairs(7, seed=4), strict=True)
    source = samples.WRITERS[suffix](chinese)
    translation = files.translate(f"a{suffix}", source)
    assert oracles.faults(suffix, source, translation) == []
    assert texts_of(suffix, translation) == list(english)


@EVERY_FORMAT
def test_a_file_with_no_chinese_comes_back_as_it_is(files, suffix):
    source = samples.WRITERS[suffix](["It's “fine”.", "1 < 2 %s"])
    assert files.translate(f"a{suffix}", source) == source


@EVERY_FORMAT
@pytest.mark.parametrize("english", AWKWARD)
def test_any_english_reads_back_as_itself(files, suffix, english):
    if suffix == ".srt":
        english = english.removeprefix("<i> ")  # SRT has no way to escape a tag
    source = samples.WRITERS[suffix](["云盒。", "云盒。"])
    translation = files.translate(f"a{suffix}", source, glossary={"云盒。": english})
    assert {text.lower() for text in texts_of(suffix, translation)} == {english.lower()}


@pytest.mark.parametrize(
    "suffix", [each for each in samples.WRITERS if each not in (".docx", ".strings")]
)
def test_a_mark_and_windows_line_ends_are_kept(files, suffix):
    source = samples.WRITERS[suffix](["老师喜欢苹果。", "医生需要汽车。"])

    def windows(content):
        return codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n")

    assert files.translate(f"a{suffix}", windows(source)) == windows(
        files.translate(f"a{suffix}", source)
    )


@pytest.mark.parametrize("suffix", [*KEYED, ".ts", ".po", ".xlf"])
@pytest.mark.parametrize("seed", range(6))
def test_an_update_keeps_every_translation_and_adds_the_rest(files, suffix, seed):
    chinese, english = map(list, zip(*toy.pairs(8, seed), strict=True))
    known = random.Random(seed).randint(1, 7)
    name, write = f"a{suffix}", samples.WRITERS[suffix]
    earlier = files.translate(name, write(chinese[:known]), glossary={"。": "!"})
    updated = files.translate(name, write(chinese), existing=earlier)
    assert texts_of(suffix, updated) == texts_of(suffix, earlier) + english[known:]
    assert all(text.endswith("!") for text in texts_of(suffix, earlier))
    assert files.translate(name, write(chinese), existing=updated) == updated
    assert files.translate(name, write(chinese[:1]), existing=updated) == updated


def random_data(rng, leaf, depth=0):
    keys = rng.sample("abcde", rng.randint(1, 4))
    return {
        key: random_data(rng, leaf, depth + 1) if key < "c" and depth < 2 else leaf()
        for key in keys
    }


@pytest.mark.parametrize("suffix", [".json", ".yml"])
def test_an_update_merges_nested_data_of_any_layout(files, suffix):
    rng = random.Random(suffix)

    def dump(data):
        if suffix == ".json":
            return json.dumps(data, indent=rng.choice([None, 2, "\t"]))
        return oracles.yaml.safe_dump(data, indent=rng.choice([2, 4]), sort_keys=False)

    for _ in range(150):
        source = random_data(rng, lambda: "老师喜欢苹果。")
        existing = random_data(rng, lambda: rng.choice(["Kept", "Kept", ""]))
        updated = files.translate(f"a{suffix}", dump(source), dump(existing))
        old, new = oracles.flat(existing), oracles.flat(source)
        filled = {key: old.get(key) or "The teacher likes apples." for key in new}
        load = json.loads if suffix == ".json" else oracles.yaml.safe_load
        assert oracles.flat(load(updated)) == old | filled


def archive(**parts):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as written:
        for name, content in parts.items():
            written.writestr(name, content)
    return saved.getvalue()


STYLE_BOMB = f"<d><p><r><rPr>{' ' * 9999}</rPr><t>好</t>{'<tab/>' * 999}</r></p></d>"
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"a": "好",}', "not valid JSON: .*line 1"),
        ("a.json", "[" * 300 + "]" * 300, "limit of 256 levels"),
        ("a.yml", "a: 好\n b: c", "not valid YAML: line 2"),
        ("a.yml", "[" * 300 + "]" * 300, "limit of 256 levels"),
        ("a.xml", "<resources>好", "not well-formed XML"),
        ("a.xml", "<project>好</project>", "its root is <project>"),
        ("a.xml", "<a>" * 300 + "</a>" * 300, "limit of 256 nested"),
        (
            "a.xml",
            f'<!DOCTYPE a [<!ENTITY e0 "好">{LAUGHS}]><resources a="&e9;"/>',
            "amplification",
        ),
        ("a.ts", "export default { a: '好' }", "TypeScript is not translated"),
        ("a.ts", '<TS language="de"/>', "target language is de"),
        ("a.strings", '"a" = "好";\n"b" = "好"', 'line 2: expected "key"'),
        ("a.properties", "a=\\u12", "line 1: it is not valid"),
        ("a.po", 'msgid "好"\nmsgstr ""\n\nnonsense', "line 4: .*not a valid PO"),
        ("a.srt", "好", "no cue"),
        ("a.docx", "好", "damaged, locked with a password"),
        ("a.docx", archive(a="好"), "not a Word document"),
        ("a.docx", archive(a="<" * 9_000_000), "limit of 268,435,456 bytes"),
        ("a.docx", archive(**{"word/document.xml": STYLE_BOMB}), "20 times as large"),
        ("a.toml", 'a = "好"', "a .toml file cannot be translated; these can: .txt"),
        ("a.PDF", "好", "a .pdf file cannot be translated"),
        ("a.csv", "a,好", "a .csv file cannot be translated"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(files, name, content, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        files.translate(name, content)


def test_aliases_and_entities_are_never_expanded(files):
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}*a{n}]\n" for n in range(30))
    assert (
        files.translate("a.yml", f"a0: &a0 老师喜欢苹果。\n{aliases}")
        == f"a0: &a0 The teacher likes apples.\n{aliases}"
    )
    page = f'<!DOCTYPE a [<!ENTITY e0 "a">{LAUGHS}]><resources><string name="a">%s</string></resources>'
    assert (
        files.translate("a.xml", page % "老师喜欢&e9;苹果。")
        == page % "The teacher likes &e9; apples."
    )
