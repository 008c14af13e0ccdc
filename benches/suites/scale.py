"""Every source, output, wave mode, routing and command, from 100 rows to 10,000,000, in both interfaces."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import postgres
from harness import Bench, Command, Timing, median, seconds
from inputs import QUERY, orders
from terminal import opened

from suites.steps import GROUP, SORT

SIZES = [100, 100_000, 1_000_000, 10_000_000]
DESIGNER_SIZES = [100, 100_000, 10_000_000]


@dataclass(frozen=True)
class Job:
    """Its source's form, its output, more keys of [output], and more keys of its link."""

    form: str = "csv"
    path: str = "out"
    output: str = ""
    link: str = ""


REGIONS = """columns = ["*", { name = "manager", lookup = "regions", on = "region" }]
fetch = { as = "burst", unit = 50000 }
[[link]]
source = "regions.csv"
key = "region"
repeat = true"""
REPORT = 'report = { title = "Orders", table = true, totals = { quantity = "sum" } }'
JOBS = {
    "CSV": Job(),
    "gzip": Job("csv.gz"),
    "fixed width": Job("fixed.txt"),
    "CSV with subtotals": Job("totals.csv"),
    "JSON": Job("json"),
    "JSON Lines": Job("jsonl"),
    "Parquet": Job("parquet"),
    "SQLite": Job("db", link=f'query = "{QUERY}"'),
    "PostgreSQL": Job("server", link=f'query = "{QUERY}"'),
    "workbooks to CSV": Job("books", "out/a.csv"),
    "CSV to CSV": Job(path="out/a.csv"),
    "CSV to JSON Lines": Job(path="out/a.jsonl"),
    "CSV to Parquet": Job(path="out/a.parquet"),
    "a template": Job(output='template = "scale-template.xlsx"', link='sheet = "Orders"'),
    "waves by count, kept whole": Job(output='split = "between-waves"', link="waves = { count = 90000 }"),
    "waves by column value": Job(link='waves = { mode = "column-value", column = "quantity", value = 7 }'),
    "one wave of unique keys": Job(link='waves = { mode = "duplicate-key", column = "order_id" }'),
    "waves by key change": Job(link='waves = { mode = "key-change", column = "ordered_at" }'),
    "8 partitions of 40 sheets": Job(output='partition_by = "region"', link='sheet_field = "quantity"'),
    "an array field": Job("arrays.jsonl", link='array_field = "lines"'),
    "filter, add and sort": Job(link=f"steps = [{SORT.steps}]"),
    "filter and group, to CSV": Job(path="out/a.csv", link=f"steps = [{GROUP.steps}]"),
    "a report": Job(link=REPORT),
    "CSV to SQLite": Job(path="sqlite://out/a.db", link='table = "orders"'),
    "bursts, a lookup and a repeated sheet": Job(link=REGIONS),
}


def run(bench: Bench) -> None:
    (bench.cache / "regions.csv").write_text("region,manager\nNorth,N1\nSouth,S1\nEast,E1\nWest,W1\n")
    template = bench.cache / "scale-template.xlsx"
    bench.once(bench.sheetwave("convert", orders(bench, 100), template, "--sheet", "Orders", "--replace"))
    commands: dict[str, list[Timing]] = {}
    designer: dict[str, list[Visit]] = {}
    with postgres.server() as url:
        for rows in SIZES:
            jobs = job_files(bench, rows, url)
            for name, timing in time_commands(bench, rows, jobs).items():
                commands.setdefault(name, []).append(timing)
            for name, job in jobs.items() if rows in DESIGNER_SIZES else []:
                designer.setdefault(name, []).append(visit(bench, job))
    report_commands(bench, commands)
    report_designer(bench, designer)


def job_files(bench: Bench, rows: int, url: str | None) -> dict[str, Path]:
    if url:
        postgres.load(url, orders(bench, rows))
    files = {}
    for number, (name, job) in enumerate(JOBS.items()):
        file = url if job.form == "server" else orders(bench, rows, job.form).name
        source = {"db": f"sqlite://{file}", "books": f"{file}/*.xlsx"}.get(job.form, file)
        text = f'[output]\npath = "{job.path}"\n{job.output}\n[[link]]\nsource = "{source}"\n{job.link}\n'
        if source:
            files[name] = bench.job(f"scale-{number}", text)
    return files


def time_commands(bench: Bench, rows: int, jobs: dict[str, Path]) -> dict[str, Timing]:
    commands: dict[str, Command] = {name: bench.sheetwave("run", job) for name, job in jobs.items()}
    commands["`plan`"] = bench.sheetwave("plan", jobs["CSV"])
    commands["`inspect`"] = bench.sheetwave("inspect", orders(bench, rows))
    commands["`monitor --json`"] = bench.sheetwave("monitor", "--json")
    verified = []

    def verify(name: str) -> None:
        if name == "CSV":
            verified.append(bench.once(bench.sheetwave("verify", jobs[name]), clear=False))

    return bench.race(commands, after=verify) | {"`verify`": median(verified)}


@dataclass(frozen=True)
class Visit:
    """A job opened and run in the designer: seconds, and peak memory in MiB."""

    plan: float
    run: float
    key: float
    memory: float


def visit(bench: Bench, job: Path) -> Visit:
    shutil.rmtree(bench.out, ignore_errors=True)
    with opened(bench, job) as designer:
        plan = designer.until(" · exact")
        key = max(map(designer.frame, "231r"))
        done = "✓ Loaded" if 'path = "sqlite:' in job.read_text() else "✓ Wrote"
        return Visit(plan, designer.send("\r").until(done), key, designer.memory())


def report_commands(bench: Bench, times: dict[str, list[Timing]]) -> None:
    table = []
    for name, timings in times.items():
        growth, memory = timings[-1].wall / timings[-2].wall, max(timing.memory for timing in timings)
        table.append([name, *(seconds(timing.wall) for timing in timings), f"{growth:.1f}x", f"{memory:.0f} MiB"])
        bench.goal(growth <= 12, f"{name}: ten times the rows in twelve times the time")
        bench.goal(memory < 250, f"{name} in under 250 MiB")
    array, plain = times["an array field"][-2].wall, times["CSV"][-2].wall
    bench.goal(array <= 1.8 * plain, "an array field within 1.8x of plain CSV")
    header = ["Job", *(f"{rows:,}" for rows in SIZES), "Last step", "Most memory"]
    bench.report("Orders on the command line", header, table)


def report_designer(bench: Bench, visits: dict[str, list[Visit]]) -> None:
    table = []
    for name, sizes in visits.items():
        key, memory = max(size.key for size in sizes), max(size.memory for size in sizes)
        times = (f"{seconds(size.plan)}; {seconds(size.run)}" for size in sizes)
        table.append([name, *times, seconds(key), f"{memory:.0f} MiB"])
        bench.goal(key <= 0.016, f"{name}: each key of the designer within a frame")
        bench.goal(memory < 250, f"{name} in the designer in under 250 MiB")
    header = ["Job", *(f"{rows:,}" for rows in DESIGNER_SIZES), "Slowest key", "Most memory"]
    bench.report("Orders in the designer: the exact plan; the run", header, table)
