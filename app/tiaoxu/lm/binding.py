"""KenLM, called from kernels without the GIL.

`kenlm.Model` loads and owns the model; kernels call the virtual interface of the C++ object inside
it. That rests on where KenLM keeps things in memory, which depends on how it was built. So all of
it stays in this file, and each offset is found or verified before a model is used.
"""

import ctypes
import os
from functools import cache
from pathlib import Path
from typing import Any

import kenlm
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tiaoxu.errors import ModelError
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import inlined, kernel

MAX_CONTEXT = 5  # camel-kenlm is built for orders up to 6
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
_KENLM_STATE_BYTES = STATE.itemsize - STATE["key"].itemsize
_INDEX_METHOD = 2  # in the virtual table of lm::base::Vocabulary
_FULL_SCORE_METHOD = 3  # in that of lm::base::Model
_WRITE_AFTER = 1  # the default of Config::write_method
PROBE = Path(__file__).with_name("probe.arpa")  # a model of a few words
_Pointer = ctypes.c_void_p


class _Wrapper(ctypes.Structure):
    """The fields of a `kenlm.Model`."""

    _fields_ = (("model", _Pointer), ("path", _Pointer), ("vocabulary", _Pointer))


class _ConfigTail(ctypes.Structure):
    """A part of lm::ngram::Config. It follows a std::string, whose size varies with the library."""

    _fields_ = (
        ("arpa_complain", ctypes.c_int),
        ("write_mmap", ctypes.c_char_p),
        ("write_method", ctypes.c_int),
        ("include_vocab", ctypes.c_uint8),
    )


class _StringPiece(ctypes.Structure):
    _fields_ = (("text", ctypes.c_char_p), ("length", ctypes.c_size_t))


_Index = ctypes.PYFUNCTYPE(ctypes.c_uint32, _Pointer, ctypes.POINTER(_StringPiece))


def _verify(holds: object, part: str) -> None:
    if not holds:
        raise ModelError(
            f"this build of KenLM has an unexpected layout of {part}; install the camel-kenlm "
            "in constraints.txt, on a 64-bit Python and with no other kenlm beside it"
        )


def _fields_address(instance: object) -> int:
    """Where a Cython object's own fields start."""
    return id(instance) + object.__basicsize__


def _fields(instance: object) -> bytes:
    size = type(instance).__basicsize__ - object.__basicsize__
    return ctypes.string_at(_fields_address(instance), size)


def _virtual_method(instance: int, slot: int) -> int:
    table = ctypes.POINTER(ctypes.c_size_t).from_address(instance)
    return int(table[slot])


def _config_tail(config: Any) -> _ConfigTail:
    """Found by the one byte that changes when Python sets `arpa_complain`."""
    config.arpa_complain = kenlm.ARPALoadComplain.ALL
    before = _fields(config)
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    after = _fields(config)
    changed = [place for place in range(len(after)) if before[place] != after[place]]
    _verify(len(changed) == 1, "its settings")
    start = changed[0]
    _verify(start + ctypes.sizeof(_ConfigTail) <= len(after), "its settings")
    tail = _ConfigTail.from_address(_fields_address(config) + start)
    unset = not _Pointer.from_buffer(tail, _ConfigTail.write_mmap.offset)
    _verify(unset and (tail.write_method, tail.include_vocab) == (_WRITE_AFTER, 1), "its settings")
    return tail


def new_config(write_binary: ctypes.Array[ctypes.c_char] | None = None) -> Any:
    """KenLM's settings for a quiet load. `write_binary`, a file's name, must outlive them."""
    config = kenlm.Config()
    config.show_progress = False
    # KenLM reads into huge pages, which a mapped file cannot have; searches gain a seventh.
    config.load_method = kenlm.LoadMethod.READ
    tail = _config_tail(config)
    if write_binary is not None:
        tail.write_mmap = ctypes.addressof(write_binary)
    return config


def _emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    method, model, state, word, following, result = arguments
    address = ir.IntType(64)
    word_type = ir.IntType(32)
    score = ir.ArrayType(address, 3).as_pointer()
    prototype = ir.FunctionType(ir.VoidType(), [score, address, address, word_type, address])
    builder.call(
        builder.inttoptr(method, prototype.as_pointer()),
        [builder.inttoptr(result, score), model, state, builder.trunc(word, word_type), following],
        arg_attrs={0: ("sret",)},
    )


