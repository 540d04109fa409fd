import math
import random

import pytest

from moses_systems import RandomSystem
from tiaoxu import InputError, ModelError, Translator
from tiaoxu.engine.tokenized import n_best_lines, search_line, words_of
from tiaoxu.options import SearchOptions
from tiaoxu.training.moses.importer import import_moses
from toy import command, system_of


def imported(folder, seed):
    oracle = RandomSystem(folder / "moses", seed)
    import_moses(oracle.ini, folder / "model")
    return oracle, system_of(folder / "model")


def search(system, line, beam, count=1):
    return search_line(system, line, SearchOptions(beam=beam), count)


@pytest.mark.parametrize("seed", range(24))
def test_unpruned_k_best_equals_enumeration(tmp_path, seed):
    oracle, system = imported(tmp_path, seed)
    system.beam = None
    rng = random.Random(seed)
    for length in (0, 1, 3, 4, 5, 6):
        sentence = rng.choices(["甲", "乙", "丙", "丁", "a", "生"], [4, 4, 3, 2, 1, 1], k=length)
        expected = oracle.enumerate(sentence)
        result = search(system, " ".join(sentence), beam=None, count=150)
        texts = [words_of(result, rank) for rank in range(len(result))]
        assert len(set(texts)) == len(texts)
        best = sorted(expected.values(), reverse=True)[:150]
        assert result.found.scores == pytest.approx(best, abs=1e-4)
        assert result.found.scores == pytest.approx([expected[text] for text in texts], abs=1e-4)
        assert result.features @ system.scoring.weights == pytest.approx(best, abs=1e-4)
        lm = [math.log(10) * oracle.lm.score(text) for text in texts]
        assert result.features[:, system.scoring.lm_feature] == pytest.approx(lm, abs=1e-4)


@pytest.mark.parametrize("beam", [1, 2, 7, 50])
def test_any_beam_finds_a_translation_whose_score_is_real(tmp_path, beam):
    oracle, system = imported(tmp_path, 3)
    sentence = list("甲乙丁丙甲乙")
    result = search(system, " ".join(sentence), beam)
    assert result.found.scores[0] <= oracle.enumerate(sentence)[words_of(result)] + 1e-4
    assert result.features[0] @ system.scoring.weights == pytest.approx(
        result.found.scores[0], abs=1e-4
    )


def test_a_very_long_line_needs_no_recursion(tmp_path):
    _, system = imported(tmp_path, 1)
    result = search(system, "甲 生 乙 " * 3000, beam=5, count=3)
    assert [words_of(result, rank).count("生") for rank in range(3)] == [3000] * 3


@pytest.mark.parametrize("token", ["<s>", "</s>", "|||", "[X][X]", "a\0"])
def test_grammar_syntax_in_the_input_is_only_tokens(tmp_path, token):
    oracle, system = imported(tmp_path, 2)
    result = search(system, token, beam=10)
    assert words_of(result) == token
    unknown = math.log(10) * oracle.lm.score("unseen")
    assert result.features[0, system.scoring.lm_feature] == pytest.approx(unknown, abs=1e-4)


def test_import_and_n_best_from_the_command_line(tmp_path):
    oracle = RandomSystem(tmp_path / "moses", 5)
    assert command("import", oracle.ini, "-o", tmp_path / "model")[0] == 0
    options = "--model", tmp_path / "model", "--tokenized", "--n-best", 3
    status, out, _ = command("translate", *options, stdin="\n甲 乙 丙\n".encode())
    system = system_of(tmp_path / "model")
    assert (status, out.splitlines()[1:]) == (
        0,
        n_best_lines(1, search(system, "甲 乙 丙", 1000, 3)),
    )
    number, text, features, score = out.splitlines()[1].split(" ||| ")
    assert (number, float(score)) == (
        "1",
        pytest.approx(oracle.enumerate("甲乙丙")[text], abs=1e-4),
    )
    assert [field for field in features.split() if field.endswith("=")][3:] == [
        "TM0=",
        "Glue=",
        "LM0=",
    ]


def test_a_kenlm_binary_imports_like_its_arpa_file(tmp_path):
    oracle, system = imported(tmp_path, 4)
    (tmp_path / "model" / "lm.binary").replace(tmp_path / "moses" / "lm.arpa")
    import_moses(oracle.ini, tmp_path / "again")
    again = system_of(tmp_path / "again")
    assert n_best_lines(0, search(again, "甲 乙", 50, 5)) == n_best_lines(
        0, search(system, "甲 乙", 50, 5)
    )


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("moses.ini", "PhrasePenalty\n", "Distortion\n", "line 14: Distortion is not supported"),
        ("moses.ini", "TM0= 0.3 0.2", "TM0= 0.3", "line 22: TM0 has 1 weights and needs 2"),
        ("moses.ini", "LM0= 0.5", "LM0= half", "line 24: .*half"),
        ("moses.ini", "LM0= 0.5", "LM0= 0.5\nLM1= 1", "line 25: .*no such feature"),
        ("moses.ini", "path=rules", "path=absent", "line 15: there is no file"),
        ("moses.ini", "input-factor=0", "input-factor=1", "line 15: input-factor=1 is not"),
        ("moses.ini", "[search-algorithm]\n3", "[search-algorithm]\n1", "line 2: .*only 3"),
        ("moses.ini", "[search-algorithm]", "[drop-unknown]", r"line 2: .*\[drop-unknown\]"),
        ("glue", "[X][S] [X][X] [S]", "[X][X] [X][S] [S]", "glue, line 3: only Moses's three"),
        ("rules", "", "甲 [X] ||| a [X]\n", "rules, line 1: expected 'source"),
        ("rules", "", "甲 [X] ||| a [X] ||| 0.5 ||| \n", "line 1: expected 2 scores"),
        ("rules", "", "甲 [X] ||| a [X] ||| nan 1 ||| \n", "line 1: .*not finite"),
        ("rules", "", "甲 [X] ||| a [NP] ||| 1 1 ||| \n", "line 1: .*only Hiero"),
        ("rules", "", "甲 [X] ||| a [X] ||| 1 1 ||| 0-4\n", "line 1: .*outside the rule"),
        ("rules", "", "甲 [X][X] [X] ||| [X][X] [X] ||| 1 1 ||| \n", "line 1: .*one to one"),
        ("rules", "", "[X][X] [X] ||| [X][X] [X] ||| 1 1 ||| 0-0\n", "line 1: .*unary"),
        ("lm.arpa", "\\2-grams:", "\\7-grams:", "lm.arpa: KenLM cannot read it"),
    ],
)
def test_a_bad_system_is_named_by_file_line_and_cause(tmp_path, name, old, new, message):
    oracle = RandomSystem(tmp_path / "moses", 0)
    path = tmp_path / "moses" / name
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises((InputError, ModelError), match=message):
        import_moses(oracle.ini, tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["moses"]


def test_moses_escapes_reach_only_tokenized_output(tmp_path):
    oracle = RandomSystem(tmp_path / "moses", 0)
    escaped = "a &apos;s &quot; b &quot; &amp; c"
    rule = f"甲 [X] ||| {escaped} [X] ||| 1 1 ||| 0-0\n"
    (tmp_path / "moses" / "rules").write_text(rule, "utf-8")
    import_moses(oracle.ini, tmp_path / "model")
    translator = Translator(tmp_path / "model")
    assert translator.translate("甲") == 'A\'s "b" & c'
    assert translator.translate("甲", format="html") == 'A\'s "b" &amp; c'
    assert words_of(search(system_of(tmp_path / "model"), "甲", 10)) == escaped
