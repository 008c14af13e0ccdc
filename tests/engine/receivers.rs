//! CSV files as their receivers need them.

use crate::*;

const ROWS: &str = "name,price,note\nKöln,1.50,=1+1\n\"a;b\",-2.25,-\n";

fn written(keys: &str, rows: &str) -> Sandbox {
    sandbox(&job("out.csv", &format!("{keys}\n[[link]]\nsource = 'in.csv'")), &[("in.csv", rows)])
}

#[test]
fn plain_csv_is_exact_and_counts_what_looks_like_a_formula() {
    let sandbox = written("", ROWS);
    assert_eq!(warnings(&plan_and_run(&sandbox, 0)), ["formula-text note 1"]);
    assert_eq!(sandbox.read("out.csv"), "name,price,note\nKöln,1.50,=1+1\na;b,-2.25,-\n");
}

#[test]
fn excels_dialect_has_a_mark_crlf_and_inert_text() {
    let sandbox = written("dialect = 'excel'\ndecimal = ','", ROWS);
    plan_and_run(&sandbox, 0);
    assert_eq!(sandbox.read("out.csv"), "\u{FEFF}name;price;note\r\nKöln;1,50;'=1+1\r\n\"a;b\";-2,25;-\r\n");
}

#[test]
fn any_value_that_holds_the_delimiter_is_quoted() {
    let sandbox = written("delimiter = ','\ndecimal = ','", "a,b\n1.5,\n");
    plan_and_run(&sandbox, 0);
    assert_eq!(sandbox.read("out.csv"), "a,b\n\"1,5\",\n");
}

#[test]
fn every_encoding_appends_and_verifies() {
    let text = "a\tb\nKöln\t1\nKöln\t1\n";
    let utf16 = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    for (encoding, expected) in
        [("windows-1252", latin1), ("utf-16", utf16), ("utf-8-bom", format!("\u{FEFF}{text}").into())]
    {
        let sandbox = written(
            &format!("encoding = '{encoding}'\ndelimiter = 'tab'\nif_exists = 'append'"),
            "a,b\nKöln,1\n",
        );
        plan_and_run(&sandbox, 0);
        plan_and_run(&sandbox, 0);
        assert_eq!(sandbox.bytes("out.csv"), expected, "{encoding}");
        sandbox.run(&["verify", "job.toml"]).ok();
        let other =
            if encoding == "utf-8-bom" { "output.encoding=windows-1252" } else { "output.encoding=utf-8" };
        sandbox.run(&["run", "job.toml", "--set", other]).exits(1, &["another encoding"]);
    }
}

#[test]
fn a_character_that_the_encoding_lacks_is_never_replaced() {
    for (encoding, value) in
        [("windows-1252", "Łódź"), ("iso-8859-1", "€"), ("ascii", "ö"), ("shift_jis", "¥x")]
    {
        let sandbox = written(&format!("encoding = '{encoding}'"), &format!("a,b\nok,1\n{value},2\n"));
        sandbox.run(&["plan", "job.toml"]).exits(1, &["row 3", "column a", "cannot hold"]);
        sandbox.run(&["run", "job.toml", "--set", "link.on_error=reject"]).exits(3, &[]);
        assert_eq!(sandbox.read("out.csv"), "a,b\nok,1\n");
    }
}

#[test]
fn wrong_settings_are_refused_in_the_job() {
    for (keys, why) in [("delimiter = 'ab'", "between fields"), ("encoding = 'klingon'", "no encoding")] {
        written(keys, ROWS).run(&["run", "job.toml"]).exits(2, &[why]);
    }
    let as_workbook = ["run", "job.toml", "--set", "output.path=a.xlsx"];
    written("delimiter = ';'", ROWS).run(&as_workbook).exits(2, &["is for CSV and TSV"]);
}
