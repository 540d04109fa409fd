"""One JSON object a line, on standard error. No user text or key is ever given to it."""

import json
import logging
import traceback
from datetime import UTC, datetime

_PERIOD_SECONDS = 10
_MOST_WARNINGS = 10
_MOST_OTHERS = 5000


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's own message may quote the text, so only its type and place are kept.
            entry["error"] = record.exc_info[0].__name__
            entry["stack"] = [
                f"{f.filename}:{f.lineno}" for f in traceback.extract_tb(record.exc_info[2])
            ]
        return json.dumps(entry)


class _Bounded(logging.Filter):
    """Whatever clients do, each line of the program logs only so much. It says what it left out."""

    def __init__(self) -> None:
        super().__init__()
        self._periods: dict[tuple[str, int], tuple[float, int]] = {}  # their starts and counts

    def filter(self, record: logging.LogRecord) -> bool:
        place = record.pathname, record.lineno
        most = _MOST_WARNINGS if record.levelno >= logging.WARNING else _MOST_OTHERS
        start, count = self._periods.get(place, (record.created, 0))
        if record.created - start >= _PERIOD_SECONDS:
            if count > most:
                record.fields = getattr(record, "fields", {}) | {"left_out_before": count - most}
            start, count = record.created, 0
        self._periods[place] = start, count + 1
        return count < most


def configure() -> None:
    """Send all of this process's logging through the JSON formatter."""
    handler = logging.StreamHandler()
    handler.addFilter(_Bounded())
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes malformed bodies
