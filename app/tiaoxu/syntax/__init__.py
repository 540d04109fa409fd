"""Trees, packed forests and the parser."""
