"""What Excel would offer to repair in a workbook. Usage: excel_rules.py BINARY, which checks every sample job."""

import io
import itertools
import os
import posixpath
import shutil
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

MOST_NUMBER_FORMATS = 206
MOST_CELL_FORMATS = 65_490
HAS_DATA_DESCRIPTOR = 8


class Package:
    def __init__(self, path: Path) -> None:
        self.bytes = path.read_bytes()
        self.zip = zipfile.ZipFile(io.BytesIO(self.bytes))
        self.names = {name.lower().replace("\\", "/"): name for name in self.zip.namelist()}

    def xml(self, part: str) -> Element:
        return ElementTree.fromstring(self.zip.read(self.names[part.lower()]))

    def related(self, part: str, kind: str = "") -> list[str]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        entries = list(self.xml(listing)) if listing.lower() in self.names else []
        inside = (entry.attrib for entry in entries if entry.get("TargetMode") != "External")
        targets = (entry["Target"] for entry in inside if not kind or entry["Type"].endswith(f"/{kind}"))
        return [posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/") for target in targets]


def faults(path: Path) -> set[str]:
    package = Package(path)
    main = package.related("", "officeDocument")[0]
    found = [*zip_faults(package), *style_faults(package, main), *name_faults(package, main)]
    strings = [text_of(item) for part in package.related(main, "sharedStrings") for item in package.xml(part)]
    for part in package.related(main, "worksheet"):
        found += (f"{part}: {fault}" for fault in sheet_faults(package, part, strings))
    return set(found)


def zip_faults(package: Package) -> Iterator[str]:
    if len(package.names) != len(package.zip.namelist()):
        yield "a part is there twice"
    for part in package.zip.infolist():
        flags, method = struct.unpack_from("<HH", package.bytes, part.header_offset + 6)
        if (flags, method) != (part.flag_bits, part.compress_type):
            yield f"{part.filename}: its two headers differ"
        if method == zipfile.ZIP_STORED and flags & HAS_DATA_DESCRIPTOR:
            yield f"{part.filename}: stored with a data descriptor, so it cannot be read from a stream"
        for target in package.related(part.filename):
            if target.lower() not in package.names:
                yield f"{part.filename} points at {target}, which is missing"


def style_faults(package: Package, main: str) -> Iterator[str]:
    for styles in map(package.xml, package.related(main, "styles")):
        codes, formats = styles.findall("{*}numFmts/*"), styles.findall("{*}cellXfs/*")
        if len(codes) > MOST_NUMBER_FORMATS or len(formats) > MOST_CELL_FORMATS:
            yield f"{len(codes)} number formats and {len(formats)} cell formats"
        used = {int(style.get("numFmtId", 0)) for style in formats}
        for missing in used - set(range(164)) - {int(code.attrib["numFmtId"]) for code in codes}:
            yield f"number format {missing} is not defined"


def name_faults(package: Package, main: str) -> Iterator[str]:
    workbook = package.xml(main)
    sheets, names = workbook.findall("{*}sheets/*"), workbook.findall("{*}definedNames/*")
    parts = (table for sheet in package.related(main, "worksheet") for table in package.related(sheet, "table"))
    tables = [package.xml(part) for part in parts]
    distinct = {
        "sheets' names": [sheet.attrib["name"].lower() for sheet in sheets],
        "sheets' ids": [sheet.get("sheetId", "") for sheet in sheets],
        "tables' names": [table.attrib["displayName"].lower() for table in tables],
        "tables' ids": [table.attrib["id"] for table in tables],
        "defined names": [f"{name.get('localSheetId')} {name.attrib['name'].lower()}" for name in names],
    }
    yield from (f"two {what} are the same" for what, values in distinct.items() if len(set(values)) < len(values))
    if any(int(name.get("localSheetId", 0)) >= len(sheets) for name in names):
        yield "a name belongs to a sheet that is not there"


def text_of(item: Element) -> str:
    runs = [*item.findall("{*}t"), *item.findall("{*}r/{*}t")]
    return str(unescape("".join(run.text or "" for run in runs)))


def sheet_faults(package: Package, part: str, strings: list[str]) -> Iterator[str]:
    sheet = package.xml(part)
    tables = [package.xml(table) for table in package.related(part, "table")]
    areas = [CellRange(element.attrib["ref"]) for element in [*sheet.findall("{*}mergeCells/*"), *tables]]
    areas.sort(key=lambda area: area.min_row)
    for index, area in enumerate(areas):
        for other in itertools.islice(areas, index + 1, None):
            if other.min_row > area.max_row:
                break
            if not area.isdisjoint(other):
                yield f"{area} overlaps {other}"
    rows = [int(row.attrib["r"]) for row in sheet.iterfind("{*}sheetData/*") if "r" in row.attrib]
    if rows != sorted(set(rows)):
        yield "its rows are out of order"
    cells = {cell.get("r", ""): cell for cell in sheet.iterfind("{*}sheetData/*/{*}c")} if tables else {}
    for table in tables:
        yield from (f"table {table.get('displayName')} {fault}" for fault in table_faults(table, cells, strings))
        for own in sheet.findall("{*}autoFilter"):
            if not CellRange(own.attrib["ref"]).isdisjoint(CellRange(table.attrib["ref"])):
                yield "its filter overlaps a table"


def table_faults(table: Element, cells: dict[str, Element], strings: list[str]) -> Iterator[str]:
    area = CellRange(table.attrib["ref"])
    headers, totals = int(table.get("headerRowCount", 1)), int(table.get("totalsRowCount", 0))
    names = [unescape(column.attrib["name"]) for column in table.findall("{*}tableColumns/*")]
    if area.size["rows"] <= headers + totals or area.size["columns"] != len(names):
        yield "has no data row, or other columns than its range"
    for own in table.findall("{*}autoFilter"):
        if CellRange(own.attrib["ref"]).bounds != (area.min_col, area.min_row, area.max_col, area.max_row - totals):
            yield "has a filter that is not its header and rows"
    for column, name in enumerate(names if headers else [], area.min_col):
        cell = cells.get(f"{get_column_letter(column)}{area.min_row}", Element("c"))
        value, inline = cell.findtext("{*}v", ""), cell.find("{*}is")
        text = strings[int(value)] if cell.get("t") == "s" else value if inline is None else text_of(inline)
        if text != name:
            yield f"has {text!r} in the header of its column {name!r}"


def check_samples(binary: Path, folder: Path) -> None:
    samples = Path(__file__).resolve().parents[2] / "sample-jobs"
    shutil.copytree(samples, folder / "samples", ignore=shutil.ignore_patterns("out"))
    environment = {**os.environ, "SHEETWAVE_STATE": str(folder / "state")}
    for job in sorted((folder / "samples").glob("*.toml")):
        done = subprocess.run([binary, "run", job], check=False, env=environment, capture_output=True, text=True)
        assert done.returncode in (0, 3), f"{job.name}: {done.stderr}"
    written = [path for path in (folder / "samples/out").rglob("*.xlsx") if zipfile.is_zipfile(path)]
    assert written, "the samples wrote no workbook"
    for path in written:
        assert not (found := faults(path)), f"{path}: {found}"
    print(f"{len(written)} workbooks of the sample jobs keep Excel's rules")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_samples(Path(sys.argv[1]).resolve(), Path(scratch))
