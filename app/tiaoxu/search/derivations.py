"""The search's results as plain arrays. Feature vectors are rebuilt only for these."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.runs import gather_runs
from tiaoxu.kernels import Array, Record, allocating, inlined, kernel, offsets
from tiaoxu.search.beam import Task
from tiaoxu.search.books import NO_FEATURE, PARSE, SITED_COUNT, add_rule_features, is_word
from tiaoxu.search.hypergraph import ABSENT, find_frontier
from tiaoxu.search.hypotheses import DONE, FULL

LINKED_PLACES = 16  # of a rule's source side

# One rule application. Steps and words are counted from the start of their own derivation.
STEP = np.dtype(
    [
        ("book", "i4"),
        ("rule", "i4"),
        ("start", "i4"),
        ("end", "i4"),
        ("hidden", "i4"),
        ("parent", "i4"),
        ("variable", "i4"),  # which of its parent's, in source order
        ("first_word", "i4"),
        ("end_word", "i4"),
        ("lm", "f4"),  # what it added to that feature
        ("values", "f4", SITED_COUNT),
    ]
)


class Derivations(NamedTuple):
    """Best first. A derivation's steps come parent first, then its children in target order."""

    scores: Array
    features: Array
    first_word: Array
    words: Array
    places: Array  # for each word, the first source word that it is linked to, or `ABSENT`
    first_step: Array
    steps: Array

    def select(self, chosen: Array) -> "Derivations":
        return Derivations(*_select(self, chosen))


@allocating
def _starts(starts: Array, chosen: Array) -> Array:
    found = np.zeros(len(chosen) + 1, np.int32)
    for place, run in enumerate(chosen):
        found[place + 1] = found[place] + starts[run + 1] - starts[run]
    return found


@allocating
def _select(found: Derivations, chosen: Array) -> tuple[Array, ...]:
    words, steps = found.first_word, found.first_step
    return (
        found.scores[chosen],
        found.features[chosen],
        _starts(words, chosen),
        gather_runs(found.words, words, chosen),
        gather_runs(found.places, words, chosen),
        _starts(steps, chosen),
        gather_runs(found.steps, steps, chosen),
    )


def concatenate(lists: Sequence[Derivations]) -> Derivations:
    columns = dict(zip(Derivations._fields, zip(*lists, strict=True), strict=True))
    for name in ("first_word", "first_step"):
        columns[name] = (offsets(np.concatenate([np.diff(each) for each in columns[name]])),)
    return Derivations(*map(np.concatenate, columns.values()))


def merge(lists: Sequence[Derivations], count: int) -> Derivations:
    """The best of several searches over the same source, with distinct words."""
    if len(lists) == 1:
        return lists[0]
    joined = concatenate(lists)
    best: dict[bytes, int] = {}
    for place in np.argsort(-joined.scores, kind="stable").tolist():
        if len(best) < count:
            first, end = joined.first_word[place : place + 2]
            best.setdefault(joined.words[first:end].tobytes(), place)
    return joined.select(np.array(list(best.values())))


@inlined
def first_linked(links: int, frontier: Array) -> int:
    for place in range(len(frontier)):
        if links >> place & 1:
            return int(frontier[place])
    return ABSENT


@inlined
def _record_step(task: Task, hypothesis: Record, step: Record, features: Array) -> None:
    node, edge = task.graph.nodes[hypothesis.node], task.graph.edges[hypothesis.edge]
    book = task.books[edge.book]
    step.book, step.rule, step.lm = edge.book, book.ranked[hypothesis.rank].rule, hypothesis.lm
    step.start, step.end, step.hidden = node.start, node.end, node.hidden
    add_rule_features(book, task.scoring, step.rule, features)
    features[task.scoring.lm_feature] += hypothesis.lm
    for kind in range(SITED_COUNT):
        value = book.values[hypothesis.rank, kind] if len(book.values) else np.float32(0)
        step.values[kind] = edge.parse if kind == PARSE else value
        if task.scoring.sited_features[kind] != NO_FEATURE:
            features[task.scoring.sited_features[kind]] += step.values[kind]


@kernel
def write_derivation(
    task: Task, root: int, found: Derivations, place: int, stack: Array, frontier: Array
) -> int:
    """Write the derivation `root` as number `place` of `found`."""
    first_word, features = found.first_word[place], found.features[place]
    steps, words, count = found.steps[found.first_step[place] :], 0, 0
    # A word and its source, or a hypothesis's complement, its parent and its variable.
    stack[0, 0], stack[0, 1], stack[0, 2], depth = ~root, ABSENT, 0, 1
    while depth:
        depth -= 1
        if first_word + words == len(found.words) or count == len(steps):
            return FULL
        if stack[depth, 0] >= 0:
            found.words[first_word + words] = stack[depth, 0]
            found.places[first_word + words], words = stack[depth, 1], words + 1
            continue
        hypothesis, step = task.arena.hypotheses[~stack[depth, 0]], steps[count]
        _record_step(task, hypothesis, step, features)
        step.parent, step.variable = stack[depth, 1], stack[depth, 2]
        step.first_word = step.end_word = words
        book, graph = task.books[step.book], task.graph
        first, end = book.first_symbol[step.rule], book.first_symbol[step.rule + 1]
        if depth + end - first > len(stack):
            return FULL
        find_frontier(graph, graph.nodes[hypothesis.node], graph.edges[hypothesis.edge], frontier)
        for position in range(end - 1, first - 1, -1):
            symbol, entry = book.symbols[position], stack[depth]
            if symbol < 0:
                child = task.arena.children[hypothesis.first_child + ~symbol]
                entry[0], entry[1], entry[2], depth = ~child, count, ~symbol, depth + 1
            elif is_word(symbol):
                entry[0], entry[1] = symbol, first_linked(book.links[position], frontier)
                depth, step.end_word = depth + 1, step.end_word + 1
        count += 1
    for number in range(count - 1, 0, -1):
        steps[steps[number].parent].end_word += steps[number].end_word - steps[number].first_word
    found.scores[place] = task.arena.hypotheses[root].score
    found.first_word[place + 1] = first_word + words
    found.first_step[place + 1] = found.first_step[place] + count
    return DONE
