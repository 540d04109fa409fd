"""The parts of a model that torch trains."""

import os

# Threads that spin while they wait make training many times slower on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
