"""Imported once by the fork server, so that every worker shares one loaded, compiled model."""

import gc
import os

from tiaoxu.errors import TiaoxuError
from tiaoxu.service import logs, worker
from tiaoxu.service.settings import WorkerSettings

logs.configure()
try:
    worker.load(WorkerSettings.model_validate_json(os.environ[worker.SETTINGS_VARIABLE]))
except TiaoxuError as error:
    worker.Loaded.problem = str(error)
gc.freeze()  # the collector would otherwise write to every shared page
