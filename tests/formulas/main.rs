//! Formulas, params, and the steps that work on one row at a time, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod calculating;
mod flags;
mod params;
mod reference;
mod reshaping;

use common::{Outcome, Sandbox};

const SALES: &str = "store,day,quantity,price
North,2027-01-04,2,9.50
South,2027-01-05,1,20.00
North,2027-01-06,4,12.25
";

/// A sandbox with `in.csv`, and a job that writes `out.csv` from a link with these further keys.
fn sandbox(csv: &str, link: &str) -> Sandbox {
    let job = format!("[output]\npath = 'out.csv'\n[[link]]\nsource = 'in.csv'\n{link}\n");
    Sandbox::with(&[("in.csv", csv), ("job.toml", &job)])
}

/// What these steps make of a table.
#[track_caller]
fn shaped(csv: &str, steps: &str) -> String {
    let sandbox = sandbox(csv, &format!("steps = [{steps}]"));
    sandbox.run(&["run", "job.toml"]).ok();
    sandbox.read("out.csv")
}

/// Runs steps that must write nothing.
#[track_caller]
fn refused(csv: &str, steps: &str) -> Outcome {
    let sandbox = sandbox(csv, &format!("steps = [{steps}]"));
    let outcome = sandbox.run(&["run", "job.toml"]);
    assert_eq!(sandbox.files(""), ["in.csv", "job.toml"]);
    outcome
}

/// The values of the last column.
fn last_column(csv: &str) -> Vec<String> {
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records();
    records.map(|record| record.unwrap().iter().next_back().unwrap().to_owned()).collect()
}
