"""One-page statements from the sample template, with their results stored, beside filling it with openpyxl."""

import csv
import random
import sys
from pathlib import Path

import openpyxl
from harness import HERE, Bench, Command, seconds

CUSTOMERS = 2_000
SAMPLES = HERE.parent / "sample-jobs"


def write_lines(path: Path) -> None:
    rng = random.Random(1)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["customer", "address", "date", "invoice", "product", "quantity", "price"])
        for customer in range(CUSTOMERS):
            for line in range(rng.randint(5, 25)):
                sale = [f"2026-12-{line + 1:02}", f"INV-{customer}-{line}", f"Product {rng.randint(1, 99)}"]
                amounts = [rng.randint(1, 20), f"{rng.uniform(1, 90):.2f}"]
                writer.writerow([f"Customer {customer}", f"{customer} Mill Road", *sale, *amounts])


def run(bench: Bench) -> None:
    source, template = bench.cached(f"statement-lines-{CUSTOMERS}.csv", write_lines), SAMPLES / "data/statement.xlsx"
    job = (SAMPLES / "customer-statements.toml").read_text().replace("out/customer-statements/", "out/")
    job = job.replace("data/statement.xlsx", template.as_posix()).replace("data/statement-lines.csv", source.name)

    def check(name: str) -> None:
        assert len(list(bench.out.glob("*.xlsx"))) == CUSTOMERS, name
        sheet = openpyxl.load_workbook(bench.out / "Customer 0.xlsx", data_only=True)["Statement"]
        assert (sheet["F8"].value is not None) == (name == "sheetwave"), name

    commands: dict[str, Command] = {
        "sheetwave": bench.sheetwave("run", bench.job("statements", job)),
        "openpyxl": [sys.executable, HERE / "statement_peer.py", template, source, bench.out],
    }
    times = bench.race(commands, after=check)
    ours, ratio = times["sheetwave"], times["openpyxl"].wall / times["sheetwave"].wall
    row = [f"{CUSTOMERS:,}", seconds(ours.wall), f"{ours.memory:.0f} MiB", seconds(times["openpyxl"].wall)]
    header = ["Statements", "sheetwave, results stored", "Memory", "openpyxl, no results", "Faster by"]
    bench.report("Customer statements", header, [[*row, f"{ratio:.1f}x"]])
    bench.goal(ratio >= 10, "statements at least 10x faster than openpyxl")
    bench.goal(ours.memory < 250, "statements in under 250 MiB")
