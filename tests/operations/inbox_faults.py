"""Kills runs that load an inbox into a workbook at seeded system calls, and checks that a rerun loads each file once.

Usage: inbox_faults.py BINARY [POINTS]. Needs Linux and strace.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

from faults import CALLS

JOB = """[output]
path = "out/log.xlsx"
if_exists = "append"
[[link]]
source = "in/*.csv"
once = true
archive = "in/done"
"""
# The last has the content of the first.
FILES = {"a.csv": range(3), "b.csv": range(3, 9), "c.csv": range(9, 12), "d.csv": range(3)}


def run(folder: Path, *under: str) -> int:
    env = {**os.environ, "SHEETWAVE_STATE": str(folder / "state")}
    command = [*under, str(Path(sys.argv[1]).resolve()), "run", "job.toml", "--quiet"]
    return subprocess.run(command, cwd=folder, env=env, check=False).returncode


def deliver(folder: Path, *names: str) -> None:
    for name in names:
        path = folder / "in" / name
        path.write_text("".join(f"{value}\n" for value in ["id", *FILES[name]]))
        os.utime(path, (0, 0))


def ids(folder: Path) -> list[int]:
    with zipfile.ZipFile(folder / "out/log.xlsx") as book:
        return [int(value) for value in re.findall(rb"<v>(\d+)</v>", book.read("xl/worksheets/sheet1.xml"))]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        start, folder, log = Path(scratch, "start"), Path(scratch, "work"), Path(scratch, "trace")
        (start / "in").mkdir(parents=True)
        (start / "job.toml").write_text(JOB)
        deliver(start, "a.csv")
        assert run(start) == 0
        deliver(start, "b.csv", "c.csv", "d.csv")

        shutil.copytree(start, folder)
        assert run(folder, "strace", "-f", "-qq", "-o", str(log), "-e", f"trace={CALLS}") == 0
        # strace numbers the calls of each name within each thread.
        counts = Counter(re.findall(r"^(\d+) +(\w+)\(", log.read_text(), re.MULTILINE))
        points = sorted({(name, n + 1) for (_, name), count in counts.items() for n in range(count)})
        rng, codes = random.Random(1), Counter[int]()
        rng.shuffle(points)

        def kill_at(point: tuple[str, int]) -> int:
            name, number = point
            inject = f"inject={name}:signal=KILL:when={number}"
            code = run(folder, "strace", "-f", "-qq", "-o", os.devnull, "-e", f"trace={name}", "-e", inject)
            assert ids(folder) in (list(range(3)), list(range(12))), f"half a load at {point}"
            return code

        for turn in range(int(sys.argv[2]) if len(sys.argv) > 2 else 200):
            shutil.rmtree(folder)
            shutil.copytree(start, folder)
            point = points[turn % len(points)]
            codes[kill_at(point)] += 1
            # Once every point has had its turn, the run that recovers is killed too.
            if turn >= len(points):
                kill_at(rng.choice(points))
            assert run(folder) == 0, point
            assert ids(folder) == list(range(12)), point
            assert sorted(path.name for path in (folder / "in").rglob("*.csv")) == list(FILES), point
            assert not list((folder / "in").glob("*.csv")), point
            assert not [path for path in (folder / "out").iterdir() if path.is_dir()], point
        assert codes[0] < codes.total() / 4, "most signals missed their run"
        print(f"kill  inbox       {len(points)} calls; runs by exit code: {dict(codes)}")


if __name__ == "__main__":
    main()
