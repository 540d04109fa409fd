"""Rule tables and their vocabularies."""
