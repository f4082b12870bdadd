"""Times stepgraph beside its peers, workload by workload, and prints a Markdown table."""

import argparse
import json
import math
import shlex
import statistics
import subprocess
import sys
from collections import defaultdict
from html import escape
from pathlib import Path

OURS = "stepgraph"
FLOORS = ["floor_full", "floor_normal"]
# How many times faster than the fastest peer each workload is meant to be.
TARGETS = {
    "chain3": 20,
    "fanout5": 15,
    "loop1000": 20,
    "send1000": 20,
    "history500": 15,
    "loop200_full": 4,
    "loop200_normal": 7,
    "history500_full": 12,
    "history500_normal": 25,
    "approval_full": 2,
    "approval_normal": 3,
    "approval64_full": 6,
    "agent100": 100,
    "agent100_saved": 100,
}
# These run only when they are named, under scripts/with-postgres.
POSTGRES_TARGETS = {"loop200_postgres": 3, "approval_postgres": 3, "approval64_postgres": 5}

# Readings by workload, then by program, then by what was measured ("us", "bytes", "peak_kb").
Figures = dict[str, dict[str, dict[str, float]]]


def run(command: str, argument: str) -> list[str]:
    done = subprocess.run([*shlex.split(command), argument], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout.splitlines()


def measure(programs: dict[str, str], workloads: list[str], rounds: int) -> Figures:
    """The programs take turns at each workload, so that a slow spell of the machine falls on all of them."""
    readings: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    offered = {name: workloads if name == OURS else run(command, "--list") for name, command in programs.items()}
    for number in range(rounds):
        for workload in workloads:
            print(f"round {number + 1}: {workload}", file=sys.stderr)
            for name, command in programs.items():
                if workload not in offered[name]:
                    continue
                for row in map(json.loads, run(command, workload)):
                    for unit in row.keys() - {"workload"}:
                        readings[row["workload"], name, unit].append(row[unit])
    figures: Figures = defaultdict(lambda: defaultdict(dict))
    for (workload, name, unit), values in readings.items():
        figures[workload][name][unit] = statistics.median(values)
    return figures


def spell(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("| " + " | ".join(cells) + " |")


def lead(row: dict[str, dict[str, float]]) -> float:
    return min(peer["us"] for name, peer in row.items() if name != OURS) / row[OURS]["us"]


def print_comparison(figures: Figures, programs: list[str]) -> None:
    rows = []
    for workload, row in figures.items():
        times = [spell(row[name]["us"]) if name in row else "" for name in programs]
        verdict = [f"{lead(row):.1f}×", f"{(TARGETS | POSTGRES_TARGETS)[workload]}×"] if len(row) > 1 else ["", ""]
        rows.append([f"`{workload}`", *times, *verdict])
    if stored := figures.get("history500_full"):
        sizes = [f"{stored[name]['bytes'] / 1e6:.3g} MB" if name in stored else "" for name in programs]
        rows.append(["stored by `history500_full`", *sizes, "", "1.2 MB"])
    print_table(["Microseconds a run", *programs, "Lead", "Target"], rows)


def print_shapes(figures: Figures) -> None:
    rows = []
    for workload, row in figures.items():
        if workload.endswith("_tenth"):
            continue
        full, tenth = row[OURS], figures[workload + "_tenth"][OURS]
        time = [spell(tenth["us"]), spell(full["us"]), f"{full['us'] / tenth['us']:.1f}×"]
        memory = [spell(full["peak_kb"] / 1024), f"{full['peak_kb'] / tenth['peak_kb']:.1f}×"]
        rows.append([f"`{workload}`", *time, *memory])
    print_table(["Shape", "A tenth, µs", "Full size, µs", "Growth", "Peak MiB", "Growth"], rows)


def chart(figures: Figures) -> str:
    """Each workload's lead as a bar on a logarithmic scale, with a tick at its target."""
    leads = {workload: lead(row) for workload, row in figures.items() if len(row) > 1}
    left, span, pitch = 150, 480, 24
    scale = span / math.log(max(*leads.values(), *TARGETS.values()))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{pitch * len(leads) + 48}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20">Times faster than the fastest peer (logarithmic; the tick is the target)</text>',
    ]
    for index, (workload, ratio) in enumerate(leads.items()):
        top, width = 36 + pitch * index, max(scale * math.log(ratio), 0)
        tick = scale * math.log(TARGETS[workload])
        parts += [
            f'<text x="{left - 8}" y="{top + 13}" text-anchor="end">{escape(workload)}</text>',
            f'<rect x="{left}" y="{top}" width="{width:.0f}" height="17" fill="#6aa5d8"/>',
            f'<rect x="{left + tick:.0f}" y="{top - 2}" width="2" height="21"/>',
            f'<text x="{left + max(width, tick) + 8:.0f}" y="{top + 13}">{ratio:.1f}×</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=[*TARGETS, *FLOORS])
    parser.add_argument("--ours", required=True, help="the stepgraph-bench program")
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="NAME=COMMAND",
        help="a program that names its workloads on --list, and prints stepgraph-bench's line for one",
    )
    parser.add_argument("--rounds", type=int, default=1, help="report the median of this many")
    parser.add_argument("--shapes", action="store_true", help="time the wide shapes instead, without peers")
    parser.add_argument("--chart", type=Path, help="also write an SVG chart")
    options = parser.parse_args()

    if options.shapes:
        print_shapes(measure({OURS: options.ours}, ["shapes"], options.rounds))
        return
    programs = {OURS: options.ours} | dict(peer.split("=", 1) for peer in options.peer)
    figures = measure(programs, options.workloads, options.rounds)
    print_comparison(figures, list(programs))
    if options.chart:
        options.chart.write_text(chart(figures), encoding="utf-8")


if __name__ == "__main__":
    main()
