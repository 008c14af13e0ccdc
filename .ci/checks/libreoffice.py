"""The values of a workbook's cells: as they are stored, and as LibreOffice calculates them."""

import datetime
import re
import subprocess
import zipfile
from pathlib import Path

import openpyxl
from openpyxl.cell import Cell
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.worksheet import Worksheet

Values = dict[tuple[str, str], object]
"""By the name of the sheet and that of the cell."""


def serial(value: object) -> object:
    """A date as its number, since LibreOffice formats some results as dates by itself."""
    return to_excel(value) if isinstance(value, datetime.date | datetime.time | datetime.timedelta) else value


def cells_of(sheet: Worksheet) -> list[Cell]:
    """Only those that are in the file. Going row by row would make all the others too."""
    return list(sheet._cells.values())


def stored(path: Path) -> Values:
    book = openpyxl.load_workbook(path, data_only=True)
    cells = ((sheet.title, cell) for sheet in book.worksheets for cell in cells_of(sheet))
    return {(title, cell.coordinate): serial(cell.value) for title, cell in cells if cell.value not in (None, "")}


def calculated(paths: list[Path], scratch: Path) -> list[Values]:
    """LibreOffice trusts stored results, so it is given copies that have none."""
    copies = [scratch / f"uncalculated-{index}.xlsx" for index in range(len(paths))]
    for path, copy in zip(paths, copies, strict=True):
        with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
            for name in source.namelist():
                target.writestr(name, re.sub(rb"(</f>|<f [^>]*/>)<v>[^<]*</v>", rb"\1", source.read(name)))
    profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
    command = ["soffice", "--headless", profile, "--convert-to", "xlsx", "--outdir", str(scratch / "calculated")]
    subprocess.run([*command, *map(str, copies)], check=True, capture_output=True, timeout=900)
    return [stored(scratch / "calculated" / copy.name) for copy in copies]


def is_same(a: object, b: object) -> bool:
    if isinstance(a, int | float) and isinstance(b, int | float):
        return abs(a - b) <= 1e-9 * max(1, abs(a))
    return a == b


def differences(found: Values, expected: Values) -> list[str]:
    cells = sorted(found.keys() | expected.keys())
    wrong = (cell for cell in cells if not is_same(found.get(cell), expected.get(cell)))
    return [f"{'!'.join(cell)} is {found.get(cell)!r}, not {expected.get(cell)!r}" for cell in wrong]
