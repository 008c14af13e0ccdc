"""The orders in the forms that other systems export, to CSV, beside the clean CSV and JSON."""

import csv
import html
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Command, seconds
from inputs import orders

SIZES = (10_000, 1_000_000)
ROWS_PER_FOLDER = 10_000

Rows = Iterator[list[str]]


def page(rows: Rows) -> Iterator[str]:
    yield '<html><head><meta charset="utf-8"></head><body><table>\n'
    for row in rows:
        yield "<tr>" + "".join(f"<td>{html.escape(value)}</td>" for value in row) + "</tr>\n"
    yield "</table></body></html>\n"


def xml_spreadsheet(rows: Rows) -> Iterator[str]:
    def cell(value: str) -> str:
        kind = "Number" if value.replace(".", "", 1).isdigit() else "String"
        return f'<Cell><Data ss:Type="{kind}">{html.escape(value)}</Data></Cell>'

    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    yield f'<Workbook xmlns="{namespace}" xmlns:ss="{namespace}"><Worksheet ss:Name="Orders"><Table>\n'
    for row in rows:
        yield "<Row>" + "".join(map(cell, row)) + "</Row>\n"
    yield "</Table></Worksheet></Workbook>\n"


def arrays(rows: Rows) -> Iterator[str]:
    yield f'{{"columns": {json.dumps(next(rows))}, "rows": [\n'
    for number, row in enumerate(rows):
        yield ("," if number else "") + json.dumps(row) + "\n"
    yield "]}\n"


def keyed(rows: Rows) -> Iterator[str]:
    names = next(rows)[1:]
    for number, (key, *values) in enumerate(rows):
        yield ("," if number else "{") + f'"{key}": {json.dumps(dict(zip(names, values, strict=True)))}\n'
    yield "}\n"


FORMS: dict[str, tuple[str, Callable[[Rows], Iterator[str]]]] = {
    "A web page": ("html", page),
    "XML Spreadsheet 2003": ("xml", xml_spreadsheet),
    "JSON rows as arrays": ("rows.json", arrays),
    "JSON keyed by ID": ("keyed.json", keyed),
}


def rewrite(form: Callable[[Rows], Iterator[str]], table: Path, target: Path) -> None:
    with table.open(newline="", encoding="utf-8") as source, target.open("w", encoding="utf-8") as out:
        out.writelines(form(csv.reader(source)))


def in_folders(table: Path, target: Path) -> None:
    header, *lines = table.read_bytes().splitlines(keepends=True)
    for start in range(0, len(lines), ROWS_PER_FOLDER):
        folder = target / f"batch={start}"
        folder.mkdir(parents=True)
        (folder / "part.csv").write_bytes(header + b"".join(lines[start : start + ROWS_PER_FOLDER]))


def commands(bench: Bench, rows: int) -> dict[str, Command]:
    table = orders(bench, rows)
    sources = {"CSV": table, "JSON": orders(bench, rows, "json")}
    for name, (extension, form) in FORMS.items():
        sources[name] = bench.cached(f"export-{rows}.{extension}", partial(rewrite, form, table))
    folders = bench.cached(f"export-{rows}.folders", partial(in_folders, table))
    sources["CSV in `batch=N/` folders"] = folders / "*" / "*.csv"
    return {name: bench.sheetwave("convert", source, bench.out / "a.csv") for name, source in sources.items()}


def run(bench: Bench) -> None:
    results = [bench.race(commands(bench, rows)) for rows in SIZES]
    lines = []
    for name, timing in results[-1].items():
        lines.append([name, *(seconds(times[name].wall) for times in results), f"{timing.memory:.0f} MiB"])
        bench.goal(timing.memory < (512 if "XML" in name else 150), f"{name} within its memory")
    bench.report("Other exports to CSV", ["Source", *(f"{rows:,} rows" for rows in SIZES), "Memory"], lines)
