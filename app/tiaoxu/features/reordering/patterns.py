"""What a classifier is asked, and what it answers.

Write F for a run of source words and E for a run of target words. An *instance* is a rule in one
place: its source pattern, such as XFX, and the words under it. Its class *label* is its target
pattern, such as X2EX1. A bracketing grammar's two blocks are the pattern XX.
"""

import numpy as np

from tiaoxu.nn.layers import log_chance, normalise
from tiaoxu.util.arrays import Array, Record, frozen
from tiaoxu.util.kernels import inlined, kernel

SOURCE_PATTERNS = ("XF", "FX", "FXF", "XFX", "FXFX", "XFXF", "FXFXF", "XX")
ONE_VARIABLE = SOURCE_PATTERNS.index("XFX")  # the patterns before it have one variable
BLOCKS = SOURCE_PATTERNS.index("XX")
TARGET_PATTERNS = 16
NO_RULE = TARGET_PATTERNS  # a further label: the words and variables do not translate as a whole
CLASS_LABELS = TARGET_PATTERNS + 1
SWAPPED = 8
CONTEXT = 2  # words on each side

# Seven source strings lie between `cuts`: context, F, X1, F, X2, F, context. Any may be empty.
SOURCE_STRINGS = 7
RULE_STRINGS = (1, 6)  # the range of those that are not context
STRINGS = 9
INSTANCE = np.dtype(
    [
        ("cuts", "i4", SOURCE_STRINGS + 1),
        ("targets", "i4", 4),  # the start and end of each variable's translation
        ("pattern", "i4"),
        ("label", "i4"),
    ]
)
# By whether there are two variables, and whether there is an F before, between and after.
_PATTERN_OF = frozen([-1, 0, -1, -1, 1, 2, -1, -1, 7, -1, 3, 5, -1, -1, 4, 6], np.int32)


def target_patterns(pattern: int) -> dict[int, str]:
    """The name of each target pattern that a source pattern can have, by its label."""
    if pattern == BLOCKS:
        return {0: "straight", SWAPPED: "inverted"}
    if pattern < ONE_VARIABLE:
        return dict(enumerate(("X", "XE", "EX", "EXE")))
    names = {}
    for label in range(TARGET_PATTERNS):
        before, between, after = ("E" * (label >> bit & 1) for bit in (2, 1, 0))
        first, second = ("X2", "X1") if label & SWAPPED else ("X1", "X2")
        names[label] = f"{before}{first}{between}{second}{after}"
    return names


POSSIBLE = frozen(
    [
        [n in target_patterns(p) or n == NO_RULE for n in range(CLASS_LABELS)]
        for p in range(len(SOURCE_PATTERNS))
    ]
)


@inlined
def place_variable(instance: Record, variable: int, start: int, end: int) -> None:
    """Note which source words one of an instance's variables covers."""
    instance.cuts[2 + 2 * variable], instance.cuts[3 + 2 * variable] = start, end


@inlined
def place_rule(instance: Record, arity: int, start: int, end: int, first: int, last: int) -> None:
    """Finish an instance whose variables are placed, in the clause `first:last`."""
    cuts = instance.cuts
    if arity == 1:
        cuts[4] = cuts[5] = cuts[3]
    cuts[0], cuts[1] = max(start - CONTEXT, first), start
    cuts[6], cuts[7] = end, min(end + CONTEXT, last)
    runs = 4 * (cuts[1] < cuts[2]) + 2 * (cuts[3] < cuts[4]) + (cuts[5] < cuts[6])
    instance.pattern = _PATTERN_OF[8 * (arity == 2) + runs]


@inlined
def string_of(instance: Record, string: int) -> tuple[int, int]:
    """Where one of an instance's strings starts and ends, in the source or in the target."""
    if string < SOURCE_STRINGS:
        return instance.cuts[string], instance.cuts[string + 1]
    place = 2 * (string - SOURCE_STRINGS)
    return instance.targets[place], instance.targets[place + 1]


@inlined
def target_pattern_of(target: Array) -> int:
    """Of a rule's target side."""
    runs = 0
    swapped = 0
    for place in range(len(target)):
        if target[place] >= 0:
            runs |= 1
        else:
            runs = runs << 1
            swapped = SWAPPED if target[place] == ~0 and swapped < 0 else -1
    return runs | max(swapped, 0)


@kernel
def restore_priors(logits: Array, instances: Array, log_priors: Array) -> None:
    """From a classifier's logits, which take all labels to be equally common, to the log
    probability of each target pattern given that there is a rule; and last, that there is one."""
    for number in range(len(instances)):
        row = logits[number]
        for label in range(CLASS_LABELS):
            row[label] += log_priors[instances[number].pattern, label]
        possible = 4 if instances[number].pattern < ONE_VARIABLE else TARGET_PATTERNS
        against = row[NO_RULE] - normalise(row[:possible])
        row[NO_RULE] = log_chance(against)
