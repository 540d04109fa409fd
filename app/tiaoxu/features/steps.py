"""Shares out what a feature makes of a derivation's words among the steps that wrote them."""

import numpy as np

from tiaoxu.search.derivations import Derivations
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating


@allocating
def share_out(found: Derivations, gains: Array, values: Array) -> None:
    """Set each step's value to the `gains` of the words that it writes itself."""
    totals = np.empty(len(gains) + 1)  # from each word to the end of its derivation
    for number in range(len(found.scores)):
        first_word, end_word = found.first_word[number], found.first_word[number + 1]
        totals[end_word] = 0.0
        for word in range(end_word - 1, first_word - 1, -1):
            totals[word] = totals[word + 1] + gains[word]
        first_step = found.first_step[number]
        for own in range(first_step, found.first_step[number + 1]):
            step = found.steps[own]
            value = totals[first_word + step.first_word] - totals[first_word + step.end_word]
            values[own] = value
            if step.parent != ABSENT:
                values[first_step + step.parent] -= value
