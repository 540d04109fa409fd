"""Raw text to parse trees, clause by clause as the decoders see it: `tiaoxu parse`."""

from collections.abc import Iterator

import numpy as np

from tiaoxu.syntax import forest
from tiaoxu.syntax.conll import write_conll
from tiaoxu.syntax.labels import LABELS, TAGS
from tiaoxu.syntax.parser import Parser
from tiaoxu.syntax.penn import write_penn
from tiaoxu.syntax.trees import Tree, join_trees
from tiaoxu.text import boundaries
from tiaoxu.text.document import Sentence

Clause = tuple[list[str], list[str]]  # its words as the parser reads them, and as written


def clauses_of(sentence: Sentence, marks: str) -> list[Clause]:
    words, written = [token.word for token in sentence.tokens], sentence.written()
    return [(words[a:b], written[a:b]) for a, b in boundaries.clauses(sentence.tokens, marks)]


def best_parses(
    parser: Parser, clauses: list[Clause], count: int
) -> list[tuple[float, list[Tree]]]:
    """A sentence's best parses, each a score and a tree for every clause."""
    best: list[tuple[float, list[Tree]]] = [(0.0, [])]
    for words, written in clauses:
        own = [(score, tree._replace(words=written)) for score, tree in parser.trees(words, count)]
        pairs = [
            (a + b, trees, tree)
            for n, (a, trees) in enumerate(best, 1)
            for b, tree in own[: count // n]
        ]
        pairs.sort(key=lambda entry: -entry[0])
        best = [(score, [*trees, tree]) for score, trees, tree in pairs[:count]]
    return best


def as_penn(trees: list[Tree]) -> str:
    parts = []
    for tree in trees:
        nodes = forest.project(*(np.array(each, np.int32) for each in tree[1:3])).forest.nodes
        brackets = nodes[["start", "end", "label"]].tolist()
        parts.append(write_penn(tree.words, [TAGS[tag] for tag in tree.tags], brackets))
    return f"(ROOT {' '.join(parts)})"


def as_conll(sentence: Sentence, score: float, trees: list[Tree]) -> str:
    text = " ".join(sentence.text.split())
    return f"# text = {text}\n# score = {score:.3f}\n{write_conll(join_trees(trees))}"


def forest_lines(parser: Parser, clauses: list[Clause], threshold: float) -> Iterator[str]:
    """Each clause's words, and then its forest's edges, with how far behind the best each is."""
    for words, written in clauses:
        tags, scores, _ = parser.analyse(words)
        nodes, edges = forest.pack(tags, scores, threshold)
        names = [f"{LABELS[label]}[{start},{end}]" for start, end, label, _ in nodes.tolist()]
        yield " ".join("".join(word.split()) for word in written)
        for parent, left, right, regret in edges.tolist():
            loss = nodes[parent]["loss"] + regret
            yield f"{names[parent]} -> {names[left]} {names[right]} ||| {loss:.3f}"
        yield ""
