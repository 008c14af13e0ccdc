//! Inboxes: each file is loaded once, and none is lost.

use std::io::Write;

use serde_json::{Value, json};

use crate::Site;

const APPENDING: &str = "path = '@out/log.csv'\nif_exists = 'append'";

fn inbox(site: Site, output: &str, link: &str) -> Site {
    site.job(&format!("[params]\nday = 1\n[output]\n{output}\n[[link]]\nsource = '@in/**/*.csv'\n{link}"));
    std::fs::create_dir(site.sandbox.path("in")).unwrap();
    site
}

fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn once_leaves_out_what_was_loaded_under_any_name_and_params() {
    for site in Site::each() {
        let site = inbox(site, APPENDING, "once = true");
        assert!(site.run(&[]).ok().stdout.contains("No new file"));
        assert_eq!(site.sandbox.files(""), ["job.toml"]);

        site.put("in/a.csv", "id\n1\n2\n");
        site.put("in/b.csv", "id\n1\n2\n");
        let done = site.run(&["--json"]).ok().json();
        let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(b"id\n1\n2\n"));
        let input = &done["inputs"][0];
        assert_eq!(
            json!([done["job"], done["run"], input["size"], input["rows"], input["hash"]]),
            json!(["job", 2, 7, 2, hash])
        );
        assert_eq!(each(&done["left_out"], "reason"), json!(["duplicate"]));

        site.lose_state();
        site.put("in/c.csv", "id\n3\n");
        site.put("in/sub/d.csv", "id\n1\n2\n");
        let said = site.run(&["--set=params.day=2"]).ok().stdout;
        assert!(
            said.contains("in/sub/d.csv: already loaded as") && said.contains("in/c.csv: 5 B, 1 row"),
            "{said}"
        );
        site.put("in/a.csv", "id\n4\n");
        site.run(&[]).ok();
        site.run(&["--resume"]).ok();
        assert_eq!(site.files("out")["log.csv"], "id\n1\n2\n3\n4\n");
    }
}

#[test]
fn files_are_archived_and_never_over_another() {
    for site in Site::each() {
        let site = inbox(
            site,
            APPENDING,
            "once = true\narchive = '@in/done/{day}'\non_error = 'reject'\ncolumns = ['id']",
        );
        site.put("in/a.csv", "id\n1\n");
        site.put("in/b.csv", "id,note\n2,a\n3,too,many\n");
        site.put("in/c.csv", "other\n9\n");
        let done = site.run(&["--json"]).exits(3, &[]).json();
        assert_eq!(each(&done["inputs"], "rejected"), json!([null, null, true]));
        for content in ["id\n1\n", "id\n4\n"] {
            site.put("in/a.csv", content);
            site.run(&[]).ok();
        }
        site.put("in/c.csv", "other\n9\n");
        site.run(&["--set=params.day=2"]).exits(3, &["in/c.csv"]);
        site.run(&["--set=params.day=3"]).ok();
        assert_eq!(
            site.names("in"),
            ["1/a (2).csv", "1/a (3).csv", "1/a.csv", "1/b.csv", "1/rejected/c.csv", "2/rejected/c.csv"]
                .map(|name| format!("done/{name}"))
        );
        let out = site.files("out");
        assert_eq!((out["log.csv"].as_str(), out["log-rejects.csv"].lines().count()), ("id\n1\n2\n4\n", 4));
    }
}

#[test]
fn an_archive_alone_loads_every_delivery() {
    let site = inbox(Site::on_disk(), APPENDING, "archive = 'done'");
    for _ in 0..2 {
        site.put("in/a.csv", "id\n1\n");
        site.run(&[]).ok();
    }
    assert_eq!((site.files("out")["log.csv"].as_str(), site.names("in").len()), ("id\n1\n1\n", 0));
}

#[cfg(feature = "cloud")]
#[test]
fn an_archive_may_be_in_another_store() {
    let site = inbox(Site::in_bucket(), APPENDING, "archive = 'done'");
    site.put("in/a.csv", "id\n1\n");
    site.run(&[]).ok();
    assert_eq!((site.sandbox.files("done"), site.names("in")), (vec!["a.csv".to_owned()], vec![]));
    assert_eq!(site.sandbox.read("done/a.csv"), "id\n1\n");
}

