"""Chinese-to-English translation that shows its work."""

from typing import TYPE_CHECKING, Any

from tiaoxu.assembly import Translation
from tiaoxu.errors import CancelledError, InputError, ModelError, RequestError, TiaoxuError
from tiaoxu.version import __version__

if TYPE_CHECKING:
    from tiaoxu.translator import Translator

__all__ = [
    "CancelledError",
    "InputError",
    "ModelError",
    "RequestError",
    "TiaoxuError",
    "Translation",
    "Translator",
    "__version__",
]


def __getattr__(name: str) -> Any:
    # Numba takes half a second to import, which `tiaoxu --help` should not wait for.
    if name != "Translator":
        raise AttributeError(f"module 'tiaoxu' has no attribute {name!r}")
    from tiaoxu.translator import Translator

    return Translator
