"""The sizes of a translation network, on which training and inference agree."""

from typing import NamedTuple

HEAD = 64  # dimensions of an attention head
EPSILON = 1e-6  # added to a mean square before its root is taken


class Shape(NamedTuple):
    """The defaults make about 7 MB."""

    source_pieces: int = 12_000
    target_pieces: int = 8_000
    size: int = 256
    inner: int = 768  # of a feed-forward block
    encoders: int = 4  # layers; they run once for a sentence, so most of the depth is here
    decoders: int = 2
    rotary: bool = True  # see `rotary.py`; false before model format 7
