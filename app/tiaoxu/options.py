"""The options of a translation, the same in the library, on the command line and over HTTP."""

import re
from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Literal, TypedDict, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, field_validator

SOURCE_LANGUAGES = ("zh", "zh-Hans", "zh-Hant", "zt", "zh-CN", "zh-TW", "auto")
_REGIONAL = re.compile("(?i)zh(?:-han[st])?-(?:cn|hk|mo|my|sg|tw)")
TARGET_LANGUAGES = ("en", "en-US", "en-GB")

# No `type`, which would make these references in the schema.
TextFormat = Literal["text", "html", "markdown"]
Quality = Literal["best", "fast"]


def _language(code: str, supported: tuple[str, ...]) -> str:
    for known in supported:
        if code.replace("_", "-").lower() == known.lower():
            return known
    raise ValueError(f"{code[:20]!r} is not supported; use one of {', '.join(supported)}")


class SearchOptions(BaseModel):
    """What steers the search. Each field is also a flag of the command line, a part of the
    signature and of the cache's keys, and in the `Clause` that decoders get."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    quality: Quality = Field(
        default="best", description="`fast` leaves out the translation network"
    )
    decoder: str | None = Field(default=None, description="By default, the model's first")
    reordering: str | None = Field(default=None, description="By default, the decoder's first")
    beam: int | None = Field(
        default=None, ge=1, le=1_000_000, description="Search effort; by default, the model's"
    )
    parses: int = Field(default=1, ge=1, le=1000, description="How many parses `tree` tries")


class Options(SearchOptions):
    """All options of a request: those of the search, and those of the text and the reply."""

    source: str = Field(default="zh", description="Chinese in either script, or auto")
    target: str = "en"
    format: TextFormat = "text"
    alternatives: int = Field(
        default=0, ge=0, le=100_000, description="At most this many other translations"
    )
    glossary: frozendict[str, str] | None = Field(
        default=None, description="Terms to use as written"
    )
    memory: frozendict[str, str] | None = Field(
        default=None, description="Whole sentences to translate as written"
    )
    tree: str | None = Field(
        default=None, description="Your own parse, in Penn brackets or CoNLL-U"
    )
    phrase: bool = Field(
        default=False, description="The text is part of a sentence: add no capital"
    )
    confidence: bool = Field(default=False, description="Say how sure each sentence and word is")
    expected: str | None = Field(
        default=None,
        min_length=1,
        max_length=2000,
        description="Explain why it is not this translation",
    )
    svg: bool = Field(default=False, description="Add a drawing to each explained sentence")

    @field_validator("source")
    @classmethod
    def _source(cls, code: str) -> str:
        is_regional = _REGIONAL.fullmatch(code.replace("_", "-"))
        return "zh" if is_regional else _language(code, SOURCE_LANGUAGES)

    @field_validator("target")
    @classmethod
    def _target(cls, code: str) -> str:
        return _language(code, TARGET_LANGUAGES)


class TranslateKeywords(TypedDict, total=False):
    """`Options` as a type checker sees them in a call. A test keeps the two in step."""

    quality: Quality
    decoder: str | None
    reordering: str | None
    beam: int | None
    parses: int
    source: str
    target: str
    format: TextFormat
    alternatives: int
    glossary: Mapping[str, str] | None
    memory: Mapping[str, str] | None
    tree: str | None
    phrase: bool
    confidence: bool


class ExplainKeywords(TranslateKeywords, total=False):
    """Those of `translate`, and the two that only `explain` takes."""

    expected: str | None
    svg: bool


def with_keywords[F: Callable[..., object]](keywords: type) -> Callable[[F], F]:
    """Spell a function's `**options` out in its signature, for `help` and for notebooks."""
    defaults = Options()
    spelt = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=getattr(defaults, name), annotation=kind)
        for name, kind in get_type_hints(keywords).items()
    ]

    def spell_out(function: F) -> F:
        *own, _ = signature(function).parameters.values()
        setattr(function, "__signature__", signature(function).replace(parameters=[*own, *spelt]))  # noqa: B010
        return function

    return spell_out
