"""What an inbox adds to a run, and what an idle watcher costs."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import Bench, median, seconds

APPENDING = '[output]\npath = "out/log.xlsx"\nif_exists = "append"\n[[link]]\n'
IDLE_SECONDS = 20


def run(bench: Bench) -> None:
    one_file(bench)
    many_files(bench)


def one_file(bench: Bench) -> None:
    source = bench.table("orders")
    os.utime(source, (0, 0))
    text = f'{APPENDING}source = "{source.name}"\n'
    jobs = {
        "written afresh": bench.job("afresh", text.replace("append", "replace")),
        "appended": bench.job("appended", text),
        "from an inbox": bench.job("once", text + "once = true\n"),
    }
    times = bench.race({name: bench.sheetwave("run", job) for name, job in jobs.items()})
    rows = [[name, seconds(timing.wall), f"{timing.memory:.0f} MiB"] for name, timing in times.items()]
    bench.report("1,000,000 rows to a new workbook", ["The rows are", "Time", "Memory"], rows)
    bench.goal(times["from an inbox"].wall < 1.1 * times["written afresh"].wall, "an inbox costing under 10%")


def fill(folder: Path, count: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number in range(count):
        path = folder / f"{number}.csv"
        path.write_text("id,amount\n" + "".join(f"{number},{row}\n" for row in range(100)))
        os.utime(path, (0, 0))


def idle_share(bench: Bench, job: Path) -> float:
    """The share of one core that a watcher takes once it has made its first run. Needs Linux."""
    with subprocess.Popen(bench.sheetwave("watch", job, "--json"), env=bench.environment, stdout=subprocess.PIPE) as it:
        next(line for line in it.stdout or [] if b'"done"' in line)
        nanoseconds = Path(f"/proc/{it.pid}/schedstat")
        before = int(nanoseconds.read_text().split()[0])
        time.sleep(IDLE_SECONDS)
        used = int(nanoseconds.read_text().split()[0]) - before
        it.send_signal(signal.SIGTERM)
    return used / 1e9 / IDLE_SECONDS


def many_files(bench: Bench) -> None:
    job = bench.job("many", APPENDING + 'source = "inbox/*.csv"\nonce = true\n')
    rows = []
    for count in (10, 5_000):
        fill(job.parent / "inbox", count)
        loading = bench.time(bench.sheetwave("run", job))
        bench.once(bench.sheetwave("run", job))
        again = median([bench.once(bench.sheetwave("run", job), clear=False) for _ in range(bench.repeats)])
        share = idle_share(bench, job)
        rows.append([f"{count:,}", seconds(loading.wall), seconds(again.wall), f"{share:.2%}"])
        bench.goal(share < 0.01, f"an idle watcher of {count:,} files under 1% of a core")
    bench.report("An inbox of files of 100 rows", ["Files", "All new", "None new", "An idle watcher's CPU"], rows)
