"""Files that have no keys, and whose text the translator reads as it stands."""

import html
import re
from collections.abc import Iterator

from tiaoxu.formats.editing import xml
from tiaoxu.formats.editing.units import Found, edited, has_chinese, unit_at
from tiaoxu.text.markup.events import Segment
from tiaoxu.text.markup.keys import ROOT

_CHARSET = re.compile(r"""(?i)(<meta\b[^<>]{0,200}?charset\s*=\s*["']?)(?!utf-8)[\w-]+""")


def parse_lines(text: str) -> Iterator[Found]:
    """Each line by itself."""
    for number, line in enumerate(re.finditer(r"(?m)^(.*?)\r?$", text), 1):
        if line[1].strip():
            yield unit_at(ROOT.child(f"line {number}"), *line.span(1), Segment(line[1]), str)


def parse_markdown(text: str) -> Iterator[Found]:
    """As one text."""
    if has_chinese(text):
        yield unit_at(ROOT, 0, len(text), Segment(text, "markdown"), str)


def parse_html(text: str) -> Iterator[Found]:
    """As one text, which then says that it is UTF-8."""

    def spell(english: str) -> str:
        english = edited(english, xml.declaring_utf8(english))
        return _CHARSET.sub(r"\1utf-8", english, count=1)

    if has_chinese(html.unescape(text)):
        yield unit_at(ROOT, 0, len(text), Segment(text, "html"), spell)
