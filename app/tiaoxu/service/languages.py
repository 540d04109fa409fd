"""The languages of LibreTranslate's protocol, and telling them apart by script."""

import re

lazy import lemminflect

from tiaoxu.text.english import is_content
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
# The dictionary has only words that inflect.
_NOT_LISTED = frozenset("he she him not no yes hello how why because s t".split())


def _is_english(word: str) -> bool:
    word = word.lower()
    return not is_content(word) or word in _NOT_LISTED or bool(lemminflect.getAllLemmas(word))


def detect(text: str) -> dict[str, str | float]:
    """The confidence is the share of the text, in percent: Chinese characters, or English words."""
    sample = text.strip()[:_SAMPLE]
    han = "".join(_HAN.findall(sample))
    units = len(han) + len(_OTHER_WORD.findall(sample)) + len(_KANA_OR_HANGUL.findall(sample))
    language = "en" if not han else "zh-Hans" if simplify(han) == han else "zh-Hant"
    share = (len(han) or sum(map(_is_english, _OTHER_WORD.findall(sample)))) / max(units, 1)
    return {"language": language, "confidence": round(100 * min(share, 1.0), 1)}
