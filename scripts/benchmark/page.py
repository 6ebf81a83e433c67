"""Writing the figures into the performance page."""

import contextlib
import io
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

Curve = Mapping[int, float]


class Echo(io.StringIO):
    def write(self, text: str) -> int:
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def record(page: Path | None, name: str, section: Callable[[], None]) -> None:
    """Run a section, and put what it prints between the page's marks for that name, if any."""
    with contextlib.redirect_stdout(Echo()) as printed:
        section()
    if not page or not printed.getvalue():
        return
    block = f"<!-- {name} -->\n{printed.getvalue().strip()}\n<!-- end -->"
    marks = re.compile(f"<!-- {name} -->.*?<!-- end -->", re.S)
    page.write_text(marks.sub(lambda _: block, page.read_text()))


def plot(path: Path, curves: Mapping[str, Curve]) -> None:
    """Draw frame times in ms against counts of volumes."""
    from matplotlib.figure import Figure  # only the page needs it

    figure = Figure(figsize=(7.5, 4.2), dpi=120, layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        style = "o-" if name.startswith("mvrender") else "s--"
        (line,) = axes.loglog(list(curve), list(curve.values()), style, markersize=4)
        last = max(curve)
        axes.annotate(
            name,
            (last, curve[last]),
            xytext=(7, 0),
            textcoords="offset points",
            color=line.get_color(),
            va="center",
        )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.set(xlabel="volumes", ylabel="ms a frame", title="A swarm at 1920 × 1080")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.9")
    figure.savefig(path, metadata={"Software": None})
