"""`inspect` on a workbook of many sheets, whose time must grow no faster than their number."""

from functools import partial
from pathlib import Path

from harness import Bench, seconds

SIZES = (500, 5_000)


def run(bench: Bench) -> None:
    books = {count: bench.cached(f"sheets-{count}.xlsx", partial(write, bench, count)) for count in SIZES}
    few, many = bench.race({str(count): bench.sheetwave("inspect", book) for count, book in books.items()}).values()
    header = ["Command", *(f"{count:,} sheets" for count in SIZES)]
    bench.report("Many sheets", header, [["`inspect`", seconds(few.wall), seconds(many.wall)]])
    bench.goal(many.wall <= 12 * few.wall, "inspect: ten times the sheets in about ten times the time")


def write(bench: Bench, count: int, book: Path) -> None:
    table = bench.cache / f"sheets-{count}.csv"
    table.write_text("store,item,qty\n" + "".join(f"Store {number},Bolt,{number}\n" for number in range(count)))
    bench.once(bench.sheetwave("convert", table, book, "--sheet-field", "store"))
