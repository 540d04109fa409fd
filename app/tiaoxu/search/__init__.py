"""The one search: a hypergraph goes in, derivations come out. It knows no formalism."""
