"""The corrections that are in force, as a worker holds them."""

import pickle
import threading
from typing import NamedTuple

from tiaoxu.service.corrections.records import Kind
from tiaoxu.service.protocol import NewCorrections
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.memory import Memory

_GROWTH = 6  # bytes in memory for one that was pickled, at the most


class Change(NamedTuple):
    """What one key now translates as, if anything."""

    kind: Kind
    key: str
    english: str | None
    rank: int


class Applied:
    """Each lane is sent every change, so that its next task cannot come before one."""

    def __init__(self) -> None:
        self.terms = Glossary()
        self.sentences = Memory()
        self.megabytes = 0.0
        self._next = 0
        self._lock = threading.Lock()

    def take(self, message: NewCorrections) -> None:
        """Unless the other lane has."""
        with self._lock:
            if message.number < self._next:
                return
            for kind, key, english, rank in pickle.loads(message.pickled):
                store = self.terms if kind == "term" else self.sentences
                if english is None:
                    store.remove(key)
                else:
                    store.put(key, english, rank)
            self._next += 1
            self.megabytes += _GROWTH * len(message.pickled) / 1e6
