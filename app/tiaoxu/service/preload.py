"""Imported once by the fork server, so that every worker shares one loaded, compiled model.

A fork server takes no arguments, so it learns the model from the variable that names it anyway.
This only saves work: a worker goes by its own settings, and loads or reports what is missing.
"""

import gc
import os
from contextlib import suppress
from pathlib import Path

import tiaoxu.service.redis_store  # noqa: F401  # so that workers share its pages too
from tiaoxu.errors import TiaoxuError
from tiaoxu.service import logs, worker

logs.configure()
with suppress(TiaoxuError):
    folder = os.environ.get("TIAOXU_MODEL")
    worker.load_model(Path(folder) if folder else None)
gc.freeze()  # the collector would otherwise write to every shared page
