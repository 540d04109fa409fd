"""Runs `translate`'s work on several threads."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def streamed[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Results in order, each as soon as it is ready, even while the input has no next item."""
    if workers == 1:
        yield from map(work, items)
        return
    pending: queue.Queue[Future[Result] | None] = queue.Queue(8 * workers)

    def feed(pool: ThreadPoolExecutor) -> None:
        try:
            for item in items:
                pending.put(pool.submit(work, item))
        except Exception as error:
            failure: Future[Result] = Future()
            failure.set_exception(error)
            pending.put(failure)
        pending.put(None)

    with ThreadPoolExecutor(workers) as pool:
        threading.Thread(target=feed, args=(pool,), daemon=True).start()
        while future := pending.get():
            yield future.result()
