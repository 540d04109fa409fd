"""A model folder: its manifest, its format version and its checksums."""

import hashlib
import json
import lzma
from functools import cache, cached_property
from pathlib import Path

from pydantic import ValidationError

from tiaoxu import components, packing
from tiaoxu.errors import InputError, ModelError, RequestError
from tiaoxu.folders import cache_folder, staged
from tiaoxu.grammar.table import RuleTable
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.kernels import Array, frozen
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.manifest import FORMAT, Manifest
from tiaoxu.neural.weights import load_weights
from tiaoxu.neural.words import WordModel
from tiaoxu.reordering.classifier import Classifier
from tiaoxu.syntax.parser import Parser

MANIFEST = "manifest.json"


def bundled_model() -> Path:
    """Inside the package once it is installed, beside the source in a checkout."""
    package = Path(__file__).parent
    installed = package / "models" / "zh-en"
    return installed if installed.is_dir() else package.parent.parent / "models" / "zh-en"


def file_checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def require_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is already there and is not empty; remove it or choose another")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    current = manifest.model_copy(update={"format": FORMAT})
    with staged(folder / MANIFEST) as draft:
        draft.write_text(current.model_dump_json(indent=2) + "\n", "utf-8")


def seal(folder: Path, manifest: Manifest) -> None:
    """Make a model of the files in `folder`."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    files = {path.relative_to(folder).as_posix(): file_checksum(path) for path in paths}
    write_manifest(folder, manifest.model_copy(update={"files": files}))


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"{folder} is not a model: {MANIFEST}: {error.strerror}") from error
    except ValueError as error:
        raise ModelError(f"{path} is damaged: {error}") from error
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise ModelError(
            f"{path}: the model has format {version} and this release reads up to {FORMAT}; "
            "upgrade Tiaoxu"
        )
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "top level"
        raise ModelError(f"{path} is damaged: {place}: {first['msg']}") from error


def _verify(path: Path, checksum: str) -> None:
    try:
        intact = file_checksum(path) == checksum
    except OSError as error:
        raise ModelError(f"{path}: cannot read this part of the model: {error.strerror}") from error
    if not intact:
        raise ModelError(f"{path} is damaged: its checksum is not the one in {MANIFEST}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Bundle:
    """An opened model. Kernels check no bounds, so no file is used before it is verified."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self._tables = self.manifest.tables()
        form = packing if self.manifest.packed else components
        for name in (*form.file_names(self._tables), *components.network_names(self.manifest)):
            if name not in self.manifest.files:
                raise ModelError(f"{folder / MANIFEST} is damaged: it does not list {name}")
        for name, checksum in self.manifest.files.items():
            _verify(folder / name, checksum)
        self._mapped = self._unpacked() if self.manifest.packed else folder
        self.source = Vocabulary.load(self._mapped / components.SOURCE_WORDS)
        self.target = Vocabulary.load(self._mapped / components.TARGET_WORDS)
        self.language_model = LanguageModel(self._mapped / components.LM)
        # All sets of weights share these.
        self.table, self.classifier = cache(self._table), cache(self._classifier)
        self.translated_alone = cache(self._translated_alone)
        self.lm_words = components.map_array(self._mapped / components.LM_WORDS)

    @cached_property
    def checksum(self) -> str:
        """Changes with anything that can change a translation, the weights included."""
        return _digest(self.manifest.model_dump_json())

    def casing(self) -> list[str]:
        return Vocabulary.load(self._mapped / components.CASING).words

    def _table(self, name: str) -> RuleTable:
        table = components.map_table(self._mapped / name)
        for settings in self.manifest.decoders.values():
            # Syntactic rules end in a column that is no feature.
            widths = {
                settings.table: len(settings.columns),
                settings.rules: len(settings.rule_columns) + 1,
            }
            if widths.get(name, table.features.shape[1]) != table.features.shape[1]:
                raise ModelError(
                    f"{self.folder / MANIFEST} is damaged: columns does not fit {name}"
                )
        return table

    def estimates(self, table: str) -> Array:
        """The language model's estimate for each of a table's rules."""
        return components.map_array(self._mapped / table / components.ESTIMATES)

    def _translated_alone(self, table: str) -> list[bool]:
        return list(self.table(table).translated_alone(len(self.source)).tolist())

    def _classifier(self, decoder: str, reordering: str) -> Classifier:
        return Classifier(reordering, self.folder / components.classifier_file(decoder, reordering))

    @cached_property
    def word_model(self) -> WordModel:
        return WordModel(**load_weights(self.folder / components.WORD_MODEL))

    @cached_property
    def parser(self) -> Parser:
        if components.PARSER not in self.manifest.files:
            raise RequestError("this model has no parser; train it with a syntax-based decoder")
        return Parser(self.folder / components.PARSER)

    @cached_property
    def word_labels(self) -> Array:
        return frozen(load_weights(self.folder / components.WORD_LABELS)["costs"] * -0.25, "f4")

    def memory(self) -> dict[str, str]:
        """The sentences that a team has translated itself."""
        if components.MEMORY not in self.manifest.files:
            return {}
        return dict(json.loads(lzma.decompress((self.folder / components.MEMORY).read_bytes())))

    def _unpacked(self) -> Path:
        packed = [self.manifest.files[name] for name in packing.file_names(self._tables)]
        name = _digest(json.dumps([FORMAT, self._tables, packed]))
        return packing.unpack_once(self.folder, self._tables, cache_folder() / "models" / name)
