"""What the benchmark suites share: tables, timed processes, and a report.

A suite is a module in suites/ with a function `run(bench: Bench) -> None`.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
TABLE_ROWS = {"orders": 1_000_000, "sensors": 150_000, "tickets": 250_000}
TOO_SLOW_TO_REPEAT = 9.0

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    """Wall and CPU time in seconds, and peak memory in MiB."""

    wall: float
    cpu: float
    memory: float


@dataclass
class Bench:
    """One benchmark run. `cache` keeps inputs between runs; `out` is emptied before each process."""

    binary: Path
    cache: Path
    repeats: int
    missed: list[str] = field(default_factory=list)

    @property
    def out(self) -> Path:
        return self.cache / "out"

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "SHEETWAVE_STATE": str(self.cache / "state")}

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """The input called `name`, a file or a folder, which `make` writes the first time."""
        path = self.cache / name
        if not path.exists():
            partial = path.with_name(f"partial-{name}")
            shutil.rmtree(partial, ignore_errors=True)
            make(partial)
            partial.rename(path)
        return path

    def table(self, shape: str, rows: int | None = None) -> Path:
        """One of the tables of tables.py, as CSV."""
        count = str(rows or TABLE_ROWS[shape])
        return self.cached(
            f"{shape}-{count}.csv",
            lambda path: subprocess.run([sys.executable, HERE / "tables.py", shape, count, path], check=True),
        )

    def job(self, name: str, text: str) -> Path:
        """A job file in the cache, so that `out/...` in it is `self.out`."""
        path = self.cache / f"{name}.toml"
        path.write_text(text)
        return path

    def sheetwave(self, *arguments: str | Path) -> Command:
        return [self.binary, *arguments]

    def peer(self, name: str, source: Path, target: Path) -> Command:
        return [sys.executable, HERE / "peers.py", name, source, target]

    def once(self, command: Command, *, clear: bool = True, codes: Sequence[int] = (0,)) -> Timing:
        """Time a whole process."""
        if clear:
            shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir(exist_ok=True)
        os.sync()
        # A child of this process would start with this process's peak memory; one of `time` does not.
        with tempfile.NamedTemporaryFile("r") as usage:
            timed: Command = ["time", "--quiet", "--format=%U %S %M", f"--output={usage.name}", *command]
            started = time.perf_counter()
            done = subprocess.run(
                timed, check=False, env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
            wall = time.perf_counter() - started
            if done.returncode not in codes:
                raise SystemExit(f"{command} failed:\n{done.stderr.decode()}")
            user, system, kibibytes = map(float, usage.read().split())
        return Timing(wall, user + system, kibibytes / 1024)

    def race(
        self,
        commands: Mapping[str, Command],
        *,
        repeats: int | None = None,
        after: Callable[[str], object] = lambda name: None,
    ) -> dict[str, Timing]:
        """Run the commands in turn, several times over, and give each one's medians.

        A slow command runs once, unless `repeats` is given.
        `after` is called with a command's name while its output is still there.
        """
        runs: dict[str, list[Timing]] = {name: [] for name in commands}
        for _ in range(repeats or self.repeats):
            for name, command in commands.items():
                if repeats or not runs[name] or runs[name][0].wall < TOO_SLOW_TO_REPEAT:
                    runs[name].append(self.once(command))
                    after(name)
        return {name: median(timings) for name, timings in runs.items()}

    def time(self, command: Command, *, repeats: int | None = None) -> Timing:
        return self.race({"": command}, repeats=repeats)[""]

    def output_size(self) -> int:
        return sum(path.stat().st_size for path in self.out.rglob("*") if path.is_file())

    def report(self, title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Print a table in Markdown."""
        lines = [header, ["---"] * len(header), *rows]
        print(f"\n### {title}\n", *("| " + " | ".join(map(str, line)) + " |" for line in lines), sep="\n", flush=True)

    def goal(self, is_met: bool, goal: str) -> None:
        """Note a goal that is missed; the run lists them at its end."""
        if not is_met:
            self.missed.append(goal)


def median(timings: Sequence[Timing]) -> Timing:
    return Timing(*(statistics.median(values) for values in zip(*((t.wall, t.cpu, t.memory) for t in timings))))


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 0.2 else f"{value:.2f} s"
