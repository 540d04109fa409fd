"""Each syntax that a text may have: how it is read, and how English is written into it."""

import html
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tiaoxu.text.markup import markdown
from tiaoxu.text.markup.events import Event, Syntax
from tiaoxu.text.markup.html import html_events
from tiaoxu.text.markup.plain import plain_events


class Markup(NamedTuple):
    """One syntax."""

    events: Callable[[str, int], list[Event]]  # of a text, within a limit on depth
    escape: Callable[[str], str] = str
    is_document: bool = False  # its markup may span lines, and its English must be escaped


MARKUPS: dict[Syntax, Markup] = {
    "text": Markup(plain_events),
    "message": Markup(partial(plain_events, syntax="message")),
    "html": Markup(html_events, partial(html.escape, quote=False), is_document=True),
    "markdown": Markup(markdown.markdown_events, markdown.escape, is_document=True),
}
