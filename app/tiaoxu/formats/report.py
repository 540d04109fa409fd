"""The report of what to review, as JSON or CSV."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from tiaoxu.errors import InputError
from tiaoxu.explain.review import Review
from tiaoxu.explain.schema import Check
from tiaoxu.util.files import file_type, write_chunks

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class Reviewed(TypedDict):
    """One segment. The offsets of its checks are into its source."""

    key: str
    source: str
    translation: str
    origin: Literal["memory", "machine"]
    confidence: float
    checks: list[Check]


def reviewed(key: str, source: str, review: Review) -> Reviewed:
    """A row of the report."""
    return Reviewed(
        key=key,
        source=source,
        translation=review.translation,
        origin="memory" if review.remembered else "machine",
        confidence=review.confidence,
        checks=review.checks,
    )


def _as_json(rows: Sequence[Reviewed]) -> bytes:
    return f"{json.dumps(rows, ensure_ascii=False, indent=2)}\n".encode()


def _as_text(cell: object) -> object:
    risky = isinstance(cell, str) and (
        cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r", "\n"))
    )
    return f"'{cell}" if risky else cell


def _as_csv(rows: Sequence[Reviewed]) -> bytes:
    """With a byte-order mark, without which Excel misreads Chinese."""
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_STRINGS)
    writer.writerow(Reviewed.__annotations__)
    for row in rows:
        checks = " ".join(check["message"] for check in row["checks"])
        writer.writerow(map(_as_text, {**row, "checks": checks}.values()))
    return table.getvalue().encode("utf-8-sig")


def report_writer(path: Path) -> Callable[[Iterable[Reviewed]], None]:
    """Writes rows to a file, the least sure first. A wrong suffix is refused before any work."""
    spell = {".json": _as_json, ".csv": _as_csv}.get(file_type(path))
    if spell is None:
        raise InputError(f"{path}: a report's name must end in .json or .csv")
    return lambda rows: write_chunks([spell(sorted(rows, key=lambda row: row["confidence"]))], path)
