"""What a request will cost, as far as that is known before its work is done."""

from itertools import accumulate

from tiaoxu.options import Options
from tiaoxu.service.protocol import Task
from tiaoxu.text.markup.events import Segment
lazy from tiaoxu.job import Part
lazy from tiaoxu.text.document import Sentence

BRIEF_BATCHES = 3  # as `Job.cost` counts them
_BRIEF_CHARACTERS = 5000  # to read
_BRIEF_NESTED_CHARACTERS = 500  # to read, if some of them are translated as they are read
_USUAL_BEAM = 150
_EXPLAINED = 40  # characters of explanation, at the least, for one of English


def _effort(options: Options) -> float:
    return max((options.beam or 0) / _USUAL_BEAM, 1) * options.parses


def is_brief(task: Task) -> bool:
    """Whether a new request is quick to read. Its worker hands back any search that is not."""
    options = task.options
    segments = [
        Segment(each, options.format) if isinstance(each, str) else each
        for each in task.texts or ()
    ]
    size = sum(len(segment.text) + 1 for segment in segments)
    size += sum(len(term) + len(english) for term, english in (options.glossary or {}).items())
    nests = any(segment.syntax != "text" or "{" in segment.text for segment in segments)
    if options.tree is not None or options.expected is not None:
        return False
    return size <= (_BRIEF_NESTED_CHARACTERS / _effort(options) if nests else _BRIEF_CHARACTERS)


def reply_size(part: Part, task: Task) -> int:
    """The least that a part adds to the reply. A glossary can make a short text very long."""
    copies = task.options.alternatives + 1
    if not isinstance(part, Sentence):
        return copies * len(part if isinstance(part, str) else part.text)
    lengths = [len(token.literal or token.word) for token in part.tokens]
    size = sum(lengths) + sum(len(zone.opening) + len(zone.closing) for zone in part.zones)
    if not task.explain:
        return copies * size * (1 + task.options.confidence)
    # Each rule shows all the English under it, so what is inside tags shows again for each pair.
    before = [0, *accumulate(lengths)]
    again = sum(before[zone.end] - before[zone.start] for zone in part.zones)
    return copies * (_EXPLAINED * size + _EXPLAINED // 4 * again)
