"""What a name looks like in Chinese, and how it is romanised."""

import re

lazy from pypinyin import lazy_pinyin  # slow to import, and most sentences need none

_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余杜叶程魏苏吕丁卢姚沈钟姜"
    "崔谭陆范汪廖石金韦贾夏傅邹孟熊秦邱江尹薛闫阎段雷侯龙史陶黎贺顾毛郝龚邵钱严覃武戴莫孔汤温康施牛樊葛邢齐易"
    "乔伍庞颜倪庄聂章鲁岳翟殷詹申耿兰焦俞柳甘祝宁符舒阮柯纪梅童凌毕季裴霍涂苗谷盛曲翁冉骆蓝游辛靳柴蒙鲍华喻祁"
    "蒲滕屈饶牟艾穆卓古吉缪项芦麦褚娄窦戚岑景宫费卜冷晏席卫柏宗瞿桂佟臧闵苟邬卞姬仇栾隋刁沙荣巫寇桑郎甄丛仲虞"
    "敖巩佘池麻苑迟邝萧赖洪习"
)
COMPOUND_SURNAMES = frozenset(
    "欧阳 司马 诸葛 上官 司徒 皇甫 尉迟 公孙 慕容 令狐 夏侯 端木 宇文 长孙 南宫 轩辕 申屠".split()
)
# Surnames that are not read as the character usually is.
_READINGS = {
    "曾": "zeng",
    "仇": "qiu",
    "翟": "zhai",
    "缪": "miao",
    "单": "shan",
    "解": "xie",
    "查": "zha",
    "区": "ou",
    "朴": "piao",
    "尉迟": "yuchi",
    "长孙": "zhangsun",
}
# The characters that spell foreign names by sound.
_SOUNDS = frozenset(
    "阿埃艾爱安昂奥澳巴芭拜班邦保堡鲍贝本比彼毕宾波伯勃博卜布查察茨达戴黛丹道德登邓迪狄蒂丁杜敦顿多厄恩尔法凡范"
    "菲费芬丰冯佛夫弗福富盖甘冈戈哥格根贡古圭哈海罕汉翰豪赫黑亨洪胡华怀惠霍基吉季加伽贾杰捷金津喀卡凯坎康考柯科"
    "克肯孔库夸奎昆拉腊莱赖兰朗劳勒雷蕾黎里理利莉丽列烈林琳隆卢鲁路露伦罗洛萝马玛迈麦曼芒梅门蒙孟米密姆莫默墨穆"
    "慕拿那纳娜乃奈南内嫩尼妮涅宁纽努诺欧帕派潘庞培佩彭皮珀泼普浦齐奇契恰乔切钦琴丘琼冉热日荣茹瑞若撒萨塞赛桑瑟"
    "森沙莎珊尚绍舍申圣施什史士舒丝司斯松苏索塔泰坦汤唐陶特滕提廷图土托陀瓦万旺威韦维魏温文翁沃乌伍武西希锡夏肖"
    "谢辛欣兴休修逊雅亚延扬耶叶伊依因英尤约泽扎詹珍芝朱卓兹祖佐娅娃曾"
)
_NEVER_IN_A_NAME = re.compile(
    "[的了是在不没未无别和与及或也都就把被说称等们我你他她它这有将对从到个吗呢吧啊已还又很会要让给]"
)


def is_surname(word: str) -> bool:
    """Whether a word is a common Chinese surname."""
    return word in _SURNAMES or word in COMPOUND_SURNAMES


def surname_of(word: str) -> str:
    """That of a word which has the form of a Chinese person's name; or else nothing."""
    surname = word[:2] if word[:2] in COMPOUND_SURNAMES else word[0] if word[0] in _SURNAMES else ""
    return surname if 1 <= len(word) - len(surname) <= 2 else ""


def spells_sounds(word: str) -> bool:
    """Whether a word has only characters that spell foreign names."""
    return _SOUNDS.issuperset(word)


def is_foreign(word: str) -> bool:
    """Whether a word has the form of a foreign name."""
    return len(word) > 1 and spells_sounds(word)


def looks_like_name(word: str) -> bool:
    """Whether a word has the form of a foreign name or a Chinese person's."""
    return is_foreign(word) or bool(surname_of(word) and not _NEVER_IN_A_NAME.search(word))


def may_be_name(word: str) -> bool:
    """Whether a word has no character that rules a name out."""
    return not _NEVER_IN_A_NAME.search(word)


def syllables(word: str) -> list[str]:
    """A word's pinyin, with no tones."""
    return lazy_pinyin(word)


def _pinyin(word: str) -> str:
    spelling = "".join(
        f"'{syllable}" if place and syllable[0] in "aeo" else syllable
        for place, syllable in enumerate(syllables(word))
    )
    return spelling.replace("v", "u")


def romanise_surname(surname: str) -> str:
    """Pinyin, by the reading that the surname has."""
    return (_READINGS.get(surname) or _pinyin(surname)).capitalize()


def romanise(word: str, personal: bool) -> str:
    """Pinyin; a Chinese person's name as surname and given name. Characters with none stay."""
    surname = surname_of(word) if personal else ""
    parts = [romanise_surname(surname), _pinyin(word[len(surname) :]).capitalize()]
    return " ".join(filter(None, parts))
