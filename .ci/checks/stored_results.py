"""Holds the results that sheetwave stores against LibreOffice, and against those that Excel saved in real workbooks.

Usage: stored_results.py BINARY CORPUS
"""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import excel_rules
import libreoffice
import openpyxl
from openpyxl.worksheet.table import Table

FUNCTIONS = Path(__file__).resolve().parents[2] / "crates/engine/src/output/template/results/functions.rs"
ROWS = """k,n,d
Bolt,10,2024-01-31
nut ,-2.5,2023-12-29
Pin,,2024-02-29
bolt,1.005,2024-03-01
Mill co's  rod,1234.5,2024-06-15
007,0,2024-06-16
"""
# Each is carried down beside the rows, which are in Data!A2:C7, with `#` for its row.
IN_ROWS = """
ABS(B#) | AND(B#>0,A#<>"Pin") | OR(B#>5,A#="pin") | NOT(B#>0) | IF(B#>0,"yes",FALSE()) | IF(B#,TRUE(),"") | -B#^2
CEILING(ABS(B#),0.25) | FLOOR(ABS(B#),0.5) | INT(B#) | TRUNC(B#,1) | SIGN(B#) | MOD(B#,3) | POWER(B#,3) | B#*5%
ROUND(B#,2) | ROUND(B#,0) | ROUND(B#,-1) | ROUND(B#*1.15,2) | ROUNDUP(B#*1.1,1) | ROUNDDOWN(B#*0.3,1) | B#*0.1+0.2=1.2
SQRT(ABS(B#)) | EXP(B#/1000) | LN(ABS(B#)+1) | PMT(0.05/12,12,B#) | 1/B# | IFERROR(1/B#,"none") | ISERROR(1/B#)
CHOOSE(MOD(ROW(),2)+1,"even","odd") | COLUMN(B#) | N(A#)+N(B#) | ISBLANK(B#) | ISNUMBER(A#) | ISTEXT(A#) | A#<"c"
A#&" "&B# | CONCATENATE(A#,B#) | _xlfn.CONCAT(A#:B#) | EXACT(A#,"bolt") | LEN(A#) | LEFT(A#,2)
RIGHT(A#) | MID(A#,2,3) | LOWER(A#) | UPPER(A#) | PROPER(A#) | TRIM(A#) | REPT(A#,2) | SUBSTITUTE(A#,"o","0")
FIND("o",A#&"o") | SEARCH("B",A#&"b") | _xlfn.IFS(B#>5,1,B#>0,2,TRUE,3)
YEAR(C#) | MONTH(C#) | DAY(C#) | DATE(YEAR(C#),MONTH(C#)+11,0) | EDATE(C#,1) | EOMONTH(C#,-1) | WEEKDAY(C#,2)
_xlfn.DAYS(C#,$C$3) | NETWORKDAYS($C$3,C#) | WORKDAY(C#,3) | HOUR(C#+0.6) | MINUTE(C#+0.61) | TEXT(C#,"d mmm yyyy")
TEXT(C#,"dddd, mm/dd/yy")
COUNTIF($A$2:$A$7,A#) | SUM(B$2:B#) | $B$2:$B$7*2 | T[[#This Row],[n]]/SUM(T[n])
"""
ON_SUMMARY = """
SUM(T[n]) | SUM(Data!A:B) | AVERAGE(T[n]) | MIN(T[n]) | MAX(T[n],3) | MEDIAN(T[n]) | PRODUCT(Data!B2:B5)
COUNT(Data!A2:C7) | COUNTA(T[[k]:[n]]) | COUNTBLANK(T[n]) | LARGE(T[n],2) | SMALL(T[n],2) | ROWS(T[k]) | COLUMNS(Data!A:C)
SUBTOTAL(9,T[n]) | SUBTOTAL(101,T[n]) | SUBTOTAL(103,T[k]) | SUMIF(T[k],"bolt",T[n]) | SUMIF(T[n],">1")
SUMIF(T[k],"*o*",T[n]) | SUMIFS(T[n],T[d],">="&DATE(2024,2,1),T[k],"<>Pin") | COUNTIF(T[n],0) | COUNTIF(T[n],"<>0")
COUNTIFS(T[n],">0",T[k],"?olt") | AVERAGEIF(T[n],">0") | AVERAGEIFS(T[n],T[k],"b*") | AVERAGEIF(T[k],"none",T[n])
_xlfn.MAXIFS(T[n],T[k],"bolt") | _xlfn.MINIFS(T[n],T[k],"bolt") | SUMPRODUCT(T[n],T[d]) | SUMPRODUCT((T[n]>0)*T[n])
SUMPRODUCT(--(T[k]="bolt"),T[n]) | VLOOKUP("BOLT",Data!A2:C7,2,FALSE) | VLOOKUP("none",Data!A:C,2,FALSE)
VLOOKUP(45400,Data!C3:C7,1) | HLOOKUP("n",Data!A1:C7,3,FALSE) | MATCH("pin",T[k],0) | INDEX(T[n],MATCH("M*",T[k],0))
INDEX(Data!A2:C7,2,2) | _xlfn.IFNA(NA(),"none") | ISNA(MATCH(9,T[n],0)) | Data!B4 | SUM(Amounts)
"""
# The engine gets these wrong, so they must have no result.
UNSTORED = ['"x"&Data!B2/3', 'TEXT(Data!B3,"0")', '_xlfn.SWITCH(Data!B4,0,"none","other")']
# LibreOffice before 24.8 has no such function, so each is paired with what it has to equal.
NEWER = {
    '_xlfn.XLOOKUP("bolt",T[k],T[n])': "INDEX(T[n],1)",
    '_xlfn.XLOOKUP("bolt",T[k],T[n],0,0,-1)': "INDEX(T[n],4)",
    '_xlfn.XLOOKUP("none",T[k],T[n],"no")': '"no"',
}


