"""Random Moses systems, and what exhaustive enumeration says that they translate to."""

import itertools
import math
import random
from functools import cache

import kenlm

import toy

ENGLISH = list("abcdef")
INI = """\
[search-algorithm]
3
[mapping]
0 T 0
1 T 1
[non-terminals]
X
[max-chart-span]
{span}
1000
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TM0 num-features=2 path=rules input-factor=0 table-limit=0
PhraseDictionaryMemory name=Glue num-features=1 path=glue
KENLM name=LM0 factor=0 path=lm.arpa order=4
[weight]
UnknownWordPenalty0= 0.01
WordPenalty0= {words}
PhrasePenalty0= 0.1
TM0= 0.3 0.2
Glue= {glue}
LM0= 0.5
"""
GLUE = """\
<s> [X] ||| <s> [S] ||| 1 ||| 0-0 ||| 0
[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1 ||| 0
[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1 ||| 0
"""


class RandomSystem:
    """In a rule, a source symbol is a word or None, and a target symbol a word or a child's place."""

    def __init__(self, folder, seed):
        rng = random.Random(seed)
        self.span, self.words, self.glue = (
            rng.randint(3, 5),
            rng.uniform(-1.5, 0),
            rng.uniform(-1, 1),
        )
        self.rules = [self._rule(rng, [word]) for word in "甲甲乙乙丙"]
        while len(self.rules) < 22:
            source = rng.choices(["甲", "乙", "丙", "丁", None, None], k=rng.randint(2, 4))
            self.rules.append(self._rule(rng, source))
        folder.mkdir(exist_ok=True)
        self.ini = folder / "moses.ini"
        self.ini.write_text(INI.format(span=self.span, words=self.words, glue=self.glue))
        (folder / "glue").write_text(GLUE)
        (folder / "rules").write_text("".join(map(self._line, self.rules)), "utf-8")
        self.lm = kenlm.Model(str(toy.random_arpa(folder / "lm.arpa", seed, ENGLISH, 2 + seed % 3)))

    @staticmethod
    def _rule(rng, source):
        target = [*range(source.count(None)), *rng.choices([*ENGLISH, "oov"], k=rng.randint(0, 3))]
        rng.shuffle(target)
        return source, target, [round(rng.uniform(0.01, 1), 4) for _ in range(2)]

    @staticmethod
    def _line(rule):
        source, target, scores = rule
        holes = [place for place, word in enumerate(source) if word is None]
        links = [f"{holes[k]}-{place}" for place, k in enumerate(target) if isinstance(k, int)]
        left, right = (
            [w if isinstance(w, str) else "[X][X]" for w in side] for side in (source, target)
        )
        fields = [*left, "[X] |||", *right, "[X] |||", *map(str, scores), "|||", *links]
        return " ".join(fields) + "\n"

    def enumerate(self, sentence):
        """The best score of every string that the sentence can be translated to."""

        def matches(source, start, end):
            if not source or start == end:
                yield from [()] * (not source and start == end)
            elif source[0] is None:
                for cut in range(start + 1, end - len(source) + 2):
                    yield from (((start, cut), *rest) for rest in matches(source[1:], cut, end))
            elif source[0] == sentence[start]:
                yield from matches(source[1:], start + 1, end)

        @cache
        def span(start, end):
            found = []
            for source, target, (first, second) in self.rules * (end - start <= self.span):
                own = 0.3 * math.log(first) + 0.2 * math.log(second) + 0.1
                for holes in matches(source, start, end):
                    for children in itertools.product(*(span(*hole) for hole in holes)):
                        parts = [children[k][0] if isinstance(k, int) else (k,) for k in target]
                        found.append((sum(parts, ()), own + sum(score for _, score in children)))
            if not found and end == start + 1:
                found.append(((sentence[start],), 0.1 - 1.0))
            return best_of(found)

        prefixes = [[((), 0.2)]]
        for end in range(1, len(sentence) + 1):
            joined = [
                (left + right, one + other + 0.1 + self.glue * math.log(2.718))
                for cut in range(end)
                for left, one in prefixes[cut]
                for right, other in span(cut, end)
            ]
            prefixes.append(best_of(joined))
        return {
            " ".join(words): score
            - self.words * (len(words) + 2)
            + 0.5 * math.log(10) * self.lm.score(" ".join(words))
            for words, score in prefixes[-1]
        }


def best_of(scored):
    return list(dict(sorted(scored, key=lambda entry: entry[1])).items())
