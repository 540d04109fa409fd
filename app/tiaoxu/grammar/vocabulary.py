"""Words and their numbers. A vocabulary never grows once its model is built."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

# The first entries of each side. They hold a space, so no token can be mistaken for one.
SOURCE_RESERVED = ("any phrase",)
TARGET_RESERVED = ("sentence start", "sentence end")
VARIABLE = 0
BEGIN = 0
END = 1
OUT_OF_VOCABULARY = -1


class Vocabulary:
    """A list of words; each one's place is its number."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)

    @cached_property
    def ids(self) -> dict[str, int]:
        """Each word's number."""
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def __len__(self) -> int:
        return len(self.words)

    def save(self, path: Path) -> None:
        path.write_bytes("\n".join(self.words).encode())

    @classmethod
    def load(cls, path: Path) -> Vocabulary:
        return cls(path.read_bytes().decode().split("\n"))


class Numbering(dict[str, int]):
    """Gives each new word the next number, while a model is being built."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        super().__init__((word, number) for number, word in enumerate(reserved))

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return len(self) - 1
