"""The features that a trained table stores for each rule. See docs/model-format.md."""

from enum import StrEnum, auto


class Column(StrEnum):
    """Their names, as the manifest and `/explain` give them."""

    TARGET_GIVEN_SOURCE = auto()
    SOURCE_GIVEN_TARGET = auto()
    LEXICAL_TARGET_GIVEN_SOURCE = auto()
    LEXICAL_SOURCE_GIVEN_TARGET = auto()
    COHERENCE = auto()  # log of the share of the source side's occurrences that gave a rule
    RARITY = auto()  # one over the rule's count
    VARIABLES = auto()
    SWAPS = auto()
    DROPPED_WORDS = auto()
    ADDED_WORDS = auto()
    SPREAD = auto()  # log of the number of files that have the rule
    DOMAIN = auto()  # log of the mean weight of the pairs that have it
    # Logs of how much likelier its target side is within a label, and as the whole of one.
    IN_LABELS = auto()
    AS_LABEL = auto()


class AdaptedColumn(StrEnum):
    """Those that an adapted model's table adds."""

    OWN = auto()  # the team's pairs have the rule
    OWN_ONLY = auto()  # and the base does not


class SyntaxColumn(StrEnum):
    """Those that only syntactic rules have."""

    TARGET_GIVEN_SOURCE = "syntax_target_given_source"
    SOURCE_GIVEN_TARGET = "syntax_source_given_target"
    COHERENCE = "syntax_coherence"
    SWAPS = "syntax_swaps"
    WORDLESS = "syntax_wordless"
    RULES = "syntax_rules"
    # Stored after a syntactic table's features, and has no weight: the log probability of a tree
    # fragment given its root label.
    FRAGMENT_GIVEN_ROOT = "fragment_given_root"
