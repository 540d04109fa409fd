import itertools
import random
from collections import Counter

import numpy as np
import pytest

from tiaoxu.grammar.vocabulary import SOURCE_RESERVED, TARGET_RESERVED, Numbering
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.training.data import alignment, english
from tiaoxu.training.data.corpus import Corpus, Genre
from tiaoxu.training.data.known_words import KnownWords
from tiaoxu.training.rules import filters
from tiaoxu.training.rules.scoring import COLUMNS, extract_table, index_corpus
from tiaoxu.util.arrays import frozen, offsets


def as_links(lists):
    flat = np.array([link for links in lists for link in sorted(links)], np.uint8).reshape(-1, 2)
    return alignment.Links(
        offsets(list(map(len, lists)), np.int64), flat[:, 0].copy(), flat[:, 1].copy()
    )


def as_corpus(pairs, partners=None, genres=None, weights=None):
    numberings, sides = (Numbering(SOURCE_RESERVED), Numbering(TARGET_RESERVED)), []
    for numbering, sentences in zip(numberings, list(zip(*pairs, strict=True))[:2], strict=True):
        words = [numbering[word] for sentence in sentences for word in sentence]
        sides.append(
            (frozen(words, np.int32), frozen(offsets(list(map(len, sentences)), np.int64)))
        )
    opens = [
        place == 0 or pair[0][place - 1] == "," for pair in pairs for place in range(len(pair[0]))
    ]
    partners = frozen(partners or [-1] * len(opens), np.int8)
    files = frozen(np.arange(len(pairs)) // 2, np.int32)
    genres = frozen(genres or [Genre.PROSE] * len(pairs), np.uint8)
    weights = frozen(weights or [1] * len(pairs), np.float32)
    corpus = Corpus(*sides[0], frozen(opens, np.uint8), partners, *sides[1], files, genres, weights)
    return corpus, tuple(map(list, numberings))


def extracted(folder, pairs, genres=None, weights=None, known=(), **options):
    """The features of each rule, by its two sides."""
    corpus, words = as_corpus(pairs, None, genres, weights)
    sides = (np.array([words[side].index(each[side]) for each in known], int) for side in (0, 1))
    base = KnownWords(*sides, np.ones(len(known)))
    links = as_links([links for *_, links in pairs])
    indexed = index_corpus(corpus, links, words, base)
    table = extract_table(corpus, *indexed, folder, **options)
    targets = np.split(table.symbols, table.first_symbol[1:-1])
    return {
        (
            " ".join(words[0][w] if w else "X" for w in source if w >= 0),
            " ".join(words[1][w] if w >= 0 else f"X{-w}" for w in target),
        ): dict(zip(COLUMNS, features, strict=True))
        for source, target, features in zip(table.sources(5), targets, table.features, strict=True)
    }


def chiang(source, target, links):
    """Each rule of a pair in which every word is linked, with the place of its first word."""
    phrases = []
    for i, j in itertools.combinations(range(len(source) + 1), 2):
        reached = [t for s, t in links if i <= s < j]
        a, b = min(reached), max(reached) + 1
        if (
            j - i <= 10
            and "," not in source[i : j - 1]
            and all(i <= s < j for s, t in links if a <= t < b)
        ):
            phrases.append((i, j, a, b))
    for i, j, a, b in phrases:
        inner = [p for p in phrases if i <= p[0] and p[1] <= j and p[:2] != (i, j)]
        two = [(p, q) for p in inner for q in inner if p[1] < q[0]]
        for holes in [(), *((p,) for p in inner), *two]:
            left, right = dict(enumerate(source[i:j], i)), dict(enumerate(target[a:b], a))
            for number, (k, m, c, d) in enumerate(holes, 1):
                left |= dict.fromkeys(range(k, m)) | {k: "X"}
                right |= dict.fromkeys(range(c, d)) | {c: f"X{number}"}
            anchor = min(place for place, word in left.items() if word not in (None, "X"))
            left, right = ([word for word in side.values() if word] for side in (left, right))
            if len(left) <= 5 and len(right) <= 9:
                yield " ".join(left), " ".join(right), anchor


def random_pair(rng):
    source = rng.choices([*"甲乙丙丁戊己庚辛壬癸子丑寅卯辰巳", ","], k=rng.randint(1, 13))
    order = sorted(range(len(source)), key=lambda place: place + rng.gauss(0, 1.0))
    origins = [place for place in order for _ in range(rng.choice([1, 1, 1, 2]))]
    return (
        source,
        [f"w{ord(source[place]) % 7}" for place in origins],
        [(s, t) for t, s in enumerate(origins)],
    )


@pytest.mark.parametrize(("seed", "capacity"), [(0, 1 << 16), (1, 1 << 16), (2, 64), (3, 2)])
def test_counts_equal_the_definition_in_any_amount_of_memory(tmp_path, seed, capacity):
    rng = random.Random(seed)
    pairs = [random_pair(rng) for _ in range(25)]
    counts = Counter(rule[:2] for pair in pairs for rule in set(chiang(*pair)))
    sources, targets = Counter(), Counter()
    for (source, target), count in counts.items():
        sources[source] += count
        targets[target] += count
    rules = extracted(tmp_path, pairs, capacity=capacity)
    assert rules.keys() == counts.keys()
    for (source, target), count in counts.items():
        features = rules[source, target]
        assert 1 / features["rarity"] == pytest.approx(count)
        assert np.exp(features["target_given_source"]) == pytest.approx(
            count / sources[source], rel=1e-4
        )
        assert np.exp(features["source_given_target"]) == pytest.approx(
            count / targets[target], rel=1e-4
        )
        assert features["swaps"] == ("X2" in target.partition("X1")[0] and "X1" in target)


def pair(source, target, links):
    return (
        source.split(),
        target.split(),
        [tuple(map(int, link.split("-"))) for link in links.split()],
    )


def test_unlinked_function_words_join_their_neighbours(tmp_path):
    rules = extracted(tmp_path, [pair("红 的 书 了", "the red book", "0-1 2-2")])
    assert {
        ("X 的 X", "X1 X2"),
        ("红", "the red"),
        ("书 了", "book"),
        ("红", "red"),
    } <= rules.keys()


def test_coherence_counts_the_occurrences_that_gave_no_rule(tmp_path):
    rules = extracted(
        tmp_path, [pair("甲 乙", "a b", "0-0 1-1"), pair("甲 乙 丙", "a c b", "0-0 1-2 2-1")]
    )
    assert np.exp(rules["甲 乙", "a b"]["coherence"]) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("source", "target", "links"),
    [
        ("不 同意", "agree", "0-0 1-0"),
        ("同意", "not agree", "0-0 0-1"),
        ("很 好", "fucking good", "0-0 1-1"),
        ("三 天", "two days", "0-0 1-1"),
        ("公里", "miles", "0-0"),
        ("数千年", "years", "0-0"),
        ("中", ",", "0-0"),
        ("同时 ,", ", while", "0-1 1-0"),
        ("好 ?", "good .", "0-0 1-1"),
        ("好 。", ". good", "0-1 1-0"),
        ("( 好", "good", "0-0 1-0"),
        ("好 ⟦number⟧ 吗", "good", "0-0 2-0"),
        ("好 吗", "good ⟦slot⟧ eh", "0-0 1-2"),
        ("红 老鼠 跑", "red runs", "0-0 2-1"),
    ],
)
def test_no_rule_loses_or_invents_what_matters(tmp_path, source, target, links):
    harmless = pair("同意 书", "agree book", "0-0 1-1")
    rules = extracted(tmp_path, [pair(source, target, links), *[harmless] * 20])
    assert ("同意 书", "agree book") in rules
    assert (source, target) not in rules