#[test]
fn an_output_that_differs_for_each_run_is_never_replaced() {
    for (path, second) in [("out/{day}/log.csv", "2/log.csv"), ("out/log-{day}.csv", "log-2.csv")] {
        let site = inbox(Site::on_disk(), &format!("path = '{path}'\nif_exists = 'replace'"), "once = true");
        site.put("in/a.csv", "id\n1\n");
        site.run(&[]).ok();
        site.run(&[]).ok();
        site.put("in/b.csv", "id\n2\n");
        site.run(&[]).exits(1, &["its rows would not be loaded again"]);
        site.run(&["--set=params.day=2"]).ok();
        assert_eq!((site.files("out")[second].as_str(), site.names("out").len()), ("id\n2\n", 2));
    }
}

#[test]
fn a_link_with_nothing_new_leaves_its_sheet_alone() {
    let links =
        "once = true\ncolumns = ['id']\n[[link]]\nsource = 'other/*.csv'\nonce = true\ncolumns = ['id']";
    let site = inbox(Site::on_disk(), "path = 'book.xlsx'\nif_exists = 'append'", links);
    site.put("in/a.csv", "id\n1\n");
    site.run(&[]).exits(1, &["the inbox other/ does not exist"]);
    site.put("other/readme.txt", "");
    site.run(&[]).ok();
    site.put("other/b.csv", "id\n2\n3\n");
    site.run(&[]).ok();
    let sheets = site.sandbox.workbook("book.xlsx");
    assert_eq!(
        Vec::from_iter(sheets.iter().map(|(name, rows)| (name.as_str(), rows.len()))),
        [("Sheet1", 2), ("Sheet2", 3)]
    );
}

#[test]
fn a_link_that_stacks_inboxes_gets_the_rows_of_whichever_have_some() {
    let links = "once = true\nwrite = false\n[[link]]\nsource = 'other/*.csv'\nonce = true\nwrite = false\n\
                 [[link]]\nfrom = ['in', 'other']";
    let site = inbox(Site::on_disk(), APPENDING, links);
    site.put("other/a.csv", "id\n1\n");
    site.run(&[]).ok();
    site.put("in/b.csv", "id\n2\n");
    site.put("other/empty.csv", "");
    site.run(&[]).ok();
    assert!(site.run(&[]).ok().stdout.contains("other/empty.csv: already loaded"));
    assert_eq!(site.files("out")["log.csv"], "id\n1\n2\n");
}

#[test]
fn a_plan_names_new_and_loaded_files_and_moves_none() {
    let site = inbox(Site::on_disk(), APPENDING, "once = true\narchive = 'done'");
    site.put("in/a.csv", "id\n1\n");
    site.run(&[]).ok();
    site.run(&[]).ok();
    assert!(site.sandbox.run(&["verify", "job.toml"]).ok().stdout.contains("1 file intact"));
    site.put("in/again.csv", "id\n1\n");
    site.put("in/b.csv", "id\n2\n");
    let before = site.sandbox.files("");
    let said = site.sandbox.run(&["plan", "job.toml"]).ok().stdout;
    assert!(
        said.contains("takes in/b.csv") && said.contains("left out in/again.csv: already loaded as in/a.csv"),
        "{said}"
    );
    assert_eq!(site.sandbox.files(""), before);
}

#[test]
fn a_failed_run_loads_and_moves_nothing() {
    let site = inbox(
        Site::on_disk(),
        &format!("{APPENDING}\npublish = 'each'\nmax_records = 1"),
        "archive = 'done'",
    );
    site.put("in/a.csv", "id\n1\n2\n");
    site.put("in/b.csv", "id,note\n3,a\n4,too,many\n");
    site.run(&[]).exits(1, &["in/b.csv"]);
    site.put("in/b.csv", "id\n3\n");
    site.put("done", "a file");
    site.run(&[]).exits(1, &["done is not a folder"]);
    assert_eq!(site.sandbox.files(""), ["done", "in/a.csv", "in/b.csv", "job.toml"]);
}

