"""A comparison as a picture."""

import io

from matplotlib.figure import Figure

from tiaoxu.research.comparison import METRICS, Comparison

_ROW_INCHES = 0.3


def plot(comparison: Comparison, kind: str) -> bytes:
    """A row for each system: its scores with their intervals, and its speed. `kind` is a suffix."""
    systems = comparison["systems"]
    rows = range(len(systems))
    figure = Figure(figsize=(10, 1 + _ROW_INCHES * len(systems)), layout="constrained")
    *panels, speeds = figure.subplots(1, len(METRICS) + 1, sharey=True)
    for panel, (metric, title) in zip(panels, METRICS.items(), strict=True):
        scores = [each["metrics"][metric]["score"] for each in systems]
        intervals = [each["metrics"][metric]["interval"] for each in systems]
        panel.axvline(scores[0], color="grey", linestyle=":")
        panel.errorbar(scores, rows, xerr=intervals, fmt="o", capsize=3)
        panel.set_xlabel(f"{title}, with its 95% interval")
    speeds.barh(rows, [each["words_per_second"] or 0 for each in systems], height=0.5)
    speeds.set_xlabel("words a second, on one core")
    panels[0].set_yticks(rows, [each["name"] for each in systems], parse_math=False)
    panels[0].invert_yaxis()
    picture = io.BytesIO()
    figure.savefig(picture, format=kind)
    return picture.getvalue()
