"""Cuts a parsed clause into every fragment that a rule of some kind could have as its source.

Each `cut_` function fills `fragments` as far as it reaches, and returns how many there are.
"""
