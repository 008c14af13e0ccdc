//! Where waves end.

use crate::*;

/// The plan of links `a`, `b` and so on, each with these `waves` over a column `k` of one-letter keys.
fn planned(waves: &str, links: &[&str]) -> Sandbox {
    let sandbox = Sandbox::default();
    let mut text = job("w.xlsx", "");
    for (keys, name) in links.iter().zip('a'..) {
        let rows = keys.chars().map(|key| {
            format!(
                "{},{}\n",
                if key == '_' { ' ' } else { key.to_ascii_lowercase() },
                if key.is_uppercase() { "bad" } else { "1" }
            )
        });
        sandbox.write(&format!("{name}.csv"), format!("k,n\n{}", rows.collect::<String>()));
        text += &format!(
            "[[link]]\nsource = '{name}.csv'\nsheet = '{name}'\non_error = 'reject'\ncolumns = ['k', {{ name = 'n', type = 'integer' }}]\n{waves}\n"
        );
    }
    sandbox.write("job.toml", text);
    sandbox
}

/// An upper-case key is a row that is rejected, and `_` is an empty key.
fn waves_of(waves: &str, links: &[&str]) -> String {
    let has_rejects = links.concat().contains(char::is_uppercase);
    table(&plan_and_run(&planned(waves, links), if has_rejects { 3 } else { 0 }))[0].replace("w.xlsx ", "")
}

const AFTER: &str = "waves = { mode = 'column-value', column = 'k', value = 'y' }";
const BEFORE: &str = "waves = { mode = 'column-value', column = 'K', value = 'y', marker = 'before' }";
const DUPLICATE: &str = "waves = { mode = 'duplicate-key', column = 'k' }";
const CHANGE: &str = "waves = { mode = 'key-change', column = 'k' }";

#[test]
fn a_marker_makes_no_empty_wave() {
    assert_eq!(waves_of(AFTER, &["yaayy"]), "a=w1:1+w2:3+w3:1");
    assert_eq!(waves_of(BEFORE, &["yaayy"]), "a=w1:3+w2:1+w3:1");
}

#[test]
fn an_empty_key_is_a_value() {
    assert_eq!(waves_of(DUPLICATE, &["a_b_ab"]), "a=w1:3+w2:3");
    assert_eq!(waves_of(CHANGE, &["__aa_"]), "a=w1:2+w2:2+w3:1");
}

#[test]
fn a_rejected_row_is_not_counted_but_its_marker_is() {
    assert_eq!(waves_of("waves = { count = 2 }", &["aAaaa"]), "a=w1:2+w2:2");
    assert_eq!(waves_of(AFTER, &["aYYa"]), "a=w1:1+w2:1");
}

#[test]
fn keys_compare_by_value_and_text_by_its_case() {
    let job = job("w.xlsx", &format!("[[link]]\nsource = 'a.csv'\n{CHANGE}"));
    for (keys, expected) in
        [("1.0\n1.00\n 2.00 ", "w1:2+w2:1"), ("true\nTRUE\nFALSE", "w1:2+w2:1"), ("a\na \nA", "w1:2+w2:1")]
    {
        let sandbox = sandbox(&job, &[("a.csv", &format!("k\n{keys}\n"))]);
        assert_eq!(table(&plan_and_run(&sandbox, 0)), [format!("w.xlsx Sheet1={expected}")]);
    }
}

#[test]
fn links_with_one_key_go_in_step() {
    assert_eq!(waves_of(CHANGE, &["zzmq", "zqqr"]), "a=w1:2+w2:1+w3:1 b=w1:1+w3:2+w4:1");
    let conflict = planned(CHANGE, &["xab", "xba"]);
    conflict
        .run(&["run", "job.toml"])
        .exits(1, &["conflicting orders", "a is at \"a\"", "b has \"b\" before \"a\""]);
    assert_eq!(conflict.files(""), ["a.csv", "b.csv", "job.toml"]);
}

#[test]
fn a_burst_ends_a_wave_and_restarts_its_rule() {
    let burst = "fetch = { as = 'burst', unit = 3 }";
    assert_eq!(
        waves_of(&format!("{burst}\nwaves = {{ count = 2 }}"), &["aaaaaaa"]),
        "a=w1:2+w2:1+w3:2+w4:1+w5:1"
    );
    assert_eq!(waves_of(&format!("{burst}\n{DUPLICATE}"), &["abcdab"]), "a=w1:3+w2:3");
}

/// Runs links in step with three records to a sheet, and gives the files and the warnings.
fn documents(split: &str, links: &[&str]) -> (Vec<String>, Vec<String>) {
    let sandbox = planned(CHANGE, links);
    let job = sandbox.read("job.toml").replace("[output]", &format!("[output]\nmax_records = 3\n{split}"));
    sandbox.write("job.toml", job);
    let done = plan_and_run(&sandbox, 0);
    let warnings = done["warnings"].as_array().unwrap().iter();
    (table(&done), warnings.map(|it| it["message"].as_str().unwrap().to_owned()).collect())
}

#[test]
fn a_key_stays_in_one_file_by_default() {
    let (files, warnings) = documents("", &["aabbc"]);
    assert_eq!(files, ["w.xlsx a=w1:2", "w-002.xlsx a=w2:2+w3:1"]);
    assert!(warnings.is_empty(), "{warnings:?}");
}

#[test]
fn each_key_that_is_cut_or_comes_back_is_named() {
    let (_, warnings) = documents("", &["abbbbbbbac"]);
    assert_eq!(
        warnings,
        [
            "k \"b\" is cut: it starts on sheet a of w-002.xlsx, and the rest does not fit there",
            "k \"a\" comes back after other keys, so its rows are in several waves; sort by k",
        ]
    );
    // The heading of b has room in the first file, and none of its lines has.
    let (files, warnings) = documents("split = 'when-full'", &["ab", "aaab"]);
    assert_eq!(files, ["w.xlsx a=w1:1+w2:1 b=w1:3", "w-002.xlsx a= b=w2:1"]);
    assert!(matches!(&warnings[..], [cut] if cut.starts_with("k \"b\" is cut")), "{warnings:?}");
}
