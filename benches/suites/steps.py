"""Steps: two whole jobs beside their fastest peers, then each step beside DuckDB and on ten times the rows."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import HERE, Bench, Command, seconds
from inputs import repeated
from step_jobs import JOBS, StepJob

SORT = StepJob(
    "{ filter = '[quantity] >= 10' }, { add = 'amount', formula = '[quantity] * [price]' }, "
    "{ sort = ['region', 'amount'], descending = 'amount' }",
    "",
)
GROUP = StepJob(
    "{ filter = '[paid]' }, "
    "{ group = ['region', 'customer'], values = { sales = 'SUM([quantity] * [price])', orders = 'COUNT()' } }, "
    "{ sort = ['region', 'customer'] }",
    "",
)
ROWS = 1_000_000


def run(bench: Bench) -> None:
    whole = [
        beside_peers(bench, "sort", SORT, "a.xlsx", ["sort-polars"], 2),
        beside_peers(bench, "group", GROUP, "a.csv", ["group-duckdb", "group-polars"], 1),
    ]
    header = ["sheetwave", "Fastest peer", "Lead", "Memory, ours / theirs", "10,000,000 rows", "Their memory"]
    bench.report("Two jobs on 1,000,000 orders", ["Job", *header], whole)
    each = [beside_duckdb(bench, name) for name in JOBS]
    bench.report("Each step on 1,000,000 orders, from CSV to CSV", ["Step", header[0], "DuckDB", *header[2:]], each)


def other_orders(bench: Bench, rows: int) -> Path:
    """The same order numbers, with other values."""
    if rows > ROWS:
        return bench.cached(f"other-{rows}.csv", partial(repeated, other_orders(bench, ROWS), rows))
    make = [sys.executable, str(HERE / "tables.py"), "orders", str(rows)]
    return bench.cached(f"other-{rows}.csv", lambda path: subprocess.run([*make, path, "--seed", "2"], check=True))


def ours(bench: Bench, job: StepJob, output: str, rows: int) -> Command:
    text = job.job(bench.table("orders", rows), other_orders(bench, rows), f"out/{output}")
    return bench.sheetwave("run", bench.job(f"steps-{rows}", text))


def compare(bench: Bench, name: str, job: StepJob, output: str, peers: dict[str, Command]) -> tuple[float, list[str]]:
    # The sizes take turns too, since the machine's speed drifts.
    sizes = {"ours": ours(bench, job, output, ROWS), "large": ours(bench, job, output, 10 * ROWS)}
    times = bench.race(sizes | peers, repeats=bench.repeats)
    own, best = times["ours"], min((times[peer] for peer in peers), key=lambda timing: timing.wall)
    large = times["large"]
    bench.goal(large.memory < 250, f"{name} on 10,000,000 rows in under 250 MiB")
    bench.goal(large.wall <= 13 * own.wall, f"{name} on ten times the rows in at most 13x the time")
    lead = best.wall / own.wall
    figures = [seconds(own.wall), seconds(best.wall), f"{lead:.1f}x", f"{own.memory:.0f} / {best.memory:.0f} MiB"]
    return lead, [name, *figures, f"{large.wall / own.wall:.1f}x", f"{large.memory:.0f} MiB"]


def beside_peers(bench: Bench, name: str, job: StepJob, output: str, peers: list[str], goal: float) -> list[str]:
    commands = {peer: bench.peer(peer, bench.table("orders"), bench.out / output) for peer in peers}
    lead, row = compare(bench, name, job, output, commands)
    bench.goal(lead >= goal, f"the {name} job at {goal}x the fastest peer")
    return row


def beside_duckdb(bench: Bench, name: str) -> list[str]:
    tables = [bench.table("orders"), other_orders(bench, ROWS), bench.out / "a.csv"]
    duckdb: Command = [sys.executable, HERE / "step_jobs.py", name, *tables]
    return compare(bench, name, JOBS[name], "a.csv", {"duckdb": duckdb})[1]
