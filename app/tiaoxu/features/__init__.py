"""Features whose value depends on where a rule is applied. `registry` lists them."""
