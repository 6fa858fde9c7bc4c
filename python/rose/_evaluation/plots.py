"""Draws a set's plots as SVG."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

Results = Sequence[dict[str, Any]]

_MARKERS = "osD^v<>"
_WRONG = "wrong_demonstrations"
_AXIS_NAMES = {
    "last": "questions seen",
    "uncertainty": "entropy of the vote",
    "coverage": "share answered, the most confident first",
}


def plots(results: Results) -> Iterator[tuple[str, bytes]]:
    """Yields each plot's title and image."""
    yield "Accuracy, with its interval and each order", _svg(lambda axes: _bars(axes, results))
    voting = [result for result in results if result["paths"] > 1]
    pooled = [result for result in results if result["wrong_demonstrations"] is not None]
    for title, shown, curve, x, y in [
        ("Accuracy along the stream", results, "along_stream", "last", "accuracy"),
        ("Tokens a question, along the stream", results, "along_stream", "last", "tokens"),
        ("Wrong demonstrations along the stream", pooled, "along_stream", "last", _WRONG),
        ("Accuracy against uncertainty", voting, "by_uncertainty", "uncertainty", "accuracy"),
        ("Accuracy against coverage", voting, "by_coverage", "coverage", "accuracy"),
    ]:
        if shown:
            yield title, _svg(_lines(results, shown, curve, x, y))


def _bars(axes: Axes, results: Results) -> None:
    for row, result in enumerate(results):
        axes.plot(result["interval"], [row, row], color=f"C{row}", linewidth=2)
        axes.plot(result["accuracy"], row, _MARKERS[row % len(_MARKERS)], color=f"C{row}")
        if len(orders := result["orders"]) > 1:
            axes.plot(orders, [row] * len(orders), "k|", markersize=12)
    axes.set_yticks(range(len(results)), [result["label"] for result in results])
    axes.set(xlim=(-0.02, 1.02), ylim=(len(results) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _lines(results: Results, shown: Results, curve: str, x: str, y: str) -> Callable[[Axes], None]:
    def draw(axes: Axes) -> None:
        for row, result in enumerate(results):  # a method has the same colour in every plot
            if result in shown:
                points = [point for point in result[curve] if point[y] is not None]
                xs, ys = [point[x] for point in points], [point[y] for point in points]
                marker = _MARKERS[row % len(_MARKERS)]
                axes.plot(xs, ys, marker=marker, color=f"C{row}", label=result["label"])
        axes.set(xlabel=_AXIS_NAMES[x])
        if y != "tokens":
            axes.set_ylim(-0.03, 1.03)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if x == "coverage":
            axes.set_xlim(0, 1.02)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.figure.legend(loc="outside lower center", ncols=2, fontsize="small", frameon=False)

    return draw


def _svg(draw: Callable[[Axes], None]) -> bytes:
    figure, image = Figure((5.5, 4), layout="constrained"), io.BytesIO()
    axes = figure.subplots()
    axes.grid(alpha=0.3)
    draw(axes)
    with matplotlib.rc_context({"svg.hashsalt": "rose"}):  # the same records give the same page
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()
