"""The bodies of requests and replies about corrections."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from tiaoxu.service.corrections.records import Kind
from tiaoxu.service.schemas import Keyed, Reply

MAX_ID = 2**63 - 1


class Draft(Keyed):
    """A term or a whole sentence, and its English."""

    kind: Kind
    chinese: str = Field(examples=["云盒"])
    english: str = Field(examples=["CloudBox"])


class Suggestion(Keyed):
    """LibreTranslate's form of a corrected sentence."""

    q: str = Field(description="The Chinese")
    s: str = Field(description="Its English")
    source: str = "zh"
    target: str = "en"


class Search(Keyed):
    """Which corrections to list."""

    kind: Kind | None = None
    q: str = Field("", description="Only those that hold this text, on either side")
    limit: int = Field(100, ge=1, le=1000)
    before: int = Field(MAX_ID, description="Only those with a lower id, for the next page")
    format: Literal["json", "tmx", "tsv"] = Field(
        "json", description="`tmx` and `tsv` give a file of all that are in force"
    )


class Checked(BaseModel):
    """A correction that could be saved. Those with one `key` and kind replace each other."""

    kind: Kind
    chinese: str
    english: str
    key: str


class Saved(Reply):
    """A correction in the database."""

    id: int
    kind: Kind
    chinese: str
    english: str
    created: datetime


class Listed(Saved):
    """It is not in force while a newer one has the same Chinese."""

    in_force: bool


class Listing(Reply):
    """One page, the newest first."""

    corrections: list[Listed]
    total: int = Field(description="On all pages")
    can_edit: bool = Field(description="Whether the key that was sent is an editor's")


class Success(BaseModel):
    """The sentence is saved."""

    success: Literal[True] = True
