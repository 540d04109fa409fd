"""Where a value is in nested data."""

from typing import NamedTuple


class Key(NamedTuple):
    """A name under its parent's. A link, not a list, so that deep data takes no more memory."""

    parent: Key | None
    name: str | int

    def child(self, name: str | int) -> Key:
        """The key of a value inside this one's."""
        return Key(self, name)

    def __str__(self) -> str:
        """As in `menu.items[2]`."""
        if self.parent is None:
            return ""
        if isinstance(self.name, int):
            return f"{self.parent}[{self.name}]"
        return self.name if self.parent == ROOT else f"{self.parent}.{self.name}"


ROOT = Key(None, "")
