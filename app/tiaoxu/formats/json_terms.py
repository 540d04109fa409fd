"""A JSON object of terms and their translations."""

import json
from collections.abc import Iterator
from pathlib import Path

from tiaoxu.errors import InputError
from tiaoxu.formats.rows import Row
from tiaoxu.util.files import read_lines


def read_json_terms(path: Path, encoding: str) -> Iterator[Row]:
    """A row for each key."""
    try:
        # Objects stay lists of pairs, so that a term given twice is noticed.
        content = json.loads("".join(read_lines(path, encoding)), object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: it is not valid JSON: {error}") from error
    if not isinstance(content, tuple):
        raise InputError(f'{path}: expected one object, as in {{"云盒": "CloudBox"}}')
    for term, translation in content:
        if not isinstance(translation, str):
            raise InputError(f"{path}: the translation of {term!r} must be a string")
        yield Row(f"entry {term!r}", [term, translation])
