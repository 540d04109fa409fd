"""The best ways to take one item from each of several ranked lists."""

from collections.abc import Iterable, Sequence
from heapq import nlargest


def best_combinations[Item](
    lists: Iterable[Sequence[tuple[float, Item]]], count: int
) -> list[tuple[float, tuple[Item, ...]]]:
    """The `count` with the highest sum of scores. Every list is best first, as is the result."""
    best: list[tuple[float, tuple[Item, ...]]] = [(0.0, ())]
    for scored in lists:
        longer = (
            (total + score, (*chosen, item))
            for place, (total, chosen) in enumerate(best, 1)
            for score, item in scored[: count // place]  # any later has `count` above it
        )
        best = nlargest(count, longer, key=lambda entry: entry[0])
    return best
