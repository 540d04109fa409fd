"""A decoder's best translations by brute force, with no weight on the language model or context."""

import itertools
from collections import defaultdict
from copy import copy
from functools import cache

import numpy as np
import pytest

from moses_systems import best_of
from tiaoxu.engine.inputs import Constraints
from tiaoxu.engine.system import System
from tiaoxu.engine.tokenized import input_token
from tiaoxu.grammar.table import PADDING
from tiaoxu.model.manifest import SystemName
from tiaoxu.options import SearchOptions
from tiaoxu.syntax import fragments
from tiaoxu.syntax.labels import TAGS
from tiaoxu.util.cancellation import Cancellation

COUNT = 40
WEIGHTS = {
    "lm": 0.0,
    "word_penalty": -0.1,
    "target_given_source": 0.3,
    "source_given_target": 0.11,
    "syntax_target_given_source": 0.2,
    "syntax_source_given_target": 0.07,
    "syntax_rules": 0.4,  # so that syntactic rules reach the top
    "syntax_swaps": 0.5,
    "straight": -0.05,
    "inverted": 0.08,
    "attachment": 0.03,
}


@cache
def rules_by_source(bundle, name):
    found = defaultdict(list)
    for rule, path in enumerate(bundle.table(name).sources(fragments.LONGEST_PATH).tolist()):
        found[tuple(symbol for symbol in path if symbol != PADDING)].append(rule)
    return dict(found)


@cache
def paths_by_text(bundle, name, write):
    found = defaultdict(list)
    for path in rules_by_source(bundle, name):
        found[write(path, bundle.source.words)].append(path)
    return found


def top(scored):
    return sorted(best_of(scored), key=lambda each: -each[1])[:COUNT]


def joined(left, right, score=0.0):
    return [(a + b, x + y + score) for (a, x), (b, y) in itertools.product(left, right)]


class Enumeration:
    """A span's translations are pairs of a tuple of words and a score."""

    def __init__(self, bundle, decoder, reordering, text, weights=WEIGHTS, **settings):
        self.bundle = bundle
        self.texts, tags = zip(*(each.split("/")[:2] for each in text.split()), strict=True)
        self.tags = np.array([TAGS.index(tag) for tag in tags], np.int32)
        self.words = [bundle.source.ids[word] for word in self.texts]
        manifest = bundle.manifest
        self.settings = manifest.decoders[decoder].model_copy(update=settings)
        changed = copy(bundle)
        changed.manifest = manifest.model_copy(update={"decoders": {decoder: self.settings}})
        self.system = System(changed, SystemName(decoder, reordering), weights)

    def applied(self, name, columns, path, children=()):
        """Every rule with one source side, over every choice of its children."""
        table = self.bundle.table(name)
        found = []
        for rule in rules_by_source(self.bundle, name).get(tuple(path), []):
            found += self.written(table, columns, rule, table.target_of(rule), children)
        return found

    def written(self, table, columns, rule, target, children):
        values = zip(columns, table.features[rule].tolist(), strict=False)
        made = [((), sum(WEIGHTS.get(column, 0) * value for column, value in values))]
        for symbol in target:
            part = children[~symbol] if symbol < 0 else [((symbol,), -WEIGHTS["word_penalty"])]
            made = top(joined(made, part))
        return made

    def paths(self, fragment, write):
        return paths_by_text(self.bundle, self.settings.rules, write).get(fragment.text, [])

    def phrases(self, start, end):
        if end == start + 1 and (copied := input_token(self.system, 0, self.texts[start]).options):
            return [(tuple(copied.words.tolist()), -WEIGHTS["word_penalty"])]
        return self.applied(self.settings.table, self.settings.columns, self.words[start:end])

    def syntactic(self, path, children):
        return self.applied(self.settings.rules, self.settings.rule_columns, path, children)

    def in_order(self, start, end, pieces):
        """All ways to cover a span with the `pieces` of its parts, left to right."""
        prefixes = {start: [((), 0.0)]}
        for stop in range(start + 1, end + 1):
            ways = (joined(prefixes[cut], pieces(cut, stop)) for cut in range(start, stop))
            prefixes[stop] = top(itertools.chain.from_iterable(ways))
        return prefixes[end]

    def check(self, expected, tree=None):
        inputs = [input_token(self.system, *each) for each in enumerate(self.texts)]
        constraints = Constraints(tree=tree)
        found = self.system.search(inputs, SearchOptions(), constraints, COUNT, Cancellation())
        assert found.scores == pytest.approx([score for _, score in expected], abs=1e-4)
        # Strings that tie with the last may be on either side of the cut.
        clear = {words for words, score in expected if score > expected[-1][1] + 1e-3}
        assert clear <= {tuple(found.words_of(rank).tolist()) for rank in range(len(found.scores))}
