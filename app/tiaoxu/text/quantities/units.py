"""Currencies and units that are written together with their amounts. `{}` is the amount."""

YUAN = "{} yuan"
CURRENCIES = {
    name: form
    for names, form in {
        "人民币": YUAN,
        "美元 美金 美圆 美刀": "${}",
        "英镑": "£{}",
        "欧元": "{} euros",
        "日元 日圆 日币": "{} yen",
        "韩元 韩圆 韩币": "{} won",
        "港元 港币": "HK${}",
        "新台币 台币": "NT${}",
        "澳元 澳币": "A${}",
        "加元 加币": "C${}",
        "新加坡元 新币": "S${}",
        "新西兰元 纽币": "NZ${}",
        "澳门元 澳门币": "{} patacas",
        "瑞士法郎 瑞郎": "{} Swiss francs",
        "法郎": "{} francs",
        "卢布": "{} rubles",
        "卢比": "{} rupees",
        "比索": "{} pesos",
        "泰铢": "{} baht",
        "越南盾": "{} dong",
    }.items()
    for name in names.split()
}
# No English unit is the same size as these, so they keep their names.
CHINESE_UNITS = {
    "斤": "{} jin",
    "市斤": "{} jin",
    "亩": "{} mu",
    "华里": "{} li",
    "里": "{} li",
    "丈": "{} zhang",
    "尺": "{} chi",
    "寸": "{} cun",
    "度电": "{} kWh of electricity",
}
# Units that 半 or 多 can follow, as in 一天半 and 三年多. The amount's English then spans the unit.
SPANNED_UNITS = {
    "秒": "{} seconds",
    "分": "{} minutes",
    "分钟": "{} minutes",
    "小时": "{} hours",
    "个小时": "{} hours",
    "天": "{} days",
    "周": "{} weeks",
    "个星期": "{} weeks",
    "个月": "{} months",
    "年": "{} years",
    "岁": "{} years old",
    "米": "{} meters",
    "公里": "{} kilometers",
    "公斤": "{} kilograms",
    "吨": "{} tons",
    "倍": "{} times",
    "杯": "{} cups",
    "瓶": "{} bottles",
    "碗": "{} bowls",
    "勺": "{} spoonfuls",
    "片": "{} pieces",
    "页": "{} pages",
    "圈": "{} turns",
}
