"""Learns which Chinese words negate, or say up or down, from how they are translated."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tiaoxu.checks import direction
from tiaoxu.checks.bounds import GLOSSES
from tiaoxu.checks.polarity import NEGATIVE_CHARACTER, REFUSING, Negativity, licence_of
from tiaoxu.checks.senses import Sense, Senses
from tiaoxu.grammar.columns import Column
from tiaoxu.grammar.table import TRIE_ROOT, RuleTable
from tiaoxu.text.english import is_content, stem_of
from tiaoxu.text.tokens import HAN_CHARACTER
from tiaoxu.training.data.alignment import Links
from tiaoxu.training.data.corpus import Corpus, Genre
from tiaoxu.training.rules.lexicon import linked_tokens
from tiaoxu.training.rules.negatives import affixed_negatives, degrees_of
from tiaoxu.training.rules.scoring import COLUMNS
from tiaoxu.util.arrays import Array

# The share of a word's uses that must say a thing: less if one of its characters says it too.
_IF_MARKED = 0.4
_IF_UNMARKED = 0.7
_LEAST_USES = 20  # of an unmarked word
_EQUIVALENT = 0.02  # the share of its uses that makes an English word one
_JOINING_NEGATOR = re.compile(r"\A[不没]\Z")
_PAIR_EQUIVALENT = 0.1  # the same, for a negator with its next word
_LEAST_PAIRS = 4
_MOST_ELSEWHERE = 2  # links of that next word to an equivalent, for each use of it as one
_LONGEST_GLOSS = 2  # words; one word of a longer gloss is no translation
_NEGATOR_GLOSS = re.compile(
    r"(?:\w+ )?not(?: yet)?|cannot|never|\w+n't|(?:be )?unable to|prohibit|forbid"
)
_LICENSED = {Negativity.LEXICAL: 0.01, Negativity.PLAIN: 0.08}
_FORWARD = COLUMNS.index(Column.TARGET_GIVEN_SOURCE)
_LEXICAL = COLUMNS.index(Column.LEXICAL_SOURCE_GIVEN_TARGET)


@dataclass(frozen=True)
class _Uses:
    """Each use of a source word in the corpus, with the English that it is linked to."""

    corpus: Corpus
    source: list[str]
    target: list[str]
    tokens: Array  # for each link, its source token
    english: Array  # and its English word

    @cached_property
    def pair_of(self) -> Array:
        return np.repeat(np.arange(self.corpus.pairs), np.diff(self.corpus.source_starts))

    def marked(self, characters: re.Pattern[str]) -> Array:
        """Flags for the source words that have one of some characters."""
        return np.array([bool(characters.search(word)) for word in self.source])

    def alone(self, marked: Array) -> Array:
        """Flags for the tokens whose pair has no other marked word, which could explain it, and
        is not a dictionary's entry for a longer word."""
        corpus = self.corpus
        own = marked[corpus.source]
        parts = (corpus.genres == Genre.ENTRY) & (np.diff(corpus.source_starts) > 1)
        return np.asarray(
            (np.bincount(self.pair_of, own)[self.pair_of] == own) & ~parts[self.pair_of]
        )

    def near(self, flags: Array) -> Array:
        """Flags for the tokens whose pair has one of the flagged English words."""
        starts = self.corpus.target_starts[: self.corpus.pairs + 1]
        pairs = np.logical_or.reduceat(flags[self.corpus.target[: starts[-1]]], starts[:-1])
        return np.asarray(pairs[self.pair_of])

    def totals(self, tokens: Array) -> Array:
        """For each source word, how many of the flagged tokens it is."""
        return np.bincount(self.corpus.source[tokens], minlength=len(self.source))

    def glosses(self) -> Iterator[tuple[str, str]]:
        """The dictionaries' short entries for words of two characters or more."""
        corpus = self.corpus
        starts = corpus.target_starts
        short = np.diff(starts[: corpus.pairs + 1]) <= 2 * _LONGEST_GLOSS
        single = (corpus.genres == Genre.ENTRY) & (np.diff(corpus.source_starts) <= 2)
        for pair in np.flatnonzero(short & single).tolist():
            # Out of context, the segmenter may cut a word in two.
            parts = corpus.source[corpus.source_starts[pair] : corpus.source_starts[pair + 1]]
            word = "".join(self.source[each] for each in parts.tolist())
            if len(word) > 1:
                english = corpus.target[starts[pair] : starts[pair + 1]].tolist()
                yield word, " ".join(self.target[each] for each in english)

    def links(self, tokens: Array, english: Array) -> Iterator[tuple[int, int, int, bool]]:
        """The words that are linked among flagged ones, how often, and if in a dictionary."""
        chosen = np.flatnonzero(tokens[self.tokens] & english[self.english])
        keys = self.corpus.source[self.tokens[chosen]].astype(np.int64) << 32 | self.english[chosen]
        pairs, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        owners = self.pair_of[self.tokens[chosen]]
        brief = np.diff(self.corpus.target_starts)[owners] <= _LONGEST_GLOSS
        entries = (self.corpus.genres[owners] == Genre.ENTRY) & brief
        listed = np.bincount(places, entries, len(pairs)) > 0
        columns = pairs >> 32, pairs & 0xFFFFFFFF, counts, listed
        return zip(*(column.tolist() for column in columns), strict=True)


