"""What no rule of the table can do, and so no proposal may. See `training/rules/filters.py`."""

from collections.abc import Sequence

from tiaoxu.checks import obscenity
from tiaoxu.proposals.cutting import TagError, cut, is_anchored
from tiaoxu.proposals.passages import Passage
from tiaoxu.text.tokens import ENGLISH_MARKS, WALL, Word

_PAIRS = {mark: pair for pair in ("()", "[]", "“”") for mark in pair}
_CLOSING = frozenset((")", "]", "”", WALL))
_SENTENCE_MARKS = frozenset(".?!")
_CLAUSE_MARKS = frozenset(",;:")


def _last_word(words: Sequence[str]) -> str:
    return next((word for word in reversed(words) if word not in _CLOSING), "")


def _paired_marks(words: Sequence[str]) -> list[str]:
    """Those of each kind together, in their order."""
    return sorted([word for word in words if word in _PAIRS], key=_PAIRS.__getitem__)


def _keeps_marks(source: Sequence[str], english: Sequence[str]) -> bool:
    """Brackets, quotes, questions and the closing mark. `source` has its marks in English."""
    if _paired_marks(source) != _paired_marks(english) or ("?" in source) != ("?" in english):
        return False
    wanted, last = _last_word(source), _last_word(english)
    if wanted in _SENTENCE_MARKS:
        return last == wanted or (wanted == "." and last.endswith("."))  # as "etc." does
    if wanted in _CLAUSE_MARKS:
        return last == wanted or (wanted != ":" and last in (".", ",", ";"))
    return last not in _SENTENCE_MARKS and last not in _CLAUSE_MARKS


def _keeps_walls(passage: Passage, words: Sequence[Word]) -> bool:
    """Nothing moves across one, or gets outside one at either end."""
    for position, wall in enumerate(words):
        if wall.text != WALL:
            continue
        (place,) = wall.sources
        before, after = words[:position], words[position + 1 :]
        if (before and place == passage.start) or (after and place == passage.end - 1):
            return False
        if any(is_anchored(word) and word.sources[0] > place for word in before):
            return False
        if any(is_anchored(word) and word.sources[0] < place for word in after):
            return False
    return True


def _keeps_tags(passage: Passage, words: Sequence[Word]) -> bool:
    try:
        return not passage.zones or bool(cut(passage, words))
    except TagError:
        return False


def is_permitted(passage: Passage, words: Sequence[Word]) -> bool:
    """Whether some English keeps all that it must, and adds no obscenity."""
    chinese = [token.word for token in passage.tokens]
    english = ["-" if word.verbatim else word.text for word in words]
    if obscenity.unsupported(chinese, english):
        return False
    source = [ENGLISH_MARKS.get(word, word) for word in chinese]
    kept = _keeps_marks(source, english) and _keeps_walls(passage, words)
    return kept and _keeps_tags(passage, words)
