"""A correction, and what it must be like to have any effect."""

import re
from datetime import datetime
from typing import Literal, NamedTuple

from tiaoxu.errors import RequestError
from tiaoxu.text.folding import fold_width
from tiaoxu.text.glossary import Glossary, term_key
from tiaoxu.text.markup.events import MAX_DEPTH
from tiaoxu.text.markup.plain import plain_events
from tiaoxu.text.memory import check_sentence, memory_key, without_layout
from tiaoxu.text.spans import find_spans
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.text.tokens import HAN_CHARACTER, SLOT, TokenKind

Kind = Literal["term", "sentence"]  # no `type`, which would make it a reference in the schema

_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # in TMX
_ARGUMENT_NUMBER = re.compile(r"(?<=%)\d+\$")


class Correction(NamedTuple):
    """As the editor wrote it. A later one has a higher `id`."""

    id: int
    kind: Kind
    chinese: str
    english: str
    created: datetime


def key_of(kind: Kind, chinese: str) -> str:
    """Corrections of the same Chinese share it."""
    return term_key(chinese) if kind == "term" else memory_key(chinese)


def english_of(correction: Correction, key: str) -> str:
    """As it is written into a translation."""
    _, kind, chinese, english, _ = correction
    return english.strip() if kind == "term" else without_layout(key, chinese, english)


def _placeholders(text: str) -> set[str]:
    """English may number them, to change their order."""
    spans = find_spans(fold_width(text), 0, len(text))
    literals = (span.literal or "" for span in spans if span.word == SLOT)
    return {_ARGUMENT_NUMBER.sub("", literal) for literal in literals}


def _check_term(chinese: str, english: str) -> None:
    glossary = Glossary({chinese: english})
    if len(plain_events(chinese.strip(), MAX_DEPTH)) > 1:
        raise RequestError("a term cannot hold a line break or markup; correct the whole sentence")
    if [token.kind for token in tokenize(chinese, "coarse", [glossary])] != [TokenKind.GLOSSARY]:
        raise RequestError(
            "the English must keep the term's placeholders, links and tags as they are written"
        )


def check(kind: Kind, chinese: str, english: str) -> None:
    """Refuse a correction that could never apply, or that would break a program's string."""
    if not (chinese.strip() and english.strip()):
        raise RequestError("a correction needs both its Chinese and its English")
    if found := _UNWRITABLE.search(chinese + english):
        raise RequestError(f"a correction cannot hold the control character U+{ord(found[0]):04X}")
    if kind == "term":
        _check_term(chinese, english)
        return
    check_sentence(chinese, english)
    if not HAN_CHARACTER.search(chinese):
        raise RequestError("the sentence to correct has no Chinese; are the two sides swapped?")
    if lost := _placeholders(chinese) - _placeholders(english):
        raise RequestError(f"the English must keep the placeholder {min(lost)}")
