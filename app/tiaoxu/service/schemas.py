"""The bodies of requests and replies."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic.alias_generators import to_camel

from tiaoxu.explain.schema import Confidence
from tiaoxu.options import Options, SearchOptions
from tiaoxu.util.validation import validate


class Keyed(BaseModel):
    """Any request."""

    model_config = ConfigDict(extra="ignore")  # clients send fields of their own

    api_key: str | None = Field(None, description="Checked when the operator has set keys")


class DetectRequest(Keyed):
    """Some text."""

    q: str | list[str] = Field(description="The text, or several", examples=["你好，世界。"])


class TranslateRequest(DetectRequest, Options):
    """Some text, and how to translate it."""

    model_config = ConfigDict(extra="ignore")

    def options(self) -> Options:
        """Without the text and the key."""
        given = self.model_fields_set - DetectRequest.model_fields.keys()
        return Options(**{name: getattr(self, name) for name in given})


class ExplainRequest(TranslateRequest):
    """One text, and how to translate it."""

    q: str = Field(examples=["你好，世界。"])


class Upload(NamedTuple):
    """A file in a multipart body."""

    name: str
    content: bytes


class FileRequest(Keyed, SearchOptions):
    """A file, whose suffix chooses its format, and how to translate it."""

    model_config = ConfigDict(extra="ignore")

    file: Annotated[Upload, WithJsonSchema({"type": "string", "format": "binary"})]
    source: str = "zh"
    target: str = "en"
    glossary: frozendict[str, str] | None = None
    memory: frozendict[str, str] | None = None

    def options(self) -> Options:
        """Without the file and the key."""
        given = self.model_fields_set - {"file", "api_key"}
        return validate(Options, {name: getattr(self, name) for name in given})


class Reply(BaseModel):
    """Any reply, whose fields are sent in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Error(Reply):
    """The body of every refusal."""

    error: str = Field(description="What is wrong, and how to correct it")


class Detection(Reply):
    """A text's language, and the percentage of it that is in that language."""

    language: str
    confidence: float = Field(ge=0, le=100)


class Language(Reply):
    """A language, and those that it can be translated into."""

    code: str
    name: str
    targets: list[str]


class Translated(Reply):
    """Each field is a list when `q` is one."""

    translated_text: str | list[str]
    alternatives: list[str] | list[list[str]] | None = None
    confidence: list[Confidence] | list[list[Confidence]] | None = None
    detected_language: Detection | list[Detection] | None = None


class TranslatedFile(Reply):
    """Where to get a translated file, until it expires."""

    translated_file_url: str


class FrontendSettings(Reply):
    """What LibreTranslate's own clients ask before they show their controls."""

    char_limit: int
    frontend_timeout: int
    api_keys: bool
    key_required: bool
    suggestions: bool
    files_translation: bool
    supported_files_format: list[str]
    language: dict[str, dict[str, str]]


class Live(Reply):
    """The process is up."""

    status: Literal["alive"]


class Health(Reply):
    """Whether a translation can be served, and the state of each part."""

    status: Literal["ok", "loading", "no workers", "draining"]
    error: str | None = None
    model: dict[str, Any] | None
    reload: Literal["none", "loading", "ok", "failed"] = Field(description="The latest one")
    workers: dict[str, int]
    cache: dict[str, str | bool]
    glossary: Literal["none", "ok", "broken"]
    corrections: Literal["none", "ok", "unreachable"] = Field(description="Their database")
