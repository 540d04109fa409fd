"""One set of options, resolved against a model: text, to sentences, to batches, to English."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from tiaoxu.decoders.specs import DECODERS
from tiaoxu.engine.cache import Store
from tiaoxu.engine.derivation import Node
from tiaoxu.engine.executor import PlanExecutor
from tiaoxu.engine.model import LoadedModel
from tiaoxu.engine.nbest import NBest
from tiaoxu.engine.plan import Planner
from tiaoxu.errors import LimitError, OptionError, RequestError
from tiaoxu.explain.details import detailed_tree
from tiaoxu.explain.report import candidate, confidence_of, explain_best
from tiaoxu.explain.review import Review, nested_review, review_of
from tiaoxu.explain.schema import (
    AlignedCandidate,
    Confidence,
    ExplainedSentence,
    Explanation,
    Reachable,
    Unreachable,
)
from tiaoxu.explain.svg import draw
from tiaoxu.explain.target import letters_of
from tiaoxu.explain.why_not import comparison, why_not
from tiaoxu.model.manifest import Weights
from tiaoxu.options import Options
from tiaoxu.proposals.contest import Contest
from tiaoxu.proposals.proposer import Proposer, Ranked, proposer_of
from tiaoxu.syntax.io import read_tree
from tiaoxu.syntax.trees import Tree
from tiaoxu.text.casing import Casing
from tiaoxu.text.document import DocumentReader, Sentence
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.markup.events import MAX_DEPTH, Nested, Segment
from tiaoxu.text.markup.syntaxes import MARKUPS
from tiaoxu.text.memory import Memory
from tiaoxu.text.plurals import in_plural_form
from tiaoxu.text.rendering import Rendered, render
from tiaoxu.translation import Piece, Translation, assemble, details_of, reviews_of, text_of
from tiaoxu.util.cancellation import Cancellation
from tiaoxu.util.validation import require_unicode
from tiaoxu.version import __version__

MAX_MESSAGE_DEPTH = 16
_BATCH_COST = 30_000  # tokens times beam: a few hundredths of a second
_NETWORK_COST = 400  # of a token, as a beam
_PROPOSALS_TRIED = 16  # for an expected translation, before the rules are forced to make it

type Part = str | Sentence | Piece[Any]  # copied; to translate; or translated as it was read
type Batch = list[tuple[int, Part]]  # each part, after the number of its text


def _callers_tree(options: Options, decoder: str, max_depth: int) -> Tree | None:
    if options.tree is None:
        return None
    takers = [name for name, spec in DECODERS.items() if spec.decoder.takes_tree]
    if decoder not in takers or options.format != "text":
        raise OptionError("tree", f"it is for plain text and the decoders {', '.join(takers)}")
    require_unicode(options.tree, "tree: it")
    return read_tree(options.tree, max_depth)


@dataclass(frozen=True, kw_only=True)
class Job:
    """What the library, the command line and the service's workers all translate with."""

    executor: PlanExecutor
    proposer: Proposer | None  # for `quality: best`, if the model has a network
    casing: Casing
    glossaries: Sequence[Glossary]  # the first wins
    memories: Sequence[Memory]  # likewise
    options: Options
    max_depth: int  # of HTML elements
    reviewing: bool = False  # each sentence's piece gets a review
    changed_weights: Weights  # only for the signature
    depth: int = 0  # of texts inside markup, such as the branches of ICU messages

    @classmethod
    def create(
        cls,
        model: LoadedModel,
        options: Options,
        *,
        glossaries: Sequence[Glossary] = (),
        memories: Sequence[Memory] = (),
        store: Store | None = None,
        cancellation: Cancellation | None = None,
        max_depth: int = MAX_DEPTH,
        reviewing: bool = False,
    ) -> Self:
        """The options' own terms and sentences win over `glossaries` and `memories`, and those
        over the model's. Without a `store`, nothing is cached."""
        system, search_options = model.resolve(options, has_tree=options.tree is not None)
        tree = _callers_tree(options, system.name.decoder, max_depth)
        executor = PlanExecutor(
            planner=Planner(system, model.bundle.manifest.text, tree),
            options=search_options,
            identity=model.identity,
            store=store,
            cancellation=cancellation or Cancellation(),
        )
        if options.glossary:
            glossaries = [Glossary(options.glossary, rank=math.inf), *glossaries]
        if options.memory:
            memories = [Memory.of_request(options.memory, rank=math.inf), *memories]
        return cls(
            executor=executor,
            proposer=proposer_of(model) if options.quality == "best" else None,
            casing=model.casing,
            glossaries=[each for each in glossaries if each.terms],
            memories=[each for each in (*memories, model.memory) if each],
            options=options,
            max_depth=max_depth,
            reviewing=reviewing,
            changed_weights=model.changed_weights,
        )

    @property
    def signature(self) -> str:
        """Names all that a translation depends on, besides its text and that text's format."""
        executor = self.executor
        named = {
            "version": __version__,
            "model": executor.planner.system.bundle.checksum,
            **executor.options.model_dump(exclude_defaults=True),
            "weights": ",".join(f"{name}={value}" for name, value in self.changed_weights.items()),
            "glossary": "+".join(str(each.checksum) for each in self.glossaries),
            "memory": "+".join(str(each.checksum) for each in self.memories),
        }
        return "|".join(f"{name}:{value}" for name, value in named.items() if value)

    def without_memory(self) -> Job:
        """A job that translates the team's own sentences like any other."""
        return replace(self, memories=())

    def read(self, text: str | Segment) -> Iterator[Part]:
        """A text's sentences, and what is copied between them."""
        segment = Segment(text, self.options.format) if isinstance(text, str) else text
        require_unicode(segment.text, "the text")
        reviews: list[Review] = []
        planner = self.executor.planner
        reader = DocumentReader(
            segmentation=planner.settings.segmentation,
            known=planner.system.translates,
            plain_english=planner.system.checker.plain_english,
            translations=planner.system.translations,
            foreign_names=planner.system.foreign_names,
            glossaries=self.glossaries,
            memories=self.memories if planner.tree is None else (),
            max_depth=self.max_depth,
            cancellation=self.executor.cancellation,
            translate_nested=partial(self._translate_nested, reviews),
            in_message=self.depth > 0,
        )
        yield from reader.read(segment)
        yield from (Piece("", review=review) for review in reviews)

    def sentences(self, text: str) -> list[Sentence]:
        """A text's sentences alone."""
        return [part for part in self.read(text) if isinstance(part, Sentence)]

    def cost(self, batch: Batch) -> float:
        """About how many ordinary batches' time it takes."""
        tokens = sum(len(part.tokens) for _, part in batch if isinstance(part, Sentence))
        return tokens * self._token_cost() / _BATCH_COST

    def _token_cost(self) -> int:
        beam = max(self.executor.options.beam or 0, 50)
        cost = beam * self.options.parses + 20 * self.options.alternatives
        return cost + _NETWORK_COST * bool(self.proposer)

    def batches(self, texts: Iterable[str | Segment]) -> Iterator[Batch]:
        """The texts in runs of sentences that can be translated apart, anywhere."""
        options = self.options
        per_token = self._token_cost()
        parts = ((number, part) for number, text in enumerate(texts) for part in self.read(text))
        batch: Batch = []
        if options.tree is not None or options.expected is not None:
            batch = list(parts)
            if (count := sum(isinstance(part, Sentence) for _, part in batch)) != 1:
                option = "expected" if options.tree is None else "tree"
                raise OptionError(option, f"it is for a text of one sentence, not {count}")
        cost = 0
        for number, part in parts:
            if isinstance(part, Sentence):
                own = len(part.tokens) * per_token
                if cost and cost + own > _BATCH_COST:
                    yield batch
                    batch = []
                    cost = 0
                cost += own
            batch.append((number, part))
        yield batch

    def translate_batch(self, batch: Batch) -> list[tuple[int, Piece[Confidence]]]:
        """A piece for each part, after the number of its text."""
        if self.options.expected is not None or self.options.svg:
            raise RequestError("expected and svg are options of explain, not of translate")
        return self._work(batch, self._translated)

    def explain_batch(self, batch: Batch) -> list[tuple[int, Piece[ExplainedSentence]]]:
        """Like `translate_batch`, with each sentence explained."""
        return self._work(batch, self._explained)

    def translate(self, text: str) -> Translation:
        """One text, with its alternatives and confidence."""
        return assemble(self.pieces(text), self.options.alternatives)

    def pieces(self, text: str | Segment) -> list[Piece[Confidence]]:
        """One text, batch after batch."""
        return [piece for batch in self.batches([text]) for _, piece in self.translate_batch(batch)]

    def explain(self, text: str) -> Explanation:
        """The same translation as `translate`, and why."""
        pieces = [piece for batch in self.batches([text]) for _, piece in self.explain_batch(batch)]
        return Explanation(
            translatedText=text_of(pieces), signature=self.signature, sentences=details_of(pieces)
        )

    def search(self, sentences: Sequence[Sentence], count: int = 1) -> Sequence[Ranked]:
        """The best `count` derivations of each sentence."""
        if self.proposer is None:
            return self.executor.run(sentences, count)
        return self.proposer.run(self.executor, sentences, count, from_rules=count)

    def _work[Details](
        self, batch: Batch, finish: Callable[[Sentence, Ranked], Piece[Details]]
    ) -> list[tuple[int, Piece[Details]]]:
        sentences = [part for _, part in batch if isinstance(part, Sentence)]
        # Twice as many as wanted, since derivations with different words can read the same.
        count = 2 * self.options.alternatives + 1
        if self.proposer and self.options.expected is not None:
            count = max(count, _PROPOSALS_TRIED)
        results = iter(self.search(sentences, count))

        def piece(part: Part) -> Piece[Details]:
            if isinstance(part, Sentence):
                return finish(part, next(results))
            return Piece(part) if isinstance(part, str) else part

        return [(number, piece(part)) for number, part in batch]

    def render(self, sentence: Sentence, root: Node) -> Rendered:
        """One of a sentence's derivations as English."""
        pieces = root.pieces()
        if sentence.plural:
            pieces = in_plural_form(pieces, sentence.tokens, sentence.plural)
        return render(
            pieces,
            sentence.tokens,
            self.casing,
            escape=MARKUPS[sentence.syntax].escape,
            capital=not self.options.phrase,
            restyle=self.executor.planner.system.bundle.manifest.style.restyle,
        )

    def _alternatives(self, sentence: Sentence, ranked: Ranked, best: str) -> dict[str, int]:
        """Their texts, each with its rank."""
        found = {best: 0}
        for rank in range(1, len(ranked)):
            self.executor.cancellation.check()
            if len(found) <= self.options.alternatives:
                found.setdefault(self.render(sentence, ranked.tree(rank)).text, rank)
        del found[best]
        return found

    def _translated(self, sentence: Sentence, ranked: Ranked) -> Piece[Confidence]:
        judged = self.options.confidence or self.reviewing
        root = detailed_tree(ranked) if judged else ranked.tree(0)
        best = self.render(sentence, root)
        scores = ranked.scores
        others = [
            (float(scores[0] - scores[rank]), text)
            for text, rank in self._alternatives(sentence, ranked, best.text).items()
        ]
        sure = confidence_of(sentence, ranked, root, best) if judged else None
        if sure and self.reviewing:
            return Piece(best.text, review=review_of(sentence, sure))
        return Piece(best.text, others, sure)

    def _best_explained(self, sentence: Sentence, ranked: Ranked) -> AlignedCandidate:
        root = detailed_tree(ranked)
        explained = explain_best(sentence, ranked, root, self.render(sentence, root))
        if self.options.svg:
            explained["svg"] = draw(explained)
        return explained

    def _explained(self, sentence: Sentence, ranked: Ranked) -> Piece[ExplainedSentence]:
        best = self._best_explained(sentence, ranked)
        alternatives = []
        for text, rank in self._alternatives(sentence, ranked, best["translation"]).items():
            self.executor.cancellation.check()
            root = detailed_tree(ranked, rank)
            alternatives.append(candidate(sentence, ranked, rank, root, text))
        explained: ExplainedSentence = {**best, "alternatives": alternatives}  # type: ignore[typeddict-item]
        if (expected := self.options.expected) is not None:
            explained["expected"] = self._why_not(sentence, ranked, best, expected)
        return Piece(best["translation"], details=explained)

    def _why_not(
        self, sentence: Sentence, ranked: Ranked, best: AlignedCandidate, expected: str
    ) -> Reachable | Unreachable:
        def explain(forced: NBest) -> AlignedCandidate:
            if self.proposer and isinstance(ranked, Contest):
                return self._best_explained(sentence, self.proposer.rescore(ranked, forced))
            return self._best_explained(sentence, forced)

        if isinstance(ranked, Contest):  # the rules alone may be unable to make a proposal
            for proposal in map(ranked.only, range(len(ranked))):
                text = self.render(sentence, proposal.tree(0)).text
                if letters_of(text) == letters_of(expected):
                    return comparison(best, self._best_explained(sentence, proposal))
        return why_not(self.executor, sentence, best, expected, explain)

    def _translate_nested(self, reviews: list[Review], nested: Nested, opens: bool) -> str:
        if self.depth == MAX_MESSAGE_DEPTH:
            raise LimitError(f"the text passes the limit of {self.depth} nested ICU messages")
        options = Options(phrase=self.options.phrase or not opens)
        executor = replace(self.executor, planner=replace(self.executor.planner, tree=None))
        inner = replace(self, executor=executor, options=options, depth=self.depth + 1)
        pieces = inner.pieces(nested.segment)
        if nested.end > nested.start and (own := reviews_of(pieces)):
            reviews.append(nested_review(nested, text_of(pieces), own))
        return text_of(pieces)
