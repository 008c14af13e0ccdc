//! Picking, renaming, typing and adding columns.

use crate::*;

const ORDERS: &str = "id,Amt ,zip\n1,10.50,501\n2,7,902\n";

fn picked(link: &str) -> (Sandbox, common::Outcome) {
    let sandbox =
        sandbox(&job("o.jsonl", &format!("[[link]]\nsource = 'a.csv'\n{link}")), &[("a.csv", ORDERS)]);
    let outcome = sandbox.run(&["run", "job.toml"]);
    (sandbox, outcome)
}

fn first_row(link: &str) -> String {
    let (sandbox, outcome) = picked(link);
    outcome.ok();
    sandbox.read("o.jsonl").lines().next().unwrap().to_owned()
}

#[test]
fn columns_are_picked_ordered_renamed_and_typed() {
    assert_eq!(
        first_row("columns = [{ name = 'Amount', column = 'AMT' }, '*']"),
        r#"{"Amount":10.50,"id":1,"zip":501}"#
    );
    assert_eq!(first_row("columns = [{ column = 3, type = 'text' }, 'id']"), r#"{"zip":"501","id":1}"#);
    assert_eq!(
        first_row(
            "columns = [{ name = 'f', take = 'file.name' }, { take = 'row.number' }, { take = 'file.size' }]"
        ),
        format!(r#"{{"f":"a.csv","row.number":2,"file.size":{}}}"#, ORDERS.len())
    );
}

#[test]
fn propagation_adds_the_other_columns_as_text() {
    assert_eq!(
        first_row("propagate = true\ncolumns = ['amt']"),
        r#"{"amt":10.50,"Column_A":"1","Column_C":"501"}"#
    );
    picked("propagate = true\ncolumns = [{ name = 'Column_A', column = 2 }]")
        .1
        .exits(2, &["two columns would be called \"Column_A\""]);
}

#[test]
fn a_wrong_column_is_shown_at_its_line() {
    picked("columns = ['id',\n 'amount']")
        .1
        .exits(2, &["there is no column \"amount\"", "job.toml:6", "id, Amt, zip"]);
    picked("columns = [{ column = 4 }]").1.exits(2, &["there is no column 4"]);
    picked("columns = [{ take = 'cell.comment', column = 1 }]").1.exits(2, &["needs a workbook"]);
}

#[test]
fn a_value_must_fit_its_declared_type() {
    picked("columns = [{ name = 'amt', type = 'integer' }]")
        .1
        .exits(1, &["a.csv, row 2, column amt", "10.50"]);
}

#[test]
fn a_limit_takes_the_first_records() {
    let (sandbox, outcome) = picked("limit = 1");
    outcome.ok();
    assert_eq!(sandbox.read("o.jsonl").lines().count(), 1);
}

#[test]
fn rejects_add_up_and_stay_inert() {
    let link = "rejects = 'bad.csv'\n[[link]]\nsource = 'a.csv'\non_error = 'reject'\ncolumns = ['id', { name = 'n', type = 'integer' }]";
    let sandbox = sandbox(&job("o.csv", link), &[("a.csv", "id,n\n1,5\n2,=cmd()\n3,6,extra\n4,7\n")]);
    sandbox.run(&["run", "job.toml", "--set", "link.a.max_rejects=1"]).exits(1, &["row 4", "max_rejects"]);
    let totals = &plan_and_run(&sandbox, 3)["links"][0];
    assert_eq!([&totals["read"], &totals["written"], &totals["rejected"]], [4, 2, 2]);
    assert_eq!(sandbox.read("o.csv"), "id,n\n1,5\n4,7\n");
    let rejects = sandbox.read("bad.csv");
    assert!(
        rejects.starts_with("link,file,sheet,row,column,value,reason\na,a.csv,,3,n,'=cmd(),"),
        "{rejects}"
    );
    assert_eq!(rejects.lines().count(), 3);
}

#[test]
fn a_format_outside_excels_grammar_is_refused_in_the_job() {
    for (format, why) in
        [("hh:mm:ss.000000", "three decimals"), ("[Color 99]0", "1 to 56"), ("[>]0", "without a number")]
    {
        let link = format!("[[link]]\nsource = 'a.csv'\ncolumns = [{{ name = 'a', format = '{format}' }}]");
        let sandbox = sandbox(&job("w.xlsx", &link), &[("a.csv", "a\n1\n")]);
        sandbox.run(&["run", "job.toml"]).exits(2, &[why, "job.toml:5"]);
    }
}
