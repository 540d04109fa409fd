"""Where sentences and clauses end. A range is a pair of token indices, the end excluded."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise

from tiaoxu.text.tokens import CLOSERS, OPENERS, SENTENCE_MARKS, WALL, Token, TokenKind

type Range = tuple[int, int]

LONGEST_CLAUSE = 80  # a longer one is cut, which keeps a search's memory bounded
LONGEST_SENTENCE = 25 * LONGEST_CLAUSE
_LONGEST_LABEL = 12
_LONGEST_BRACKET = 60
_LONGEST_QUOTE = 8  # a longer quotation is speech, with clauses of its own


def _brackets(tokens: Sequence[Token]) -> Iterable[Range]:
    opened: dict[str, list[int]] = {closer: [] for closer in CLOSERS}
    for place, token in enumerate(tokens):
        if token.word in OPENERS:
            opened[OPENERS[token.word]].append(place)
        elif opened.get(token.word):
            start = opened[token.word].pop()
            if place - start <= (_LONGEST_QUOTE if token.word == "”" else _LONGEST_BRACKET):
                yield start, place + 1


def _inside(ranges: Iterable[Range], size: int) -> list[int]:
    """For each gap between tokens, how many of the ranges lie across it."""
    steps = [0] * (size + 2)
    for start, end in ranges:
        steps[start + 1] += 1
        steps[end] -= 1
    return list(accumulate(steps))


def ends_sentence(token: Token) -> bool:
    """Whether a token is a closing mark, or a wall or a term that acts as one."""
    if token.word == WALL:
        return (token.literal or "").startswith(("!!", "??", "!?", "?!", "<br", "\\n"))
    if token.kind == TokenKind.GLOSSARY:
        closed = (token.literal or "").endswith((".", "!", "?"))
        return closed and len(token.word) > 1 and token.word[-1] in "。！？!?"
    return token.word in SENTENCE_MARKS


def is_label(length: int, last_word: str) -> bool:
    """Whether some words are a label or a heading: few, and with no closing mark."""
    return length <= _LONGEST_LABEL and last_word not in (*SENTENCE_MARKS, ",", ";", "”")


def _split(
    tokens: Sequence[Token], marks: Collection[str], whole: Sequence[Range], longest: int
) -> list[Range]:
    enclosed = _inside(whole, len(tokens))
    bracketed = _inside(_brackets(tokens), len(tokens))
    cuts = [0]
    ended = False
    for place, token in enumerate(tokens):
        trailing = token.word in CLOSERS or ends_sentence(token)
        natural = ended and not trailing and not bracketed[place]
        if place and not enclosed[place] and (natural or place - cuts[-1] >= longest):
            cuts.append(place)
        ended = ends_sentence(token) or token.word in marks or (ended and trailing)
    return list(pairwise([*cuts, len(tokens)])) if tokens else []


def sentences(tokens: Sequence[Token], whole: Sequence[Range] = ()) -> list[Range]:
    """No range in `whole` is cut."""
    return _split(tokens, (), whole, LONGEST_SENTENCE)


def clauses(tokens: Sequence[Token], marks: str, whole: Sequence[Range] = ()) -> list[Range]:
    """A clause includes its closing mark."""
    return _split(tokens, frozenset(marks), whole, LONGEST_CLAUSE)


def closing_marks(clause: Sequence[Token], marks: str) -> int:
    """How many of a clause's last tokens are its closing mark, and brackets or tags after it."""
    count = 0
    while count < len(clause) and clause[-1 - count].word in (*CLOSERS, WALL):
        count += 1
    if count == len(clause):
        return 0
    mark = clause[-1 - count]
    return count + 1 if ends_sentence(mark) or mark.word in {*marks, ",", ";", ":"} else 0
