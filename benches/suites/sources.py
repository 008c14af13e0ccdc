"""The same orders from every kind of source to a workbook, beside the clean CSV."""

from pathlib import Path

import postgres
from harness import Bench, Command, Timing, seconds
from inputs import QUERY, orders

SIZES = (10_000, 1_000_000)
BASE = "CSV"
ARRAYS = "JSON Lines with an array field"
SERVER = "PostgreSQL"
SERVER_ALONE = "PostgreSQL alone, to psql"


def run(bench: Bench) -> None:
    with postgres.server() as url:
        results = [bench.race(commands(bench, rows, url)) for rows in SIZES]
    header = ["Source", *(f"{rows:,} rows" for rows in SIZES), "Of CSV", "Memory"]
    lines = [
        [
            name,
            *(seconds(times[name].wall) for times in results),
            f"{ratio(results[-1], name):.2f}",
            f"{time.memory:.0f} MiB",
        ]
        for name, time in results[-1].items()
    ]
    bench.report("Each source to a workbook", header, lines)
    for rows, times in zip(SIZES, results, strict=True):
        for name in times.keys() - {SERVER_ALONE}:
            most = 1.8 if name == ARRAYS else 1.5
            bench.goal(ratio(times, name) <= most, f"{name}, {rows:,} rows, within {most}x of CSV")
            bench.goal(times[name].memory < 150, f"{name}, {rows:,} rows, in under 150 MiB")


def ratio(times: dict[str, Timing], name: str) -> float:
    """A time against the CSV's; for the server, beyond the time that it takes alone."""
    return (times[name].wall - (times[SERVER_ALONE].wall if name == SERVER else 0)) / times[BASE].wall


def commands(bench: Bench, rows: int, url: str | None) -> dict[str, Command]:
    def convert(source: str | Path, *options: str) -> Command:
        return bench.sheetwave("convert", source, bench.out / "orders.xlsx", *options)

    files = {BASE: "csv", "CSV, gzip": "csv.gz", "CSV, German spelling": "de.csv"}
    files |= {"Fixed width": "fixed.txt", "CSV with subtotals": "totals.csv"}
    files |= {"JSON": "json", "JSON Lines": "jsonl", "Parquet": "parquet"}
    found = {name: convert(orders(bench, rows, form)) for name, form in files.items()}
    found[ARRAYS] = convert(orders(bench, rows, "arrays.jsonl"), "--set", "link.array_field=lines")
    found["SQLite"] = convert(f"sqlite://{orders(bench, rows, 'db')}", "--query", QUERY)
    if url:
        postgres.load(url, orders(bench, rows))
        alone = [*postgres.psql(url), "-c", f"copy ({QUERY}) to stdout"]
        found |= {SERVER: convert(url, "--query", QUERY), SERVER_ALONE: alone}
    return found
