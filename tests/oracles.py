"""Each format in a whole-file parser of its own. A reader gives a file's structure,
which translating must not change, and its translatable texts."""

import html
import io
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser

import docx
import javaproperties
import pysubs2
import pytest
import yaml
from lxml import etree
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from translate.storage import aresource, properties, pypo, ts2
from w3lib.encoding import html_to_unicode

CHINESE = re.compile("[\u3400-\u9fff]")
_PLACEHOLDER = re.compile(
    r"%(?:\d+\$)?[\d.,]*l*[sdf@]|%\d|%\{\w+\}|\{\{[^{}]*\}\}|\{\w+\}|https?://[\w./?=%#~-]*\w",
    re.ASCII,
)
_UNTRANSLATED = re.compile(
    r"<code>.*?</code>|(?:select,|\}) \w+ (?=\{[A-Za-z])"
)  # code; ICU's selectors
_BRANCHES = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select)")


def _text(content):
    return html_to_unicode(None, content)[1]


def _keyed(strings):
    """A placeholder may repeat in each branch of an ICU message, so there only its name counts."""
    shape = {}
    for key, value in strings.items():
        found = _PLACEHOLDER.findall(value) if isinstance(value, str) else None
        has_branches = found is not None and _BRANCHES.search(value)
        shape[key] = value if found is None else "ICU" if has_branches else sorted(found)
    return shape, [value for value in strings.values() if isinstance(value, str)]


def flat(value, key=()):
    if not isinstance(value, dict | list) or not value:
        return {key: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, inner in items for k, v in flat(inner, (*key, name)).items()}


def _json(content):
    strings = flat(json.loads(content))
    return _keyed({key: value for key, value in strings.items() if not str(key[0]).startswith("@")})


def _yaml(content):
    data = yaml.safe_load(content)
    if len(data) == 1 and re.fullmatch("en|zh.*", name := next(iter(data))):
        data = data[name]
    return _keyed(flat(data))


def _android(content):
    strings = {}
    for unit in aresource.AndroidResourceFile.parsestring(content).units:
        if unit.istranslatable():
            strings[unit.getid()] = str(getattr(unit.target, "strings", [unit.target])[-1])
    return _keyed(strings)


def _strings(content):
    store = properties.stringsutf8file.parsestring(_text(content).encode())
    return _keyed({unit.name: unit.source for unit in store.units if unit.istranslatable()})


def _bilingual(units):
    """Each target, or until there is one its source."""
    return _keyed(
        {(number, source): target or source for number, (source, target) in enumerate(units)}
    )


def _last_form(text):
    return str(getattr(text, "strings", [text or ""])[-1])


def _po(content):
    units = (unit for unit in pypo.pofile.parsestring(content).units if unit.istranslatable())
    return _bilingual((_last_form(unit.source), _last_form(unit.target)) for unit in units)


def _qt(content):
    units = (unit for unit in ts2.tsfile.parsestring(content).units if not unit.isobsolete())
    return _bilingual((_last_form(unit.source), _last_form(unit.target)) for unit in units)


def _xliff(content):
    def spelt(element):
        codes = "".join(f" {{x_{each.get('id')}}}" for each in element.iter("{*}x")).replace(
            " ", "."
        )
        return "".join(element.itertext()) + codes

    pairs = []
    for source in etree.fromstring(content).iter("{*}source"):
        target = source.getparent().find("{*}target")
        pairs.append((spelt(source), "" if target is None else spelt(target)))
    return _bilingual(pairs)


class _Page(HTMLParser):
    VISIBLE = ("alt", "title", "placeholder", "aria-label")
    KEPT = ("script", "style", "code", "pre", "kbd", "samp", "var", "textarea", "svg")

    def __init__(self, text):
        super().__init__()
        self.shape, self.texts, self.kept = Counter(), [], 0
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.kept += tag in self.KEPT
        may_change = (*self.VISIBLE, "content", "value", "label", "lang", "xml:lang", "charset")
        self.shape[tag, *((k, k in may_change or v) for k, v in attributes)] += 1
        self.texts += [value or "" for name, value in attributes if name in self.VISIBLE]

    def handle_endtag(self, tag):
        self.kept -= tag in self.KEPT and self.kept > 0
        self.shape[f"/{tag}"] += 1

    def handle_data(self, data):
        if self.kept:
            self.shape[data] += 1
        else:
            self.texts.append(data)


