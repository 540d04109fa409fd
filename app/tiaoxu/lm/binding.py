"""KenLM, called from kernels without the GIL.

`kenlm.Model` loads and owns the model; kernels call the virtual interface of the C++ object inside
it. That rests on the memory layout of kenlm 0.3.0, so all of it stays in this file, and loading
checks the layout against the Python methods.
"""

import ctypes
import os
from pathlib import Path
from typing import Any

import kenlm
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from tiaoxu.errors import ModelError
from tiaoxu.kernels import Array, inlined

MAX_CONTEXT = 5  # PyPI's kenlm is built for orders up to 6
UNKNOWN = 0

# lm::ngram::State, and then a hash of its words that KenLM does not touch.
STATE = np.dtype(
    [
        ("words", "u4", MAX_CONTEXT),
        ("backoffs", "f4", MAX_CONTEXT),
        ("length", "u1"),
        ("key", "u8"),
    ],
    align=True,
)
# lm::FullScoreReturn
SCORE = np.dtype(
    [("log10", "f4"), ("matched", "u1"), ("independent", "u1"), ("left", "u8"), ("rest", "f4")],
    align=True,
)

_STATE_BYTES = STATE.itemsize
_FIELDS = object.__basicsize__  # where a Cython object's own fields start
_STATE_SIZE, _BEGIN_STATE, _VOCABULARY = 8, 16, 32  # in lm::base::Model
_MESSAGES, _PROBING_MULTIPLIER, _WRITE_MMAP = 8, 40, 96  # in lm::ngram::Config
_INDEX_METHOD, _FULL_SCORE_METHOD = 2, 3  # in the two virtual tables
_Pointer = ctypes.c_void_p
_WRONG_BUILD = "this build of kenlm has an unexpected layout; install kenlm==0.3.0 for 64 bits"


class _StringPiece(ctypes.Structure):
    _fields_ = (("text", ctypes.c_char_p), ("length", ctypes.c_size_t))


def _read_pointer(address: int) -> int:
    return _Pointer.from_address(address).value or 0


def _method(instance: int, slot: int) -> int:
    return _read_pointer(_read_pointer(instance) + 8 * slot)


class _Score(ctypes.Structure):
    _fields_ = (("raw", ctypes.c_uint64 * 3),)


def _call(method: int, model: int, state: int, word: int, following: int, result: int) -> None:
    """`BaseFullScore` through ctypes, for the check at load. Kernels get the overload below."""
    prototype = ctypes.CFUNCTYPE(_Score, _Pointer, _Pointer, ctypes.c_uint32, _Pointer)
    returned = prototype(method)(model, int(state), int(word), int(following))
    ctypes.memmove(result, ctypes.byref(returned), SCORE.itemsize)


def _emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    method, model, state, word, following, result = arguments
    address, word_type = ir.IntType(64), ir.IntType(32)
    score = ir.ArrayType(address, 3).as_pointer()
    prototype = ir.FunctionType(ir.VoidType(), [score, address, address, word_type, address])
    builder.call(
        builder.inttoptr(method, prototype.as_pointer()),
        [builder.inttoptr(result, score), model, state, builder.trunc(word, word_type), following],
        arg_attrs={0: ("sret",)},
    )


def _type_call(context, method, model, state, word, following, result):  # type: ignore[no-untyped-def]
    return types.void(*[types.int64] * 6), _emit_call


_native_call = intrinsic(_type_call)
overload(_call, strict=False, jit_options={"_nrt": False, "forceinline": True})(
    lambda *arguments: (
        lambda method, model, state, word, following, result: _native_call(
            method, model, state, word, following, result
        )
    )
)


@inlined
def full_score(
    method: int, model: int, states: Array, state: int, word: int, following: int, result: Array
) -> None:
    """Score `word` after `states[state]` into `result[0]`, and fill `states[following]`."""
    base = np.int64(states.ctypes.data)
    source, target = base + state * _STATE_BYTES, base + following * _STATE_BYTES
    _call(method, model, int(source), word, int(target), result.ctypes.data)


class LanguageModel:
    """An ARPA file or any KenLM binary. With `write_binary`, an ARPA file is saved as one too."""

    def __init__(self, path: Path, write_binary: Path | None = None) -> None:
        config = kenlm.Config()
        # KenLM reads into huge pages, which a mapped file cannot have; searches gain a seventh.
        config.load_method = kenlm.LoadMethod.READ
        settings = id(config) + _FIELDS
        if ctypes.c_float.from_address(settings + _PROBING_MULTIPLIER).value != 1.5:
            raise ModelError(_WRONG_BUILD)
        _Pointer.from_address(settings + _MESSAGES).value = None
        binary_name = ctypes.create_string_buffer(os.fsencode(write_binary or ""))
        if write_binary:
            _Pointer.from_address(settings + _WRITE_MMAP).value = ctypes.addressof(binary_name)
        try:
            self.kenlm = kenlm.Model(os.fsencode(path), config)
        except (OSError, UnicodeDecodeError) as error:
            cause = " ".join(str(error.__cause__ or error).rpartition(" threw ")[2].split())
            raise ModelError(f"{path}: KenLM cannot read it: {cause}") from error
        self.address = _read_pointer(id(self.kenlm) + _FIELDS)
        if _read_pointer(self.address + _STATE_SIZE) != 8 * MAX_CONTEXT + 4:
            raise ModelError(_WRONG_BUILD)
        self.method = _method(self.address, _FULL_SCORE_METHOD)
        self._vocabulary = _read_pointer(self.address + _VOCABULARY)
        prototype = ctypes.PYFUNCTYPE(ctypes.c_uint32, _Pointer, ctypes.POINTER(_StringPiece))
        self._index = prototype(_method(self._vocabulary, _INDEX_METHOD))
        self.begin_word, self.end_word = self.index("<s>"), self.index("</s>")
        self.begin_state = np.zeros(1, STATE)
        begin = _read_pointer(self.address + _BEGIN_STATE)
        ctypes.memmove(self.begin_state.ctypes.data, begin, 8 * MAX_CONTEXT + 1)
        self._check_layout()

    def index(self, word: str) -> int:
        text = word.encode(errors="surrogatepass")
        return int(self._index(self._vocabulary, _StringPiece(text, len(text))))

    def text_index(self, word: str) -> int:
        """The number of a word of text, which is never a sentence boundary however it is spelt."""
        number = self.index(word)
        return UNKNOWN if number in (self.begin_word, self.end_word) else number

    def _check_layout(self) -> None:
        after, result = np.zeros(1, STATE), np.zeros(1, SCORE)
        before, word = self.begin_state.ctypes.data, self.end_word
        _call(self.method, self.address, before, word, after.ctypes.data, result.ctypes.data)
        if result["log10"][0] != self.kenlm.score(""):
            raise ModelError(_WRONG_BUILD)
