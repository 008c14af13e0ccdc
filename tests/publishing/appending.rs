//! Appending adds each run's rows once, and to their own sheet.

use crate::common::Sandbox;
use crate::{Site, sandbox};

const DAILY: &str = "[output]\npath = '@out/log.csv'\nif_exists = 'append'\n[[link]]\nsource = 'in.csv'";

fn log(site: &Site) -> String {
    site.files("out")["log.csv"].clone()
}

#[test]
fn resuming_an_earlier_day_adds_nothing_whatever_became_of_the_state_folder() {
    for site in Site::each() {
        site.job(DAILY);
        for rows in ["id\n1\n", "id\n2\n"] {
            site.sandbox.write("in.csv", rows);
            site.run(&[]).ok();
        }
        site.sandbox.write("in.csv", "id\n1\n");
        site.run(&["--resume"]).exits(0, &["added these rows"]);
        site.lose_state();
        site.run(&["--resume"]).ok();
        site.run(&["--resume", "--set=output.max_records=9"]).exits(1, &["cannot resume"]);
        assert_eq!(log(&site), "id\n1\n2\n");

        site.sandbox.write("in.csv", "id\n3\n");
        site.run(&["--resume"]).ok();
        site.run(&[]).ok();
        assert_eq!(log(&site), "id\n1\n2\n3\n3\n");
    }
}

#[test]
fn resuming_a_success_adds_nothing_without_a_state_folder_or_after_a_touch() {
    for has_state in [true, false] {
        let site = Site::on_disk();
        site.job(DAILY);
        if !has_state {
            std::fs::write(site.sandbox.state(), "").unwrap();
        }
        site.sandbox.write("in.csv", "id\n1\n");
        site.run(&[]).ok();
        site.put("in.csv", "id\n1\n");
        site.run(&["--resume"]).ok();
        assert_eq!(log(&site), "id\n1\n");
    }
}

#[test]
fn a_pipe_that_was_appended_cannot_be_resumed() {
    let sandbox = sandbox("path = 'log.csv'\nif_exists = 'append'", "source = '-'");
    sandbox.pipe(&["run", "job.toml", "--resume"], "id\n1\n").ok();
    sandbox
        .pipe(&["run", "job.toml", "--resume"], "id\n1\n")
        .exits(1, &["cannot resume", "without --resume"]);
    assert_eq!(sandbox.read("log.csv"), "id\n1\n");
}

#[test]
fn damaged_receipts_stop_the_run() {
    let site = Site::on_disk();
    site.job(DAILY);
    site.sandbox.write("in.csv", "id\n1\n");
    site.run(&[]).ok();
    let receipts = site.sandbox.files("out").into_iter().find(|name| name.starts_with('.')).unwrap();
    site.sandbox.write(&format!("out/{receipts}"), "{");
    site.run(&["--resume"]).exits(1, &["cannot understand", &receipts]);
    assert_eq!(log(&site), "id\n1\n");
}

#[cfg(debug_assertions)]
#[test]
fn a_file_that_is_edited_between_a_kill_and_resuming_gets_its_rows_once() {
    for point in 1.. {
        let site = Site::on_disk();
        site.job(DAILY);
        site.sandbox.write("in.csv", "id\n1\n");
        site.sandbox.write("out/log.csv", "id\n0\n");
        if site.run_until(point, &[]).is_some() {
            return assert!(point > 5);
        }
        let edited = log(&site) + "9\n";
        std::fs::remove_file(site.sandbox.path("out/log.csv")).unwrap();
        site.sandbox.write("out/log.csv", edited);
        site.run(&["--resume"]);
        assert!(["id\n0\n1\n9\n", "id\n0\n9\n1\n"].contains(&log(&site).as_str()), "{point}: {}", log(&site));
    }
}

const LONG: &str = "Northern Wholesale and Retail Trading";

/// Appends to `book.xlsx` with a state folder that knows nothing.
fn append(sandbox: &Sandbox, rows: &str, more: &[&str]) -> crate::common::Outcome {
    let _ = std::fs::remove_dir_all(sandbox.state());
    sandbox.write("in.csv", format!("n,c\n{rows}"));
    sandbox.run(&[&["convert", "in.csv", "book.xlsx", "--append", "--sheet-field", "c"], more].concat())
}

/// The numbers on each sheet.
fn numbers(sandbox: &Sandbox) -> Vec<String> {
    let sheets = sandbox.workbook("book.xlsx").into_iter();
    sheets.map(|(_, rows)| rows[1..].iter().map(|row| row[0].to_string()).collect()).collect()
}

#[test]
fn the_workbook_itself_says_which_value_each_sheet_has() {
    let endless = "x".repeat(300);
    let pairs = [
        (format!("{LONG} Ltd"), format!("{LONG} plc")),
        (LONG.to_owned(), LONG[..31].to_owned()),
        (LONG[..31].to_owned(), LONG.to_owned()),
        (format!("{endless}1"), format!("{endless}2")),
        ("A_B".to_owned(), "A/B".to_owned()),
        ("<a&b>?".to_owned(), "<a&b>\u{1}".to_owned()),
        ("East".to_owned(), "EAST".to_owned()),
    ];
    for (first, second) in pairs {
        let sandbox = Sandbox::default();
        append(&sandbox, &format!("1,{first}\n"), &[]).ok();
        append(&sandbox, &format!("2,{second}\n"), &[]).ok();
        append(&sandbox, &format!("3,{second}\n4,{first}\n"), &[]).ok();
        assert_eq!(numbers(&sandbox), ["14", "23"], "{first}");
    }
}

#[test]
fn sheets_that_rows_overflow_to_keep_their_value_too() {
    let (sandbox, keys) = (Sandbox::default(), ["--set=output.max_records=2", "--set=output.overflow=sheet"]);
    let rows =
        |numbers: &str, end: &str| String::from_iter(numbers.chars().map(|n| format!("{n},{LONG} {end}\n")));
    append(&sandbox, &(rows("123", "Ltd") + &rows("456", "plc")), &keys).ok();
    append(&sandbox, &(rows("7", "plc") + &rows("8", "Ltd")), &keys).ok();
    assert_eq!(numbers(&sandbox), ["12", "38", "45", "67"]);
}

#[test]
fn a_sheet_that_may_be_another_values_is_refused() {
    let sandbox = Sandbox::with(&[("first.csv", "n\n1\n")]);
    sandbox.run(&["convert", "first.csv", "book.xlsx", "--set", &format!("link.sheet={}", &LONG[..31])]).ok();
    append(&sandbox, &format!("2,{LONG}\n"), &[]).exits(1, &["does not say", "rename"]);
    assert_eq!(numbers(&sandbox), ["1"]);
}
