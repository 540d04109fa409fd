"""The bodies of requests and replies."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from tiaoxu.options import Options


class DetectRequest(BaseModel):
    model_config = ConfigDict(extra="ignore")  # clients send fields of their own

    q: str | list[str] = Field(description="The text, or several", examples=["你好，世界。"])
    api_key: str | None = Field(None, description="Checked when the operator has set keys")


class TranslateRequest(DetectRequest, Options):
    model_config = ConfigDict(extra="ignore")

    def options(self) -> Options:
        return Options.model_construct(
            **{name: getattr(self, name) for name in Options.model_fields}
        )


class ExplainRequest(TranslateRequest):
    q: str = Field(examples=["你好，世界。"])


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Error(_Reply):
    error: str = Field(description="What is wrong, and how to mend it")


class Detection(_Reply):
    language: str
    confidence: float = Field(ge=0, le=100)


class Language(_Reply):
    code: str
    name: str
    targets: list[str]


class Translated(_Reply):
    translated_text: str | list[str]
    alternatives: list[str] | list[list[str]] | None = None
    detected_language: Detection | list[Detection] | None = None


class Rule(_Reply):
    source: str
    target: str
    origin: str


class Node(_Reply):
    span: list[int] = Field(description="A range of tokens, the end excluded")
    rule: Rule
    translation: str
    features: dict[str, float] = Field(description="What this rule adds to each feature")
    reordering: dict[str, Any] | None
    children: list["Node"]


class Feature(_Reply):
    value: float
    weight: float


class Token(_Reply):
    text: str
    start: int
    end: int
    kind: str


class Candidate(_Reply):
    translation: str
    score: float
    features: dict[str, Feature]
    derivation: Node


class ExplainedSentence(Candidate):
    source: str
    tokens: list[Token]
    target_tokens: list[str]
    alignment: list[list[int]]
    alternatives: list[Candidate]


class Explained(_Reply):
    translated_text: str
    signature: str
    sentences: list[ExplainedSentence]


class Live(_Reply):
    status: Literal["alive"]


class Health(_Reply):
    status: Literal["ok", "loading", "no workers", "draining"]
    error: str | None = None
    model: dict[str, Any] | None
    workers: dict[str, int]
    cache: dict[str, str | bool]
    glossary: Literal["none", "ok", "broken"]
