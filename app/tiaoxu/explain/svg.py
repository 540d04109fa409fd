"""Draws an explained sentence as an SVG file, for the command line and the page's download.

Each clause is a panel: its source words on top, a box under them for each rule, and its English
at the bottom. Lines join aligned words, so they cross where the order changes. Colours are
attributes, which stand alone in a file and yield to the style sheet of a page that embeds it.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from tiaoxu.engine.derivation import Origin
from tiaoxu.explain.schema import AlignedCandidate, RuleNode

_SOURCE_SIZE = 17
_RULE_SIZE = 12
_TARGET_SIZE = 14
_GAP = 10
_LEVEL = 30
_BOX = 22
_BAND = 54
_MARGIN = 8
_PANEL_GAP = 22
_ROW_WIDTH = 720  # panels stand side by side up to this width
_LONGEST_TEXT = 60
_INK = "#1d2330"
_LINE = "#8b93a5"
_FILL = "#eef1f7"
_MOVED = "#ffe2b8"
_DOUBT = "#b3261e"
_FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Noto Sans CJK SC', monospace"
_SVG = "http://www.w3.org/2000/svg"
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


class _Box(NamedTuple):
    node: RuleNode
    number: int  # its place in the derivation, parent first
    level: int


def _shown(text: str) -> str:
    text = _NOT_IN_XML.sub(" ", text)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def _width(text: str, size: int) -> float:
    wide = (unicodedata.east_asian_width(letter) in "WF" for letter in _shown(text))
    return size * sum(1.0 if each else 0.62 for each in wide) + _GAP


def _label(node: RuleNode) -> str:
    return node["rule"]["target"] if node["children"] else node["translation"]


def _reorders(node: RuleNode, links: list[list[int]]) -> bool:
    """Whether the rule moves a variable past another, or past one of its own words."""
    variables = [(child["span"][0], child["targetSpan"][0]) for child in node["children"]]
    parts = variables + [
        (token, word)
        for token, word in links
        if token in range(*node["span"])
        and not any(token in range(*child["span"]) for child in node["children"])
    ]
    return any((a - c) * (b - d) < 0 for a, b in variables for c, d in parts)


def _collect(node: RuleNode, numbers: Iterator[int], boxes: list[_Box]) -> int:
    """Add the boxes under a node, children first; return how many levels they take."""
    number = next(numbers)
    levels = 0
    for child in node["children"]:
        levels = max(levels, _collect(child, numbers, boxes))
    if node["rule"]["origin"] == Origin.GLUE:
        return levels
    boxes.append(_Box(node, number, levels))
    return levels + 1


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    values = {
        name.rstrip("_").replace("_", "-"): f"{value:.1f}"
        if isinstance(value, float)
        else str(value)
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, values)
    element.text = text and _shown(text)
    return element


def _columns(
    sentence: AlignedCandidate, clause: RuleNode, boxes: list[_Box], least: float
) -> list[float]:
    """The left edge of each source word, with room for every label and for the English."""
    first, end = clause["span"]
    widths = [_width(token["text"], _SOURCE_SIZE) for token in sentence["tokens"][first:end]]
    needs = [(box.node["span"], _width(_label(box.node), _RULE_SIZE) + 4) for box in boxes]
    for (start, stop), needed in (*needs, (clause["span"], least)):
        extra = max(needed - sum(widths[start - first : stop - first]), 0) / (stop - start)
        for place in range(start - first, stop - first):
            widths[place] += extra
    return list(accumulate(widths, initial=0.0))


def _draw_panel(
    panel: Element, sentence: AlignedCandidate, clause: RuleNode, boxes: list[_Box], levels: int
) -> tuple[float, float]:
    """Return its width and height."""
    first, end = clause["span"]
    first_word, end_word = clause["targetSpan"]
    words = sentence["words"][first_word:end_word]
    word_edges = list(accumulate((_width(w["text"], _TARGET_SIZE) for w in words), initial=0.0))
    edges = _columns(sentence, clause, boxes, word_edges[-1])
    stretch = edges[-1] / max(word_edges[-1], 1)
    tops = {n: (edges[n - first] + edges[n + 1 - first]) / 2 for n in range(first, end)}
    bottoms = {
        first_word + n: stretch * (word_edges[n] + word_edges[n + 1]) / 2 for n in range(len(words))
    }
    top = _SOURCE_SIZE + 16
    floor = top + levels * _LEVEL - (_LEVEL - _BOX)
    links = [link for link in sentence["alignment"] if link[0] in tops]
    for token, word in links:
        a = tops[token]
        b = bottoms[word]
        middle = floor + _BAND / 2
        path = f"M{a:.1f} {top - 9}V{floor}"
        path += f"C{a:.1f} {middle} {b:.1f} {middle} {b:.1f} {floor + _BAND}"
        _add(
            panel,
            "path",
            d=path,
            fill="none",
            stroke=_LINE,
            class_="link",
            data_token=token,
            data_word=word,
        )
    for node, number, level in boxes:
        left, right = (edges[place - first] for place in node["span"])
        y = top + level * _LEVEL
        moved = _reorders(node, links)
        group = _add(panel, "g", class_="node moved" if moved else "node", data_node=number)
        SubElement(group, "title").text = _NOT_IN_XML.sub(
            " ", "{source} → {target}".format(**node["rule"])
        )
        size = {"x": left + 2, "y": y, "width": right - left - 4, "height": _BOX, "rx": 5}
        _add(group, "rect", None, **size, fill=_MOVED if moved else _FILL, stroke=_LINE)
        _add(group, "text", _label(node), x=(left + right) / 2, y=y + 15, font_size=_RULE_SIZE)
    for token, x in tops.items():
        text = sentence["tokens"][token]["text"]
        _add(panel, "text", text, x=x, y=_SOURCE_SIZE, font_size=_SOURCE_SIZE, data_token=token)
    baseline = floor + _BAND + _TARGET_SIZE + 2
    for (word, x), found in zip(bottoms.items(), words, strict=True):
        marks = {"fill": _DOUBT, "class_": "doubtful"} if found["doubtful"] else {}
        _add(
            panel,
            "text",
            found["text"],
            x=x,
            y=baseline,
            font_size=_TARGET_SIZE,
            data_word=word,
            **marks,
        )
    return edges[-1], baseline + 6


def draw(sentence: AlignedCandidate) -> str:
    """One sentence's drawing."""
    svg = Element("svg", xmlns=_SVG)
    paper = _add(svg, "rect", fill="#fff", class_="paper")
    page = _add(svg, "g", fill=_INK, font_family=_FONTS, text_anchor="middle", class_="ink")
    root = sentence["derivation"]
    numbers = iter(range(1, 1 << 30))
    x = 0.0
    y = 0.0
    right = 0.0
    bottom = 0.0
    # A model with no clause marks has its rules straight under the root.
    split = all(child["rule"]["origin"] == Origin.GLUE for child in root["children"])
    for clause in root["children"] if split else [root]:
        panel = _add(page, "g")
        boxes = list[_Box]()
        levels = _collect(clause, numbers if split else iter(range(1 << 30)), boxes)
        width, height = _draw_panel(panel, sentence, clause, boxes, levels)
        if x and x + width > _ROW_WIDTH:
            x, y = 0.0, bottom + _PANEL_GAP
        panel.set("transform", f"translate({_MARGIN + x:.1f} {_MARGIN + y:.1f})")
        right = max(right, x + width)
        bottom = max(bottom, y + height)
        x += width + _PANEL_GAP
    sizes = {"width": f"{right + 2 * _MARGIN:.0f}", "height": f"{bottom + 2 * _MARGIN:.0f}"}
    paper.attrib |= sizes
    svg.attrib |= sizes | {"viewBox": "0 0 {width} {height}".format(**sizes)}
    return tostring(svg, encoding="unicode")


def stack(drawings: list[str]) -> str:
    """Several sentences' drawings in one file."""
    y = 0
    width = 0
    parts = []
    for drawing in drawings:
        found = re.search(r'width="(\d+)" height="(\d+)"', drawing)
        assert found
        parts.append(f'<g transform="translate(0 {y})">{drawing}</g>')
        width = max(width, int(found[1]))
        y = y + int(found[2])
    if len(drawings) == 1:
        return drawings[0]
    return f'<svg xmlns="{_SVG}" width="{width}" height="{y}">{"".join(parts)}</svg>'
