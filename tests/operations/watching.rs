//! `watch`, alerts, and commands that take several jobs.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::{each, sandbox};

/// A process that is killed when it is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn watch(sandbox: &Sandbox) -> Running {
    let mut command = sandbox.command(&["watch", "job.toml", "--settle", "0.2"]);
    Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(30), "it never came to hold");
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn monitor(sandbox: &Sandbox) -> Value {
    sandbox.run(&["monitor", "--json"]).ok().json()
}

fn text(sandbox: &Sandbox, path: &str) -> String {
    std::fs::read_to_string(sandbox.path(path)).unwrap_or_default()
}

#[test]
fn a_watcher_runs_at_each_change_and_goes_on_after_a_failure() {
    let sandbox = sandbox("path = 'out.csv'\nif_exists = 'replace'", "source = 'a.csv'", 1);
    let watcher = watch(&sandbox);
    eventually(|| text(&sandbox, "out.csv").contains("item 1"));
    assert_eq!(each(&monitor(&sandbox)["watching"], "pid"), json!([watcher.0.id()]));
    sandbox.write("a.csv", "id,note\n1,a\n2,too,many\n");
    eventually(|| monitor(&sandbox)["alerts"][0]["problem"] == "failed");
    sandbox.write("a.csv", "id\n3\n");
    eventually(|| monitor(&sandbox)["alerts"] == json!([]));
    assert_eq!(text(&sandbox, "out.csv"), "id\n3\n");
    assert_eq!(each(&monitor(&sandbox)["runs"], "outcome"), json!(["done", "failed", "done"]));
    drop(watcher);
    assert_eq!(monitor(&sandbox)["watching"], json!([]));
}

