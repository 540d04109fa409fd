"""Hashes of the program's own source, under which compiled kernels and searches are cached."""

import ast
import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
_DEFINITION = re.compile(rb"\n\n\n(?=def |class |@)")


@cache
def _source(path: Path) -> bytes:
    return path.read_bytes()


@cache
def _file_of(module: str) -> Path | None:
    """The source of a module of this package."""
    top, *rest = module.split(".")
    if top != PACKAGE.name:
        return None
    base = PACKAGE.joinpath(*rest)
    return next(filter(Path.is_file, (base / "__init__.py", base.with_suffix(".py"))), None)


def imported_files(source: bytes) -> set[Path]:
    """The files of this package that some code imports. The linter bans relative imports."""
    found: set[Path | None] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found.update(_file_of(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            submodules = (_file_of(f"{node.module}.{alias.name}") for alias in node.names)
            found.update(path or _file_of(node.module) for path in submodules)
    return set(filter(None, found))


@cache
def imports_of(path: Path) -> set[Path]:
    """Parsing stops at the first definition after the last import, which keeps the start quick."""
    source = _source(path)
    rest = _DEFINITION.search(source, source.rfind(b"import"))
    return imported_files(source[: rest.start()] if rest else source)


def _digest(paths: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in sorted(paths):
        total.update(_source(path) + b"\0")
    return total.hexdigest()[:16]


@cache
def module_fingerprint(path: Path) -> str:
    """Changes with a source file, and with any that it imports, however indirectly."""
    reached = {path}
    waiting = [path]
    while waiting:
        fresh = imports_of(waiting.pop()) - reached
        reached |= fresh
        waiting += fresh
    return _digest(reached)


@cache
def package_fingerprint() -> str:
    """Changes with any source file of the package."""
    return _digest(PACKAGE.rglob("*.py"))
