"""A sentence's derivation as plain data: the `sentences` of `/explain`."""

from collections.abc import Iterator

from tiaoxu.checks import placeholders
from tiaoxu.checks.claims import Doubt
from tiaoxu.engine.derivation import Node, Origin, origin_of
from tiaoxu.explain.confidence import DOUBTFUL, sentence_confidence, word_confidences
from tiaoxu.explain.schema import (
    AlignedCandidate,
    Candidate,
    Check,
    Confidence,
    FeatureValue,
    ReorderingChoice,
    Rule,
    RuleNode,
    SourceToken,
    WordConfidence,
)
from tiaoxu.features.base import Decision
from tiaoxu.proposals.proposer import Ranked
from tiaoxu.syntax.conll import write_conll
from tiaoxu.syntax.trees import join_trees
from tiaoxu.text.document import Sentence
from tiaoxu.text.rendering import Rendered, source_of, spelling
from tiaoxu.text.tokens import Token, Word


def _source_side(node: Node, tokens: list[Token]) -> str:
    symbols = []
    place = node.start
    for number, child in enumerate(node.children, 1):
        symbols += [*(token.word for token in tokens[place : child.start]), f"X{number}"]
        place = child.end
    return " ".join([*symbols, *(token.word for token in tokens[place : node.end])])


def _origin(node: Node, tokens: list[Token]) -> Origin:
    """A rule that does nothing but pass a class through is shown as what the class holds."""
    only = node.target[0] if len(node.target) == node.end - node.start == 1 else None
    passes = node.origin is Origin.TABLE and isinstance(only, Word) and source_of(only, tokens)
    return origin_of(passes) if passes else node.origin


def _rule(node: Node, tokens: list[Token]) -> Rule:
    target = [f"X{part + 1}" if isinstance(part, int) else part.text for part in node.target]
    rule = Rule(
        source=_source_side(node, tokens),
        target=" ".join(target),
        origin=str(_origin(node, tokens)),
    )
    if node.fragment:
        rule["fragment"] = node.fragment
    return rule


def _reordering(decision: Decision) -> ReorderingChoice:
    return ReorderingChoice(
        model=decision.model,
        sourcePattern=decision.source_pattern,
        chosen=decision.chosen,
        probabilities=decision.probabilities,
    )


def _node(node: Node, tokens: list[Token], names: list[str], words: list[str]) -> RuleNode:
    """Its English is added to `words`."""
    first = len(words)
    children = {}
    for part in node.target:
        if isinstance(part, int):
            children[part] = _node(node.children[part], tokens, names, words)
        else:
            words.append(spelling(part, tokens))
    assert node.features is not None
    return RuleNode(
        span=[node.start, node.end],
        targetSpan=[first, len(words)],
        rule=_rule(node, tokens),
        translation=" ".join(words[first:]),
        features={n: v for n, v in zip(names, node.features.tolist(), strict=True) if v},
        reordering=_reordering(node.reordering) if node.reordering else None,
        children=[children[place] for place in range(len(children))],
    )


def _clauses(node: Node) -> Iterator[Node]:
    if node.parse:
        yield node
    elif node.replaces or node.origin is Origin.GLUE:
        for child in node.replaces or node.children:
            yield from _clauses(child)


def _parse(root: Node, written: list[str]) -> str:
    """The clauses' parses as one; nothing, if the decoder uses none."""
    parses = [node.parse(written) for node in _clauses(root) if node.parse]
    if brackets := [each for each in parses if isinstance(each, str)]:
        return f"(ROOT {' '.join(brackets)})"
    return write_conll(join_trees([each for each in parses if not isinstance(each, str)]))


def candidate(sentence: Sentence, ranked: Ranked, rank: int, root: Node, text: str) -> Candidate:
    """One translation with its score and derivation; `root` is its detailed tree."""
    names = list(ranked.weights)
    pairs = list(zip(ranked.features[rank].tolist(), ranked.weights.values(), strict=True))
    return Candidate(
        translation=text,
        score=sum(value * weight for value, weight in pairs),
        features={
            name: FeatureValue(value=value, weight=weight)
            for name, (value, weight) in zip(names, pairs, strict=True)
        },
        derivation=_node(root, sentence.tokens, names, []),
    )


def _doubts(root: Node, tokens: list[Token]) -> list[Doubt]:
    doubts = list(placeholders.doubts(root.words(), tokens))
    waiting = [root]
    while waiting:
        node = waiting.pop()
        doubts += node.doubts
        waiting += node.children
    return sorted(doubts, key=lambda doubt: doubt.start)


def confidence_of(sentence: Sentence, ranked: Ranked, root: Node, rendered: Rendered) -> Confidence:
    """How sure a translation is; `root` is its detailed tree."""
    chances = word_confidences(root, sentence.tokens, list(ranked.weights))
    texts = [rendered.text[start:end] for start, end in rendered.offsets]
    words = [
        WordConfidence(
            text=text, start=start, end=end, confidence=chance, doubtful=chance < DOUBTFUL
        )
        for text, (start, end), chance in zip(texts, rendered.offsets, chances, strict=True)
    ]
    tokens = sentence.tokens
    checks = [
        Check(kind=str(kind), start=tokens[start].start, end=tokens[end - 1].end, message=message)
        for kind, start, end, message, *_ in _doubts(root, tokens)
    ]
    confidence = sentence_confidence(texts, chances, len(checks))
    return Confidence(translation=rendered.text, confidence=confidence, words=words, checks=checks)


def explain_best(
    sentence: Sentence, ranked: Ranked, root: Node, rendered: Rendered
) -> AlignedCandidate:
    """The best translation in full; `root` is its detailed tree."""
    written = sentence.written()
    words = root.words()
    # mypy cannot tell that the unpacked parts lack the optional keys.
    explained: AlignedCandidate = {
        "source": sentence.text,
        "tokens": [
            SourceToken(text=text, start=token.start, end=token.end, kind=str(token.kind))
            for text, token in zip(written, sentence.tokens, strict=True)
        ],
        "targetTokens": [spelling(word, sentence.tokens) for word in words],
        "alignment": sorted([i, j] for j, word in enumerate(words) for i in word.sources),
        **candidate(sentence, ranked, 0, root, rendered.text),
        **confidence_of(sentence, ranked, root, rendered),  # type: ignore[typeddict-item]
    }
    if parse := _parse(root, written):
        explained["parse"] = parse
    return explained
