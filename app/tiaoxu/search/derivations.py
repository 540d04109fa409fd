"""The search's results as plain arrays. Feature vectors are rebuilt only for these."""

from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, Record, inlined, kernel
from tiaoxu.search.beam import Task
from tiaoxu.search.books import add_rule_features, is_word
from tiaoxu.search.hypotheses import DONE, FULL

# One rule application. `lm` and `reading` are what it added to those two features.
STEP = np.dtype(
    [
        ("book", "i4"),
        ("rule", "i4"),
        ("edge", "i4"),
        ("start", "i4"),
        ("end", "i4"),
        ("hidden", "i4"),
        ("lm", "f4"),
        ("reading", "f4"),
    ]
)


class Derivations(NamedTuple):
    """Best first. A derivation's steps come parent first, then its children in target order."""

    scores: Array
    features: Array
    first_word: Array
    words: Array
    first_step: Array
    steps: Array


@inlined
def _record_step(task: Task, hypothesis: Record, step: Record, features: Array) -> None:
    node, edge = task.graph.nodes[hypothesis.node], task.graph.edges[hypothesis.edge]
    book = task.books[edge.book]
    step.book, step.rule, step.edge = edge.book, book.ranked[hypothesis.rank].rule, hypothesis.edge
    step.start, step.end, step.hidden = node.start, node.end, node.hidden
    step.lm, step.reading = hypothesis.lm, hypothesis.reading
    add_rule_features(book, task.scoring, step.rule, features)
    features[task.scoring.lm_feature] += hypothesis.lm
    if task.reader.function:
        features[task.reader.feature] += hypothesis.reading


@kernel
def write_derivation(task: Task, root: int, found: Derivations, place: int, stack: Array) -> int:
    """Write the derivation `root` as number `place` of `found`."""
    words, steps, features = found.first_word[place], found.first_step[place], found.features[place]
    stack[0], depth = ~root, 1  # words stand for themselves, hypotheses for their complement
    while depth:
        depth -= 1
        if words == len(found.words) or steps == len(found.steps):
            return FULL
        if stack[depth] >= 0:
            found.words[words], words = stack[depth], words + 1
            continue
        hypothesis, step = task.arena.hypotheses[~stack[depth]], found.steps[steps]
        _record_step(task, hypothesis, step, features)
        steps, book = steps + 1, task.books[step.book]
        first, end = book.first_symbol[step.rule], book.first_symbol[step.rule + 1]
        if depth + end - first > len(stack):
            return FULL
        for position in range(end - 1, first - 1, -1):
            symbol = book.symbols[position]
            if symbol < 0:
                stack[depth] = ~task.arena.children[hypothesis.first_child + ~symbol]
                depth += 1
            elif is_word(symbol):
                stack[depth], depth = symbol, depth + 1
    found.scores[place] = task.arena.hypotheses[root].score
    found.first_word[place + 1], found.first_step[place + 1] = words, steps
    return DONE
