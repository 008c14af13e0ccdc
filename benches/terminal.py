"""The designer in a terminal that a benchmark types into."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyte
from harness import Bench

COLUMNS, ROWS = 120, 36
UP, DOWN, PAGE_DOWN, END, HOME, ESCAPE = "\x1b[A", "\x1b[B", "\x1b[6~", "\x1b[F", "\x1b[H", "\x1b"
# Every frame ends by hiding or showing the cursor.
FRAME_END = b"\x1b[?25"


class Designer:
    """The designer in a terminal of its own."""

    def __init__(self, bench: Bench, path: Path) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        variables = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "SHEETWAVE_CONFIG": str(bench.cache / "none")}
        self.since = time.perf_counter()
        self.process = subprocess.Popen(
            [bench.binary, path.name],
            cwd=path.parent,
            env=bench.environment | variables,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)

    def send(self, keys: str) -> "Designer":
        self.since = time.perf_counter()
        os.write(self.master, keys.encode())
        return self

    def output(self, patience: float) -> list[tuple[float, bytes]]:
        """What comes until there is a pause, each piece with its time since the last key."""
        pieces: list[tuple[float, bytes]] = []
        while select.select([self.master], [], [], 0.03 if pieces else patience)[0]:
            pieces.append((time.perf_counter() - self.since, os.read(self.master, 1 << 16)))
            if b"\x1b[c" in pieces[-1][1]:
                os.write(self.master, b"\x1b]10;rgb:ffff/ffff/ffff\x07\x1b]11;rgb:0000/0000/0000\x07\x1b[?62c")
        return pieces

    def until(self, words: str) -> float:
        """The time at which the screen came to say `words`."""
        found = None
        while found is None:
            pieces = self.output(60)
            if not pieces:
                raise SystemExit(f"the designer never said {words!r}:\n" + "\n".join(self.screen.display))
            for arrived, piece in pieces:
                self.stream.feed(piece)
                if found is None and any(words in line for line in self.screen.display):
                    found = arrived
        return found

    def frame(self, key: str) -> float:
        """The time from a key to the end of the next frame."""
        pieces = self.send(key).output(60)
        self.stream.feed(b"".join(piece for _, piece in pieces))
        return next(arrived for arrived, piece in pieces if FRAME_END in piece)

    def memory(self) -> float:
        """Its peak so far, in MiB."""
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) / 1024

    def idle(self, duration: float) -> tuple[float, int]:
        """The CPU time used and the bytes drawn while nothing happens."""

        def used() -> float:
            threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
            return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

        self.output(1.5)
        before = used()
        drawn = sum(len(piece) for _, piece in self.output(duration))
        return max(used() - before, 0), drawn


@contextmanager
def opened(bench: Bench, path: Path) -> Iterator[Designer]:
    designer = Designer(bench, path)
    try:
        yield designer
    finally:
        designer.process.kill()
        designer.process.wait()
        os.close(designer.master)
