"""Draws the benchmark's JSON as an SVG chart: a panel for each workload, and a bar for each entry."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from xml.sax.saxutils import escape

COLUMNS, PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH = 2, 440, 130, 230
MARGIN, HEADING, ROW = 16, 42, 20
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600; font-size: 13px } .aside { fill: #59636e; font-size: 11px }
.page { fill: #fff } .ours { fill: #0969da } .theirs { fill: #afb8c1 } .range { stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .aside { fill: #9198a1 } .page { fill: #0d1117 }
  .ours { fill: #4493f8 } .theirs { fill: #59636e } .range { stroke: #e6edf3 }
}
"""


@dataclass
class Bar:
    name: str
    median: float
    low: float
    high: float


@dataclass
class Panel:
    title: str
    caption: str
    bars: list[Bar]


def read_panels(path: Path, patterns: list[str]) -> list[Panel]:
    """A pattern matches a workload's name, or its side and name as in gpu:chain."""
    panels = []
    for load in json.loads(path.read_text(encoding="utf-8"))["workloads"]:
        names = load["name"], f"{load['on']}:{load['name']}"
        bars = [
            Bar(
                entry["name"],
                entry["median"],
                min(entry["samples"]),
                max(entry["samples"]),
            )
            for entry in load["entries"]
            if entry["outcome"] == "ok"
        ]
        if bars and any(fnmatch(name, pattern) for name in names for pattern in patterns):
            title = f"{load['on'].upper()} {load['name']}"
            better = "longer" if load["is_rate"] else "shorter"
            panels.append(Panel(f"{title}: {load['unit']}, {better} is better", load["what"], bars))
    return panels


def draw_panel(panel: Panel, left: int, top: int) -> list[str]:
    scale = BAR_WIDTH / (max(bar.median for bar in panel.bars) or 1)
    parts = [
        f'<g transform="translate({left} {top})">',
        f'<text class="title" y="14">{escape(panel.title)}</text>',
        f'<text class="aside" y="30">{escape(panel.caption)}</text>',
    ]
    for index, bar in enumerate(panel.bars):
        y = HEADING + index * ROW
        low, high = (LABEL_WIDTH + min(value * scale, BAR_WIDTH + 20) for value in (bar.low, bar.high))
        kind = "ours" if bar.name.startswith("sluice") else "theirs"
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{y + 11}" text-anchor="end">{escape(bar.name)}</text>',
            f'<rect class="{kind}" x="{LABEL_WIDTH}" y="{y}" width="{max(bar.median * scale, 1):.1f}" height="14"/>',
            f'<path class="range" d="M{low:.1f} {y + 7}H{high:.1f}"/>',
            f'<text x="{high + 6:.1f}" y="{y + 11}">{float(f"{bar.median:.3g}"):g}</text>',
        ]
    return [*parts, "</g>"]


def draw(panels: list[Panel]) -> str:
    body, top = [], MARGIN
    for first in range(0, len(panels), COLUMNS):
        row = panels[first : first + COLUMNS]
        for column, panel in enumerate(row):
            body += draw_panel(panel, MARGIN + column * PANEL_WIDTH, top)
        top += HEADING + ROW * max(len(panel.bars) for panel in row) + MARGIN
    width, height = 2 * MARGIN + min(len(panels), COLUMNS) * PANEL_WIDTH, top + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img">',
            f"<style>{STYLE}</style>",
            '<rect class="page" width="100%" height="100%"/>',
            *body,
            f'<text class="aside" x="{MARGIN}" y="{top}">Bars are medians; lines span all passes.</text>',
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="from sluice-bench --json")
    parser.add_argument("--only", default="*", help="workloads to draw, such as gpu:chain,cg-*")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    panels = []
    for path in arguments.results:
        try:
            panels += read_panels(path, arguments.only.split(","))
        except (OSError, ValueError, KeyError, TypeError) as error:
            sys.exit(f"chart.py: cannot read {path} as results of sluice-bench: {error!r}")
    if not panels:
        sys.exit(f"chart.py: no measured workload matches {arguments.only}")
    arguments.output.write_text(draw(panels), encoding="utf-8")


if __name__ == "__main__":
    main()
