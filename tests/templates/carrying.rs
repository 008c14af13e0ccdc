//! Formulas are carried by what the rows have in common, and no filled cell goes in silence.

use crate::book::*;
use crate::common::Sandbox;
use crate::{new_rows, warning_codes, with_template};

const ROWS: &str = "Item,Qty,Price\nBolt,10,2\nNut,20,1\n";

/// One sandbox that fills a workbook as its template, and one that appends to it.
pub fn both_ways(bytes: &[u8], rows: &str, link: &str) -> [Sandbox; 2] {
    let [filling, appending] = [(); 2].map(|()| with_template(bytes.to_vec(), rows));
    filling.filling(link);
    appending.appending(link).write("out.xlsx", bytes);
    [filling, appending]
}

fn warning_of(sandbox: &Sandbox, code: &str) -> String {
    let plan = sandbox.done();
    assert_eq!(warning_codes(&plan), [code]);
    plan["warnings"][0]["message"].as_str().unwrap().to_owned()
}

#[test]
fn the_formula_that_most_rows_share_is_carried() {
    let grid = "Item|Qty|Price|Sum / a|1|1|=B2*C2 / b|1|1|=B3*C3 / c|1|1|=B4*C4 / d|1|1|=B5*C5*0.5";
    let [filling, appending] = both_ways(&plain(grid), ROWS, "");
    assert!(warning_of(&filling, "template-dropped").ends_with("D5"));
    assert_eq!(filling.book("out.xlsx").grid(1), "Item|Qty|Price|Sum / Bolt|10|2|=B2*C2 / Nut|20|1|=B3*C3");
    assert!(appending.output().grid(1).ends_with("=B5*C5*0.5→7777 / Bolt|10|2|=B6*C6 / Nut|20|1|=B7*C7"));

    let first_is_odd = "Item|Qty|Price|Sum / a|1|1|=B2*C2*0.5 / b|1|1|=B3*C3 / c|1|1|=B4*C4";
    assert!(!with_template(plain(first_is_odd), ROWS).filling("").output().grid(1).contains("0.5"));
}

#[test]
fn formulas_with_no_majority_are_refused() {
    for sandbox in both_ways(&plain("Item|Qty|Price|Sum / a|1|1|=B2*C2 / b|1|1|=B3*C3*0.5"), ROWS, "") {
        sandbox.refused(1, &["column \"Sum\" has no formula that most", "D3 has =B3*C3*0.5"]);
    }
}

#[test]
fn a_reference_that_is_the_same_in_every_row_stays() {
    let top = "Rate|0.2 /  / Item|Qty|Price|Tax";
    for rows in ["a|1|1|=B4*C4*B1", "a|1|1|=B4*C4*B1 / b|1|1|=B5*C5*B1"] {
        let [filling, appending] = both_ways(&plain(&format!("{top} / {rows}")), ROWS, "");
        assert_eq!(filling.output().grid(1), format!("{top} / Bolt|10|2|=B4*C4*B$1 / Nut|20|1|=B5*C5*B$1"));
        appending.done();
        assert!(appending.output().grid(1).contains("|=B8*C8*B$1"));
    }
}

#[test]
fn a_running_column_keeps_the_number_that_it_starts_from() {
    let book = with_template(plain("No|k|v / 1|a|1 / =A2+1|b|2"), &new_rows(3)).filling("").output();
    assert_eq!(book.grid(1), "No|k|v / 1|new1|10 / =A2+1|new2|20 / =A3+1|new3|30");
}

