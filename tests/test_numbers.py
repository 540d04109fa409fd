import itertools
import random
import re
from decimal import Decimal

import cn2an
import pytest

from tiaoxu.text.quantities import numerals
from tiaoxu.text.tokenizer import tokenize


def literals(text):
    return [token.literal for token in tokenize(text, "medium") if token.literal]


def test_numerals_written_by_cn2an_read_back():
    rng = random.Random(0)
    for _ in range(3000):
        digits = rng.choices("0000123456789", k=rng.randint(1, 13))
        value = int("".join(digits))
        assert numerals.parse(cn2an.an2cn(value)) == value, value


def test_a_list_of_amounts_is_not_one_amount():
    assert literals("分别是3万 5万8万") == ["30,000", "50,000", "80,000"]


def test_a_quantity_keeps_its_value_in_english():
    rng = random.Random(1)
    for _ in range(500):
        written, (unit, scale) = (
            f"{rng.randint(1, 9999)}.{rng.randint(0, 999)}",
            rng.choice(
                [("万", 10**4), ("亿", 10**8), ("万亿", 10**12), ("千万", 10**7), ("百万", 10**6)]
            ),
        )
        (english,) = literals(f"产量是{written}{unit}吨")
        digits, _, name = english.partition(" ")
        assert (
            Decimal(digits.replace(",", "")) * numerals.SCALES.get(name, 1)
            == Decimal(written) * scale
        )


UNITS = {
    "元": "{} yuan",
    "美元": "${}",
    "日元": "{} yen",
    "斤": "{} jin",
    "亩": "{} mu",
    "吨": "{}",
}


def test_each_part_of_a_generated_quantity_comes_through():
    rng = random.Random(2)
    for _ in range(2000):
        count = rng.randint(2, 999) * 10
        scale, size = rng.choice([("", 1), ("万", 10**4), ("亿", 10**8)])
        digits = rng.choice([str(count), cn2an.an2cn(count)])
        unit, form = rng.choice([*UNITS.items()])
        before, after, bound = rng.choice(
            [
                ("", "", ""),
                ("不到", "", "less than "),
                ("不足", "", "less than "),
                ("", "多", "more than "),
            ]
        )
        sign, english_sign = rng.choice([("", ""), ("负", "-"), ("正负", "±")])
        text = f"总共是{before}{sign}{digits}{after}{scale}{unit}。"
        (english,) = literals(text)
        shape = re.escape(bound + english_sign + form).replace(
            r"\{\}", r"([\d,.]+)(?: (\w+illion))?"
        )
        found = re.fullmatch(shape, english)
        assert found, text
        value = Decimal(found[1].replace(",", "")) * numerals.SCALES.get(found[2], 1)
        assert value == count * size, text


def test_each_generated_price_comes_through():
    rng = random.Random(3)
    for _ in range(500):
        yuan, tenths, cents = rng.randint(1, 999), rng.randint(0, 9), rng.randint(1, 9)
        write = rng.choice([str, cn2an.an2cn])
        whole, dime = rng.choice(["块毛", "元角"])
        change = f"{write(tenths)}{dime}" if tenths else "零"
        text = f"一共{write(yuan)}{whole}{change}{write(cents)}分。"
        assert literals(text) == [f"{yuan}.{tenths}{cents} yuan"], text


def test_each_generated_time_comes_through():
    for hour, minute in itertools.product(range(1, 12), range(1, 60)):
        spoken = "零" * (minute < 10) + cn2an.an2cn(minute)
        for text in (
            f"下午{cn2an.an2cn(hour)}点{spoken}分",
            f"下午{hour}点{minute}分",
            f"下午{hour + 1}点差{60 - minute}分",
        ):
            assert literals(f"{text}出发") == [f"{hour}:{minute:02} p.m."], text


