#!/usr/bin/env python3
"""Fill in the sheets of forecast-send.toml as stores might, for forecast-gather.toml: sample_forecasts.py BINARY"""

import random
import subprocess
import sys
from pathlib import Path

import openpyxl

JOBS = Path(__file__).resolve().parent.parent / "sample-jobs"


def main() -> None:
    subprocess.run([sys.argv[1], "run", JOBS / "forecast-send.toml"], check=True)
    rng = random.Random(1)
    (JOBS / "data" / "forecasts").mkdir(exist_ok=True)
    for path in sorted((JOBS / "out" / "forecast-send").glob("*.xlsx")):
        book = openpyxl.load_workbook(path)
        for _product, december, forecast, status in book["Forecast"].iter_rows():
            if not forecast.protection.locked:
                forecast.value = round(int(str(december.value)) * rng.uniform(0.6, 1.2))
                status.value = rng.choice(["firm", "firm", "likely", "a guess"])
        book.save(JOBS / "data" / "forecasts" / path.name)


if __name__ == "__main__":
    main()
