"""The checker of a model's translations."""

from functools import cache

from tiaoxu.checks.clause import Checker
from tiaoxu.checks.senses import SENSES, Senses
from tiaoxu.model.bundle import Bundle, bundled_model


@cache
def _bundled_senses() -> Senses:
    return Senses.load(bundled_model() / SENSES)


def load_checker(bundle: Bundle) -> Checker:
    """The bundled model's senses serve every model: a small corpus teaches few, and an imported or
    older model has none. A model's own add to them."""
    senses = _bundled_senses()
    if SENSES in bundle.manifest.files and bundle.folder != bundled_model():
        senses = senses.over(bundle.load(SENSES, Senses.load))
    return Checker(senses)
