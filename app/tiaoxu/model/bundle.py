"""A model folder: its manifest, its format version and its checksums."""

import hashlib
import itertools
import json
import lzma
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tiaoxu.errors import InputError, ModelError
from tiaoxu.grammar.table import RuleTable
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.model import layout, packing
from tiaoxu.model.manifest import FORMAT, Manifest
from tiaoxu.search.searcher import Searchers
from tiaoxu.util.arrays import Array
from tiaoxu.util.fingerprints import PACKAGE
from tiaoxu.util.folders import cache_folder, staged
from tiaoxu.util.validation import first_problem

MANIFEST = "manifest.json"


def bundled_model() -> Path:
    """Inside the package once it is installed, beside the source in a checkout."""
    installed = PACKAGE / "models" / "zh-en"
    return installed if installed.is_dir() else PACKAGE.parent.parent / "models" / "zh-en"


def file_checksum(path: Path) -> str:
    """Its SHA-256, as the manifest lists it."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def require_free(folder: Path) -> None:
    """Refuse a destination that already holds anything."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is already there and is not empty; remove it or choose another")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Replace a folder's manifest, in the current format."""
    current = manifest.model_copy(update={"format": FORMAT})
    with staged(folder / MANIFEST) as draft:
        draft.write_text(current.model_dump_json(indent=2) + "\n")


def keep_manifest(folder: Path) -> Path:
    """Copy a folder's manifest to a name that no earlier copy has."""
    names = (folder / f"manifest.{number}.json" for number in itertools.count(1))
    return (folder / MANIFEST).copy(next(path for path in names if not path.exists()))


def seal(folder: Path, manifest: Manifest) -> None:
    """Make a model of the files in `folder`."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    files = {path.relative_to(folder).as_posix(): file_checksum(path) for path in paths}
    write_manifest(folder, manifest.model_copy(update={"files": files}))


def read_manifest(folder: Path) -> Manifest:
    """A folder's manifest, of any released format. Its files are not checked."""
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
        field, cause = first_problem(error)
        raise ModelError(f"{path} is damaged: {'.'.join(field) or 'top level'}: {cause}") from error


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
    """An opened model folder. Kernels check no bounds, so no file is used before it is verified.

    It knows the files that every model has. Features and decoders `load` their own.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        form = packing if self.manifest.packed else layout
        self.require(form.file_names(self.manifest.tables()))
        for name, checksum in self.manifest.files.items():
            _verify(folder / name, checksum)
        self._mapped = self._unpacked() if self.manifest.packed else folder
        self._loaded: dict[str, Any] = {}
        self.source = Vocabulary.load(self._mapped / layout.SOURCE_WORDS)
        self.target = Vocabulary.load(self._mapped / layout.TARGET_WORDS)
        self.language_model = LanguageModel(self._mapped / layout.LM)
        self.lm_words = layout.map_array(self._mapped / layout.LM_WORDS)
        # All systems share these.
        self.searchers = Searchers(self.language_model)
        self.table = cache(self._table)
        self.translated_alone = cache(self._translated_alone)

    @cached_property
    def checksum(self) -> str:
        """Changes with anything that can change a translation, the weights included."""
        return _digest(self.manifest.model_dump_json())

    def damaged(self, cause: str) -> ModelError:
        """The error for a manifest that cannot be right."""
        return ModelError(f"{self.folder / MANIFEST} is damaged: {cause}")

    def require(self, names: Iterable[str]) -> None:
        """Refuse a manifest that has no checksum for one of these files."""
        for name in names:
            if name not in self.manifest.files:
                raise self.damaged(f"it does not list {name}")

    def load[T](self, name: str, read: Callable[[Path], T]) -> T:
        """What `read` makes of one of the model's files. It is read once, for all systems."""
        if name not in self._loaded:
            self.require([name])
            self._loaded[name] = read(self.folder / name)
        loaded: T = self._loaded[name]
        return loaded

    def casing(self) -> list[str]:
        """The usual forms of words and pairs of words."""
        return Vocabulary.load(self._mapped / layout.CASING).words

    def estimates(self, table: str) -> Array:
        """The language model's estimate for each of a table's rules."""
        return layout.map_array(self._mapped / table / layout.ESTIMATES)

    def memory(self) -> dict[str, str]:
        """The sentences that a team has translated itself."""
        if layout.MEMORY not in self.manifest.files:
            return {}
        return dict(json.loads(lzma.decompress((self.folder / layout.MEMORY).read_bytes())))

    def _table(self, name: str) -> RuleTable:
        table = layout.map_table(self._mapped / name)
        for settings in self.manifest.decoders.values():
            columns = {
                settings.table: settings.columns,
                settings.rules: settings.stored_rule_columns,
            }
            if name in columns and len(columns[name]) != table.features.shape[1]:
                raise self.damaged(f"columns does not fit {name}")
        return table

    def _translated_alone(self, table: str) -> list[bool]:
        return list(self.table(table).translated_alone(len(self.source)).tolist())

    def _unpacked(self) -> Path:
        self.require(packing.layer_names(self.manifest))
        name = _digest(packing.unpacked_identity(self.manifest))
        return packing.unpack_once(self.folder, self.manifest, cache_folder() / "models" / name)
