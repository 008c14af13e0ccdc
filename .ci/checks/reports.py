"""Run random mixes of report keys, and check each workbook: reports.py BINARY [JOBS]"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import excel_rules
import libreoffice

REPORT = [
    'title = ["Sales & more", "=1+1"]',
    "table = true",
    'subtotals = "kind"',
    "freeze = 1",
    'highlight = [{ when = "[units] < 3", color = "red" }]',
    'chart = { kind = "line", x = "kind", y = "units" }',
    'editable = "units"\nchoices = { kind = ["a", "b"] }',
    'print = { header = "R&D", paper = "A5" }',
]
OUTPUT = ["max_records = 4", 'overflow = "sheet"', 'partition_by = "p"', "index = true", 'accent = "green"']
FUNCTIONS = ["sum", "count", "average", "min", "max"]
# The name has what a table's formulas must escape.
AMOUNT = "amount [#'net]"


def table(rng: random.Random, rows: int) -> str:
    lines = [f"p,s,kind,units,{AMOUNT},day"]
    for row in range(rows):
        units = rng.choice(["", "1", "7", "-4"]) if row else "2"
        amount = f"{rng.uniform(-900, 900):.2f}"
        lines.append(f"p{row % 2},s{row % 2},{'ab'[row // 3 % 2]},{units},{amount},2027-01-{rng.randint(10, 28)}")
    return "\n".join(lines) + "\n"


def job(rng: random.Random, appends: bool) -> str:
    output = [key for key in OUTPUT if rng.random() < 0.25] + ['if_exists = "append"'] * appends
    field = 'sheet_field = "s"' if rng.random() < 0.2 else ""
    units, amount, day = rng.choice(FUNCTIONS), rng.choice(FUNCTIONS), rng.choice(["count", "min", "max"])
    report = [key for key in REPORT if rng.random() < 0.4]
    report.append(f'totals = {{ units = "{units}", "{AMOUNT}" = "{amount}", day = "{day}" }}')
    link = ["[[link]]", 'source = "in.csv"', field, "[link.report]", *report]
    return "\n".join(["[output]", 'path = "out/r.xlsx"', *output, *link])


def written(binary: Path, folder: Path, seed: int) -> list[Path]:
    """The workbooks of one random job; none if its keys do not combine."""
    rng = random.Random(seed)
    appends = rng.random() < 0.3
    folder.mkdir()
    (folder / "job.toml").write_text(job(rng, appends))
    for attempt in range(1 + appends):
        (folder / "in.csv").write_text(table(rng, rng.choice([0, 1, 2, 7, 7])))
        done = subprocess.run([binary, "run", folder / "job.toml"], capture_output=True, text=True, check=False)
        if done.returncode == 2 and attempt == 0 and "job.toml:" in done.stderr:
            return []
        if done.returncode != 0:
            raise SystemExit(f"seed {seed}: {done.stderr}")
    return sorted(folder.rglob("*.xlsx"))


def main() -> int:
    binary = Path(sys.argv[1]).resolve()
    jobs = int(sys.argv[2]) if len(sys.argv) > 2 else 80
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["SHEETWAVE_STATE"] = str(scratch / "state")
        books = [book for seed in range(jobs) for book in written(binary, scratch / str(seed), seed)]
        failures = 0
        for book, calculated in zip(books, libreoffice.calculated(books, scratch), strict=True):
            faults = [*excel_rules.faults(book), *libreoffice.differences(libreoffice.stored(book), calculated)]
            failures += bool(faults)
            for fault in faults:
                print(f"{book.relative_to(scratch)}: {fault}")
    print(f"{len(books)} workbooks of {jobs} random jobs, {failures} with faults")
    return 1 if failures or len(books) < jobs / 3 else 0


if __name__ == "__main__":
    sys.exit(main())
