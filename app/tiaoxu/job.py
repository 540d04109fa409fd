"""One set of options, resolved against a model: reads a text, and translates its sentences."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tiaoxu.assembly import Piece, Translation, assemble, explanation_json
from tiaoxu.errors import RequestError
from tiaoxu.explanation import explain_sentence
from tiaoxu.sentence import SentenceSearch
from tiaoxu.system import NO_WORD, Result
from tiaoxu.text.casing import Casing
from tiaoxu.text.document import DocumentReader, Sentence
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.rendering import render
from tiaoxu.text.tokens import SURROGATE
from tiaoxu.tree import Node

MAX_MESSAGE_DEPTH = 16
_BATCH_EFFORT = 30_000  # tokens times beam: a few hundredths of a second

Batch = list[tuple[int, str | Sentence]]  # each part, after the number of the text that it is from


@dataclass(frozen=True)
class Job:
    search: SentenceSearch
    casing: Casing
    glossaries: Sequence[Glossary]
    html: bool
    alternatives: int
    max_depth: int  # of HTML elements
    depth: int = 0  # of ICU messages
    capital: bool = True

    def read(self, text: str) -> Iterator[str | Sentence]:
        if found := SURROGATE.search(text):
            raise RequestError(f"the text has half a surrogate pair at offset {found.start()}")
        planner = self.search.planner
        reader = DocumentReader(
            planner.settings.segmentation,
            lambda word: planner.system.known_word(word) != NO_WORD,
            self.glossaries,
            self.html,
            self.max_depth,
            self._translate_branch,
            in_message=self.depth > 0,
        )
        return reader.read(text)

    def batches(self, texts: Iterable[str]) -> Iterator[Batch]:
        """The texts in runs of sentences that can be translated apart, anywhere."""
        batch: Batch = []
        effort, per_token = 0, max(self.search.beam, 50) + 20 * self.alternatives
        for number, text in enumerate(texts):
            for part in self.read(text):
                if isinstance(part, Sentence):
                    if effort >= _BATCH_EFFORT:
                        yield batch
                        batch, effort = [], 0
                    effort += len(part.tokens) * per_token
                batch.append((number, part))
        yield batch

    def work(self, batch: Batch, explain: bool = False) -> list[tuple[int, Piece]]:
        sentences = [part for _, part in batch if isinstance(part, Sentence)]
        # Twice as many as wanted, since derivations with different words can read the same.
        results = iter(self.search.run(sentences, 2 * self.alternatives + 1))
        finish = self._explained if explain else self._translated
        return [
            (number, Piece(part) if isinstance(part, str) else finish(part, next(results)))
            for number, part in batch
        ]

    def _render(self, sentence: Sentence, root: Node) -> str:
        pieces = root.pieces()
        return render(pieces, sentence.tokens, self.casing, escape=self.html, capital=self.capital)

    def _distinct(self, sentence: Sentence, result: Result) -> dict[str, int]:
        """The best translation and its alternatives, each with its place in `result`."""
        found: dict[str, int] = {}
        for choice in range(len(result)):
            found.setdefault(self._render(sentence, result.node(choice)), choice)
            if len(found) > self.alternatives:
                break
        return found

    def _translated(self, sentence: Sentence, result: Result) -> Piece:
        (best, _), *others = self._distinct(sentence, result).items()
        scores = result.found.scores
        return Piece(best, [(float(scores[0] - scores[choice]), text) for text, choice in others])

    def _explained(self, sentence: Sentence, result: Result) -> Piece:
        explained = explain_sentence(sentence, result, self._distinct(sentence, result))
        return Piece(explained["translation"], (), json.dumps(explained, ensure_ascii=False))

    def _pieces(self, text: str, explain: bool) -> list[Piece]:
        return [piece for batch in self.batches([text]) for _, piece in self.work(batch, explain)]

    def translate(self, text: str) -> Translation:
        return assemble(self._pieces(text, explain=False), self.alternatives)

    def explain(self, text: str) -> str:
        """The body of `/explain`, as JSON."""
        return explanation_json(self._pieces(text, explain=True), self.search.signature)

    def _translate_branch(self, text: str, opens_sentence: bool) -> str:
        if self.depth == MAX_MESSAGE_DEPTH:
            raise RequestError(f"the text passes the limit of {self.depth} nested ICU messages")
        capital = self.capital and opens_sentence
        return replace(self, alternatives=0, depth=self.depth + 1, capital=capital).translate(text)
