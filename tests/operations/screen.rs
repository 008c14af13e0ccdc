//! The monitor's screen, and work areas in the designer.

use sheetwave::tui::Headless;

use crate::common::Sandbox;
use crate::records::waiting;
use crate::{sandbox, table};

fn monitor(sandbox: &Sandbox) -> Headless {
    let mut designer = Headless::open(&sandbox.path(""), &sandbox.state(), &[]).unwrap();
    designer.press("shift-m");
    designer
}

#[track_caller]
fn shows(designer: &Headless, words: &[&str]) {
    let screen = designer.screen();
    words.iter().for_each(|word| assert!(screen.contains(word), "{word:?} is not in:\n{screen}"));
}

#[test]
fn past_runs_are_listed_examined_verified_and_opened() {
    let sandbox = sandbox("path = \"out/a.xlsx\"", "source = \"a.csv\"\non_error = \"reject\"", 0);
    shows(monitor(&sandbox).press("x v enter shift-r shift-o p down"), &["No runs"]);
    sandbox.write("a.csv", table(1200) + "7,x,too many\n");
    sandbox.run(&["run", "job.toml"]).exits(3, &[]);
    sandbox.run(&["run", "job.toml"]).exits(1, &[]);

    let mut designer = monitor(&sandbox);
    shows(&designer, &["✗ failed", "! done", "1,200", "R resume", "out/a.xlsx"]);
    shows(designer.press("down"), &["Wrote 1,200 rows", "1 rejected row", "v verify"]);
    shows(designer.press("p"), &["a.csv, row 1202"]);
    shows(designer.press("esc v"), &["1 file intact, with 1,200 records"]);
    std::fs::remove_file(sandbox.path("out/a.xlsx")).unwrap();
    shows(designer.press("v"), &["out/a.xlsx: it is missing"]);
    shows(designer.press("esc enter"), &["Run 1 · job", "Links", "Events"]);
    for size in [(60, 16), (200, 60)] {
        designer.size = size;
        shows(designer.press("esc"), &["Runs", "job"]);
        designer.press("enter");
    }
    shows(designer.press("shift-o"), &["[1 Design]", "job.toml"]);
    shows(designer.press("shift-m esc"), &["[1 Design]"]);
}

#[test]
fn another_process_s_run_is_watched_and_cancelled() {
    let (sandbox, mut run) = waiting();
    let _still_open = run.stdin.take();
    let mut designer = monitor(&sandbox);
    shows(&designer, &["1 running", "20 rows", "x cancel"]);
    designer.press("x enter");
    assert_eq!(run.wait().unwrap().code(), Some(130));
    designer.wait_for("! cancelled");
}

#[test]
fn a_dead_run_shows_as_crashed() {
    let (sandbox, mut run) = waiting();
    run.kill().and_then(|()| run.wait()).unwrap();
    shows(monitor(&sandbox).press("shift-r"), &["✗ crashed", "Crashed", "needs its pipe"]);
}

#[test]
fn the_designer_shows_what_is_saved_and_can_read_it_again() {
    let link =
        "source = \"sqlite://a.db\"\nquery = \"select * from t\"\nwork_area = \"reuse\"\nmax_age = \"1h\"";
    let sandbox = sandbox("path = \"out/a.csv\"", &format!("{link}\n[workspace]\nlocation = \"memory\""), 0);
    let open = || Headless::open(&sandbox.path(""), &sandbox.state(), &["job.toml".into()]).unwrap();
    crate::database(&sandbox, 77);
    open();
    crate::database(&sandbox, 88);
    let mut designer = open();
    shows(designer.press(":").write("link.work_area").press("enter"), &["77", "Saved ", " kB"]);
    shows(designer.press("down enter"), &["88"]);
}

#[test]
fn an_inbox_s_files_and_a_job_s_alert_are_shown() {
    let link = "source = 'in/*.csv'\nonce = true\non_error = 'reject'";
    let sandbox = sandbox("path = 'out.csv'\nif_exists = 'append'", link, 0);
    sandbox.write("in/old.csv", table(2) + "7,x,too many\n");
    sandbox.run(&["run", "job.toml"]).exits(3, &[]);
    let mut designer = Headless::open(&sandbox.path(""), &sandbox.state(), &["job.toml".into()]).unwrap();
    shows(designer.press("3 enter w space"), &["No new file", "in/old.csv: already loaded"]);
    sandbox.write("in/new.csv", table(3));
    shows(designer.press("f5"), &["1 new file: in/new.csv · 1 already loaded"]);
    shows(designer.press("shift-m"), &["job rejected rows or files: 1", "1 new file: in/old.csv"]);
    shows(designer.press("f"), &["Source files", "3 rows; hash"]);
}
