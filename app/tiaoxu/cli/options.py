"""The options that several commands share."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tiaoxu.errors import OptionError
from tiaoxu.options import SearchOptions
from tiaoxu.util.validation import validate

Model = Annotated[
    Path | None,
    Option(
        envvar="TIAOXU_MODEL", metavar="DIR", help="A model folder; by default, the bundled one."
    ),
]
Encoding = Annotated[str, Option(help="Of the text files, such as gb18030.")]
Glossary = Annotated[
    Path | None, Option(metavar="FILE", help="Terms in TSV, CSV, XLSX, JSON or TBX.")
]
Memories = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Sentences to reuse, in TSV, CSV, XLSX, TMX, XLIFF or PO."),
]
GlossaryEncoding = Annotated[str, Option(help="Of the glossary and of --tm, such as gb18030.")]
Weights = Annotated[
    list[str] | None,
    Option("--weight", metavar="NAME=VALUE", help="In place of the model's, for one feature."),
]
NoCache = Annotated[bool, Option("--no-cache", help="Search repeated clauses again.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def parse_weights(given: Iterable[str] | None) -> dict[str, float]:
    """The values of `--weight`."""
    weights = {}
    for each in given or ():
        name, _, value = each.rpartition("=")
        try:
            weights[name.strip()] = float(value)
        except ValueError:
            raise OptionError("weight", f"write it as lm=0.5, not {each[:40]!r}") from None
    return weights


def _flag(name: str) -> Any:
    """A search option as typer takes it, with the model's own description and bounds."""
    field = SearchOptions.model_fields[name]
    bounds = {
        flag: getattr(constraint, own)
        for constraint in field.metadata
        for own, flag in (("ge", "min"), ("le", "max"))
        if hasattr(constraint, own)
    }
    return Annotated[field.annotation, Option(help=f"{field.description}.", **bounds)]


def with_search_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a flag for each field of `SearchOptions`, and passes them as `search`."""

    @wraps(command)
    def run(**given: Any) -> None:
        search = {name: given.pop(name) for name in SearchOptions.model_fields}
        command(**given, search=validate(SearchOptions, search))

    own = [each for each in signature(command).parameters.values() if each.name != "search"]
    flags = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=field.default, annotation=_flag(name))
        for name, field in SearchOptions.model_fields.items()
    ]
    setattr(run, "__signature__", Signature([*own, *flags]))  # noqa: B010
    run.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
    return run
