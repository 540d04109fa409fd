"""Plumbing that knows nothing of translation."""
