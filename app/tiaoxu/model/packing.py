"""The packed form of a model, small enough to ship, and its unpacking into the cache folder."""

import hashlib
import json
import logging
import lzma
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import xxhash
from filelock import FileLock

from tiaoxu.errors import ModelError
from tiaoxu.grammar.table import RuleTable
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.lm.arpa import Ngrams, write_binary
from tiaoxu.model import layout, mixing
from tiaoxu.model.layer import Layer
from tiaoxu.model.layout import WORD_LISTS
from tiaoxu.model.manifest import Manifest
from tiaoxu.util.arrays import Array
from tiaoxu.util.folders import staged

PACKED_LM = "lm.npz"
LAYER = "own"  # the folder of an adapted model's layer
CHECKSUMS = "checksums.json"  # of the unpacked files
_UNPACKED_FORM = 5  # raise it when the same packed files would unpack differently
_log = logging.getLogger(__name__)


def file_names(tables: list[str]) -> list[str]:
    """The files that every packed model with these tables has."""
    return [PACKED_LM, *(f"{name}.xz" for name in WORD_LISTS), *(f"{name}.npz" for name in tables)]


def layer_names(manifest: Manifest) -> list[str]:
    """The files of a model's layer, if it has one."""
    names = [f"{LAYER}/{name}" for name in file_names([manifest.main_decoder().table])]
    return names if any(name in manifest.files for name in names) else []


def unpacked_identity(manifest: Manifest) -> str:
    """Models that have the same can share one unpacked copy."""
    tables = manifest.tables()
    packed = [manifest.files[name] for name in (*file_names(tables), *layer_names(manifest))]
    return json.dumps([_UNPACKED_FORM, CHECKSUMS, tables, packed])


def _encode(values: Array, sorted_runs: bool) -> dict[str, Array]:
    """Rewrite a column so that LZMA does well on it. Nothing is lost."""
    if values.dtype.kind == "f":
        palette, codes = np.unique(values, return_inverse=True)
        return {"palette": palette, **_encode(codes, False)}
    numbers = values.astype(np.int64)
    if sorted_runs:
        # Where a run starts again, a small value costs less than the large step down to it.
        steps = np.diff(numbers, prepend=0)
        numbers = np.where(steps < 0, ~numbers, steps)
    zigzag = (numbers << 1 ^ numbers >> 63).astype("<u4")
    planes = zigzag.view(np.uint8).reshape(-1, 4).T
    # A byte of a number is stored only if that byte or a higher one is set.
    widths = sum((zigzag >= 1 << 8 * byte).astype(np.uint8) for byte in (1, 2, 3))
    parts = {f"byte{byte}": planes[byte][widths >= byte] for byte in range(4)}
    return {"widths": np.asarray(widths), **parts}


def _decode(parts: dict[str, Array], sorted_runs: bool) -> Array:
    zigzag = parts["byte0"].astype(np.uint32)
    for byte in (1, 2, 3):
        if len(plane := parts[f"byte{byte}"]):
            zigzag[np.flatnonzero(parts["widths"] >= byte)] |= plane.astype(np.uint32) << 8 * byte
    numbers = (zigzag >> 1 ^ -(zigzag & 1)).view(np.int32)
    if sorted_runs:
        restarts = numbers < 0
        totals = np.cumsum(np.where(restarts, ~numbers, numbers))
        before = np.where(restarts, totals - ~numbers, 0)
        numbers = totals - np.maximum.accumulate(before)
    return parts["palette"][numbers] if "palette" in parts else numbers.astype(np.int32)


