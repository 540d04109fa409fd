"""Text in, translation or explanation out: the one entry for library, command line and service."""

import heapq
import logging
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, overload

from tiaoxu import kernels
from tiaoxu.bundle import Bundle, bundled_model
from tiaoxu.errors import RequestError
from tiaoxu.explanation import Json, explain_sentence
from tiaoxu.files import DEFAULT_ENCODING
from tiaoxu.options import Options
from tiaoxu.search.engine import Cancellation
from tiaoxu.sentence import SentenceSearch
from tiaoxu.system import NO_WORD, Result, System
from tiaoxu.text.casing import Casing
from tiaoxu.text.document import DocumentReader, Sentence
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.glossary_files import GlossaryFile
from tiaoxu.text.rendering import render
from tiaoxu.tree import Node

MAX_MESSAGE_DEPTH = 16
_SURROGATE = re.compile("[\ud800-\udfff]")
_log = logging.getLogger(__name__)


class Translation(str):
    """The English text. `alternatives` holds others, best first, when they were asked for."""

    alternatives: Sequence[str] = ()


@dataclass(frozen=True)
class Job:
    """One set of options, resolved against a model."""

    search: SentenceSearch
    casing: Casing
    glossaries: Sequence[Glossary]
    html: bool
    alternatives: int
    signature: str
    depth: int = 0  # of ICU messages
    capital: bool = True

    def read(self, text: str) -> list[str | Sentence]:
        if found := _SURROGATE.search(text):
            raise RequestError(f"the text has half a surrogate pair at offset {found.start()}")
        system = self.search.system
        reader = DocumentReader(
            self.search.settings.segmentation,
            lambda word: system.known_word(word) != NO_WORD,
            self.glossaries,
            self.html,
            self._translate_branch,
            in_message=self.depth > 0,
        )
        return reader.read(text)

    def _translate_branch(self, text: str, opens_sentence: bool) -> str:
        if self.depth == MAX_MESSAGE_DEPTH:
            raise RequestError(f"the text passes the limit of {self.depth} nested ICU messages")
        capital = self.capital and opens_sentence
        return replace(self, alternatives=0, depth=self.depth + 1, capital=capital).translate(text)

    def render(self, sentence: Sentence, root: Node) -> str:
        pieces = root.pieces()
        return render(pieces, sentence.tokens, self.casing, escape=self.html, capital=self.capital)

    def _run(self, sentence: Sentence) -> Result:
        # Twice as many as wanted, since derivations with different words can read the same.
        return self.search.run(sentence, 2 * self.alternatives + 1)

    def translate(self, text: str) -> Translation:
        parts = self.read(text)
        written: list[str] = []
        swaps: list[tuple[float, int, str]] = []  # the cheapest: minus the loss, the part, its text
        for place, part in enumerate(parts):
            if isinstance(part, str):
                written.append(part)
                continue
            result = self._run(part)
            seen, scores = [self.render(part, result.node(0))], result.found.scores
            written.append(seen[0])
            for choice in range(1, len(result)):
                gain = float(scores[choice] - scores[0])
                if len(swaps) == self.alternatives and gain <= swaps[0][0]:
                    break
                if (other := self.render(part, result.node(choice))) not in seen:
                    seen.append(other)
                    keep = heapq.heappush if len(swaps) < self.alternatives else heapq.heapreplace
                    keep(swaps, (gain, place, other))
        translation = Translation("".join(written))
        translation.alternatives = list(dict.fromkeys(_combine(written, swaps, self.alternatives)))
        return translation

    def explain(self, text: str) -> Json:
        written, sentences = [], []
        for part in self.read(text):
            if not isinstance(part, str):
                show = partial(self.render, part)
                sentences.append(
                    explain_sentence(text, part.tokens, self._run(part), show, self.alternatives)
                )
            written.append(part if isinstance(part, str) else sentences[-1]["translation"])
        translated = "".join(written)
        return {"translatedText": translated, "signature": self.signature, "sentences": sentences}


