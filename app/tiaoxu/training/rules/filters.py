"""What no rule may do, however often the corpus seems to do it.

Every derivation covers each source word exactly once, so what each rule keeps, the whole
translation keeps: negation, small numbers, units, brackets and the closing mark. And what no rule
adds, it does not add: a negation, an obscenity, a question mark.
"""

import re
from typing import NamedTuple

import numpy as np

from tiaoxu.checks.measures import NUMERALS, UNITS
from tiaoxu.checks.obscenity import CHINESE_OBSCENE, OBSCENE
from tiaoxu.checks.polarity import NEGATIVE_CHARACTER, NEGATOR, Negativity
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokens import ENGLISH_MARKS
from tiaoxu.training.data.corpus import Corpus
from tiaoxu.training.rules.lexicon import NULL, Lexicon, share_translated_as
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import inlined

# Chinese words, and what an English word must match wherever one of them is.
_KEPT = {"。": r"\.$", r"\?": r"\?", "!": "!"}
_KEPT |= {each.chinese: each.english for each in (*NUMERALS, *UNITS)}
_NEGATION = 1 << len(_KEPT)
_OBSCENITY = 2 << len(_KEPT)
_FULL_STOP, _QUESTION, _EXCLAMATION = 1, 2, 4  # the bits of the first three above
_SENTENCE_MARKS = _FULL_STOP | _QUESTION | _EXCLAMATION

# Brackets and quotes: an odd code opens, and the next even one closes.
_PAIRED = {"(": 1, ")": 2, "[": 3, "]": 4, "“": 5, "”": 6}
# English often has nothing for the marks around a title. Where at most this share of a corpus's
# titles are in quotes, a rule may drop both marks together.
_TITLE_MARKS = {"《": 1, "》": -1}
_QUOTED_TITLES = 0.25
# The share of a word's uses that must have no link before a rule may drop it. The aligner misses
# many links, so a noun, verb or adjective needs a larger one.
_DROPPED_OFTEN = 0.15
_DROPPED_MOSTLY = 0.35
_LEAST_USES = 10  # of a word, for a share of them to say anything
_LIGHT_VERBS = frozenset("是 有 要 能 会 可 来 去 得 做 进行 出".split())


class Filters(NamedTuple):
    """Bit sets for each word. A rule's target must *give* all that its source *needs*, and its
    source must *allow* all that its target *claims*."""

    needs: Array
    allows: Array
    gives: Array
    claims: Array
    source_marks: Array
    target_marks: Array
    titles: Array  # 1 and -1 for the marks around a title, if they may be dropped
    droppable: Array  # source words that English often has no word for
    source_stops: Array  # commas and the like
    target_stops: Array


def _flags(pattern: str | re.Pattern[str], words: list[str], whole: bool = False) -> Array:
    compiled = re.compile(pattern)
    test = compiled.fullmatch if whole else compiled.search
    return np.array([test(word) is not None for word in words])


def _seen_with(corpus: Corpus, target_words: Array, source_words: int) -> Array:
    """For each source word, how often the English of its pair has one of the flagged words."""
    starts = corpus.target_starts[: corpus.pairs + 1]
    flagged = np.logical_or.reduceat(target_words[corpus.target[: starts[-1]]], starts[:-1])
    by_token = np.repeat(flagged, np.diff(corpus.source_starts))
    return np.bincount(corpus.source, by_token, minlength=source_words)


def droppable(words: list[str], unaligned: Array) -> Array:
    """Flags for the source words that a rule may drop, given each one's share with no link."""
    flags = unaligned >= _DROPPED_OFTEN
    for number in np.flatnonzero(flags & (unaligned < _DROPPED_MOSTLY)):
        word = words[number]
        flags[number] = word in _LIGHT_VERBS or part_of_speech(word)[:1] not in ("n", "v", "a")
    return np.asarray(flags | _flags(r"[,、·的了]", words, True))


def _bare_titles(source: list[str], target: list[str], corpus: Corpus, counts: Array) -> Array:
    titles = np.array([_TITLE_MARKS.get(word, 0) for word in source], np.int8)
    total = counts[titles > 0].sum()
    quoted = _seen_with(corpus, _flags("“", target, True), len(source))[titles > 0].sum()
    return np.asarray(titles * (total >= _LEAST_USES and quoted <= _QUOTED_TITLES * total))


