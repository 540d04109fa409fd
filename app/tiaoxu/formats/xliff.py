"""XLIFF 1.2 and 2."""

import copy
import html
import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

lazy from lxml import etree
lazy from translate.storage import xliff, xliff2

from tiaoxu.formats.catalogues import Filled, Translate, fill_units, parsing, unit_rows
from tiaoxu.formats.rows import Row
from tiaoxu.util.files import open_bytes

_VERSION_2 = "{urn:oasis:names:tc:xliff:document:2."  # how its root's name starts
_ENCLOSING = ("g", "pc", "mrk")
_PAIRED_CODES = ("bpt", "ept", "bx", "ex", "it", "sc", "ec", "sm", "em")  # these keep their order
_STAND_IN = re.compile(r"<(span|wbr|img) id=(\d+)>|</span>")


def _load(path: Path) -> Any:
    with parsing(path, "XLIFF", "it has no <xliff> root with a <file> in it"):
        with open_bytes(path) as stream:
            content = stream.read()
        _, root = next(etree.iterparse(io.BytesIO(content), ("start",), resolve_entities=False))
        reader = xliff2.Xliff2File if root.tag.startswith(_VERSION_2) else xliff.Xliff1File
        return reader(io.BytesIO(content))


def read_xliff(path: Path, encoding: str) -> Iterator[Row]:
    """Its pairs. The file names its own encoding."""
    return unit_rows(_load(path), lambda unit: True)


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _as_html(element: Any, inline: list[Any]) -> str:
    """An element's content, with a numbered HTML tag for each of its inline elements."""
    parts = [html.escape(element.text or "", quote=False)]
    for child in element:
        number = len(inline)
        name = _name(child)
        inline.append(child)
        kept = child.get("translate") == "no" or child.get("mtype") == "protected"
        if name in _ENCLOSING and not kept:
            parts.append(f"<span id={number}>{_as_html(child, inline)}</span>")
        else:
            parts.append(f"<{'wbr' if name in _PAIRED_CODES else 'img'} id={number}>")
        parts.append(html.escape(child.tail or "", quote=False))
    return "".join(parts)


def _from_html(markup: str, inline: list[Any], target: Any) -> None:
    parent = target
    done = 0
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


def _fill_unit(unit: Any, translate: Translate) -> bool:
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
        target.tail = source.tail
        source.tail = element.text
        source.addnext(target)
    del target[:]
    inline: list[Any] = []
    if len(source):
        _from_html(translate(_as_html(source, inline), "html"), inline, target)
    else:
        target.text = str(translate(source.text, "text"))
    if _name(element) == "segment":  # XLIFF 2, where a target that is still "initial" awaits review
        element.set("state", "initial")
    else:
        target.attrib.update(
            {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
        )
    return True


def _xliff_bytes(store: Any, original: bytes) -> bytes:
    """translate-toolkit's own writer would indent the whole file anew."""
    root = store.document.getroot()
    if root.get("srcLang") and not root.get("trgLang"):
        root.set("trgLang", "en")  # XLIFF 2 requires it once there are targets
    declaration = re.match(
        rb"(?i)(\xef\xbb\xbf)?<\?xml(?![^>]*encoding=.(?!utf-8))[^>]*>\s*", original
    )
    head = declaration[0] if declaration else b'<?xml version="1.0" encoding="UTF-8"?>\n'
    body: bytes = etree.tostring(store.document, encoding="UTF-8") + b"\n"
    return head + (body.replace(b"\n", b"\r\n") if b"\r\n" in original else body)


def fill_xliff(path: Path, encoding: str, translate: Translate) -> Filled:
    """Each filled unit gets a state that asks for review."""
    store = _load(path)
    fill = partial(_fill_unit, translate=translate)
    return fill_units(path, store, fill, partial(_xliff_bytes, store))
