"""Gets the kernels compiled, on all cores, the default system's first.

A kernel is compiled for the types that it is called with, so the way to compile a system is to run
it. *Helpers* are processes that do so into the shared cache. They need not wait for the model to be
unpacked: a stand-in with no rules calls nearly all the same kernels.
"""

import gc
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tiaoxu.engine.inputs import Constraints
from tiaoxu.engine.model import LoadedModel, component_files
from tiaoxu.grammar.table import RuleTable, build_trie
from tiaoxu.grammar.vocabulary import SOURCE_RESERVED, TARGET_RESERVED, Vocabulary
from tiaoxu.job import Job
from tiaoxu.lm.binding import PROBE
from tiaoxu.model import layout
from tiaoxu.model.bundle import bundled_model, read_manifest, seal
from tiaoxu.model.manifest import SystemName
from tiaoxu.network import beam
from tiaoxu.network.guide import ORDER, Guide
from tiaoxu.network.model import Network
from tiaoxu.network.pieces import END
from tiaoxu.network.transformer import encode
from tiaoxu.network.weights import NETWORK
from tiaoxu.options import Options, SearchOptions
from tiaoxu.search.searcher import is_compiled
from tiaoxu.text.markup.events import Plural, Segment
from tiaoxu.util.arrays import offsets
from tiaoxu.util.cancellation import Cancellation
from tiaoxu.util.kernel_cache import NotCompiled, cached_only, is_writable
from tiaoxu.util.parallel import CORES

_TEXT = "欧阳鬻鑫說，他在2019年买了3本<b>书</b>。"  # reaches every kernel and dictionary
# A helper's task is a system's name, or one of these.
_SEARCH = "search"  # the largest kernel, which a translation reaches late
_NETWORK = "network"  # which it reaches last
_DEFAULT = "default"  # all of a translation by the default system, and no more
_EVERYTHING = "everything"  # with the model itself, since a few kernels need real rules
# The other helpers end on one core, since their kernels come in order. The network's can fill in.
_SPARE_TIME = 5
_GARBAGE = 200_000  # objects between collections; the compiler makes millions, and keeps most
_log = logging.getLogger(__name__)
_helpers: list[subprocess.Popen[bytes]] = []  # each ends when this process closes its pipe


def _warm_up_default(model: LoadedModel) -> None:
    Job.create(model, Options(format="html")).translate(_TEXT)


def _warm_up_system(model: LoadedModel, system: SystemName) -> None:
    options = Options(decoder=system.decoder, reordering=system.reordering, format="html")
    english = Job.create(model, options).translate(_TEXT)
    Job.create(model, options.model_copy(update={"expected": english})).explain(_TEXT)


def _warm_up_all(model: LoadedModel) -> None:
    for system in model.bundle.manifest.systems():
        _warm_up_system(model, system)
    Job.create(model, Options()).pieces(Segment("%d本书", "markdown", Plural.ONE))


def warm_up_network(network: Network) -> None:
    """Compile its kernels, with no need of rules."""
    pieces = np.array([END], np.int16)
    source = encode(network.weights, pieces, np.zeros_like(pieces))
    guide = Guide(pieces, offsets([1]), np.ones(1, np.float32))
    settings = beam.Settings(
        width=1,
        margin=1.0,
        longest=1,
        gains=network.gains(0.0),
        rewards=np.zeros(ORDER + 1, np.float32),
        carriers=0,
        ordered=0,
    )
    beam.follow(network.weights, source, guide, pieces)
    beam.search(network.weights, source, guide, settings)


def _start_helper(folder: Path, tasks: Sequence[str]) -> None:
    """Whatever goes wrong in it, this process will meet too, and report."""
    command = [sys.executable, "-P", "-m", __name__, os.fspath(folder), *tasks]
    silent = subprocess.DEVNULL
    _helpers.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silent, stderr=silent))


def open_model(folder: Path | None) -> LoadedModel:
    """On a first start, helpers compile its default system while it is unpacked."""
    folder = folder or bundled_model()
    manifest = read_manifest(folder)
    if not (is_compiled() or _helpers):
        _log.info("Compiling the search for this machine; this happens once.")
        if CORES > 1 and is_writable():
            _start_helper(folder, [_SEARCH])
            _start_helper(folder, [_DEFAULT])
            if manifest.network:
                _start_helper(folder, [_NETWORK])
    return LoadedModel(folder)


def warm_up_from_cache(model: LoadedModel) -> bool:
    """Load all that any later job on a model could need; false if some is not compiled yet."""
    try:
        with cached_only():
            _warm_up_all(model)
    except NotCompiled:
        return False
    return True


def start_warming(model: LoadedModel) -> bool:
    """Get the default system ready to translate, and leave helpers to compile the rest. Return
    whether all is ready already."""
    _warm_up_default(model)
    systems = model.bundle.manifest.systems()
    for system in systems:
        model.system(system)
    if not is_writable():
        _warm_up_all(model)
    elif not warm_up_from_cache(model):
        _start_helper(model.bundle.folder, [_EVERYTHING])
        names = ["/".join(system) for system in reversed(systems[1:])]
        for number in range(min(CORES - 1, len(names))):
            _start_helper(model.bundle.folder, names[number :: CORES - 1])
        return False
    return True


def warm_up(model: LoadedModel) -> None:
    """Compile and load all that any later job on a model could need."""
    if not start_warming(model):
        _warm_up_all(model)


def _write_stand_in(original: Path, folder: Path) -> None:
    """A model with the networks and the settings of another, but no words or rules."""
    manifest = read_manifest(original)
    for name in component_files(manifest):
        (original / name).copy_into(folder)
    for name, words in zip(layout.WORD_LISTS, (SOURCE_RESERVED, TARGET_RESERVED, ()), strict=True):
        Vocabulary(words).save(folder / name)
    PROBE.copy(folder / layout.LM)
    trie = build_trie(np.empty((0, 1), np.int32))[0]
    targets = np.zeros(1, np.int32), np.empty(0, np.int32), np.empty(0, np.uint16)
    for name, columns in manifest.table_columns().items():
        features = np.empty((0, len(columns)), np.float32)
        layout.save_table(folder / name, RuleTable(*trie, *targets, features))
    layout.link_to_language_model(folder, manifest.tables())
    seal(folder, manifest.model_copy(update={"packed": False}))


def _help(original: Path, tasks: Sequence[str]) -> None:
    """A helper's whole life."""

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    gc.set_threshold(_GARBAGE)
    with tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=end_with_parent, daemon=True).start()
        if _EVERYTHING in tasks:
            _warm_up_all(LoadedModel(original))
            return
        if _NETWORK in tasks:
            os.nice(_SPARE_TIME)
            warm_up_network(Network(original / NETWORK))
            return
        _write_stand_in(original, Path(folder))
        model = LoadedModel(Path(folder))
        for task in tasks:
            if task == _SEARCH:
                system, options = model.resolve(SearchOptions())
                system.search([], options, Constraints(), 1, Cancellation())
            elif task == _DEFAULT:
                _warm_up_default(model)
            else:
                _warm_up_system(model, SystemName(*task.split("/")))


if __name__ == "__main__":
    _help(Path(sys.argv[1]), sys.argv[2:])
