"""gettext's PO files."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

lazy from translate.storage import pypo

from tiaoxu.formats.catalogues import (
    Filled,
    Translate,
    fill_units,
    parsing,
    plural_forms,
    unit_rows,
)
from tiaoxu.formats.rows import Row
from tiaoxu.util.files import read_lines

_CHARSET = re.compile(r"(?m)^(\"Content-Type:[^\"]*charset=)[^\\\"]*")


def _load(path: Path, encoding: str) -> Any:
    with parsing(path, "PO", "it cannot be parsed"):
        lines = list(read_lines(path, encoding, newline=""))
        newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"  # the parser takes one
        text = "".join(line.rstrip("\r\n") + newline for line in lines)
        # The text is decoded here, so the header must say what it is encoded as from now on.
        text = _CHARSET.sub(r"\1UTF-8", text, count=1)
        return pypo.pofile(io.BytesIO(text.encode()))


def read_po(path: Path, encoding: str) -> Iterator[Row]:
    """Its pairs. A fuzzy entry counts as untranslated."""
    return unit_rows(_load(path, encoding), lambda unit: not unit.isfuzzy())


def _fill_unit(unit: Any, translate: Translate) -> bool:
    if any(plural_forms(unit.target)):
        return False
    forms = [str(translate(form, "text")) for form in plural_forms(unit.source)]
    unit.target = forms if unit.hasplural() else forms[0]
    unit.markfuzzy()
    return True


def fill_po(path: Path, encoding: str, translate: Translate) -> Filled:
    """Each filled entry is marked fuzzy."""
    store = _load(path, encoding)

    def write(original: bytes) -> bytes:
        return codecs.BOM_UTF8 * original.startswith(codecs.BOM_UTF8) + bytes(store)

    return fill_units(path, store, partial(_fill_unit, translate=translate), write)
