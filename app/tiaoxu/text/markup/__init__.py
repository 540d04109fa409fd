"""Tells text from the markup around it. Markup is only located: it is copied from the source."""
