"""Whether the words of a rule can be translations of each other, by all else that is known.

An aligner links every word to something, so one bad sentence can teach `价格上涨 → prices`. A word
of substance, on either side, needs a counterpart that a dictionary or other sentences support.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.checks.polarity import PLAIN_NEGATIONS
from tiaoxu.grammar.table import NO_NODE, Trie, word_child
from tiaoxu.grammar.vocabulary import Numbering
from tiaoxu.text.english import is_content, stem_of
from tiaoxu.text.segmenter import is_of_substance, part_of_speech
from tiaoxu.training.data.alignment import Links
from tiaoxu.training.data.corpus import Corpus, Genre
from tiaoxu.training.data.known_words import KnownWords
from tiaoxu.training.rules.lexicon import linked_tokens
from tiaoxu.util.arrays import Array, Record, offsets
from tiaoxu.util.kernels import inlined

# The share of the rarer word's uses that two words must be linked in, leaving one link out.
_OFTEN = 0.01
_MOSTLY = 0.2  # or with it left in, which is all that a rare word can show
_AS_FUNCTION_WORD = 0.1  # of a Chinese word's uses, if a function word is to translate it
# In a small corpus most true pairs are never seen twice, so only its commonest words are judged,
# and those that a base model knows.
_AMPLE_CORPUS = 2_000_000  # source tokens
_WELL_KNOWN = 500  # uses
_HABIT = 0.2  # the share of a word's uses with no counterpart, past which that is no slip
_LISTED_STRENGTH = 0.2  # the least, for a pair that a dictionary has
_KNOWN_STRENGTH = 1.0  # for a pair that a base model has
_BASE_USES = 30  # what a base's knowledge of a word counts for, beside a small corpus's uses of it
# A claim to an English word counts for nothing beside one that is this many times as strong. Words
# of a phrase may share one English word more freely than parts of a compound.
_RIVAL_WORD = 15
_RIVAL_PART = 3
_PREDICATES = ("v", "a")  # the segmenter's tags
_NO_PART = 0


class Evidence(NamedTuple):
    """Which words can translate which. English words go by their stems."""

    partners: Trie  # a source word's "children" are the stems that can translate it
    strengths: Array  # for each of those, the share of the source word's uses that it translates
    complete: Array  # and whether it says all of a compound
    stems: Array  # for each English word
    source_content: Array  # flags for the words of substance
    target_content: Array
    parts: Array  # [source word]: the two words that a compound is made of
    needed: Array  # [source word]: whether each of them is a verb or an adjective


def _keys(sources: Array, stems: Array) -> Array:
    return np.asarray(sources.astype(np.int64) << 32 | stems)


def _split(word: str, numbers: dict[str, int]) -> tuple[int, int]:
    """Names and idioms do not mean what their parts do."""
    if len(word) >= 4 and not part_of_speech(word).startswith(("nr", "ns", "nt", "nz", "i")):
        for cut in range(2, len(word) - 1):
            if word[:cut] in numbers and word[cut:] in numbers:
                return numbers[word[:cut]], numbers[word[cut:]]
    return _NO_PART, _NO_PART


def _attested(
    keys: Array, source_uses: Array, stem_uses: Array, content: Array, has_base: bool
) -> tuple[Array, Array]:
    """The pairs among `keys`, one for each link, that are linked often enough; and how often."""
    pairs, counts = np.unique(keys, return_counts=True)
    sources = source_uses[pairs >> 32]
    stems = pairs.astype(np.int32)
    rarer = np.minimum(sources, stem_uses[stems])
    often = (counts - 1 >= _OFTEN * rarer) | (counts >= _MOSTLY * rarer)
    # Between rare words, one link is all that a team's own wording can show.
    often |= has_base & (np.maximum(sources, stem_uses[stems]) < _WELL_KNOWN)
    kept = np.where(content[stems], often, counts >= _AS_FUNCTION_WORD * sources)
    return pairs[kept], (counts / sources)[kept]


def _is_judged(uses: Array, known: Array, text: Array, translated: Array) -> Array:
    """For each word of a small corpus: whether it is common, or else `known` to a base and not one
    that the pairs habitually leave out. `translated` are places in the `text`."""
    counts = np.bincount(text, minlength=len(uses))
    omitted = np.bincount(np.delete(text, translated), minlength=len(uses))
    habit = omitted > np.maximum(_HABIT * counts, 1)
    return np.asarray((uses >= _WELL_KNOWN) | (np.isin(np.arange(len(uses)), known) & ~habit))


def _says_all(pairs: Array, glossed: Array, parts: Array) -> Array:
    """A stem says all of a compound if it is a whole gloss, or translates neither part alone."""
    of_parts = [
        np.isin(_keys(part[pairs >> 32], pairs.astype(np.int32)), pairs) for part in parts.T
    ]
    return np.asarray(np.isin(pairs, glossed) | ~np.logical_or(*of_parts))


def gather_evidence(
    corpus: Corpus,
    links: Links,
    words: tuple[list[str], list[str]],
    droppable: Array,
    known: KnownWords,
) -> Evidence:
    """`words` are both vocabularies. A label of one word counts as a dictionary's entry."""
    source, target = words
    target_content = np.array([is_content(word) for word in target])
    numbering = Numbering()
    stems = np.array(
        [
            numbering[f"{stem_of(word)}-" if content else word]
            for word, content in zip(target, target_content, strict=True)
        ],
        np.int32,
    )
    content_stems = np.bincount(stems, target_content) > 0

    sources, targets = linked_tokens(corpus, links)
    linked_stems = stems[corpus.target[targets]]
    keys = _keys(corpus.source[sources], linked_stems)
    one_word = np.diff(corpus.source_starts) == 1
    entries = (corpus.genres == Genre.ENTRY) | ((corpus.genres == Genre.LABEL) & one_word)
    lengths = np.diff(corpus.target_starts[: corpus.pairs + 1])
    in_entry = np.repeat(entries, np.diff(links.starts))
    one_to_one = entries & (lengths == 1) & one_word
    glossed = keys[np.repeat(one_to_one, np.diff(links.starts))]
    listed = [glossed, keys[in_entry & content_stems[linked_stems]]]

    running = corpus.source[~np.repeat(entries, np.diff(corpus.source_starts))]
    english = corpus.target[: lengths.sum()][~np.repeat(entries, lengths)]
    stem_uses = np.bincount(stems[english], minlength=len(numbering))
    source_uses = np.bincount(running, minlength=len(source))
    known_stems = stems[known.targets]
    known_keys = _keys(known.sources, known_stems)
    # What is rare in a small corpus may be a common word, which one link says little about.
    source_uses[np.unique(known.sources)] += _BASE_USES
    stem_uses += np.bincount(known_stems, minlength=len(numbering))
    attested, shares = _attested(
        keys[~in_entry], source_uses, stem_uses, content_stems, has_base=len(known_keys) > 0
    )
    pairs, places = np.unique(np.concatenate([attested, *listed, known_keys]), return_inverse=True)
    strengths = np.zeros(len(pairs), np.float32)
    strengths[places[len(attested) :]] = _LISTED_STRENGTH
    strengths[places[len(places) - len(known_keys) :]] = _KNOWN_STRENGTH
    np.maximum.at(strengths, places[: len(attested)], shares)

    substantial = np.array(list(map(is_of_substance, source))) & ~droppable
    source_content = substantial.copy()
    if len(corpus.source) < _AMPLE_CORPUS:
        translated = sources[content_stems[linked_stems]]
        source_content &= _is_judged(source_uses, known.sources, corpus.source, translated)
        all_stems = stems[corpus.target[: lengths.sum()]]
        target_content &= _is_judged(stem_uses, known_stems, all_stems, targets)[stems]
    predicates = np.array([part_of_speech(word).startswith(_PREDICATES) for word in source])
    predicates &= source_content
    numbers = {word: number for number, word in enumerate(source)}
    parts = np.array([_split(word, numbers) for word in source], np.int32)
    # The aligner often misses a "not", so the filters decide where one may be.
    negations = np.array([word in PLAIN_NEGATIONS for word in target])
    first = offsets(np.bincount(pairs >> 32, minlength=len(source)))
    return Evidence(
        partners=Trie(pairs.astype(np.int32), first, first),
        strengths=strengths,
        complete=_says_all(pairs, glossed, parts) & content_stems[pairs.astype(np.int32)],
        stems=stems,
        source_content=source_content | (substantial & predicates[parts].any(axis=1)),
        target_content=target_content & ~negations,
        parts=parts,
        needed=predicates[parts],
    )


