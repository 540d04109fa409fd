"""Where Tiaoxu keeps what it can rebuild, and how a file or folder appears all at once."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """`TIAOXU_CACHE_DIR`, or else the user's own."""
    return Path(os.environ.get("TIAOXU_CACHE_DIR") or platformdirs.user_cache_path("tiaoxu"))


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a free path, which is renamed to `destination` if the block finishes."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f".{destination.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        yield draft
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)
