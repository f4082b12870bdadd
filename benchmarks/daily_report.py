"""Times the daily report beside a pandas script that computes the same figures, and the review monitor alone.

Run it with a Python that has pandas. The files are invented, from a fixed seed.
"""

import datetime as dt
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
STEPGRAPH = str(HERE.parent / "build/bin/stepgraph")
ROUNDS = 5


def write_sales(file: Path, lines: int) -> None:
    chance = random.Random(1)
    start = dt.datetime(2025, 1, 1)
    with file.open("w") as out:
        out.write("date,order_id,sku,title,quantity,price,currency\n")
        for line in range(lines):
            order = line * 2 // 5
            time = start + dt.timedelta(seconds=order * 730 * 86400 * 5 // (2 * lines))
            sku = int(5000 * chance.random() ** 2)
            quantity = chance.randint(1, 6) * (-1 if chance.random() < 0.02 else 1)
            out.write(
                f"{time},ORD-{order:08},SKU-{sku:05},Product number {sku},{quantity},{1 + sku % 4900 / 100:.2f},USD\n"
            )


def write_reviews(file: Path, count: int) -> None:
    chance = random.Random(2)
    words = "it the works well broke after a week very good not hot late box price love would buy again my and".split()
    with file.open("w") as out:
        out.write("review_id,date,sku,rating,text\n")
        for review in range(count):
            text = ". ".join(" ".join(chance.choices(words, k=15)) for _ in range(5))
            out.write(f"R{review},2026-12-{1 + review % 28:02},SKU-{review % 500},{chance.choice('12345555')},{text}\n")


def measure(command: list[str], folder: Path) -> tuple[float, float, str]:
    """Seconds, megabytes and output, on a new database."""
    for database in folder.glob("stepgraph.db*"):
        database.unlink()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%e %M", *command], cwd=folder, capture_output=True, text=True, check=True
    )
    seconds, kilobytes = done.stderr.split()[-2:]
    return float(seconds), int(kilobytes) / 1024, done.stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_sales(folder / "sales.csv", 1_000_000)
        write_reviews(folder / "reviews.csv", 100_000)
        commands = {
            "daily-report": [STEPGRAPH, "run", "daily-report", "--sales", "sales.csv", "--json"],
            "pandas": [sys.executable, str(HERE / "peers/pandas_report.py"), "sales.csv"],
            "review-monitor": [STEPGRAPH, "run", "review-monitor", "--reviews", "reviews.csv", "--json"],
        }
        rounds = [{what: measure(command, folder) for what, command in commands.items()} for _ in range(ROUNDS)]
    ours = json.loads(rounds[0]["daily-report"][2])["values"]
    theirs = json.loads(rounds[0]["pandas"][2])
    if any(ours[part] != theirs[part] for part in ("day", "total")):
        sys.exit(f"the figures differ: {ours['total']} and {theirs['total']}")
    for what in commands:
        print(
            f"{what}: {statistics.median(r[what][0] for r in rounds):.2f} s, {max(r[what][1] for r in rounds):.0f} MB"
        )


main()
