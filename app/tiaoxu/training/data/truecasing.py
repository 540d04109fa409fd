"""Learns the usual case of words, and of the pairs of words that depart from it.

One file's habits, such as a statute's "the Authority", must not decide. So each file votes by the
square root of its counts, and a capital needs a clear majority.
"""

from collections.abc import Mapping

import numpy as np

from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY, Vocabulary
from tiaoxu.text.casing import SENTENCE_OPENERS
from tiaoxu.training.data.corpus import Corpus, Genre
from tiaoxu.util.arrays import Array

_ALONE_VOTES = 10
_SMALL_LETTER_VOTES = 1.5
# The votes that a pair needs, and its share of them. With one capital it is less surely a name.
_LEAST_VOTES = 1.4
_NAME_SHARE = 0.7
_LEAST_MIXED_VOTES = 3.0
_MIXED_SHARE = 0.9
# The uses inside sentences, and their share, that it takes to change a base model's form.
_OVERRULING_USES = 5
_OVERRULING_SHARE = 0.9


def _winners(groups: Array, votes: Array) -> Array:
    """The place of the most votes in each group."""
    order = np.lexsort((-votes, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-2))]


def telling_tokens(forms: list[str], words: Array, corpus: Corpus) -> tuple[Array, Array]:
    """For each token, whether its line has ordinary case, and whether it opens a sentence."""
    starts = corpus.target_starts
    capital = np.array([form[0].isupper() for form in forms])[words]
    small = np.array([form[0].islower() and len(form) > 3 for form in forms])[words]
    ordinary = np.logical_or.reduceat(capital, starts[:-1])
    ordinary &= np.logical_or.reduceat(small, starts[:-1])
    ordinary[: corpus.pairs] &= corpus.genres != Genre.LABEL
    opens = np.roll(np.array([form in SENTENCE_OPENERS for form in forms])[words], 1)
    opens[starts[:-1]] = True
    return np.repeat(ordinary, np.diff(starts)), opens


def _vote(items: Array, counted: Array, voters: Array) -> tuple[Array, Array]:
    """The distinct ones of the `counted` items, which are one for each token, and their votes."""
    ballots = [
        np.unique(part[flags], return_counts=True)
        for part, flags in zip(np.split(items, voters), np.split(counted, voters), strict=True)
    ]
    distinct, places = np.unique(np.concatenate([each for each, _ in ballots]), return_inverse=True)
    return distinct, np.bincount(places, np.sqrt(np.concatenate([each for _, each in ballots])))


def _form_votes(forms: list[str], words: Array, sure: Array, alone: Array, voters: Array) -> Array:
    small = np.array([form.islower() for form in forms])
    # Titles, lower-case lines and first words decide only what nothing else does, and there a
    # small letter says more than a capital.
    weak = np.bincount(words, minlength=len(forms)) * (1 + 9 * small)
    votes = weak / (2.0 * weak.max())
    for counted, worth in ((sure, 1), (alone, _ALONE_VOTES)):
        distinct, cast = _vote(words, counted, voters)
        votes[distinct] += worth * cast
    return np.asarray(votes * np.where(small, _SMALL_LETTER_VOTES, 1))


def _overrules(lowered: Array, words: Array) -> Array:
    """For each form, whether `words` clearly prefer it to the word's others."""
    uses = np.bincount(words, minlength=len(lowered))
    groups = np.unique(lowered, return_inverse=True)[1]
    shares = uses / np.maximum(np.bincount(groups, uses)[groups], 1)
    return np.asarray((uses >= _OVERRULING_USES) & (shares >= _OVERRULING_SHARE))


def _only_in_labels(corpus: Corpus, words: Array, forms: int) -> Array:
    lengths = np.diff(corpus.target_starts[: corpus.pairs + 1])
    labelled = np.flatnonzero(np.repeat(corpus.genres == Genre.LABEL, lengths))
    return np.asarray(np.bincount(np.delete(words, labelled), minlength=forms) == 0)


def learn(
    corpus: Corpus, target: Vocabulary, forms: list[str], words: Array, settled: Mapping[str, str]
) -> list[str]:
    """`words` are the corpus's English as it was written, as places in `forms`. `settled` has a
    base model's usual form of each of its words, and only what differs from that is returned."""
    lowered = np.array([target.ids.get(form.lower(), OUT_OF_VOCABULARY) for form in forms])
    capital = np.array([form[0].isupper() for form in forms])
    voters = corpus.target_starts[corpus.english_sources()]
    ordinary, opens = telling_tokens(forms, words, corpus)
    sure = ordinary & ~opens
    # A word's own case shows where its neighbours have no capitals; pairs will cover "White House".
    raised = capital[words] & ~opens
    alone = sure & ~np.roll(raised, 1) & ~np.roll(raised, -1)
    usual = _winners(lowered, _form_votes(forms, words, sure, alone, voters))
    usual = usual[lowered[usual] >= 0]
    overrules = _overrules(lowered, words[alone])
    in_labels = _only_in_labels(corpus, words, len(forms))
    chosen = {}
    for form in usual:
        word = forms[form].lower()
        if word in settled and not overrules[form]:
            continue
        if settled and in_labels[form] and forms[form].istitle():
            continue  # a team's few labels cannot tell a name from a word in title case
        chosen[word] = forms[form]
    learnt = [form for word, form in chosen.items() if form != settled.get(word, word)]

    usual_forms = {**settled, **chosen}
    unusual = np.array([form != usual_forms.get(form.lower(), form) for form in forms])
    pairs, votes = _vote(
        words.astype(np.int64) << 32 | np.roll(words, -1), sure & np.roll(sure, -1), voters
    )
    first = pairs >> 32
    second = pairs & 0xFFFFFFFF
    groups = np.unique(lowered[first] << 32 | lowered[second] & 0xFFFFFFFF, return_inverse=True)[1]
    shares = votes / np.bincount(groups, votes)[groups]
    is_name = capital[first] & capital[second]
    clear = np.where(
        is_name,
        (votes >= _LEAST_VOTES) & (shares >= _NAME_SHARE),
        (votes >= _LEAST_MIXED_VOTES) & (shares >= _MIXED_SHARE),
    )
    listed = (lowered[first] >= 0) & (lowered[second] >= 0)
    kept = np.flatnonzero(clear & listed & (unusual[first] | unusual[second]))
    return learnt + [f"{forms[first[place]]} {forms[second[place]]}" for place in kept]
