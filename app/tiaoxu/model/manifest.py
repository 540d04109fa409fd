"""`manifest.json`: what a model has, how it scores, and the checksum of each of its files."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tiaoxu.grammar.columns import SyntaxColumn
from tiaoxu.model.style import Style
from tiaoxu.util.validation import near_match

FORMAT = 7
MAX_BEAM = 2000
NO_REORDERING = "none"  # the name of a system with no reordering model

type Weights = Mapping[str, float]
Segmentation = Literal["coarse", "medium", "fine"]
_Values = frozendict[str, float]  # by feature


class SystemName(NamedTuple):
    """A *system* is a decoder with one of its reordering models, and has weights of its own."""

    decoder: str
    reordering: str


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TextSettings(_Strict):
    """How text is cut into words and clauses, in training and in translating alike."""

    segmentation: Segmentation = "medium"
    clause_marks: str = ",;:"  # after width folding; none means that a sentence is one search
    clause_items: int = Field(default=16, ge=1, le=1000)


class FeatureRoles(_Strict):
    """Which features the search counts itself, and the values of the rules that no table holds."""

    lm: str
    words: str
    rules: str | None = None
    begin: _Values = frozendict()
    join: _Values = frozendict()
    end: _Values = frozendict()
    unknown: _Values = frozendict()


class DecoderSettings(_Strict):
    """One decoder's tables, limits and weights."""

    table: str = Field(pattern=r"^\w+$")
    columns: list[str]
    max_span: int = Field(ge=1)
    rule_limit: int = Field(ge=1)
    roles: FeatureRoles
    # A syntax-based decoder takes only phrases from `table`, and has these rules beside them.
    rules: str | None = Field(default=None, pattern=r"^\w+$")
    rule_columns: list[str] = []
    # Which form of the decoder reads those rules. Formats before 6 have none, and get its first.
    variant: str | None = Field(default=None, exclude_if=lambda variant: variant is None)
    # How far behind the best parse others are still tried.
    threshold: float = Field(default=0, ge=0)
    beam: int | None = Field(default=None, ge=1, le=MAX_BEAM)  # in place of the model's
    weights: frozendict[str, _Values] = Field(min_length=1)  # by reordering; the default first

    def features(self) -> set[str]:
        """Those of its tables and its roles."""
        roles = self.roles
        used = {*self.columns, *self.rule_columns, roles.lm, roles.words, roles.rules or roles.lm}
        return used.union(roles.begin, roles.join, roles.end, roles.unknown)

    @model_validator(mode="after")
    def _every_feature_has_a_weight(self) -> Self:
        used = self.features()
        for reordering, weights in self.weights.items():
            if missing := sorted(used - weights.keys()):
                slip = near_match(missing[0], weights.keys() - used, likeness=0.75)
                hint = f"; is {slip!r} a slip for it?" if slip else ""
                raise ValueError(f"the weights for {reordering!r} lack {', '.join(missing)}{hint}")
        return self

    @property
    def stored_rule_columns(self) -> list[str]:
        """What each column of the table `rules` holds: its features, and one more value."""
        return [*self.rule_columns, SyntaxColumn.FRAGMENT_GIVEN_ROOT]


class NetworkSettings(_Strict):
    """The translation network's search, and the weights that its proposals compete under."""

    beam: int = Field(default=4, ge=1, le=64)
    margin: float = Field(default=4.0, gt=0)  # in its nats; a hypothesis further behind is dropped
    weights: _Values


class Manifest(_Strict):
    """See docs/model-format.md."""

    format: int = FORMAT
    name: str
    beam: int = Field(ge=1, le=MAX_BEAM)
    text: TextSettings
    decoders: dict[str, DecoderSettings] = Field(min_length=1)  # the first is the default
    network: NetworkSettings | None = None
    # Left out if it is the default, so that older models keep their checksums.
    style: Style = Field(default=Style(), exclude_if=lambda style: style == Style())
    packed: bool = False
    files: dict[str, str] = {}  # the SHA-256 of each file, by its path in the folder

    def table_columns(self) -> dict[str, list[str]]:
        """What each column of each rule table holds."""
        columns = {each.table: each.columns for each in self.decoders.values()}
        syntactic = (each for each in self.decoders.values() if each.rules)
        return columns | {str(each.rules): each.stored_rule_columns for each in syntactic}

    def tables(self) -> list[str]:
        """The names of the model's rule tables."""
        return sorted(self.table_columns())

    def main_decoder(self) -> DecoderSettings:
        """The default one. Every decoder takes phrases from its table."""
        return next(iter(self.decoders.values()))

    def systems(self) -> list[SystemName]:
        """Each decoder with each of its reordering models; the first is the default."""
        return [
            SystemName(decoder, reordering)
            for decoder, settings in self.decoders.items()
            for reordering in settings.weights
        ]

    def weights(self, system: SystemName) -> Weights:
        """One system's weights."""
        return self.decoders[system.decoder].weights[system.reordering]

    def with_weights(self, system: SystemName, weights: Weights) -> Manifest:
        """A copy in which one system has other weights."""
        old = self.decoders[system.decoder]
        changed = old.weights | {system.reordering: frozendict(weights)}
        new = old.model_copy(update={"weights": changed})
        return self.model_copy(update={"decoders": self.decoders | {system.decoder: new}})
