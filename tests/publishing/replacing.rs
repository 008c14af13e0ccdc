//! Which files a run that replaces its output may remove.

use sheetwave::engine::{self, Options, Progress};

use crate::{Site, sandbox};

const MONTHLY: &str = "[params]\nmonth = ''\n[output]\npath = '@out/sales-{month}.csv'\nmax_records = 1\n\
                       if_exists = 'replace'\n[[link]]\nsource = 'in.csv'";

fn run_month(site: &Site, month: &str, rows: &str) -> crate::common::Outcome {
    site.sandbox.write("in.csv", format!("id\n{rows}"));
    site.run(&["--set", &format!("params.month={month}")])
}

#[test]
fn only_the_leftovers_of_these_very_params_go() {
    for site in Site::each() {
        site.job(MONTHLY);
        for (month, rows) in [("05", "1\n2\n"), ("06-003", "3\n"), ("07", "4\n5\n"), ("07", "6\n")] {
            run_month(&site, month, rows).ok();
            if site.bucket.is_some() {
                site.lose_state();
            }
        }
        assert_eq!(
            site.names("out"),
            ["sales-05-002.csv", "sales-05.csv", "sales-06-003.csv", "sales-07.csv"]
        );
        run_month(&site, "06", "7\n8\n").exits(1, &["sales-06-003.csv would pass for the next file"]);
    }
}

#[cfg(debug_assertions)]
#[test]
fn a_dead_runs_files_are_not_taken_for_those_of_params_in_another_case() {
    let site = Site::on_disk();
    site.job(&MONTHLY.replace("max_records", "publish = 'each'\nmax_records"));
    site.sandbox.write("in.csv", "id\n1\n2\n");
    let is_half_done = |point: &u32| {
        site.run_until(*point, &["--set=params.month=may"]);
        site.sandbox.path("out/sales-may.csv").exists()
    };
    (1..).find(is_half_done);
    run_month(&site, "MAY", "3\n").ok();
    assert!(site.sandbox.path("out/sales-may.csv").exists());
}

#[test]
fn a_run_that_would_do_other_than_was_agreed_publishes_nothing() {
    for publish in ["all", "each"] {
        let keys =
            format!("path = 'out/{{n}}.csv'\nmax_records = 1\nif_exists = 'replace'\npublish = '{publish}'");
        let sandbox = sandbox(&keys, "source = 'in.csv'");
        sandbox.write("in.csv", "id\n1\n2\n3\n");
        sandbox.write("out/001.csv", "old");
        let job = sheetwave::job::load(&sandbox.path("job.toml"), &[]).unwrap();
        let agreed = engine::plan(&job, &Options::default()).unwrap().agreed();
        sandbox.write("out/003.csv", "theirs");
        let options = Options { agreed: Some(agreed), ..Options::default() };
        let error = engine::run(&job, &options, &Progress::default()).unwrap_err();
        assert!(error.message.contains("would now replace out/003.csv"), "{error}");
        assert_eq!(sandbox.files("out"), ["001.csv", "003.csv"]);
        assert_eq!([sandbox.read("out/001.csv"), sandbox.read("out/003.csv")], ["old", "theirs"]);
    }
}

#[cfg(debug_assertions)]
#[test]
fn a_resumed_or_sharded_run_has_one_password() {
    let sandbox = sandbox("path = 'out/{n}.xlsx'\nmax_records = 1\npassword_env = 'PW'", "source = 'in.csv'");
    sandbox.write("in.csv", "id\n1\n2\n");
    let run = |password: &str, point: u32, args: &[&str]| -> crate::common::Outcome {
        let mut command = sandbox.command(&[&["run", "job.toml"], args].concat());
        command.env("PW", password).env("SHEETWAVE_CRASH_AT", point.to_string()).output().unwrap().into()
    };
    // By its eleventh change, both workbooks are staged.
    run("first", 11, &[]).exits(137, &[]);
    run("second", u32::MAX, &["--resume"]).exits(1, &["cannot resume", "password"]);
    run("first", u32::MAX, &["--resume"]).exits(0, &["from the earlier attempt"]);

    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    run("first", u32::MAX, &["--shard=0/2", "--run-id=a"]).ok();
    run("second", u32::MAX, &["--shard=1/2", "--run-id=a"]).exits(1, &["password"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_replaced_under_another_spelling_is_no_leftover() {
    let sandbox =
        sandbox("path = 'out/a.csv'\nif_exists = 'replace'", "source = 'in.csv'\non_error = 'reject'");
    sandbox.write("in.csv", "id,name\n1,a\n2,b\n3,c,too many\n");
    std::os::unix::fs::symlink("out", sandbox.path("link")).unwrap();
    for rejects in ["out/bad.csv", "link/bad.csv"] {
        sandbox.run(&["run", "job.toml", "--set", &format!("output.rejects={rejects}")]).exits(3, &[]);
        assert!(sandbox.read("out/bad.csv").contains("too many"));
    }
}

#[test]
fn the_plan_says_that_an_output_is_open() {
    for owner_file in ["~$report.xlsx", ".~lock.report.xlsx#"] {
        let sandbox = sandbox("path = 'report.xlsx'\nif_exists = 'replace'", "source = 'in.csv'");
        sandbox.write("in.csv", "id\n1\n");
        assert_eq!(sandbox.run(&["run", "job.toml", "--quiet"]).ok().stderr, "");
        sandbox.write(owner_file, "");
        sandbox.run(&["plan", "job.toml"]).exits(0, &["report.xlsx seems to be open"]);
    }
}
