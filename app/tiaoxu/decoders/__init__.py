"""One module a formalism; each only builds a hypergraph. `specs` lists them."""
