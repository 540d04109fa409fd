"""What the corpus and the dictionaries say of the words that negate, or that say up or down."""

import json
import lzma
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

SENSES = "senses.json.xz"


class Sense(NamedTuple):
    """A Chinese word whose English nearly always says one thing, such as "not"."""

    plain: str  # its best English that says so
    equivalents: Sequence[str]  # stems that say it in other words: "innocent" for 无罪


class Senses(NamedTuple):
    """The mappings are by Chinese word."""

    negative: Mapping[str, Sense]  # and by a negator with its next word: "不 佳"
    rising: Mapping[str, Sense]
    falling: Mapping[str, Sense]
    # Negative English that a word has with no negation in sight: "illegal" for 违法.
    licences: Mapping[str, Sequence[str]]
    bounds: Mapping[str, str]  # the gloss of each word that means "at most" or the like
    affixed: Sequence[str]  # English words whose prefix or suffix negates

    def save(self, path: Path) -> None:
        """As JSON, compressed."""
        path.write_bytes(lzma.compress(json.dumps(self._asdict(), sort_keys=True).encode()))

    @classmethod
    def load(cls, path: Path) -> Senses:
        """What `save` wrote."""
        saved = json.loads(lzma.decompress(path.read_bytes()))
        negative, rising, falling = (
            {word: Sense(*entry) for word, entry in saved[name].items()}
            for name in ("negative", "rising", "falling")
        )
        return cls(negative, rising, falling, saved["licences"], saved["bounds"], saved["affixed"])

    def over(self, other: Senses) -> Senses:
        """These, and for words that these lack, the other's."""
        return Senses(
            negative={**other.negative, **self.negative},
            rising={**other.rising, **self.rising},
            falling={**other.falling, **self.falling},
            licences={**other.licences, **self.licences},
            bounds={**other.bounds, **self.bounds},
            affixed=[*self.affixed, *other.affixed],
        )
