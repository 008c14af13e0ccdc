//! Reading workbooks, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod broken;
mod cells;
mod corpus;
mod currencies;
mod formats;
mod forms;
mod inspect;
mod make;
mod ranges;
mod tables;
mod takes;
mod values;
mod xlsb;
mod xml2003;

use common::{Outcome, Sandbox};

/// Runs a link over `source` to standard output. `keys` is TOML.
fn extract_as(format: &str, sandbox: &Sandbox, source: &str, keys: &str) -> Outcome {
    let job = format!("[output]\npath = '-'\nformat = '{format}'\n[[link]]\nsource = '{source}'\n{keys}");
    sandbox.write("job.toml", job);
    sandbox.command(&["run", "job.toml"]).env("PASSWORD", "sésame").output().unwrap().into()
}

/// Runs a link over one workbook, to CSV.
fn extract(workbook: &[u8], keys: &str) -> Outcome {
    let sandbox = Sandbox::default();
    sandbox.write("book.xlsx", workbook);
    extract_as("csv", &sandbox, "book.xlsx", keys)
}

/// The lines of a run that succeeded, with `/` between them.
#[track_caller]
fn lines(outcome: Outcome) -> String {
    outcome.ok().stdout.lines().collect::<Vec<_>>().join("/")
}

#[track_caller]
fn table(workbook: &[u8], keys: &str) -> String {
    lines(extract(workbook, keys))
}