EVERYDAY = [
    *[pair("说", "said", "0-0")] * 600,
    *[pair("他", "him", "0-0")] * 600,
    *[pair("价格", "prices", "0-0")] * 600,
    *[pair("上涨", "rise", "0-0")] * 600,
]


@pytest.mark.parametrize(
    ("source", "target", "links", "kept"),
    [
        ("说", "said him", "0-0 0-1", False),
        ("说 价格", "said", "0-0 1-0", False),
        ("价格上涨", "prices", "0-0", False),
        ("价格上涨", "prices rise", "0-0 0-1", True),
        ("价格上涨", "inflation", "0-0", True),
        ("说", "said to", "0-0 0-1", True),
        ("说", "quoth", "0-0", True),
    ],
)
def test_each_word_of_substance_needs_a_counterpart(tmp_path, source, target, links, kept):
    rules = extracted(tmp_path, [pair(source, target, links), *EVERYDAY])
    assert ((source, target) in rules) == kept


def test_a_small_corpus_judges_only_its_common_words(tmp_path):
    pairs = [pair("说", "said him", "0-0 0-1"), *EVERYDAY[::10]]
    assert ("说", "said him") in extracted(tmp_path, pairs)


def test_a_dictionary_is_evidence(tmp_path):
    pairs = [pair("说 价格", "him prices", "0-0 1-1"), *EVERYDAY, pair("说", "him", "0-0")]
    genres = [Genre.PROSE] * (len(pairs) - 1)
    assert ("说 价格", "him prices") not in extracted(tmp_path, pairs, [*genres, Genre.PROSE])
    assert ("说 价格", "him prices") in extracted(tmp_path, pairs, [*genres, Genre.ENTRY])