def test_each_generated_share_comes_through():
    for tenths, rest in itertools.product(range(1, 10), repeat=2):
        first, second = map(cn2an.an2cn, (tenths, rest))
        assert literals(f"占{first}成{second}。") == [f"{tenths}{rest}%"]
        assert literals(f"打{first}{second}折") == [f"{100 - 10 * tenths - rest}% off"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("有两万零五人", "20,005"),
        ("一万二", "12,000"),
        ("1万5", "15,000"),
        ("1亿2000万", "120 million"),
        ("3万5千人", "35,000"),
        ("十二点五万", "125,000"),
        ("长三点五米", "3.5"),
        ("三十多个", "more than 30"),
        ("一百零一只", "101"),
        ("30多万美元", "more than $300,000"),
        ("有 250 余万人", "more than 2.5 million"),
        ("共 1 亿 2000 万人", "120 million"),
        ("3.5亿元", "350 million yuan"),
        ("新台币三万元", "NT$30,000"),
        ("一欧元", "1 euro"),
        ("$5万", "$50,000"),
        ("利润-5万", "-50,000"),
        ("3至5万人", "30,000 to 50,000"),
        ("3~5万人", "30,000 to 50,000"),
        ("5000至1万人", "5000 to 10,000"),
        ("100万一年", "1 million"),
        ("5千克", "5"),
        ("3个百分点", "3"),
        ("三四天", "three or four"),
        ("二三十人", "20 or 30"),
        ("百分之十二点五", "12.5%"),
        ("百分之百", "100%"),
        ("百分百", "100%"),
        ("千分之三", "3‰"),
        ("增长５０％", "50%"),
        ("三分之二", "two-thirds"),
        ("十二分之五", "5/12"),
        ("涨了三成", "30%"),
        ("打八折", "20% off"),
        ("享受8.5折", "15% off"),
        ("第二十一届", "21st"),
        ("第112名", "112th"),
        ("第十一条", "11"),
        ("二十一世纪", "21st"),
        ("20世纪80年代", "1980s"),
        ("二〇一九年", "2019"),
        ("2019 年 3 月 5 日", "March 5, 2019"),
        ("十二月二十五号", "December 25"),
        ("2019年3月", "March 2019"),
        ("他26日表示", "the 26th"),
        ("13月", "13"),
        ("下午3点半", "3:30 p.m."),
        ("晚上十二点", "12 a.m."),
        ("三点十五分", "3:15"),
        ("10:05开始", "10:05"),
        ("比分是3:2", "3:2"),
        ("编号007315", "007315"),
        ("2019-03-05", "2019-03-05"),
        ("1" * 50, "1" * 50),
        ("数十万人", "hundreds of thousands of"),
        ("几千万美元", "tens of millions of dollars"),
        ("二十几万", "more than 200,000"),
        ("三五千元", "3,000 to 5,000 yuan"),
        ("一百来人", "about 100"),
        ("上千人", "more than 1,000"),
        ("超过30多个", "30"),
        ("花了不到两天", "less than two"),
        ("找不到3个文件", "3"),
        ("三年多", "more than three years"),
        ("两个半月", "two and a half"),
        ("两岁半", "two and a half years old"),
        ("单位：亿元", "100 million yuan"),
        ("港币300元", "HK$300"),
        ("五毛钱", "0.50 yuan"),
        ("卖三块", "3 yuan"),
        ("九块九而已", "9.90 yuan"),
        ("20块一双", "20 yuan"),
        ("有300多种语言", "more than 300"),
        ("有三十多种语言", "more than 30"),
        ("20里外", "20 li"),
        ("下午4点多", "just after 4 p.m."),
        ("日期为5月", "May"),
        ("至5月中旬", "mid-May"),
        ("2020年三月下旬", "late March 2020"),
        ("7亿余额宝用户", "700 million"),
        ("3万余款应用", "more than 30,000"),
        ("一元/二元运算符", "/"),  # and no price
        ("八毛。", "0.80 yuan"),
        ("三两黄金", "three liang"),
        ("用电300度", "300 kWh"),
        ("水温30度", "30"),
        ("不足三成", "30%"),
        ("停业3日", "3 days"),
        ("半斤", "half a jin"),
        ("三斤二两", "three jin 2 liang"),
        ("5万亩", "50,000 mu"),
        ("55寸电视", "55-inch"),
        ("30度电", "30 kWh of electricity"),
        ("百分之三至五", "3% to 5%"),
        ("负百分之五", "-5%"),
        ("零下五度", "-5"),
        ("七八成", "70% to 80%"),
        ("两成半", "25%"),
        ("打10折", "full price"),
        ("三到五折", "50% to 70% off"),
        ("翻了两番", "quadrupled"),
        ("翻三番", "rose 8-fold"),
        ("增长了两倍", "200%"),
        ("差一刻一点", "12:45"),
        ("今晚8点", "8 p.m."),
        ("半夜两点", "2 a.m."),
        ("考了八点五分", "8.5"),
        ("2点75亿", "275 million"),
        ("历时5日", "5 days"),
        ("休息了1日", "1 day"),
        ("民國108年3月4日", "March 4, 2019"),
        ("民国元年", "1912"),
        ("七八月份", "July and August"),
        ("前年", "the year before last"),
        ("打幺幺九", "119"),
        ("拨打一一九", "119"),
        ("第 12 页", "page 12"),
        ("第3-5页", "pages 3-5"),
        ("二号线", "Line 2"),
        ("每周三次", "three"),
        ("{n}万元", "{n} × 10,000 yuan"),
        ("%d 亿人", "%d × 100 million"),
    ],
)
def test_number(text, expected):
    assert literals(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "千万别去",
        "万一下雨",
        "十分重要",
        "一五一十",
        "乱七八糟",
        "三心二意",
        "统一时间",
        "一点儿",
        "百分比",
        "一个半导体",
        "三块蛋糕",
        "三元催化",
        "早一点来",
        "每周五天气好",
        "目前年龄",
        "成千上万",
        "万万不可",
        "一一列出",
    ],
)
def test_an_idiom_is_no_number(text):
    assert literals(text) == []


@pytest.mark.parametrize(
    ("text", "literals"),
    [
        ("11 点刚过", ["11 o'clock"]),
        ("请在5点前提交", ["5 o'clock"]),
        ("涨了5点", ["5"]),
        ("方案一比方案二好", ["1", "2"]),
        ("现阶段三大任务", []),
        ("这些方法一样", []),
        ("三季度利润", ["third quarter"]),
        ("前三季度利润", []),
        ("很多90后喜欢它", ["post-90s"]),
        ("输入90后回车", ["90"]),
        ("他15号去北京", ["the 15th"]),
        ("上世纪八十年代", ["1980s"]),
    ],
)
def test_the_words_around_a_numeral_settle_its_reading(text, literals):
    assert [token.literal for token in tokenize(text, "medium") if token.literal] == literals
