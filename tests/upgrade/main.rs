//! What version 0.1.0 stored still opens. `record.sh` made the folder `0.1.0` with that release, but
//! for `marks.json`, which lists the metadata of the objects that its three jobs wrote to MinIO.
#![cfg(unix)]

#[path = "../common/bucket.rs"]
mod bucket;
#[path = "../common/mod.rs"]
mod common;

use std::path::{Path, PathBuf};

use common::Sandbox;
use serde_json::{Value, json};
use sheetwave::tui::Headless;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// Where the jobs were when they ran.
const THEN: &str = "/srv/work";

/// Each job's name, its output path as typed, and the month that it ran for.
const RUNS: [(&str, &str, Option<&str>); 6] = [
    ("monthly", "monthly/sales-{month}.csv", Some("05")),
    ("monthly", "monthly/sales-{month}.csv", Some("06")),
    ("teams", "teams/teams.xlsx", None),
    ("failing", "failing/out.csv", None),
    ("saved", "saved/out.csv", None),
    ("killed", "killed/{n}.csv", None),
];

fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/upgrade/0.1.0").join(name)
}

/// The digests of paths under which 0.1.0 files the state of jobs that are in `folder`, and then that folder.
fn path_dependent(folder: &str) -> Vec<String> {
    let short = |text: String| format!("{:016x}", xxh3_64(text.as_bytes()));
    let long = |value: Value| format!("{:032x}", xxh3_128(value.to_string().as_bytes()));
    let mut texts = Vec::new();
    for (name, typed, month) in RUNS {
        let file = format!("{folder}/{name}.toml");
        let series = typed.replace("{month}", month.unwrap_or_default()).replace('/', "\n");
        let key = long(json!([file, Vec::from_iter(month.map(|month| ["month", month]))]));
        texts.extend([short(format!("{file}\n{typed}")), short(format!("{folder}/{series}")), short(file)]);
        texts.extend([long(json!([key, name])), key]);
    }
    texts.push(folder.to_owned());
    texts
}

/// The recorded jobs, outputs and state folder, with nothing changed but the jobs' absolute path.
fn restored() -> Sandbox {
    let sandbox = Sandbox::default();
    let now = sandbox.path("").canonicalize().unwrap();
    let changes = Vec::from_iter(path_dependent(THEN).into_iter().zip(path_dependent(now.to_str().unwrap())));
    let moved = |text: &str| changes.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    for name in sandbox.files(recorded("").to_str().unwrap()) {
        let mut content = std::fs::read(recorded(&name)).unwrap();
        if name.ends_with(".json") || name.ends_with("notes") {
            content = moved(str::from_utf8(&content).unwrap()).into();
        }
        sandbox.write(&format!("../{}", moved(&name)), content);
    }
    let database = rusqlite::Connection::open(sandbox.state().join("runs/runs-1.sqlite")).unwrap();
    for id in 1..=8 {
        let text = |column: &str| -> String {
            database
                .query_row(&format!("select {column} from runs where id = {id}"), [], |row| row.get(0))
                .unwrap()
        };
        let record = moved(&text("record")[16..]);
        let sealed = format!("{:016x}{record}", xxh3_64(record.as_bytes()));
        database
            .execute("update runs set job = ?, record = ? where id = ?", (moved(&text("job")), sealed, id))
            .unwrap();
    }
    sandbox
}

#[test]
fn run_records_are_listed_shown_and_verified() {
    let sandbox = restored();
    let runs = sandbox.run(&["monitor", "--json"]).ok().json();
    let outcomes: Vec<&Value> = runs["runs"].as_array().unwrap().iter().map(|run| &run["outcome"]).collect();
    assert_eq!(outcomes, ["crashed", "done", "done", "done", "failed", "done", "done", "done"]);
    let shown = |id: u32| sandbox.run(&["monitor", &id.to_string(), "--json"]).ok().json();
    let all: Vec<Value> = (1..=8).map(shown).collect();
    assert_eq!(all[1]["params"], json!({ "month": "06" }));
    assert_eq!(all[2]["files"][0]["sheets"][1]["name"], "A_B_2");
    assert_eq!(all[3]["error"]["message"], "\"A/B\" is not an integer");
    assert_eq!([&all[4]["warnings"][0]["code"], &all[4]["rejects"][2]["value"]], ["no-records", "East"]);
    for job in ["monthly.toml", "teams.toml", "saved.toml"] {
        assert!(sandbox.run(&["verify", job]).ok().stdout.contains("intact"));
    }
}

#[test]
fn ledgers_still_name_leftovers() {
    let sandbox = restored();
    sandbox.write("rows.csv", "id,team\n1,East\n");
    let done = sandbox.run(&["run", "monthly.toml", "--set=params.month=06", "--json"]).ok().json();
    assert_eq!(done["removed"], json!(["monthly/sales-06-002.csv"]));
    assert_eq!(sandbox.files("monthly"), ["sales-05-002.csv", "sales-05.csv", "sales-06.csv"]);
}

