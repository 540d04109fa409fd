"""What every reader of pairs gives, and what files that hold two languages share."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tiaoxu.formats.editing.units import FormatError
from tiaoxu.text.language_codes import is_chinese, is_english
from tiaoxu.text.tokens import HAN_CHARACTER

UNREVIEWED = "untranslated or not yet reviewed"
OTHER_LANGUAGE = "in another language"


class Row(NamedTuple):
    """A pair, Chinese first. A misshapen one has more or fewer cells, for its user to report."""

    place: str  # in the file, as in "line 3"
    cells: list[str]
    left_out: str = ""  # why it is not to be used, if it is not


def is_foreign(code: str | None) -> bool:
    """Whether a file names a language, and that is neither of ours."""
    return bool(code) and not is_chinese(code) and not is_english(code)


def require_english(code: str | None) -> None:
    """For the language that a file says it is being translated into."""
    if code and not is_english(code):
        raise FormatError(f"its target language is {code[:20]}, and Tiaoxu writes English")


def chinese_first(rows: Iterable[Row]) -> Iterator[Row]:
    """Sources and targets, whichever way their file translates."""
    rows = list(rows)
    from_chinese = sum(
        bool(HAN_CHARACTER.search(row.cells[0])) - bool(HAN_CHARACTER.search(row.cells[1]))
        for row in rows
    )
    return (row if from_chinese >= 0 else row._replace(cells=row.cells[::-1]) for row in rows)
