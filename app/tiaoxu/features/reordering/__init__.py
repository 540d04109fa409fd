"""Classifiers that give each reordering a probability."""
