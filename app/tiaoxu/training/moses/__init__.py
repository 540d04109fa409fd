"""Importing a Moses system in place of training."""
