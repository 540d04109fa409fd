"""Trains the translation network."""
