"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console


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
