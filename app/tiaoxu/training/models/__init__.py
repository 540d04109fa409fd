"""The language model, the classifiers and the networks; pruning to a size."""
