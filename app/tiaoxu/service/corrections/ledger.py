"""A server's copy of the corrections, and the changes that its workers need. For one thread."""

import pickle
from bisect import insort
from collections.abc import Iterable
from itertools import batched

from tiaoxu.service.corrections.applied import Change
from tiaoxu.service.corrections.database import Database
from tiaoxu.service.corrections.records import Correction, Kind, english_of, key_of

_CHANGES_A_MESSAGE = 1000

type _Key = tuple[Kind, str]


def _key(correction: Correction) -> _Key:
    """Keys are not stored, since a later release may fold text in another way."""
    return correction.kind, key_of(correction.kind, correction.chinese)


class Ledger:
    """Of the corrections for one Chinese text, the newest is in force."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._revision = 0  # that it has caught up with
        self._by_id: dict[int, Correction] = {}
        self._by_key: dict[_Key, list[Correction]] = {}  # the oldest first
        self.changes: list[bytes] = []  # pickled lists; it only grows, so any thread may read it

    def __len__(self) -> int:
        return len(self._by_id)

    def catch_up(self) -> None:
        """Raises `DatabaseError`, and then still holds what it did."""
        # A database that was away, or whose revision fell, may have been restored from a backup.
        since, self._revision = self._revision, 0
        news = self._database.news(since)
        if news.revision < since:
            return self.catch_up()
        removed = news.removed
        if not since:
            current = set(news.added)
            removed = [each.id for each in self._by_id.values() if each not in current]
        self._note([*self._remove(removed), *self._add(news.added)])
        self._revision = news.revision

    def _remove(self, numbers: Iterable[int]) -> Iterable[_Key]:
        for number in numbers:
            if correction := self._by_id.pop(number, None):
                self._by_key[key := _key(correction)].remove(correction)
                yield key

    def _add(self, corrections: Iterable[Correction]) -> Iterable[_Key]:
        for correction in corrections:
            if correction.id not in self._by_id:
                self._by_id[correction.id] = correction
                insort(self._by_key.setdefault(key := _key(correction), []), correction)
                yield key

    def _note(self, keys: Iterable[_Key]) -> None:
        for batch in batched(dict.fromkeys(keys), _CHANGES_A_MESSAGE, strict=False):
            self.changes.append(pickle.dumps([self._change(key) for key in batch]))

    def _change(self, key: _Key) -> Change:
        if not self._by_key[key]:
            del self._by_key[key]
            return Change(*key, english=None, rank=0)
        newest = self._by_key[key][-1]
        return Change(*key, english=english_of(newest, key[1]), rank=newest.id)

    def is_in_force(self, correction: Correction) -> bool:
        """Whether no newer one replaces it."""
        return self._by_key[_key(correction)][-1] == correction

    def search(self, kind: Kind | None, text: str, in_force: bool) -> list[Correction]:
        """Those of a kind that hold a text on either side, in no order."""
        found: Iterable[Correction] = self._by_id.values()
        if in_force:
            found = (each[-1] for each in self._by_key.values())
        text = text.casefold()
        return [
            each
            for each in found
            if kind in (None, each.kind)
            and (not text or text in each.chinese.casefold() or text in each.english.casefold())
        ]