class _Signs(NamedTuple):
    """Flags for the English words which show that a Chinese word says a thing."""

    linked: Array  # if they are linked to a marked word
    anywhere: Array  # anywhere in a marked word's pair, since the aligner often misses them
    strong: Array  # if they are linked to any other word


def _plain(table: RuleTable, word: int, target: list[str], says: Array, stems: set[str]) -> str:
    """A word's likeliest rule that has one of the flagged words, or else one of the stems."""
    first, end = table.first_child[TRIE_ROOT : TRIE_ROOT + 2]
    node = first + np.searchsorted(table.labels[first:end], word)
    if node == end or table.labels[node] != word:
        return ""
    rules = np.arange(*table.first_rule[node : node + 2])
    scores = table.features[rules, _FORWARD] + 0.3 * table.features[rules, _LEXICAL]
    sides = [
        table.symbols[slice(*table.first_symbol[rule : rule + 2])]
        for rule in rules[np.argsort(-scores)]
    ]
    saying = [side for side in sides if says[side].any()]
    equivalent = [side for side in sides if any(stem_of(target[each]) in stems for each in side)]
    fitting = saying or equivalent
    return " ".join(target[each] for each in fitting[0]) if fitting else ""


def _senses(
    uses: _Uses, table: RuleTable, characters: re.Pattern[str], signs: _Signs
) -> dict[str, Sense]:
    """The words that say a thing. Those with one of the `characters` for it are *marked*."""
    marked = uses.marked(characters)
    alone = uses.alone(marked)
    is_marked = marked[uses.corpus.source]
    saying = is_marked & uses.near(signs.anywhere)
    telling = np.where(
        is_marked[uses.tokens], signs.linked[uses.english], signs.strong[uses.english]
    )
    saying[uses.tokens[telling]] = True
    counts = uses.totals(alone)
    shares = uses.totals(alone & saying) / np.maximum(counts, 1)
    chosen = np.where(
        marked, shares >= _IF_MARKED, (shares >= _IF_UNMARKED) & (counts >= _LEAST_USES)
    )
    chosen &= np.array([word.isalpha() for word in uses.source])
    relevant = alone & chosen[uses.corpus.source]
    content = np.array([is_content(word) for word in uses.target])
    # "Guilty" is no equivalent of 无罪: it mostly comes with a "not".
    beside = Counter[tuple[int, str]]()
    for word, english, count, _ in uses.links(relevant & saying, content):
        beside[word, stem_of(uses.target[english])] += count
    equivalents = defaultdict[int, set[str]](set)
    for word, english, count, listed in uses.links(relevant & ~saying, content):
        often = listed or count >= max(2, _EQUIVALENT * counts[word])
        stem = stem_of(uses.target[english])
        if often and count > 2 * beside[word, stem]:
            equivalents[word].add(stem)
    return {
        uses.source[word]: Sense(
            _plain(table, word, uses.target, signs.linked, equivalents[word]),
            sorted(equivalents[word]),
        )
        for word in np.flatnonzero(chosen).tolist()
    }


