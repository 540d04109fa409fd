"""A passage's pruned hypergraphs as one grammar of English pieces, with its words widened."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from tiaoxu.decoders import glue
from tiaoxu.grammar.vocabulary import END as SENTENCE_END
from tiaoxu.network.pieces import END
from tiaoxu.search.inside_outside import inside_outside
from tiaoxu.search.searcher import lm_weight
from tiaoxu.text.english import ARTICLES, is_content, uninflected
from tiaoxu.text.tokens import CLASSES

_COPULAS = ("is", "are", "was", "were", "be", "been")
_ADDED = (*ARTICLES, *_COPULAS, "i", "you", "it", "we", "they")
_IRREGULAR = (ARTICLES, _COPULAS, ("have", "has", "had"), ("do", "does", "did"))


class Widths(NamedTuple):
    """In the nats of the rules' language model."""

    margin: float = 12.0  # a rule is pruned if its best derivation is further behind
    inflected: float = 3.0  # the cost of another form of a word
    added: float = 2.0  # and of an article, a copula or a subject before it


@cache
def _other_forms(bundle):
    groups = defaultdict(list)
    for word in bundle.target.words:
        if word.isalpha() and is_content(word):
            groups[uninflected(word)].append(word)
    return {word: forms for forms in (*groups.values(), *_IRREGULAR) for word in forms}


class Builder:
    """Each method that adds a node returns its symbol."""

    def __init__(self, passage, network, bundle, widths):
        self.grammar = []
        self._passage = passage
        self._pieces = network.target_pieces
        self._bundle = bundle
        self._widths = widths
        self._words = {}
        self._added = self._node([(0.0, self._pieces(word)) for word in _ADDED])

    def _node(self, rules):
        self.grammar.append([(cost, tuple(symbols)) for cost, symbols in rules])
        return ~(len(self.grammar) - 1)

    def _word(self, word):
        """`word` is a text, or a carrier."""
        if word not in self._words:
            rules = [(0.0, self._pieces(word) if isinstance(word, str) else [word])]
            forms = _other_forms(self._bundle).get(word, ())
            rules += [(self._widths.inflected, self._pieces(each)) for each in forms]
            bare = self._node(rules)
            widened = [(0.0, [bare]), (self._widths.added, [self._added, bare])]
            self._words[word] = self._node(widened)
        return self._words[word]

    def _target(self, grammar, rule, tails, places):
        """`places` has the token at each place of the rule's source side."""
        words = self._bundle.target.words
        own = slice(*grammar.first_symbol[rule : rule + 2])
        for symbol, links in zip(grammar.symbols[own].tolist(), grammar.links[own], strict=True):
            if symbol < 0:
                yield from tails[~symbol]
            elif symbol > SENTENCE_END and words[symbol] not in CLASSES:
                yield self._word(words[symbol])
            elif symbol > SENTENCE_END:
                linked = next(place for bit, place in enumerate(places) if int(links) >> bit & 1)
                yield self._word(self._passage.carriers[linked])

    def _option(self, token):
        if token.start in self._passage.carriers:
            return [self._word(self._passage.carriers[token.start])]
        return [self._word(word.text.lower()) for word in token.options.node.words()]

    def _hypergraph(self, clause, graph, grammars):
        """A rule costs what it falls short of its node's best. Returns the goal's symbols."""
        scoring = clause.system.scoring
        nat = lm_weight(scoring)
        _, gaps, edge_gaps = inside_outside(graph, grammars, scoring)
        spans = graph.nodes[["start", "end"]][: len(gaps)].tolist()
        symbols = []  # for each node: its own, or none if it is empty or pruned
        for (start, end), node, gap in zip(spans, graph.nodes, gaps, strict=False):
            rules = []
            for number in range(node["first_edge"], node["end_edge"]):
                if start == end or edge_gaps[number] > self._widths.margin * nat:
                    continue
                kind, first, last, first_tail, arity, _ = graph.edges[number].tolist()
                tails = graph.tails[first_tail : first_tail + arity].tolist()
                hidden = {p for tail in tails for p in range(spans[tail][0] + 1, spans[tail][1])}
                places = [clause.inputs[p].start for p in range(start, end) if p not in hidden]
                ranked = grammars[kind].ranked[first:last]
                for rule, _, heuristic, _ in ranked.tolist():
                    behind = edge_gaps[number] + float(ranked[0]["heuristic"]) - heuristic
                    if behind > self._widths.margin * nat:
                        break
                    if kind == glue.OPTION_GRAMMAR:
                        target = self._option(clause.inputs[start])
                    else:
                        below = [symbols[tail] for tail in tails]
                        target = list(self._target(grammars[kind], rule, below, places))
                    rules += [((behind - gap) / nat, target)] if target else []
            symbols.append([self._node(rules)] if rules else [])
        return symbols[-1]

    def finish(self, clauses):
        """The grammar, whose goal has the clauses in their order. They must hold no tags."""
        goal = []
        for clause in clauses:
            given = clause.inputs, clause.search_options, clause.constraints
            with self._bundle.searchers.lend() as searcher:
                graph, grammars, _ = next(clause.system.graphs(searcher, *given))
                goal += self._hypergraph(clause, graph, grammars)
        self._node([(0.0, [*goal, END])])
        return self.grammar