def _combine(written: list[str], swaps: list[tuple[float, int, str]], count: int) -> Iterator[str]:
    """The best whole texts that swapping some sentences for their alternatives gives."""
    best: list[tuple[float, dict[int, str]]] = [(0.0, {})]
    for gain, place, other in sorted(swaps, reverse=True):
        best += [(total + gain, made | {place: other}) for total, made in best if place not in made]
        best = sorted(best, key=lambda entry: -entry[0])[: count + 1]
    for _, made in best:
        if made:
            yield "".join([made.get(place, part) for place, part in enumerate(written)])


class Translator:
    """Chinese to English with one model. It is safe to share between threads.

    `glossary` applies to every call: a mapping, or a file that is read again when it changes.
    The options of `translate` and `explain` are the fields of `Options`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        glossary: str | os.PathLike[str] | Mapping[str, str] | None = None,
        encoding: str = DEFAULT_ENCODING,
    ) -> None:
        self.glossary_file: GlossaryFile | None = None
        self._terms: list[Glossary] = []
        if isinstance(glossary, Mapping):
            self._terms = [Glossary(glossary)]
        elif glossary is not None:
            self.glossary_file = GlossaryFile(Path(glossary), encoding)
        if not kernels.compiled("engine._search"):
            _log.info("Compiling the search for this machine; this happens once.")
        self.bundle = Bundle(bundled_model() if model is None else Path(model))
        self._casing = Casing(self.bundle.casing())
        self._systems: dict[tuple[str, str], System] = {}
        self._lock = threading.Lock()

    def choose(self, decoder: str | None, reordering: str | None) -> tuple[str, str]:
        """The decoder and reordering that two options name, with the model's defaults."""
        decoders = self.bundle.manifest.decoders
        decoder = _pick("decoder", decoder, decoders)
        return decoder, _pick("reordering", reordering, decoders[decoder].weights)

    def system(self, decoder: str | None = None, reordering: str | None = None) -> System:
        decoder, reordering = choice = self.choose(decoder, reordering)
        with self._lock:
            if choice not in self._systems:
                weights = self.bundle.manifest.decoders[decoder].weights[reordering]
                self._systems[choice] = System(self.bundle, decoder, weights)
            return self._systems[choice]

    def prepare(self, options: Options, cancellation: Cancellation | None = None) -> Job:
        manifest, choice = self.bundle.manifest, self.choose(options.decoder, options.reordering)
        beam = options.beam or manifest.beam
        glossaries = [Glossary(options.glossary)] if options.glossary else []
        glossaries += [self.glossary_file.current()] if self.glossary_file else self._terms
        return Job(
            SentenceSearch(self.system(*choice), manifest.text, beam, cancellation),
            self._casing,
            glossaries,
            options.format == "html",
            options.alternatives,
            f"model:{self.bundle.checksum}|decoder:{choice[0]}|reordering:{choice[1]}|beam:{beam}",
        )

    @overload
    def translate(self, text: str, **options: Any) -> Translation: ...
    @overload
    def translate(self, text: list[str], **options: Any) -> list[Translation]: ...
    def translate(self, text: str | list[str], **options: Any) -> Translation | list[Translation]:
        job = self.prepare(Options.parse(options))
        if isinstance(text, list | tuple):
            return [job.translate(_text(item)) for item in text]
        return job.translate(_text(text))

    def explain(self, text: str, **options: Any) -> Json:
        """The same translation as `translate`, and why: the body of `/explain`."""
        return self.prepare(Options.parse(options)).explain(_text(text))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise RequestError(f"the text to translate must be a string, not {type(value).__name__}")
    return value


def _pick(option: str, wanted: str | None, available: Mapping[str, object]) -> str:
    if wanted is not None and wanted not in available:
        raise RequestError(f"{option}: this model has {', '.join(available)}, not {wanted[:20]!r}")
    return wanted or next(iter(available))
