"""From the aligned corpus to scored rule tables."""
