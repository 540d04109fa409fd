"""One set of options, resolved against a model: reads a text, and translates its sentences."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tiaoxu.assembly import Piece, Translation, assemble, explanation_json
from tiaoxu.drawing import draw
from tiaoxu.errors import RequestError
from tiaoxu.expectation import why_not
from tiaoxu.explanation import Json, candidate, confidence_of, explain_sentence
from tiaoxu.options import Options
from tiaoxu.result import Result
from tiaoxu.sentence import SentenceSearch
from tiaoxu.text.casing import Casing
from tiaoxu.text.document import DocumentReader, Sentence
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.rendering import Rendered, render
from tiaoxu.text.tokens import SURROGATE
from tiaoxu.tree import Node
from tiaoxu.units import NO_WORD

MAX_MESSAGE_DEPTH = 16
_BATCH_EFFORT = 30_000  # tokens times beam: a few hundredths of a second

Batch = list[tuple[int, str | Sentence]]  # each part, after the number of the text that it is from


_json = partial(json.dumps, ensure_ascii=False)


@dataclass(frozen=True)
class Job:
    search: SentenceSearch
    casing: Casing
    glossaries: Sequence[Glossary]
    memory: Mapping[str, str]
    options: Options
    max_depth: int  # of HTML elements
    depth: int = 0  # of ICU messages

    def read(self, text: str) -> Iterator[str | Sentence]:
        if found := SURROGATE.search(text):
            raise RequestError(f"the text has half a surrogate pair at offset {found.start()}")
        planner = self.search.planner
        reader = DocumentReader(
            planner.settings.segmentation,
            lambda word: planner.system.known_word(word) != NO_WORD,
            self.glossaries,
            self.memory if planner.tree is None and self.options.expected is None else {},
            self.options.format == "html",
            self.max_depth,
            self._translate_branch,
            in_message=self.depth > 0,
        )
        return reader.read(text)

    def without_memory(self) -> "Job":
        return replace(self, memory={})

    def batches(self, texts: Iterable[str]) -> Iterator[Batch]:
        """The texts in runs of sentences that can be translated apart, anywhere."""
        options, batch, effort = self.options, Batch(), 0
        per_token = max(self.search.beam, 50) * options.parses + 20 * options.alternatives
        parts = ((number, part) for number, text in enumerate(texts) for part in self.read(text))
        if options.tree is not None or options.expected is not None:
            batch = list(parts)
            if (count := sum(isinstance(part, Sentence) for _, part in batch)) != 1:
                option = "expected" if options.tree is None else "tree"
                raise RequestError(f"{option}: it is for a text of one sentence, not {count}")
        for number, part in parts:
            if isinstance(part, Sentence):
                if effort >= _BATCH_EFFORT:
                    yield batch
                    batch, effort = [], 0
                effort += len(part.tokens) * per_token
            batch.append((number, part))
        yield batch

    def work(self, batch: Batch, explain: bool = False) -> list[tuple[int, Piece]]:
        if not explain and (self.options.expected is not None or self.options.svg):
            raise RequestError("expected and svg are options of explain, not of translate")
        sentences = [part for _, part in batch if isinstance(part, Sentence)]
        # Twice as many as wanted, since derivations with different words can read the same.
        results = iter(self.search.run(sentences, 2 * self.options.alternatives + 1))
        finish = self._explained if explain else self._translated
        return [
            (number, Piece(part) if isinstance(part, str) else finish(part, next(results)))
            for number, part in batch
        ]

    def _render(self, sentence: Sentence, root: Node) -> Rendered:
        escape, capital = self.options.format == "html", not self.options.phrase
        return render(root.pieces(), sentence.tokens, self.casing, escape=escape, capital=capital)

    def _others(self, sentence: Sentence, result: Result, best: str) -> dict[str, int]:
        """The alternatives, each with its place in `result`."""
        found = {best: 0}
        for choice in range(1, len(result)):
            if len(found) <= self.options.alternatives:
                found.setdefault(self._render(sentence, result.node(choice)).text, choice)
        del found[best]
        return found

    def _translated(self, sentence: Sentence, result: Result) -> Piece:
        root, scores = result.node(0, self.options.confidence), result.found.scores
        best, details = self._render(sentence, root), ""
        others = self._others(sentence, result, best.text).items()
        if self.options.confidence:
            details = _json(confidence_of(sentence, result.system.names, root, best))
        return Piece(
            best.text, [(float(scores[0] - scores[n]), text) for text, n in others], details
        )

    def _best_explained(self, sentence: Sentence, result: Result) -> Json:
        root = result.node(0, detailed=True)
        explained = explain_sentence(sentence, result, root, self._render(sentence, root))
        return explained | ({"svg": draw(explained)} if self.options.svg else {})

    def _explained(self, sentence: Sentence, result: Result) -> Piece:
        explain = partial(self._best_explained, sentence)
        explained = explain(result)
        explained["alternatives"] = [
            candidate(sentence, result, choice, result.node(choice, detailed=True), text)
            for text, choice in self._others(sentence, result, explained["translation"]).items()
        ]
        if (expected := self.options.expected) is not None:
            explained["expected"] = why_not(self.search, sentence, explained, expected, explain)
        return Piece(explained["translation"], (), _json(explained))

    def _pieces(self, text: str, explain: bool) -> list[Piece]:
        return [piece for batch in self.batches([text]) for _, piece in self.work(batch, explain)]

    def translate(self, text: str) -> Translation:
        return assemble(self._pieces(text, explain=False), self.options.alternatives)

    def explain(self, text: str) -> str:
        """The body of `/explain`, as JSON."""
        return explanation_json(self._pieces(text, explain=True), self.search.signature)

    def _translate_branch(self, text: str, opens_sentence: bool) -> str:
        if self.depth == MAX_MESSAGE_DEPTH:
            raise RequestError(f"the text passes the limit of {self.depth} nested ICU messages")
        phrase = self.options.phrase or not opens_sentence
        options = Options(format=self.options.format, phrase=phrase)
        search = replace(self.search, planner=replace(self.search.planner, tree=None))
        return replace(self, search=search, options=options, depth=self.depth + 1).translate(text)
