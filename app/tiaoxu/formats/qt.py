"""Qt Linguist's `.ts` files."""

from collections.abc import Iterator, Sequence

from tiaoxu.explain.review import Review
from tiaoxu.formats.editing import xml
from tiaoxu.formats.editing.units import Edit, Entry, FormatError, Found, Unit, spacing_before
from tiaoxu.formats.editing.xml import Element, parse_xml
from tiaoxu.formats.rows import require_english
from tiaoxu.text.markup.events import Plural, Segment
from tiaoxu.text.markup.keys import ROOT, Key


def _text_of(parent: Element, name: str) -> str:
    child = parent.child(name)
    return child.text if child else ""


def _message(text: str, context: Key, message: Element) -> Iterator[Found]:
    source = _text_of(message, "source")
    name = message.attributes.get("id") or source
    key = context.child(
        f"{name} ({comment})" if (comment := _text_of(message, "comment")) else name
    )
    target = message.child("translation")
    english = target.text.strip() if target else ""
    yield Entry(key, message.start, message.end, english, source)
    if (
        english
        or not source
        or (target and target.attributes.get("type") in ("obsolete", "vanished"))
    ):
        return
    counts = message.attributes.get("numerus") == "yes"

    def write(done: Sequence[Review]) -> Iterator[Edit]:
        forms = [xml.escape(each.translation) for each in done]
        content = (
            "".join(f"<numerusform>{form}</numerusform>" for form in forms) if counts else forms[0]
        )
        if target:
            yield xml.with_content(text, target, content, {"type": "unfinished"})
        else:
            *_, last = message.children()
            added = f'<translation type="unfinished">{content}</translation>'
            yield Edit(last.end, last.end, spacing_before(text, last.start) + added)

    yield Unit(
        key, [Segment(source, "message", form) for form in (Plural if counts else [None])], write
    )


def parse_qt(text: str) -> Iterator[Found]:
    """Each message with no translation gets one, which is left `unfinished` for review."""
    if not text.lstrip().startswith("<") or (root := parse_xml(text)).name != "TS":
        raise FormatError("it is not a Qt Linguist file, and TypeScript is not translated")
    require_english(root.attributes.get("language"))
    yield from xml.declaring_utf8(text)
    if not root.attributes.get("language"):  # which says how many plural forms there are
        yield xml.with_attributes(text, root, {"language": "en"})
    for context in root.children("context"):
        key = ROOT.child(_text_of(context, "name"))
        yield Entry(key, context.start, context.end)
        for message in context.children("message"):
            yield from _message(text, key, message)
