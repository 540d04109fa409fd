"""One HTML tag: what its element does to a sentence, and which attributes a reader sees."""

import html
import re
from collections.abc import Iterator
from functools import partial

from tiaoxu.text.language_codes import is_chinese
from tiaoxu.text.markup.events import Nested, Segment, replacement
from tiaoxu.text.tokens import HAN_CHARACTER

BLOCKS = frozenset(
    "address article aside base blockquote body button caption col colgroup dd details dialog div "
    "dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html "
    "iframe legend li link main menu meta nav noscript ol optgroup option p pre script section "
    "select style summary table tbody td template textarea tfoot th thead title tr ul".split()
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+("[^"]*+"?|'[^']*+'?|\S*+))?""")
_VISIBLE = frozenset(
    "abbr alt label placeholder title aria-description aria-label aria-placeholder "
    "aria-roledescription aria-valuetext".split()
)
_DESCRIBES = re.compile(r"(?:\w+:)?(?:description|keywords|title|site_name|image:alt)")

type Attributes = dict[str, str]  # in lower case, and without quotes


def read_attributes(text: str) -> Attributes:
    """Of the text between a tag's name and its end."""
    return {name.lower(): value.strip("\"'").lower() for name, value in _ATTRIBUTE.findall(text)}


def translates(attributes: Attributes) -> bool | None:
    """Whether an element asks to be translated, if it says."""
    if "notranslate" in attributes.get("class", "").split():
        return False
    return {"no": False, "yes": True, "": True}.get(attributes.get("translate", "inherit").strip())


def closes_itself(text: str) -> bool:
    """The last slash of `<a href=/docs/>` is part of the address."""
    if not text.endswith("/"):
        return False
    values = [value for _, value in _ATTRIBUTE.findall(text)]
    return not (values and values[-1].endswith("/") and text.endswith(values[-1]))


def _is_visible(element: str, name: str, attributes: Attributes) -> bool:
    if (element, name) == ("input", "value"):  # any other value is data for the server
        return attributes.get("type") in ("button", "reset", "submit")
    if (element, name) == ("meta", "content"):
        return any(_DESCRIBES.fullmatch(attributes.get(key, "")) for key in ("name", "property"))
    return name in _VISIBLE


def _in_quotes(quote: str, english: str) -> str:
    return quote + html.escape(english, quote=False).replace(quote, html.escape(quote)) + quote


def visible_attributes(element: str, source: str, start: int, end: int) -> Iterator[Nested]:
    """What to translate among the attributes that lie between two offsets."""
    attributes = read_attributes(source[start:end])
    for found in _ATTRIBUTE.finditer(source, start, end):
        name = found[1].lower()
        written = found[2] or '""'
        quote = written[0] if written[0] in "\"'" else '"'
        value = html.unescape(written.removeprefix(quote).removesuffix(quote))
        if name in ("lang", "xml:lang") and is_chinese(value):
            yield replacement(*found.span(2), _in_quotes(quote, "en"))
        elif HAN_CHARACTER.search(value) and _is_visible(element, name, attributes):
            yield Nested(*found.span(2), Segment(value), partial(_in_quotes, quote))
