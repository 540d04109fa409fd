"""Shares out what a feature makes of a derivation's words among the steps that wrote them."""

from tiaoxu.search.derivations import Derivations
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import inlined


@inlined
def share_out(found: Derivations, number: int, totals: Array, values: Array) -> None:
    """Set the `values` of one derivation's steps, each for the words that it writes itself.
    `totals` has, for each of the derivation's words, the sum from that word to the end."""
    first_word = found.first_word[number]
    first_step = found.first_step[number]
    for own in range(first_step, found.first_step[number + 1]):
        step = found.steps[own]
        value = totals[first_word + step.first_word] - totals[first_word + step.end_word]
        values[own] = value
        if step.parent != ABSENT:
            values[first_step + step.parent] -= value
