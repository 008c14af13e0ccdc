"""Every step gives DuckDB's rows, in memory and with so little that it spills: steps.py BINARY."""

import csv
import os
import subprocess
import sys
import tempfile
from decimal import Decimal, InvalidOperation
from pathlib import Path

BENCHES = Path(__file__).resolve().parents[2] / "benches"
sys.path.insert(0, str(BENCHES))
from step_jobs import JOBS, run_in_duckdb


def value(text):
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if number.is_finite() else text


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [[value(text) for text in row] for row in csv.reader(file)]


def main(binary, folder):
    orders, other = folder / "orders.csv", folder / "other.csv"
    for seed, path in enumerate([orders, other]):
        subprocess.run([sys.executable, BENCHES / "tables.py", "orders", "30000", path, f"--seed={seed}"], check=True)
    failed = []
    for name, job in JOBS.items():
        run_in_duckdb(job, orders, other, folder / "theirs.csv", is_exact=True)
        expected = rows(folder / "theirs.csv")
        assert len(expected) > 1000, name
        for memory, threads in [("64M", "8"), ("200K", "1")]:
            (folder / "job.toml").write_text(job.job(orders, other, "ours.csv", memory))
            environment = {**os.environ, "SHEETWAVE_STATE": str(folder / "state"), "RAYON_NUM_THREADS": threads}
            subprocess.run([binary, "run", "--quiet", folder / "job.toml"], check=True, env=environment)
            found = rows(folder / "ours.csv")
            (folder / "ours.csv").unlink()
            if found != expected:
                first = next((pair for pair in zip(found, expected) if pair[0] != pair[1]), (len(found), len(expected)))
                failed.append(f"{name} with {memory}: {first}")
    print(*failed, f"{2 * len(JOBS) - len(failed)} passed, {len(failed)} failed", sep="\n")
    return bool(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(os.path.abspath(sys.argv[1]), Path(scratch)))
