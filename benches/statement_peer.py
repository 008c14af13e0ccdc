"""Fill the sample statement for each customer with openpyxl. Usage: statement_peer.py TEMPLATE LINES FOLDER

It does the least that gives the same cells: openpyxl moves no references and calculates nothing.
"""

import calendar
import copy
import csv
import sys
from collections import defaultdict
from datetime import date
from pathlib import Path

import openpyxl

FIRST, SAMPLE_LINES, TERMS = 8, 2, 14


def fill(template: str, lines: list[dict[str, str]], target: Path) -> None:
    book = openpyxl.load_workbook(template)
    sheet = book["Statement"]
    latest = max(date.fromisoformat(line["date"]) for line in lines)
    sheet["B3"], sheet["B4"] = lines[0]["customer"], lines[0]["address"]
    sheet["F3"] = latest.replace(day=calendar.monthrange(latest.year, latest.month)[1])

    added, net = len(lines) - SAMPLE_LINES, FIRST + len(lines)
    sheet.unmerge_cells(f"A{TERMS}:F{TERMS}")
    sheet.move_range(f"A{FIRST + SAMPLE_LINES}:F{TERMS}", rows=added)
    sheet.merge_cells(f"A{TERMS + added}:F{TERMS + added}")
    sheet.print_area = f"A1:F{TERMS + added}"
    for row, line in enumerate(lines, FIRST):
        values = [date.fromisoformat(line["date"]), line["invoice"], line["product"], int(line["quantity"])]
        for column, value in enumerate([*values, float(line["price"]), f"=D{row}*E{row}"], 1):
            sheet.cell(row, column, value)._style = copy.copy(sheet.cell(FIRST, column)._style)
    sheet[f"F{net}"] = f"=SUM(F{FIRST}:F{net - 1})"
    sheet[f"F{net + 1}"] = f"=ROUND(F{net}*0.2,2)"
    sheet[f"F{net + 2}"] = f"=F{net}+F{net + 1}"
    book.save(target)


def main(template: str, source: str, folder: str) -> None:
    by_customer = defaultdict(list)
    with open(source, newline="") as file:
        for line in csv.DictReader(file):
            by_customer[line["customer"]].append(line)
    for customer, lines in by_customer.items():
        fill(template, lines, Path(folder) / f"{customer}.xlsx")


if __name__ == "__main__":
    main(*sys.argv[1:])
