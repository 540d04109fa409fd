"""A checksum of pairs of strings that is kept up to date, whatever order they come in."""

import xxhash


class PairsChecksum:
    """Of a mapping, for signatures."""

    def __init__(self) -> None:
        self._bits = 0

    def toggle(self, key: str, value: str) -> None:
        """Add a pair, or take out one that was added."""
        self._bits ^= xxhash.xxh3_64_intdigest(f"{key}\0{value}".encode(errors="replace"))

    def __str__(self) -> str:
        return f"{self._bits:016x}"
