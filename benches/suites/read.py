"""Workbooks that another tool wrote, to CSV, beside the peers."""

import csv
import subprocess
import sys
from pathlib import Path

from harness import HERE, TABLE_ROWS, Bench, Command, seconds

PEERS = ["duckdb", "polars", "kyrax"]
FILES, ROWS_IN_EACH = 200, 1000


def run(bench: Bench) -> None:
    target = bench.out / "a.csv"
    rows = []
    for shape, count in TABLE_ROWS.items():
        source = workbook(bench, shape)
        peers = {peer: bench.peer(f"read-{peer}", source, target) for peer in PEERS}
        rows.append(compare(bench, f"{shape}, {count:,} rows", source, peers))
    folder = bench.cached(f"orders-in-{FILES}", lambda path: write_folder(bench, path))
    peers = {peer: [sys.executable, HERE / "folder_peers.py", peer, folder, target] for peer in PEERS}
    rows.append(compare(bench, f"{FILES} files of {ROWS_IN_EACH:,} orders", folder / "*.xlsx", peers))
    bench.report("A workbook to CSV", ["Source", "sheetwave", *PEERS, "Lead", "Memory, ours / fastest peer's"], rows)

    source = workbook(bench, "orders")
    convert = bench.sheetwave("convert", source, target)
    columns = 'link.columns=["*", {{ name = "taken", take = "{}", column = 1 }}]'
    commands = {
        "Values only": convert,
        "With cell.formula": [*convert, "--set", columns.format("cell.formula")],
        "With cell.hyperlink.address, a second pass": [*convert, "--set", columns.format("cell.hyperlink.address")],
        "inspect": bench.sheetwave("inspect", source),
    }
    times = bench.race(commands)
    rows = [[name, seconds(time.wall), f"{time.memory:.0f} MiB"] for name, time in times.items()]
    bench.report("Metadata and a first look, on orders", ["Job", "Time", "Memory"], rows)
    bench.goal(times["inspect"].wall < times["Values only"].wall / 5, "a first look reads only the first rows")


def workbook(bench: Bench, shape: str) -> Path:
    def write(path: Path) -> None:
        subprocess.run(bench.peer("write-xlsxturbo", bench.table(shape), path), check=True)

    return bench.cached(f"{shape}-xlsxturbo.xlsx", write)


def write_folder(bench: Bench, folder: Path) -> None:
    import xlsxturbo

    with bench.table("orders", FILES * ROWS_IN_EACH).open(encoding="utf-8", newline="") as table:
        header, *records = csv.reader(table)
    folder.mkdir()
    part = folder / "part.csv"
    for index in range(FILES):
        with part.open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows([header, *records[index * ROWS_IN_EACH : (index + 1) * ROWS_IN_EACH]])
        xlsxturbo.csv_to_xlsx(str(part), str(folder / f"orders-{index:03}.xlsx"))
    part.unlink()


def compare(bench: Bench, title: str, source: Path, peers: dict[str, Command]) -> list[object]:
    ours = bench.time(bench.sheetwave("convert", source, bench.out / "a.csv"))
    # The peers take most of a minute between them, so each runs once.
    times = bench.race(peers, repeats=1)
    fastest = min(times.values(), key=lambda time: time.wall)
    bench.goal(fastest.wall >= 4 * ours.wall, f"reading {title} at 4x the fastest peer")
    bench.goal(ours.memory <= fastest.memory / 2, f"reading {title} in half the fastest peer's memory")
    return [
        title,
        *(seconds(time.wall) for time in [ours, *times.values()]),
        f"{fastest.wall / ours.wall:.1f}x",
        f"{ours.memory:.0f} / {fastest.memory:.0f} MiB",
    ]
