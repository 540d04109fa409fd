"""A compiled kernel is reused until anything that was compiled into it changes."""

import os
import shutil
import subprocess
import sys

import pytest

from tiaoxu.util import fingerprints

KERNEL = """
from tiaoxu.util.kernels import kernel
{imports}


@kernel
def answer():
    return {value}


print(answer(), sum(answer.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "models")
    return shutil.copytree(fingerprints.PACKAGE, tmp_path / "tiaoxu", ignore=ignored)


def run(package, *arguments):
    variables = {
        "PYTHONPATH": str(package.parent),
        "PYTHONDONTWRITEBYTECODE": "1",
        "NUMBA_CACHE_DIR": str(package.parent / "kernels"),
    }
    return subprocess.check_output([sys.executable, *arguments], env=os.environ | variables).split()


@pytest.mark.parametrize(
    ("imports", "value"),
    [
        ("from tiaoxu.constants import VALUE", "VALUE"),
        ("from tiaoxu import constants as given", "given.VALUE"),
        ("import tiaoxu.constants", "tiaoxu.constants.VALUE"),
        ("from tiaoxu.relay import COPY", "COPY"),
    ],
)
def test_a_constant_from_a_module_with_no_kernel_is_never_stale(package, imports, value):
    (package / "constants.py").write_text("VALUE = 1\n")
    (package / "relay.py").write_text("lazy from tiaoxu.constants import VALUE\nCOPY = VALUE\n")
    (package / "trial.py").write_text(KERNEL.format(imports=imports, value=value))
    assert run(package, "-m", "tiaoxu.trial") == [b"1", b"0"]
    (package / "unrelated.py").write_text("VALUE = 3\n")
    assert run(package, "-m", "tiaoxu.trial") == [b"1", b"1"]
    (package / "constants.py").write_text("VALUE = 2\n")
    assert run(package, "-m", "tiaoxu.trial") == [b"2", b"0"]


def test_parsing_only_the_start_of_a_file_misses_no_import():
    for path in fingerprints.PACKAGE.rglob("*.py"):
        assert fingerprints.imports_of(path) == fingerprints.imported_files(path.read_bytes())


def test_importing_the_decorators_makes_no_folder(package):
    run(package, "-c", "import tiaoxu.util.kernels")
    assert not (package.parent / "kernels").exists()
