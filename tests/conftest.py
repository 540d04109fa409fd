# ruff: noqa: E402
import os
import shutil
from pathlib import Path

# Set before Numba is imported. Servers and commands that the tests start inherit them.
_CACHE = Path(__file__).parent.parent / ".test_cache"
os.environ["NUMBA_BOUNDSCHECK"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(_CACHE / "kernels")
for _name in [name for name in os.environ if name.startswith("TIAOXU_")]:
    del os.environ[_name]
os.environ["TIAOXU_CACHE_DIR"] = str(_CACHE)
os.environ["XDG_DATA_HOME"] = str(_CACHE / "data")  # never the user's own corrections

import pytest

import papers
import toy
from tiaoxu import Translator
from tiaoxu.decoders.specs import SYSTEMS
from tiaoxu.model.bundle import read_manifest
from tiaoxu.model.manifest import SystemName
from tiaoxu.training import pipeline
from tiaoxu.training.recipe import Recipe

# The slowest files go first, or one process would still be on them long after the other is done.
_SLOW = "text http released_models pool training command_line network_training word_model".split()


def pytest_collection_modifyitems(items):
    ranks = {f"test_{name}": rank for rank, name in enumerate(_SLOW)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.fixture(scope="session")
def bundled():
    """For what must hold whatever the model's wording."""
    return Translator(cache=False)


@pytest.fixture(scope="session")
def small():
    """For tests of exact wording and parses. This model never changes."""
    return Translator(toy.FROZEN, cache=False)


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    corpus = toy.write_pairs(folder / "pairs.tsv", toy.pairs(900, seed=1))
    pipeline.train(Recipe(corpora=[corpus]), folder / "model")
    return folder / "model"


@pytest.fixture(scope="session")
def papers_model(tmp_path_factory):
    return papers.train(tmp_path_factory.mktemp("papers"))


@pytest.fixture(scope="session")
def toy_network_model(tmp_path_factory):
    """With a translation network, which has also learnt from English alone."""
    folder = tmp_path_factory.mktemp("network")
    corpus = toy.write_pairs(folder / "pairs.tsv", toy.pairs(900, seed=1))
    mono = folder / "mono.txt"
    mono.write_text("".join(f"{english}\n" for _, english in toy.pairs(200, seed=3)))
    with toy.small_networks():
        options = {"mono": [mono], "network_minutes": 30, "back_translate": True, "megabytes": 5}
        systems = [SystemName("hiero", "maxent"), SystemName("hiero", "none")]
        pipeline.train(Recipe(corpora=[corpus], systems=systems, **options), folder / "model")
    return folder / "model"


@pytest.fixture(scope="session")
def fixed_toy_model(tmp_path_factory):
    """Each training words odd input its own way, so exact wording needs a model that is stored."""
    folder = tmp_path_factory.mktemp("fixed")
    shutil.unpack_archive(toy.MODELS / "format-4.tar.xz", folder, filter="data")
    return folder / "packed"


@pytest.fixture(scope="session")
def files(fixed_toy_model):
    """Translates a file's content."""
    return toy.Files(fixed_toy_model)


@pytest.fixture(params=SYSTEMS, ids="-".join)
def choice(request):
    """The options that name each decoder with each of its reordering models."""
    return request.param._asdict()


@pytest.fixture(params=read_manifest(toy.FROZEN).systems(), ids="-".join)
def frozen_choice(request):
    """The same for the model that never changes."""
    return request.param._asdict()
