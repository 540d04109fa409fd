"""Gives every clause of the corpus a tree: the user's own where there is one, else the parser's."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.kernels import Array, allocating, frozen
from tiaoxu.manifest import TextSettings
from tiaoxu.progress import cores, in_order
from tiaoxu.syntax.eisner import best_trees
from tiaoxu.syntax.labels import LABELS, NP, PROJECTS
from tiaoxu.syntax.parser import Network, Parser, analyse
from tiaoxu.syntax.trees import ROOT, Tree, over_tokens
from tiaoxu.text import boundaries
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.training.corpus import Corpus
from tiaoxu.training.syntactic import Parses

_CLAUSES = 5000
_LABELLED_WORDS = 50_000
_log = logging.getLogger(__name__)


def as_served(tree: Tree, text: TextSettings) -> list[Tree]:
    """Someone's tree over our tokens, and then cut into our clauses."""
    line = tree.words[0]
    for word in tree.words[1:]:
        line += (
            " "
            * (
                line[-1].isascii()
                and line[-1].isalnum()
                and word[0].isascii()
                and word[0].isalnum()
            )
            + word
        )
    if not (tokens := tokenize(line, text.segmentation)):
        return []
    ours = over_tokens(tree, line, tokens)
    return [ours, *(ours.part(*clause) for clause in boundaries.clauses(tokens, text.clause_marks))]


@allocating
def _parse(network: Network, signs: Array, source: Array, bounds: Array, parses: Parses) -> None:
    for number in range(len(bounds) - 1):
        own = slice(bounds[number], bounds[number + 1])
        tags, scores, _ = analyse(network, signs[source[own]])
        parses.tags[own], parses.heads[own] = tags, best_trees(scores, 1)[0][0]


def _use_own_trees(
    corpus: Corpus, words: Vocabulary, trees: Iterable[Tree], text: TextSettings, parses: Parses
) -> None:
    """A tree belongs to each pair whose Chinese has its tokens."""
    own = {}
    for whole, *clauses in filter(None, (as_served(tree, text) for tree in trees)):
        own[np.array([words.ids.get(word, -1) for word in whole.words], np.int32).tobytes()] = (
            clauses
        )
    used = 0
    for pair in range(corpus.pairs if own else 0):
        start, end = corpus.source_starts[pair : pair + 2]
        if clauses := own.get(corpus.source[start:end].tobytes(), []):
            parses.tags[start:end] = [tag for tree in clauses for tag in tree.tags]
            parses.heads[start:end] = [head for tree in clauses for head in tree.heads]
            used += 1
    if own:
        _log.info("%d of %d pairs have a tree of yours; the rest are parsed.", used, corpus.pairs)


def parse_corpus(
    corpus: Corpus,
    words: Vocabulary,
    parser: Parser,
    trees: Iterable[Tree],
    text: TextSettings,
    advance: Callable[[float], None],
) -> Parses:
    size = len(corpus.source)
    parses = Parses(np.zeros(size, np.int32), np.full(size, ROOT, np.int32))
    signs = frozen([parser.signs(word) for word in words.words], np.int32)
    bounds = np.append(np.flatnonzero(corpus.opens_clause), size)

    def work(start: int) -> int:
        part = bounds[start : start + _CLAUSES + 1]
        _parse(parser.network, signs, corpus.source, part, parses)
        return int(part[-1] - part[0])

    with ThreadPoolExecutor(cores()) as threads:
        for done in in_order(threads, work, range(0, len(bounds) - 1, _CLAUSES)):
            advance(done)
    _use_own_trees(corpus, words, trees, text, parses)
    return parses


def label_costs(source: Array, tags: Array) -> Array:
    """For `joint`: minus the log probability of each word given its label, in quarters of a nat.
    The last row is for the rarer words, all together."""
    rows = min(_LABELLED_WORDS, max(source.max(), 0) + 2)
    cells = (
        np.where((source < 0) | (source >= rows), rows - 1, source) * len(LABELS) + PROJECTS[tags]
    )
    counts = np.bincount(cells, minlength=rows * len(LABELS)).reshape(rows, -1).astype(float)
    counts[counts < 0.02 * counts.sum(axis=1, keepdims=True)] = 0
    counts[counts.sum(axis=1) == 0, NP] = 1
    with np.errstate(divide="ignore"):
        costs = -4 * np.log(counts / np.maximum(counts.sum(axis=0), 1))
    return np.asarray(np.minimum(costs.round(), 255), np.uint8)
