"""TBX and TMX as rows. A memory may be very large, so it is read as a stream."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tiaoxu.errors import InputError
from tiaoxu.formats.rows import Row
from tiaoxu.text.language_codes import is_chinese, is_english
from tiaoxu.util.files import open_bytes

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_TERM_GROUPS = ("tig", "ntig", "termSec")
_STATUS = re.compile(
    r"(?i)(?P<preferred>preferred)"
    r"|(?P<rejected>deprecated|superseded|obsolete|not ?recommended|forbidden)"
)


def _local_name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _segment_text(element: ElementTree.Element) -> str:
    """Its text, without the native markup that TMX's inline elements carry."""
    codes = ("bpt", "ept", "it", "ut")
    inner = [
        ("" if _local_name(child) in codes else _segment_text(child)) + (child.tail or "")
        for child in element
    ]
    return (element.text or "") + "".join(inner)


def _terms(side: ElementTree.Element) -> list[tuple[str, str]]:
    """One language's texts, each with its status: preferred, rejected or none."""
    groups = [each for each in side if _local_name(each) in _TERM_GROUPS] or [side]
    found = []
    for group in groups:
        notes = " ".join(
            each.text or ""
            for each in group.iter()
            if each.get("type", _local_name(each))
            in ("administrativeStatus", "normativeAuthorization", "usageStatus")
        )
        status = _STATUS.search(notes)
        terms = (each for each in group.iter() if _local_name(each) in ("term", "seg"))
        found += [(_segment_text(term), (status and status.lastgroup) or "") for term in terms]
    return found


def _entry_rows(place: str, sides: list[tuple[str, list[tuple[str, str]]]]) -> Iterator[Row]:
    """Each Chinese synonym gives a row, with the preferred English one or else the first."""
    english = [term for code, terms in sides if is_english(code) for term in terms]
    allowed = [term for term in english if term[0].strip() and term[1] != "rejected"]
    best = min(allowed, key=lambda term: term[1] != "preferred", default=("", ""))[0]
    for code, terms in sides:
        for chinese, _ in terms if is_chinese(code) and english else ():
            usable = best and chinese.strip()
            yield Row(place, [chinese, best], "" if usable else "empty or deprecated on one side")


def read_xml_table(path: Path, encoding: str) -> Iterator[Row]:
    """The Chinese and English of each TBX entry or TMX unit. The file names its own encoding."""
    number = 0
    paired = False
    codes = set[str]()
    with open_bytes(path) as stream:
        try:
            for _, entry in ElementTree.iterparse(stream):
                if _local_name(entry) not in ("termEntry", "conceptEntry", "tu"):
                    continue
                number += 1
                sides = [
                    (each.get(_LANGUAGE) or each.get("lang", ""), _terms(each)) for each in entry
                ]
                codes.update(code for code, _ in sides if code)
                for row in _entry_rows(f"entry {number}", sides):
                    paired = True
                    yield row
                entry.clear()
        except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
            raise InputError(
                f"{path}: it is not well-formed UTF-8 or UTF-16 XML: {error}"
            ) from error
    if not paired:
        raise InputError(f"{path}: no entry has both zh and en; its languages are {sorted(codes)}")
