"""A derivation's words as English text: literals put back, then casing, spacing and quotes."""

import html
import re
from collections.abc import Callable, Sequence
from itertools import accumulate, cycle
from typing import NamedTuple

from tiaoxu.text.boundaries import ends_sentence
from tiaoxu.text.casing import Casing
from tiaoxu.text.tokens import CLASSES, LINK, SYMBOL, WALL, Tag, Token, TokenKind, Word

_JOINS_LEFT = frozenset((*",.;:!?)]”%'", "'s", "..."))
_JOINS_RIGHT = frozenset("([“")
_PLAIN_WORD = re.compile(r"[a-z]+(?:['-][a-z]+)*[,.:;!?]?(?: |$)")
_VOWEL_SOUND = re.compile(
    r"[AEFHILMNORSX](?![a-z])|(?!U[A-Z]|[Uu]ni|[Uu]s[aeu]|[Uu]rl|[Ee]u|[Oo]ne)[AEIOUaeiou]"
    r"|8|1[18](?!\d)"
)
_MOSES_ESCAPE = re.compile("&(?:amp|apos|quot|lt|gt|#91|#93|#124);")
# Log odds of a capital.
_SURE_CAPITAL = 2.5
_SURE_SMALL = -3.0


class Rendered(NamedTuple):
    """A sentence's English as it is shown."""

    text: str
    offsets: list[tuple[int, int]]  # of each word in the text


def source_of(word: Word, tokens: Sequence[Token]) -> Token | None:
    """The token whose literal a word stands for, if it does."""
    return tokens[word.sources[0]] if word.verbatim or word.text in CLASSES else None


def spelling(word: Word, tokens: Sequence[Token]) -> str:
    """A word's text, or the literal that it stands for."""
    token = source_of(word, tokens)
    return word.text if token is None else token.literal or ""


def indefinite_article(following: str) -> str:
    """The one that goes before a number, a name or a term."""
    return "an" if _VOWEL_SOUND.match(following) else "a"


def _takes_capital(token: Token) -> bool:
    """A term does, unless it has a capital of its own, as iPhone has, or looks like code."""
    if token.kind == TokenKind.GLOSSARY:
        return bool(_PLAIN_WORD.match(token.literal or ""))
    return token.kind == TokenKind.NUMBER


def _opens_noun(following: Sequence[Word]) -> bool:
    return any(word.text != "of" and word.text not in _JOINS_LEFT for word in following)


def _in_context(usual: str, odds: float | None) -> str:
    """A word's usual form, unless the network is sure of another first letter for it here."""
    if odds is None or usual[1:] != usual[1:].lower() or usual.partition("'")[0] == "I":
        return usual
    if odds > _SURE_CAPITAL:
        return usual.capitalize()
    return usual.lower() if odds < _SURE_SMALL else usual


def _spell(words: list[Word], tokens: Sequence[Token], casing: Casing, capital: bool) -> list[str]:
    spelt = casing.restore([word.text for word in words])
    quotes = 0
    for place, word in enumerate(words):
        text = spelt[place]
        token = source_of(word, tokens)
        if token is not None:
            text = token.literal or ""
            before = words[place - 1]
            if place and before.text in ("a", "an") and not before.verbatim and text[0].isalnum():
                spelt[place - 1] = spelt[place - 1][0] + indefinite_article(text)[1:]
            if place and before.text == "the" and token.kind == TokenKind.NUMBER:
                text = text.removeprefix("the ")  # of "the 26th"
            if capital and _takes_capital(token):
                text = text[0].upper() + text[1:]
            if token.kind == TokenKind.NUMBER and not _opens_noun(words[place + 1 : place + 2]):
                text = text.removesuffix(" of")  # of "thousands of"
            capital = ends_sentence(token) or (capital and token.word in (WALL, SYMBOL))
        elif text == "“":
            text = "\"'"[quotes % 2]
            quotes += 1
            capital = capital or (place > 0 and words[place - 1].text == ":")
        elif text == "”":
            quotes = max(quotes - 1, 0)
            text = "\"'"[quotes % 2]
        elif text in (".", "?", "!", ","):
            capital = text != "," or (capital and not place)
            if (
                text == "."
                and place
                and spelt[place - 1].endswith(".")
                and spelt[place - 1][-2:-1].isalpha()
            ):
                text = ""  # the stop of "p.m." serves
        elif text[:1].isalnum():
            text = _in_context(text, word.capital)
            text = text[0].upper() + text[1:] if capital and text.islower() else text
            capital = False
        spelt[place] = text
    return spelt


def _unescaped(pieces: Sequence[Word | Tag]) -> list[Word | Tag]:
    """The words of an imported Moses table are as its tokeniser escaped them."""
    quotes = cycle("“”")
    plain = list(pieces)
    for place, piece in enumerate(pieces):
        if isinstance(piece, Word) and "&" in piece.text and not piece.verbatim:
            text = _MOSES_ESCAPE.sub(lambda escape: html.unescape(escape[0]), piece.text)
            plain[place] = piece._replace(text=next(quotes) if text == '"' else text)
    return plain


def render(
    pieces: Sequence[Word | Tag],
    tokens: Sequence[Token],
    casing: Casing,
    *,
    escape: Callable[[str], str] = str,
    capital: bool = True,
    restyle: Callable[[Word, str], str] = lambda _, text: text,
) -> Rendered:
    """`escape` is for markup. Without `capital`, the text may start in lower case."""
    pieces = _unescaped(pieces)
    out = [""]
    places = list[int]()
    comma = len(pieces) > 1 and isinstance(pieces[0], Word) and pieces[0].text == ","
    if comma and tokens[0].word not in ",、":
        pieces = pieces[1:]  # from a rule such as 但 -> ", but"
        places = [0]
    words = [piece for piece in pieces if isinstance(piece, Word)]
    spelt = iter(_spell(words, tokens, casing, capital))
    opening = ""
    joined = True
    after_link = False
    for piece in pieces:
        if isinstance(piece, Tag):
            opening += piece.text
            if not piece.opening:
                out.append(opening)
                opening = ""
            continue
        text = restyle(piece, next(spelt))
        token = source_of(piece, tokens)
        if token is None:
            text = escape(text)
            suffix = len(text) > 1 and text[0] in "-'" and text[1].isalpha()
            joins = not after_link if suffix else piece.text in _JOINS_LEFT
        else:
            joins = token.joins_left
        out += ["" if joined or joins or not text else " ", opening, text]
        places.append(len(out) - 1)
        opening = ""
        after_link = token is not None and token.word == LINK
        joined = piece.text in _JOINS_RIGHT if token is None else token.joins_right
    ends = list(accumulate(map(len, out), initial=0))
    return Rendered("".join(out), [(ends[place], ends[place + 1]) for place in places])
