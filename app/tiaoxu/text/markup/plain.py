"""Text that is not HTML, as events: lines, ICU messages, links and pairs of tags."""

import re

from tiaoxu.text.markup.events import Event, Kind, Syntax
from tiaoxu.text.markup.icu import MESSAGE_START, QUOTED, Messages
from tiaoxu.text.markup.tags import BLOCKS, visible_attributes
from tiaoxu.text.tokens import HAN_CHARACTER

# These stand for a file's own inline markup. As a pair, <#1> and </#1>, they enclose text. Alone:
MOVES = "/"  # <#1/> moves like a name
KEEPS_ORDER = "!/"  # <#1!/> does too, but never past another of its kind
BREAKS = "|"  # <#1|> ends a passage
STAND_IN = r"<(?P<slash>/?)#(?P<index>\d++)(?P<alone>!?/|\|)?>"

LAYOUT = r"\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029"  # these end a passage
_TARGET = rf"\((?:[^()\s]|\([^()\s]{{0,200}}+\)){{1,2000}}+(?: \"[^\"{LAYOUT}]{{0,200}}+\")?\)"
_COMMON = (
    rf"(?P<message>{MESSAGE_START})|(?P<layout>[{LAYOUT}]+)"
    rf"|(?P<code>(?P<ticks>``?)(?:(?!</code>|</#)[^`{LAYOUT}]){{1,200}}+(?P=ticks))"
    rf"|(?P<link>!?\[(?P<label>[^\[\]{LAYOUT}]{{1,500}}+)\](?:{_TARGET}|\[[A-Za-z0-9_-]{{1,64}}+\]))"
    rf"|(?P<quoted>{QUOTED})"
)
_NUMBERED = r"\d{1,3}"  # as react-i18next names its components
_NAMED = r"#\d++|[A-Za-z][A-Za-z0-9_:.-]{0,64}+"
_ALONE = r"(?P<alone>!?/|\|)?"
_MARKUP = {
    "text": re.compile(rf"{_COMMON}|<(?P<slash>/?)(?P<name>{_NUMBERED})>"),
    "message": re.compile(
        rf"{_COMMON}|(?P<kept><(?P<element>code|kbd)>(?:[^<]|<br ?/?>){{1,500}}+</(?P=element)>)"
        rf"|<(?P<slash>/?)(?P<name>{_NUMBERED}|{_NAMED})"
        rf"(?P<attributes>\s[^<>]{{0,2000}}?)?{_ALONE}>"
    ),
}
_CONTENT = re.compile(r"\w")


def _link_events(link: re.Match[str]) -> list[Event]:
    """A Markdown link's brackets enclose the translation of its label."""
    start, end = link.span("label")
    if not HAN_CHARACTER.search(link["label"]):
        return [Event(Kind.OBJECT, *link.span())] if link[0].endswith(")") else []
    opening = Event(Kind.OPEN, link.start(), start)
    return [opening, Event(Kind.TEXT, start, end), Event(Kind.CLOSE, end, link.end())]


def _unpaired(tag: re.Match[str]) -> Event:
    """What a tag is unless it finds its partner. As text, it is a protected span."""
    name = tag["name"].lower()
    groups = tag.groupdict()
    event = Event(Kind.TEXT, *tag.span())
    if groups.get("attributes"):
        event.nested = list(visible_attributes(name, tag.string, *tag.span("attributes")))
    if name in BLOCKS or groups.get("alone") == BREAKS:
        event.kind = Kind.BREAK
    elif groups.get("alone"):
        event.kind = Kind.OBJECT if name[0] == "#" or event.nested else Kind.TEXT
    elif not name[0].isalpha() or event.nested:
        event.kind = Kind.ANCHOR
    return event


def _tag_event(tag: re.Match[str], opened: list[tuple[str, Event]]) -> Event:
    event = _unpaired(tag)
    if event.kind is Kind.BREAK:
        opened.clear()
    elif tag["slash"]:
        depths = [depth for depth, (name, _) in enumerate(opened) if name == tag["name"]]
        if depths:
            opening = opened[depths[-1]][1]
            del opened[depths[-1] :]
            if _CONTENT.search(tag.string, opening.end, event.start):
                opening.kind = Kind.OPEN
                event.kind = Kind.CLOSE
    elif not tag.groupdict().get("alone"):
        opened.append((tag["name"], event))
    return event


def plain_events(text: str, max_depth: int, syntax: Syntax = "text") -> list[Event]:
    """Of plain text, or of a message."""
    events = []
    messages = Messages(text, syntax)
    opened: list[tuple[str, Event]] = []
    done = 0
    position = 0
    while found := _MARKUP[syntax].search(text, position):
        position = found.end()
        new = []
        if found["layout"]:
            new = [Event(Kind.BREAK, *found.span())]
            opened.clear()
        elif found["link"]:
            new = _link_events(found)
        elif found["name"]:
            new = [_tag_event(found, opened)]
            if len(opened) > max_depth:
                opened.clear()
        elif found.lastgroup == "kept" or (found["quoted"] and not _CONTENT.search(found[0])):
            new = [Event(Kind.OBJECT, *found.span())]
        elif found["message"] and (message := messages.read(found)):
            new = [message]
        if new:
            events += [Event(Kind.TEXT, done, new[0].start), *new]
            done = position = new[-1].end
    return [*events, Event(Kind.TEXT, done, len(text))]
