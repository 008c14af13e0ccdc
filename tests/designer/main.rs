//! The designer, driven by keys: without a terminal for most things, and in a real one for the rest.

#[path = "../common/mod.rs"]
mod common;

mod docs;
mod editing;
mod every_key;
mod files;
mod filling;
mod forms;
mod guidance;
mod loading;
mod messages;
mod previews;
mod range_picker;
mod report;
mod robustness;
mod screens;
mod shaping;
mod sources;
mod steps;
mod stores;
#[cfg(unix)]
mod terminal;
mod weekly;

use std::path::PathBuf;

use common::Sandbox;
use sheetwave::tui::Headless;

/// Two links in three waves: the usual example at a thousandth of its size.
const JOB: &str = r#"# Month end, in small.
[output]
path = "out/Workbook{n}.xlsx"
max_records = 65   # what the old system takes

[[link]]
source = "orders.csv"
waves = { mode = "column-value", column = "last", value = "Y" }

# Returns come second.
[[link]]
source = "returns.csv"
waves = { mode = "column-value", column = "last", value = "Y" }
"#;

/// A table whose `last` column marks the end of waves of these sizes.
fn table(waves: &[usize]) -> String {
    let marks = waves.iter().flat_map(|&size| (1..=size).map(move |row| if row == size { "Y" } else { "N" }));
    let row = |(index, last): (usize, &str)| {
        let region = ["North", "South", "東京", "A/B"][index % 4];
        format!("{},{region},2027-01-{:02},{}.50,{last}\n", index + 1, index % 28 + 1, index * 7 % 300)
    };
    "id,region,day,amount,last\n".to_owned() + &marks.enumerate().map(row).collect::<String>()
}

fn month_end() -> Sandbox {
    Sandbox::with(&[
        ("job.toml", JOB),
        ("orders.csv", &table(&[90, 5, 5])),
        ("returns.csv", &table(&[50, 90, 10])),
    ])
}

fn open(sandbox: &Sandbox, paths: &[&str]) -> Headless {
    let paths: Vec<PathBuf> = paths.iter().map(PathBuf::from).collect();
    Headless::open(&sandbox.path(""), &sandbox.state(), &paths).unwrap()
}

trait Checks {
    /// Checks that the screen says each of `words`.
    fn shows(&mut self, words: &[&str]) -> &mut Self;
    /// Checks that the job's text holds each of `lines`.
    fn holds(&mut self, lines: &[&str]) -> &mut Self;
    /// Takes the palette's best match for `query`.
    fn find(&mut self, query: &str) -> &mut Self;
    /// Types text and accepts it.
    fn enter(&mut self, text: &str) -> &mut Self;
}

impl Checks for Headless {
    #[track_caller]
    fn shows(&mut self, words: &[&str]) -> &mut Self {
        let screen = self.screen();
        for word in words {
            assert!(screen.contains(word), "{word:?} is not on the screen:\n{screen}");
        }
        self
    }

    #[track_caller]
    fn holds(&mut self, lines: &[&str]) -> &mut Self {
        for line in lines {
            assert!(
                self.job_text().contains(line),
                "{line:?} is not in:\n{}\n{}",
                self.job_text(),
                self.screen()
            );
        }
        self
    }

    fn find(&mut self, query: &str) -> &mut Self {
        self.press(":").paste(query).press("enter")
    }

    fn enter(&mut self, text: &str) -> &mut Self {
        self.write(text).press("enter")
    }
}
