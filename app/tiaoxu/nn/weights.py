"""A network's arrays in one compressed file. Large matrices are stored as small integers."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tiaoxu.util.arrays import Array, frozen

_LARGE = 100_000
STEPS = ".steps"


def save_weights(
    path: Path, arrays: Mapping[str, Array], levels: int = 31, large: int = _LARGE
) -> None:
    """A float matrix of `large` numbers or more keeps `levels` steps on each side of zero, scaled
    row by row."""
    stored = {}
    for name, values in arrays.items():
        if values.dtype.kind == "f" and values.ndim > 1 and values.size >= large:
            reach = np.maximum(np.abs(values).max(axis=-1, keepdims=True), 1e-3)
            steps = stored[name + STEPS] = (reach / levels).astype(np.float16)
            values = np.clip(np.round(values / steps), -levels, levels).astype(np.int8)
        stored[name] = values
    np.savez_compressed(path, allow_pickle=False, **stored)


def load_weights(path: Path) -> dict[str, Array]:
    """The arrays that `save_weights` wrote, with large ones scaled back to floats."""
    with np.load(path) as archive:
        arrays = dict(archive)
    for name in [name for name in arrays if name.endswith(STEPS)]:
        steps = arrays.pop(name).astype(np.float32)
        arrays[name.removesuffix(STEPS)] = arrays[name.removesuffix(STEPS)] * steps
    return {name: frozen(values) for name, values in arrays.items()}


def stepped(weights: Array, step: float) -> dict[str, Array]:
    """A linear model's weights as whole steps of one size, for its file."""
    levels = np.round(weights / step).clip(-127, 127).astype(np.int8)
    return {"weights": levels, "step": np.array([step], np.float32)}


def unstepped(arrays: Mapping[str, Array]) -> Array:
    """The weights that `stepped` was given, but for rounding."""
    return frozen(arrays["weights"] * arrays["step"], np.float32)


def text_array(lines: list[str]) -> Array:
    """Lines of text as an array of bytes, which needs no pickle to store."""
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def text_lines(array: Array) -> list[str]:
    """The lines that `text_array` was given."""
    return array.tobytes().decode().split("\n")