def _html(content):
    page = _Page(_text(content))
    return page.shape, page.texts


def _markdown(content):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin).use(
        dollarmath_plugin, allow_space=False, allow_digits=False
    )
    tokens = parser.parse(_text(content))
    page = _Page(parser.render(_text(content)))
    front = (
        flat(yaml.safe_load(tokens[0].content))
        if tokens and tokens[0].type == "front_matter"
        else {}
    )
    maths = [
        each.content
        for token in tokens
        for each in (token, *(token.children or ()))
        if "math" in each.type
    ]
    shape = {
        "blocks": [token.type for token in tokens],
        "front": list(front),
        "maths": sorted(maths),
    }
    return shape | dict(page.shape), [*page.texts, *map(str, front.values())]


def _subtitles(content):
    cues = pysubs2.SSAFile.from_string(_text(content))
    shape = {
        number: (cue.start, cue.end, bool(cue.plaintext.strip())) for number, cue in enumerate(cues)
    }
    unescape = html.unescape if cues.format == "vtt" else str
    return shape, [unescape(cue.plaintext) for cue in cues]


def _docx(content):
    document = docx.Document(io.BytesIO(content))
    body = document.element.body
    runs = ("r", "t", "rPr", "proofErr", "lastRenderedPageBreak")
    shape = Counter(
        (each.tag, *sorted(each.attrib.items()))
        for each in body.iter(etree.Element)
        if etree.QName(each).localname not in runs
        and etree.QName(each.getparent()).localname != "rPr"
    )
    for number, paragraph in enumerate(body.iter("{*}p")):
        styled = (run for run in paragraph.iter("{*}r") if (run.findtext("{*}t") or "").strip())
        marks = ("{*}b", "{*}i", "{*}u", "{*}color", "{*}rStyle", "{*}vertAlign")
        shape[number] = {
            (each.tag, *each.attrib.values()) for run in styled for each in run.iter(*marks)
        }
    return shape, [each.text or "" for each in body.iter(docx.oxml.ns.qn("w:t"))]


READERS = {
    **dict.fromkeys((".json", ".arb"), _json),
    **dict.fromkeys((".yml", ".yaml"), _yaml),
    **dict.fromkeys((".po", ".pot"), _po),
    **dict.fromkeys((".html", ".htm"), _html),
    **dict.fromkeys((".srt", ".vtt"), _subtitles),
    ".xml": _android,
    ".strings": _strings,
    ".properties": lambda content: _keyed(javaproperties.loads(_text(content))),
    ".ts": _qt,
    ".xlf": _xliff,
    ".md": _markdown,
    ".docx": _docx,
}


def msgfmt_errors(content):
    if not shutil.which("msgfmt") and not os.environ.get("CI"):
        pytest.skip("no msgfmt")
    command = ["msgfmt", "-c", "--use-fuzzy", "-o", "-", "-"]
    done = subprocess.run(command, input=content, capture_output=True)
    return done.stderr.decode() if done.returncode else ""


def faults(suffix, source, translation):
    """What a translation has changed that it should not have, and the Chinese that it has left."""
    (before, _), (after, texts) = (READERS[suffix](each) for each in (source, translation))
    keys = dict.fromkeys([*before, *after])
    found = [
        f"{key}: {before.get(key)} became {after.get(key)}"
        for key in keys
        if before.get(key) != after.get(key)
    ]
    found += [f"Chinese: {text}" for text in texts if CHINESE.search(_UNTRANSLATED.sub("", text))]
    if suffix in (".po", ".pot"):
        found += filter(None, [msgfmt_errors(translation)])
    return found
