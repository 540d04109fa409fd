"""How widely work is spread."""

import loky

CORES: int = loky.cpu_count()  # within the cgroup's quota
READ_AHEAD = 2 * CORES  # the `buffersize` that keeps a pool busy, with few results held
