"""Works out what each rule of a derivation adds to its score, and what the models say of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tiaoxu.decoders import glue
from tiaoxu.decoders.base import Clause
from tiaoxu.decoders.syntactic import Order, SyntacticDecoder
from tiaoxu.engine.derivation import Node
from tiaoxu.engine.inputs import FixedOption, InputToken
from tiaoxu.engine.nbest import NBest, leaf_starts
from tiaoxu.explain.proposed import describe_contest
from tiaoxu.features.base import Decision
from tiaoxu.proposals.contest import Contest
from tiaoxu.proposals.proposer import Ranked
from tiaoxu.search.accounting import features_by_step
from tiaoxu.search.derivations import Derivations
from tiaoxu.syntax.penn import Bracket
from tiaoxu.syntax.trees import Tree
from tiaoxu.text.tokens import Word
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import allocating


def detailed_tree(ranked: Ranked, rank: int = 0) -> Node:
    """A derivation with all that an explanation shows."""
    root = ranked.tree(rank, _Details)
    if isinstance(ranked, Contest):
        describe_contest(ranked, rank, root)
    return root


@allocating
def _posteriors(found: Derivations, words: Array, chances: Array) -> Array:
    """For each word, the probability of the derivations that have it."""
    totals = np.zeros(len(words))
    for rank in range(len(chances)):
        others = found.words[found.first_word[rank] : found.first_word[rank + 1]]
        for place in range(len(words)):
            totals[place] += chances[rank] * (words[place] in others)
    return totals


def _written(order: Order) -> str:
    return "".join(f"X{variable + 1}" for variable in order)


class _Details:
    """The `Annotator` of one search's derivation."""

    def __init__(self, nbest: NBest, rank: int) -> None:
        system = nbest.system
        found = nbest.found
        self._nbest = nbest
        self._rank = rank
        self._steps = found.steps_of(rank)
        self._clause = system.clause(nbest.inputs, nbest.search_options, nbest.constraints)
        self._features = features_by_step(
            found, rank, system.grammars, system.scoring, glue.OPTION_GRAMMAR
        )
        self._counts_for_root = self._steps["grammar"] == glue.GLUE_GRAMMAR
        self._brackets: set[Bracket] = set()

        words = found.words_of(rank)
        posteriors = _posteriors(found, words, nbest.posteriors())
        self._posteriors = dict(zip(words.tolist(), posteriors.tolist(), strict=True))
        self._decisions: dict[int, Decision] = {}
        if not nbest.constraints.joins:
            alone = found.select(np.array([rank]))
            source = self._clause.source.words
            self._decisions = system.features.decisions(source, alone, system.grammars)

    def describe(self, step: int, node: Node) -> None:
        system = self._nbest.system
        features = self._features[step]
        own = self._steps[step]
        if own["grammar"] == glue.OPTION_GRAMMAR:
            if isinstance(self._nbest.inputs[own["start"]].options, FixedOption):
                node.features = node.features + features
            else:
                features[system.scoring.lm_feature] = 0  # the inner search has counted it
                self._counts_for_root[step] = True
            return
        node.features = features
        node.reordering = self._decisions.get(step)
        ids = system.bundle.target.ids
        node.target = [
            part._replace(posterior=self._posteriors.get(ids[part.text], 0.0))
            if isinstance(part, Word)
            else part
            for part in node.target
        ]
        for child in node.children:
            if child.features is None:  # glue, which counts for the root
                child.features = np.zeros_like(features)
        if own["grammar"] == glue.OWN_GRAMMAR and isinstance(system.decoder, SyntacticDecoder):
            self._describe_fragment(system.decoder, own, node)

    def _describe_fragment(self, decoder: SyntacticDecoder, step: Record, node: Node) -> None:
        inputs = self._nbest.inputs
        start, end = int(step["start"]), int(step["end"])
        path, _ = decoder.rules.source_of(step["rule"])
        node.fragment = decoder.fragment_text(path, self._nbest.system.bundle.source.words)
        places = {each.start: place for place, each in enumerate(inputs)}
        cuts = [places[token] for token in leaf_starts(inputs[start:end], node.children)]
        self._brackets |= decoder.brackets(path, [*cuts, end])
        if len(node.children) > 1:
            places[inputs[-1].end] = len(inputs)
            spans = [(places[child.start], places[child.end]) for child in node.children]
            chosen = tuple(part for part in node.target if isinstance(part, int))
            model, chances = decoder.orders(self._clause, step["rule"], spans, chosen)
            total = sum(chances.values())
            shares = {_written(order): chance / total for order, chance in chances.items()}
            node.reordering = Decision(model, node.fragment, _written(chosen), shares)

    def describe_root(self, root: Node) -> None:
        """All glue counts for the root, as does what context adds to an inner search's result."""
        root.features = self._features[self._counts_for_root].sum(axis=0)
        inputs = self._nbest.inputs
        root.doubts = [
            doubt._replace(start=inputs[doubt.start].start, end=inputs[doubt.end - 1].end)
            for doubts in self._nbest.select([self._rank]).doubts()
            for doubt in doubts
        ]
        decoder = self._nbest.system.decoder
        if isinstance(decoder, SyntacticDecoder) and not self._nbest.constraints.joins:
            root.parse = ClauseParse(decoder, self._clause, self._nbest.inputs, self._brackets)


@dataclass(frozen=True)
class ClauseParse:
    """Finds the parse behind a derivation, given the sentence's tokens as written."""

    decoder: SyntacticDecoder
    clause: Clause
    inputs: Sequence[InputToken]
    used: set[Bracket]

    def __call__(self, tokens: Sequence[str]) -> str | Tree:
        written = ["".join(tokens[each.start : each.end]) for each in self.inputs]
        return self.decoder.parse(self.clause, written, self.used)