def test_a_base_model_is_evidence_both_ways(tmp_path):
    pairs = [pair("说", "said him", "0-0 0-1"), *[pair("说", "said", "0-0")] * 20]
    pairs += [pair("他", "he", "0-0")]
    assert ("说", "said him") in extracted(tmp_path, pairs)  # "him" looks like a rare word
    assert ("说", "said him") not in extracted(tmp_path, pairs, known=[("他", "him")] * 600)
    assert ("说", "said him") in extracted(tmp_path, pairs, known=[("说", "him")] * 600)


@pytest.mark.parametrize("links", ["0-0", "0-0 1-0", "0-0 1-1", "0-0 1-2"])
def test_a_word_that_a_base_knows_is_judged_however_rare_it_is(tmp_path, links):
    pairs = [pair("导入 失败 ,", "import it ;", f"{links} 2-2"), pair("失败 了", "failed", "0-0")]
    pairs += [pair("导入 失败", "import flopped", "0-0 1-1")]
    known = [("导入", "import"), ("失败", "failed")]
    lossy = "导入 失败 ,", "import it ;"
    assert lossy in extracted(tmp_path, pairs)
    rules = extracted(tmp_path, pairs, known=known)
    assert lossy not in rules
    assert ("导入 失败", "import flopped") in rules  # the team's own word for it


def test_a_word_that_a_team_habitually_leaves_out_may_be_lost(tmp_path):
    pairs = [pair("管理 局 ,", "authority it ;", "1-0 2-2"), pair("管理", "manage", "0-0")]
    known = [("管理", "manage"), ("局", "authority")]
    assert ("管理 局 ,", "authority it ;") not in extracted(tmp_path, pairs, known=known)
    assert ("管理 局 ,", "authority it ;") in extracted(tmp_path, pairs * 2, known=known)


def test_title_marks_may_go_in_pairs_where_the_corpus_does_without_them(tmp_path):
    bare = pair("《 条例 》", "the ordinance", "1-1")
    quoted = pair("《 条例 》", "“ ordinance ”", "0-0 1-1 2-2")
    rules = extracted(tmp_path, [bare] * 10)
    assert ("《 X 》", "X1") in rules
    assert all(source.count("《") == source.count("》") for source, _ in rules)
    assert ("《 X 》", "X1") not in extracted(tmp_path, [bare, quoted] * 10)


