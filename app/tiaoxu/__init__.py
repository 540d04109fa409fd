"""Chinese-to-English translation that shows its work."""

from tiaoxu.errors import (
    CancelledError,
    InputError,
    LimitError,
    ModelError,
    OptionError,
    RequestError,
    TiaoxuError,
)
from tiaoxu.version import __version__

# Numba takes half a second to import, which `tiaoxu --help` should not wait for.
lazy from tiaoxu.translation import Translation
lazy from tiaoxu.translator import Translator
lazy from tiaoxu.util.cancellation import Cancellation

__all__ = [
    "Cancellation",
    "CancelledError",
    "InputError",
    "LimitError",
    "ModelError",
    "OptionError",
    "RequestError",
    "TiaoxuError",
    "Translation",
    "Translator",
    "__version__",
]
