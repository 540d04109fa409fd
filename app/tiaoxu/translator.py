"""The library's entry: text in, translation or explanation out."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack, overload

from tiaoxu.engine.cache import MemoryStore
from tiaoxu.errors import RequestError
from tiaoxu.explain.schema import Explanation
from tiaoxu.formats.glossary_files import GlossaryFile
from tiaoxu.formats.memory_files import read_memory
from tiaoxu.job import Job
from tiaoxu.options import ExplainKeywords, Options, TranslateKeywords, with_keywords
from tiaoxu.text.glossary import Glossary
from tiaoxu.translation import Translation
from tiaoxu.util.cancellation import Cancellation
from tiaoxu.util.files import DEFAULT_ENCODING
from tiaoxu.util.validation import validate
from tiaoxu.warming import open_model, warm_up


class Translator:
    """Chinese to English with one model. It is safe to share between threads.

    `glossary` applies to every call: a mapping, or a file that is read again when it changes.
    `tm` names one or more files of sentences that the team has translated.
    `weights` replace some of the model's, by feature.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        glossary: str | os.PathLike[str] | Mapping[str, str] | None = None,
        *,
        tm: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
        weights: Mapping[str, float] | None = None,
        cache: bool = True,
        encoding: str = DEFAULT_ENCODING,
    ) -> None:
        self._glossary: Glossary | GlossaryFile | None = None
        if isinstance(glossary, Mapping):
            self._glossary = Glossary(glossary)
        elif glossary is not None:
            self._glossary = GlossaryFile(Path(glossary), encoding)
        paths = [tm] if isinstance(tm, str | os.PathLike) else tm
        self._memory = read_memory([*map(Path, paths)], encoding)
        self._store = MemoryStore() if cache else None
        self._model = open_model(None if model is None else Path(model))
        self._model = self._model.with_weights(weights or {})

    def warm_up(self) -> None:
        """Compile and load all that any later call could need."""
        warm_up(self._model)

    @overload
    def translate(
        self, text: str, *, cancel: Cancellation | None = None, **options: Unpack[TranslateKeywords]
    ) -> Translation: ...
    @overload
    def translate(
        self,
        text: list[str],
        *,
        cancel: Cancellation | None = None,
        **options: Unpack[TranslateKeywords],
    ) -> list[Translation]: ...
    @with_keywords(TranslateKeywords)
    def translate(
        self,
        text: str | list[str],
        *,
        cancel: Cancellation | None = None,
        **options: Unpack[TranslateKeywords],
    ) -> Translation | list[Translation]:
        """The English for a text, or for each of a list. The options are those of `/translate`."""
        job = self._job(options, cancel)
        if isinstance(text, list | tuple):
            return [job.translate(_text(item)) for item in text]
        return job.translate(_text(text))

    @with_keywords(ExplainKeywords)
    def explain(
        self, text: str, *, cancel: Cancellation | None = None, **options: Unpack[ExplainKeywords]
    ) -> Explanation:
        """The same translation as `translate`, and why: the body of `/explain`."""
        return self._job(options, cancel).explain(_text(text))

    def _job(self, options: Mapping[str, object], cancel: Cancellation | None) -> Job:
        glossary = self._glossary
        terms = glossary.current() if isinstance(glossary, GlossaryFile) else glossary
        return Job.create(
            self._model,
            validate(Options, options),
            glossaries=[terms] if terms else [],
            memories=[self._memory],
            store=self._store,
            cancellation=cancel,
        )


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise RequestError(f"the text to translate must be a string, not {type(value).__name__}")
    return value
