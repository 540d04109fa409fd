"""A model on disk: its manifest, its files, and their packed form."""
