#!/usr/bin/env python3
"""Write the made-up budgets that gather-budgets.toml reads, laid out as each department might."""

from datetime import datetime
from pathlib import Path

import openpyxl
from openpyxl.styles import Font

FOLDER = Path(__file__).resolve().parent.parent / "sample-jobs" / "data" / "budgets"
MONTHS = ["Jan", "Feb", "Mar"]

BUDGETS: dict[str, dict[str, list[int]]] = {
    "Marketing": {"Salaries": [12000, 12000, 12500], "Travel": [800, 1500, 600], "Adverts": [4000, 2500, 6000]},
    "Stores": {"Salaries": [48000, 48000, 49500], "Rent": [21000, 21000, 21000], "Travel": [300, 300, 450]},
    "Warehouse": {"Salaries": [19000, 19000, 19000], "Rent": [7500, 7500, 7800]},
}


def write(department: str, accounts: dict[str, list[int]], blank_rows: int) -> None:
    book = openpyxl.Workbook()
    book.properties.created = datetime(2000, 1, 1)
    sheet = book.worksheets[0]
    sheet.title = "Budget"
    sheet.append(["Budget for the first quarter of 2027"])
    sheet.append(["Department:", department])
    for _ in range(blank_rows):
        sheet.append([])
    sheet.append(["Account", *MONTHS, "Total"])
    for cell in sheet[sheet.max_row]:
        cell.font = Font(bold=True)
    for account, amounts in accounts.items():
        sheet.append([account, *amounts, sum(amounts)])
    totals = [sum(month) for month in zip(*accounts.values(), strict=True)]
    sheet.append(["Total", *totals, sum(totals)])
    book.save(FOLDER / f"{department.lower()}.xlsx")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for blank_rows, (department, accounts) in enumerate(BUDGETS.items(), start=1):
        write(department, accounts, blank_rows)


if __name__ == "__main__":
    main()
