//! Run records, as `monitor` and `verify` show them.

use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::{Outcome, Sandbox};
use crate::{each, sandbox, table};

const BOOKS: &str = "path = \"out/{n}.xlsx\"\nmax_records = 4\nif_exists = \"replace\"";
const FILE: &str = "source = \"a.csv\"";

/// Waits for something that another process does.
#[track_caller]
pub fn until(mut happened: impl FnMut() -> bool) {
    let waited = (0..1200).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        happened()
    });
    assert!(waited, "it never happened");
}

fn runs(sandbox: &Sandbox) -> Value {
    sandbox.run(&["monitor", "--json"]).ok().json()["runs"].take()
}

/// A run that has written 20 rows and waits for more.
pub fn waiting() -> (Sandbox, Child) {
    let sandbox = sandbox(BOOKS, "source = \"-\"\nfetch = { as = \"burst\", unit = 10 }", 0);
    let mut run =
        sandbox.command(&["run", "job.toml"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    run.stdin.as_mut().unwrap().write_all(table(20).as_bytes()).unwrap();
    until(|| runs(&sandbox)[0]["written"] == 20);
    (sandbox, run)
}

#[test]
fn every_run_is_recorded_with_its_outcome_counts_and_files() {
    let sandbox = sandbox(BOOKS, "source = \"a.csv\"\non_error = \"reject\"", 0);
    assert_eq!(runs(&sandbox), json!([]));
    sandbox.write("a.csv", table(6) + "7,x,too many\n");
    sandbox.run(&["plan", "job.toml"]);
    sandbox.run(&["run", "job.toml"]).exits(3, &[]);
    sandbox.run(&["run", "job.toml", "--set", "link.source=gone.csv"]).exits(1, &[]);
    let runs = runs(&sandbox);
    assert_eq!(each(&runs, "outcome"), json!(["failed", "done"]));
    assert!(runs[0]["error"]["message"].as_str().unwrap().contains("gone.csv"));
    assert_eq!(
        ["version", "read", "written", "rejected", "file_count"].map(|field| runs[1][field].clone()),
        [1, 7, 6, 1, 2]
    );

    let first = sandbox.run(&["monitor", "1", "--json"]).ok().json();
    assert_eq!(
        first["files"][1]["hash"],
        format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&sandbox.bytes("out/002.xlsx")))
    );
    assert_eq!(
        (&first["files"][1]["sheets"][0]["records"], &first["rejects"][0]["row"]),
        (&json!(2), &json!(8))
    );
    let listing = sandbox.run(&["monitor"]).ok().stdout;
    assert!(listing.contains("failed") && listing.contains("job"), "{listing}");
}

#[test]
fn a_run_is_watched_and_cancelled_from_another_process() {
    let (sandbox, mut run) = waiting();
    assert_eq!(runs(&sandbox)[0]["outcome"], "running");
    let _still_open = run.stdin.take();
    sandbox.run(&["monitor", "--cancel", "1"]).ok();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!((runs(&sandbox)[0]["outcome"].take(), sandbox.files("out")), (json!("cancelled"), vec![]));
    sandbox.run(&["monitor", "--cancel", "1"]).exits(1, &["not running"]);
    sandbox.run(&["monitor", "--cancel", "9"]).exits(2, &["no run 9"]);
}

#[test]
fn a_run_whose_process_died_shows_as_crashed_with_its_last_counts() {
    let (sandbox, mut run) = waiting();
    run.kill().unwrap();
    run.wait().unwrap();
    let run = runs(&sandbox)[0].take();
    assert_eq!((&run["outcome"], &run["written"]), (&json!("crashed"), &json!(20)));
    sandbox.run(&["monitor", "--resume", "1"]).exits(1, &["needs its pipe"]);
}

