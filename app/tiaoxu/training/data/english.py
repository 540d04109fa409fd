"""English as training tokens, with the spans and numbers of its Chinese side as their classes."""

import re
from collections.abc import Sequence
from decimal import Decimal

from tiaoxu.text import tokens
from tiaoxu.text.folding import fold_width, narrow
from tiaoxu.text.quantities.dates import date_value
from tiaoxu.text.quantities.numerals import CARDINALS, MONTHS, ORDINALS, SCALES, plain
from tiaoxu.text.quantities.quantity import number_class
from tiaoxu.text.spans import LINK_PATTERN, SLOT_PATTERN, TAG_PATTERN
from tiaoxu.text.tokens import HAN, Token, TokenKind

UNPAIRED = -1

_TEENS = "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SPELT = {
    word: str(value) for value, word in (*enumerate(CARDINALS + _TEENS), *enumerate(ORDINALS))
}
_SPELT |= {
    f"{tens}-{CARDINALS[unit]}".removesuffix("-zero"): str(10 * place + unit)
    for place, tens in enumerate(_TENS, 2)
    for unit in range(10)
}
_SPELT |= {"one-third": "1/3", "two-thirds": "2/3", "three-quarters": "3/4", "one-half": "1/2"}

# What else a corpus says for the bounds that a quantity's English has.
_BOUNDS = {"more than ": ("over ",), "less than ": ("under ", "fewer than "), "about ": ("some ",)}

_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.?(?= \d))"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?(?!\w|[.,:]\d)"
_DIGITS = r"\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,9})?"
_SCALE = f"(?:{'|'.join(SCALES)})"
_NUMBER = re.compile(
    r"(?=[\dA-Z$£€¥])(?<![\w.-])(?:"
    rf"(?P<date>(?:(?P<early>{_DAY}) (?:of )?)?(?P<month>{_MONTH})(?(early)|(?: (?P<late>{_DAY}))?)"
    r"(?:,? (?:of )?(?P<year>\d{4}))?)"
    r"|(?P<decade>(?:\d\d)?\d0'?s)"
    r"|(?P<time>(?P<hour>\d\d?)(?P<minute>:\d\d)?(?::\d\d)?"
    r"(?: ?(?i:[ap]\.m\.|[ap]m|o'clock)|(?(minute)|(?!))))"
    r"|(?P<ordinal>(?P<rank>\d+)(?:st|nd|rd|th))"
    rf"|(?P<amount>(?P<sign>(?:US|NT|HK|A|C)? ?[$£€¥] ?|(?:RMB|NTD?|USD) ?)?(?P<digits>{_DIGITS})"
    rf"(?![-~./:,]?\d)(?: (?P<scale>{_SCALE}))?"
    r"(?:(?P<share> ?(?:%|percent|per cent))|(?P<unit> (?:yuan|(?:US )?dollars|euros|yen|RMB)))?)"
    r"|(?P<written>\d++(?:[-~./:,]\d++)++%?)"
    r")(?!\w)"
)
_SPAN = re.compile(
    rf"(?<!\w)(?P<link>{LINK_PATTERN})|(?P<slot>{SLOT_PATTERN})|(?P<wall>{TAG_PATTERN})"
    rf"|(?<!\w)(?P<name>\w*[_{HAN}][\w.]*+(?<!\.)(?:\(\))?"
    r"|\w\w+(?:\.[a-z_]\w+)+(?:\(\))?|\w+\(\))"
)
_MAY_HOLD_SPAN = re.compile(rf"[/\\@%{{$\[<_{HAN}]|\w\.[a-z]|\(\)")
_SPAN_CLASSES = {"link": tokens.LINK, "slot": tokens.SLOT, "wall": tokens.WALL, "name": tokens.NAME}

# A span that has been found waits in the text as one private-use character.
_FIRST_MARKER = 0xF0000
_MARKERS = "\U000f0000-\U000fffff"
_WORD = r"[^\W_]+(?:(?:[-&]|'(?![sS]\b))[^\W_]+)*"
_TOKEN = re.compile(
    r"(?:[A-Za-z]\.){2,}|(?:Mrs?|Ms|Dr|St|Prof|Inc|Ltd|Co|Corp|Jr|Mt|vs)\."
    r"|(?:etc|[A-Z]|No)\.(?=[,)]| \S)"
    rf"|{_WORD}|(?<=\S)'[sS]\b|(?<=[{_MARKERS}])-{_WORD}|\.\.\.+|\S"
)
_OPENING = re.compile(r"""(?:(?<=[\s(\[—“])|^)["'”](?=\S)""")
_CLOSING = re.compile(r""""|(?<=[^\ss])'(?!\w)|(?<=[\w.,!?])“(?!\w)""")
_DASH = re.compile(r"(?<= )[-–](?= )|(?<=[\w ])--(?=[\w ])")
_PLAIN_FORMS = str.maketrans({"’": "'", "‘": "'", "…": "...", "。": ".", "、": ",", "\xa0": " "})
_ORDINARY = frozenset((*tokens.ENGLISH_MARKS.values(), "'", "'s", "'S"))


