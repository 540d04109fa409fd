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


class Word(_Reply):
    text: str
    start: int = Field(description="An offset into the sentence's translation")
    end: int
    confidence: float = Field(ge=0, le=1)
    doubtful: bool


class Confidence(_Reply):
    translation: str
    confidence: float = Field(ge=0, le=1)
    words: list[Word]


class Translated(_Reply):
    translated_text: str | list[str]
    alternatives: list[str] | list[list[str]] | None = None
    confidence: list[Confidence] | list[list[Confidence]] | None = None
    detected_language: Detection | list[Detection] | None = None


class Rule(_Reply):
    source: str
    target: str
    origin: str
    fragment: str | None = Field(None, description="The part of the parse that the rule matched")


class Reordering(_Reply):
    model: str
    source_pattern: str
    chosen: str
    probabilities: dict[str, float]


class Node(_Reply):
    span: list[int] = Field(description="A range of tokens, the end excluded")
    target_span: list[int] = Field(description="A range of target tokens")
    rule: Rule
    translation: str
    features: dict[str, float] = Field(description="What this rule adds to each feature")
    reordering: Reordering | None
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


class Derived(Candidate, Confidence):
    source: str
    tokens: list[Token]
    target_tokens: list[str]
    alignment: list[list[int]]
    parse: str | None = Field(None, description="Penn brackets or CoNLL-U")
    svg: str | None = None


class Expected(_Reply):
    reachable: bool
    message: str
    candidate: Derived | None = None
    behind: float | None = None
    losses: dict[str, float] | None = Field(None, description="What each feature adds to `behind`")
    obstacle: Literal["words", "order", "clause split"] | None = None
    missing_words: list[str] | None = None
    unreached_spans: list[list[int]] | None = None


class ExplainedSentence(Derived):
    alternatives: list[Candidate]
    expected: Expected | None = None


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
