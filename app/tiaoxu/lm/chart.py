"""Language-model scores for fragments that are put together bottom-up.

A fragment is summed up by a `Fragment` tuple:

- `log10`: what appending has added so far;
- `right`: the KenLM state after its last word;
- `left`: the *prefix*, the first words whose probability a word before them could still change;
- `whole`: whether the prefix is the whole fragment, so that the next word may join it.

Start from `empty()`, then `append_word` and `append_fragment` from left to right. States and
prefixes are numbered in a `Chart`, which also caches KenLM's answers. Before appending `n` symbols,
check `has_room(chart, n)`. `clear` makes room and voids every number given out.
"""

import math
from typing import NamedTuple

import numpy as np

from tiaoxu.lm.binding import MAX_CONTEXT, SCORE, STATE, LanguageModel, full_score
from tiaoxu.util.arrays import Array, Record, wide
from tiaoxu.util.hashing import Hash, bucket, mix
from tiaoxu.util.kernels import inlined, kernel

LN_10 = math.log(10)

type Fragment = tuple[float, int, int, bool]

_PREFIX = np.dtype(
    [("words", "i4", MAX_CONTEXT), ("log10s", "f4", MAX_CONTEXT), ("length", "i4"), ("key", "u8")],
    align=True,
)
_TRANSITION = np.dtype(
    [("state", "i4"), ("word", "i4"), ("log10", "f4"), ("following", "u4"), ("prefix", "i4")]
)
_NOT_MADE, _INDEPENDENT = -1, -2  # in place of a transition's prefix
_NO_CONTEXT, _BEGIN = 0, 1  # the two states that are always there
_STATES, _PREFIXES = 0, 1  # in `Chart.used`
_CACHE_SLOTS = 1 << 14  # few enough to stay in the CPU's cache


class Chart(NamedTuple):
    """One thread's numbered states and prefixes, and its cache in front of KenLM."""

    method: int
    model: int
    begin_word: int
    states: Array
    prefixes: Array
    used: Array
    # Both tables overwrite on collision: losing an entry costs a query, never a wrong score.
    transitions: Array
    state_slots: Array
    result: Array


def new_chart(model: LanguageModel, capacity: int) -> Chart:
    """An empty chart with room for `capacity` states."""
    chart = Chart(
        model.method,
        model.address,
        model.begin_word,
        np.zeros(capacity, STATE),
        np.zeros(capacity, _PREFIX),
        np.zeros(2, np.int64),
        np.zeros(_CACHE_SLOTS, _TRANSITION),
        np.zeros(_CACHE_SLOTS, np.uint32),
        np.zeros(1, SCORE),
    )
    chart.states[_BEGIN] = model.begin_state[0]
    chart.states["key"][_BEGIN] = 1
    clear(chart)
    return chart


@kernel
def clear(chart: Chart) -> None:
    """Forget all states, prefixes and cached scores."""
    chart.used[_STATES], chart.used[_PREFIXES] = 2, 1
    for slot in range(_CACHE_SLOTS):
        chart.transitions[slot].state = -1
        chart.state_slots[slot] = _NO_CONTEXT


@inlined
def start_search(chart: Chart) -> None:
    """Clear a chart that is half full. Or one with more states than its cache can lead to: those in
    use would lie far apart in memory."""
    if 2 * max(chart.used[_STATES], chart.used[_PREFIXES]) > min(len(chart.states), _CACHE_SLOTS):
        clear(chart)


@inlined
def has_room(chart: Chart, symbols: int) -> bool:
    """Whether this many symbols can be appended."""
    used = max(chart.used[_STATES], chart.used[_PREFIXES])
    return bool(used + symbols * MAX_CONTEXT < len(chart.states))


@inlined
def _keep_state(chart: Chart) -> int:
    """Number the state that KenLM has just written, reusing an equal one if it is at hand."""
    fresh = int(chart.used[_STATES])
    state = chart.states[fresh]
    key = np.uint64(0)
    for position in range(state.length):
        key = mix(key, state.words[position])
    slot = bucket(key, _CACHE_SLOTS)
    known = wide(chart.state_slots[slot])
    if chart.states[known].key == key:
        return known
    state.key = key
    chart.state_slots[slot] = fresh
    chart.used[_STATES] += 1
    return fresh


@inlined
def _transition(chart: Chart, state: int, word: int) -> Record:
    entry = chart.transitions[((state * 0x9E3779B1 + word * 0x85EBCA6B) >> 13) & (_CACHE_SLOTS - 1)]
    if entry.state != state or entry.word != word:
        fresh = chart.used[_STATES]
        full_score(chart.method, chart.model, chart.states, state, word, fresh, chart.result)
        entry.state = state
        entry.word = word
        entry.log10 = chart.result[0].log10
        entry.prefix = _INDEPENDENT if chart.result[0].independent else _NOT_MADE
        entry.following = _keep_state(chart)
    return entry


@inlined
def _longer_prefix(chart: Chart, left: int, word: int, log10: float) -> int:
    fresh = int(chart.used[_PREFIXES])
    chart.used[_PREFIXES] += 1
    old = chart.prefixes[left]
    new = chart.prefixes[fresh]
    for position in range(old.length):
        new.words[position] = old.words[position]
        new.log10s[position] = old.log10s[position]
    new.words[old.length] = word
    new.log10s[old.length] = log10
    new.length = old.length + 1
    new.key = mix(old.key, word)
    return fresh


@inlined
def empty() -> Fragment:
    """The fragment with no words."""
    return 0.0, _NO_CONTEXT, 0, True


@inlined
def append_word(chart: Chart, fragment: Fragment, word: int) -> Fragment:
    """The fragment with one more word on its right."""
    log10, right, left, whole = fragment
    if word == chart.begin_word:
        return log10, _BEGIN, left, False
    entry = _transition(chart, right, word)
    if whole and entry.prefix != _INDEPENDENT:
        # While a fragment is whole its state holds all of it, so a transition has one prefix.
        if entry.prefix == _NOT_MADE:
            entry.prefix = _longer_prefix(chart, left, word, entry.log10)
        left = entry.prefix
        whole = chart.states[entry.following].length == chart.prefixes[left].length
    else:
        whole = False
    return log10 + entry.log10, wide(entry.following), left, whole


@inlined
def append_fragment(
    chart: Chart, fragment: Fragment, right: int, left: int, whole: bool
) -> Fragment:
    """Append a fragment that was scored alone; `log10` gains only what the context changes."""
    if fragment[3] and fragment[2] == 0:
        return fragment[0], right, left, whole
    prefix = chart.prefixes[left]
    for position in range(prefix.length):
        if not fragment[3] and chart.states[fragment[1]].length <= position:
            return fragment[0], right, fragment[2], False  # the context reaches no further
        grown = append_word(chart, fragment, prefix.words[position])
        fragment = (grown[0] - prefix.log10s[position], grown[1], grown[2], grown[3])
    if whole:
        return fragment
    # The word after the prefix matches no longer n-gram: it backs off from the longer contexts.
    log10 = fragment[0]
    state = chart.states[fragment[1]]
    for position in range(prefix.length, state.length):
        log10 += state.backoffs[position]
    return log10, right, fragment[2], False


@inlined
def boundary_key(chart: Chart, fragment: Fragment) -> Hash:
    """Equal for two fragments that every context will score alike."""
    _, right, left, whole = fragment
    return mix(chart.states[right].key, whole) + chart.prefixes[left].key
