import os
from pathlib import Path

# Set before Numba is imported. Servers and commands that the tests start inherit them.
_CACHE = Path(__file__).parent.parent / ".test_cache"
os.environ["NUMBA_BOUNDSCHECK"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(_CACHE / "kernels")
for _name in [name for name in os.environ if name.startswith("TIAOXU_")]:
    del os.environ[_name]
os.environ["TIAOXU_CACHE_DIR"] = str(_CACHE)

import pytest  # noqa: E402

import toy  # noqa: E402
from tiaoxu import Translator  # noqa: E402
from tiaoxu.training import pipeline  # noqa: E402
from tiaoxu.training.recipe import EVERYTHING, Recipe  # noqa: E402


@pytest.fixture(scope="session")
def bundled():
    return Translator(cache=False)


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    corpus = toy.write_pairs(folder / "pairs.tsv", toy.pairs(900, seed=1))
    pipeline.train(Recipe([corpus]), folder / "model")
    return folder / "model"


@pytest.fixture(params=EVERYTHING, ids="-".join)
def choice(request):
    """The options that name each decoder with each of its reordering models."""
    return dict(zip(("decoder", "reordering"), request.param, strict=True))
