"""Fills and appends to random templates, and holds the results against a model.

Usage: random_templates.py BINARY [COUNT [FIRST_SEED]]

One function lays out a design for any records. With the old records and formulas it makes the template. With the
new records and values that Python works out, it says what LibreOffice must calculate in every cell of the output.
"""

import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import excel_rules
import libreoffice
import openpyxl
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Border, Side
from openpyxl.utils import get_column_letter, quote_sheetname
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

Record = tuple[str, int, int]
RATE, OPENING, SHIPPING = 0.2, 100, 7
HEADER = ["Item", "Qty", "Price", "Amount", "Balance", "Share"]
TOTALS = ["sum", "subtotal", "plus", "list", "absolute", "product"]
RULED = Border(bottom=Side("thin"))


class Design:
    def __init__(self, seed: int) -> None:
        self.random = choose = random.Random(seed)
        self.old, self.old_payments = self.records("old", 1, 6), self.records("paid", 1, 3)
        self.new, self.new_payments = self.records("new", 1, 9), self.records("due", 1, 5)
        self.appends = choose.random() < 0.35
        self.left, self.header = choose.randint(1, 3), choose.randint(3, 5)
        self.is_table = choose.random() < 0.3
        self.rate = choose.choice(["$B$1", "B1", "B$1", "Rate", "Summary!A9"])
        self.balance = choose.choice(["above", "range", "anchored"] if len(self.old) > 1 else ["anchored"])
        self.exception = choose.randrange(len(self.old)) if len(self.old) > 2 and choose.random() < 0.5 else None
        self.total = choose.choice(TOTALS if len(self.old) > 1 else ["sum", "subtotal", "absolute"])
        self.blank_lines = 0 if self.is_table or self.total in ("plus", "list") else choose.choice([0, 0, 2, 4])
        self.gap = choose.randint(0, 1)
        self.has_tax, self.has_note, self.has_side, self.has_chart = (choose.random() < 0.5 for _ in range(4))
        self.payments = choose.choice([None, "table", "range"])
        # The records of each sheet that is a copy of the template's, if it is copied.
        self.copies: dict[str, list[Record]] = {}
        if not self.appends and choose.random() < 0.35:
            self.copies = {name: self.records(name, 1, 9) for name in ("North", "Mill's end", "Q1")}
            self.payments = None

    def records(self, name: str, least: int, most: int) -> list[Record]:
        count = self.random.randint(least, most)
        return [(f"{name}{n}", self.random.randint(1, 20), self.random.randint(1, 50)) for n in range(count)]


@dataclass
class Layout:
    """Each cell as it is typed and as it is calculated, and the ranges that have to follow the rows."""

    typed: libreoffice.Values = field(default_factory=dict)
    values: libreoffice.Values = field(default_factory=dict)
    ruled: list[str] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    tables: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    payments_start: str = ""
    chart_row: int = 0
    series: str = ""

    def put(self, cell: str, value: object, formula: str | None = None, sheet: str = "Data") -> None:
        self.typed[sheet, cell] = value if formula is None else f"={formula}"
        self.values[sheet, cell] = value


