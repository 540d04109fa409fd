"""Full-width and Traditional forms to plain ones. Every character keeps its offset."""

import re
import unicodedata
from functools import cache
from typing import Any

lazy import opencc

from tiaoxu.text.tokens import HAN

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# These end a URL or an identifier in Chinese text, so they stay wide while those are looked for.
WIDE_MARKS = "，；：！？（）"
_WIDTH = {code: narrow for code, narrow in _NARROW.items() if chr(code) not in WIDE_MARKS}
_WIDTH |= str.maketrans("\u3000￥￡", " ¥£")
_NEEDS_FOLDING = re.compile(f"[{re.escape(''.join(map(chr, _WIDTH)))}]")
_WIDE_INSIDE = re.compile(
    "(?<=[０-９])，(?=[０-９]{3})|(?<=[０-９ａ-ｚＡ-Ｚ])[：？](?=[０-９ａ-ｚ／＼])"
)

_HAN_RUN = re.compile(f"[{HAN}]{{1,200}}")
# Text copied from a PDF has radicals in place of the characters that look the same. Unicode's
# normalisation mends the Kangxi ones; these are from its list of equivalent ideographs.
_RADICALS = str.maketrans(
    "⺁⺄⺈⺊⺌⺍⺎⺒⺓⺗⺜⺝⺠⺧⺩⺫⺬⺶⺻⺼⻁⻄⻅⻆⻉⻋⻏⻑⻓⻔⻗⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲",
    "厂乙刀卜小小兀巳幺心日月民牛王目示羊聿肉虎西见角贝车邑长长门雨青韦页风飞食马骨鬼鱼鸟卤麦黄黾齐齐齿齿龙龙龟龟",
)
LOOKALIKES = re.compile("[\u2e80-\u2fdf\uf900-\ufaff\U0002f800-\U0002fa1f]+")
# Taiwan writes 著 for both 著 and 着, so the word decides which one it is, in either script.
_ZHU = re.compile("(?<=[显名土原巨专卓昭编论合所拙译遗])着|着(?=[名作称述者])")


def fold_width(text: str) -> str:
    """Full-width characters to plain ones, except the `WIDE_MARKS`."""
    if not _NEEDS_FOLDING.search(text):
        return text
    return _WIDE_INSIDE.sub(lambda mark: mark[0].translate(_NARROW), text).translate(_WIDTH)


def narrow(text: str) -> str:
    """All full-width ASCII to plain, marks included."""
    return text.translate(_NARROW)


@cache
def _converter() -> Any:
    return opencc.OpenCC("t2s")


def _simplify_run(run: re.Match[str]) -> str:
    simple: str = _converter().convert(run[0])
    return simple if len(simple) == len(run[0]) else run[0]


def _ordinary(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", run[0].translate(_RADICALS))


def simplify(text: str) -> str:
    """Traditional characters, and radicals that stand for characters, to simplified ones."""
    text = LOOKALIKES.sub(_ordinary, text)
    simple = _HAN_RUN.sub(_simplify_run, text).replace("著", "着").replace("妳", "你")
    return _ZHU.sub("著", simple) if "着" in simple else simple


def fold(text: str) -> str:
    """Equal for texts that differ only in script or width."""
    return narrow(simplify(fold_width(text)))
