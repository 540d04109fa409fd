"""Finds the spans that must come through byte for byte.

Every pattern either has a bounded length or consumes all that it scans, so the time is linear.
"""

import re
from collections.abc import Iterator

from tiaoxu.text.folding import WIDE_MARKS
from tiaoxu.text.tokens import HAN, LINK, NAME, NUMBER, SLOT, SYMBOL, WALL, Token, TokenKind

# Stand-ins for markup that was taken out of the text: one moves like a name, the other stays put.
OBJECT = "\ufffc"
ANCHOR = "\ufff9"

_LETTER = rf"[^\W{HAN}]"
_URL_CHAR = rf"(?:{_LETTER}|[-.~:/?#@!$&*+,;=%|^]|'(?=\w)|\([!-'*-~]{{0,200}}\)|\[[\w:]{{0,64}}\])"
# Chinese after a URL is the sentence going on, unless the URL's own syntax says otherwise.
_URL_HAN = rf"(?<=[/_=#-])[{HAN}]{{1,32}}+(?=[/&]|[._?#-][A-Za-z0-9])"
_URL_LAST_HAN = rf"(?:(?<=[=#])|(?<=/wiki/)|(?<=/item/))[{HAN}]{{1,32}}+"
_URL = (
    r"(?:[A-Za-z][A-Za-z0-9+]{1,15}://|www\.(?=\w)|mailto:)"
    rf"(?:{_URL_CHAR}|{_URL_HAN})+(?<![.,;:!?*])(?:{_URL_LAST_HAN})?"
)
_EMAIL = r"[A-Za-z0-9][A-Za-z0-9._%+'-]{0,63}+@[A-Za-z0-9-]{1,63}+(?:\.[A-Za-z0-9-]{1,63}+)++"
_PATH_PART = (
    rf"(?:[{HAN}][\w-]{{0,16}}+(?=[/\\]|\.[A-Za-z])"
    rf"|[A-Z][A-Za-z]{{0,16}}(?: [A-Z(][A-Za-z0-9)]{{0,16}}){{1,3}}(?=\\))?"
    rf"(?:{_LETTER}|[*~$%@+-]|\.{{1,2}}(?={_LETTER}|[/\\*]))*+"
)
_PATH = (
    r"(?:[A-Za-z]:(?=[\\/])|~(?=/)|\.\.?(?=[/\\])|\\(?=\\\w)|(?<![0-9/%})\]])(?=/[A-Za-z_.]))"
    rf"(?:[/\\]{_PATH_PART})++"
)
# With no root to show where it starts, a path that holds Chinese needs a folder and an extension.
_HAN_PART = rf"[{HAN}]{{1,16}}+(?:[-_0-9][A-Za-z0-9_-]{{0,16}}+)?"
_RELATIVE_PATH = (
    rf"(?:[A-Za-z_][A-Za-z0-9_.-]{{0,40}}+[/\\]){{1,8}}+{_HAN_PART}"
    rf"(?:[/\\](?:{_HAN_PART}|[A-Za-z0-9_-]{{1,40}}+)){{0,8}}+(?:\.[A-Za-z][A-Za-z0-9]{{0,7}}+)++"
)
LINK_PATTERN = f"{_URL}|{_EMAIL}|{_PATH}|{_RELATIVE_PATH}"

# As in Pandoc, a formula's dollar signs touch it, which tells it from two prices.
_MATHS = rf"(?:\\(?:text|mathrm|mbox)\{{[^{{}}]{{1,40}}+\}}|[^${HAN}，。；])"
_FORMULA = (
    rf"\$\$[^$]{{1,500}}+\$\$|\$(?![\s{{]){_MATHS}{{1,200}}+(?<![\s/:,-])\$(?![A-Za-z0-9_{{(])"
    r"|\\\(.{1,200}?\\\)|\\\[.{1,500}?\\\]"
    rf"|\\[A-Za-z]{{2,20}}+(?:\{{[^{{}}{HAN}]{{0,100}}+\}}){{1,3}}+"
)