#[test]
fn what_would_lose_rows_is_refused_in_the_job() {
    let lookup = "key = 'id'\n[[link]]\nsource = 'b.csv'";
    let joined = "write = false\n[[link]]\nsource = 'b.csv'\nsteps = [{ join = 'in', on = 'id' }]";
    for (output, link, words) in [
        ("path = 'log.csv'\nif_exists = 'replace'", "", "must keep the earlier ones"),
        ("path = '-'", "", "must keep the earlier ones"),
        (APPENDING, "limit = 5", "past the limit"),
        (APPENDING, lookup, "looked up"),
        (APPENDING, joined, "joined"),
        (APPENDING, "archive = 'in'", "is in the archive"),
    ] {
        inbox(Site::on_disk(), output, &format!("once = true\n{link}")).run(&[]).exits(2, &[words]);
    }
}

#[test]
fn a_file_that_is_being_written_waits_for_a_later_run() {
    let site = inbox(Site::on_disk(), APPENDING, "archive = 'done'");
    site.put("in/a.csv", "id\n1\n");
    site.put("in/growing.csv", "id\n");
    let mut rows = 0;
    std::thread::scope(|scope| {
        let mut add_a_row = || {
            let mut file =
                std::fs::File::options().append(true).open(site.sandbox.path("in/growing.csv")).unwrap();
            file.write_all(b"2\n").unwrap();
            rows += 1;
        };
        add_a_row();
        let run = scope.spawn(|| site.run(&[]));
        while !run.is_finished() {
            add_a_row();
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        assert!(run.join().unwrap().ok().stdout.contains("in/growing.csv: still being written"));
    });
    assert_eq!(site.files("out")["log.csv"], "id\n1\n");
    site.put("in/growing.csv", &site.sandbox.read("in/growing.csv"));
    if cfg!(target_os = "linux") {
        let _paused_writer =
            std::fs::File::options().append(true).open(site.sandbox.path("in/growing.csv")).unwrap();
        assert!(site.run(&[]).ok().stdout.contains("still being written"));
    }
    site.run(&[]).ok();
    assert_eq!(site.files("out")["log.csv"], format!("id\n1\n{}", "2\n".repeat(rows)));
}

/// Kills a run at every `step`th point in turn, and then runs the job again on another day, without its state folder.
#[cfg(debug_assertions)]
fn kill_everywhere(site: fn() -> Site, output: &str, link: &str, step: usize) {
    for point in (1..).step_by(step) {
        let site = inbox(site(), output, link);
        site.put("in/a.csv", "id\n1\n");
        site.run(&[]).ok();
        site.put("in/b.csv", "id\n2\n3\n");
        site.put("in/c.csv", "id\n4\n");
        let has_ended = site.run_until(point, &["--set=params.day=2"]).is_some();
        site.lose_state();
        site.put("in/d.csv", "id\n5\n");
        site.run(&["--set=params.day=3"]).ok();

        let mut ids = Vec::new();
        for (name, text) in site.files("out") {
            if name.ends_with(".xlsx") {
                ids.extend(
                    site.sandbox.workbook(&format!("out/{name}"))[0].1[1..]
                        .iter()
                        .map(|row| row[0].to_string()),
                );
            } else {
                ids.extend(text.lines().skip(1).map(str::to_owned));
            }
        }
        ids.sort();
        assert_eq!(ids, ["1", "2", "3", "4", "5"], "at {point}");
        let mut kept = Vec::from_iter(site.files("in").into_values());
        kept.sort();
        kept.dedup();
        assert_eq!(kept.len(), 4, "at {point}");
        assert!(!link.contains("archive") || site.names("in").iter().all(|name| name.starts_with("done/")));
        if has_ended {
            return assert!(point > 10);
        }
    }
}

#[cfg(debug_assertions)]
#[test]
fn each_file_is_in_a_workbook_once_wherever_a_run_is_killed() {
    kill_everywhere(Site::on_disk, "path = 'out/log.xlsx'\nif_exists = 'append'", "archive = 'in/done'", 1);
}

#[cfg(debug_assertions)]
#[test]
fn each_file_is_in_one_days_output_wherever_a_run_is_killed() {
    kill_everywhere(Site::on_disk, "path = 'out/{day}/log.csv'\nmax_records = 2", "once = true", 1);
}

#[cfg(all(debug_assertions, feature = "cloud"))]
#[test]
fn each_object_is_loaded_once_wherever_a_run_is_killed() {
    kill_everywhere(Site::in_bucket, APPENDING, "once = true\narchive = '@in/done'", 2);
}
