"""What works on local files works on MinIO, Azurite and HDFS, and gives the same bytes."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from typing import Any

from project import BURSTS, NOISE, Project, orders
from servers import Hdfs, Minio, Store, files_in

HADOOP: dict[str, Any] = {"partition_by": ["region"], "layout": "hadoop", "max_records": 10}


def test_large_files(project: Project, store: Store) -> None:
    project.write("in.csv", NOISE)
    for name in ("big.xlsx", "big.csv"):
        expected = project.on_disk(name)
        project.job(store, name)
        project.run()
    assert min(map(len, expected.values())) > 8 << 20
    assert store.files(project.name) == expected
    project.finish(project.start("verify"))


def test_partitions_replace_and_leftovers(project: Project, store: Store) -> None:
    project.job(store, "", **HADOOP)
    project.run()
    assert "already exists" in project.run(code=1)
    project.write("in.csv", orders(60))
    expected = project.on_disk("", **HADOOP)
    project.job(store, "", if_exists="replace", **HADOOP)
    assert "region=N%2FA/part-00002.xlsx" in project.finish(project.start("plan"))
    project.run()
    assert "_SUCCESS" in expected and "region=09%3A30/part-00001.xlsx" in expected
    assert store.files(project.name) == expected


def test_a_stranger_stops_the_run_and_verify_sees_a_change(project: Project, store: Store) -> None:
    project.job(store, max_records=50, if_exists="replace")
    project.run()
    store.put(f"{project.name}/r002.xlsx", b"someone else's")
    assert "r002.xlsx" in project.finish(project.start("verify"), 1)
    assert "would pass for the next" in project.run("--set", "output.max_records=100", code=1)


def test_a_later_file_that_exists_stops_the_whole_run(project: Project, store: Store) -> None:
    store.put(f"{project.name}/r003.xlsx", b"someone else's")
    project.job(store, max_records=10)
    assert "r003.xlsx already exists" in project.run(code=1)
    assert store.files(project.name) == {"r003.xlsx": b"someone else's"}


def test_append_templates_and_rejects(project: Project, store: Store) -> None:
    store.put(f"{project.name}-in/t.xlsx", project.on_disk("t.xlsx")["t.xlsx"])
    (project.folder / "out/t.xlsx").rename(project.folder / "t.xlsx")
    project.write("in.csv", orders(5) + b"1,2,3\n")
    link: dict[str, object] = {"on_error": "reject"}
    project.on_disk("r.xlsx", 3, link, template="t.xlsx", rejects="out/log/bad.csv")
    project.on_disk("r.xlsx", 3, link, rejects="out/log/bad.csv", if_exists="append")
    rejects = f"{store.root}/{project.name}/log/bad.csv"
    project.job(store, "r.xlsx", link=link, template=f"{store.root}/{project.name}-in/t.xlsx", rejects=rejects)
    project.run(code=3)
    project.job(store, "r.xlsx", link=link, rejects=rejects, if_exists="append")
    project.run(code=3)
    project.run("--resume", code=3)
    assert "added these rows" in project.run("--resume", SHEETWAVE_STATE=str(project.folder / "other machine"))
    stored, on_disk = store.files(project.name), files_in(project.folder / "out")
    assert stored.keys() == on_disk.keys()
    assert all(stored[name] == on_disk[name] for name in stored if not name.endswith("-receipts"))


def test_other_months_files_are_no_leftovers(project: Project, store: Store) -> None:
    project.job(store, "sales-{month}.xlsx", max_records=50, if_exists="replace")
    for month, rows in (("05", 100), ("06", 100), ("06", 50)):
        project.write("in.csv", orders(rows))
        state = "state" if isinstance(store, Hdfs) else f"state-{month}-{rows}"
        project.run(f"--set=params.month={month}", SHEETWAVE_STATE=str(project.folder / state))
    assert sorted(store.files(project.name)) == ["sales-05-002.xlsx", "sales-05.xlsx", "sales-06.xlsx"]


def test_a_source_that_is_replaced_during_the_run(project: Project, store: Store) -> None:
    store.put(f"{project.name}/in.csv", orders(10))
    os.mkfifo(project.folder / "pipe")
    project.job(None, "r.xlsx", store.security, {"source": f"{store.root}/{project.name}/in.csv"})
    with (project.folder / "job.toml").open("a") as job:
        job.write("[[link]]\nsource = 'pipe'\n")
    process = project.start()
    with (project.folder / "pipe").open("wb") as pipe:
        store.put(f"{project.name}/in.csv", orders(11))
        pipe.write(orders(1))
    assert "in.csv changed while it was read" in project.finish(process, 1)
    assert not (project.folder / "out").exists()


def test_sources_with_wildcards(project: Project, store: Store) -> None:
    workbook = project.on_disk("in.xlsx")["in.xlsx"]
    files = {
        "a10.csv": b"id,region\n10,x\n",
        "sub/a2.csv": b"no",
        "a2.csv": b"id,region\n2,y\n",
        "b.xlsx": workbook,
    }
    for name, content in files.items():
        store.put(f"{project.name}/{name}", content)
    sources = [f"{store.root}/{project.name}/{pattern}" for pattern in ("a*.csv", "b.xlsx")]
    project.job(None, "all.csv", store.security, {"source": sources})
    project.run()
    lines = (project.folder / "out/all.csv").read_bytes().splitlines()
    assert lines == [b"id,region", b"2,y", b"10,x", *orders(100).splitlines()[1:]]
    project.job(store, "a2.csv", link={"source": sources[0].replace("*", "2")}, if_exists="replace")
    assert "is a source" in project.run(code=1)


def blocked_run(project: Project, store: Store) -> subprocess.Popen[bytes]:
    """A run that has staged a large file and is waiting for more rows."""
    project.job(store, "r{n}.csv", link={"source": "-"}, max_records=80_000)
    process = project.start("run", "--json", *BURSTS)
    assert process.stdin and process.stdout
    process.stdin.write(NOISE)
    process.stdin.flush()
    assert any(b'"staged"' in line for line in process.stdout)
    return process


def test_one_run_at_a_time_and_cancelling(project: Project, store: Store) -> None:
    first = blocked_run(project, store)
    project.job(store, "r{n}.csv")
    assert "another run is writing" in project.run(code=1)
    assert "another run is writing" in project.run(code=1, SHEETWAVE_STATE=str(project.folder / "other machine"))
    first.send_signal(signal.SIGINT)
    first.wait(60)
    project.finish(first, 130)
    assert store.files(project.name) == {}
    assert not isinstance(store, Minio) or store.unfinished_uploads() == 0


def test_a_killed_run_is_cleared_by_the_next(project: Project, store: Store) -> None:
    first = blocked_run(project, store)
    first.kill()
    project.finish(first, -signal.SIGKILL)
    expected = project.on_disk("r{n}.csv")
    project.job(store, "r{n}.csv")
    project.run()
    assert store.files(project.name) == expected
    assert not isinstance(store, Minio) or store.unfinished_uploads() == 0


def test_resuming(project: Project, store: Store) -> None:
    project.write("in.csv", NOISE)
    expected = project.on_disk(max_records=8_000)
    project.job(store, max_records=8_000)
    first = project.start("run", "--json")
    assert first.stdout
    staged = (line for line in first.stdout if b'"staged"' in line)
    assert next(staged)
    # Uploads end in the background, so the run goes on in short steps until the store has a note of one.
    first.send_signal(signal.SIGSTOP)
    while not isinstance(store, Hdfs) and not any(
        b'"run":' in content for content in store.files(project.name).values()
    ):
        first.send_signal(signal.SIGCONT)
        time.sleep(0.005)
        first.send_signal(signal.SIGSTOP)
    first.kill()
    project.finish(first, -signal.SIGKILL)
    assert "cannot resume" in project.run("--resume", "--set", "output.header=false", code=1)
    assert "kept " in project.run("--resume")
    assert store.files(project.name) == expected


def test_shards_at_once_and_retried_late(project: Project, store: Store) -> None:
    project.job(store, "", if_exists="replace", **HADOOP)
    project.run()
    project.write("in.csv", orders(60))
    expected = project.on_disk("", **HADOOP)
    project.job(store, "", if_exists="replace", **HADOOP)
    # Object stores know a job's own files without its ledger, so there each shard is a machine of its own.
    states = [str(project.folder / ("state" if isinstance(store, Hdfs) else f"state{index}")) for index in range(4)]
    shards = [
        project.start("run", f"--shard={index}/4", "--run-id=a", SHEETWAVE_STATE=states[index]) for index in range(4)
    ]
    for shard in shards:
        project.finish(shard)
    for index, state in enumerate(states):
        project.run(f"--shard={index}/4", "--run-id=a", SHEETWAVE_STATE=state)
    assert store.files(project.name) == expected


def test_hdfs_takes_its_name_node_and_user_from_hadoops_settings(project: Project, hdfs: Hdfs) -> None:
    project.job(hdfs)
    path = f"output.path=hdfs:///{project.name}/r.csv"
    assert "HADOOP_CONF_DIR" in project.run("--set", path, code=1)
    assert "ermission denied" in project.run(
        "--set", path, code=1, HADOOP_CONF_DIR=str(hdfs.conf), HADOOP_USER_NAME="guest"
    )
    project.run("--set", path, HADOOP_CONF_DIR=str(hdfs.conf))
    assert hdfs.files(project.name)["r.csv"].splitlines() == orders(100).splitlines()
