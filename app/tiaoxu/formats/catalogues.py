"""What PO and XLIFF share. Both go through translate-toolkit, and are lists of *units*."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tiaoxu.errors import InputError
from tiaoxu.formats.rows import Row, is_english
from tiaoxu.options import TextFormat
from tiaoxu.text.tokens import HAN_CHARACTER
from tiaoxu.util.extras import require
from tiaoxu.util.files import open_bytes

type Translate = Callable[[str, TextFormat], str]


class Filled(NamedTuple):
    """A file with its untranslated units filled in and marked for review."""

    content: bytes
    units: int  # how many


@contextmanager
def parsing(path: Path, kind: str, otherwise: str) -> Iterator[None]:
    """Turns the library's errors into ours. `otherwise` is the cause where it names none."""
    require("files", "translate", "lxml")
    try:
        yield
    except (SyntaxError, ValueError, AssertionError, LookupError, StopIteration) as error:
        cause = " ".join(str(error).split()) or otherwise
        raise InputError(f"{path}: it is not a valid {kind} file: {cause}") from error


def plural_forms(text: Any) -> list[str]:
    """Of a unit's source or target."""
    return [str(form) for form in getattr(text, "strings", [text or ""])]


def unit_rows(store: Any, is_trusted: Callable[[Any], bool]) -> Iterator[Row]:
    """Chinese first, whichever way the file translates. An untrusted target counts as empty."""
    pairs = [
        [plural_forms(unit.source)[0], plural_forms(unit.target)[0] if is_trusted(unit) else ""]
        for unit in store.units
        if unit.istranslatable()
    ]
    from_chinese = sum(
        bool(HAN_CHARACTER.search(source)) - bool(HAN_CHARACTER.search(target))
        for source, target in pairs
    )
    for number, pair in enumerate(pairs, 1):
        yield Row(f"unit {number}", pair if from_chinese >= 0 else pair[::-1])


def fill_units(
    path: Path, store: Any, fill: Callable[[Any], bool], write: Callable[[bytes], bytes]
) -> Filled:
    """`fill` says whether it filled a unit. `write` gets the file's old bytes and gives the new."""
    language = store.gettargetlanguage()
    if language and not is_english(language):
        raise InputError(f"{path}: its target language is {language}, and Tiaoxu writes English")
    units = sum(fill(unit) for unit in store.units if unit.istranslatable())
    with open_bytes(path) as stream:
        original = stream.read()
    return Filled(write(original) if units else original, units)
