"""One module a formalism. Each only builds a hypergraph."""
