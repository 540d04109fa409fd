"""English that may be obscene only where the Chinese is. Each pattern is for one word."""

import re
from collections.abc import Iterable

OBSCENE = re.compile(
    r"fuck|shit|cunt|bitch|asshole|damn|whore|slut|nigg|faggot|klux"
    r"|^(?:bastards?|ass|arse|cocks?ucker|dickhead|piss(?:ed|ing)?|crap(?:py)?|wtf|klan)$"
)
CHINESE_OBSCENE = re.compile(
    "[他她你]妈的|^[他她]妈$|^妈的|^[我卧]?[操草艹靠]$|操你|肏|屎|屌|屄|婊|狗屁|该死|[混王]八?蛋|傻逼|贱人|杂种|狗娘"
)


def unsupported(chinese: Iterable[str], english: Iterable[str]) -> list[str]:
    """The obscene words of some English, unless its Chinese has one too."""
    found = list(filter(OBSCENE.search, english))
    return [] if found and any(map(CHINESE_OBSCENE.search, chinese)) else found
