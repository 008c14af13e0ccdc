"""Puts rows into real workbooks, and checks that all else stays. Usage: templates.py BINARY CORPUS"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import excel_rules

RECORDS = 2000
LAST = f"row-{RECORDS}"

# What any new rows may change, and what rows on a sheet that is there may change as well.
ALWAYS = r"\[Content_Types\]\.xml|.*(workbook|styles|calcChain)\w*\.xml(\.rels)?"
AMONG_OLD_ROWS = r"xl/(tables|charts|drawings|pivotCache|pivotTables)/[^/]*\.xml"
REPLACING = r".*sharedStrings\w*\.xml|xl/pivot.*|xl/worksheets/_rels/.*|_rels/\.rels|docProps/thumbnail\..*"
NOTES = r"xl/comments\d*\.xml|xl/threadedComments/.*|xl/drawings/(_rels/)?vml.*"


def sheetwave(folder: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "SHEETWAVE_STATE": str(folder / "state")}
    binary = Path(sys.argv[1]).resolve()
    return subprocess.run(
        [binary, *arguments], check=False, cwd=folder, env=environment, capture_output=True, text=True
    )


def packed(path: Path) -> dict[str, bytes]:
    """Each part's bytes as they are in the zip file, deflated or not."""
    whole, parts = path.read_bytes(), {}
    with zipfile.ZipFile(path) as archive:
        for part in archive.infolist():
            lengths = (whole[part.header_offset + at :][:2] for at in (26, 28))
            start = part.header_offset + 30 + sum(int.from_bytes(length, "little") for length in lengths)
            parts[part.filename] = whole[start : start + part.compress_size]
    return {name: content for name, content in parts.items() if not name.endswith("/")}


def first_sheet(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        main = next(name for name in archive.namelist() if re.search(r"workbook\w*\.xml$", name, re.IGNORECASE))
        sheets = ElementTree.fromstring(archive.read(main)).iterfind(".//{*}sheet")
        return next(sheets).attrib["name"]


def check(original: Path, result: Path, may_change: str) -> None:
    """Of the sheets that were there, only the one with the new rows and those with formulas may change."""
    before, after = packed(original), packed(result)
    assert not (faults := excel_rules.faults(result) - excel_rules.faults(original)), f"{result.name}: {faults}"
    with zipfile.ZipFile(result) as archive:
        assert archive.testzip() is None, result
        for name in after:
            if name.endswith((".xml", ".rels")) and after[name] != before.get(name):
                ElementTree.fromstring(archive.read(name))
        for name in (name for name in before if before[name] != after.get(name)):
            if name in after and before[name] == archive.read(name):
                continue  # A stored part is deflated.
            content = archive.read(name).decode() if name in after else ""
            is_sheet_affected = "sheetData" in content and re.search(rf"{LAST}|<(\w+:)?f(ormula1?)?[ >]", content)
            assert is_sheet_affected or re.fullmatch(may_change, name, re.IGNORECASE), f"{result.name}: {name} changed"


def write_all(folder: Path, original: Path) -> list[Path]:
    """The rows on a new sheet, under the first sheet's rows, and in place of them."""
    on_first = ["--sheet", first_sheet(original), "--set", "output.header=false"]
    ways = {
        "added": (["--append", "--sheet", "New rows"], ALWAYS),
        "appended": (["--append", *on_first], f"{ALWAYS}|{AMONG_OLD_ROWS}|{NOTES}"),
        "filled": (
            ["--replace", "--set", f"output.template={original}", *on_first],
            f"{ALWAYS}|{AMONG_OLD_ROWS}|{REPLACING}|{NOTES}",
        ),
    }
    results = []
    for way, (options, may_change) in ways.items():
        result = folder / f"{original.stem}-{way}.xlsx"
        shutil.copyfile(original, result)
        done = sheetwave(folder, "convert", "rows.csv", result, *options)
        if way == "filled" and re.search("would (run over|move only a part)", done.stderr):
            assert result.read_bytes() == original.read_bytes(), result
            continue
        assert done.returncode == 0, f"{result.name}: {done.stderr}"
        check(original, result, may_change)
        results.append(result)
    return results


def main(folder: Path) -> None:
    rows = (f"row-{n},{n}.50,2024-01-{n % 28 + 1:02}\n" for n in range(1, RECORDS + 1))
    (folder / "rows.csv").write_text("label,amount,day\n" + "".join(rows))
    originals = [path for path in sorted(Path(sys.argv[2]).resolve().glob("*.xlsx")) if zipfile.is_zipfile(path)]
    assert originals, "the corpus has no workbooks"
    results = [result for original in originals for result in write_all(folder, original)]

    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", "--headless", profile, "--convert-to", every_sheet, "--outdir", folder / "opened"]
    subprocess.run([*map(str, convert), *results], check=True, capture_output=True, timeout=170)
    for result in results:
        sheets = (folder / "opened").glob(f"{result.stem}*.csv")
        assert any(LAST in sheet.read_text(errors="replace") for sheet in sheets), f"{result.name} did not open"
    print(f"{len(results)} results from {len(originals)} workbooks open in LibreOffice, with other parts untouched")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
