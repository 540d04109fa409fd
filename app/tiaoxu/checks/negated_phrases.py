"""Set phrases with a negator, that are not a plain negation. Counting negations cannot tell "not
only" from "not", nor "cannot but" from "cannot"."""

from collections.abc import Iterator, Sequence

from tiaoxu.checks.claims import NOT, Claim, Kind, any_word, phrase_claim, worded
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokens import CLASSES

_NO_NEGATION = rf"^(?!.*{NOT})"
_ONLY = any_word("only just merely simply solely alone limited both besides beyond also as_well")
_OBLIGED = any_word("must have_to has_to had_to having_to forced obliged compelled")
_UNDOING = r"\b(?:help \w+ing|but|fail|avoid)"  # after a "cannot"
_RANGING = any_word("rang* vary* varie* differ* from between to")
_ONE_WHO_WAITS = ("r", "d")  # the segmenter's tags for pronouns, and for adverbs such as 就
_ACHIEVED = tuple("到见现")  # at the end of a verb
_PHRASES = {
    **worded("不但 不仅 不仅仅 不光 不单 不单单 不只", _ONLY, "not only"),
    **worded(
        "不得不 不能不 不可不",
        rf"{_NO_NEGATION}|{_OBLIGED.pattern}|{NOT}.*(?:{_UNDOING}|{NOT})",
        "have to",
    ),
    **worded("不无", rf"{_NO_NEGATION}|{NOT}.*(?:{NOT}|\bun|less\b)", "not without"),
    **worded("不乏", rf"{_NO_NEGATION}|\b(?:lack|short|without|uncommon)", "has many"),
    **worded("不等", rf"{_NO_NEGATION}.*{_RANGING.pattern}|(?:un|not )equal", "may vary"),
    **worded("不是必须 不必须", rf"^(?!.*\bmust).*(?:{NOT}|\boptional)", "need not"),
    **worded("无意", rf"{NOT}|\bunwilling", "does not intend to"),
}
_RATHER = frozenset(("宁", "宁愿", "宁可", "宁肯"))
_THAN = worded("不 不要 不愿 不想 不肯 不愿意", r"\brather\b.*\bthan\b|\bprefer", "than")


def _has_other_sense(words: Sequence[str], claim: Claim) -> bool:
    following = "".join(words[claim.end : claim.end + 1])
    match "".join(words[claim.start : claim.end]):
        case "不等":  # "not wait", with an object or with nothing before it that could vary
            before = part_of_speech(words[claim.start - 1]) if claim.start else "r"
            has_object = following in CLASSES or (following.isalpha() and following != "的")
            return before.startswith(_ONE_WHO_WAITS) or has_object
        case "无意":  # "by accident", unless a verb follows of what has not been done
            done = following.endswith(_ACHIEVED) or "了" in words[claim.end :]
            return done or not part_of_speech(following).startswith("v")
    return False


def claims(words: Sequence[str]) -> Iterator[Claim]:
    """One for each such phrase."""
    for start, word in enumerate(words):
        if word[0] not in "不无":
            continue
        # In 宁愿走路也不坐车, the negator is the "than" of "would rather".
        preferring = start and words[start - 1] == "也" and not _RATHER.isdisjoint(words[:start])
        claim = phrase_claim(Kind.NEGATION, words, start, _THAN if preferring else _PHRASES)
        if claim and not _has_other_sense(words, claim):
            yield claim
