"""The `tiaoxu` command. What only some commands need is imported lazily, so it starts fast."""

import logging
import os
import signal
import sys
from typing import Annotated

import typer

from tiaoxu.cli import compare, explain, parse, rules, serve, train, translate
from tiaoxu.errors import TiaoxuError
from tiaoxu.version import __version__

app = typer.Typer(
    help="Chinese-to-English translation that shows its work.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(translate.translate)
app.command()(explain.explain)
app.command()(parse.parse)
app.command()(rules.tokenize)
app.command()(rules.rules)
app.command()(serve.serve)
app.command()(train.train)
app.command()(train.tune)
app.command()(train.evaluate)
app.command()(compare.compare)
app.command("import")(train.import_system)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False
) -> None:
    if version or context.invoked_subcommand is None:
        print(__version__ if version else context.get_help())
        raise typer.Exit


def main() -> None:
    """Run a command. A user's mistake gets one line and exit status 2."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so no draft is left
    try:
        sys.exit(app(prog_name="tiaoxu", standalone_mode=False))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # as in `| head`
    except typer.Abort, KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        usage = getattr(error, "format_message", None)  # typer's errors have no public base
        if not (usage or isinstance(error, TiaoxuError | OSError)):
            raise
        print("tiaoxu:", *(usage() if usage else str(error)).splitlines(), file=sys.stderr)
        sys.exit(2)
