"""CSV to a workbook and to Parquet, beside the peers."""

from harness import TABLE_ROWS, Bench, seconds

PEERS = ["jetxl", "xlsxturbo", "duckdb"]


def run(bench: Bench) -> None:
    rows = [compare(bench, shape) for shape in TABLE_ROWS]
    header = ["Table", "sheetwave", *PEERS, "Lead", "Size, of jetxl's", "Memory, ours / jetxl's", "In 20 files"]
    bench.report("CSV to a workbook", header, rows)
    parquet(bench)

    small = bench.time(bench.sheetwave("convert", bench.table("orders", 100), bench.out / "a.xlsx"), repeats=31)
    bench.report("A small job", ["Rows", "Time", "Memory"], [[100, seconds(small.wall), f"{small.memory:.0f} MiB"]])
    bench.goal(small.wall < 0.020, "a 100-row job in under 20 ms")


def parquet(bench: Bench) -> None:
    source, target = bench.table("orders"), bench.out / "a.parquet"
    commands = {"sheetwave": bench.sheetwave("convert", source, target)}
    times = bench.race(commands | {"DuckDB": bench.peer("parquet-duckdb", source, target)})
    rows = [[name, seconds(time.wall), f"{time.memory:.0f} MiB"] for name, time in times.items()]
    bench.report("CSV to Parquet", ["Writer", "Time", "Memory"], rows)
    bench.goal(times["DuckDB"].wall >= 1.5 * times["sheetwave"].wall, "CSV to Parquet at 1.5x DuckDB")


def compare(bench: Bench, shape: str) -> list[object]:
    source, target = bench.table(shape), bench.out / "a.xlsx"
    ours = bench.sheetwave("convert", source, target)
    commands = {"ours": ours, "rolled": [*ours, "--max-records", str(TABLE_ROWS[shape] // 20)]}
    commands |= {peer: bench.peer(f"write-{peer}", source, target) for peer in PEERS}
    sizes: dict[str, int] = {}
    times = bench.race(commands, after=lambda name: sizes.update({name: bench.output_size()}))
    lead = min(times[peer].wall for peer in PEERS) / times["ours"].wall
    bench.goal(lead >= 3, f"writing {shape} at 3x the fastest peer")
    bench.goal(sizes["ours"] <= sizes["jetxl"], f"{shape} no larger than jetxl's")
    bench.goal(times["ours"].memory < 150, f"writing {shape} in under 150 MiB")
    bench.goal(times["rolled"].wall <= 1.05 * times["ours"].wall, f"rolling {shape} over is no slower")
    return [
        f"{shape}, {TABLE_ROWS[shape]:,} rows",
        *(seconds(times[name].wall) for name in ["ours", *PEERS]),
        f"{lead:.1f}x",
        f"{sizes['ours'] / sizes['jetxl']:.2f}",
        f"{times['ours'].memory:.0f} / {times['jetxl'].memory:.0f} MiB",
        seconds(times["rolled"].wall),
    ]
