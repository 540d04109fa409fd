"""The names that a program imports, and the options as each interface spells them."""

import inspect
import pickle
from typing import get_type_hints

import pytest
from pydantic import TypeAdapter

import tiaoxu
import toy
from tiaoxu import Cancellation, CancelledError, LimitError, OptionError, Translator
from tiaoxu.explain.schema import Explanation
from tiaoxu.options import ExplainKeywords, Options, SearchOptions


def test_every_exported_name_is_there():
    assert {getattr(tiaoxu, name).__name__ for name in tiaoxu.__all__[:-1]} >= {
        "CancelledError",
        "InputError",
        "ModelError",
        "RequestError",
        "TiaoxuError",
        "Translation",
        "Translator",
    }


def test_the_typed_keywords_are_the_options():
    keywords = get_type_hints(ExplainKeywords)
    options = {name: field.annotation for name, field in Options.model_fields.items()}
    # Any mapping will do in a call; it is frozen on the way in.
    mappings = dict.fromkeys(["glossary", "memory"])
    assert keywords | mappings == options | mappings


def test_help_shows_each_keyword_with_its_default():
    shown = inspect.signature(Translator.translate).parameters
    assert (shown["beam"].default, shown["format"].default) == (None, "text")
    assert "svg" not in shown
    assert "svg" in inspect.signature(Translator.explain).parameters


@pytest.mark.parametrize("name", ["translate", "explain", "evaluate"])
def test_each_search_option_is_a_flag(name):
    shown = toy.command(name, "--help")[1]
    assert [field for field in SearchOptions.model_fields if f"--{field}" not in shown] == []


def test_an_error_names_its_option_even_from_another_process(small):
    with pytest.raises(OptionError) as caught:
        small.translate("好", beam=0)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.option, str(copy)) == ("beam", str(caught.value))


def test_a_limit_has_its_own_error(small):
    with pytest.raises(LimitError):
        small.translate("<b>好" * 257, format="html")


def test_a_cancelled_call_stops_and_the_next_is_whole():
    translator = Translator(toy.FROZEN)
    cancellation = Cancellation()
    cancellation.cancel()
    with pytest.raises(CancelledError):
        translator.translate("我喜欢苹果。", cancel=cancellation)
    assert translator.translate("我喜欢苹果。") == "I like apples."


@pytest.mark.parametrize("expected", ["He works in London.", "He likes zebras."])
def test_an_explanation_is_what_its_schema_says(small, frozen_choice, expected):
    explained = small.explain(
        "他在伦敦工作。", alternatives=2, svg=True, expected=expected, **frozen_choice
    )
    assert TypeAdapter(Explanation).validate_python(explained, strict=True) == explained
