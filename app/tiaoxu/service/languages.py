"""The languages of LibreTranslate's protocol, and telling them apart by script."""

import re

from tiaoxu.text.folding import simplify
from tiaoxu.text.tokens import HAN

_NAMES = {
    "zh": "Chinese",
    "zh-Hans": "Chinese (Simplified)",
    "zh-Hant": "Chinese (Traditional)",
    "zt": "Chinese (Traditional)",
}
LANGUAGES = [{"code": code, "name": name, "targets": ["en"]} for code, name in _NAMES.items()]
LANGUAGES.append({"code": "en", "name": "English", "targets": []})

_SAMPLE = 200  # characters
_HAN = re.compile(f"[{HAN}]")
_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7af]")
_OTHER_WORD = re.compile(rf"[^\W\d_{HAN}]+")
_ASCII_WORD = re.compile("[A-Za-z]+")


def detect(text: str) -> dict[str, str | float]:
    """The confidence is the share of the text, in percent, that is in the language's script."""
    sample = text.strip()[:_SAMPLE]
    han = "".join(_HAN.findall(sample))
    units = len(han) + len(_OTHER_WORD.findall(sample)) + len(_KANA_OR_HANGUL.findall(sample))
    language = "en" if not han else "zh" if simplify(han) == han else "zt"
    share = (len(han) or len(_ASCII_WORD.findall(sample))) / max(units, 1)
    return {"language": language, "confidence": round(100 * min(share, 1.0), 1)}
