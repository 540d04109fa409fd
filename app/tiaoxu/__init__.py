"""Chinese-to-English translation that shows its work."""

from typing import TYPE_CHECKING, Any

from tiaoxu.errors import CancelledError, InputError, ModelError, RequestError, TiaoxuError

if TYPE_CHECKING:
    from tiaoxu.translator import Translation, Translator

__version__ = "0.1.0"
__all__ = [
    "CancelledError",
    "InputError",
    "ModelError",
    "RequestError",
    "TiaoxuError",
    "Translation",
    "Translator",
]


def __getattr__(name: str) -> Any:
    # Numba takes half a second to import, which `tiaoxu --help` should not wait for.
    if name not in ("Translation", "Translator"):
        raise AttributeError(f"module 'tiaoxu' has no attribute {name!r}")
    from tiaoxu import translator

    return getattr(translator, name)
