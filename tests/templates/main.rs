//! Filling templates, appending to workbooks, and passwords, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod appending;
mod book;
mod carrying;
mod copies;
mod footers;
mod formats;
mod old_values;
mod packages;
mod passwords;
mod pivots;
mod places;
mod repairs;
mod reports;
mod results;
mod single_cells;

use book::Book;
use common::{Outcome, Sandbox};

/// A sandbox with `template` as t.xlsx and `rows` as in.csv.
fn with_template(template: Vec<u8>, rows: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("in.csv", rows)]);
    sandbox.write("t.xlsx", template);
    sandbox
}

/// `count` rows of `k,v`, from `new1,10`.
fn new_rows(count: u32) -> String {
    (1..=count).fold("k,v\n".to_owned(), |rows, n| rows + &format!("new{n},{n}0\n"))
}

impl Sandbox {
    /// Writes a job that makes out.xlsx from in.csv, with more keys for its output and its link.
    fn job(&self, output: &str, link: &str) -> &Self {
        self.write(
            "job.toml",
            format!("[output]\npath = 'out.xlsx'\n{output}\n[[link]]\nsource = 'in.csv'\n{link}\n"),
        );
        self
    }

    fn filling(&self, link: &str) -> &Self {
        self.job("template = 't.xlsx'\nif_exists = 'replace'", link)
    }

    fn appending(&self, link: &str) -> &Self {
        self.job("if_exists = 'append'", link)
    }

    /// Plans and runs the job, which must agree.
    #[track_caller]
    fn done(&self) -> serde_json::Value {
        let plan = self.run(&["plan", "job.toml", "--json"]).ok().json();
        assert_eq!(self.run(&["run", "job.toml", "--json"]).ok().json()["files"], plan["files"]);
        plan
    }

    /// The workbook that the job writes.
    #[track_caller]
    fn output(&self) -> Book {
        self.done();
        self.book("out.xlsx")
    }

    #[track_caller]
    fn book(&self, name: &str) -> Book {
        Book::checked(&self.bytes(name))
    }

    /// Checks that the plan and the run both stop with these words, and that no file changes.
    #[track_caller]
    fn refused(&self, code: i32, words: &[&str]) -> Outcome {
        let files = || self.files("").into_iter().map(|name| (self.bytes(&name), name)).collect::<Vec<_>>();
        let before = files();
        self.run(&["plan", "job.toml"]).exits(code, words);
        let outcome = self.run(&["run", "job.toml"]).exits(code, words);
        assert!(files() == before, "a failed run changed a file");
        outcome
    }
}

fn warning_codes(plan: &serde_json::Value) -> Vec<&str> {
    plan["warnings"].as_array().unwrap().iter().map(|warning| warning["code"].as_str().unwrap()).collect()
}