def make_filters(
    source: list[str], target: list[str], degrees: Array, lexicon: Lexicon, corpus: Corpus
) -> Filters:
    """The bit sets for two vocabularies. `degrees` say how negative each English word is."""
    counts = np.bincount(corpus.source, minlength=len(source))
    needs = np.zeros(len(source), np.int64)
    gives = np.zeros(len(target), np.int64)
    for bit, (chinese, english) in enumerate(_KEPT.items()):
        needs |= _flags(chinese, source, True).astype(np.int64) << bit
        gives |= _flags(english, target).astype(np.int64) << bit

    # 不同 and 非常 hold a negative character and negate nothing; their English tells them apart.
    plain_no = degrees == Negativity.PLAIN
    negative = degrees > Negativity.NONE
    said_no = share_translated_as(lexicon, plain_no)
    denied = (said_no > 0.3) | (_seen_with(corpus, plain_no, len(source)) > 0.5 * counts)
    marked = _flags(NEGATIVE_CHARACTER, source)
    needs |= _NEGATION * (_flags(NEGATOR, source, True) | (marked & denied))
    gives |= _NEGATION * negative

    allows = needs & _SENTENCE_MARKS | _FULL_STOP * _flags(r"[,;:]|\.\.\.", source, True)
    allows |= _NEGATION * (marked | (said_no > 0.1)) | _OBSCENITY * _flags(CHINESE_OBSCENE, source)
    claims = gives * _flags("[.?!]", target, True) | _NEGATION * plain_no
    claims |= _OBSCENITY * _flags(OBSCENE, target)

    unaligned = share_translated_as(lexicon, np.arange(len(target)) == NULL)
    titles = _bare_titles(source, target, corpus, counts)
    marks = np.array([_PAIRED.get(ENGLISH_MARKS.get(word, ""), 0) for word in source], np.int8)
    return Filters(
        needs,
        allows,
        gives,
        claims,
        marks * (titles == 0),
        np.array([_PAIRED.get(word, 0) for word in target], np.int8),
        titles,
        droppable(source, np.where(counts >= _LEAST_USES, unaligned, 0)) | (titles != 0),
        _flags("[,;:、。]", source, True),
        _flags("[,;:.]", target, True),
    )


@inlined
def _after_mark(marks: int, depth: int, code: int) -> tuple[int, int]:
    return (marks * 7 + code, depth + 2 * (code & 1) - 1) if code else (marks, depth)


@inlined
def _misplaces_a_stop(filters: Filters, rule: Record) -> bool:
    """Whether a rule makes a word into a comma, or moves its closing comma to the front."""
    first, last = rule.source[0], rule.source[0]
    for word in rule.source:
        last = word if word >= 0 else last
    opens = rule.target[0] > 0 and filters.target_stops[rule.target[0]]
    return bool(
        opens
        and not filters.source_stops[first]
        and (rule.length == 1 or filters.source_stops[last])
    )


@inlined
def _splits_a_title(filters: Filters, rule: Record) -> bool:
    depth = 0
    for word in rule.source:
        depth += filters.titles[word] if word > 0 else 0
        if depth < 0:
            break
    return depth != 0


@inlined
def permitted(filters: Filters, rule: Record) -> bool:
    """Whether a rule keeps all that it must, and adds nothing that it may not."""
    if _misplaces_a_stop(filters, rule) or _splits_a_title(filters, rule):
        return False
    needs = allows = gives = claims = ending = 0
    # The marks in order, and how deep in them each variable lies, must be the same on both sides.
    source_marks = source_places = target_marks = target_places = depth = variable = 0
    for word in rule.source:
        if word == VARIABLE:
            source_places = source_places + (depth << 8 * variable)
            variable += 1
        elif word > 0:
            needs = needs | filters.needs[word]
            allows = allows | filters.allows[word]
            source_marks, depth = _after_mark(source_marks, depth, filters.source_marks[word])
    depth = 0
    for word in rule.target[: rule.length]:
        if word < 0:
            target_places = target_places + (depth << 8 * ~word)
            ending = 0
        else:
            gives = gives | filters.gives[word]
            claims = claims | filters.claims[word]
            target_marks, depth = _after_mark(target_marks, depth, filters.target_marks[word])
            ending = ending if filters.target_marks[word] else filters.gives[word]
    kept = not needs & ~gives and not needs & _SENTENCE_MARKS & ~ending and not claims & ~allows
    return kept and source_marks == target_marks and source_places == target_places
