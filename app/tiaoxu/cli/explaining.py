"""`tiaoxu explain` and `tiaoxu parse`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from tiaoxu.cli import options
from tiaoxu.cli.translating import write
from tiaoxu.errors import TiaoxuError
from tiaoxu.files import DEFAULT_ENCODING, decode_lines, read_lines

if TYPE_CHECKING:
    from rich.tree import Tree

    from tiaoxu.translator import Translator


def _add_node(tree: "Tree", node: dict[str, Any], weights: dict[str, float]) -> None:
    from rich.text import Text

    rule, score = (
        node["rule"],
        sum(weights[name] * value for name, value in node["features"].items()),
    )
    label = Text.assemble(
        (f"{rule.get('fragment', rule['source'])} → {rule['target']}", "bold"),
        (f"  {rule['origin']} {score:+.2f}", "dim"),
        f"  {node['translation']}" if node["children"] else "",
    )
    if decision := node["reordering"]:
        label.append(f"\n{decision['model']}:", "dim")
        for order, chance in sorted(decision["probabilities"].items(), key=lambda entry: -entry[1]):
            label.append(f" {order}={chance:.3f}", "bold" if order == decision["chosen"] else "dim")
    branch = tree.add(label)
    for child in node["children"]:
        _add_node(branch, child, weights)


def _show(sentence: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.text import Text
    from rich.tree import Tree

    def show_tree(candidate: dict[str, Any]) -> None:
        tree = Tree(Text.assemble(candidate["translation"], (f"  {candidate['score']:.2f}", "dim")))
        weights = {name: feature["weight"] for name, feature in candidate["features"].items()}
        _add_node(tree, candidate["derivation"], weights)
        Console().print(tree)

    show_tree(sentence)
    doubtful = " ".join(word["text"] for word in sentence["words"] if word["doubtful"])
    print(f"confidence {sentence['confidence']:.2f}" + (doubtful and f"; doubtful: {doubtful}"))
    if "parse" in sentence:
        print(sentence["parse"])
    for alternative in sentence["alternatives"]:
        show_tree(alternative)
    if expected := sentence.get("expected"):
        print(expected["message"])
        for name, loss in expected.get("losses", {}).items():
            print(f"  {-loss:+.2f} {name}")
        if expected["reachable"]:
            show_tree(expected["candidate"])


def explain(
    text: str,
    as_json: options.Json = False,
    svg: Annotated[bool, Option("--svg", help="Print the web page's drawing.")] = False,
    expected: Annotated[str | None, Option(help="Explain why it is not this translation.")] = None,
    alternatives: Annotated[int, Option(min=0, max=1000, help="Explain others too.")] = 0,
    model: options.Model = None,
    decoder: options.Decoder = None,
    reordering: options.Reordering = None,
    beam: options.Beam = None,
    parses: options.Parses = 1,
    tree: Annotated[Path | None, Option(metavar="FILE", help="Your own parse of TEXT.")] = None,
    glossary: options.Glossary = None,
    text_format: options.Format = "text",
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Show the rules that translate TEXT, and what each adds to the score."""
    from tiaoxu.drawing import stack
    from tiaoxu.translator import Translator

    explained = Translator(model, glossary, encoding=encoding).explain(
        text,
        decoder=decoder,
        reordering=reordering,
        beam=beam,
        parses=parses,
        tree=tree and "".join(read_lines(tree, encoding)),
        format=text_format,
        alternatives=alternatives,
        expected=expected,
        svg=svg,
    )
    if as_json:
        write([json.dumps(explained, ensure_ascii=False, indent=2).encode(), b"\n"], None)
    elif svg:
        write([stack([each["svg"] for each in explained["sentences"]]).encode(), b"\n"], None)
    else:
        for sentence in explained["sentences"]:
            _show(sentence)


def _parsed(translator: "Translator", lines: Iterable[str], form: str, count: int) -> Iterator[str]:
    from tiaoxu import parsing
    from tiaoxu.options import Options
    from tiaoxu.text.document import Sentence

    manifest, parser = translator.bundle.manifest, translator.bundle.parser
    if form == "forest" and "forest" not in manifest.decoders:
        raise TiaoxuError("--format forest: this model has no forest decoder")
    job = translator.prepare(Options()).without_memory()
    for sentence in (
        part for line in lines for part in job.read(line) if isinstance(part, Sentence)
    ):
        clauses = parsing.clauses_of(sentence, manifest.text.clause_marks)
        if form == "forest":
            yield from parsing.forest_lines(parser, clauses, manifest.decoders["forest"].threshold)
            continue
        for score, trees in parsing.best_parses(parser, clauses, count):
            yield (
                parsing.as_penn(trees)
                if form == "penn"
                else parsing.as_conll(sentence, score, trees)
            )


def parse(
    text: Annotated[str | None, Argument(help="By default, standard input.")] = None,
    form: Annotated[Literal["penn", "conllu", "forest"], Option("--format")] = "penn",
    parses: options.Parses = 1,
    model: options.Model = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Print each sentence's parse, as the syntax-based decoders get it."""
    from tiaoxu.translator import Translator

    lines: Iterable[str] = [text or ""]
    if text is None:
        lines = decode_lines(open(0, "rb", closefd=False), "standard input", encoding)  # noqa: SIM115
    write((f"{each}\n".encode() for each in _parsed(Translator(model), lines, form, parses)), None)
