"""Still pictures of labelled points, through matplotlib."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from flyvec.errors import require
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import one_of
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location, as_text, suffix

STILLS = (".png", ".svg")
_INCHES, _POINTS, _LONGEST_LABEL = 10, 7.5, 28


def check_picture(path: Location) -> Any:
    """matplotlib's `Figure`, if a picture can be drawn under this name."""
    one_of("the picture's extension", suffix(as_text(path)), STILLS)
    return require("matplotlib.figure", "matplotlib", "a picture").Figure


def draw_map(path: Location, labels: Sequence[str], points: Array) -> None:
    figure = check_picture(path)(figsize=(_INCHES, _INCHES), layout="constrained")
    panel = figure.subplots()
    _scatter(panel, labels, points, s=5, color="#7aa6d6")
    panel.set_axis_off()
    _save(figure, path)


def draw_plan(path: Location, labels: Sequence[str], points: Array) -> None:
    """`labels` are in the order of popularity."""
    views = {"from above": [0, 1], "from the side": [0, 2]}
    count = points.shape[1] - 1
    figure = check_picture(path)(figsize=(_INCHES * count + 1, _INCHES), layout="constrained")
    panels = figure.subplots(1, count, squeeze=False)[0]
    for panel, (view, axes) in zip(panels, views.items(), strict=False):
        style = {"c": np.arange(1, len(points) + 1), "cmap": "YlOrRd_r", "alpha": 0.45}
        dots = _scatter(panel, labels, points[:, axes], s=min(1e5 / len(points), 300), **style)
        panel.plot(0, 0, marker="*", markersize=18, color="#1b5fae")
        panel.set_title(f"The plan, {view}. The star is the entrance.")
    figure.colorbar(dots, label="rank by popularity", shrink=0.6)
    _save(figure, path)


def _scatter(panel: Any, labels: Sequence[str], points: Array, **style: Any) -> Any:
    """Draw all points, and each label that no earlier label is in the way of."""
    dots = panel.scatter(*points.T, linewidths=0, **style)
    panel.set_aspect("equal")
    line = max(float(np.ptp(points, axis=0).max()), 1e-9) * _POINTS / 72 / (_INCHES - 1.5)
    taken = np.empty((0, 3))
    for label, (x, y) in zip(labels, points, strict=True):
        text = "".join(filter(str.isprintable, label))[:_LONGEST_LABEL]
        half = 0.31 * line * (len(text) + 1)
        if not ((abs(taken[:, 0] - x) < taken[:, 2] + half) & (abs(taken[:, 1] - y) < line)).any():
            taken = np.vstack([taken, [x, y, half]])
            panel.text(x, y, text, size=_POINTS, ha="center", va="center", parse_math=False)
    return dots


def _save(figure: Any, path: Location) -> None:
    picture = io.BytesIO()
    matplotlib = require("matplotlib", "matplotlib", "a picture")
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        if (kind := suffix(as_text(path))[1:]) == "svg":  # The viewer brings its own fonts.
            warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(picture, format=kind, dpi=110)
    with write_atomically(path) as file:
        file.write(picture.getbuffer())
