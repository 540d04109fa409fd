"""The options of a translation, the same in the library, on the command line and over HTTP."""

from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from tiaoxu.errors import RequestError

SOURCE_LANGUAGES = ("zh", "zh-Hans", "zh-Hant", "zt", "zh-CN", "zh-TW", "auto")
TARGET_LANGUAGES = ("en", "en-US", "en-GB")


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], values: dict[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise RequestError(f"{first['loc'][0]}: {cause}") from None


def _language(code: str, supported: tuple[str, ...]) -> str:
    for known in supported:
        if code.replace("_", "-").lower() == known.lower():
            return known
    raise ValueError(f"{code[:20]!r} is not supported; use one of {', '.join(supported)}")


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    source: str = Field("zh", description="Chinese in either script, or auto")
    target: str = "en"
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, ge=0, description="At most this many other translations")
    decoder: str | None = Field(None, description="By default, the model's first")
    reordering: str | None = Field(None, description="By default, the decoder's first")
    beam: int | None = Field(None, ge=1, description="Search effort; by default, the model's")
    glossary: dict[str, str] | None = Field(None, description="Terms to use as written")
    tree: str | None = Field(None, description="Your own parse, in Penn brackets or CoNLL-U")
    parses: int = Field(1, ge=1, le=1000, description="How many parses `tree` tries")
    phrase: bool = Field(False, description="The text is part of a sentence: add no capital")
    confidence: bool = Field(False, description="Say how sure each sentence and word is")
    expected: str | None = Field(
        None, min_length=1, max_length=2000, description="Explain why it is not this translation"
    )
    svg: bool = Field(False, description="Add a drawing to each explained sentence")

    @field_validator("tree")
    @classmethod
    def _whole_characters(cls, text: str | None) -> str | None:
        return text and text.encode(errors="replace").decode()

    @field_validator("source")
    @classmethod
    def _source(cls, code: str) -> str:
        return _language(code, SOURCE_LANGUAGES)

    @field_validator("target")
    @classmethod
    def _target(cls, code: str) -> str:
        return _language(code, TARGET_LANGUAGES)
