//! A link's steps, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod holding;
mod joins;
mod links;
mod model;
mod property;

use common::{Outcome, Sandbox};

/// A sandbox whose job takes `a.csv` through `steps` to `out.csv`. `rest` follows that link's keys.
/// In each file, ` / ` separates lines.
fn sandbox(steps: &str, rest: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::default();
    for (name, lines) in files {
        sandbox.write(name, lines.replace(" / ", "\n") + "\n");
    }
    let link = format!("[[link]]\nsource = 'a.csv'\nsteps = [{steps}]\n{rest}\n");
    sandbox.write("job.toml", format!("[output]\npath = 'out.csv'\n{link}"));
    sandbox
}

/// A CSV file, with ` / ` between its lines.
fn lines(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read(name).lines().collect::<Vec<_>>().join(" / ")
}

/// Plans and runs the job, checks that the two agree, and gives the run's last event.
#[track_caller]
fn plan_and_run(sandbox: &Sandbox, code: i32) -> serde_json::Value {
    let plan = sandbox.run(&["plan", "job.toml", "--json"]).ok().json();
    let done = sandbox.run(&["run", "job.toml", "--json"]).exits(code, &[]).json();
    for key in ["files", "warnings", "links", "rejects"] {
        assert_eq!(plan[key], done[key], "{key}");
    }
    done
}

/// What `steps` make of `rows`.
#[track_caller]
fn shaped(steps: &str, rows: &str) -> String {
    let sandbox = sandbox(steps, "", &[("a.csv", rows)]);
    plan_and_run(&sandbox, 0);
    lines(&sandbox, "out.csv")
}

/// A run of `steps` on `rows` that must publish nothing.
#[track_caller]
fn failed(steps: &str, rest: &str, files: &[(&str, &str)]) -> Outcome {
    let sandbox = sandbox(steps, rest, files);
    let outcome = sandbox.run(&["run", "job.toml"]);
    assert!(!sandbox.path("out.csv").exists());
    outcome
}
