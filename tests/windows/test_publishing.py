"""All or nothing, where an open file cannot be replaced."""

import itertools
import shutil
import time

import pytest
from drive import LIKE_A_READER, LIKE_EXCEL, Drive, wait_for

JOB = "[output]\npath = 'out\\a.xlsx'\nif_exists = 'replace'\nmax_records = 1\n[[link]]\nsource = 'a.csv'\n"
WAITING_JOB = "[output]\npath = 'out\\a.csv'\n[[link]]\nsource = '-'\n"


def publish_old_files(drive: Drive) -> dict[str, bytes]:
    """Publishes three files. The next run replaces two of them, and removes the third."""
    drive.write("job.toml", JOB)
    drive.write("a.csv", "n\n1\n2\n3\n")
    drive.run("run", "job.toml")
    drive.write("a.csv", "n\n4\n5\n")
    return drive.files("out")


@pytest.mark.parametrize("manner", [LIKE_EXCEL, LIKE_A_READER], ids=["excel", "reader"])
@pytest.mark.parametrize("name", ["a-002.xlsx", "a-003.xlsx"])
def test_an_open_output_stops_the_run_and_nothing_changes(drive: Drive, name: str, manner: tuple[str, str]) -> None:
    old = publish_old_files(drive)
    with drive.holding(f"out\\{name}", manner):
        assert f"{name} is open in another program" in drive.run("run", "job.toml", code=1)
    assert drive.files("out") == old


def test_a_file_that_is_open_for_a_moment_is_waited_for(drive: Drive) -> None:
    """Virus scanners and indexers open each new file."""
    drive.write(
        "job.toml",
        "[output]\npath = 'a.csv'\nif_exists = 'append'\n[[link]]\nsource = 'inbox/*.csv'\narchive = 'done'\n",
    )
    drive.write("inbox/1.csv", "n\n1\n")
    with drive.holding("inbox\\1.csv", LIKE_A_READER):
        run = drive.start("run", "job.toml")
        wait_for((drive.root / "done").exists)
        time.sleep(0.3)
    printed = run.communicate()[0]
    assert list(drive.files("done")) == ["1.csv"], printed


def test_a_source_that_is_open_in_excel_is_read(drive: Drive) -> None:
    publish_old_files(drive)
    with drive.holding("out\\a.xlsx", LIKE_EXCEL):
        drive.run("convert", "out\\a.xlsx", "b.csv")
    assert drive.read("b.csv") == "n\n1\n"


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_an_inbox_is_appended_once_and_archived(drive: Drive, name: str) -> None:
    link = "source = 'inbox\\**\\*.csv'\nonce = true\narchive = 'Inbox\\done'"
    drive.write("job.toml", f"[output]\npath = 'out\\{name}'\nif_exists = 'append'\n[[link]]\n{link}\n")
    drive.write("inbox/1.csv", "n\n1\n")
    drive.write("inbox/2.csv", "n\n2\n")
    with drive.holding("inbox\\2.csv", LIKE_EXCEL):
        drive.run("run", "job.toml")
    assert sorted(drive.files("inbox")) == ["2.csv", "done/1.csv"]
    drive.run("run", "job.toml")
    drive.run("run", "job.toml")
    assert sorted(drive.files("inbox")) == ["done/1.csv", "done/2.csv"]
    drive.run("convert", f"out\\{name}", "all.csv")
    assert drive.read("all.csv") == "n\n1\n2\n"


def test_a_crash_at_each_change_to_a_file_is_resumed(drive: Drive) -> None:
    old = publish_old_files(drive)
    drive.run("run", "job.toml")
    new = drive.files("out")
    for point in itertools.count(1):
        shutil.rmtree(drive.root / "out")
        publish_old_files(drive)
        crashing = drive.start("run", "job.toml", SHEETWAVE_CRASH_AT=str(point))
        crashing.communicate()
        if crashing.returncode == 0:
            break
        assert crashing.returncode == 137
        for name, content in drive.files("out").items():
            assert name.startswith(".") or content in (old.get(name), new.get(name)), (point, name)
        drive.run("run", "job.toml", "--resume")
        assert drive.files("out") == new, point
    assert point > 10


def test_a_killed_run_is_resumed(drive: Drive) -> None:
    drive.write("a.csv", "n\n" + "".join(f"{number}\n" for number in range(400_000)))
    drive.write("job.toml", JOB.replace("max_records = 1", "max_records = 10_000\npublish = 'each'"))
    run = drive.start("run", "job.toml")
    wait_for((drive.root / "out/a.xlsx").exists)
    run.kill()
    run.communicate()
    wait_for(lambda: drive.runs()[0]["outcome"] != "running")
    assert drive.runs()[0]["outcome"] == "crashed"
    drive.run("run", "job.toml", "--resume")
    drive.run("run", "job.toml", "--set", "output.path=unbroken\\a.xlsx")
    assert len(drive.files("out")) == 40
    assert drive.files("out") == drive.files("unbroken")


def test_a_second_run_is_refused_and_the_monitor_cancels_the_first(drive: Drive) -> None:
    drive.write("job.toml", WAITING_JOB)
    drive.write("a.csv", "n\n1\n")
    first = drive.start("run", "job.toml")
    try:
        assert first.stdin
        first.stdin.write("n\n" + "1234567890\n" * 400_000)
        first.stdin.flush()
        wait_for(lambda: any((drive.root / "out").glob(".sheetwave-*/run")))
        assert "another run is writing" in drive.run("run", "job.toml", "--set", "link.1.source=a.csv", code=1)
        (running,) = [run for run in drive.runs() if run["outcome"] == "running"]
        drive.run("monitor", "--cancel", str(running["id"]))
        assert first.wait(timeout=60) == 130
    finally:
        first.kill()
    assert not (drive.root / "out").exists()
