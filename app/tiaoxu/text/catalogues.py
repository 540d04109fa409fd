"""PO and XLIFF files, through translate-toolkit: their pairs, and filling in what they lack."""

import codecs
import copy
import html
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tiaoxu.errors import InputError
from tiaoxu.extras import require
from tiaoxu.files import file_type, open_bytes, read_lines
from tiaoxu.text.tables import is_english
from tiaoxu.text.tokens import HAN_CHARACTER

PO_TYPES = (".po", ".pot")
TYPES = (*PO_TYPES, ".xlf", ".xliff", ".sdlxliff", ".mqxliff")

Translate = Callable[[str, bool], str]  # a text, and whether it is HTML
_CHARSET = re.compile(r"(?m)^(\"Content-Type:[^\"]*charset=)[^\\\"]*")
_ENCLOSING = ("g", "pc", "mrk")
_PAIRED_CODES = ("bpt", "ept", "bx", "ex", "it", "sc", "ec", "sm", "em")  # these keep their order
_STAND_IN = re.compile(r"<(span|wbr|img) id=(\d+)>|</span>")


def _load_po(path: Path, encoding: str) -> Any:
    from translate.storage import pypo

    # The text is decoded here, so the header must say what it is encoded as from now on.
    lines = list(read_lines(path, encoding, newline=""))
    newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"  # the parser takes only one
    text = "".join(line.rstrip("\r\n") + newline for line in lines)
    text = _CHARSET.sub(r"\1UTF-8", text, count=1)
    return pypo.pofile(io.BytesIO(text.encode()))


def _load_xliff(path: Path) -> Any:
    from translate.storage import xliff, xliff2

    with open_bytes(path) as stream:
        content = stream.read()
    second = b"urn:oasis:names:tc:xliff:document:2." in content.replace(b"\0", b"")[:4000]
    return (xliff2.Xliff2File if second else xliff.Xliff1File)(io.BytesIO(content))


def _load(path: Path, encoding: str) -> Any:
    require("files", "translate", "lxml")
    kind = "PO" if file_type(path) in PO_TYPES else "XLIFF"
    try:
        return _load_po(path, encoding) if kind == "PO" else _load_xliff(path)
    except (SyntaxError, ValueError, AssertionError, LookupError, StopIteration) as error:
        cause = " ".join(str(error).split()) or "it has no <xliff> root with a <file> in it"
        raise InputError(f"{path}: it is not a valid {kind} file: {cause}") from error


def _forms(text: Any) -> list[str]:
    """The plural forms of a unit's source or target."""
    return [str(form) for form in getattr(text, "strings", [text or ""])]


def translated_pairs(path: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Chinese first, whichever way the file translates. A fuzzy PO entry counts as untranslated."""
    po = file_type(path) in PO_TYPES
    pairs = [
        (_forms(unit.source)[0], "" if po and unit.isfuzzy() else _forms(unit.target)[0])
        for unit in _load(path, encoding).units
        if unit.istranslatable()
    ]
    from_chinese = sum(
        bool(HAN_CHARACTER.search(source)) - bool(HAN_CHARACTER.search(target))
        for source, target in pairs
    )
    for pair in pairs:
        chinese, english = pair if from_chinese >= 0 else pair[::-1]
        yield " ".join(chinese.split()), " ".join(english.split())


def _fill_po(unit: Any, translate: Translate) -> bool:
    if any(_forms(unit.target)):
        return False
    forms = [str(translate(form, False)) for form in _forms(unit.source)]
    unit.target = forms if unit.hasplural() else forms[0]
    unit.markfuzzy()
    return True


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _as_html(element: Any, inline: list[Any]) -> str:
    """An element's content, with a numbered HTML tag for each of its inline elements."""
    parts = [html.escape(element.text or "", quote=False)]
    for child in element:
        number, name = len(inline), _name(child)
        inline.append(child)
        kept = child.get("translate") == "no" or child.get("mtype") == "protected"
        if name in _ENCLOSING and not kept:
            parts.append(f"<span id={number}>{_as_html(child, inline)}</span>")
        else:
            parts.append(f"<{'wbr' if name in _PAIRED_CODES else 'img'} id={number}>")
        parts.append(html.escape(child.tail or "", quote=False))
    return "".join(parts)


def _from_html(markup: str, inline: list[Any], target: Any) -> None:
    parent, done = target, 0
    for found in (*_STAND_IN.finditer(markup), None):
        text = html.unescape(markup[done : found.start() if found else None])
        if len(parent):
            parent[-1].tail = text
        else:
            parent.text = text
        if found and found[1] == "span":
            original = inline[int(found[2])]
            parent.append(parent.makeelement(original.tag, original.attrib))
            parent = parent[-1]
        elif found and found[1]:
            parent.append(copy.deepcopy(inline[int(found[2])]))
        elif found:
            parent = parent.getparent()
        done = found.end() if found else 0


def _fill_xliff(unit: Any, translate: Translate) -> bool:
    element = unit.xmlelement
    source, segmented, target = (
        element.find(unit.namespaced(n)) for n in ("source", "seg-source", "target")
    )
    locked = any(
        outer.get("translate") == "no" for outer in element.iterancestors("{*}group", "{*}file")
    )
    if source is None or locked or not (len(source) or source.text):
        return False
    if target is not None and "".join(target.itertext()).strip():
        return False
    source = source if segmented is None else segmented
    if target is None:
        target = element.makeelement(unit.namespaced("target"))
        target.tail, source.tail = source.tail, element.text
        source.addnext(target)
    del target[:]
    inline: list[Any] = []
    if len(source):
        _from_html(translate(_as_html(source, inline), True), inline, target)
    else:
        target.text = str(translate(source.text, False))
    if _name(element) == "segment":  # XLIFF 2, where a target that is still "initial" awaits review
        element.set("state", "initial")
    else:
        target.attrib.update(
            {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
        )
    return True


def fill(path: Path, encoding: str, translate: Translate) -> tuple[bytes, int]:
    """The file with its untranslated units filled in and marked for review, and their number."""
    store, po = _load(path, encoding), file_type(path) in PO_TYPES
    language = store.gettargetlanguage()
    if language and not is_english(language):
        raise InputError(f"{path}: its target language is {language}, and Tiaoxu writes English")
    filled = sum(
        (_fill_po if po else _fill_xliff)(unit, translate)
        for unit in store.units
        if unit.istranslatable()
    )
    with open_bytes(path) as stream:
        original = stream.read()
    if not filled:
        return original, 0
    if po:
        return codecs.BOM_UTF8 * original.startswith(codecs.BOM_UTF8) + bytes(store), filled
    return _xliff_bytes(store, original), filled


def _xliff_bytes(store: Any, original: bytes) -> bytes:
    """translate-toolkit's own writer would indent the whole file anew."""
    from lxml import etree

    root = store.document.getroot()
    if root.get("srcLang") and not root.get(
        "trgLang"
    ):  # XLIFF 2 requires it once there are targets
        root.set("trgLang", "en")
    declaration = re.match(
        rb"(?i)(\xef\xbb\xbf)?<\?xml(?![^>]*encoding=.(?!utf-8))[^>]*>\s*", original
    )
    head = declaration[0] if declaration else b'<?xml version="1.0" encoding="UTF-8"?>\n'
    body: bytes = etree.tostring(store.document, encoding="UTF-8") + b"\n"
    return head + (body.replace(b"\n", b"\r\n") if b"\r\n" in original else body)
