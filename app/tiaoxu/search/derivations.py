"""The search's results as plain arrays. Feature vectors are rebuilt only for these."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.runs import gather_runs
from tiaoxu.search.cube_pruning import SearchState
from tiaoxu.search.grammars import is_word
from tiaoxu.search.hypergraph import ABSENT, find_frontier, first_linked
from tiaoxu.search.hypotheses import DONE, FULL
from tiaoxu.util.arrays import Array, offsets, wide
from tiaoxu.util.kernels import allocating, inlined

# One rule application. Steps and words are counted from the start of their own derivation.
STEP = np.dtype(
    [
        ("grammar", "i4"),
        ("rule", "i4"),
        ("start", "i4"),
        ("end", "i4"),
        ("parent", "i4"),
        ("variable", "i4"),  # which of its parent's, in source order
        ("first_word", "i4"),
        ("end_word", "i4"),
        ("lm", "f4"),  # what it added to that feature
    ]
)


class Derivations(NamedTuple):
    """Best first. A derivation's steps come parent first, then its children in target order."""

    scores: Array
    features: Array
    first_word: Array
    words: Array
    places: Array  # for each word, the first source word that it is linked to, or `ABSENT`
    links: Array  # for each word, a bit for each linked place of its rule's source side
    first_step: Array
    steps: Array
    values: Array  # [context feature, step]

    def select(self, chosen: Array) -> Derivations:
        """Some of the derivations, in the order given."""
        return Derivations(*_select(self, chosen))

    def words_of(self, rank: int) -> Array:
        """One derivation's target symbols."""
        return self.words[self.first_word[rank] : self.first_word[rank + 1]]

    def steps_of(self, rank: int) -> Array:
        """One derivation's steps."""
        return self.steps[self.first_step[rank] : self.first_step[rank + 1]]


@allocating
def _starts(starts: Array, chosen: Array) -> Array:
    found = np.zeros(len(chosen) + 1, np.int32)
    for place, run in enumerate(chosen):
        found[place + 1] = found[place] + starts[run + 1] - starts[run]
    return found


@allocating
def _select(found: Derivations, chosen: Array) -> tuple[Array, ...]:
    steps = gather_runs(found.steps, found.first_step, chosen)
    values = np.empty((len(found.values), len(steps)), np.float32)
    for row in range(len(values)):
        for step, value in enumerate(gather_runs(found.values[row], found.first_step, chosen)):
            values[row, step] = value
    return (
        found.scores[chosen],
        found.features[chosen],
        _starts(found.first_word, chosen),
        gather_runs(found.words, found.first_word, chosen),
        gather_runs(found.places, found.first_word, chosen),
        gather_runs(found.links, found.first_word, chosen),
        _starts(found.first_step, chosen),
        steps,
        values,
    )


def concatenate(lists: Sequence[Derivations]) -> Derivations:
    """The derivations of several searches, one list after another."""
    return Derivations(
        scores=np.concatenate([each.scores for each in lists]),
        features=np.concatenate([each.features for each in lists]),
        first_word=offsets(np.concatenate([np.diff(each.first_word) for each in lists])),
        words=np.concatenate([each.words for each in lists]),
        places=np.concatenate([each.places for each in lists]),
        links=np.concatenate([each.links for each in lists]),
        first_step=offsets(np.concatenate([np.diff(each.first_step) for each in lists])),
        steps=np.concatenate([each.steps for each in lists]),
        values=np.concatenate([each.values for each in lists], axis=1),
    )


def merge(lists: Sequence[Derivations], count: int) -> Derivations:
    """The best of several searches over the same source, with distinct words."""
    if len(lists) == 1:
        return lists[0]
    joined = concatenate(lists)
    best: dict[bytes, int] = {}
    for rank in np.argsort(-joined.scores, kind="stable").tolist():
        if len(best) < count:
            best.setdefault(joined.words_of(rank).tobytes(), rank)
    return joined.select(np.array(list(best.values())))


@inlined
def write_derivation(
    search: SearchState,
    root: int,
    found: Derivations,
    rank: int,
    hypotheses: Array,
    stack: Array,
    frontier: Array,
) -> int:
    """Write the words and steps of the derivation `root` into `found`, and note in `hypotheses`
    the one that each step came from."""
    graph = search.graph
    first_word = found.first_word[rank]
    first_step = found.first_step[rank]
    steps = found.steps[first_step:]
    words = count = 0
    # A word, its source and its links, or a hypothesis's complement, its parent and its variable.
    stack[0, 0], stack[0, 1], stack[0, 2] = ~root, ABSENT, 0
    depth = 1
    while depth:
        depth -= 1
        if first_word + words == len(found.words) or count == len(steps):
            return FULL
        if stack[depth, 0] >= 0:
            found.words[first_word + words] = stack[depth, 0]
            found.places[first_word + words] = stack[depth, 1]
            found.links[first_word + words] = stack[depth, 2]
            words += 1
            continue
        hypotheses[first_step + count] = ~stack[depth, 0]
        hypothesis = search.arena.hypotheses[~stack[depth, 0]]
        node = graph.nodes[hypothesis.node]
        edge = graph.edges[hypothesis.edge]
        grammar = search.grammars[edge.grammar]

        step = steps[count]
        step.grammar = edge.grammar
        rule = grammar.ranked[hypothesis.rank].rule
        step.rule = grammar.origins[rule] if len(grammar.origins) else rule
        step.start, step.end = node.start, node.end
        step.parent = stack[depth, 1]
        step.variable = stack[depth, 2]
        step.first_word = step.end_word = words
        step.lm = hypothesis.lm

        first, end = grammar.first_symbol[rule], grammar.first_symbol[rule + 1]
        if depth + end - first > len(stack):
            return FULL
        find_frontier(graph, node, edge, frontier)
        for position in range(end - 1, first - 1, -1):
            symbol = grammar.symbols[position]
            entry = stack[depth]
            if symbol < 0:
                child = wide(search.arena.children[hypothesis.first_child + ~symbol])
                entry[0], entry[1], entry[2] = ~child, count, ~symbol
                depth += 1
            elif is_word(symbol):
                links = grammar.links[position]
                entry[0], entry[1], entry[2] = symbol, first_linked(links, frontier), links
                depth += 1
                step.end_word += 1
        count += 1
    for number in range(count - 1, 0, -1):
        steps[steps[number].parent].end_word += steps[number].end_word - steps[number].first_word
    found.scores[rank] = search.arena.hypotheses[root].score
    found.first_word[rank + 1] = first_word + words
    found.first_step[rank + 1] = first_step + count
    return DONE
