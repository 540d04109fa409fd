"""`tiaoxu serve`."""

from typing import Annotated

from typer import Option

from tiaoxu.cli import options
from tiaoxu.errors import TiaoxuError


def serve(
    host: Annotated[str | None, Option(help="By default, 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(help="By default, 8000.")] = None,
    workers: Annotated[int | None, Option(help="By default, one a core, up to 8.")] = None,
    redis_url: Annotated[str | None, Option(help="A cache to share, as redis://host:6379.")] = None,
    no_cache: options.NoCache = False,
    glossary: options.Glossary = None,
    encoding: Annotated[str | None, Option(help="Of the glossary.")] = None,
    model: options.Model = None,
) -> None:
    """Run the HTTP service. Each option is also the variable TIAOXU_<NAME>."""
    given = {
        name: value for name, value in locals().items() if value is not None and value is not False
    }
    from pydantic import ValidationError

    from tiaoxu.service import server
    from tiaoxu.service.settings import Settings

    try:
        settings = Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        raise TiaoxuError(f"TIAOXU_{str(first['loc'][0]).upper()}: {first['msg']}") from None
    server.serve(settings)
