"""A model folder: its manifest, its format version and its checksums."""

import hashlib
import json
from functools import cache, cached_property
from pathlib import Path

from pydantic import ValidationError

from tiaoxu import components, packing
from tiaoxu.errors import InputError, ModelError
from tiaoxu.folders import cache_folder, staged
from tiaoxu.grammar.table import RuleTable
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.kernels import Array
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.manifest import FORMAT, DecoderSettings, Manifest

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
    with staged(folder / MANIFEST) as draft:
        draft.write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")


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
        self._tables = sorted({settings.table for settings in self.manifest.decoders.values()})
        form = packing if self.manifest.packed else components
        for name in form.file_names(self._tables):
            if name not in self.manifest.files:
                raise ModelError(f"{folder / MANIFEST} is damaged: it does not list {name}")
        for name, checksum in self.manifest.files.items():
            _verify(folder / name, checksum)
        self._mapped = self._unpacked() if self.manifest.packed else folder
        self.source = Vocabulary.load(self._mapped / components.SOURCE_WORDS)
        self.target = Vocabulary.load(self._mapped / components.TARGET_WORDS)
        self.language_model = LanguageModel(self._mapped / components.LM)
        self._map_table = cache(components.map_table)  # one mapping for all sets of weights
        self.lm_words = components.map_array(self._mapped / components.LM_WORDS)

    @cached_property
    def checksum(self) -> str:
        """Changes with anything that can change a translation, the weights included."""
        return _digest(self.manifest.model_dump_json())

    def casing(self) -> list[str]:
        return Vocabulary.load(self._mapped / components.CASING).words

    def table(self, settings: DecoderSettings) -> tuple[RuleTable, Array]:
        """A decoder's rule table, and the language model's estimate for each of its rules."""
        folder = self._mapped / settings.table
        table = self._map_table(folder)
        if table.features.shape[1] != len(settings.columns):
            raise ModelError(f"{self.folder / MANIFEST} is damaged: columns does not fit the table")
        return table, components.map_array(folder / components.ESTIMATES)

    def _unpacked(self) -> Path:
        name = _digest(json.dumps([FORMAT, self.manifest.files]))
        return packing.unpack_once(self.folder, self._tables, cache_folder() / "models" / name)
