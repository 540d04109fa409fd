"""The shape of an explanation: what `Translator.explain` returns and `/explain` sends.

The type checker holds the code to these types, and pydantic makes the OpenAPI schema of them. They
are dictionaries, not pydantic models, whose serialiser refuses the deepest derivations we allow.
"""

from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field

Probability = Annotated[float, Field(ge=0, le=1)]
TokenRange = Annotated[list[int], Field(description="A range of tokens, the end excluded")]


class WordConfidence(TypedDict, closed=True):
    """An English word as written. Its offsets are into the sentence's translation."""

    text: str
    start: int
    end: int
    confidence: Probability
    doubtful: bool


class Check(TypedDict, closed=True):
    """Something whose meaning may have changed. Its offsets are into the text as sent."""

    kind: str
    start: int
    end: int
    message: str


class Confidence(TypedDict):
    """How sure a sentence is, and each of its words."""

    translation: str
    confidence: Probability
    words: list[WordConfidence]
    checks: list[Check]


class Rule(TypedDict, closed=True):
    """The two sides of a rule, and where it comes from."""

    source: str
    target: str
    origin: str
    fragment: NotRequired[
        Annotated[str, Field(description="The part of the parse that the rule matched")]
    ]


class ReorderingChoice(TypedDict, closed=True):
    """The probability of each target pattern that a rule could have had."""

    model: str
    sourcePattern: str
    chosen: str
    probabilities: dict[str, float]


class RuleNode(TypedDict, closed=True):
    """One use of a rule. Its children are in source order."""

    span: TokenRange
    targetSpan: TokenRange
    rule: Rule
    translation: str
    features: Annotated[dict[str, float], Field(description="What this rule adds to each feature")]
    reordering: ReorderingChoice | None
    children: list[RuleNode]


class FeatureValue(TypedDict, closed=True):
    """A score is the sum of these products."""

    value: float
    weight: float


class SourceToken(TypedDict, closed=True):
    """Its offsets count code points in the text as sent."""

    text: str
    start: int
    end: int
    kind: str


class Candidate(TypedDict):
    """One translation of a sentence, with its score and derivation."""

    translation: str
    score: float
    features: dict[str, FeatureValue]
    derivation: RuleNode


class AlignedCandidate(Candidate, Confidence):
    """A translation with its source, and the links between the two."""

    source: str
    tokens: list[SourceToken]
    targetTokens: list[str]
    alignment: list[list[int]]
    parse: NotRequired[Annotated[str, Field(description="Penn brackets or CoNLL-U")]]
    svg: NotRequired[str]


class Reachable(TypedDict, closed=True):
    """The rules can make the expected translation, and this is why it lost."""

    reachable: Literal[True]
    message: str
    behind: float
    losses: Annotated[dict[str, float], Field(description="What each feature adds to `behind`")]
    candidate: AlignedCandidate


class Unreachable(TypedDict, closed=True):
    """The rules cannot make the expected translation, and this is what stands in the way."""

    reachable: Literal[False]
    message: str
    obstacle: Literal["words", "order", "clause split"]
    missingWords: list[str]
    unreachedSpans: list[TokenRange]


class ExplainedSentence(AlignedCandidate):
    """A sentence's best translation, and any others that were asked for."""

    alternatives: list[Candidate]
    expected: NotRequired[Reachable | Unreachable]


class Explanation(TypedDict, closed=True):
    """A text's translation, and why."""

    translatedText: str
    signature: Annotated[str, Field(description="The model's checksum, and the search's options")]
    sentences: list[ExplainedSentence]
