"""The n-gram language model: KenLM, and the chart state built on it."""
