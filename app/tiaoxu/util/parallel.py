"""How widely work is spread."""

import os

CORES = os.process_cpu_count() or 1
READ_AHEAD = 2 * CORES  # the `buffersize` that keeps a pool busy, with few results held
