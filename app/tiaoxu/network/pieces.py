"""The subword pieces that the network reads and writes. Both languages start with the same ones.

Text that must not change, such as a number or a glossary term, is *carried*: the network reads its
class or its Chinese under one of the `CARRIERS`, and writes only that carrier.
"""

from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor

from tiaoxu.text.tokens import CLASSES

PADDING = 0
UNKNOWN = 1
END = 2  # it also starts the English
# One of these opens the source, and is what an English word with no source is aligned to.
TEXT = 3
ENTRY = 4  # of a dictionary
SYNTHETIC = 5  # a source that was translated from its English
TERM = 6  # the English of carried words
NOT_CARRIED = 0
CARRIERS = range(7, 31)
_FIRST_CLASS = CARRIERS.stop
# Stored networks have these numbers, so the list never changes. A newer class is read as unknown.
_CLASSES = "date decade link money month name number one ordinal share slot symbol time wall year"
_CLASS_PIECES = dict.fromkeys(CLASSES, UNKNOWN) | {
    f"⟦{name}⟧": piece for piece, name in enumerate(_CLASSES.split(), _FIRST_CLASS)
}
FIRST_TEXT_PIECE = _FIRST_CLASS + len(_CLASSES.split())
WIDTH = 128  # positions, on each side
LONGEST = WIDTH - 3  # pieces; the rest is for marks at both ends, and for padding
WORD_START = "▁"


class Pieces:
    """One language's SentencePiece model."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = SentencePieceProcessor(model_proto=model)
        self.texts: list[str] = self._processor.id_to_piece(list(range(len(self._processor))))

    def __len__(self) -> int:
        return len(self.texts)

    def of_word(self, word: str) -> Sequence[int]:
        """A word's pieces, of which there is at least one."""
        if word in _CLASS_PIECES:
            return [_CLASS_PIECES[word]]
        return self._processor.encode(word) or [UNKNOWN]
