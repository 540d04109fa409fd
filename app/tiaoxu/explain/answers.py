"""The answers to "why not this?", in a translator's words."""

from collections.abc import Iterable

from tiaoxu.explain.differences import Difference, differences
from tiaoxu.explain.schema import AlignedCandidate
from tiaoxu.explain.target import letters_of
from tiaoxu.text.document import Sentence
from tiaoxu.text.tokens import TokenKind

SAME = "That is the translation, but for case and spacing."
MISSED = "It scores at least as well, but the search cannot try everything, and missed it."
CLAUSE_SPLIT = (
    "It moves words across a comma or another clause mark, and each clause is translated alone."
)
ORDER = "The rules have each of its words, but cannot put exactly these words in this order."
CLOSING_MARKS = {".": "full stop", "?": "question mark", "!": "exclamation mark"}
_MARKS = CLOSING_MARKS | {",": "comma", ";": "semicolon", ":": "colon"}
_MOST_NAMED = 3


def _quoted(text: str) -> str:
    return f"the {_MARKS[text]}" if text in _MARKS else f"“{text}”"


def _listed(texts: Iterable[str], conjunction: str) -> str:
    *others, last = dict.fromkeys(texts)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _change(difference: Difference, found: list[Difference]) -> str:
    ours, own, _ = difference
    if ours and own:
        return f"{_quoted(own)} in place of {_quoted(ours)}"
    # A move is found as an addition in one place and a removal in another.
    added = {each.own.lower(): each.own for each in found if not each.ours}
    removed = {each.ours.lower() for each in found if not each.own}
    if (words := (own or ours).lower()) in added.keys() & removed:
        return f"moving {_quoted(added[words])}"
    return f"adding {_quoted(own)}" if own else f"leaving out {_quoted(ours)}"


def about_score(best: AlignedCandidate, own: AlignedCandidate, behind: float) -> str:
    """Names the words that cost the points, the costliest first."""
    lost = f"The rules can make it, but it scores {behind:.2f} less"
    found = differences(best, own)
    changes = list(dict.fromkeys(_change(each, found) for each in found))
    if not changes:
        return f"{lost}."
    above_all = "above all " if len(changes) > _MOST_NAMED else ""
    return f"{lost}, {above_all}for {_listed(changes[:_MOST_NAMED], 'and')}."


def about_check(own: AlignedCandidate) -> str:
    """Names the first check that it fails."""
    return f"The rules can make it, but it fails a check. {own['checks'][0]['message']}"


def about_corrections(sentence: Sentence, expected: str) -> str:
    """Names the corrections that rule it out, if any do."""
    lines = []
    for token, chinese in zip(sentence.tokens, sentence.written(), strict=True):
        english = token.literal or ""
        if token.kind == TokenKind.MEMORY:
            lines.append(f"A correction or a translation memory gives this sentence as “{english}”")
        elif token.kind == TokenKind.GLOSSARY and letters_of(english) not in letters_of(expected):
            lines.append(f"Your correction or glossary always gives {chinese} as “{english}”")
    named = "".join(f"{line}. " for line in dict.fromkeys(lines))
    return named and f"{named}No other English is tried until that is changed or removed."


def about_words(sentence: Sentence, missing: list[str], spans: list[list[int]]) -> str:
    """Names the English that no rule writes, and the Chinese that it leaves untranslated."""
    lines = []
    if missing:
        lines.append(f"No rule for this sentence writes {_listed(map(_quoted, missing), 'or')}.")
    if spans:
        written = sentence.written()
        chinese = (_quoted("".join(written[start:end])) for start, end in spans)
        lines.append(f"The rules find nothing in it that translates {_listed(chinese, 'or')}.")
    return " ".join(lines)


def about_closing_mark(mark: str, with_mark: str) -> str:
    """`with_mark` is the answer for the same English with the mark at its end."""
    if with_mark == SAME:
        return f"That is the translation, but for {_quoted(mark)} at the end."
    rest = with_mark[0].lower() + with_mark[1:]
    return f"It lacks {_quoted(mark)} at the end. With that, {rest}"