def _save_columns(path: Path, columns: dict[str, Array]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
        for name, values in columns.items():
            for part, array in _encode(values, name.startswith("sorted")).items():
                with archive.open(f"{name}.{part}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)


def _load_columns(path: Path) -> dict[str, Array]:
    parts: dict[str, dict[str, Array]] = {}
    with np.load(path) as archive:
        for member in archive:
            name, _, part = member.rpartition(".")
            parts.setdefault(name, {})[part] = archive[member]
    return {name: _decode(found, name.startswith("sorted")) for name, found in parts.items()}


def pack_words(folder: Path, lists: list[list[str]]) -> None:
    """Write the source's words, the target's and the cased forms."""
    for name, words in zip(WORD_LISTS, lists, strict=True):
        (folder / f"{name}.xz").write_bytes(lzma.compress("\n".join(words).encode()))


def _unpack_words(folder: Path) -> list[list[str]]:
    texts = (lzma.decompress((folder / f"{name}.xz").read_bytes()).decode() for name in WORD_LISTS)
    return [text.split("\n") if text else [] for text in texts]


def pack_table(path: Path, table: RuleTable) -> None:
    """Write a rule table as one compressed file."""
    columns = {
        "sorted_labels": table.labels[1:],
        "sorted_first_child": table.first_child,
        "sorted_first_rule": table.first_rule,
        "sorted_first_symbol": table.first_symbol,
        "symbols": table.symbols,
        "links": table.links,
    }
    features = {f"feature{place}": column for place, column in enumerate(table.features.T)}
    _save_columns(path, columns | features)


def unpack_table(path: Path) -> RuleTable:
    """The table that `pack_table` wrote."""
    columns = _load_columns(path)
    return RuleTable(
        labels=np.insert(columns["sorted_labels"], 0, -1),
        first_child=columns["sorted_first_child"],
        first_rule=columns["sorted_first_rule"],
        first_symbol=columns["sorted_first_symbol"],
        symbols=columns["symbols"],
        links=columns["links"].astype(np.uint16),
        features=np.stack([v for name, v in columns.items() if name.startswith("feature")], axis=1),
    )


_NGRAM_COLUMNS = ("sorted_contexts", "sorted_words", "log10s", "backoffs")


def pack_ngrams(path: Path, orders: list[Ngrams]) -> None:
    """Write a language model as one compressed file."""
    columns = {
        f"{name}{n}": values
        for n, ngrams in enumerate(orders, 1)
        for name, values in zip(_NGRAM_COLUMNS, ngrams, strict=True)
    }
    _save_columns(path, columns)


def unpack_ngrams(path: Path) -> list[Ngrams]:
    """The n-grams that `pack_ngrams` wrote."""
    columns = _load_columns(path)
    orders = range(1, len(columns) // len(_NGRAM_COLUMNS) + 1)
    return [Ngrams(*(columns[f"{name}{n}"] for name in _NGRAM_COLUMNS)) for n in orders]


def pack_layer(model: Path, manifest: Manifest, layer: Layer) -> None:
    """Write a layer into a model's folder."""
    folder = model / LAYER
    folder.mkdir()
    pack_words(folder, layer.word_lists)
    pack_table(folder / f"{manifest.main_decoder().table}.npz", layer.table)
    pack_ngrams(folder / PACKED_LM, layer.ngrams)


def unpack_layer(model: Path, manifest: Manifest) -> Layer | None:
    """The layer that `pack_layer` wrote, if the model has one."""
    if not layer_names(manifest):
        return None
    folder = model / LAYER
    table = unpack_table(folder / f"{manifest.main_decoder().table}.npz")
    return Layer(_unpack_words(folder), table, unpack_ngrams(folder / PACKED_LM))


def unpack(source: Path, manifest: Manifest, layer: Layer | None, folder: Path) -> None:
    """Write the mapped form of the packed files in `source`, with a layer mixed in."""
    for number, words in enumerate(_unpack_words(source)):
        added = layer.word_lists[number] if layer else []
        Vocabulary([*words, *added]).save(folder / WORD_LISTS[number])

    orders = unpack_ngrams(source / PACKED_LM)
    if layer:
        orders = mixing.mix_ngrams(orders, layer.ngrams)
    write_binary(folder / layout.LM, orders, Vocabulary.load(folder / layout.TARGET_WORDS))
    del orders  # they are large

    main = manifest.main_decoder()
    for name in manifest.tables():
        table = unpack_table(source / f"{name}.npz")
        if layer and name == main.table:
            table = mixing.mix_tables(table, layer.table, main.columns)
        layout.save_table(folder / name, table)
    layout.link_to_language_model(folder, manifest.tables())


def _checksum(path: Path) -> str:
    """A quick one, since every start reads about a gigabyte."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_64).hexdigest()


def _checksums(folder: Path) -> bytes:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUMS)
    with ThreadPoolExecutor() as threads:
        found = zip(paths, threads.map(_checksum, paths), strict=True)
        return json.dumps(
            {path.relative_to(folder).as_posix(): each for path, each in found}
        ).encode()


def _is_whole(folder: Path) -> bool:
    """Cache cleaners remove single files, and a crash can leave zeros in one."""
    try:
        return (folder / CHECKSUMS).read_bytes() == _checksums(folder)
    except OSError:
        return False


def unpack_once(source: Path, manifest: Manifest, folder: Path) -> Path:
    """Unpack unless `folder` is whole already, one process at a time; return it."""
    if _is_whole(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):
                _log.info("Unpacking the model into %s; this happens once.", folder)
                for stale in (folder, *folder.parent.glob(f".{folder.name}.*")):
                    shutil.rmtree(stale, ignore_errors=True)
                with staged(folder) as draft:
                    draft.mkdir()
                    unpack(source, manifest, unpack_layer(source, manifest), draft)
                    (draft / CHECKSUMS).write_bytes(_checksums(draft))
    except OSError as error:
        raise ModelError(
            f"cannot unpack {source} into {folder}: {error}; set TIAOXU_CACHE_DIR"
        ) from error
    return folder
