//! Runs into a folder that earlier runs have written to.

use crate::*;

/// Runs the job on these rows of `a.csv`.
#[track_caller]
fn run_on(sandbox: &Sandbox, rows: &str) -> serde_json::Value {
    sandbox.write("a.csv", rows);
    plan_and_run(sandbox, 0)
}

fn writing(path: &str, output: &str, link: &str) -> Sandbox {
    sandbox(&job(path, &format!("{output}\n[[link]]\nsource = 'a.csv'\n{link}")), &[])
}

#[test]
fn appending_keeps_each_value_on_its_own_sheet() {
    let sandbox = writing("o.xlsx", "if_exists = 'append'", "sheet_field = 's'");
    run_on(&sandbox, "n,s\n1,East\n2,EAST\n3,A/B\n");
    run_on(&sandbox, "n,s\n4,EAST\n5,A:B\n");
    run_on(&sandbox, "n,s\n6,A/B\n7,East\n");
    assert_eq!(
        sheets(&sandbox, "o.xlsx"),
        ["East: n / 1 / 7", "EAST_2: n / 2 / 4", "A_B: n / 3 / 6", "A_B_2: n / 5"]
    );
    std::fs::remove_file(sandbox.path("o.xlsx")).unwrap();
    run_on(&sandbox, "n,s\n8,EAST\n");
    assert_eq!(sheets(&sandbox, "o.xlsx"), ["EAST: n / 8"]);
}

#[test]
fn values_that_differ_in_case_keep_their_folders_in_any_order() {
    for (layout, first, second) in [
        ("hadoop", "q=x/p=North/part-00000.csv", "q=x/p=%4EORTH/part-00000.csv"),
        ("traditional", "x/North/a.csv", "x/NORTH (2)/a.csv"),
    ] {
        let keys = format!("if_exists = 'replace'\npartition_by = ['q', 'p']\nlayout = '{layout}'");
        let sandbox = writing("o/a.csv", &keys, "");
        run_on(&sandbox, "n,p,q\n1,North,x\n2,NORTH,x\n");
        let files = sandbox.files("o");
        run_on(&sandbox, "n,p,q\n4,NORTH,x\n3,North,x\n");
        assert_eq!(sandbox.files("o"), files);
        assert_eq!([first, second].map(|file| sandbox.read(&format!("o/{file}"))), ["n\n3\n", "n\n4\n"]);
    }
}

#[test]
fn a_partitioned_run_without_records_fails_and_its_headers_do_not_linger() {
    let sandbox = writing("o/a.csv", "if_exists = 'replace'\npartition_by = 'p'\nlayout = 'hadoop'", "");
    run_on(&sandbox, "n,p\n1,N\n");
    let files = sandbox.files("o");
    sandbox.run(&["run", "job.toml", "--set", "link.limit=0"]).exits(1, &["no records", "allow_empty"]);
    assert_eq!(sandbox.files("o"), files);
    sandbox.run(&["run", "job.toml", "--set", "link.limit=0", "--set", "output.allow_empty=true"]).ok();
    assert_eq!(run_on(&sandbox, "n,p\n2,N\n")["removed"], serde_json::json!(["o/part-00000.csv"]));
    assert_eq!(sandbox.files("o"), files);
}

#[test]
fn appending_goes_on_after_the_last_file_when_earlier_ones_are_gone() {
    let sandbox = writing("o/w{n}.csv", "if_exists = 'append'\nmax_records = 2", "");
    run_on(&sandbox, "n\n1\n2\n3\n4\n5\n");
    std::fs::rename(sandbox.path("o/w001.csv"), sandbox.path("o/w2026.csv")).unwrap();
    assert_eq!(table(&run_on(&sandbox, "n\n6\n7\n")), ["o/w003.csv Sheet1=w1:1", "o/w004.csv Sheet1=w1:1"]);
    assert_eq!(sandbox.read("o/w003.csv"), "n\n5\n6\n");
}

#[test]
fn resuming_a_finished_append_does_not_fill_the_room_in_an_earlier_file() {
    let keys = "if_exists = 'append'\nmax_records = 3\nsplit = 'between-waves'";
    let sandbox = writing("o/w{n}.csv", keys, "waves = { count = 2 }");
    run_on(&sandbox, "n\n1\n2\n3\n4\n");
    run_on(&sandbox, "n\n5\n");
    sandbox.run(&["run", "job.toml", "--resume"]).ok();
    assert_eq!(["o/w001.csv", "o/w002.csv"].map(|file| sandbox.read(file)), ["n\n1\n2\n", "n\n3\n4\n5\n"]);
    sandbox.write("o/w002.csv", "n\n3\n4\n5\n9\n");
    sandbox
        .run(&["run", "job.toml", "--resume"])
        .exits(1, &["o/w002.csv has changed since these rows were added"]);
}

#[test]
fn resuming_is_refused_when_the_source_was_mended_after_files_were_released() {
    let keys = "if_exists = 'append'\nmax_records = 20000\npublish = 'each'";
    let sandbox = writing("o/w{n}.csv", keys, "columns = [{ name = 'n', type = 'integer' }]");
    let rows: String = (0..300_000).map(|n| format!("{n}\n")).collect();
    sandbox.write("a.csv", format!("n\n{rows}bad\n"));
    sandbox.run(&["run", "job.toml"]).exits(1, &["bad", "what was released before this stays"]);
    let released = sandbox.files("o");
    sandbox.write("a.csv", format!("n\n{rows}"));
    sandbox.run(&["run", "job.toml", "--resume"]).exits(1, &["cannot resume", "will be there twice"]);
    assert_eq!(sandbox.files("o"), released);
    std::fs::remove_dir_all(sandbox.path("o")).unwrap();
    sandbox.run(&["run", "job.toml", "--resume"]).ok();
    assert_eq!(sandbox.files("o").iter().filter(|name| !name.ends_with("-receipts")).count(), 15);
}

#[test]
fn an_empty_param_in_a_path_is_refused() {
    let sandbox = writing("o/{sub}/a.csv", "[params]\nsub = ''", "");
    sandbox.write("a.csv", "n\n1\n");
    sandbox.run(&["run", "job.toml"]).exits(2, &["sub", "empty"]);
}

#[test]
fn the_plan_sees_what_is_in_the_way_of_a_folder_or_of_the_rejects() {
    for (path, keys, words) in [
        ("a.csv/sub/o.csv", "rejects = 'r.csv'", "a.csv is not a folder"),
        ("o.csv", "rejects = 'o-002.csv'", "would take the place of o-002.csv"),
        ("o/w.csv", "partition_by = 'p'", "would take the place of o/w-rejects.csv/w.csv"),
    ] {
        let sandbox = writing(path, &format!("max_records = 1\n{keys}"), "on_error = 'reject'");
        sandbox.write("a.csv", "n,p\n1,w-rejects.csv\n2,b\n3,too,many\n");
        let plan = sandbox.run(&["plan", "job.toml", "--json"]).json();
        assert!(plan["obstacle"]["message"].as_str().unwrap().contains(words), "{plan}");
        sandbox.run(&["run", "job.toml"]).exits(1, &[]);
        assert_eq!(sandbox.files(""), ["a.csv", "job.toml"]);
    }
}
