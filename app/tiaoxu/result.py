"""The derivations of one search, and each as a tree of rules."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tiaoxu.decoders import glue
from tiaoxu.decoders.formalisms import Clause, Syntactic
from tiaoxu.kernels import Array, allocating
from tiaoxu.search.books import NO_FEATURE, add_rule_features
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.engine import nat_of
from tiaoxu.syntax.penn import Bracket
from tiaoxu.syntax.trees import Tree
from tiaoxu.system import System
from tiaoxu.tree import Node, Word
from tiaoxu.units import Choices, Fixed, Manner, Unit, first_options

_TEMPERATURE = 2.0  # scores are surer of themselves than they have a right to be


@dataclass(slots=True)
class Result(Choices):
    """It can be the choices of a unit in another search."""

    found: Derivations
    system: System
    units: Sequence[Unit]
    manner: Manner
    markup: tuple[str, str] | None

    @classmethod
    def of(
        cls,
        found: Derivations,
        system: System,
        units: Sequence[Unit],
        manner: Manner,
        markup: tuple[str, str] | None = None,
    ) -> "Result":
        own = found.first_word, found.words, found.features
        return cls(*own, found, system, units, manner, markup)

    def __len__(self) -> int:
        return len(self.found.scores)

    def node(self, choice: int, detailed: bool = False) -> Node:
        """A `detailed` one has all that an explanation shows."""
        first, end = self.found.first_step[choice : choice + 2]
        steps, units = self.found.steps[first:end], self.units
        reader = _Details(self, choice, steps) if detailed else None
        rows = steps.view(np.int32).reshape(len(steps), -1)[:, :7].tolist()  # quicker than by name
        # The nodes under each variable of each step. Glue makes none, and hands its children's up.
        below: list[dict[int, list[Node]]] = [{} for _ in range(len(rows) + 1)]
        options = first_options(units)
        for number in range(len(rows) - 1, -1, -1):
            book, rule, start, stop, _, parent, variable = rows[number]
            runs = list(map(below[number].__getitem__, range(len(below[number]))))
            if book == glue.GLUE_BOOK:
                below[parent][variable] = sum(runs, [])  # noqa: RUF017  # two at most
                continue
            if book == glue.OPTION_BOOK:
                choices = units[start].choices
                assert choices is not None
                node = choices.node(rule - options[start], detailed)
            else:
                node = self._rule_node(book, rule, units[start:stop], list(map(_glued, runs)))
            if reader:
                reader.describe(number, node)
            below[parent][variable] = [node]
        pieces = below[-1][0]
        span = (units[0].start, units[-1].end) if units else (0, 0)
        root = Node(*span, "glue", list(range(len(pieces))), pieces, None, self.markup)
        if reader:
            reader.describe_root(root)
        return root

    def _rule_node(
        self, number: int, rule: int, units: Sequence[Unit], children: list[Node]
    ) -> Node:
        book, words = self.system.books[number], self.system.bundle.target.words
        first, last = book.first_symbol[rule : rule + 2].tolist()
        symbols, links = book.symbols[first:last].tolist(), book.links[first:last].tolist()
        tokens = _leaf_starts(units, children)
        target: list[Word | int] = [
            ~symbol
            if symbol < 0
            else Word(words[symbol], tuple([t for bit, t in enumerate(tokens) if mask >> bit & 1]))
            for symbol, mask in zip(symbols, links, strict=True)
        ]
        return Node(units[0].start, units[-1].end, "table", target, children)


def _leaf_starts(units: Sequence[Unit], children: list[Node]) -> list[int]:
    """The token at each place of a rule's source side; a variable takes one place."""
    starts = [unit.start for unit in units]
    for child in children:
        del starts[bisect_right(starts, child.start) : bisect_left(starts, child.end)]
    return starts


def _glued(nodes: list[Node]) -> Node:
    if len(nodes) == 1:
        return nodes[0]
    return Node(nodes[0].start, nodes[-1].end, "glue", list(range(len(nodes))), nodes)


@allocating
def _posteriors(found: Derivations, words: Array, nat: float) -> Array:
    """For each word, the probability of the derivations that have it."""
    chances = np.exp((found.scores - found.scores.max()) / (_TEMPERATURE * nat))
    totals = np.zeros(len(words))
    for number in range(len(chances)):
        others = found.words[found.first_word[number] : found.first_word[number + 1]]
        for place in range(len(words)):
            totals[place] += chances[number] * (words[place] in others)
    return np.asarray(totals / chances.sum())


