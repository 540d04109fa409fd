"""gettext's PO files. Each entry is parsed alone, so that the others keep their bytes."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from w3lib.encoding import http_content_type_encoding
lazy from translate.storage import pypo

from tiaoxu.explain.review import Review
from tiaoxu.formats import rows
from tiaoxu.formats.editing.escapes import QUOTED, Unescaped, unescape
from tiaoxu.formats.editing.units import Edit, Entry, FormatError, Found, Unit, line_at, note_on
from tiaoxu.formats.rows import Row
from tiaoxu.text.markup.events import Plural, Segment
from tiaoxu.text.markup.keys import ROOT, Key
from tiaoxu.util.extras import require

_LINE = r"[^\r\n]*+(?:\r\n?|\n|\Z)"
# An entry ends with the last line of its translation. An obsolete one has #~ before each line.
_ENTRY = re.compile(
    rf"\s*+(?:domain\b{_LINE}\s*+)*+(?P<entry>(?:(?![ \t]*+(?:#~ *+)?msgstr)(?!\Z){_LINE})*+"
    rf'(?:[ \t]*+(?:#~ *+)?(?:msgstr|"){_LINE})*+)'
)
_COMMENTS = re.compile(rf"(?:\s*+#{_LINE})*+\s*+")
_FIELD = r'(?m)^[ \t]*(?:msgstr )?"{}:[ \t]*(?P<value>[^"\\]*)'
_CHARSET = re.compile(r'(?m)^"Content-Type:[^"]*charset=(?!(?i:utf-8))([^\\"]*)')
_HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"'
_TWO_FORMS = "nplurals=2; plural=(n != 1);"


class _Entry(NamedTuple):
    start: int
    end: int
    unit: Any  # translate-toolkit's
    newline: str

    @property
    def key(self) -> Key:
        context, source = (_string(lines).text for lines in (self.unit.msgctxt, self.unit.msgid))
        return ROOT.child(f"{context}|{source}" if context else source)

    @property
    def targets(self) -> list[str]:
        written = self.unit.msgstr
        return [
            _string(each).text
            for each in (written.values() if isinstance(written, dict) else [written])
        ]


def _string(lines: list[str]) -> Unescaped:
    """translate-toolkit itself knows only some of C's escapes."""
    return unescape("".join(line[1:-1] for line in lines), QUOTED)


def _entries(text: str) -> Iterator[_Entry]:
    require("files", "translate")
    for found in _ENTRY.finditer(text):
        if "msgstr" not in found["entry"] and _COMMENTS.fullmatch(found["entry"]):
            continue
        start = found.start("entry")
        lines = re.split(r"\r\n?|\n", found["entry"].rstrip())
        try:
            content = "\n".join(line for line in lines if line.strip()) + "\n"
            (unit,) = pypo.pofile(io.BytesIO(_as_utf8(content).encode())).units
        except (ValueError, LookupError, SyntaxError, AssertionError) as error:
            raise FormatError(f"{line_at(text, start)}: this is not a valid PO entry") from error
        newline = "\r\n" if "\r\n" in found["entry"] else "\n"
        yield _Entry(start, start + len(found["entry"].rstrip()), unit, newline)


def charset(content: bytes) -> str | None:
    """The encoding that its header names."""
    found = re.search(rb'"Content-Type:([^"\\]*)', content)
    return found and http_content_type_encoding(found[1].decode("latin-1"))


def _as_utf8(header: str) -> str:
    """The text is decoded already, and is written as UTF-8."""
    return _CHARSET.sub(lambda found: found[0].removesuffix(found[1]) + "UTF-8", header, count=1)


def _field(header: str, name: str) -> re.Match[str] | None:
    return re.search(_FIELD.format(name), header)


def _language(text: str, entries: Sequence[_Entry]) -> str | None:
    header = next((text[each.start : each.end] for each in entries if each.unit.isheader()), "")
    found = _field(header, "Language")
    return found["value"].strip() if found else None


def read_po(text: str) -> Iterator[Row]:
    """Its pairs. Chinese has one form, which goes with the English plural."""
    entries = list(_entries(text))
    foreign = rows.is_foreign(_language(text, entries))
    pairs = []
    for number, entry in enumerate((each for each in entries if each.unit.istranslatable()), 1):
        cells = [_string(entry.unit.msgid_plural or entry.unit.msgid).text, entry.targets[-1]]
        doubt = rows.UNREVIEWED if entry.unit.isfuzzy() or not cells[1] else ""
        pairs.append(Row(f"unit {number}", cells, rows.OTHER_LANGUAGE if foreign else doubt))
    return rows.chinese_first(pairs)


def _english_header(header: str, newline: str, has_plurals: bool) -> str:
    """A template names no language and no plural forms, without which `msgfmt` refuses it."""
    header = _as_utf8(header)
    wanted = {"Language": (".", "en")}
    if has_plurals:
        wanted["Plural-Forms"] = (r"nplurals\s*=\s*2", _TWO_FORMS)
    for name, (right, value) in wanted.items():
        if (found := _field(header, name)) is None:
            header += f'{newline}"{name}: {value}\\n"'
        elif not re.match(right, found["value"]):
            header = header[: found.start("value")] + value + header[found.end() :]
    return header


def _unit(entry: _Entry) -> Unit:
    unit = entry.unit
    strings = [_string(lines) for lines in (unit.msgid, unit.msgid_plural) if lines]
    forms = list(Plural) if unit.hasplural() else [None]

    def write(done: Sequence[Review]) -> Iterator[Edit]:
        lines = [
            [f'"{old.spell(new.translation)}"'] for old, new in zip(strings, done, strict=True)
        ]
        unit.msgstr = dict(enumerate(lines)) if unit.hasplural() else lines[0]
        unit.markfuzzy()
        unit.addnote(note_on(done), origin="translator")
        yield Edit(entry.start, entry.end, str(unit).rstrip().replace("\n", entry.newline))

    segments = [
        Segment(each.text, "message", form) for each, form in zip(strings, forms, strict=True)
    ]
    return Unit(entry.key, segments, write)


def parse_po(text: str) -> Iterator[Found]:
    """Each entry with no translation gets one, and is marked fuzzy."""
    entries = list(_entries(text))
    rows.require_english(_language(text, entries))
    has_plurals = any(each.unit.hasplural() for each in entries)
    if entries and not any(each.unit.isheader() for each in entries):
        newline = entries[0].newline
        yield Edit(
            0,
            0,
            _english_header(_HEADER.replace("\n", newline), newline, has_plurals) + 2 * newline,
        )
    for entry in entries:
        start, end, unit, newline = entry
        if unit.isheader():
            yield Edit(start, end, _english_header(text[start:end], newline, has_plurals))
        if unit.isobsolete():
            continue
        yield Entry(entry.key, start, end, "".join(entry.targets), source="")
        if unit.istranslatable() and not any(entry.targets):
            yield _unit(entry)