def lay_out(design: Design, records: list[Record], payments: list[Record], exception: int | None) -> Layout:
    layout = Layout()
    item, qty, price, amount, balance, share, _, side = (get_column_letter(design.left + n) for n in range(8))
    first, last = design.header + 1, design.header + len(records)
    last_line = design.header + max(len(records), len(design.old) + design.blank_lines if design.blank_lines else 0)
    totals = last_line + 1 + design.gap
    amounts = [q * p * RATE * (0.5 if n == exception else 1) for n, (_, q, p) in enumerate(records)]

    layout.put("B1", RATE)
    layout.put("C1", OPENING)
    for column, name in enumerate(HEADER, design.left):
        layout.put(f"{get_column_letter(column)}{design.header}", name)
    for n, record in enumerate(records):
        row = first + n
        for letter, value in zip((item, qty, price), record, strict=True):
            layout.put(f"{letter}{row}", value)
        discount = "*0.5" if n == exception else ""
        layout.put(f"{amount}{row}", amounts[n], f"{qty}{row}*{price}{row}*{design.rate}{discount}")
        running = {
            "above": f"{f'{balance}{row - 1}' if n else 'C1'}+{amount}{row}",
            "range": f"C1+SUM({amount}{first}:{amount}{row})",
            "anchored": f"$C$1+SUM({amount}${first}:{amount}{row})",
        }
        layout.put(f"{balance}{row}", OPENING + sum(amounts[: n + 1]), running[design.balance])
        layout.put(f"{share}{row}", amounts[n] / sum(amounts), f"{amount}{row}/{amount}{totals}")
    if design.blank_lines:
        layout.ruled = [f"{letter}{row}" for letter in (item, qty, price) for row in range(first, last_line + 1)]
    if design.is_table:
        layout.tables["Lines"] = f"{item}{design.header}:{share}{last}"

    cells, lines = [f"{amount}{row}" for row in range(first, last + 1)], f"{amount}{first}:{amount}{last_line}"
    forms = {
        "sum": f"SUM({lines})",
        "subtotal": f"SUBTOTAL(9,{lines})",
        "plus": "+".join(cells),
        "list": f"SUM({','.join(cells)})",
        "absolute": f"SUM(${amount}${first}:${amount}${last_line})",
        "product": f"SUMPRODUCT({lines})",
    }
    row, due = totals, sum(amounts)
    layout.put(f"{item}{row}", "Total")
    layout.put(f"{amount}{row}", due, forms[design.total])
    if design.has_tax:
        due = due * 1.1 + SHIPPING
        layout.put(f"{price}{row + 1}", "Tax")
        layout.put(f"{amount}{row + 1}", sum(amounts) * 0.1, f"{amount}{row}*0.1")
        layout.put(f"{price}{row + 2}", "Shipping")
        layout.put(f"{amount}{row + 2}", SHIPPING)
        layout.put(f"{amount}{row + 3}", due, f"SUM({amount}{row}:{amount}{row + 2})")
        row += 3
    layout.names = {"Rate": "Data!$B$1", "Due": f"Data!${amount}${row}"}
    layout.names["Quantities"] = f"Data!${qty}${first}:${qty}${last}"
    if design.has_note:
        row += 2
        layout.put(f"{item}{row}", "Payable within 30 days")
        layout.merged.append(f"{item}{row}:{side}{row + 1}")
        row += 1
    if design.has_side:
        layout.put(f"{side}{design.header}", "Largest")
        layout.put(f"{side}{first}", max(amounts), f"MAX({amount}{first}:{amount}{last})")
    if design.payments:
        row = lay_out_payments(design, layout, payments, row + 2)
    layout.chart_row, layout.series = row + 2, f"'Data'!${amount}${first}:${amount}${last}"

    summary: list[tuple[object, str]] = [
        (OPENING + sum(amounts), f"Data!{balance}{last}"),
        (due, "Due"),
        (sum(q for _, q, _ in records), "SUM(Quantities)"),
        (sum(amounts), f"Data!{amount}{totals}"),
        (len(records), f"COUNTA(Data!{item}{first}:{item}{last})"),
    ]
    for number, (result, formula) in enumerate(summary, 1):
        # A sheet that another reads is not left out, so a copy has these figures itself.
        place = (f"{get_column_letter(3 + number)}1", "Data") if design.copies else (f"A{number}", "Summary")
        layout.put(place[0], result, formula, place[1])
    layout.put("A9", RATE, sheet="Summary")
    return layout


def lay_out_payments(design: Design, layout: Layout, payments: list[Record], header: int) -> int:
    """A second list under the first, with a total of its own. Gives its last row."""
    name, paid, left = (get_column_letter(design.left + n) for n in range(3))
    for letter, text in zip((name, paid, left), ("Payment", "Paid", "Rest"), strict=True):
        layout.put(f"{letter}{header}", text)
    due = layout.names["Due"].removeprefix("Data!")
    due_value = layout.values["Data", due.replace("$", "")]
    assert isinstance(due_value, float)
    for row, (label, value, _) in enumerate(payments, header + 1):
        layout.put(f"{name}{row}", label)
        layout.put(f"{paid}{row}", value)
        layout.put(f"{left}{row}", due_value - value, f"{due}-{paid}{row}")
    last = header + len(payments)
    layout.put(f"{paid}{last + 1}", sum(value for _, value, _ in payments), f"SUM({paid}{header + 1}:{paid}{last})")
    if design.payments == "table":
        layout.tables["Payments"] = f"{name}{header}:{left}{last}"
    layout.payments_start = f"{name}{header}"
    return last + 1


def save_template(design: Design, layout: Layout, path: Path) -> None:
    book = openpyxl.Workbook()
    data = book.worksheets[0]
    data.title = "Data"
    book.create_sheet("Summary")
    for (sheet, cell), typed in layout.typed.items():
        book[sheet][cell] = typed
    for cell in layout.ruled:
        data[cell].border = RULED
    for area in layout.merged:
        data.merge_cells(area)
    for name, area in layout.tables.items():
        data.add_table(Table(displayName=name, ref=area))
    for name, text in layout.names.items():
        book.defined_names[name] = DefinedName(name, attr_text=text)
    if design.has_chart:
        chart = BarChart()
        chart.add_data(Reference(data, range_string=layout.series))
        data.add_chart(chart, f"{get_column_letter(design.left)}{layout.chart_row}")
    book.save(path)