#[test]
fn totals_of_every_form_are_kept_and_cover_the_new_rows() {
    for (before, filled, appended) in [
        ("B2+B3+B4", "SUM(B2:B3)", "SUM(B2:B6)"),
        ("SUM(B2,B3,B4)/2", "SUM(B2:B3)/2", "SUM(B2:B6)/2"),
        ("B2*C2+B3*C3+B4*C4", "SUMPRODUCT(B2:B3*C2:C3)", "SUMPRODUCT(B2:B6*C2:C6)"),
        ("COUNTA(A:A)", "COUNTA(A:A)", "COUNTA(A:A)"),
        ("SUM(B$2:B4)", "SUM(B$2:B3)", "SUM(B$2:B6)"),
        ("SUMPRODUCT(B2:B4,C2:C4)", "SUMPRODUCT(B2:B3,C2:C3)", "SUMPRODUCT(B2:B6,C2:C6)"),
        ("SUM(B2:OFFSET(B5,-1,0))", "SUM(B2:OFFSET(B4,-1,0))", "SUM(B2:OFFSET(B7,-1,0))"),
    ] {
        let bytes = plain(&format!("Item|Qty|Price / a|1|1 / b|1|1 / c|1|1 / Total|={before}"));
        for (sandbox, total) in both_ways(&bytes, ROWS, "").iter().zip([filled, appended]) {
            let grid = sandbox.output().grid(1);
            assert!(grid.ends_with(&format!("Nut|20|1 / Total|={total}")), "{grid}");
        }
    }
}

#[test]
fn subtotals_among_the_old_rows_are_named() {
    let grid = "k|v / a|1 / b|2 / East|=SUBTOTAL(9,B2:B3) / c|3 / d|4 / West|=SUBTOTAL(9,B5:B6) / All|=SUBTOTAL(9,B2:B7)";
    let sandbox = with_template(plain(grid), &new_rows(2));
    assert!(warning_of(sandbox.filling(""), "template-dropped").ends_with("row 4, row 7"));
    assert_eq!(sandbox.book("out.xlsx").grid(1), "k|v / new1|10 / new2|20 / All|=SUBTOTAL(9,B2:B3)");
}

#[test]
fn a_last_row_with_few_values_is_a_note_or_is_named() {
    let sandbox = with_template(plain("k|v|w / a|1|=B2 / b|2|=B3 / Prices exclude tax"), &new_rows(1));
    assert_eq!(sandbox.filling("").output().grid(1), "k|v|w / new1|10|=B2 / Prices exclude tax");
    for last in ["b", "Total|1"] {
        sandbox.write("t.xlsx", plain(&format!("k|v / a|1 / {last}")));
        assert!(warning_of(&sandbox, "template-dropped").ends_with("row 3"));
    }
}

#[test]
fn a_reference_to_the_last_row_follows_it_and_others_are_named() {
    let with_summary = |summary: &str| {
        let mut workbook = workbook("k|v|balance / a|1|=B2 / b|2|=C2+B3 / c|3|=C3+B4");
        add_sheet(&mut workbook, "Summary", summary);
        both_ways(&workbook.save_to_buffer().unwrap(), &new_rows(5), "sheet = 'Data'")
    };
    let [filling, appending] = with_summary("=Data!C4|=Data!B3");
    assert!(warning_of(&filling, "template-reference").ends_with(": Summary!B1 reads B3"));
    assert_eq!(filling.book("out.xlsx").grid(2), "=Data!C6|=Data!B3");
    assert_eq!(appending.output().grid(2), "=Data!C9|=Data!B3");

    let list = "=Data!A2 / =Data!A3 / =Data!A4";
    for sandbox in with_summary(list) {
        assert!(warning_of(&sandbox, "template-reference").ends_with("Summary!A3 reads A4"));
        assert_eq!(sandbox.book("out.xlsx").grid(2), list);
    }
}

#[test]
fn a_workbook_that_is_calculated_by_hand_opens_with_its_figures() {
    let by_hand = ("xl/workbook.xml", "<calcPr ", "<calcPr calcMode=\"manual\" ");
    for sandbox in both_ways(&edited(&plain("k|v||=SUM(B:B) / a|1"), &[by_hand]), &new_rows(1), "") {
        assert_eq!(sandbox.output().values("xl/workbook.xml", "calcPr", "calcMode"), [""]);
    }
}

#[test]
fn a_running_balance_survives_a_first_run_of_one_row() {
    let sandbox =
        with_template(plain("k|v|sum||=C3 / a|1|=B2 / b|2|=C2+B3 / Total|=SUM(B2:B3)"), &new_rows(1));
    sandbox.job("template = 't.xlsx'\nif_exists = 'append'", "").done();
    sandbox.write("in.csv", new_rows(2));
    assert_eq!(sandbox.output().results(1), "E1=40 C2=10 C3=20 C4=40 B5=40");
}
