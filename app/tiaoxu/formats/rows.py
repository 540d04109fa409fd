"""What every reader of pairs gives, and the language codes that files name."""

import re
from typing import NamedTuple

CHINESE_CODE = re.compile(r"(?i)(zh|zho|chi|cmn|zt)([-_]\w+)*")
ENGLISH_CODE = re.compile(r"(?i)(en|eng)([-_]\w+)*")


class Row(NamedTuple):
    """A pair, Chinese first. A misshapen one has more or fewer cells, for its user to report."""

    place: str  # in the file, as in "line 3"
    cells: list[str]


def is_chinese(code: str | None) -> bool:
    return bool(code and CHINESE_CODE.fullmatch(code))


def is_english(code: str | None) -> bool:
    return bool(code and ENGLISH_CODE.fullmatch(code))
