"""Draw docs/speed.svg from the first table of docs/performance.md."""

import re
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| `([\w-]+)`[^|]*\| ((?:over )?[\d,.]+) s[^|]*\| ([\d.]+) s", re.MULTILINE)


def main() -> None:
    section = (DOCS / "performance.md").read_text().split("\n## ")[1]
    names, *sides = zip(*ROW.findall(section), strict=True)
    figure = Figure((7.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for times, shift, label, colour in zip(
        sides, (-0.2, 0.2), ("scikit-learn", "factorscore"), ("#98a2ad", "#1d6f5c"), strict=True
    ):
        seconds = [float(re.sub(r"[^\d.]", "", time)) for time in times]
        bars = axes.barh(np.arange(len(names)) + shift, seconds, 0.4, label=label, color=colour)
        axes.bar_label(bars, [f"{time} s" for time in times], padding=3, fontsize=9)
    axes.set(xscale="log", xlim=(1, 15_000), xlabel="seconds, whole process (log scale)")
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
