"""The codes by which files and pages name Chinese and English."""

import re

CHINESE_CODE = re.compile(r"(?i)(zh|zho|chi|cmn|zt)([-_][^\W_]+)*")
ENGLISH_CODE = re.compile(r"(?i)(en|eng)([-_][^\W_]+)*")


def is_chinese(code: str | None) -> bool:
    return bool(code and CHINESE_CODE.fullmatch(code))


def is_english(code: str | None) -> bool:
    return bool(code and ENGLISH_CODE.fullmatch(code))