def _negated_pairs(uses: _Uses, negative: Array) -> dict[str, Sense]:
    """A negator and its next word, where English has one word for both: "poor" for 不 佳.
    `negative` flags the English words that are negations of any kind."""
    source = uses.corpus.source
    opens = uses.marked(_JOINING_NEGATOR)[source] & uses.alone(uses.marked(NEGATIVE_CHARACTER))
    opens[uses.corpus.source_starts[1:] - 1] = False
    follows = np.roll(opens, 1) & uses.marked(HAN_CHARACTER)[source]
    opens = np.roll(follows, -1)
    counts = Counter(zip(source[opens].tolist(), source[follows].tolist(), strict=True))
    content = np.array([is_content(word) for word in uses.target])
    chosen = ((opens | follows) & ~uses.near(negative))[uses.tokens] & content[uses.english]
    places = uses.tokens[chosen] - follows[uses.tokens[chosen]]
    tallies = Counter(
        (int(source[place]), int(source[place + 1]), stem_of(uses.target[english]))
        for place, english in set(zip(places.tolist(), uses.english[chosen].tolist(), strict=True))
    )
    often = {
        key: count
        for key, count in tallies.items()
        if count >= max(_LEAST_PAIRS, _PAIR_EQUIVALENT * counts[key[:2]])
    }
    # "Follow" is no equivalent of 不 跟: it is what 跟 means by itself.
    elsewhere = Counter[tuple[int, str]]()
    seconds = np.isin(source, [second for _, second, _ in often])
    for word, english, count, _ in uses.links(seconds, content):
        elsewhere[word, stem_of(uses.target[english])] += count
    equivalents = defaultdict(list)
    for (first, second, stem), count in sorted(often.items()):
        if elsewhere[second, stem] < _MOST_ELSEWHERE * count:
            equivalents[f"{uses.source[first]} {uses.source[second]}"].append(stem)
    return {words: Sense("not", stems) for words, stems in equivalents.items()}


def _licences(uses: _Uses, degrees: Array) -> dict[str, list[str]]:
    marked = uses.marked(NEGATIVE_CHARACTER)
    alone = uses.alone(marked)
    counts = uses.totals(alone)
    tallies = defaultdict[tuple[int, str, Negativity], float](float)
    for word, english, count, listed in uses.links(alone, degrees > Negativity.IMPLIED):
        degree = Negativity(degrees[english])
        # A gloss may explain a word by a negation, which is no reason to write one.
        listed &= degree == Negativity.LEXICAL or counts[word] < _LEAST_USES
        tallies[word, licence_of(uses.target[english], degree), degree] += (
            np.inf if listed else count
        )
    licences = defaultdict(list)
    for (word, name, degree), tally in tallies.items():
        if tally >= max(2, _LICENSED[degree] * counts[word]):
            licences[uses.source[word]].append(name)
    return licences


def learn_senses(
    corpus: Corpus, links: Links, words: tuple[list[str], list[str]], table: RuleTable
) -> Senses:
    """`words` are both vocabularies, and `table` has the plain translations."""
    tokens, targets = linked_tokens(corpus, links)
    uses = _Uses(corpus, *words, tokens, corpus.target[targets])
    affixed = affixed_negatives(corpus, links, words)
    degrees = degrees_of(uses.target, affixed)
    plain = degrees == Negativity.PLAIN
    rising, falling, refusing = (
        np.array([bool(pattern.fullmatch(word)) for word in uses.target])
        for pattern in (direction.RISING, direction.FALLING, REFUSING)
    )
    none = np.zeros_like(plain)
    signs = _Signs(degrees > 0, plain, plain | refusing)
    negative = _senses(uses, table, NEGATIVE_CHARACTER, signs) | _negated_pairs(uses, degrees > 0)
    counts = dict(zip(uses.source, np.bincount(corpus.source).tolist(), strict=False))
    bounds = {}
    for word, gloss in uses.glosses():
        if counts.get(word, 0) >= _LEAST_USES:  # only of a rare word does a gloss know best
            continue
        if gloss in GLOSSES:
            bounds[word] = gloss
        elif _NEGATOR_GLOSS.fullmatch(gloss):
            negative[word] = Sense(gloss, ())
    return Senses(
        negative=negative,
        rising=_senses(uses, table, direction.RISING_CHARACTER, _Signs(rising, rising, none)),
        falling=_senses(uses, table, direction.FALLING_CHARACTER, _Signs(falling, falling, none)),
        bounds=bounds,
        licences=_licences(uses, degrees),
        affixed=sorted(affixed),
    )
