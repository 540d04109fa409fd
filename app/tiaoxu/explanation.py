"""A sentence's derivation as plain data: the `sentences` of `/explain`."""

from collections.abc import Iterator
from typing import Any

from tiaoxu.confidence import DOUBTFUL, sentence_confidence, word_confidences
from tiaoxu.result import Result
from tiaoxu.syntax.conll import write_conll
from tiaoxu.syntax.trees import join_trees
from tiaoxu.text.document import Sentence
from tiaoxu.text.rendering import Rendered, source_of, spelling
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


def _node(node: Node, tokens: list[Token], names: list[str], words: list[str]) -> Json:
    """Its English is added to `words`."""
    first, children = len(words), [Json()] * len(node.children)
    for part in node.target:
        if isinstance(part, int):
            children[part] = _node(node.children[part], tokens, names, words)
        else:
            words.append(spelling(part, tokens))
    target = [f"X{part + 1}" if isinstance(part, int) else part.text for part in node.target]
    rule = {"source": _source_side(node, tokens), "target": " ".join(target)}
    assert node.features is not None
    return {
        "span": [node.start, node.end],
        "targetSpan": [first, len(words)],
        "rule": rule
        | {"origin": _origin(node, tokens)}
        | ({"fragment": node.fragment} if node.fragment else {}),
        "translation": " ".join(words[first:]),
        "features": {n: v for n, v in zip(names, node.features.tolist(), strict=True) if v},
        "reordering": node.reordering,
        "children": children,
    }


def _clauses(node: Node) -> Iterator[Node]:
    if node.parse:
        yield node
    elif node.origin == "glue":
        for child in node.children:
            yield from _clauses(child)


def _parse(root: Node, written: list[str]) -> Json:
    parses = [node.parse(written) for node in _clauses(root) if node.parse]
    if parses and isinstance(parses[0], str):
        return {"parse": f"(ROOT {' '.join(parses)})"}
    return {"parse": write_conll(join_trees(parses))} if parses else {}


def candidate(sentence: Sentence, result: Result, choice: int, root: Node, text: str) -> Json:
    """One translation with its score and derivation; `root` is its detailed node."""
    names, weights = result.system.names, result.system.scoring.weights.tolist()
    pairs = list(zip(result.features[choice].tolist(), weights, strict=True))
    return {
        "translation": text,
        "score": sum(value * weight for value, weight in pairs),
        "features": {
            name: {"value": value, "weight": weight}
            for name, (value, weight) in zip(names, pairs, strict=True)
        },
        "derivation": _node(root, sentence.tokens, names, []),
    }


def confidence_of(sentence: Sentence, names: list[str], root: Node, rendered: Rendered) -> Json:
    """Offsets are into the sentence's translation."""
    chances = word_confidences(root, sentence.tokens, names)
    texts = [rendered.text[start:end] for start, end in rendered.offsets]
    words = [
        {
            "text": text,
            "start": start,
            "end": end,
            "confidence": chance,
            "doubtful": chance < DOUBTFUL,
        }
        for text, (start, end), chance in zip(texts, rendered.offsets, chances, strict=True)
    ]
    return {
        "translation": rendered.text,
        "confidence": sentence_confidence(texts, chances),
        "words": words,
    }


def explain_sentence(sentence: Sentence, result: Result, root: Node, rendered: Rendered) -> Json:
    """Of the best translation."""
    tokens, written, words = sentence.tokens, sentence.written(), root.words()
    return {
        "source": sentence.text,
        "tokens": [
            {"text": text, "start": token.start, "end": token.end, "kind": token.kind}
            for text, token in zip(written, tokens, strict=True)
        ],
        "targetTokens": [spelling(word, tokens) for word in words],
        "alignment": sorted([i, j] for j, word in enumerate(words) for i in word.sources),
        **candidate(sentence, result, 0, root, rendered.text),
        **confidence_of(sentence, result.system.names, root, rendered),
        **_parse(root, written),
    }
