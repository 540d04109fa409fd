"""Text in, translation or explanation out: the one entry for library, command line and service."""

import json
import logging
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

from tiaoxu import kernels
from tiaoxu.assembly import Translation
from tiaoxu.bundle import Bundle, bundled_model
from tiaoxu.cache import MemoryStore, Store
from tiaoxu.errors import RequestError
from tiaoxu.explanation import Json
from tiaoxu.files import DEFAULT_ENCODING
from tiaoxu.job import Job
from tiaoxu.manifest import PARSING
from tiaoxu.options import Options, validate
from tiaoxu.planning import Planner
from tiaoxu.search.engine import NEVER, Cancellation
from tiaoxu.sentence import SentenceSearch
from tiaoxu.syntax.reading import read_tree
from tiaoxu.system import System
from tiaoxu.text.casing import Casing
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.glossary_files import GlossaryFile
from tiaoxu.text.markup import MAX_DEPTH

_WARM_UP = "欧阳鬻鑫說，他在2019年买了3本<b>书</b>。"  # reaches every kernel and dictionary
_log = logging.getLogger(__name__)


class Translator:
    """Chinese to English with one model. It is safe to share between threads.

    `glossary` applies to every call: a mapping, or a file that is read again when it changes.
    The options of `translate` and `explain` are the fields of `Options`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        glossary: str | os.PathLike[str] | Mapping[str, str] | None = None,
        *,
        cache: bool = True,
        encoding: str = DEFAULT_ENCODING,
    ) -> None:
        self.glossary: Glossary | GlossaryFile | None = None
        if isinstance(glossary, Mapping):
            self.glossary = Glossary(glossary)
        elif glossary is not None:
            self.glossary = GlossaryFile(Path(glossary), encoding)
        self.store: Store | None = MemoryStore() if cache else None
        if not kernels.compiled("tiaoxu.search.engine"):
            _log.info("Compiling the search for this machine; this happens once.")
        self.bundle = Bundle(bundled_model() if model is None else Path(model))
        self._casing = Casing(self.bundle.casing())
        self._memory = self.bundle.memory()
        self._systems: dict[tuple[str, str], System] = {}
        self._lock = threading.Lock()

    def choose(self, decoder: str | None, reordering: str | None) -> tuple[str, str]:
        """The decoder and reordering that two options name, with the model's defaults."""
        decoders = self.bundle.manifest.decoders
        decoder = _pick("decoder", decoder, decoders, "this model")
        return decoder, _pick("reordering", reordering, decoders[decoder].weights, f"its {decoder}")

    def system(self, decoder: str | None = None, reordering: str | None = None) -> System:
        decoder, reordering = choice = self.choose(decoder, reordering)
        with self._lock:
            if choice not in self._systems:
                weights = self.bundle.manifest.decoders[decoder].weights[reordering]
                self._systems[choice] = System(self.bundle, *choice, weights)
            return self._systems[choice]

    def _planner(self, options: Options, max_depth: int) -> tuple[tuple[str, str], Planner]:
        implied = "tree" if options.tree is not None or options.parses > 1 else None
        choice = self.choose(options.decoder or implied, options.reordering)
        if options.parses > 1 and (choice[0] != "tree" or options.tree is not None):
            raise RequestError("parses: only the tree decoder takes it, and not with your own tree")
        if options.tree is not None and (choice[0] not in PARSING or options.format != "text"):
            raise RequestError(f"tree: it is for plain text and the decoders {', '.join(PARSING)}")
        tree = None if options.tree is None else read_tree(options.tree, max_depth)
        return choice, Planner(
            self.system(*choice), self.bundle.manifest.text, options.parses, tree
        )

    def prepare(
        self, options: Options, cancellation: Cancellation = NEVER, max_depth: int = MAX_DEPTH
    ) -> Job:
        (decoder, reordering), planner = self._planner(options, max_depth)
        beam = options.beam or planner.system.settings.beam or self.bundle.manifest.beam
        glossaries = [Glossary(options.glossary)] if options.glossary else []
        if self.glossary is not None:
            standing = self.glossary
            glossaries.append(standing if isinstance(standing, Glossary) else standing.current())
        signature = f"model:{self.bundle.checksum}|decoder:{decoder}|reordering:{reordering}"
        signature += f"|beam:{beam}" + (f"|parses:{options.parses}" if options.parses > 1 else "")
        search = SentenceSearch(planner, beam, signature, self.store, cancellation)
        return Job(search, self._casing, glossaries, self._memory, options, max_depth)

    def warm_up(self) -> None:
        """Compile and load all that any later call could need."""
        for decoder, reordering in self.bundle.manifest.choices():
            chosen = {"decoder": decoder, "reordering": reordering, "format": "html"}
            self.explain(_WARM_UP, expected=self.translate(_WARM_UP, **chosen), **chosen)

    @overload
    def translate(self, text: str, **options: Any) -> Translation: ...
    @overload
    def translate(self, text: list[str], **options: Any) -> list[Translation]: ...
    def translate(self, text: str | list[str], **options: Any) -> Translation | list[Translation]:
        job = self.prepare(validate(Options, options))
        if isinstance(text, list | tuple):
            return [job.translate(_text(item)) for item in text]
        return job.translate(_text(text))

    def explain(self, text: str, **options: Any) -> Json:
        """The same translation as `translate`, and why: the body of `/explain`."""
        return dict(json.loads(self.prepare(validate(Options, options)).explain(_text(text))))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise RequestError(f"the text to translate must be a string, not {type(value).__name__}")
    return value


def _pick(option: str, wanted: str | None, available: Mapping[str, object], owner: str) -> str:
    if wanted is not None and wanted not in available:
        raise RequestError(f"{option}: {owner} has {', '.join(available)}, not {wanted[:20]!r}")
    return wanted or next(iter(available))
