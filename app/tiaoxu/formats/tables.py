"""Two-language tables as people save them: TSV and CSV."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import mode

from tiaoxu.errors import InputError
from tiaoxu.formats.rows import Row
from tiaoxu.text.language_codes import CHINESE_CODE, ENGLISH_CODE
from tiaoxu.text.tokens import HAN_CHARACTER
from tiaoxu.util.files import read_lines

_log = logging.getLogger(__name__)
_SAMPLE = 1000
_CELL_LINES = 50
_OPEN_CELL = re.compile(r'(?:\A|\t)"(?:[^"\t]|"")*+\Z')
_CELL = r'(?:"(?:[^"\t]|"")*+"|[^"\t\r\n]*+)'
_SPREADSHEET_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})++(?:\r\n?|\n)?")
_LATIN = re.compile("[A-Za-z]")
_CHINESE_HEADING = re.compile(
    rf"(?i){CHINESE_CODE.pattern}|cn|(\w+ )?chinese.*|(简体|繁體|繁体)?中文.{{0,4}}|汉语"
)
_ENGLISH_HEADING = re.compile(rf"(?i){ENGLISH_CODE.pattern}|english.*|英[文语語].{{0,4}}")
_HEADING = re.compile(
    r"(?i)(source|target|src|tgt|term|translation|original|msgid|msgstr)s?([ _](text|term|string))?"
    r"|原文|[译譯]文|[术術][语語]|翻[译譯]|源语言|目标语言|源文本|译名"
)
# These only look like headers: the one word translates the other.
_ENTRIES = [
    set(pair.split("="))
    for pair in "中文=chinese 汉语=chinese 英文=english 英语=english 翻译=translation "
    "译文=translation 术语=term 原文=original 原文=source".split()
]


def _tab_cells(line: str) -> list[str]:
    """Quotes in a TSV file are text, unless they wrap a cell as spreadsheets do it. If the Chinese
    is in quotes of its own, those around the English are its translation."""
    cells = line.rstrip("\r\n").split("\t")
    if '"' not in line:
        return cells
    speech = "“" in line or "「" in line
    quoted = [re.fullmatch(r'"((?:[^"]|"")*+)"', cell) for cell in cells]
    return [
        found[1].replace('""', '"')
        if found and ('""' in found[1] or all(quoted) or not speech)
        else cell
        for cell, found in zip(cells, quoted, strict=True)
    ]


def _delimiter(sample: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""

    def agreement(delimiter: str) -> int:
        rows = csv.reader(sample, delimiter=delimiter, skipinitialspace=True)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    return max("\t;,", key=agreement)


def _record(ahead: deque[str], lines: Iterator[str]) -> list[str]:
    """The lines of the next row. A spreadsheet quotes a cell that has several. In a corpus, though,
    a quotation mark may open one pair and close another, so that each line is a row."""
    if not _OPEN_CELL.search(ahead[0]):
        return [ahead.popleft()]
    ahead += islice(lines, _CELL_LINES - len(ahead))
    for count in range(2, len(ahead) + 1):
        record = list(islice(ahead, count))
        if _SPREADSHEET_ROW.fullmatch("".join(record)):
            if all("\t" in line for line in record):
                break
            return [ahead.popleft() for _ in record]
    return [ahead.popleft()]


def _tsv_rows(path: Path, encoding: str) -> Iterator[Row]:
    lines = read_lines(path, encoding, newline="")
    ahead: deque[str] = deque()
    number = 1
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        ahead.appendleft(line)
        record = _record(ahead, lines)
        if len(record) > 1:
            yield Row(f"line {number}", next(csv.reader(record, delimiter="\t")))
        elif record[0].strip():
            yield Row(f"line {number}", _tab_cells(record[0]))
        number += len(record)


def _csv_rows(path: Path, encoding: str) -> Iterator[Row]:
    lines = read_lines(path, encoding, newline="")
    sample = list(islice(lines, _SAMPLE))
    number = 1
    try:
        delimiter = _delimiter(sample)
        reader = csv.reader(
            chain(sample, lines), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(f"line {number}", cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: {error}; check its quotation marks") from error


def _is_heading(cell: str) -> bool:
    names = _CHINESE_HEADING, _ENGLISH_HEADING, _HEADING
    return any(name.fullmatch(cell.strip()) for name in names)


def _is_header(cells: list[str]) -> bool:
    headings = {cell.strip().lower() for cell in cells if _is_heading(cell)}
    return len(headings) >= 2 and headings not in _ENTRIES


def _columns(path: Path, header: list[str], rows: list[list[str]]) -> tuple[int, int]:
    """Which column is Chinese and which English: by their names, or else by their script."""
    chinese, english = (
        [place for place, cell in enumerate(header) if name.fullmatch(cell.strip())]
        for name in (_CHINESE_HEADING, _ENGLISH_HEADING)
    )
    if len(chinese) == len(english) == 1:
        return chinese[0], english[0]
    named = [place for place, cell in enumerate(header) if _is_heading(cell)]
    cells = [cell for row in rows for cell in enumerate(row) if len(named) != 2 or cell[0] in named]
    filled = Counter(
        place for place, cell in cells if HAN_CHARACTER.search(cell) or _LATIN.search(cell)
    )
    han = Counter(place for place, cell in cells if HAN_CHARACTER.search(cell))
    used = sorted(place for place, count in filled.items() if 2 * count >= len(rows))
    if len(used) > 2:
        raise InputError(
            f"{path}: it has {len(used)} columns of text; add a header row that names two of "
            "them zh and en"
        )
    first, second = used if len(used) == 2 else (0, 1)
    return (second, first) if han[second] > han[first] else (first, second)


def in_columns(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    """Rows as Chinese and English, without titles or headers. A misshapen row passes unchanged."""
    rows = iter(rows)
    sample = list(islice(rows, _SAMPLE))
    filled = [sum(map(bool, map(str.strip, row.cells))) for row in sample]
    start = next((place for place, count in enumerate(filled) if count > 1), None)
    if start is None:
        if sample:
            raise InputError(
                f"{path}, {sample[0].place}: expected Chinese and English with a tab between them "
                "(or a comma, in a .csv file)"
            )
        return
    headers = [
        place
        for place in range(start, min(start + 3, len(sample)))
        if _is_header(sample[place].cells)
    ]
    header = sample[headers[0]].cells if headers else []
    start = headers[0] + 1 if headers else start
    for row in sample[:start]:
        _log.info("%s, %s: skipped as a title or header.", path, row.place)
    body = sample[start:]
    if not body:
        return
    chinese, english = _columns(path, header, [row.cells for row in body])
    usual_width = len(header) or mode(len(row.cells) for row in body)
    width = max(usual_width, chinese + 1, english + 1)
    for row in chain(body, rows):
        if len(row.cells) <= max(chinese, english) or any(map(str.strip, row.cells[width:])):
            yield Row(row.place, row.cells if len(row.cells) != 2 else row.cells[:1])
        elif row.cells != header:
            yield Row(row.place, [row.cells[chinese], row.cells[english]])


def read_tsv(path: Path, encoding: str) -> Iterator[Row]:
    """The pairs in a file with tabs between its columns."""
    return in_columns(path, _tsv_rows(path, encoding))


def read_csv(path: Path, encoding: str) -> Iterator[Row]:
    """The pairs in a file with commas, semicolons or tabs between its columns."""
    return in_columns(path, _csv_rows(path, encoding))
