"""Progress bars on standard error, and work spread over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import TypeVar

from rich import progress
from rich.console import Console

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def in_order(
    pool: Executor, work: Callable[[Item], Outcome], items: Iterable[Item]
) -> Iterator[Outcome]:
    """Like `pool.map`, but it reads only a few items ahead."""
    running: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * cores():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()