#[test]
fn a_ledgers_sheets_become_labels() {
    let sandbox = restored();
    sandbox.run(&["run", "teams.toml", "--resume"]).exits(1, &["cannot resume", "no receipts"]);
    sandbox.write("rows.csv", "id,team\n4,A:B\n");
    sandbox.run(&["run", "teams.toml"]).ok();
    std::fs::remove_dir_all(sandbox.state()).unwrap();
    sandbox.write("rows.csv", "id,team\n5,East\n6,A:B\n");
    sandbox.run(&["run", "teams.toml"]).ok();
    let ids =
        |rows: &[Vec<calamine::Data>]| String::from_iter(rows[1..].iter().map(|row| row[0].to_string()));
    let sheets: Vec<String> =
        sandbox.workbook("teams/teams.xlsx").iter().map(|(_, rows)| ids(rows)).collect();
    assert_eq!(sheets, ["1", "246", "35"]);
    sandbox.write("rows.csv", "id,team\n7,A/B\n");
    sandbox.run(&["run", "teams.toml"]).exits(1, &["does not say whether its sheet \"A_B\""]);
}

#[test]
fn a_run_that_was_killed_while_publishing_is_undone_and_cleared() {
    let sandbox = restored();
    let texts = || ["001", "002", "003"].map(|name| sandbox.read(&format!("killed/{name}.csv"))).concat();
    assert_eq!(texts(), "id\nnew 1\nid\nold 2\nid\nold 3\n");
    // Another version might place rows otherwise, so its staged files are never used.
    sandbox.run(&["monitor", "--resume", "8"]).exits(1, &["cannot resume", "without --resume"]);
    assert_eq!(texts(), "id\nold 1\nid\nold 2\nid\nold 3\n");
    sandbox.run(&["run", "killed.toml"]).ok();
    assert_eq!(texts(), "id\nnew 1\nid\nnew 2\nid\nnew 3\n");
    assert_eq!(sandbox.files("killed").len(), 3);
}

#[test]
fn a_work_area_is_rebuilt_in_its_place() {
    let sandbox = restored();
    let age =
        || sandbox.run(&["run", "saved.toml", "--json"]).ok().json()["links"][0]["work_area_age"].take();
    for is_reused in [false, true] {
        assert_eq!(age().is_number(), is_reused);
        assert_eq!(sandbox.read("saved/out.csv"), "id\n7\n");
        assert_eq!(
            sandbox.files("../state/work-areas").iter().filter(|name| name.ends_with(".area")).count(),
            1
        );
    }
}

#[test]
fn the_designer_has_its_theme_keys_and_recent_jobs() {
    let sandbox = restored();
    let mut designer = Headless::open(&sandbox.path("killed"), &sandbox.state(), &[]).unwrap();
    assert!(designer.screen().contains("Recent\n    monthly"), "{}", designer.screen());
    let theme: toml::Table = sandbox.read("../state/themes/paper.toml").parse().unwrap();
    assert!(designer.svg().contains(theme["background"].as_str().unwrap()));
    assert!(designer.press("f8").screen().contains("crashed"), "{}", designer.screen());
}

#[cfg(feature = "cloud")]
#[test]
fn marks_on_objects_name_leftovers_unless_they_could_be_of_other_params() {
    let stored: Value = serde_json::from_slice(&std::fs::read(recorded("marks.json")).unwrap()).unwrap();
    let (sandbox, bucket) = (Sandbox::with(&[("rows.csv", "id\n1\n")]), bucket::Bucket::start());
    for (key, mark) in stored["marks"].as_object().unwrap() {
        bucket.put(key, "old", mark.as_str());
    }
    let mut expected = Vec::from_iter(bucket.files().into_keys());
    for (job, code) in [("plain", 0), ("folders", 0), ("names", 1)] {
        sandbox.write(&format!("{job}.toml"), stored["jobs"][job].as_str().unwrap());
        let mut command = sandbox.command(&["run", &format!("{job}.toml")]);
        bucket.sign_in(&mut command);
        let said = if code == 1 { "sales-06-002.csv would pass for the next file" } else { "" };
        common::Outcome::from(command.output().unwrap()).exits(code, &[said]);
    }
    expected.retain(|key| key != "plain/sales-002.csv" && key != "folders/06/sales-002.csv");
    assert_eq!(Vec::from_iter(bucket.files().into_keys()), expected);
}

#[test]
fn the_sample_jobs_plan_the_same_sheets() {
    let sandbox = Sandbox::default();
    sandbox.copy_samples("");
    for line in std::fs::read_to_string(recorded("sample-jobs.jsonl")).unwrap().lines() {
        let sample: Value = serde_json::from_str(line).unwrap();
        let name = sample["name"].as_str().unwrap();
        sandbox.write(name, sample["job"].as_str().unwrap());
        let mut sheets = Vec::new();
        for file in sandbox.run(&["plan", name, "--json"]).ok().json()["files"].as_array().unwrap() {
            for sheet in file["sheets"].as_array().unwrap() {
                let [path, name] = [&file["path"], &sheet["name"]].map(|text| text.as_str().unwrap());
                sheets.push(format!("{path} {name} {}", sheet["records"]));
            }
        }
        assert_eq!(json!(sheets), sample["sheets"], "{name}");
    }
}