def _read_number(found: re.Match[str]) -> tuple[str, str] | None:
    """A number's class and value, as `text.quantities` gives them."""
    kind = found.lastgroup
    if kind == "date":
        day = found["early"] or found["late"]
        if found[0] == "May" and not found.string.endswith((" in ", " of "), 0, found.start()):
            return None
        number = int(day.rstrip("stndrh")) if day else None
        value = date_value(found["year"], _MONTH_NUMBERS[found["month"][:3]], number)
        return tokens.DATE if day else tokens.MONTH, value
    if kind == "decade":
        return tokens.DECADE, found[0].replace("'", "")[-3:]
    if kind == "time":
        return tokens.TIME, f"{int(found['hour']) % 12}:{int((found['minute'] or ':0')[1:])}"
    if kind == "ordinal":
        return tokens.ORDINAL, found["rank"]
    if kind == "written":
        return tokens.NUMBER, found[0]
    value = plain(Decimal(found["digits"].replace(",", "")) * SCALES.get(found["scale"], 1))
    if found["share"]:
        return tokens.SHARE, f"{value}%"
    return tokens.MONEY if found["sign"] or found["unit"] else number_class(found[0]), value


def _find_literal(text: str, literal: str) -> int:
    """Where `literal` stands in `text` as a whole word, in any case, or -1."""
    folded = text.lower()
    wanted = literal.lower()
    if len(folded) != len(text) or len(wanted) != len(literal):
        folded = text
        wanted = literal
    bounded = wanted == "-"
    start = folded.find(wanted)
    while start >= 0:
        before, after = folded[start - 1 : start], folded[start + len(wanted) :][:1]
        cuts_left = (before.isalnum() or before == "_") and (bounded or wanted[0].isalnum())
        cuts_right = (after.isalnum() or after == "_") and wanted[-1].isalnum()
        if not cuts_left and not cuts_right:
            break
        start = folded.find(wanted, start + 1)
    return start


def _forms(token: Token) -> list[str]:
    """How the English may write a token that is to be found by its words, not by its value."""
    literal = token.literal or ""
    if token.word not in tokens.CLASSES:
        return []
    if token.kind != TokenKind.NUMBER or token.word == tokens.NAME:
        return [literal, f"{literal}s", literal.replace(". ", " ")]
    for bound, others in _BOUNDS.items():
        if literal.startswith(bound):
            return [each + literal.removeprefix(bound) for each in (bound, *others)]
    return [literal] if token.word == tokens.NUMBER and " " in literal else []


class _Spans(list[tuple[str, str, int]]):
    """Each span found in a line: its class, its value, and its partner in the Chinese."""

    def marker(self, word: str, value: str = "", partner: int = UNPAIRED) -> str:
        self.append((word, value, partner))
        return chr(_FIRST_MARKER + len(self) - 1)

    def span_marker(self, found: re.Match[str]) -> str:
        return self.marker(_SPAN_CLASSES[found.lastgroup or ""])

    def number_marker(self, found: re.Match[str]) -> str:
        reading = _read_number(found)
        return self.marker(*reading) if reading else found[0]


def tokenize(line: str, source: Sequence[Token] = ()) -> tuple[list[str], list[int]]:
    """Cased tokens, and for each token of `source` the place of its partner among them."""
    text = line
    spans = _Spans()
    if not text.isascii():
        text = re.sub(f"[{_MARKERS}]", " ", narrow(fold_width(text)).translate(_PLAIN_FORMS))
    forms = {place: each for place, token in enumerate(source) if (each := _forms(token))}
    for place in sorted(forms, key=lambda place: -len(forms[place][0])):
        for form in forms[place]:
            if (start := _find_literal(text, form)) >= 0:
                marker = spans.marker(source[place].word, partner=place)
                text = text[:start] + marker + text[start + len(form) :]
                break
    if _MAY_HOLD_SPAN.search(text):
        text = _SPAN.sub(spans.span_marker, text)
    text = _NUMBER.sub(spans.number_marker, text)
    if '"' in text or "'" in text or not line.isascii():
        text = _CLOSING.sub("”", _OPENING.sub("“", text))
    words: list[str] = _TOKEN.findall(_DASH.sub("—", text) if "-" in text or "–" in text else text)

    partners = [UNPAIRED] * len(source)
    found = {partner for _, _, partner in spans}
    waiting: dict[str, list[int]] = {}
    for place, token in enumerate(source):
        # Paired by value alone, a bound would be learnt a second time as a word beside the class.
        bounded = (token.literal or "").startswith(tuple(_BOUNDS))
        if token.value and token.kind == TokenKind.NUMBER and not bounded and place not in found:
            waiting.setdefault(token.value, []).append(place)
    for position, word in enumerate(words):
        if word.isalpha() or word in _ORDINARY:
            continue
        if ord(word[0]) >= _FIRST_MARKER:
            words[position], value, partner = spans[ord(word) - _FIRST_MARKER]
            partner = waiting[value].pop(0) if waiting.get(value) else partner
            if partner != UNPAIRED:
                words[position] = source[partner].word
                partners[partner] = position
        elif word[0] == "." or (len(word) == 1 and not word.isalnum()):
            words[position] = "..." if word[0] == "." else tokens.SYMBOL
    if any(waiting.values()):
        for position, word in enumerate(words):
            if places := waiting.get(_SPELT.get(word.lower(), "")):
                partner = places.pop(0)
                words[position] = source[partner].word
                partners[partner] = position
    return words, partners
