"""Stops runs at seeded points with SIGKILL, SIGTERM or a full disk, and checks what they leave.

Usage: faults.py BINARY [--points N] [kill|term|full|sync ...]. Needs Linux and strace; the full
disk is a small tmpfs, so that needs root.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Files = dict[str, bytes]
PAGE = 4096
# The calls that change a file, in the output folder or in the state folder.
CALLS = "write,pwrite64,mkdir,rename,renameat,renameat2,link,linkat,unlink,unlinkat,rmdir,fsync,flock"


@dataclass(frozen=True)
class Scenario:
    name: str
    output: str
    link: str = ""


SCENARIOS = [
    Scenario("replace", 'path = "out/{n}.xlsx"\nmax_records = 40\nif_exists = "replace"'),
    Scenario("each", 'path = "out/{n}.csv"\nmax_records = 40\nif_exists = "replace"\npublish = "each"'),
    Scenario(
        "partitions",
        'path = "out/{n}.csv"\npartition_by = "region"\nlayout = "hadoop"\nif_exists = "replace"',
        'work_area = "reuse"',
    ),
    Scenario("append", 'path = "out/log.csv"\npartition_by = "region"\nif_exists = "append"'),
]


def table(word: str, records: int) -> str:
    rows = [f"{n},{'NSE'[n % 3]},{word} {n} {'x' * 150}\n" for n in range(records)]
    return "id,region,note\n" + "".join(rows) + f"0,N,{word},one field too many\n"


class Site:
    """A job that has been run once, and whose source has changed since."""

    def __init__(self, binary: Path, folder: Path, scenario: Scenario) -> None:
        self.binary, self.folder, self.scenario = binary, folder, scenario
        self.out, self.state = folder / "out", folder / "state"
        link = f'source = "a.csv"\non_error = "reject"\n{scenario.link}'
        (folder / "job.toml").write_text(f"[output]\n{scenario.output}\n[[link]]\n{link}\n")
        (folder / "a.csv").write_text(table("old", 190))
        assert self.run() == 3, self.said
        self.old = self.files()
        shutil.copytree(self.state, folder / "saved")
        (folder / "a.csv").write_text(table("new", 110))
        assert self.run() == 3, self.said
        self.new = self.files()

    def reset(self) -> None:
        for entry in self.out.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        for name, content in self.old.items():
            (self.out / name).parent.mkdir(parents=True, exist_ok=True)
            (self.out / name).write_bytes(content)
        shutil.rmtree(self.state)
        shutil.copytree(self.folder / "saved", self.state)

    def run(self, *flags: str, under: tuple[str, ...] = (), command: str = "run") -> int:
        env = {**os.environ, "SHEETWAVE_STATE": str(self.state)}
        call = [*under, str(self.binary), command, "job.toml", *flags]
        done = subprocess.run(call, cwd=self.folder, env=env, capture_output=True, text=True, timeout=120, check=False)
        self.said = done.stderr + done.stdout
        return done.returncode

    def files(self) -> Files:
        return {str(path.relative_to(self.out)): path.read_bytes() for path in self.out.rglob("*") if path.is_file()}

    def trace(self, *options: str) -> list[str]:
        self.reset()
        log = self.folder / "trace"
        assert self.run(under=("strace", "-f", "-qq", "-o", str(log), *options)) == 3, self.said
        return log.read_text().splitlines()

    def points(self) -> list[tuple[str, int]]:
        """Every call of a run, by its name and its number within its thread, as strace counts."""
        calls = [re.match(r"(\d+) +(\w+)\(", line) for line in self.trace("-e", f"trace={CALLS}")]
        counts = Counter((call[1], call[2]) for call in calls if call)
        return sorted({(name, n + 1) for (_, name), count in counts.items() for n in range(count)})

    def signal_at(self, signal: str, point: tuple[str, int]) -> int:
        inject = f"inject={point[0]}:signal={signal}:when={point[1]}"
        return self.run(under=("strace", "-f", "-qq", "-o", os.devnull, "-e", f"trace={point[0]}", "-e", inject))

    def check(self, code: int, orderly: bool) -> None:
        """Checks what a stopped run left, and then that resuming gives an unbroken run's bytes."""
        left = self.files()
        visible = {name: content for name, content in left.items() if ".sheetwave-" not in name}
        for name, content in visible.items():
            assert content in (self.old.get(name), self.new.get(name)), f"{name} is torn"
        if code == 3:
            assert left == self.new, "a run that succeeded left other files"
        elif "each" not in self.scenario.output:
            if orderly:
                assert left == self.old, f"exit {code} changed {set(left) ^ set(self.old) or 'a file'}"
            elif visible != {name: content for name, content in self.new.items() if ".sheetwave-" not in name}:
                assert set(self.old.values()) <= set(left.values()), "earlier output is lost"
        assert self.run("--resume") == 3, f"resuming failed: {self.said}"
        assert self.files() == self.new, f"resuming left {sorted(self.files())}, or other bytes"
        assert not any(path.is_dir() for path in self.out.rglob(".sheetwave-*")), "a staging folder is left"
        assert self.run(command="verify") == 0, f"verify failed: {self.said}"


