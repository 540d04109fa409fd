"""YAML's nodes by their offsets, and English in a scalar's own style. Aliases are not expanded."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

lazy import yaml

from tiaoxu.text.markup.events import MAX_DEPTH
from tiaoxu.text.markup.keys import ROOT, Key

_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s++|#.*+)*+)*+")  # an anchor or a tag
_BLOCK = re.compile(r"(?P<header>.*+\n)(?:[ \r]*+\n)*+(?P<indent> *+)")
_FOLDED_BREAK = re.compile(r"(?m)^\S.*+(?=\n++\S)")


class YamlError(ValueError):
    """The text is not YAML. The message names the line."""


@dataclass(slots=True)
class Node:
    """A value, whose `start` includes its key or its list's dash."""

    key: Key
    start: int
    key_end: int
    value_start: int
    end: int
    in_flow: bool  # between brackets or braces
    text: str | None = None  # of a scalar, or an alias as written
    style: str = ""


@dataclass(slots=True)
class _Collection:
    node: Node
    is_mapping: bool
    flows: bool
    count: int = 0  # of its keys and values
    name: tuple[str, int, int] = ("", 0, 0)  # its latest key, and where that is


def _place(source: str, event: yaml.Event, parent: _Collection | None, root: Key) -> Node:
    start, end = event.start_mark.index, event.end_mark.index  # type: ignore[union-attr]
    node = Node(root, start, start, start, end, in_flow=bool(parent and parent.flows))
    if parent is None:
        return node
    parent.count += 1
    if not parent.is_mapping:
        node.key = parent.node.key.child(parent.count - 1)
        node.start = start if parent.flows else source.rfind("-", 0, start)
    elif parent.count % 2:
        parent.name = getattr(event, "value", "?"), start, end
        node.key = ROOT
    else:
        name, node.start, node.key_end = parent.name
        node.key = parent.node.key.child(name)
    return node


def _nodes(source: str) -> Iterator[Node]:
    opened: list[_Collection] = []
    documents = 0
    last = 0
    for event in yaml.parse(source, yaml.CSafeLoader):
        if isinstance(event, yaml.DocumentEndEvent):
            documents += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = opened.pop()
            # A block's own end would take in the comments after it.
            last = closed.node.end = event.end_mark.index if closed.flows else last  # type: ignore[union-attr]
            yield closed.node
        elif isinstance(event, yaml.NodeEvent):
            root = ROOT.child(f"---{documents}") if documents else ROOT
            node = _place(source, event, opened[-1] if opened else None, root)
            if isinstance(event, yaml.CollectionStartEvent):
                if len(opened) == MAX_DEPTH:
                    raise YamlError(f"it passes the limit of {MAX_DEPTH} levels")
                is_mapping = isinstance(event, yaml.MappingStartEvent)
                opened.append(_Collection(node, is_mapping, bool(event.flow_style)))
                continue
            written = source[node.value_start : node.end].rstrip(" \t\r\n")
            last = node.end = node.value_start + len(written)
            if isinstance(event, yaml.AliasEvent):
                node.text = written
            elif isinstance(event, yaml.ScalarEvent):
                node.text = event.value
                node.style = event.style or ""
                if event.anchor or event.tag:
                    node.value_start += _PROPERTIES.match(written).end()  # type: ignore[union-attr]
            yield node


def read_nodes(source: str) -> Iterator[Node]:
    """Every value that has a key or an index, after the values inside it."""
    try:
        yield from (node for node in _nodes(source) if node.key != ROOT)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(f"line {line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise YamlError(" ".join(str(error).split())) from error


def _reads_as(written: str, text: str, in_flow: bool) -> bool:
    """A plain No would be false, and a plain 10 a number."""
    try:
        return bool(
            yaml.load(f"[{written}]" if in_flow else f"- {written}", yaml.CSafeLoader) == [text]
        )
    except yaml.YAMLError, ValueError:
        return False


def _as_block(written: str, english: str) -> str:
    block = _BLOCK.match(written)
    assert block is not None
    newline = "\r\n" if block["header"].endswith("\r\n") else "\n"
    if written[0] == ">":
        english = _FOLDED_BREAK.sub("\\g<0>\n", english)
    lines = english.rstrip("\n").split("\n")
    # With an indentation indicator, the first line may have spaces of its own.
    own = len(list(takewhile(" ".__eq__, english.lstrip("\n"))))
    return block["header"] + newline.join(line and block["indent"][own:] + line for line in lines)


def spell_scalar(source: str, node: Node, english: str) -> str:
    """What replaces the source from a node's `value_start`: in its style, if that can hold it."""
    if node.style in ("|", ">"):
        return _as_block(source[node.value_start : node.end], english)
    own = {"": english, "'": "'" + english.replace("'", "''") + "'"}.get(node.style)
    if own and "\n" not in own and _reads_as(own, english, node.in_flow):
        return own
    quoted = yaml.safe_dump(english, default_style='"', allow_unicode=True, width=sys.maxsize)
    return quoted.rstrip("\n")
