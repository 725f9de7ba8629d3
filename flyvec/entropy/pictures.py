"""Still pictures of labelled points, through matplotlib."""

import io
import logging
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from flyvec.errors import require
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import one_of
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location, as_text, suffix

logger = logging.getLogger(__name__)

STILLS = (".png", ".svg")
_INCHES, _LABEL_SIZE, _TITLE_SIZE, _LONGEST_LABEL = 10, 7.5, 12, 28
#: Where a label may stand from its point, in halves of its width and height.
_NUDGES = np.array(
    [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0), (0, 2.1), (0, -2.1), (0, 2.7), (0, -2.7)]
)
#: Each is dark enough to be read as text on white.
_PALETTE = (
    *("#1b5fae", "#c2410c", "#15803d", "#9333ea", "#be123c", "#0e7490"),
    *("#a16207", "#c026a3", "#4d7c0f", "#4338ca", "#7c2d12", "#475569"),
)


def check_picture(path: Location) -> Any:
    """Check the picture's extension and that matplotlib is there, and return its `Figure`."""
    one_of("the picture's extension", suffix(as_text(path)), STILLS)
    return require("matplotlib.figure", "matplotlib", "a picture").Figure


def check_map(path: Location) -> bool:
    """Whether `path` names a page rather than a picture. Raises if it cannot be drawn at all."""
    kind = one_of("the map's extension", suffix(as_text(path)), (".html", *STILLS))
    if kind in STILLS:
        check_picture(path)
    return kind == ".html"


def cluster_colours(points: Array, clusters: Array) -> list[str]:
    """Each point's colour. Clusters that share a colour lie as far apart as they can."""
    centres = np.array([points[clusters == own].mean(axis=0) for own in range(clusters.max() + 1)])
    chosen = np.zeros(len(centres), dtype=np.int64)
    for own, centre in enumerate(centres):
        nearest = np.full(len(_PALETTE), np.inf)
        np.minimum.at(nearest, chosen[:own], np.linalg.norm(centres[:own] - centre, axis=1))
        chosen[own] = nearest.argmax()
    return [_PALETTE[colour] for colour in chosen[clusters]]


def draw_map(
    path: Location, labels: Sequence[str], points: Array, colours: Sequence[str], titles: int
) -> None:
    """Draw coloured points. `labels` are in order of priority; the first `titles` are large."""
    inches = min(4 + len(labels) ** 0.5 / 2, _INCHES)
    figure = check_picture(path)(figsize=(inches, inches), layout="constrained")
    panel = figure.subplots()
    panel.scatter(*points.T, s=14, c=colours, alpha=0.22, linewidths=0)
    _label(panel, labels, points, colours, titles)
    panel.set_axis_off()
    _save(figure, path)


def draw_plan(path: Location, labels: Sequence[str], points: Array) -> None:
    """Draw a library's layout, whose `labels` are in the order of popularity."""
    views = {"from above": [0, 1], "from the side": [0, 2]}
    count = points.shape[1] - 1
    figure = check_picture(path)(figsize=(_INCHES * count + 1, _INCHES), layout="constrained")
    panels = figure.subplots(1, count, squeeze=False)[0]
    for panel, (view, axes) in zip(panels, views.items(), strict=False):
        style = {"c": np.arange(1, len(points) + 1), "cmap": "YlOrRd_r", "alpha": 0.45}
        size = min(1e5 / len(points), 300)
        dots = panel.scatter(*points[:, axes].T, s=size, linewidths=0, **style)
        _label(panel, labels, points[:, axes], ["black"] * len(labels), 0)
        panel.plot(0, 0, marker="*", markersize=18, color="#1b5fae")
        panel.set_title(f"The plan, {view}. The star is the entrance.")
    figure.colorbar(dots, label="rank by popularity", shrink=0.6)
    _save(figure, path)


def _label(
    panel: Any, labels: Sequence[str], points: Array, colours: Sequence[str], titles: int
) -> None:
    """Write each label on or beside its point, unless earlier ones are in the way."""
    panel.set_aspect("equal")
    extent = max(float(np.ptp(points, axis=0).max()), 1e-9)
    per_point = extent / 72 / (panel.figure.get_figheight() - 1.2)
    taken = np.empty((0, 4))  # The centre of each label, and half its width and height.
    for number, (label, colour, point) in enumerate(zip(labels, colours, points, strict=True)):
        text = "".join(filter(str.isprintable, label))[:_LONGEST_LABEL]
        size, weight = (_TITLE_SIZE, "bold") if number < titles else (_LABEL_SIZE, "normal")
        width = (0.35 if number < titles else 0.3) * (len(text) + 1)
        halves = np.array([width, 0.55]) * size * per_point
        for place in point + _NUDGES * halves:
            if not (np.abs(taken[:, :2] - place) < taken[:, 2:] + halves).all(axis=1).any():
                taken = np.vstack([taken, [*place, *halves]])
                style = {"size": size, "weight": weight, "color": colour}
                panel.text(*place, text, ha="center", va="center", parse_math=False, **style)
                break


def _save(figure: Any, path: Location) -> None:
    picture = io.BytesIO()
    matplotlib = require("matplotlib", "matplotlib", "a picture")
    kind, real_text = suffix(as_text(path))[1:], matplotlib.rc_context({"svg.fonttype": "none"})
    with real_text, warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure.savefig(picture, format=kind, dpi=110)
    # matplotlib warns once for each character. The viewer of an SVG brings its own fonts.
    if kind == "png" and any("Glyph" in str(warning.message) for warning in caught):
        logger.warning("the picture's font lacks some letters of the labels; save it as .svg")
    with write_atomically(path) as file:
        file.write(picture.getbuffer())
