"""A trained reordering model: instances in, the probability of each class label out."""

from pathlib import Path

import numpy as np

from tiaoxu.features.reordering.maxent import Maxent
from tiaoxu.features.reordering.neural import Neural
from tiaoxu.features.reordering.patterns import BLOCKS, CLASS_LABELS, SWAPPED, restore_priors
from tiaoxu.features.reordering.published import Published
from tiaoxu.model.manifest import SystemName
from tiaoxu.nn.weights import load_weights
from tiaoxu.search.end_words import EndWordModel
from tiaoxu.util.arrays import Array, frozen

_MODELS: dict[str, type[Neural | Published | Maxent]] = {
    "neural": Neural,
    "autoencoder": Published,
    "maxent": Maxent,
}


def classifier_file(system: SystemName) -> str:
    """The name of a system's classifier in the model."""
    return f"{system.decoder}.{system.reordering}.npz"


class Classifier:
    """`constant` knows only how common each label is. Safe to share between threads."""

    def __init__(self, name: str, path: Path) -> None:
        arrays = load_weights(path)
        self._log_priors = arrays["log_priors"]
        self._model = _MODELS[name](arrays) if name in _MODELS else None
        self.reads_end_words = isinstance(self._model, Maxent)  # and nothing between them

    def logits(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        """As if all labels were equally common. Only a `full` one reads the target."""
        if self._model is None:
            return np.zeros((len(instances), CLASS_LABELS), np.float32)
        return self._model.logits(instances, frozen(source), frozen(target), full)

    def log_probabilities(
        self, instances: Array, source: Array, target: Array, full: bool
    ) -> Array:
        """[instance, label], as `restore_priors` gives them."""
        logs = self.logits(instances, source, target, full)
        restore_priors(logs, instances, self._log_priors)
        return logs

    def end_words(
        self, instances: Array, edges: Array, source: Array, count: int
    ) -> EndWordModel | None:
        """The full model as the search takes it, if these are blocks. They are on some `edges` of a
        graph that has `count`."""
        assert isinstance(self._model, Maxent)
        if BLOCKS not in instances["pattern"][:1]:
            return None
        prior = self._log_priors[BLOCKS, SWAPPED] - self._log_priors[BLOCKS, 0]
        return self._model.end_words(instances, edges, frozen(source), count, prior)
