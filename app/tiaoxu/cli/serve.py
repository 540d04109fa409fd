"""`tiaoxu serve`."""

from typing import Annotated

from pydantic import ValidationError
from typer import Option

from tiaoxu.cli import options
from tiaoxu.errors import TiaoxuError
from tiaoxu.util.validation import first_problem
lazy from tiaoxu.service import server
lazy from tiaoxu.service.settings import Settings


def serve(
    host: Annotated[str | None, Option(help="By default, 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(help="By default, 8000.")] = None,
    workers: Annotated[int | None, Option(help="By default, one a core, up to 8.")] = None,
    redis_url: Annotated[str | None, Option(help="A cache to share, as redis://host:6379.")] = None,
    no_cache: options.NoCache = False,
    glossary: options.Glossary = None,
    tm: options.Memories = None,
    database: Annotated[
        str | None, Option(metavar="URL", help="For corrections, as postgresql://host/name.")
    ] = None,
    encoding: Annotated[
        str | None, Option("--glossary-encoding", "--encoding", help="Such as gb18030.")
    ] = None,
    model: options.Model = None,
) -> None:
    """Run the HTTP service. Each option is also the variable TIAOXU_<NAME>."""
    given = {
        name: value for name, value in locals().items() if value is not None and value is not False
    }
    try:
        settings = Settings(**given)
    except ValidationError as error:
        field, cause = first_problem(error)
        raise TiaoxuError(f"TIAOXU_{field[0].upper()}: {cause}") from None
    server.serve(settings)