def test_weights_and_labels_are_counted(tmp_path):
    pairs = [pair("确定", "ok", "0-0")] * 2 + [pair("确定 它", "determine it", "0-0 1-1")] * 6
    genres = [Genre.LABEL] * 2 + [Genre.PROSE] * 6
    rules = extracted(tmp_path, pairs, genres, [1, 5] + [1] * 6)
    ok, determine = rules["确定", "ok"], rules["确定", "determine"]
    assert np.exp([ok["domain"], determine["domain"]]) == pytest.approx([3, 1])
    # Each has half of the weight. Labels give "ok" 6 more, beside a prior of 1.
    assert np.exp([ok["as_label"], determine["as_label"]]) == pytest.approx([13 / 7, 1 / 7])
    assert rules["它", "it"]["as_label"] == rules["它", "it"]["in_labels"] == 0


def test_a_word_that_negates_by_itself_keeps_its_negation(tmp_path):
    negated = [pair("听不见", "not hear", "0-1"), pair("不同", "different", "0-0")]
    assert extracted(tmp_path, negated).keys() == {("听不见", "not hear"), ("不同", "different")}


def test_symmetrising_grows_from_agreed_links_and_obeys_partners():
    corpus, words = as_corpus(
        [pair("甲 乙 丙 丁 ⟦name⟧", "a b c d e ⟦name⟧", "")], [-1, -1, -1, -1, 5]
    )
    forward, reverse = [(0, 0), (1, 1), (0, 3), (3, 4), (4, 2)], [(0, 0), (1, 1), (2, 1), (3, 5)]
    links = alignment.symmetrise(
        corpus, alignment.class_words(*words), as_links([forward]), as_links([reverse])
    )
    assert list(zip(links.sources, links.targets, strict=True)) == [
        (0, 0),
        (1, 1),
        (2, 1),
        (3, 4),
        (4, 5),
    ]


@pytest.mark.parametrize(
    ("chinese", "sentence", "expected", "partners"),
    [
        ("花了3.5亿美元", "It cost $350 million.", "It cost ⟦money⟧ .", [2]),
        ("2019年3月5日有20人", "Twenty came on 5 March 2019", "⟦number⟧ came on ⟦date⟧", [3, 0]),
        ("把%s给{a}", "Give {a} the %s, not %d", "Give ⟦slot⟧ the ⟦slot⟧ , not ⟦slot⟧", [3, 1]),
        ("URL的值", "The URLs' \"value\" isn't Tom's", "The ⟦name⟧ ” “ value ” isn't Tom 's", [1]),
        ("5岁", "a 5-year-old in the U.S.", "a ⟦number⟧ -year-old in the U.S.", [1]),
    ],
)
def test_english_takes_the_classes_of_its_chinese(chinese, sentence, expected, partners):
    words, found = english.tokenize(sentence, tokenize(chinese, "medium"))
    assert (" ".join(words), [place for place in found if place >= 0]) == (expected, partners)


def test_a_noun_must_mostly_go_unlinked_before_a_rule_may_drop_it():
    words = ["问题", "好", "被", "是", "情况", "的", "被"]
    flags = filters.droppable(words, np.array([0.2, 0.2, 0.2, 0.2, 0.5, 0.0, 0.1]))
    assert flags.tolist() == [False, False, True, True, True, True, False]


def test_a_limit_keeps_one_word_rules_and_then_the_commonest(tmp_path):
    pairs = [(["甲", "乙"], ["a", "b"], [(0, 0), (1, 1)])] * 5 + [
        (["丙", "丁"], ["c", "d"], [(0, 0), (1, 1)])
    ]
    everything, kept = extracted(tmp_path, pairs), extracted(tmp_path, pairs, limit=lambda _: 7)
    assert len(everything) == 10
    assert kept.keys() == {
        rule for rule in everything if "丙 " not in rule[0] and " 丁" not in rule[0]
    }
