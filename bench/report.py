"""Writes the table and the chart of docs/performance.md from the benchmarks' results, for one thread and for two."""
import json
import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROW_HEIGHT, BARS_LEFT, DOUBLING, WIDTH = 20, 300, 44, 760
LOWEST, HIGHEST = -3, 6  # The chart's axis, in doublings.


@dataclass
class Row:
    example: str
    sizes: str
    peer: str
    milliseconds: float
    ratio: float
    megabytes: float
    percent: float | None


def read(path: str) -> list[Row]:
    return [Row(*result["name"].split("/")[:3], result["real_time"], result["ratio"], result["peak_MB"],
                result.get("percent_of_peak")) for result in json.loads(Path(path).read_text())["benchmarks"]]


def figure(value: float) -> str:
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def table(rows: list[Row], on_two_threads: list[Row]) -> str:
    second = {(row.example, row.sizes, row.peer): figure(row.ratio) for row in on_two_threads}
    lines = ["| Example | Sizes | Peer | Time, ms | Ratio | Ratio, two threads | Share of peak | Memory, MB |",
             "| --- | --- | --- | --: | --: | --: | --: | --: |"]
    for row in rows:
        cells = [row.example, row.sizes.replace("x", " × "), row.peer, figure(row.milliseconds), figure(row.ratio),
                 second.get((row.example, row.sizes, row.peer), ""), f"{row.percent:.0f}%" if row.percent else "",
                 f"{row.megabytes:.1f}"]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def position(ratio: float) -> float:
    return BARS_LEFT + DOUBLING * (min(max(math.log2(ratio), LOWEST), HIGHEST) - LOWEST)


def chart(rows: list[Row]) -> str:
    height = ROW_HEIGHT * (len(rows) + 3)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">',
             f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
             f'<text x="{position(1)}" y="14" text-anchor="middle">Times as fast as the peer, on one thread</text>']
    for doublings in range(LOWEST, HIGHEST + 1):
        x, label = position(2 ** doublings), str(2 ** doublings) if doublings >= 0 else f"1/{2 ** -doublings}"
        parts.append(f'<path d="M{x} 38V{height - 10}" stroke="{"#ddd" if doublings else "#333"}"/>')
        parts.append(f'<text x="{x}" y="33" text-anchor="middle" fill="#666">{label}</text>')
    for number, row in enumerate(rows):
        y = ROW_HEIGHT * (number + 2) + 4
        left, right = sorted((position(1), position(row.ratio)))
        parts.append(f'<text x="{BARS_LEFT - 8}" y="{y + 11}" text-anchor="end">'
                     f'{row.example} {row.sizes.replace("x", "×")} / {row.peer}</text>')
        parts.append(f'<rect x="{left:.1f}" y="{y}" width="{right - left:.1f}" height="14" '
                     f'fill="{"#0072b2" if row.ratio >= 1 else "#d55e00"}"/>')
        parts.append(f'<text x="{right + 4:.1f}" y="{y + 11}">{figure(row.ratio)}</text>')
    return "\n".join(parts) + "\n</svg>\n"


def main(one_thread: str, two_threads: str) -> None:
    rows, page = read(one_thread), DOCS / "performance.md"
    page.write_text(re.sub(r"^\| Example .*\n(\|.*\n)*", table(rows, read(two_threads)), page.read_text(), flags=re.M))
    (DOCS / "performance.svg").write_text(chart(rows))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: report.py ONE_THREAD.json TWO_THREADS.json")
    main(*sys.argv[1:])
