//! Opening, saving and running, and never losing work.

use super::*;

#[test]
fn a_data_file_becomes_a_job_that_shows_its_rows_and_runs() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["orders.csv", "returns.csv"]);
    designer
        .shows(&["[2 Data]", "region", "integer", "2027-01-01"])
        .press("r enter")
        .shows(&["Wrote 250 rows to 1 file"]);
    let sheets: Vec<_> =
        sandbox.workbook("out/orders.xlsx").into_iter().map(|(name, rows)| (name, rows.len())).collect();
    assert_eq!(sheets, [("orders".to_owned(), 101), ("returns".to_owned(), 151)]);
    designer.press("ctrl-s").enter("monthly");
    assert_eq!(sandbox.read("monthly.toml"), designer.job_text());
    open(&sandbox, &[]).shows(&["Recent", "monthly"]);
}

#[test]
fn a_second_run_asks_before_it_replaces() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer
        .press("r enter r")
        .shows(&["Let this job replace its files"])
        .press("down enter")
        .shows(&["replaces 3 files"]);
    designer.press("enter").shows(&["Wrote 250 rows to 3 files"]);
}

#[test]
fn the_list_of_samples_keeps_off_the_status_line() {
    let sandbox = Sandbox::default();
    open(&sandbox, &[]).press("down down").shows(&[" more\n · Two links in three waves"]);
}

#[test]
fn a_sample_is_unpacked_without_harming_what_is_there() {
    let sandbox = Sandbox::with(&[("sample-jobs/month-end.toml", "# mine\n")]);
    let mut designer = open(&sandbox, &[]);
    designer.press("down down").shows(&["▸ month-end"]).press("enter enter").shows(&["month-end.toml"]);
    assert_eq!(sandbox.read("sample-jobs/month-end.toml"), "# mine\n");
    assert!(sandbox.files("sample-jobs/data").len() > 1);
}

#[test]
fn quitting_asks_only_when_something_would_be_lost() {
    let sandbox = month_end();
    assert!(open(&sandbox, &["job.toml"]).press("d u q").has_quit());
    let mut designer = open(&sandbox, &["job.toml"]);
    assert!(
        !designer.press("d q").shows(&["Unsaved changes"]).press("esc ctrl-c esc o enter esc").has_quit()
    );
    assert!(designer.press("q enter").has_quit());
    assert!(!sandbox.read("job.toml").contains("orders.csv"));
}

#[test]
fn a_failed_save_does_not_quit() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["missing/new.toml"]);
    sandbox.write("missing", "a file where the folder would be");
    assert!(!designer.press("enter").enter("x.csv").press("q enter").shows(&["cannot write"]).has_quit());
}

#[test]
fn an_outside_change_is_loaded_unless_it_would_cost_unsaved_work() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    sandbox.write("job.toml", JOB.replace("65", "150"));
    designer.wait_for("reloaded job.toml").shows(&["1 workbook"]).press("d");
    sandbox.write("job.toml", JOB.replace("65", "20"));
    designer.wait_for("Another program changed job.toml").press("down enter").holds(&["150"]);
    designer.press("ctrl-s").shows(&["Overwrite?"]).press("esc");
    assert!(sandbox.read("job.toml").contains("= 20"));
}

#[test]
fn a_broken_job_opens_on_its_error() {
    let sandbox = month_end();
    sandbox.write("syntax.toml", JOB.replace("= 65", "= 6 5"));
    open(&sandbox, &["syntax.toml"]).shows(&["cannot be read", "max_records = 6 5", "Press e"]);
    sandbox.write("key.toml", JOB.replace("max_records", "max_recrods"));
    open(&sandbox, &["key.toml"])
        .shows(&["max_recrods = 65", "did you mean max_records"])
        .press("down enter")
        .shows(&["no problems"]);
    sandbox.write("value.toml", JOB.replace("= 65", "= 0"));
    open(&sandbox, &["value.toml"]).shows(&["▸ Records per sheet", "✗"]);
}
