//! Files that are named after partition values.

use crate::*;

/// A job that writes a file for each `c` of `in.csv`.
fn by_value(path: &str, keys: &str) -> Sandbox {
    sandbox(&job(path, &format!("partition_by = 'c'\n{keys}\n[[link]]\nsource = 'in.csv'")), &[])
}

/// Runs it on a row for each value, whose `v` is that value. No state is kept unless the job `remembers`.
fn run(sandbox: &Sandbox, values: &[&str], remembers: bool) -> serde_json::Value {
    let rows: String = values.iter().map(|value| format!("\"{value}\",\"<{value}>\"\n")).collect();
    sandbox.write("in.csv", format!("c,v\n{rows}"));
    if !remembers {
        let _ = std::fs::remove_dir_all(sandbox.state());
    }
    plan_and_run(sandbox, 0)
}

/// Each file under `out`, with its rows.
fn contents(sandbox: &Sandbox) -> Vec<String> {
    let rows = |path: &str| match path.ends_with(".xlsx") {
        true => sheets(sandbox, path)[0].replace("Sheet1: v / ", "").replace(" / ", ""),
        false => sandbox.read(path).lines().skip(1).collect(),
    };
    let files = sandbox.files("out").into_iter().filter(|file| !file.starts_with(".sheetwave"));
    files.map(|file| format!("{file} {}", rows(&format!("out/{file}")))).collect()
}

#[test]
fn names_are_readable_legal_and_inside_the_folder() {
    let sandbox = by_value("out/{c}.xlsx", "");
    let done = run(&sandbox, &["Alder A/S", "../up", "..", "CON", "", "{n}", "north", "North"], true);
    assert_eq!(
        contents(&sandbox),
        [
            "(blank).xlsx <>",
            "Alder A_S.xlsx <Alder A/S>",
            "CON_.xlsx <CON>",
            "North (2).xlsx <North>",
            "_._up.xlsx <../up>",
            "__.xlsx <..>",
            "_n}.xlsx <{n}>",
            "north.xlsx <north>",
        ]
    );
    assert_eq!(
        done["renamed"][0],
        serde_json::json!({"what": "file", "value": "Alder A/S", "name": "Alder A_S"})
    );
}

#[test]
fn other_columns_still_make_folders() {
    let keys = "partition_by = ['y', 'c', 'k']\n[params]\nm = '06'\n[[link]]\nsource = 'in.csv'";
    let sandbox = sandbox(&job("out/{k}/{c} {m}.csv", keys), &[("in.csv", "y,c,k,v\n2026,Ash,x,1\n")]);
    plan_and_run(&sandbox, 0);
    assert_eq!(contents(&sandbox), ["x/2026/Ash 06.csv 1"]);
}

#[test]
fn a_value_keeps_its_file_whatever_the_order_and_without_state() {
    let values = ["A/S", "A_S", "A:S", "a_s", "B", "B-002", "B", "B", "(blank)", ""];
    for (extension, mode) in [("xlsx", "replace"), ("xlsx", "append"), ("csv", "replace"), ("csv", "append")]
    {
        let sandbox =
            by_value(&format!("out/{{c}}.{extension}"), &format!("if_exists = '{mode}'\nmax_records = 2"));
        let mut reversed = values;
        reversed.reverse();
        for values in [&values[..], &reversed, &["A:S"], &["a_s", "B-002"]] {
            run(&sandbox, values, false);
        }
        let mut found = Vec::new();
        for file in contents(&sandbox) {
            let mut rows: Vec<&str> = file.split(['<', '>']).skip(1).step_by(2).collect();
            found.extend(rows.iter().map(|row| row.to_string()));
            rows.dedup();
            assert_eq!(rows.len(), 1, "{file}");
        }
        let mut expected = values.to_vec();
        if mode == "append" {
            expected.extend(values.into_iter().chain(["A:S", "a_s", "B-002"]));
        }
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{extension}, {mode}");
    }
}

#[test]
fn replacing_removes_only_the_leftovers_of_todays_values() {
    let sandbox = by_value("out/{c}.xlsx", "if_exists = 'replace'\nmax_records = 1");
    run(&sandbox, &["A", "A", "B", "B"], true);
    let done = run(&sandbox, &["A"], true);
    assert_eq!(contents(&sandbox), ["A.xlsx <A>", "B-002.xlsx <B>", "B.xlsx <B>"]);
    assert_eq!(done["removed"], serde_json::json!(["out/A-002.xlsx"]));
    assert_eq!(done["kept"].as_array().unwrap().len(), 2);
    assert_eq!(warnings(&done), ["earlier-files - 1"]);
}

#[test]
fn a_numbered_value_has_its_own_name_where_no_file_rolls_over() {
    for extension in ["xlsx", "csv"] {
        let sandbox = by_value(&format!("out/{{c}}.{extension}"), "if_exists = 'replace'");
        run(&sandbox, &["INV", "INV-002"], true);
        run(&sandbox, &["INV"], true);
        assert_eq!(
            contents(&sandbox),
            [format!("INV-002.{extension} <INV-002>"), format!("INV.{extension} <INV>")]
        );
    }
}

#[test]
fn names_avoid_sources_and_wildcards_skip_only_what_was_written() {
    let keys = "partition_by = 'c'\nif_exists = 'replace'\n[[link]]\nsource = '*.csv'";
    let sandbox =
        sandbox(&job("{c}.csv", keys), &[("in.csv", "c,v\nin,1\nB,2\n"), ("more.csv", "c,v\nB,3\n")]);
    for _ in 0..2 {
        let done = plan_and_run(&sandbox, 0);
        assert_eq!(done["links"][0]["read"], 3);
        assert!(done["files"][0]["path"].as_str().unwrap().starts_with("in~"));
    }
    assert_eq!([sandbox.read("in.csv"), sandbox.read("B.csv")], ["c,v\nin,1\nB,2\n", "v\n2\n3\n"]);
}
