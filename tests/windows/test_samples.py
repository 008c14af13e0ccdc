"""The sample jobs give the same files on Windows as on Linux."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from drive import Drive

SAMPLES = Path(__file__).resolve().parents[2] / "sample-jobs"


@pytest.mark.parametrize("job", sorted(job.name for job in SAMPLES.glob("*.toml")))
def test_a_sample_job_writes_the_bytes_that_it_does_on_linux(drive: Drive, job: str) -> None:
    for system in ["linux", "windows"]:
        shutil.copytree(SAMPLES, drive.root / system, ignore=shutil.ignore_patterns("out"))
    options = ["--today", "2027-01-31"]
    if "returns.csv.gz" in (SAMPLES / job).read_text() and job != "month-end.toml":
        options += ["--set", "link.1.limit=999", "--set", "link.2.limit=999"]
    environment = os.environ | {"SHEETWAVE_STATE": str(drive.root / "state")}
    # The second run replaces what the first wrote.
    for _ in range(2):
        command = [os.environ["LINUX_PROGRAM"], "run", f"linux/{job}", *options]
        code = subprocess.run(command, cwd=drive.root, env=environment, check=False).returncode
        assert code in (0, 3)
        drive.run("run", f"windows\\{job}", *options, code=code)
    drive.run("verify", f"windows\\{job}")
    windows, linux = drive.files("windows"), drive.files("linux")
    assert windows.keys() == linux.keys()
    assert [name for name in windows if windows[name] != linux[name]] == []