def formulas(listing: str) -> list[str]:
    return [formula.strip() for formula in re.split(r" \| |\n", listing.strip())]


def convert(folder: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "SHEETWAVE_STATE": str(folder / "state")}
    command = [Path(sys.argv[1]).resolve(), "convert", *arguments]
    return subprocess.run(command, check=False, cwd=folder, env=environment, capture_output=True, text=True)


def check_functions(folder: Path) -> None:
    in_rows, on_summary = formulas(IN_ROWS), [*formulas(ON_SUMMARY), *UNSTORED, *NEWER, *NEWER.values()]
    lists = re.findall(r'const TRUSTED\w*: &str =\s*"([^"]*)"', FUNCTIONS.read_text())
    trusted = set(re.findall(r"\w+", " ".join(lists)))
    tried = set(re.findall(r"([A-Z]+)\(", " ".join(in_rows + on_summary)))
    assert trusted and trusted <= tried, f"no formula has {trusted - tried}"

    book = openpyxl.Workbook()
    data, summary = book.worksheets[0], book.create_sheet("Summary")
    data.title = "Data"
    data.append(["k", "n", "d", *(f"f{n}" for n in range(len(in_rows)))])
    for row in range(2, 8):
        data.append(["old", 1, 1, *("=" + re.sub(r"(?<=[A-C])#", str(row), formula) for formula in in_rows)])
    data.add_table(Table(displayName="T", ref=data.dimensions))
    for formula in on_summary:
        summary.append([f"={formula}"])
    book.defined_names["Amounts"] = openpyxl.workbook.defined_name.DefinedName("Amounts", attr_text="Data!$B$2:$B$7")
    book.save(folder / "template.xlsx")
    (folder / "rows.csv").write_text(ROWS)
    done = convert(folder, "rows.csv", "out.xlsx", "--sheet", "Data", "--set", "output.template=template.xlsx")
    assert done.returncode == 0, done.stderr

    stored = libreoffice.stored(folder / "out.xlsx")
    [expected] = libreoffice.calculated([folder / "out.xlsx"], folder)
    for row, formula in enumerate(on_summary, 1):
        if formula in UNSTORED:
            del expected["Summary", f"A{row}"]
        elif formula in NEWER:
            expected["Summary", f"A{row}"] = expected["Summary", f"A{row + len(NEWER)}"]
    assert not (wrong := libreoffice.differences(stored, expected)), "\n".join(wrong)
    print(f"{len(trusted)} functions in {len(in_rows) + len(on_summary)} formulas give what LibreOffice does")


def is_saved_by_excel(path: Path) -> bool:
    package = excel_rules.Package(path)
    version = package.xml(package.related("", "officeDocument")[0]).find("{*}fileVersion")
    return version is not None and version.get("appName") == "xl" and version.get("lastEdited") is not None


def check_corpus(folder: Path) -> None:
    """One cell far from all others is filled, so that the formulas of its sheet are calculated anew."""
    (folder / "one.csv").write_text("unheard-of\n1\n")
    count = 0
    paths = [path for path in sorted(Path(sys.argv[2]).resolve().glob("*.xls[xm]")) if zipfile.is_zipfile(path)]
    for path in filter(is_saved_by_excel, paths):
        try:
            book = openpyxl.load_workbook(path)
        except (KeyError, TypeError, ValueError, AttributeError):
            continue  # openpyxl cannot read it.
        saved = libreoffice.stored(path)
        for sheet in book.worksheets:
            cells = [(sheet.title, c.coordinate) for c in libreoffice.cells_of(sheet) if c.data_type == "f"]
            if not cells:
                continue
            result = folder / f"result{path.suffix}"
            options = ["--replace", "--set", f"output.template={path}", "--set", "link.one.start=ZZ9000"]
            done = convert(folder, "one.csv", result, "--sheet", sheet.title, *options)
            assert done.returncode == 0, f"{path.name}: {done.stderr}"
            stored = libreoffice.stored(result)
            found = {cell: stored[cell] for cell in cells if cell in stored and cell in saved}
            wrong = libreoffice.differences(found, {cell: saved[cell] for cell in found})
            assert not wrong, f"{path.name}: {wrong}"
            count += len(found)
    assert count > 100, count
    print(f"{count} stored results are those that Excel saved")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_functions(Path(scratch))
        check_corpus(Path(scratch))
