"""Paths as people write them on Windows."""

import openpyxl
import pytest
from drive import Drive

ROWS = "region,amount\nNorth,1\nSouth,2\n"


def job(output: str, source: str, keys: str = "") -> str:
    return f"[output]\npath = '{output}'\nif_exists = 'replace'\n{keys}\n[[link]]\nsource = '{source}'\n"


@pytest.mark.parametrize(
    "start", ["", ".\\", "D:\\", "d:/", "\\", "\\\\server\\share\\", "//server/share/", "\\\\?\\D:\\", "file:///D:/"]
)
def test_every_spelling_of_a_folder(drive: Drive, start: str) -> None:
    drive.write("my data/Köln 東京.csv", ROWS)
    drive.run("convert", f"{start}my data\\*.CSV", f"{start}new\\deep\\a.csv")
    assert drive.files("new") == {"deep/a.csv": ROWS.encode()}


@pytest.mark.parametrize("start", ["D:\\", "D:/", "\\", "\\\\server\\share\\"])
def test_output_at_the_top_of_a_drive(drive: Drive, start: str) -> None:
    drive.write("jobs/a.csv", ROWS)
    drive.write("jobs/job.toml", job(f"{start}top.csv", "a.csv", "max_records = 1"))
    drive.run("run", "jobs\\job.toml")
    assert "South" in drive.read("top-002.csv")
    # From another folder, the job still knows its second file.
    Drive(drive.root / "jobs", drive.own).run("run", "job.toml", "--set", "output.max_records=9")
    assert sorted(file.name for file in drive.root.iterdir()) == ["jobs", "top.csv"]


def test_a_path_of_over_260_characters(drive: Drive) -> None:
    drive.write("a.csv", ROWS)
    folders = ["x" * 100] * 3
    drive.run("convert", "a.csv", "\\".join([*folders, "a.xlsx"]))
    drive.run("convert", "\\".join([*folders, "*.xlsx"]), "b.csv")
    assert drive.read("b.csv") == ROWS


def test_a_job_saved_by_notepad(drive: Drive) -> None:
    drive.write("a.csv", ROWS.replace("\n", "\r\n"))
    drive.write("job.toml", "\ufeff" + job("out\\b.csv", "a.csv").replace("\n", "\r\n"))
    drive.run("run", "job.toml")
    assert drive.read("out/b.csv") == ROWS


@pytest.mark.parametrize("output", ["out\\a.xlsx", "out\\{region}.xlsx", "out\\{region}\\a.xlsx"])
def test_values_that_windows_refuses_as_names(drive: Drive, output: str) -> None:
    values = ["CON", "nul.txt", "a:b", "a\\b", "why?", "dot.", "north", "NORTH"]
    drive.write("a.csv", "value,region\n" + "".join(f"{value},{value}\n" for value in values))
    drive.write("job.toml", job(output, "a.csv", "partition_by = 'region'"))
    for _ in range(2):
        drive.run("run", "job.toml")
    books = [openpyxl.load_workbook(drive.root / "out" / name) for name in drive.files("out")]
    assert sorted(book.worksheets[0]["A2"].value for book in books) == sorted(values)


def test_a_source_in_another_case_is_not_overwritten(drive: Drive) -> None:
    drive.write("a.csv", ROWS)
    drive.write("job.toml", job("D:\\A.CSV", "a.csv"))
    assert "is a source of this job" in drive.run("run", "job.toml", code=1)


def test_a_job_in_another_case_is_the_same_job(drive: Drive) -> None:
    drive.write("Jobs/a.csv", ROWS)
    drive.write("Jobs/Sales.toml", job("out\\a.csv", "a.csv", "max_records = 1"))
    drive.run("run", "D:\\Jobs\\Sales.toml")
    drive.run("run", "d:\\jobs\\sales.toml", "--set", "output.max_records=9")
    assert drive.files("Jobs/out") == {"a.csv": ROWS.encode()}


def test_a_wildcard_in_another_case_passes_over_the_output(drive: Drive) -> None:
    drive.write("Data/a.csv", ROWS)
    drive.write("job.toml", "params.day = '1'\n" + job("data\\all-{day}.csv", "d:\\DATA\\*.csv"))
    drive.run("run", "job.toml")
    drive.run("run", "job.toml", "--set", "params.day=2")
    assert drive.read("Data/all-2.csv") == ROWS


def test_rejects_in_another_case_are_no_leftover(drive: Drive) -> None:
    drive.write("a.csv", ROWS + "East,3,too many\n")
    drive.write("job.toml", job("out\\a.csv", "a.csv") + "on_error = 'reject'\n")
    for name in ["bad.csv", "BAD.csv"]:
        drive.run("run", "job.toml", "--set", f"output.rejects=out\\{name}", code=3)
        assert sorted(name.lower() for name in drive.files("out")) == ["a.csv", "bad.csv"]


def test_sqlite_by_drive_letter(drive: Drive) -> None:
    drive.write("a.csv", ROWS)
    drive.write("in.toml", job("sqlite:///D:/my shop.db", "a.csv") + "table = 'sales'\n")
    drive.write("out.toml", job("b.csv", "sqlite://D:\\my shop.db") + "query = 'select * from sales'\n")
    drive.run("run", "in.toml")
    drive.run("run", "out.toml")
    assert drive.read("b.csv") == ROWS


def test_the_deepest_formula_fits_the_stack(drive: Drive) -> None:
    drive.write("a.csv", ROWS)
    formula = "ABS(" * 63 + "[amount]" + "+1" * 130 + ")" * 63
    drive.write("job.toml", job("b.csv", "a.csv") + f"steps = [{{ filter = '{formula} > 131' }}]\n")
    drive.run("run", "job.toml")
    assert drive.read("b.csv") == "region,amount\nSouth,2\n"
