//! Planning and running, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod columns;
mod commands;
mod distribution;
mod failures;
mod file_names;
mod keys;
mod large;
mod model;
mod outputs;
mod property;
mod receivers;
mod reports;
mod reruns;
mod routing;
mod samples;
mod strict;
mod values;
mod waves;
mod wildcards;

use common::Sandbox;

/// A job that writes `path`, with more keys for its output and then its links.
fn job(path: &str, rest: &str) -> String {
    format!("[output]\npath = \"{path}\"\n{rest}\n")
}

/// A sandbox with `job.toml` and these files.
fn sandbox(job: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.write("job.toml", job);
    sandbox
}

/// A workbook that keeps the format's rules, as `Sheet: a,b / 1,2` for each sheet.
fn sheets(sandbox: &Sandbox, path: &str) -> Vec<String> {
    strict::check(&sandbox.bytes(path));
    let row = |row: &Vec<calamine::Data>| row.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
    let sheets = sandbox.workbook(path).into_iter();
    sheets
        .map(|(name, rows)| format!("{name}: {}", rows.iter().map(row).collect::<Vec<_>>().join(" / ")))
        .collect()
}

/// A plan as `path Sheet=w1:5+w2:3 Other=` for each file.
fn table(plan: &serde_json::Value) -> Vec<String> {
    let list = |value: &serde_json::Value| value.as_array().unwrap().clone();
    let sheet = |sheet: &serde_json::Value| {
        let waves = list(&sheet["waves"]);
        assert_eq!(sheet["records"], waves.iter().map(|wave| wave["records"].as_u64().unwrap()).sum::<u64>());
        let waves: Vec<_> =
            waves.iter().map(|wave| format!("w{}:{}", wave["wave"], wave["records"])).collect();
        format!(" {}={}", sheet["name"].as_str().unwrap(), waves.join("+"))
    };
    let file = |file: &serde_json::Value| {
        file["path"].as_str().unwrap().to_owned()
            + &list(&file["sheets"]).iter().map(sheet).collect::<String>()
    };
    list(&plan["files"]).iter().map(file).collect()
}

/// Plans and runs `job.toml`, checks that the two agree, and gives the run's last event.
#[track_caller]
fn plan_and_run(sandbox: &Sandbox, code: i32) -> serde_json::Value {
    let before = sandbox.files("");
    let plan = sandbox.run(&["plan", "job.toml", "--json"]).ok().json();
    assert_eq!(sandbox.files(""), before, "a plan writes nothing");
    let done = sandbox.run(&["run", "job.toml", "--json"]).exits(code, &[]).json();
    assert_eq!(done["event"], "done");
    for key in ["files", "warnings", "links", "renamed", "rejects", "replaced", "removed"] {
        assert_eq!(plan[key], done[key], "{key}");
    }
    done
}

/// Each warning as `code column count`.
fn warnings(plan: &serde_json::Value) -> Vec<String> {
    let warning = |it: &serde_json::Value| {
        format!("{} {} {}", it["code"].as_str().unwrap(), it["column"].as_str().unwrap_or("-"), it["count"])
    };
    plan["warnings"].as_array().unwrap().iter().map(warning).collect()
}
