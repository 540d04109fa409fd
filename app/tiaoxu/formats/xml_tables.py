"""TBX and TMX as rows. Serving reads TBX, so this does without translate-toolkit, which is GPL."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tiaoxu.errors import InputError
from tiaoxu.formats.rows import Row, is_chinese, is_english
from tiaoxu.util.files import open_bytes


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


def read_xml_table(path: Path, encoding: str) -> Iterator[Row]:
    """The Chinese and English of each TBX entry or TMX unit, found by language code.

    Each Chinese synonym gives a row, with the first English one. The file names its own encoding.
    """
    number = 0
    paired = False
    codes = set[str]()
    with open_bytes(path) as stream:
        try:
            for _, entry in ElementTree.iterparse(stream):
                if _local_name(entry) not in ("termEntry", "conceptEntry", "tu"):
                    continue
                texts = [
                    (
                        side.get("{http://www.w3.org/XML/1998/namespace}lang") or side.get("lang"),
                        _segment_text(term),
                    )
                    for side in entry
                    for term in side.iter()
                    if _local_name(term) in ("term", "seg")
                ]
                number += 1
                english = [text for code, text in texts if is_english(code)]
                codes.update(str(code) for code, _ in texts)
                for chinese in (text for code, text in texts if is_chinese(code) and english):
                    paired = True
                    yield Row(f"entry {number}", [chinese, english[0]])
                entry.clear()
        except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
            raise InputError(
                f"{path}: it is not well-formed UTF-8 or UTF-16 XML: {error}"
            ) from error
    if not paired:
        raise InputError(f"{path}: no entry has both zh and en; its languages are {sorted(codes)}")
