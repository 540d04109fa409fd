"""Progress on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich import progress
lazy from rich.console import Console

_QUIET_SECONDS = 1.0
_log = logging.getLogger(__name__)


@contextmanager
def bar(title: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar."""
    columns = (
        progress.TextColumn("{task.description:<24}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bars:
        task = bars.add_task(title, total=total)
        yield lambda amount: bars.advance(task, amount)
        bars.update(task, total=1, completed=1)


def logged(total: int) -> Callable[[int], None]:
    """Returns a function that advances it. A long job logs a line at each tenth, which suits a CI
    log as well as a terminal; a short one logs nothing."""
    done = tenths = 0
    last = 0.0

    def advance(amount: int) -> None:
        nonlocal done, tenths, last
        if not done:  # the first step includes loading, which says nothing of the job's length
            last = time.monotonic()
        done += amount
        reached = 10 * done // max(total, 1)
        if tenths < reached < 10 and time.monotonic() - last >= _QUIET_SECONDS:
            _log.info("Translated %d%%.", 100 * done // total)
            tenths = reached
            last = time.monotonic()

    return advance