#[test]
fn a_job_with_a_mistake_and_a_conversion_are_recorded_too() {
    let sandbox = sandbox(BOOKS, "source = \"postgres://app:hunter2@db/shop\"\nquery = \"select 1\"", 1);
    sandbox.run(&["run", "job.toml"]).exits(2, &[]);
    sandbox.run(&["convert", "a.csv", "out/b.xlsx"]).ok();
    let listing = sandbox.run(&["monitor"]).ok().stdout;
    assert!(listing.contains("cannot hold a password") && listing.contains("convert to b.xlsx"), "{listing}");
    assert!(
        !String::from_utf8_lossy(&fs::read(sandbox.state().join("runs/runs-1.sqlite")).unwrap())
            .contains("hunter2")
    );
    sandbox.run(&["monitor", "--resume", "1"]).exits(1, &["cannot resume"]);
}

#[test]
fn processes_share_the_records() {
    let sandbox = sandbox("path = \"out/{part}.csv\"", FILE, 3);
    let start = |part| {
        sandbox
            .command(&["run", "job.toml", "--set", &format!("params.part={part}")])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    (0..8).map(start).collect::<Vec<_>>().iter_mut().for_each(|run| assert!(run.wait().unwrap().success()));
    assert_eq!(each(&runs(&sandbox), "outcome"), json!(vec!["done"; 8]));
    sandbox.run(&["verify", "job.toml", "--set", "params.part=3"]).ok();
    sandbox.run(&["verify", "job.toml", "--set", "params.part=9"]).exits(1, &["no successful run", "part=3"]);
}

#[test]
fn verify_finds_missing_changed_and_recounted_files() {
    let sandbox = sandbox(BOOKS, FILE, 14);
    sandbox.run(&["verify", "job.toml"]).exits(1, &["no successful run"]);
    sandbox.run(&["run", "job.toml"]).ok();
    assert!(sandbox.run(&["verify", "job.toml"]).ok().stdout.contains("14 records"));
    sandbox.write("out/002.xlsx", sandbox.bytes("out/001.xlsx"));
    fs::rename(sandbox.path("out/004.xlsx"), sandbox.path("out/003.xlsx")).unwrap();
    let found = sandbox.run(&["verify", "job.toml", "--json"]).exits(1, &[]).json();
    assert_eq!(each(&found["files"], "state"), json!(["intact", "changed", "changed", "missing"]));
    assert_eq!(found["files"][1]["message"], "it has changed, though the rows still add up");
    assert_eq!(found["files"][2]["message"], "it has changed: sheet \"Sheet1\" has 2 records, not 4");
}

#[test]
fn verify_counts_the_rows_of_every_format() {
    let sandbox = sandbox(BOOKS, "source = \"a.csv\"\ncolumns = [\"item\"]", 0);
    sandbox.write("a.csv", "id,item\n1,\"two\nlines\"\n2,\n3,x\n4,\n5,\n");
    for format in ["xlsx", "csv", "tsv", "jsonl", "parquet"] {
        sandbox.run(&["run", "job.toml", "--set", &format!("output.path=out/a.{format}")]).ok();
        let found = sandbox.run(&["verify", "job.toml", "--json"]).json();
        assert_eq!(
            each(&found["files"], "message"),
            json!(vec!["the same bytes, and the rows add up"; 2]),
            "{format}"
        );
    }
}

#[test]
fn verify_reads_back_filled_appended_and_encrypted_workbooks() {
    for (keys, intact) in [
        ("template = 'form.xlsx'", "the same bytes, and no sheet is short of rows"),
        ("if_exists = 'append'", "the same bytes, and no sheet is short of rows"),
        ("password_env = 'SECRET'", "the same bytes, and the rows add up"),
    ] {
        let job = format!("[output]\npath = 'out.xlsx'\n{keys}\n[[link]]\nsource = 'a.csv'");
        let sandbox = Sandbox::with(&[("job.toml", &job), ("a.csv", "id\n1\n")]);
        let run = |args: &[&str]| Outcome::from(sandbox.command(args).env("SECRET", "x").output().unwrap());
        let message = || run(&["verify", "job.toml", "--json"]).json()["files"][0]["message"].clone();
        run(&["convert", "a.csv", "form.xlsx"]).ok();
        run(&["run", "job.toml"]).ok();
        let short = sandbox.bytes("out.xlsx");
        sandbox.write("a.csv", "id\n2\n3\n4\n5\n");
        if !keys.contains("append") {
            fs::remove_file(sandbox.path("out.xlsx")).unwrap();
        }
        run(&["run", "job.toml"]).ok();
        assert_eq!(message(), intact);
        sandbox.run(&["verify", "job.toml"]).ok();
        sandbox.write("out.xlsx", short);
        assert!(
            message().as_str().unwrap().starts_with("it has changed: sheet \"Sheet1\" has"),
            "{}",
            message()
        );
    }
}

#[test]
fn verify_covers_every_shard_of_a_run() {
    let sandbox = sandbox(BOOKS, FILE, 14);
    sandbox.run(&["run", "job.toml", "--shard", "0/2", "--run-id", "r"]).ok();
    assert!(sandbox.run(&["verify", "job.toml"]).ok().stdout.contains("2 files of other shards not checked"));
    sandbox.run(&["run", "job.toml", "--shard", "1/2", "--run-id", "r"]).ok();
    assert_eq!(
        each(&sandbox.run(&["verify", "job.toml", "--json"]).ok().json()["files"], "state"),
        json!(vec!["intact"; 4])
    );
}

#[test]
fn a_damaged_record_is_reported_and_a_damaged_database_is_started_again() {
    let sandbox = sandbox(BOOKS, FILE, 3);
    sandbox.run(&["run", "job.toml"]).ok();
    let path = sandbox.state().join("runs/runs-1.sqlite");
    let forge = "update runs set record = replace(record, '\"written\":3', '\"written\":4')";
    rusqlite::Connection::open(&path).unwrap().execute(forge, []).unwrap();
    assert_eq!(runs(&sandbox)[0]["outcome"], "damaged");
    sandbox.run(&["verify", "job.toml"]).exits(1, &["damaged"]);

    fs::write(&path, [7; 5000]).unwrap();
    sandbox.run(&["verify", "job.toml"]).exits(1, &["damaged"]);
    fs::write(&path, [7; 5000]).unwrap();
    sandbox.run(&["run", "job.toml"]).ok();
    sandbox.run(&["verify", "job.toml"]).ok();
}

#[test]
fn a_state_folder_that_cannot_be_written_stops_no_run() {
    let sandbox = sandbox(BOOKS, "source = \"a.csv\"\nwork_area = \"reuse\"", 3);
    fs::write(sandbox.state(), "a file in the way").unwrap();
    let done = sandbox.run(&["run", "job.toml", "--json"]).ok().json();
    assert_eq!(each(&done["warnings"], "code"), json!(["work-area", "not-recorded"]));
    assert_eq!(sandbox.workbook("out/001.xlsx")[0].1.len(), 4);
}

#[cfg(unix)]
#[test]
fn state_is_private_and_holds_no_secret() {
    use std::os::unix::fs::PermissionsExt;
    let link = "source = \"sqlite://a.db\"\nquery = \"select * from t\"\npassword_env = \"SECRET\"\nwork_area = \"reuse\"\nmax_age = \"1h\"";
    let sandbox = sandbox(BOOKS, link, 0);
    crate::database(&sandbox, 2);
    assert!(
        sandbox.command(&["run", "job.toml"]).env("SECRET", "hunter2").output().unwrap().status.success()
    );
    for folder in ["runs", "work-areas"].map(|name| sandbox.state().join(name)) {
        let files: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert!(!String::from_utf8_lossy(&fs::read(&files[0]).unwrap()).contains("hunter2"));
        for path in files.iter().chain([&folder]) {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}
