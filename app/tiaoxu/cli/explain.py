"""`tiaoxu explain`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option
lazy from rich.console import Console
lazy from rich.text import Text
lazy from rich.tree import Tree

from tiaoxu.cli import options
from tiaoxu.options import SearchOptions, TextFormat
from tiaoxu.util.files import DEFAULT_ENCODING, read_lines, write_lines
lazy from tiaoxu.explain.schema import Candidate, ExplainedSentence, RuleNode
lazy from tiaoxu.explain.svg import stack
lazy from tiaoxu.translator import Translator


def _add_node(tree: Tree, node: RuleNode, weights: dict[str, float]) -> None:
    rule = node["rule"]
    score = sum(weights[name] * value for name, value in node["features"].items())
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


def _show_derivation(candidate: Candidate) -> None:
    tree = Tree(Text.assemble(candidate["translation"], (f"  {candidate['score']:.2f}", "dim")))
    weights = {name: feature["weight"] for name, feature in candidate["features"].items()}
    _add_node(tree, candidate["derivation"], weights)
    Console().print(tree)


def _show(sentence: ExplainedSentence) -> None:
    _show_derivation(sentence)
    doubtful = " ".join(word["text"] for word in sentence["words"] if word["doubtful"])
    print(f"confidence {sentence['confidence']:.2f}" + (doubtful and f"; doubtful: {doubtful}"))
    for check in sentence["checks"]:
        print(f"check the {check['kind']}: {check['message']}")
    if "parse" in sentence:
        print(sentence["parse"])
    for alternative in sentence["alternatives"]:
        _show_derivation(alternative)
    if expected := sentence.get("expected"):
        print(expected["message"])
        if expected["reachable"] is True:
            for name, loss in expected["losses"].items():
                print(f"  {-loss:+.2f} {name}")
            _show_derivation(expected["candidate"])


@options.with_search_options
def explain(
    text: str,
    *,
    as_json: options.Json = False,
    svg: Annotated[bool, Option("--svg", help="Print the web page's drawing.")] = False,
    expected: Annotated[str | None, Option(help="Explain why it is not this translation.")] = None,
    alternatives: Annotated[int, Option(min=0, max=1000, help="Explain others too.")] = 0,
    model: options.Model = None,
    search: SearchOptions,
    weight: options.Weights = None,
    tree: Annotated[Path | None, Option(metavar="FILE", help="Your own parse of TEXT.")] = None,
    glossary: options.Glossary = None,
    tm: options.Memories = None,
    text_format: Annotated[TextFormat, Option("--format")] = "text",
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Show the rules that translate TEXT, and what each adds to the score."""
    weights = options.parse_weights(weight)
    translator = Translator(model, glossary, tm=tm or (), weights=weights, encoding=encoding)
    explained = translator.explain(
        text,
        tree="".join(read_lines(tree, encoding)) if tree else None,
        format=text_format,
        alternatives=alternatives,
        expected=expected,
        svg=svg,
        **search.model_dump(),
    )
    if as_json:
        write_lines([json.dumps(explained, ensure_ascii=False, indent=2)])
    elif svg:
        write_lines([stack([each["svg"] for each in explained["sentences"]])])
    else:
        for sentence in explained["sentences"]:
            _show(sentence)