def signalled(site: Site, signal: str, count: int, rng: random.Random) -> Counter[int]:
    points, codes = site.points(), Counter[int]()
    rng.shuffle(points)
    for turn in range(count):
        point = points[turn % len(points)]
        site.reset()
        code = site.signal_at(signal, point)
        codes[code] += 1
        try:
            assert code in ((3, -9, 137) if signal == "KILL" else (3, 130, -15)), f"exit {code}: {site.said}"
            site.check(code, orderly=signal == "TERM")
        except AssertionError as error:
            raise SystemExit(f"{site.scenario.name}, SIG{signal} at {point}: {error}") from error
    assert codes[3] < count * 0.75, "most signals missed their run"
    return codes


def full(site: Site, count: int, rng: random.Random) -> Counter[int]:
    """Leaves room for a seeded number of pages, or of files, in the output folder."""
    codes = Counter[int]()
    needed = sum(len(content) // PAGE + 1 for content in site.new.values()) + 3
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", str(site.out)], check=True)

    def few(most: int) -> int:
        return min(rng.randrange(most), rng.randrange(most))

    def resize(pages: int, inodes: int) -> None:
        options = f"remount,nr_blocks={pages},nr_inodes={inodes}"
        subprocess.run(["mount", "-o", options, str(site.out)], check=True)

    try:
        for turn in range(count):
            resize(1000, 1000)
            site.reset()
            disk = os.statvfs(site.out)
            pages, inodes = (few(needed), 500) if turn % 2 else (500, few(18))
            resize(disk.f_blocks - disk.f_bfree + pages, disk.f_files - disk.f_ffree + inodes)
            code = site.run()
            codes[code] += 1
            resize(1000, 1000)
            try:
                assert code == 3 or (code == 1 and "No space left" in site.said), f"exit {code}: {site.said}"
                site.check(code, orderly=True)
            except AssertionError as error:
                raise SystemExit(f"{site.scenario.name}, {pages} pages and {inodes} files free: {error}") from error
    finally:
        subprocess.run(["umount", str(site.out)], check=True)
    assert codes[3] < count * 0.75, "the disk was seldom full"
    return codes


def synced(site: Site) -> Counter[int]:
    """Checks that every file is synced before it is given its name."""
    flushed, published = set[str](), set[str]()
    for line in site.trace("-y", "-e", "trace=fsync,rename,renameat,renameat2"):
        flushed.update(re.findall(r"fsync\(\d+<([^>]+)>", line))
        paths = [str(site.folder / path) for path in re.findall(r'"([^"]+)"', line)]
        name = os.path.relpath(paths[-1], site.out) if paths else ""
        if site.new.get(name):
            assert paths[0] in flushed, f"{site.scenario.name}: {name} is published before it is synced"
            published.add(name)
    assert published == {name for name, content in site.new.items() if content}
    return Counter({3: 1})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--points", type=int, default=200, help="for each kind of fault")
    parser.add_argument("faults", nargs="*", default=["sync", "kill", "term", "full"])
    arguments = parser.parse_intermixed_args()
    rng, count = random.Random(1), arguments.points // len(SCENARIOS)
    faults: dict[str, Callable[[Site], Counter[int]]] = {
        "sync": synced,
        "kill": lambda site: signalled(site, "KILL", count, rng),
        "term": lambda site: signalled(site, "TERM", count, rng),
        "full": lambda site: full(site, count, rng),
    }
    for fault in arguments.faults:
        for scenario in SCENARIOS:
            with tempfile.TemporaryDirectory() as folder:
                codes = faults[fault](Site(arguments.binary.resolve(), Path(folder).resolve(), scenario))
            print(f"{fault:5} {scenario.name:11} runs by exit code: {dict(codes)}", flush=True)


if __name__ == "__main__":
    main()
