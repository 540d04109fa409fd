"""A compiled kernel is reused until anything that was compiled into it changes."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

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


def test_of_two_processes_only_one_compiles_a_kernel(package):
    # The first is held up inside the compiler until the second has had time to come to it.
    slow = "import time\nfrom numba.extending import overload\ndef seven(): ...\n"
    slow += "@overload(seven)\ndef _():\n    time.sleep(3)\n    return lambda: 7"
    (package / "trial.py").write_text(KERNEL.format(imports=slow, value="seven()"))
    with ThreadPoolExecutor() as threads:
        runs = threads.map(lambda _: run(package, "-m", "tiaoxu.trial"), range(2))
    assert sorted(runs) == [[b"7", b"0"], [b"7", b"1"]]


def test_cached_only_never_compiles(package):
    (package / "trial.py").write_text(KERNEL.format(imports="", value=7))
    script = """from tiaoxu.util.kernel_cache import NotCompiled, cached_only
try:
    with cached_only():
        import tiaoxu.trial
except NotCompiled:
    print("no")"""
    assert [run(package, "-c", script) for _ in range(2)] == [[b"no"]] * 2
    run(package, "-m", "tiaoxu.trial")
    assert run(package, "-c", script) == [b"7", b"1"]


def test_importing_the_decorators_makes_no_folder(package):
    run(package, "-c", "import tiaoxu.util.kernels")
    assert not (package.parent / "kernels").exists()


@pytest.mark.parametrize(
    "damage", [lambda content: content[:100], lambda content: content[:-900] + bytes(900)]
)
def test_a_damaged_kernel_is_compiled_again(package, damage):
    (package / "trial.py").write_text(KERNEL.format(imports="", value=7))
    run(package, "-m", "tiaoxu.trial")
    (saved,) = (package.parent / "kernels").glob("*/*.kernel")
    saved.write_bytes(damage(saved.read_bytes()))
    assert [run(package, "-m", "tiaoxu.trial") for _ in range(2)] == [[b"7", b"0"], [b"7", b"1"]]


def test_a_cache_that_cannot_be_written_is_still_read(package):
    # Permissions mean nothing to root, so every write is refused by a hook.
    read_only = """import os, sys
def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise OSError(30, "Read-only file system")
import tiaoxu.util.kernels
sys.addaudithook(refuse)
import tiaoxu.trial"""
    (package / "trial.py").write_text(KERNEL.format(imports="", value=7))
    assert run(package, "-c", read_only) == [b"7", b"0"]
    run(package, "-m", "tiaoxu.trial")
    assert run(package, "-c", read_only) == [b"7", b"1"]
