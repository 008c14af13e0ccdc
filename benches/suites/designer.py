"""The designer on a million rows, timed through a terminal from a key to the frame that answers it."""

import statistics
from pathlib import Path

from harness import Bench, seconds
from terminal import COLUMNS, DOWN, END, ESCAPE, HOME, PAGE_DOWN, ROWS, UP, opened

# Plans that are hard to show: the keys of [output], and those of [[link]].
LARGE_PLANS = {
    "10,000 files": ("max_records = 100", ""),
    "2,000 sheets": ('max_records = 500\noverflow = "sheet"', ""),
    "1,000,000 waves": ("", "waves = { count = 1 }"),
}


def job(bench: Bench, output: str, link: str) -> Path:
    source = bench.table("orders").name
    return bench.job("designer", f'[output]\npath = "out"\n{output}\n[[link]]\nsource = "{source}"\n{link}\n')


STEPS = """steps = [
  { filter = '[quantity] > 4' },
  { add = "total", formula = "[quantity] * [price]" },
]"""


def measure_steps(bench: Bench) -> dict[str, float]:
    """A formula is typed on: the grid after each key, and then the count of a changed filter."""
    times = {}
    with opened(bench, job(bench, "", STEPS)) as designer:
        designer.until("rows · exact")
        designer.send(f"{DOWN * 2}\r{DOWN * 2}\r").until("f1 functions")
        designer.send('&"#').until("the last good result")
        # These digits stand together only in the grid: in the formula a quote is between them.
        designer.send('"&1').until("#1")
        times["formula keystroke"] = max(
            designer.send(digit).until(text) for digit, text in [("2", "#12"), ("3", "#123")]
        )
        designer.send(ESCAPE).until("rows · exact")
        designer.send(f"{UP}\r").until("f1 functions")
        times["edited step's exact count"] = designer.send("0").until("    0 │")
    return times


def measure(bench: Bench) -> dict[str, float]:
    times = {}
    with opened(bench, bench.table("orders")) as designer:
        times["first rows"] = designer.until("order_id")
    with opened(bench, job(bench, "max_records = 100000", "waves = { count = 50000 }")) as designer:
        times["exact plan"] = designer.until("10 workbooks · 1,000,000 rows · exact")
        designer.frame(":output.max_records\r\r")
        times["sheet limit changed"] = designer.send("\x1b[200~65536\x1b[201~").until("16 workbooks · 1,000,000")
        designer.frame("\r:waves.count\r\r")
        times["wave count changed"] = designer.send("\x1b[200~1000\x1b[201~").until("The job has 1,000 waves")
        keys = ["\r", ESCAPE, *[DOWN] * 8, ":", *"sheet", ESCAPE, "?", ESCAPE, "2", *[PAGE_DOWN] * 10, "3", DOWN, "1"]
        times["slowest key"] = max(map(designer.frame, keys))
    for name, (output, link) in LARGE_PLANS.items():
        with opened(bench, job(bench, output, link)) as designer:
            designer.until("rows · exact")
            keys = ["3", DOWN, PAGE_DOWN, END, HOME, "w", PAGE_DOWN, END, "w", "1"]
            times[f"slowest key, {name}"] = max(map(designer.frame, keys))
    return times


def run(bench: Bench) -> None:
    runs = [measure(bench) | measure_steps(bench) for _ in range(bench.repeats)]
    goals = {"first rows": 0.1, "exact plan": 1.0, "sheet limit changed": 0.05, "wave count changed": 0.05}
    goals |= {"formula keystroke": 0.05, "edited step's exact count": 1.0}
    rows = []
    for name in runs[0]:
        took, goal = statistics.median(times[name] for times in runs), goals.get(name, 0.016)
        rows.append([name, seconds(took), seconds(goal)])
        bench.goal(took <= goal, f"designer: {name} within {seconds(goal)}")
    with opened(bench, job(bench, "", "")) as designer:
        designer.until("rows · exact")
        cpu, drawn = designer.idle(3)
    rows.append(["CPU time in 3 idle seconds", f"{cpu * 1000:.1f} ms", "under 3 ms"])
    bench.goal(cpu < 0.003 and drawn == 0, "designer: no work when idle")
    bench.report(f"The designer on 1,000,000 rows, at {COLUMNS}x{ROWS}", ["Step", "Time", "Goal"], rows)