class _Details:
    """Works out what each step of one derivation adds, and what its models say of it."""

    def __init__(self, result: Result, choice: int, steps: Array) -> None:
        self._result, self._steps, system = result, steps, result.system
        self._clause = system.clause(result.units, result.manner)
        found, nat = result.found, nat_of(system.scoring)
        own = found.words[found.first_word[choice] : found.first_word[choice + 1]]
        self._posteriors = dict(
            zip(own.tolist(), _posteriors(found, own, nat).tolist(), strict=True)
        )
        self._for_root = steps["book"] == glue.GLUE_BOOK
        self._used: set[Bracket] = set()
        self._decisions: dict[int, dict[str, object]] = {}
        if system.classifier and not result.manner.joins:
            alone = result.found.select(np.array([choice]))
            words = self._clause.source.words
            self._decisions = system.classifier.decisions(words, alone, system.books)
        self._features = np.zeros((len(steps), len(system.names)))
        self._features[:, system.scoring.lm_feature] = steps["lm"]
        sited = system.scoring.sited_features != NO_FEATURE
        self._features[:, system.scoring.sited_features[sited]] = steps["values"][:, sited]
        for features, (book, rule) in zip(
            self._features, steps[["book", "rule"]].tolist(), strict=True
        ):
            if book != glue.OPTION_BOOK:
                add_rule_features(system.books[book], system.scoring, rule, features)

    def describe(self, number: int, node: Node) -> None:
        result, features = self._result, self._features[number]
        book, rule, start, end = self._steps[["book", "rule", "start", "end"]][number].tolist()
        if book == glue.OPTION_BOOK:
            if isinstance(result.units[start].choices, Fixed):
                node.features = node.features + features
            else:
                features[result.system.scoring.lm_feature] = 0  # the inner search has counted it
                self._for_root[number] = True
            return
        node.features, node.reordering = features, self._decisions.get(number)
        ids = result.system.bundle.target.ids
        node.target = [
            part
            if isinstance(part, int)
            else Word(*part[:3], self._posteriors.get(ids[part.text], 0.0))
            for part in node.target
        ]
        for child in node.children:
            if child.features is None:  # glue, which counts for the root
                child.features = np.zeros_like(features)
        decoder = result.system.decoder
        if book == glue.OWN_BOOK and isinstance(decoder, Syntactic):
            path, rivals = decoder.rules.source_of(rule)
            node.fragment = decoder.fragment(path, result.system.bundle.source.words)
            places = {unit.start: place for place, unit in enumerate(result.units)}
            cuts = [places[token] for token in _leaf_starts(result.units[start:end], node.children)]
            self._used |= decoder.brackets(path, [*cuts, end])
            if len(node.children) > 1:
                node.reordering = _orders(decoder, node.fragment, rule, rivals)

    def describe_root(self, root: Node) -> None:
        """All glue counts for the root, as does what context adds to an inner search's result."""
        root.features = self._features[self._for_root].sum(axis=0)
        decoder = self._result.system.decoder
        if isinstance(decoder, Syntactic) and not self._result.manner.joins:
            root.parse = ClauseParse(decoder, self._clause, self._result.units, self._used)


@dataclass(frozen=True)
class ClauseParse:
    """Finds the parse behind a derivation, given the sentence's tokens as written."""

    decoder: Syntactic
    clause: Clause
    units: Sequence[Unit]
    used: set[Bracket]

    def __call__(self, tokens: Sequence[str]) -> str | Tree:
        written = ["".join(tokens[unit.start : unit.end]) for unit in self.units]
        return self.decoder.parse(self.clause, written, self.used)


def _orders(decoder: Syntactic, fragment: str, chosen: int, rivals: range) -> dict[str, Any]:
    """How the rules with one source side divide among the orders of its variables."""
    table, shares = decoder.rules, dict[str, float]()

    def order(rule: int) -> str:
        symbols = table.symbols[table.first_symbol[rule] : table.first_symbol[rule + 1]].tolist()
        return "".join(f"X{-symbol}" for symbol in symbols if symbol < 0)

    for rule in rivals:
        shares[order(rule)] = shares.get(order(rule), 0) + float(np.exp(table.features[rule, 0]))
    return {
        "model": "relative frequency",
        "sourcePattern": fragment,
        "chosen": order(chosen),
        "probabilities": {name: share / sum(shares.values()) for name, share in shares.items()},
    }
