"""Restores capitals to lower-case words."""

from collections.abc import Iterable, Sequence

from tiaoxu.text.tokens import WALL

# After one of these, a word's capital says nothing of the word.
SENTENCE_OPENERS = (".", "?", "!", ":", "“", "(", "—", WALL)


class Casing:
    """Built from the usual forms of words (`Beijing`) and of pairs (`United States`)."""

    def __init__(self, forms: Iterable[str]) -> None:
        self._forms = {form.lower(): form for form in forms}

    def restore(self, words: Sequence[str]) -> list[str]:
        """Each word in its usual case, given its neighbours."""
        cased = [self._forms.get(word, word) for word in words]
        raised = -1  # a capital that one pair gave, the next does not take away
        for place in range(len(words) - 1):
            if pair := self._forms.get(f"{words[place]} {words[place + 1]}"):
                first, cased[place + 1] = pair.split(" ")
                if raised != place:
                    cased[place] = first
                if cased[place + 1] != words[place + 1]:
                    raised = place + 1
        return cased
