"""The parser's accuracy, and the comparisons of the paper on syntax-based models.

python -m benchmarks.syntax parser TREEBANK
python -m benchmarks.syntax decoders SET... [--plots DIR]

With no syntactic rules every syntax-based decoder is phrases in the source's order, so `btg` with
`reordering: none`, which has its own tuned weights, stands for each of them without its rules.
Speeds are from every tenth line.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.common import bleu_scores, job_of, row, speeds, translate
from matplotlib import pyplot

from tiaoxu.decoders import glue
from tiaoxu.decoders.syntactic import load_parser
from tiaoxu.decoders.tree import TreeToString
from tiaoxu.engine.model import LoadedModel
from tiaoxu.explain.details import detailed_tree
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.syntax import forest
from tiaoxu.syntax.eisner import best_trees
from tiaoxu.syntax.io import read_trees
from tiaoxu.syntax.labels import UNIVERSAL
from tiaoxu.training.data.parses import as_served

PARSES = (5, 30)
DEEPEST = 1000
RANKS = (1, 2, 5, 10, 30, 100, 300, DEEPEST)


def parser_accuracy(model, arguments):
    gold = read_trees(arguments.treebank, "utf-8")
    text = model.bundle.manifest.text
    clauses = [clause for tree in gold for clause in as_served(tree, text)[1:]]
    row("input", "universal tags", "unlabelled", "labelled")
    for name, trees in (("sentences, gold words", gold), ("clauses, our tokens", clauses)):
        right = [
            (UNIVERSAL[a[1]] == UNIVERSAL[b[1]], a[2] == b[2], a[2:] == b[2:])
            for tree in trees
            for a, b in zip(
                zip(*tree, strict=True),
                zip(*load_parser(model.bundle).trees(tree.words)[0][1], strict=True),
                strict=True,
            )
        ]
        row(name, *(100 * np.mean(right, axis=0)))


def chosen_ranks(model, pairs):
    """For each clause that used a syntactic rule, the first parse that has all its brackets."""
    job = job_of(model, decoder="forest", quality="fast")
    sentences = [sentence for chinese, _ in pairs for sentence in job.sentences(chinese)]
    for nbest in job.executor.run(sentences):
        for node in detailed_tree(nbest).children:
            if used := node.parse.used:
                tags, scores, _ = load_parser(model.bundle).analyse(node.parse.clause.words)
                trees = (
                    forest.project(tags, heads).forest.nodes
                    for heads in best_trees(scores, DEEPEST)[0]
                )
                fits = (used.issubset(nodes[["start", "end", "label"]].tolist()) for nodes in trees)
                yield next((rank for rank, fit in enumerate(fits, 1) if fit), DEEPEST + 1)


class ConstituentsOnly(TreeToString):
    """Its phrases may cover only a constituent of the best parse."""

    def builders(self, clause):
        best, _ = self.forests(clause)[1][0]
        spans = set(best.nodes[["start", "end"]].tolist())
        for build in super().builders(clause):
            yield partial(self._forbid, build, spans)

    def _forbid(self, build, spans, graph):
        build(graph)
        weight = self.settings.weights[self.system.reordering]["parse"]
        for start, end, first, last in graph.nodes[: graph.size[0]["nodes"]].tolist():
            if (start, end) not in spans and graph.edges[first]["grammar"] == glue.TABLE_GRAMMAR:
                graph.edges["parse"][first:last] = -1000 / weight


def without_free_phrases(model):
    strict = LoadedModel(model.bundle.folder)
    system = strict.system(strict.choose("tree", None))
    system.decoder = ConstituentsOnly(strict.bundle, system.name)
    return strict


def as_published(model):
    """The same table and weights, with only the rules that have all of a head's dependents."""
    strict = LoadedModel(model.bundle.folder)
    manifest = strict.bundle.manifest
    settings = manifest.decoders["dependency"].model_copy(update={"variant": "published"})
    strict.bundle.manifest = manifest.model_copy(update={"decoders": {"dependency": settings}})
    return strict


def save(path, x_label, y_label):
    pyplot.xscale("log")
    pyplot.xlabel(x_label)
    pyplot.ylabel(y_label)
    pyplot.savefig(path, bbox_inches="tight", metadata={"Date": None, "Creator": None})
    pyplot.clf()


def plot(folder, points, shares):
    pyplot.rcParams |= {"figure.figsize": (5.5, 3.2), "svg.fonttype": "none", "svg.hashsalt": "0"}
    k_best = [
        name
        for name in points
        if name.startswith("tree") and name != "treelet" and "only" not in name
    ]
    pyplot.plot(*zip(*(points[name] for name in k_best), strict=True), "o-")
    for name in (*k_best, "forest", "joint"):
        if name not in k_best:
            pyplot.plot(*points[name], "s")
        pyplot.annotate(
            name.removeprefix("tree, "), points[name], (4, 4), textcoords="offset points"
        )
    pyplot.margins(0.2)
    save(folder / "bleu-against-time.svg", "milliseconds a word", "BLEU")
    pyplot.plot(RANKS, shares, "o-")
    save(folder / "chosen-parses.svg", "rank in the k-best list", "% of chosen parses beyond it")


def decoders(model, arguments):
    sets = [read_test_pairs(path) for path in arguments.sets]
    points = {}
    systems = {
        f"{decoder}, {reordering}".removesuffix(", none" * (decoder not in ("hiero", "btg"))): (
            model,
            {"decoder": decoder, "reordering": reordering},
        )
        for decoder, reordering in model.bundle.manifest.systems()
    }
    systems |= {f"tree, {count} parses": (model, {"parses": count}) for count in PARSES}
    systems["tree, syntactic phrases only"] = (
        without_free_phrases(model),
        {"decoder": "tree"},
    )
    systems["dependency, published"] = as_published(model), {"decoder": "dependency"}
    scores = [
        bleu_scores(translate(system, sets, quality="fast", **options), sets)
        for system, options in systems.values()
    ]
    print("Timing.", file=sys.stderr, flush=True)
    jobs = [job_of(system, quality="fast", **options) for system, options in systems.values()]
    lines = [chinese for pairs in sets for chinese, _ in pairs]
    row("system", *(path.stem for path in arguments.sets), "mean", "words/s")
    for name, own, speed in zip(
        systems, scores, speeds(jobs, lines[5::20], lines[::10]), strict=True
    ):
        row(name, *own, speed)
        points[name] = 1000 / speed, own[-1]
    ranks = np.array(list(chosen_ranks(model, sets[0][:300])))
    shares = [100 * np.mean(ranks > rank) for rank in RANKS]
    row(f"of {len(ranks)} clauses, % beyond rank", *RANKS)
    row("", *shares)
    if arguments.plots:
        plot(arguments.plots, points, shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("parser"), commands.add_parser("decoders")
    first.add_argument("treebank", type=Path)
    first.set_defaults(run=parser_accuracy)
    second.add_argument("sets", nargs="+", type=Path)
    second.add_argument("--plots", type=Path)
    second.set_defaults(run=decoders)
    arguments = parser.parse_args()
    arguments.run(LoadedModel(arguments.model), arguments)


if __name__ == "__main__":
    main()
