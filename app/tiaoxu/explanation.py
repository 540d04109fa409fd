"""A sentence's derivation as plain data: the `sentences` of `/explain`."""

from collections.abc import Callable
from typing import Any

from tiaoxu.kernels import Array
from tiaoxu.system import Result
from tiaoxu.text.rendering import source_of, spelling
from tiaoxu.text.tokens import Token
from tiaoxu.tree import Node

Json = dict[str, Any]


def _source_side(node: Node, tokens: list[Token]) -> str:
    symbols, place = [], node.start
    for number, child in enumerate(node.children, 1):
        symbols += [*(token.word for token in tokens[place : child.start]), f"X{number}"]
        place = child.end
    return " ".join([*symbols, *(token.word for token in tokens[place : node.end])])


def _origin(node: Node, tokens: list[Token]) -> str:
    """A rule that does nothing but pass a class through is shown as what the class holds."""
    only = node.target[0] if len(node.target) == node.end - node.start == 1 else None
    if node.origin == "table" and only and not isinstance(only, int):
        if token := source_of(only, tokens):
            return token.kind
    return node.origin


def _node(node: Node, tokens: list[Token], names: list[str]) -> Json:
    target = [f"X{part + 1}" if isinstance(part, int) else part.text for part in node.target]
    assert node.features is not None
    return {
        "span": [node.start, node.end],
        "rule": {
            "source": _source_side(node, tokens),
            "target": " ".join(target),
            "origin": _origin(node, tokens),
        },
        "translation": " ".join(spelling(word, tokens) for word in node.words()),
        "features": {n: v for n, v in zip(names, node.features.tolist(), strict=True) if v},
        "reordering": None,
        "children": [_node(child, tokens, names) for child in node.children],
    }


def _scored(result: Result, choice: int, root: Node, tokens: list[Token]) -> Json:
    names, weights = result.system.names, result.system.scoring.weights.tolist()
    values: Array = result.features[choice]
    pairs = list(zip(values.tolist(), weights, strict=True))
    return {
        "score": sum(value * weight for value, weight in pairs),
        "features": {
            name: {"value": value, "weight": weight}
            for name, (value, weight) in zip(names, pairs, strict=True)
        },
        "derivation": _node(root, tokens, names),
    }


def explain_sentence(
    text: str, tokens: list[Token], result: Result, render: Callable[[Node], str], alternatives: int
) -> Json:
    found: dict[str, Json] = {}
    for choice in range(len(result)):
        root = result.node(choice, detailed=True)
        if len(found) <= alternatives and (translation := render(root)) not in found:
            found[translation] = {"translation": translation, **_scored(result, choice, root, tokens)}
    best, *others = found.values()
    words = result.node(0).words()
    return {
        "source": text[tokens[0].start : tokens[-1].end],
        "tokens": [
            {"text": text[t.start : t.end], "start": t.start, "end": t.end, "kind": t.kind}
            for t in tokens
        ],
        "targetTokens": [spelling(word, tokens) for word in words],
        "alignment": sorted([i, j] for j, word in enumerate(words) for i in word.sources),
        **best,
        "alternatives": others,
    }