@inlined
def _strength(evidence: Evidence, word: int, target: int) -> float:
    entry = word_child(evidence.partners, word, evidence.stems[target]) if word > 0 else NO_NODE
    return 0.0 if entry == NO_NODE else float(evidence.strengths[entry])


@inlined
def _counterpart(evidence: Evidence, rule: Record, word: int, rivals: Array, odds: int) -> bool:
    """Whether a rule's English has a word for `word`, and not merely for one of its `rivals`. The
    aligner often links 上涨 to "prices" too, but 价格 has far the better claim."""
    for target in rule.target[: rule.length]:
        own = _strength(evidence, word, target) if target > 0 else 0.0
        if own:
            strongest = 0.0
            for rival in rivals:
                strongest = max(strongest, _strength(evidence, rival, target))
            if odds * own >= strongest:
                return True
    return False


@inlined
def _said_whole(evidence: Evidence, rule: Record, word: int) -> bool:
    for target in rule.target[: rule.length]:
        if target > 0:
            entry = word_child(evidence.partners, word, evidence.stems[target])
            if entry != NO_NODE and evidence.complete[entry]:
                return True
    return False


@inlined
def _is_translated(evidence: Evidence, rule: Record, word: int) -> bool:
    """A compound's verb must not be lost, as 禁止 is in `禁止停车 → parking`."""
    parts = evidence.parts[word]
    for side in range(2):
        needed = evidence.needed[word, side]
        if needed and not _counterpart(evidence, rule, parts[side], parts, _RIVAL_PART):
            return _said_whole(evidence, rule, word)
    return _counterpart(evidence, rule, word, rule.source, _RIVAL_WORD)


@inlined
def _has_origin(evidence: Evidence, rule: Record, target: int) -> bool:
    for word in rule.source:
        if word > 0:
            first, second = evidence.parts[word, 0], evidence.parts[word, 1]
            whole = _strength(evidence, word, target)
            if whole or _strength(evidence, first, target) or _strength(evidence, second, target):
                return True
    return False


@inlined
def is_plausible(evidence: Evidence, rule: Record) -> bool:
    """Whether each word of substance in a rule has a counterpart on the other side."""
    for word in rule.source:
        if word > 0 and evidence.source_content[word] and not _is_translated(evidence, rule, word):
            return False
    for word in rule.target[: rule.length]:
        if word > 0 and evidence.target_content[word] and not _has_origin(evidence, rule, word):
            return False
    return True
