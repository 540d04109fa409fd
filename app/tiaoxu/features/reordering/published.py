"""The classifier as Li, Liu and Sun published it: for each source pattern, one softmax layer over
the autoencoder vectors of each F, and of each variable's source words and target words."""

import threading

import numpy as np

from tiaoxu.features.reordering.autoencoder import (
    Autoencoder,
    Scratch,
    autoencoders_in,
    row_of_string,
)
from tiaoxu.features.reordering.patterns import (
    CLASS_LABELS,
    RULE_STRINGS,
    SOURCE_STRINGS,
    STRINGS,
    string_of,
)
from tiaoxu.nn.layers import add_product, assign
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import allocating

# The strings in the order of a softmax's rows. The first head stops before the target's.
_READ = frozen([*range(*RULE_STRINGS), *range(SOURCE_STRINGS, STRINGS)], np.int32)


@allocating
def _logits(
    encoders: tuple[Autoencoder, Autoencoder],
    scratch: Scratch,
    softmaxes: Array,
    biases: Array,
    instances: Array,
    sides: tuple[Array, Array],
) -> Array:
    size = scratch.vectors.shape[1]
    logits = np.empty((len(instances), biases.shape[1]), np.float32)
    for number, instance in enumerate(instances):
        assign(logits[number], biases[instance.pattern])
        for place in range(softmaxes.shape[1] // size):
            start, end = string_of(instance, _READ[place])
            if start < end:
                side = int(_READ[place] >= SOURCE_STRINGS)
                words = sides[side][start:end]
                row = row_of_string(encoders[side], scratch, words, np.uint64(side))
                rows = softmaxes[instance.pattern][place * size : (place + 1) * size]
                add_product(logits[number], scratch.vectors[row], rows)
    return logits[:, :CLASS_LABELS].copy()


class Published:
    """The classifier, from the arrays in its file."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._encoders = autoencoders_in(arrays)
        self._softmaxes = arrays["source_softmaxes"], arrays["full_softmaxes"]
        self._biases = arrays["softmax_biases"]
        self._threads = threading.local()

    def logits(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        """[instance, label]; only a `full` one reads the target."""
        if not hasattr(self._threads, "scratch"):
            self._threads.scratch = Scratch.allocate(len(self._encoders[0].merging_bias))
        layer = self._softmaxes[full], self._biases[int(full)]
        return _logits(self._encoders, self._threads.scratch, *layer, instances, (source, target))