def write_job(design: Design, layout: Layout, folder: Path) -> None:
    output = 'if_exists = "append"' if design.appends else 'template = "template.xlsx"'
    job = f'[output]\npath = "out.xlsx"\n{output}\n[[link]]\nsource = "lines.csv"\nsheet = "Data"\n'
    if design.payments:
        place = 'table = "Payments"' if design.payments == "table" else f'start = "{layout.payments_start}"'
        job += f'[[link]]\nsource = "payments.csv"\nsheet = "Data"\n{place}\n'
    lines = "Item,Qty,Price\n" + "".join(f"{i},{q},{p}\n" for i, q, p in design.new)
    if design.copies:
        job += 'sheet_field = "Sheet"\n'
        rows = (f"{name},{i},{q},{p}\n" for name, records in design.copies.items() for i, q, p in records)
        lines = "Sheet,Item,Qty,Price\n" + "".join(rows)
    (folder / "job.toml").write_text(job)
    (folder / "lines.csv").write_text(lines)
    (folder / "payments.csv").write_text("Payment,Paid\n" + "".join(f"{i},{q}\n" for i, q, _ in design.new_payments))


def run(seed: int, folder: Path) -> tuple[Path, libreoffice.Values]:
    """Checks all that needs no calculating, and gives the output with the values that it must have."""
    design = Design(seed)
    folder.mkdir()
    before = lay_out(design, design.old, design.old_payments, design.exception)
    save_template(design, before, folder / ("out.xlsx" if design.appends else "template.xlsx"))
    write_job(design, before, folder)
    records, payments = design.new, design.new_payments
    environment = {**os.environ, "SHEETWAVE_STATE": str(folder / "state")}
    for _ in range(2 if design.appends else 1):
        command = [Path(sys.argv[1]).resolve(), Path("run"), folder / "job.toml"]
        done = subprocess.run(command, check=False, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"seed {seed}: {done.stderr}"
    if design.appends:
        records, payments = design.old + 2 * records, design.old_payments + 2 * payments
    exception = design.exception if design.appends else None

    path = folder / "out.xlsx"
    assert not (faults := excel_rules.faults(path)), f"seed {seed}: {faults}"
    book, package = openpyxl.load_workbook(path), excel_rules.Package(path)
    values: libreoffice.Values = {}
    sheets = design.copies or {"Data": records}
    assert book.sheetnames == [*sheets, "Summary"], f"seed {seed}: {book.sheetnames}"
    for number, (name, own) in enumerate(sheets.items(), 2 if design.copies else 1):
        after = lay_out(design, own, payments, exception)
        values |= {(name if sheet == "Data" else sheet, cell): value for (sheet, cell), value in after.values.items()}
        assert [str(area) for area in book[name].merged_cells.ranges] == after.merged, f"seed {seed}"
        assert sorted(area for _, area in book[name].tables.items()) == sorted(after.tables.values()), f"seed {seed}"
        if design.has_chart:
            series = package.xml(f"xl/charts/chart{number}.xml").findtext(".//{*}val//{*}f", "")
            row = package.xml(f"xl/drawings/drawing{number}.xml").findtext(".//{*}from/{*}row")
            assert row == str(after.chart_row - 1), f"seed {seed}: the chart is under row {row}"
            assert series.startswith(quote_sheetname(name)), f"seed {seed}: {series}"
            assert rows_of(series) == rows_of(after.series), f"seed {seed}: {series}"
    return path, values


def rows_of(series: str) -> tuple[int, int]:
    cells = series.split("!")[1].split(":")
    return int(cells[0].rsplit("$")[-1]), int(cells[-1].rsplit("$")[-1])


def main(scratch: Path) -> None:
    count, first = int(sys.argv[2]) if sys.argv[2:] else 120, int(sys.argv[3]) if sys.argv[3:] else 0
    seeds = range(first, first + count)
    outputs = [run(seed, scratch / str(seed)) for seed in seeds]
    results = libreoffice.calculated([path for path, _ in outputs], scratch)
    for seed, (path, expected), found in zip(seeds, outputs, results, strict=True):
        assert not (wrong := libreoffice.differences(libreoffice.stored(path), expected)), f"seed {seed}: {wrong}"
        assert not (wrong := libreoffice.differences(found, expected)), f"seed {seed}: {wrong}"
    print(f"{count} random templates have the model's results, stored and as LibreOffice calculates them")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
