"""Tools for experiments: n-best lists of raw text, the rules for a text, and comparing systems."""
