"""`tiaoxu parse`: raw text to parse trees, clause by clause as the decoders see it."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from typer import Argument, Option
lazy import numpy as np

from tiaoxu.cli import options
from tiaoxu.errors import TiaoxuError
from tiaoxu.options import Options
from tiaoxu.util.combinations import best_combinations
from tiaoxu.util.files import DEFAULT_ENCODING, read_standard_input, write_lines
lazy from tiaoxu.decoders.syntactic import load_parser
lazy from tiaoxu.engine.model import LoadedModel
lazy from tiaoxu.job import Job
lazy from tiaoxu.syntax import forest
lazy from tiaoxu.syntax.conll import write_conll
lazy from tiaoxu.syntax.labels import LABELS, TAGS
lazy from tiaoxu.syntax.parser import Parser
lazy from tiaoxu.syntax.penn import write_penn
lazy from tiaoxu.syntax.trees import Tree, join_trees
lazy from tiaoxu.text import boundaries
lazy from tiaoxu.text.document import Sentence

type _Clause = tuple[list[str], list[str]]  # its words as the parser reads them, and as written


def _clauses_of(sentence: Sentence, marks: str) -> list[_Clause]:
    words = [token.word for token in sentence.tokens]
    written = sentence.written()
    return [(words[a:b], written[a:b]) for a, b in boundaries.clauses(sentence.tokens, marks)]


def _best_parses(
    parser: Parser, clauses: list[_Clause], count: int
) -> list[tuple[float, list[Tree]]]:
    """A sentence's best parses, each a score and a tree for every clause."""
    lists = (
        [(score, tree._replace(words=written)) for score, tree in parser.trees(words, count)]
        for words, written in clauses
    )
    return [(score, list(trees)) for score, trees in best_combinations(lists, count)]


def as_penn(trees: list[Tree]) -> str:
    """A sentence in Penn brackets, from the trees of its clauses."""
    parts = []
    for tree in trees:
        nodes = forest.project(
            np.array(tree.tags, np.int32), np.array(tree.heads, np.int32)
        ).forest.nodes
        brackets = nodes[["start", "end", "label"]].tolist()
        parts.append(write_penn(tree.words, [TAGS[tag] for tag in tree.tags], brackets))
    return f"(ROOT {' '.join(parts)})"


def _as_conll(sentence: Sentence, score: float, trees: list[Tree]) -> str:
    text = " ".join(sentence.text.split())
    return f"# text = {text}\n# score = {score:.3f}\n{write_conll(join_trees(trees))}"


def _forest_lines(parser: Parser, clauses: list[_Clause], threshold: float) -> Iterator[str]:
    """Each clause's words, and then its forest's edges, with how far behind the best each is."""
    for words, written in clauses:
        tags, scores, _ = parser.analyse(words)
        nodes, edges = forest.pack(tags, scores, threshold)
        names = [f"{LABELS[label]}[{start},{end}]" for start, end, label, _ in nodes.tolist()]
        yield " ".join("".join(word.split()) for word in written)
        for parent, left, right, cost in edges.tolist():
            gap = nodes[parent]["gap"] + cost
            yield f"{names[parent]} -> {names[left]} {names[right]} ||| {gap:.3f}"
        yield ""


def _parsed(model: LoadedModel, lines: Iterable[str], form: str, count: int) -> Iterator[str]:
    manifest = model.bundle.manifest
    parser = load_parser(model.bundle)
    if form == "forest" and "forest" not in manifest.decoders:
        raise TiaoxuError("--format forest: this model has no forest decoder")
    job = Job.create(model, Options()).without_memory()
    for sentence in (each for line in lines for each in job.sentences(line)):
        clauses = _clauses_of(sentence, manifest.text.clause_marks)
        if form == "forest":
            yield from _forest_lines(parser, clauses, manifest.decoders["forest"].threshold)
            continue
        for score, trees in _best_parses(parser, clauses, count):
            yield as_penn(trees) if form == "penn" else _as_conll(sentence, score, trees)


def parse(
    text: Annotated[str | None, Argument(help="By default, standard input.")] = None,
    form: Annotated[Literal["penn", "conllu", "forest"], Option("--format")] = "penn",
    parses: Annotated[int, Option(min=1, max=1000, help="How many of the best to print.")] = 1,
    model: options.Model = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Print each sentence's parse, as the syntax-based decoders get it."""
    lines = read_standard_input(encoding) if text is None else [text]
    write_lines(_parsed(LoadedModel(model), lines, form, parses))
