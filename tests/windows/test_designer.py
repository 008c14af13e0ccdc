"""The designer, with its keys coming through Wine's console. A second terminal shows what it draws."""

import os
import subprocess
import time
from collections.abc import Iterator

import openpyxl
import pytest
from drive import PROGRAMS, Drive, wait_for


class Designer:
    def __init__(self, drive: Drive) -> None:
        self.drive = drive
        self.home = drive.root.parent

    def tmux(self, *words: str) -> str:
        command = ["tmux", "-u", "-S", str(self.home / "tmux"), *words]
        return subprocess.check_output(command, cwd=self.drive.root, env=os.environ | self.drive.own, text=True)

    def open(self, path: str) -> None:
        # With a theme chosen, the terminal is not asked for its colours.
        (self.home / "config").mkdir()
        (self.home / "config/designer.toml").write_text('theme = "dark"\n')
        drawn = self.home / "drawn"
        drawn.touch()
        size = ["-x", "100", "-y", "30"]
        self.tmux("new", "-d", "-s", "screen", *size, "tail", "-c", "+1", "-f", str(drawn))
        program = ["wine", str(PROGRAMS / "record.exe"), f"Z:{drawn}", f"sheetwave.exe {path}"]
        self.tmux("new", "-d", "-s", "keys", *size, *program)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", "-t", "keys", key)
            # Keys that come together are taken for a paste.
            time.sleep(0.3)

    def shows(self, words: str) -> None:
        try:
            wait_for(lambda: words in self.tmux("capture-pane", "-p", "-t", "screen"))
        finally:
            print(self.tmux("capture-pane", "-p", "-t", "screen"))


@pytest.fixture
def designer(drive: Drive) -> Iterator[Designer]:
    designer = Designer(drive)
    yield designer
    designer.tmux("kill-server")


def test_a_job_is_edited_saved_and_run(drive: Drive, designer: Designer) -> None:
    drive.write("data/a.csv", "region,amount\r\nNorth,1\r\n")
    drive.write("data/b.csv", "region,amount\r\nSouth,2\r\nEast,3\r\n")
    drive.write("job.toml", "[output]\r\npath = 'out\\a.xlsx'\r\n[[link]]\r\nsource = 'data\\a.csv'\r\n")
    designer.open("D:\\job.toml")
    designer.shows("1 workbook · 1 row ·")
    designer.press("Enter", "Enter")
    designer.shows("Also a wildcard")
    designer.press("D", ":", "\\", "d", "a", "t", "a", "\\", "b", ".", "c", "s", "v", "Enter")
    designer.shows("1 workbook · 2 rows ·")
    designer.press("C-s")
    wait_for(lambda: "b.csv" in drive.read("job.toml"))
    assert (drive.root / "job.toml").read_bytes().count(b"\r\n") == 4
    designer.press("r")
    designer.shows("Writes 2 rows to 1 workbook")
    designer.press("Enter")
    designer.shows("see out")
    assert openpyxl.load_workbook(drive.root / "out/a.xlsx").worksheets[0]["A3"].value == "East"
    designer.press("q")
    wait_for(lambda: "keys" not in designer.tmux("list-sessions"))
