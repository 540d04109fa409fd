"""SRT and WebVTT. A sentence that runs over cues is translated whole, and shared out among them."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from tiaoxu.explain.review import Review
from tiaoxu.formats.editing.inline import Inline
from tiaoxu.formats.editing.units import Edit, FormatError, Found, Unit, has_chinese
from tiaoxu.text.markup.events import Segment
from tiaoxu.text.markup.keys import ROOT

_TIME = r"(?:\d++:)?\d++:\d++(?:[.,:]\d++)?"
_TIMING = re.compile(rf"[ \t]*+(?P<start>{_TIME})[ \t]*+-->[ \t]*+(?P<end>{_TIME})")
_LINE = re.compile(r"(?P<text>[^\r\n]*+)(?P<end>\r\n?|\n|\Z)")
_TAG = re.compile(r"<(?P<slash>/?)(?P<name>[A-Za-z]++|\d)[^<>]{0,200}+>|\{\\[^{}]{0,200}+\}")
_OPENING = re.compile(r"(?:\s|<[A-Za-z][^<>]*+>|\{\\[^{}]*+\}|[-–－](?!\d))*+")
_CLOSING = re.compile(r"(?:\s|>[A-Za-z]++/<)*+")  # to match a line backwards
_NEW_SPEAKER = re.compile(r"[-–－]|<v\b")
_UNFINISHED = re.compile("[，、,的在和与與及从從把被对對向给給是让讓将將或跟]$")
_OPENS_SENTENCE = re.compile("[我你您他她它这這那]|所以|但是|可是|然后|然後|如果|现在|現在")
_CLAUSE_MARK = re.compile("[，、。；：！？,.;:!?]")
_LANGUAGE = re.compile(r"WEBVTT.*+\n(?:[\w-]++:.*+\n)*?Language: *+(zh[\w-]*+)")
_ENDS = tuple("。！？!?…：；.”」』）)】]♪")
_LONGEST_PAUSE = 1.5  # seconds, within a sentence
_MOST_LINES = 6  # of one sentence
_PUNCTUATED = 0.15  # of a file's lines end in a full stop, if it has full stops at all


class _Line(NamedTuple):
    """A line of Chinese, without the styles and the dash that surround it."""

    cue: int
    start: int
    end: int
    text: str
    follows: bool  # on from the line before it, in time and in voice
    break_before: int | None  # where that line ends, if only a line break is between them


def _seconds(time: str) -> float:
    whole, _, fraction = time.replace(",", ".").partition(".")
    parts = reversed(whole.split(":")[:3])
    return sum(float(part) * 60**power for power, part in enumerate(parts)) + float(f"0.{fraction}")


def _cues(text: str) -> list[tuple[float, list[re.Match[str]]]]:
    """The pause before each cue, and its lines."""
    is_vtt = text.startswith("WEBVTT")
    cues: list[tuple[float, list[re.Match[str]]]] = []
    last_end = 0.0
    in_cue = False
    for line in _LINE.finditer(text):
        if timing := _TIMING.match(line[0]):
            cues.append((_seconds(timing["start"]) - last_end, []))
            last_end = _seconds(timing["end"])
            in_cue = True
        elif not line[0].strip():
            # In SRT, text may go on after an empty line. In WebVTT, a note or a name may come.
            in_cue &= not is_vtt
        elif in_cue:
            cues[-1][1].append(line)
    if text.strip() and not cues and not is_vtt:
        raise FormatError("it has no cue with a timing such as 00:00:01,000 --> 00:00:02,000")
    return cues


def _surroundings(line: str) -> tuple[str, str]:
    """What stays before a line's text and after it. A tag at one end may have its partner in the
    middle, and must then move with its words."""
    opening = _OPENING.match(line)[0]  # type: ignore[index]
    closing = _CLOSING.match(line[::-1])[0][::-1]  # type: ignore[index]
    if "<" in line[len(opening) : len(line) - len(closing)]:
        opening = re.split(r"<(?!v\b)", opening)[0]
        closing = line[len(line.rstrip()) :]
    return opening, closing


def _lines(text: str) -> Iterator[_Line]:
    last = _Line(-1, 0, 0, "", follows=False, break_before=None)
    for cue, (pause, lines) in enumerate(_cues(text), 1):
        for line in (each for each in lines if has_chinese(each["text"])):
            opening, closing = _surroundings(line["text"])
            start = line.start() + len(opening)
            end = max(line.end("text") - len(closing), start)
            is_close = last.cue == cue or (last.cue == cue - 1 and pause <= _LONGEST_PAUSE)
            is_bare = last.cue == cue and text[last.end : start].isspace()
            last = _Line(
                cue=cue,
                start=start,
                end=end,
                text=text[start:end],
                follows=is_close and not _NEW_SPEAKER.search(opening),
                break_before=last.end if is_bare else None,
            )
            yield last


def _goes_on(last: _Line, line: _Line, punctuated: bool) -> bool:
    """Many subtitles leave out full stops, or some of them, so the words must tell."""
    if not line.follows or last.text.endswith(_ENDS):
        return False
    if _UNFINISHED.search(last.text):
        return True
    return (punctuated or last.cue == line.cue) and not _OPENS_SENTENCE.match(line.text)


def _sentences(lines: list[_Line]) -> Iterator[list[_Line]]:
    punctuated = sum(line.text.endswith("。") for line in lines) > _PUNCTUATED * len(lines)
    run: list[_Line] = []
    for line in lines:
        if run and (len(run) == _MOST_LINES or not _goes_on(run[-1], line, punctuated)):
            yield run
            run = []
        run.append(line)
    yield from filter(None, [run])


def _spaces(english: str) -> Iterator[int]:
    """Those that are not inside a pair of tags."""
    depth = 0
    for found in re.finditer(r"<(/?)#\d+>| ", english):
        if found[0] != " ":
            depth = max(depth + (-1 if found[1] else 1), 0)
        elif not depth:
            yield found.start()


def _shared_out(english: str, chinese: list[str]) -> list[str]:
    """A part for each line, cut where its Chinese was. Some are empty if the words run out."""
    spaces = list(_spaces(english))
    whole = "".join(chinese)
    # Clauses keep their order, so where both have as many marks, these are the same places.
    theirs = [0, *(mark.end() for mark in _CLAUSE_MARK.finditer(whole[:-1])), len(whole)]
    ours = [0, *(space for space in spaces if _CLAUSE_MARK.match(english, space - 1)), len(english)]
    if len(theirs) != len(ours):
        theirs, ours = [0, len(whole)], [0, len(english)]
    cuts = [-1]
    for place, end in enumerate(accumulate(map(len, chinese[:-1]))):
        wanted = float(np.interp(end, theirs, ours))
        free = [space for space in spaces if space > cuts[-1]]
        still_needed = len(chinese) - place - 2
        choices = free[: max(len(free) - still_needed, 1)] or [len(english)]
        cuts.append(min((abs(space - wanted), space) for space in choices)[1])
    return [english[start + 1 : end] for start, end in pairwise([*cuts, len(english)])]


def _inline(
    lines: list[_Line], unescape: Callable[[str], str], escape: Callable[[str], str]
) -> Inline:
    inline = Inline()
    for line in lines:
        opened: list[int] = []
        done = 0
        for tag in _TAG.finditer(line.text):
            inline.add_text(unescape(line.text[done : tag.start()]), escape)
            if tag["slash"]:
                inline.close(tag[0], opened.pop() if opened else None)
            else:
                opened.append(inline.open(tag[0]))
            done = tag.end()
        inline.add_text(unescape(line.text[done:]) + " " * (line is not lines[-1]), escape)
    return inline


def _unit(lines: list[_Line], is_vtt: bool) -> Unit:
    escape = (lambda text: html.escape(text, quote=False)) if is_vtt else str
    inline = _inline(lines, html.unescape if is_vtt else str, escape)

    def write(done: Sequence[Review]) -> Iterator[Edit]:
        shown = ""
        parts = _shared_out(done[0].translation, [line.text for line in lines])
        for line, part in zip(lines, parts, strict=True):
            if not part and line.break_before:
                yield Edit(line.break_before, line.end, "")
                continue
            # An empty line would end its cue, so the last words stay on the screen.
            yield Edit(line.start, line.end, inline.restore(part, escape) if part else shown)
            shown = escape(re.sub(r"</?#\d+\W*?>", "", part)) or shown

    return Unit(ROOT.child(f"cue {lines[0].cue}"), [Segment(inline.text, "message")], write)


def parse_subtitles(text: str) -> Iterator[Found]:
    """The lines of Chinese in each cue."""
    if language := _LANGUAGE.match(text):
        yield Edit(*language.span(1), "en")
    for lines in _sentences(list(_lines(text))):
        yield _unit(lines, text.startswith("WEBVTT"))
