"""Translation memories in files."""

import csv
import io
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from tiaoxu.formats.pairs import Locales, Pair, read_as_written
from tiaoxu.text.memory import Memory, entry_of
from tiaoxu.version import __version__

_TMX_HEAD = f"""<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4">
<header creationtool="Tiaoxu" creationtoolversion="{__version__}" segtype="sentence" o-tmf="Tiaoxu"
  adminlang="en" srclang="zh" datatype="plaintext"/>
<body>
"""
_TMX_UNIT = (
    '<tu><tuv xml:lang="zh"><seg>{}</seg></tuv><tuv xml:lang="en"><seg>{}</seg></tuv></tu>\n'
)
_log = logging.getLogger(__name__)


def remembered_pairs(
    sources: Iterable[Path | Locales], encoding: str, left_out: Counter[str] | None = None
) -> dict[str, str]:
    """By `memory_key`. Of a sentence's translations the commonest is kept, and then the latest."""
    seen = defaultdict(list)
    for source in sources:
        for chinese, english in read_as_written(source, encoding, left_out):
            if chinese.strip() and english.strip() not in ("", chinese.strip()):
                key, english = entry_of(chinese, english)
                seen[key].append(english)
    return {
        key: each[0] if len(each) == 1 else Counter(reversed(each)).most_common(1)[0][0]
        for key, each in seen.items()
    }


def read_memory(paths: Sequence[Path], encoding: str) -> Memory:
    """One memory for files of any format that holds pairs. A later file wins over an earlier."""
    entries: dict[str, str] = {}
    for path in paths:
        left_out = Counter[str]()
        pairs = remembered_pairs([path], encoding, left_out)
        reasons = "".join(f"; left out {count:,}: {why}" for why, count in left_out.items())
        _log.info("%s: remembering %s sentences%s.", path, f"{len(pairs):,}", reasons)
        entries |= pairs
    return Memory(entries)


def as_tmx(pairs: Iterable[Pair]) -> str:
    """A whole file."""
    kept = {"\r": "&#13;"}  # which a parser would otherwise take for a line feed
    units = (_TMX_UNIT.format(escape(zh, kept), escape(en, kept)) for zh, en in pairs)
    return "".join([_TMX_HEAD, *units, "</body>\n</tmx>\n"])


def as_tsv(pairs: Iterable[Pair]) -> str:
    """A whole file, quoted as spreadsheets do it. A tab inside a text becomes a space."""
    content = io.StringIO()
    writer = csv.writer(content, delimiter="\t", lineterminator="\n")
    writer.writerow(["zh", "en"])
    writer.writerows([side.replace("\t", " ") for side in pair] for pair in pairs)
    return content.getvalue()
