"""`manifest.json`: what a model has, how it scores, and the checksum of each of its files."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

FORMAT = 2
MAX_BEAM = 2000
PARSING = ("tree", "forest", "dependency", "treelet")
# The decoders and the reordering models of each, defaults first.
DECODERS = {
    "hiero": ("neural", "maxent", "none"),
    "btg": ("maxent", "constant", "none"),
    **dict.fromkeys(("tree", "forest", "joint", "dependency", "treelet"), ("none",)),
}

Features = dict[str, float]
Segmentation = Literal["coarse", "medium", "fine"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TextSettings(_Strict):
    segmentation: Segmentation = "medium"
    clause_marks: str = ",;:"  # after width folding; none means that a sentence is one search
    clause_items: int = Field(16, ge=1, le=1000)


class FeatureRoles(_Strict):
    """Which features the search counts itself, and the values of the rules that no table holds."""

    lm: str
    words: str
    rules: str | None = None
    begin: Features = {}
    join: Features = {}
    end: Features = {}
    unknown: Features = {}


class DecoderSettings(_Strict):
    table: str = Field(pattern=r"^\w+$")
    columns: list[str]
    max_span: int = Field(ge=1)
    rule_limit: int = Field(ge=1)
    roles: FeatureRoles
    # A syntax-based decoder takes only phrases from `table`, and has these rules beside them.
    rules: str | None = Field(None, pattern=r"^\w+$")
    rule_columns: list[str] = []
    threshold: float = Field(0, ge=0)  # how far behind the best parse others are still tried
    beam: int | None = Field(None, ge=1, le=MAX_BEAM)  # in place of the model's
    weights: dict[str, Features] = Field(min_length=1)  # by reordering; the first is the default

    @model_validator(mode="after")
    def _every_feature_has_a_weight(self) -> Self:
        roles = self.roles
        used = {*self.columns, *self.rule_columns, roles.lm, roles.words, roles.rules or roles.lm}
        used.update(roles.begin, roles.join, roles.end, roles.unknown)
        for reordering, weights in self.weights.items():
            if missing := sorted(used - weights.keys()):
                raise ValueError(f"the weights for {reordering!r} lack {', '.join(missing)}")
        return self


class Manifest(_Strict):
    format: int = FORMAT
    name: str
    beam: int = Field(ge=1, le=MAX_BEAM)
    text: TextSettings
    decoders: dict[str, DecoderSettings] = Field(min_length=1)  # the first is the default
    packed: bool = False
    files: dict[str, str] = {}  # the SHA-256 of each file, by its path in the folder

    @field_validator("decoders")
    @classmethod
    def _only_known(cls, decoders: dict[str, DecoderSettings]) -> dict[str, DecoderSettings]:
        for name, settings in decoders.items():
            if unknown := [r for r in settings.weights if r not in DECODERS.get(name, ())]:
                raise ValueError(f"this release has no {name} decoder with reordering {unknown[0]}")
            if settings.rules and name in ("hiero", "btg"):
                raise ValueError(f"{name} takes no syntactic rules")
        return decoders

    def tables(self) -> list[str]:
        names = {name for each in self.decoders.values() for name in (each.table, each.rules)}
        return sorted(filter(None, names))

    def choices(self) -> list[tuple[str, str]]:
        """Each decoder with each of its reordering models."""
        return [(name, choice) for name, each in self.decoders.items() for choice in each.weights]

    def with_weights(self, decoder: str, reordering: str, weights: Features) -> "Manifest":
        old = self.decoders[decoder]
        new = old.model_copy(update={"weights": old.weights | {reordering: weights}})
        return self.model_copy(update={"decoders": self.decoders | {decoder: new}})
