"""A start with kernels missing from the cache. Each test takes some out of a copy of it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import toy
from servers import Server, has_ended, wait_until
from tiaoxu.model.bundle import bundled_model

TEXT = "医生在伦敦买了12本书，他很高兴。"


@pytest.fixture
def kernels(small, tmp_path, monkeypatch):
    small.warm_up()
    copy = Path(os.environ["NUMBA_CACHE_DIR"]).copy(tmp_path / "kernels")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(copy))
    return copy


def remove(kernels, *patterns):
    paths = {path for pattern in patterns for path in kernels.glob(f"*/{pattern}*.kernel")}
    assert paths
    for path in paths:
        path.unlink()


def run_helper(model, *tasks):
    command = [sys.executable, "-m", "tiaoxu.warming", model, *tasks]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as helper:
        assert helper.wait(300) == 0


def translate_from_cache(model):
    script = f"""from tiaoxu import Translator
from tiaoxu.util.kernel_cache import cached_only
with cached_only():
    Translator({str(model)!r}).translate({TEXT!r})"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.fixture
def with_network(bundled):
    """It must come before `kernels`, which copies what is compiled by then."""
    bundled.translate(TEXT)
    return bundled_model()


@pytest.mark.parametrize("task", ["default", "hiero/neural"])
def test_a_helper_compiles_the_kernels_that_the_real_model_calls(kernels, task):
    remove(kernels, "length._weigh_lengths", "feature._score_steps", "neural._logits")
    run_helper(toy.FROZEN, "search", task)
    translate_from_cache(toy.FROZEN)


def test_a_helper_compiles_the_networks_kernels(with_network, kernels):
    remove(kernels, "beam.follow", "beam.search", "transformer.encode")
    run_helper(with_network, "network")
    translate_from_cache(with_network)


def test_the_default_system_is_served_while_the_others_are_compiled(kernels, small):
    remove(kernels, "joint.", "intersection._sources")
    text = "医生在伦敦买了书。"
    with Server(model=toy.FROZEN, workers=1, eager=True) as server:
        assert server.post(q=text).json()["translatedText"] == small.translate(text)
        assert server.helpers()
        reply = server.post(q=text, decoder="joint")
        assert reply.json()["translatedText"] == small.translate(text, decoder="joint")
        wait_until(lambda: not server.helpers(), 120)
    with Server(model=toy.FROZEN, workers=1, eager=True) as server:
        assert not server.helpers()


def test_helpers_end_with_their_parent(kernels):
    remove(kernels, "joint.", "tree.", "matches.")
    with Server(model=toy.FROZEN, workers=1, eager=True) as server:
        helpers = server.helpers()
        assert helpers
    wait_until(lambda: all(map(has_ended, helpers)), 5)
