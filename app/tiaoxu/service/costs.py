"""What a request will cost, as far as that is known before its work is done."""

from itertools import accumulate

from tiaoxu.options import Options
from tiaoxu.service.protocol import Task
from tiaoxu.text.boundaries import LONGEST_SENTENCE
from tiaoxu.text.markup.events import Segment
lazy from tiaoxu.job import Batch, Job, Part
lazy from tiaoxu.text.document import Sentence

_BRIEF_BATCHES = 3  # as `Job.cost` counts them
_BRIEF_CHARACTERS = 5000
_BRIEF_NESTED_CHARACTERS = 500
LARGE_SEARCH = 1 << 18  # hypotheses; about 50 MB
_UNCUT = 4
_USUAL_BEAM = 150
_EXPLAINED = 40  # characters of explanation, at the least, for one of English


def _effort(options: Options) -> float:
    return max((options.beam or 0) / _USUAL_BEAM, 1) * options.parses


def classified(task: Task) -> Task:
    """A new request's task, by what reading it takes. Its worker hands back any long search."""
    options = task.options
    texts = task.texts or ()
    segments = [Segment(each, options.format) if isinstance(each, str) else each for each in texts]
    size = sum(len(segment.text) + 1 for segment in segments)
    given = (options.glossary or {}).items(), (options.memory or {}).items()
    terms = sum(len(chinese) + len(english) for pairs in given for chinese, english in pairs)
    # Text inside markup, such as an ICU message's, is translated as it is read.
    may_nest = any(segment.syntax != "text" or "{" in segment.text for segment in segments)
    large = may_nest and size * _effort(options) > _BRIEF_NESTED_CHARACTERS
    large |= options.expected is not None or options.tree is not None
    return task._replace(large=large, brief=not large and size + terms <= _BRIEF_CHARACTERS)


def is_brief(job: Job, batch: Batch) -> bool:
    """Whether a batch that has been read is sure to take a small part of a second."""
    return job.cost(batch) <= _BRIEF_BATCHES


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
    # Only tags can keep a sentence from being cut, and all of it is then in memory at once.
    uncut = max(len(part.tokens) - LONGEST_SENTENCE, 0) / len(part.tokens)
    return round(copies * _EXPLAINED * (size * (1 + _UNCUT * uncut) + again / 4))
