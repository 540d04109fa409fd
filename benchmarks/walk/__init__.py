"""The other way to join the network to the chart. `benchmarks.network --walk` compares it."""
