"""Parquet beside another implementation: read what PyArrow writes, and write what it reads."""

import json
import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

# Each column: its type, a value, and that value as JSON Lines has it.
FLAT: dict[str, tuple[Any, object, object]] = {
    "small": (pa.int8(), -128, -128),
    "unsigned": (pa.uint64(), 2**64 - 1, 2**64 - 1),
    "double": (pa.float64(), 0.1 + 0.2, Decimal("0.30000000000000004")),
    "decimal": (pa.decimal128(30, 4), Decimal("-12345678901234567890.1200"), Decimal("-12345678901234567890.1200")),
    "cents": (pa.decimal128(5, 2), Decimal("0.05"), Decimal("0.05")),
    "truth": (pa.bool_(), False, False),
    "text": (pa.string(), "é\n=1+1", "é\n=1+1"),
    "day": (pa.date32(), date(1, 1, 1), "0001-01-01"),
    "clock": (pa.time64("us"), time(8, 30, 0, 1), "08:30:00.000001"),
    "local": (pa.timestamp("us"), datetime(1969, 12, 31, 23, 59, 59, 500000), "1969-12-31T23:59:59.5"),
    "zoned": (pa.timestamp("ms", "UTC"), datetime(2024, 10, 27, 0, 30, tzinfo=UTC), "2024-10-27T00:30:00Z"),
}
OTHER: dict[str, tuple[Any, object, object]] = {
    "wide": (pa.decimal256(60, 1), Decimal(f"-{'9' * 59}.5"), Decimal(f"-{'9' * 59}.5")),
    "single": (pa.float32(), 0.1, Decimal("0.1")),
    "half": (pa.float16(), -1.5, Decimal("-1.5")),
    "uuid": (pa.uuid(), UUID(int=255).bytes, str(UUID(int=255))),
    "category": (pa.dictionary(pa.int32(), pa.string()), "North", "North"),
    "nothing": (pa.null(), None, None),
    "lists": (pa.list_(pa.list_(pa.int32())), [[1, None], [], None, [2]], [[1, None], [], None, [2]]),
    "map": (pa.map_(pa.int32(), pa.list_(pa.string())), [(1, ["a", "b"]), (2, None)], {"1": ["a", "b"], "2": None}),
    "structs": (
        pa.list_(pa.struct({"day": pa.date32(), "n": pa.list_(pa.int8())})),
        [{"day": date(2024, 1, 31), "n": [1, 2]}, None],
        [{"day": "2024-01-31", "n": [1, 2]}, None],
    ),
}
WRITERS: list[dict[str, Any]] = [
    *({"compression": codec} for codec in ("none", "snappy", "gzip", "brotli", "lz4", "zstd")),
    {"data_page_version": "2.0", "use_dictionary": False, "data_page_size": 256},
    {"use_compliant_nested_type": False, "store_decimal_as_integer": True, "row_group_size": 77},
]
PAIRS = 500


def table(columns: dict[str, tuple[Any, object, object]]) -> Any:
    """Each value and a null, many times over."""
    return pa.table({name: pa.array([value, None] * PAIRS, kind) for name, (kind, value, _) in columns.items()})


def convert(*arguments: str | Path) -> str:
    return subprocess.run(
        [sys.argv[1], "convert", "-q", *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def check_written_pages(source: Path, target: Path) -> None:
    """Several row groups and pages, with and without dictionaries and nulls, and true statistics."""
    count = 260_003
    values: dict[str, tuple[Any, Any]] = {
        "unique": (pa.int64(), lambda n: n * (-1) ** n),
        "constant": (pa.int64(), lambda n: 7),
        "few": (pa.string(), lambda n: f"é{n * n % 300}"),
        "many": (pa.string(), lambda n: f"text number {n} of a long column"),
        "double": (pa.float64(), lambda n: n % 1000 / 8 - 3),
        "truth": (pa.bool_(), lambda n: n % 3 == 0),
        "day": (pa.date32(), lambda n: date.fromordinal(700_000 + n % 40_000)),
        "wide": (pa.decimal128(38, 2), lambda n: Decimal(f"{(n % 9 - 4) * 10**20}.25")),
    }
    columns = {name: pa.array(map(value, range(count)), kind) for name, (kind, value) in values.items()}
    for name, (kind, value) in values.items():
        gaps = (None if n % 11 == 0 or 20_000 <= n < 70_000 else value(n) for n in range(count))
        columns[f"{name} with gaps"] = pa.array(gaps, kind)
    pq.write_table(pa.table(columns), source)
    convert(source, target, "--replace")
    file = pq.ParquetFile(target)
    assert file.read().equals(pa.table(columns)) and file.num_row_groups > 1
    for group in range(file.num_row_groups):
        for index, column in enumerate(file.read_row_group(group).columns):
            chunk, bounds = file.metadata.row_group(group).column(index), pc.min_max(column).as_py()
            assert chunk.statistics.null_count == column.null_count, chunk
            # PyArrow takes no bounds in the order that the file declares for doubles.
            if column.type != pa.float64():
                assert (chunk.statistics.min, chunk.statistics.max) == (bounds["min"], bounds["max"]), chunk
    first = [file.metadata.row_group(0).column(index).has_dictionary_page for index in range(4)]
    assert first == [False, True, True, False], first


def main(folder: Path) -> None:
    source, target, columns = folder / "in.parquet", folder / "out.parquet", FLAT | OTHER
    expected = [{name: spelt for name, (_, _, spelt) in columns.items()}, dict.fromkeys(columns)] * PAIRS
    for options in WRITERS:
        pq.write_table(table(columns), source, **options)
        rows = [json.loads(line, parse_float=Decimal) for line in convert(source, "-", "--to=jsonl").splitlines()]
        assert rows == expected, (options, rows[:2])
    pq.write_table(table(FLAT), source)
    convert(source, target)
    assert pq.read_table(target).to_pylist() == table(FLAT).to_pylist()
    check_written_pages(source, target)
    print(f"Parquet agrees with PyArrow on {len(columns)} types and {len(WRITERS)} ways of writing them")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
