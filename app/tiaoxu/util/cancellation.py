"""Stopping a translation from another thread or process."""

from collections.abc import Buffer

import numpy as np

from tiaoxu.errors import CancelledError


class Cancellation:
    """Lets any thread stop the translations that were given this object."""

    def __init__(self, shared_byte: Buffer | None = None) -> None:
        """With a byte of shared memory, another process can stop them too, by setting it."""
        self.flag = np.frombuffer(bytearray(1) if shared_byte is None else shared_byte, np.uint8)

    def cancel(self) -> None:
        """Make them raise `CancelledError`, now or when they next start."""
        self.flag[0] = 1

    def check(self) -> None:
        """Raise `CancelledError` if `cancel` was called."""
        if self.flag[0]:
            raise CancelledError("the search was cancelled")

    def before_growing(self, hypotheses: int) -> None:
        """A search is about to make room for this many. A subclass may raise, to stop it."""
