"""Checks on what users give, with messages of one line."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from pydantic import BaseModel, ValidationError

from tiaoxu.errors import OptionError, RequestError

_SURROGATE = re.compile("[\ud800-\udfff]")


def first_problem(error: ValidationError) -> tuple[list[str], str]:
    """The path to the first field that is wrong, and why it is."""
    first = error.errors()[0]
    cause = (
        first["msg"].removeprefix("Value error, ").replace("valid frozendict", "valid dictionary")
    )
    return [str(step) for step in first["loc"]], cause


def validate[Model: BaseModel](model: type[Model], values: Mapping[str, object]) -> Model:
    """The model of some options, or an `OptionError` that names the first wrong one."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        path, cause = first_problem(error)
        raise OptionError(path[0], cause) from None


def near_match(name: str, known: Collection[str], likeness: float = 0.85) -> str | None:
    """The known name that an unknown one is probably a slip for."""
    swapped = (each for each in known if sorted(each) == sorted(name))
    return next(swapped, None) or next(iter(get_close_matches(name, known, 1, likeness)), None)


def require_unicode(text: str, name: str) -> None:
    """JSON and Python can spell half a surrogate pair, and UTF-8 cannot. Each text is checked as
    it enters, so that the rest of the program may encode it."""
    if found := _SURROGATE.search(text):
        raise RequestError(f"{name} has half a surrogate pair at offset {found.start()}")