def _type_call(context, method, model, state, word, following, result):  # type: ignore[no-untyped-def]
    return types.void(*[types.int64] * 6), _emit_call


_call = intrinsic(_type_call)


@inlined
def full_score(
    method: int, model: int, states: Array, state: int, word: int, following: int, result: Array
) -> None:
    """Score `word` after `states[state]` into `result[0]`, and fill `states[following]`."""
    base = np.int64(states.ctypes.data)
    source = base + state * _STATE_BYTES
    target = base + following * _STATE_BYTES
    _call(method, model, source, word, target, result.ctypes.data)


class _Binding:
    """A loaded model, with the addresses that kernels need."""

    def __init__(self, path: Path, write_binary: Path | None = None) -> None:
        name = ctypes.create_string_buffer(os.fsencode(write_binary)) if write_binary else None
        try:
            self.kenlm = kenlm.Model(os.fsencode(path), new_config(name))
        except (OSError, UnicodeDecodeError) as error:
            cause = " ".join(str(error.__cause__ or error).rpartition(" threw ")[2].split())
            raise ModelError(f"{path}: KenLM cannot read it: {cause}") from error

        fields = _fields(self.kenlm)
        _verify(len(fields) == ctypes.sizeof(_Wrapper), "a model")
        wrapper = _Wrapper.from_buffer_copy(fields)
        _verify(wrapper.path == id(self.kenlm.path), "a model")
        self.address = wrapper.model
        self.method = _virtual_method(wrapper.model, _FULL_SCORE_METHOD)
        self._vocabulary = wrapper.vocabulary
        self._index = _Index(_virtual_method(wrapper.vocabulary, _INDEX_METHOD))

        begin = kenlm.State()
        self.kenlm.BeginSentenceWrite(begin)
        state = _fields(begin)
        _verify(len(state) == _KENLM_STATE_BYTES, "a state")
        self.begin_state = np.frombuffer(state.ljust(_STATE_BYTES, b"\0"), STATE)

    def index(self, word: str) -> int:
        """KenLM's number for a word."""
        text = word.encode()
        return int(self._index(self._vocabulary, _StringPiece(text, len(text))))


@kernel
def _score_in_turn(method: int, model: int, words: Array, states: Array, scores: Array) -> None:
    for place in range(len(words)):
        full_score(method, model, states, place, words[place], place + 1, scores[place:])


@cache
def _verify_calls() -> None:
    """Query a tiny model as the search would, and compare each field with what its file says."""
    probe = _Binding(PROBE)
    words = np.array([probe.index(word) for word in ("<s>", "a", "b", "unseen")], np.int64)
    _verify(words.tolist() == [1, 3, 4, UNKNOWN], "a vocabulary")
    states = np.zeros(4, STATE)
    scores = np.zeros(3, SCORE)
    _score_in_turn(probe.method, probe.address, words[1:], states, scores)
    _verify(scores["log10"].tolist() == [-1, -0.625, -4 - 0.5 - 0.125], "a score")
    _verify(scores["independent"].tolist() == [False, False, True], "a score")
    _verify(states["length"].tolist() == [0, 1, 2, 0], "a state")
    _verify(states["words"][2, :2].tolist() == [4, 3], "a state")
    _verify(states["backoffs"][2, :2].tolist() == [-0.5, -0.125], "a state")
    _verify(probe.begin_state["backoffs"][0, 0] == -3, "a state")


class LanguageModel(_Binding):
    """An ARPA file or any KenLM binary. With `write_binary`, an ARPA file is saved as one too."""

    def __init__(self, path: Path, write_binary: Path | None = None) -> None:
        _verify_calls()
        super().__init__(path, write_binary)
        self.begin_word = self.index("<s>")
        self.end_word = self.index("</s>")

    def text_index(self, word: str) -> int:
        """The number of a word of text, which is never a sentence boundary however it is spelt."""
        number = self.index(word)
        return UNKNOWN if number in (self.begin_word, self.end_word) else number
