"""Running Windows programs in a scratch folder."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PROGRAMS = Path(os.environ["WINDOWS_PROGRAMS"])
SHEETWAVE = ["wine", str(PROGRAMS / "sheetwave.exe")]

# The access and the sharing with which programs open a file.
LIKE_EXCEL = ("0xC0000000", "1")
LIKE_A_READER = ("0x80000000", "3")


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited two minutes"
        time.sleep(0.05)


class Drive:
    def __init__(self, root: Path, own: dict[str, str]) -> None:
        """Programs start in `root`, and have the variables `own` too."""
        self.root = root
        self.own = own

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def read(self, path: str) -> str:
        return (self.root / path).read_text()

    def files(self, folder: str) -> dict[str, bytes]:
        """Every file below a folder, hidden ones too."""
        top = self.root / folder
        return {str(file.relative_to(top)): file.read_bytes() for file in top.rglob("*") if file.is_file()}

    def start(self, *words: str, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*SHEETWAVE, *words],
            cwd=self.root,
            env=os.environ | self.own | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *words: str, code: int = 0) -> str:
        process = self.start(*words)
        printed = process.communicate(timeout=600)[0]
        assert process.returncode == code, printed
        return printed

    def runs(self) -> Any:
        return json.loads(self.run("monitor", "--json"))["runs"]

    @contextmanager
    def holding(self, path: str, manner: tuple[str, str]) -> Iterator[None]:
        command = ["wine", str(PROGRAMS / "hold.exe"), path, *manner]
        with subprocess.Popen(command, cwd=self.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            assert holder.stdout and holder.stdout.readline().strip() == b"held"
            yield
