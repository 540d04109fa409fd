"""Users' files: those to translate, corpora and glossaries. `registry` lists the formats."""
