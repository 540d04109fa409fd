"""A sentence's derivation as plain data: the `sentences` of `/explain`."""

from typing import Any

from tiaoxu.system import Result
from tiaoxu.text.document import Sentence
from tiaoxu.text.rendering import source_of, spelling
from tiaoxu.text.tokens import Token
from tiaoxu.tree import Node, Word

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
    token = source_of(only, tokens) if node.origin == "table" and isinstance(only, Word) else None
    return token.kind if token else node.origin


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


def _scored(result: Result, choice: int, tokens: list[Token]) -> Json:
    names, weights = result.system.names, result.system.scoring.weights.tolist()
    pairs = list(zip(result.features[choice].tolist(), weights, strict=True))
    return {
        "score": sum(value * weight for value, weight in pairs),
        "features": {
            name: {"value": value, "weight": weight}
            for name, (value, weight) in zip(names, pairs, strict=True)
        },
        "derivation": _node(result.node(choice, detailed=True), tokens, names),
    }


def explain_sentence(sentence: Sentence, result: Result, translations: dict[str, int]) -> Json:
    """`translations` are the best and its alternatives, each with its place in `result`."""
    text, tokens, _ = sentence
    best, *others = (
        {"translation": translation, **_scored(result, choice, tokens)}
        for translation, choice in translations.items()
    )
    words, first = result.node(0).words(), tokens[0].start
    return {
        "source": text,
        "tokens": [
            {
                "text": text[t.start - first : t.end - first],
                "start": t.start,
                "end": t.end,
                "kind": t.kind,
            }
            for t in tokens
        ],
        "targetTokens": [spelling(word, tokens) for word in words],
        "alignment": sorted([i, j] for j, word in enumerate(words) for i in word.sources),
        **best,
        "alternatives": others,
    }
