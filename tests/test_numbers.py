import random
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
        ("三十多个", "30"),
        ("一百零一只", "101"),
        ("30多万美元", "over $300,000"),
        ("有 250 余万人", "over 2.5 million"),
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
        "数十万人",
        "万万不可",
        "一一列出",
    ],
)
def test_an_idiom_is_no_number(text):
    assert literals(text) == []
