"""A file of each format that holds some texts, written by a library or spelt out."""

import html
import io
import json
import re

import docx
import javaproperties
import pysubs2
import yaml
from translate.storage import aresource, po, ts2, xliff


def _keyed(texts):
    return {f"key{number}": text for number, text in enumerate(texts)}


def _nested(texts):
    return {f"group{first}": _keyed(texts[first : first + 3]) for first in range(0, len(texts), 3)}


def _store(store, texts, identify):
    for name, text in _keyed(texts).items():
        identify(store.addsourceunit(text), name)
    return bytes(store)


def _android(texts):
    store = aresource.AndroidResourceFile()
    for name, text in _keyed(texts).items():
        store.addsourceunit(name).target = text
    return bytes(store)


def _qt(texts):
    store = ts2.tsfile()
    for number, text in enumerate(texts):
        store.addunit(ts2.tsunit(text), contextname=f"context{number // 50}")
    return bytes(store)


def _strings(texts):
    pairs = _keyed(texts).items()
    return "".join(f'"{key}" = {json.dumps(text, ensure_ascii=False)};\n' for key, text in pairs)


def _markdown(texts):
    escaped = (re.sub(r"[\\*_<`\[#&]", r"\\\g<0>", text) for text in texts)
    return "".join(f"{['# ', '', '- ', '> '][n % 4]}{text}\n\n" for n, text in enumerate(escaped))


def _subtitles(texts, kind):
    cues = pysubs2.SSAFile()
    for number, text in enumerate(texts):
        cues.append(pysubs2.SSAEvent(start=3000 * number, end=3000 * number + 1000, text=text))
    return cues.to_string(kind).encode()


def word_file(document):
    saved = io.BytesIO()
    document.save(saved)
    return saved.getvalue()


def _docx(texts):
    document = docx.Document()
    for text in texts:
        document.add_paragraph(text)
    return word_file(document)


WRITERS = {
    ".json": lambda texts: json.dumps(_nested(texts), ensure_ascii=False, indent=2).encode(),
    ".arb": lambda texts: json.dumps(_keyed(texts)).encode(),
    ".yml": lambda texts: yaml.safe_dump(
        _nested(texts), allow_unicode=True, sort_keys=False
    ).encode(),
    ".xml": _android,
    ".strings": lambda texts: _strings(texts).encode("utf-16"),
    ".properties": lambda texts: javaproperties.dumps(_keyed(texts), timestamp=False).encode(),
    ".ts": _qt,
    ".po": lambda texts: _store(po.pofile(), texts, lambda unit, name: unit.setcontext(name)),
    ".xlf": lambda texts: _store(xliff.xlifffile(), texts, lambda unit, name: unit.setid(name)),
    ".md": lambda texts: _markdown(texts).encode(),
    ".html": lambda texts: "".join(f"<p>{html.escape(text)}</p>\n" for text in texts).encode(),
    ".srt": lambda texts: _subtitles(texts, "srt"),
    ".vtt": lambda texts: _subtitles(texts, "vtt"),
    ".docx": _docx,
}
