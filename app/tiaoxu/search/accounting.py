"""What each step of a derivation adds to its features. Searching, reranking and explaining all
count here, so the parts of an explanation add up to its whole."""

import numpy as np

from tiaoxu.search.cube_pruning import SearchState
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.grammars import PARSE, Grammar, Scoring, add_value, score_rule
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel


@inlined
def _add_context(
    found: Derivations, scoring: Scoring, step: int, sign: float, score: float, features: Array
) -> float:
    for row in range(len(scoring.context_features)):
        value = sign * found.values[row, step]
        score = add_value(scoring, scoring.context_features[row], value, score, features)
    return score


@inlined
def _add_surroundings(found: Derivations, scoring: Scoring, step: int, features: Array) -> None:
    """All that a step adds besides its rule's own features."""
    features[scoring.lm_feature] += found.steps[step].lm
    _add_context(found, scoring, step, 1.0, 0.0, features)


@inlined
def count_features(search: SearchState, hypotheses: Array, found: Derivations) -> None:
    """Fill in the values and features of fresh derivations, from each step's hypothesis."""
    for rank in range(len(found.scores)):
        features = found.features[rank]
        for step in range(found.first_step[rank], found.first_step[rank + 1]):
            hypothesis = search.arena.hypotheses[hypotheses[step]]
            edge = search.graph.edges[hypothesis.edge]
            grammar = search.grammars[edge.grammar]
            entry = grammar.ranked[hypothesis.rank]
            for row in range(len(grammar.values)):
                found.values[row, step] = grammar.values[row, entry.column]
            found.values[PARSE, step] = edge.parse
            found.values[search.end_words.row, step] += hypothesis.correction
            score_rule(grammar, search.scoring, entry.rule, features)
            _add_surroundings(found, search.scoring, step, features)


@kernel
def count_context(found: Derivations, scoring: Scoring, sign: float) -> None:
    """Take the context features out of the derivations' totals (-1), or put them back (+1)."""
    for rank in range(len(found.scores)):
        for step in range(found.first_step[rank], found.first_step[rank + 1]):
            found.scores[rank] = _add_context(
                found, scoring, step, sign, found.scores[rank], found.features[rank]
            )


@allocating
def features_by_step(
    found: Derivations, rank: int, grammars: tuple[Grammar, ...], scoring: Scoring, skipped: int
) -> Array:
    """A row for each step of a derivation. The rules of the grammar `skipped` are not at hand, so
    only what their context adds is counted."""
    first, end = found.first_step[rank], found.first_step[rank + 1]
    features = np.zeros((end - first, len(scoring.weights)))
    for row, step in enumerate(found.steps[first:end]):
        if step.grammar != skipped:
            score_rule(grammars[step.grammar], scoring, step.rule, features[row])
        _add_surroundings(found, scoring, first + row, features[row])
    return features
