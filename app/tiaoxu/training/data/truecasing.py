"""Learns the usual case of words, and of the pairs of words that depart from it."""

import numpy as np

from tiaoxu.util.arrays import Array

_LEAST_PAIR_COUNT = 2
_ALONE_VOTES = 10
_OPENERS = (".", "?", "!", ":", "“", "(", "—", "⟦wall⟧")


def _winners(groups: Array, votes: Array) -> Array:
    """The place of the most votes in each group."""
    order = np.lexsort((-votes, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-2))]


def _telling(forms: list[str], words: Array, starts: Array) -> tuple[Array, Array]:
    """For each token, whether its line has ordinary case, and whether it opens a sentence."""
    capital = np.array([form[0].isupper() for form in forms])[words]
    small = np.array([form[0].islower() and len(form) > 3 for form in forms])[words]
    has_capital, has_small = (
        np.logical_or.reduceat(flags, starts[:-1]) for flags in (capital, small)
    )
    ordinary = np.repeat(has_capital & has_small, np.diff(starts))
    opens = np.roll(np.array([form in _OPENERS for form in forms])[words], 1)
    opens[starts[:-1]] = True
    return ordinary, opens


def learn(forms: list[str], lowered: Array, words: Array, starts: Array) -> list[str]:
    """`words` index `forms`; `lowered` is the same for forms of one word, and -1 to ignore one."""
    ordinary, opens = _telling(forms, words, starts)
    sure = ordinary & ~opens
    # Titles, lower-case lines and first words decide only what nothing else does, and there a
    # small letter says more than a capital.
    weak = np.bincount(words, minlength=len(forms)) * np.array([1 + 9 * f.islower() for f in forms])
    votes = np.bincount(words[sure], minlength=len(forms)) + weak / (2.0 * weak.max())
    # A word's own case shows where its neighbours have no capitals; pairs will cover "White House".
    raised = np.array([form[0].isupper() for form in forms])[words] & ~opens
    alone = sure & ~np.roll(raised, 1) & ~np.roll(raised, -1)
    votes += _ALONE_VOTES * np.bincount(words[alone], minlength=len(forms))
    usual = _winners(lowered, votes)
    usual = usual[lowered[usual] >= 0]
    learnt = [forms[form] for form in usual if forms[form] != forms[form].lower()]

    unusual = lowered >= 0
    unusual[usual] = False
    places = np.flatnonzero(sure[:-1] & sure[1:])
    first, second = words[places].astype(np.int64), words[places + 1]
    pairs, counts = np.unique(first << 32 | second, return_counts=True)
    first, second = pairs >> 32, pairs & 0xFFFFFFFF
    groups = lowered[first].astype(np.int64) << 32 | lowered[second].astype(np.uint32)
    departs = unusual[first] | unusual[second]
    best = _winners(groups, counts - 0.5 * departs)
    named = (lowered[first] >= 0) & (lowered[second] >= 0)
    best = best[(departs & named & (counts >= _LEAST_PAIR_COUNT))[best]]
    return learnt + [f"{forms[first[place]]} {forms[second[place]]}" for place in best]
