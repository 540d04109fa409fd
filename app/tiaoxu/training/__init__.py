"""From raw pairs, or from a Moses system, to a model folder."""
