"""Reports, beside the same rows in a plain workbook."""

from harness import Bench, seconds

REPORT = """[link.report]
title = ["Orders", "All regions"]
table = true
totals = { quantity = "sum", price = "sum", order_id = "count" }
highlight = [{ when = "[quantity] > 35", color = "red" }, { bars = "price" }]
"""
# Each case: the output's path, its other keys, the rest of the link, and the most that it may take of the plain time.
CASES: dict[str, tuple[str, str, str, float | None]] = {
    "plain": ("a.xlsx", "", "", None),
    "title, table, totals and highlights": ("a.xlsx", "", REPORT, 1.15),
    "the same, in a file named after each of 8 regions": ("{region}.xlsx", 'partition_by = "region"', REPORT, None),
    "sorted, with a subtotal for each day": (
        "a.xlsx",
        "",
        '[link.report]\ntotals = { price = "sum" }\nsubtotals = "day"',
        None,
    ),
}
DAY = 'columns = ["*", { name = "day", column = "ship_date" }]\nsteps = [{ sort = "day" }]\n'


def run(bench: Bench) -> None:
    source = bench.table("orders")
    commands = {}
    for number, (name, (path, output, link, _)) in enumerate(CASES.items()):
        rest = DAY + link if "subtotals" in link else link
        text = f'[output]\npath = "out/{path}"\n{output}\n[[link]]\nsource = "{source.name}"\n{rest}\n'
        commands[name] = bench.sheetwave("run", bench.job(f"report-{number}", text))
    times = bench.race(commands)
    ratios = {name: time.wall / times["plain"].wall for name, time in times.items()}
    rows = [[name, seconds(time.wall), f"{ratios[name]:.2f}", f"{time.memory:.0f} MiB"] for name, time in times.items()]
    bench.report("Reports of 1,000,000 orders", ["Workbook", "Time", "Of the plain one", "Memory"], rows)
    for name, (_, _, _, most) in CASES.items():
        bench.goal(most is None or ratios[name] <= most, f"{name} within {most}x of the plain workbook")
        bench.goal(times[name].memory < 250, f"{name} in under 250 MiB")