PRINTF = (
    r"%(?:\d{1,2}\$|\(\w{1,64}\))?(?:[-+#0']|,(?=[\d.]*+[df](?![a-z]))){0,3}"
    r"(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?"
    r"(?:hh?|ll?|[Lzjt])?[A-Za-z@]"
)
SLOT_PATTERN = "|".join(
    [
        r"\{\{\{?[^{}]{0,200}+\}\}\}?",
        r"\{%[^%]{0,200}+%\}",
        rf"[$%#]?\{{(?:[^{{}}{HAN}]|\{{\w{{0,32}}\}}){{0,200}}+\}}",
        r"[$%#]?\{[\w.]{1,32}+(?:[:!,][^{}]{1,64}+)?\}",
        r"%[A-Z_][A-Z0-9_]{1,63}+%?",
        r"%[-+#0-9.$]{0,8}+<PRI\w{1,12}+>",  # gettext's name for a C99 format
        PRINTF,
        r"%\d{1,2}(?!\d)",
        r"\$t\((?:[^()]|\([^()]{0,64}+\)){1,200}+\)",  # i18next's nesting
        r"@(?:\.[a-z]{1,16}+)?:(?:[A-Za-z_][A-Za-z0-9_-]*+(?:\.[A-Za-z0-9_-]++)*+"  # vue-i18n
        r"|[({][^(){}]{1,100}+[)}])",
        r"<\d{1,3} ?/>",
        r"\$[A-Za-z_][A-Za-z0-9_]*+",
        r"\$\([\w.]{1,64}+\)",
        r"\[[!-Z\\^-~]{1,64}+\]",
    ]
)
TAG_PATTERN = (
    r"</?[A-Za-z][A-Za-z0-9_:.-]{0,64}+(?:[\s/][^<>]{0,2000}+)?>"
    r"|</?\d{1,3}>|<!--[^<>]{0,2000}+>|\\[nrt](?![a-z]{2})"
)
_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_PICTURE = "\u2600-\u27bf\u2b00-\u2bff\u231a-\u23ff\U0001f000-\U0001faff"
_EMOJI = (
    f"[0-9#*]\ufe0f?\u20e3|(?:[{_PICTURE}]|.\ufe0f)"
    f"[{_PICTURE}\ufe0e\ufe0f\u200d\u2190-\u21aa\U000e0020-\U000e007f]*+"
)
_EMOTICON = (
    r"(?<![A-Za-z0-9])(?:[:;=]['-]?(?:\)+|[DPpO3](?![A-Za-z0-9]))|:['-]?\(+(?!\w)|:-[/|*]|</?3(?!\d))"
    r"|:[a-z][a-z0-9_]{1,30}:(?!\w)"
    r"|[(（](?![^()（）]{0,16}[A-Za-z]{2})"  # (max_len) is no face
    rf"(?=[^()（）]{{0,16}}[\^_°´`ω▽□＾≧≦・∀╥￣◕•‿Д⊙])[^()（）{HAN}]{{1,16}}+[)）]"
)
_CALL = rf"\([^(){HAN}{WIDE_MARKS}]{{0,120}}+\)"
_WORD = (
    rf"(?:[A-Za-z]\.){{2,8}}+(?!{_LETTER})"
    rf"|(?:(?<![.\w])\.(?=[A-Za-z])|(?<=[{HAN}])\.(?=[a-z]))?{_LETTER}++"
    rf"(?:(?:[-.'’/:]|::|(?<=\d)~(?=\d)|(?<=\d),(?=\d{{3}}(?!\d))){_LETTER}++|(?<=[A-Za-z_]){_CALL})*+"
)
_QUOTED = rf"``[^`]{{1,200}}+``|`[^`]{{1,200}}+`|'[^'\s{HAN}]{{1,64}}+'"
_MARKS = rf",;:!?.()\[\]\"'{WIDE_MARKS}。、“”‘’「」『』《》〈〉【】〔〕…—―·•・‧｡､"
_SPAN = re.compile(
    rf"(?=[^{HAN}\s，。、])(?:(?P<link>{LINK_PATTERN})|(?P<formula>{_FORMULA})"
    rf"|(?P<slot>{SLOT_PATTERN})|(?P<tag>{TAG_PATTERN}|{ANCHOR})"
    rf"|(?P<picture>{_EMOJI}|{_EMOTICON})|(?P<name>{_ENTITY}|{_QUOTED}|{OBJECT})|(?P<word>{_WORD})"
    rf"|(?P<symbol>%%|[!?]{{2,}}+|::++|\.{{4,}}+|!=|:=|(?<=[A-Za-z0-9}}])[:.](?=[%{{$])"
    rf"|(?<= )[·•](?=[\s{ANCHOR}{OBJECT}]|\Z)|[^\w\s{_MARKS}]))"
)
_CLASSES = {"link": LINK, "slot": SLOT, "tag": WALL} | dict.fromkeys(
    ("formula", "name", "word"), NAME
)
_HAS_LETTER = re.compile(r"[^\W\d²³¹⁰-⁹]")
POSITIONAL = re.compile(
    rf"(?!%\d+\$|%\(|%[A-Z_]{{2}}|%[0-9A-F]{{2}})(?:{PRINTF}|%<PRI)|\{{(?:[:!][^{{}}]*)?\}}"
    r"|<#\d+!/>"  # a file's own markup that asks for the same
)
_SHARE_SIGN = re.compile(" ?[%‰]")
_PLACEHOLDER_AHEAD = re.compile(rf" ?(?:{PRINTF}(?![A-Za-z])|%[%{{\d])")


def find_spans(text: str, position: int, end: int) -> Iterator[Token]:
    """Protected spans, one symbol at a time. Digits alone are left to be read as numbers."""
    while found := _SPAN.search(text, position, end):
        start, position = found.span()
        group = found.lastgroup or ""
        literal = found[0]
        if group == "word" and not _HAS_LETTER.search(literal) and literal[0].isdecimal():
            if _SHARE_SIGN.match(text, position, end) and not _PLACEHOLDER_AHEAD.match(
                text, position
            ):
                position += 2 if text[position] == " " else 1
            continue
        yield Token(
            _CLASSES.get(group, SYMBOL), start, position, TokenKind.PROTECTED, literal, group
        )


def is_positional(token: Token) -> bool:
    """Whether a token holds a placeholder with no name or number, which is filled by its place."""
    return token.kind == TokenKind.PROTECTED and bool(
        token.word in (SLOT, LINK, NAME, NUMBER)
        and POSITIONAL.search((token.literal or "").replace("%%", ""))
    )