#[test]
fn two_watchers_load_each_file_once() {
    let sandbox =
        sandbox("path = 'out.csv'\nif_exists = 'append'", "source = 'in/*.csv'\narchive = 'in/done'", 0);
    sandbox.write("in/0.csv", "id\n0\n");
    let _watchers = [watch(&sandbox), watch(&sandbox)];
    for id in 1..4 {
        eventually(|| sandbox.files("in/done").len() == id);
        sandbox.write(&format!("in/{id}.csv"), format!("id\n{id}\n"));
    }
    eventually(|| sandbox.files("in/done").len() == 4);
    assert_eq!(text(&sandbox, "out.csv"), "id\n0\n1\n2\n3\n");
    assert!(monitor(&sandbox)["runs"].as_array().unwrap().iter().all(|run| run["outcome"] != "failed"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_watcher_waits_for_a_writer_that_has_paused() {
    use std::io::Write;

    let sandbox = sandbox("path = 'out.csv'\nif_exists = 'append'", "source = 'in/*.csv'\nonce = true", 0);
    sandbox.write("in/a.csv", "id\n1\n");
    let mut slow = std::fs::File::create(sandbox.path("in/b.csv")).unwrap();
    slow.write_all(b"id\n2\n").unwrap();
    let _watcher = watch(&sandbox);
    eventually(|| text(&sandbox, "out.csv") == "id\n1\n");
    slow.write_all(b"3\n").unwrap();
    drop(slow);
    eventually(|| text(&sandbox, "out.csv") == "id\n1\n2\n3\n");
}

#[test]
fn a_pipe_cannot_be_watched() {
    sandbox("path = 'out.csv'", "source = '-'", 0).run(&["watch", "job.toml"]).exits(2, &["cannot watch"]);
}

#[test]
fn the_check_names_jobs_whose_last_run_went_wrong_whatever_their_params() {
    let sandbox = sandbox("path = 'out-{day}.csv'", "source = 'a.csv'\non_error = 'reject'", 1);
    let problems = |code| {
        each(&sandbox.run(&["monitor", "--check", "--json"]).exits(code, &[]).json()["alerts"], "problem")
    };
    let run = |day: u32, code| {
        sandbox.run(&["run", "job.toml", &format!("--set=params.day={day}")]).exits(code, &[])
    };
    sandbox.run(&["convert", "none.csv", "none.xlsx"]).exits(1, &[]);
    run(1, 0);
    assert_eq!(sandbox.run(&["monitor", "--check"]).ok().stdout, "");
    run(1, 1);
    assert!(
        sandbox
            .run(&["monitor", "--check"])
            .exits(1, &[])
            .stdout
            .contains("job.toml failed: out-1.csv already exists")
    );
    assert!(sandbox.run(&["monitor"]).ok().stdout.lines().next().unwrap().contains("failed"));
    run(2, 0);
    assert_eq!(problems(0), json!([]));
    let mut waiting = sandbox.command(&["run", "job.toml", "--set=params.day=3", "--set=link.source=-"]);
    let waiting = Running(waiting.stdin(Stdio::piped()).spawn().unwrap());
    eventually(|| monitor(&sandbox)["runs"][0]["outcome"] == "running");
    drop(waiting);
    assert_eq!(problems(1), json!(["crashed"]));
    sandbox.write("a.csv", "id,note\n1,a\n2,too,many\n");
    run(4, 3);
    assert_eq!(problems(1), json!(["rejected"]));
}

#[test]
fn a_job_is_late_until_it_succeeds_or_expects_nothing() {
    let sandbox = sandbox("path = 'out-{day}.csv'", "source = 'a.csv'", 1);
    let job = sandbox.read("job.toml");
    let expecting = |time: &str| sandbox.write("job.toml", format!("expect_every = '{time}'\n{job}"));
    let check = || sandbox.run(&["monitor", "--check"]);
    expecting("1d");
    sandbox.run(&["run", "job.toml", "--set=params.day=1"]).ok();
    check().ok();
    expecting("1s");
    eventually(|| check().stdout.contains("job.toml is late: it last succeeded"));
    check().exits(1, &[]);
    sandbox.write("job.toml", &job);
    check().ok();
    expecting("daily");
    sandbox.run(&["plan", "job.toml", "--set=params.day=1"]).exits(2, &["expect_every cannot be \"daily\""]);
}

#[test]
fn with_several_jobs_a_value_goes_to_those_that_have_its_key() {
    let sandbox = sandbox("path = 'a-{day}.csv'", "source = 'a.csv'", 3);
    sandbox.write("other.toml", "[output]\npath = 'b.csv'\n[[link]]\nname = 'b'\nsource = 'a.csv'");
    let both = |command: &str, more: &str| {
        sandbox.run(&[command, "job.toml", "other.toml", "--set=params.day=1", "--set=link.b.limit=1", more])
    };
    let plans = both("plan", "--json").ok().stdout;
    let plans: Value = plans.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(each(&plans, "job"), json!(["job", "other"]));
    both("run", "--set=params.dya=1").exits(2, &["no such param"]);
    both("run", "--set=output.header=false").ok();
    assert_eq!(["a-1.csv", "b.csv"].map(|file| sandbox.read(file).lines().count()), [3, 1]);
}

#[test]
fn every_run_lists_its_inputs() {
    let sandbox = sandbox("path = 'out.xlsx'", "source = ['a.csv', 'b.xlsx']", 2);
    sandbox.write("b.csv", "id,item\n7,seven\n");
    sandbox.run(&["convert", "b.csv", "b.xlsx"]).ok();
    let done = sandbox.run(&["run", "job.toml", "--json"]).ok().json();
    let expected = [("a.csv", 2), ("b.xlsx", 1)].map(|(path, rows)| {
        let bytes = sandbox.bytes(path);
        let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&bytes));
        json!({ "path": path, "link": "a", "size": bytes.len(), "hash": hash, "rows": rows })
    });
    assert_eq!(done["inputs"], json!(expected));
    let id = done["run"].to_string();
    assert_eq!(sandbox.run(&["monitor", &id, "--json"]).ok().json()["inputs"], done["inputs"]);
    assert!(sandbox.run(&["monitor", &id]).ok().stdout.contains("read a.csv: 26 B, 2 rows; hash "));
}
