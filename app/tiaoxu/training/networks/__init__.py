"""The parts of a model that torch trains."""
