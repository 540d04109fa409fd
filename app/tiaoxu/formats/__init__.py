"""Users' files: corpora, glossaries and catalogues to translate. `registry` lists the formats."""
