//! `cells`: single cells, filled from formulas over the rows of their sheet.

use rust_xlsxwriter::Format;

use crate::book::*;
use crate::common::Sandbox;
use crate::with_template;

const ROWS: &str = "who,town,k,v\nAlder,Leeds,a,1\n=Birch,Derby,b,2\nAlder,York,c,3\n";
const CELLS: &str =
    "cells = { B1 = '[who]', B2 = 'FIRST([town])', Issued = 'DATE(2024,1,31)', B7 = 'SUM([v])*2' }";

fn statement() -> Sandbox {
    let mut workbook = workbook(
        "who|Sample Co||=\"To \"&B1 / town|Sampleton / k|v / old|1 / Total|=SUM(B4:B4) /  / Twice|2",
    );
    workbook.worksheet_from_index(0).unwrap().merge_range(1, 3, 1, 4, "", &Format::new()).unwrap();
    workbook.define_name("Issued", "=Data!$F$1").unwrap();
    add_sheet(&mut workbook, "Cover", "Sample Co");
    with_template(workbook.save_to_buffer().unwrap(), ROWS)
}

#[test]
fn each_workbook_gets_the_cells_of_its_own_rows() {
    let sandbox = statement();
    let link = format!("sheet = 'Data'\n{}", CELLS.replace(" }", ", 'Cover!A1' = '[who]' }"));
    let plan = sandbox.job("template = 't.xlsx'\npartition_by = ['who']", &link).done();
    let books = [0, 1].map(|file| sandbox.book(plan["files"][file]["path"].as_str().unwrap()));
    let alder = books.iter().find(|book| book.grid(2) == "Alder").unwrap();
    assert_eq!(
        alder.grid(1),
        "who|Alder||=\"To \"&B1||45322 / town|Leeds / k|v / a|1 / c|3 / Total|=SUM(B4:B5) /  / Twice|8"
    );
    assert_eq!(
        (alder.results(1).as_str(), alder.code(SHEET, "F1").as_str()),
        ("D1=To Alder B6=4", "yyyy-mm-dd")
    );
    assert!(["Sample", "Birch", "Derby"].iter().all(|other| alder.parts_with(other).is_empty()));
    let birch = books.iter().find(|book| book.grid(2) == "=Birch").unwrap();
    assert_eq!(birch.results(1), "D1=To =Birch B5=2");
}

#[test]
fn each_copy_of_a_sheet_gets_its_own() {
    let sandbox = statement();
    let book = sandbox
        .filling(&format!("sheet = 'Data'\nsheet_field = 'who'\ncolumns = ['k', 'v']\n{CELLS}"))
        .output();
    assert!(
        book.grid(3).starts_with("who|Alder||=\"To \"&B1||45322 / town|Leeds")
            && book.grid(3).ends_with("|8")
    );
    assert!(
        book.grid(4).starts_with("who|=Birch||=\"To \"&B1||45322 / town|Derby")
            && book.grid(4).ends_with("|4")
    );
}

#[test]
fn a_sheet_without_rows_keeps_none_of_the_templates_values() {
    let sandbox = statement();
    sandbox.write("in.csv", "who,town,k,v\n");
    let book = sandbox.filling(&format!("sheet = 'Data'\n{CELLS}")).output();
    assert!(book.grid(1).starts_with("who|||=\"To \"&B1||45322 / town / k|v"), "{}", book.grid(1));
}

#[test]
fn what_cannot_be_filled_is_refused_by_the_plan() {
    let sandbox = statement();
    for (cell, code, words) in [
        ("B1 = '[town]'", 1, "[town] has \"Leeds\" and \"Derby\""),
        ("B1 = '[twon]'", 2, "twon"),
        ("B1 = 'SUM('", 2, "formula"),
        ("B1 = 'SUM([v])/0'", 1, "#DIV/0!"),
        ("Isued = '1'", 2, "Issued"),
        ("E2 = '1'", 2, "merged cells D2:E2"),
        ("B4 = '1'", 1, "among the rows"),
        ("'No!A1' = '1'", 2, "no sheet \"No\""),
    ] {
        sandbox
            .filling(&format!("sheet = 'Data'\ncolumns = ['k', 'v']\ncells = {{ {cell} }}"))
            .refused(code, &[words]);
    }
    let link = |cell: &str| {
        format!("sheet = 'Data'\nsheet_field = 'who'\ncolumns = ['k', 'v']\ncells = {{ {cell} }}")
    };
    sandbox.filling(&link("'Cover!A1' = '[who]'")).refused(1, &["Cover!A1 would get two values"]);
    sandbox.job("", "cells = { B1 = '1' }").refused(2, &["output.template"]);
    let appending = "template = 't.xlsx'\nif_exists = 'append'";
    sandbox.job(appending, &link("B1 = 'SUM([v])'")).refused(2, &["only the rows that it adds"]);
    sandbox.job(appending, &link("B7 = '[who]'")).refused(2, &["moves with every run"]);
}

#[test]
fn a_typed_total_under_the_rows_is_kept_and_filled() {
    let sandbox = with_template(plain("k|v / a|1 / b|2 / Total|3"), &crate::new_rows(3));
    let book = sandbox.filling("cells = { B4 = 'SUM([v])' }").output();
    assert_eq!(book.grid(1), "k|v / new1|10 / new2|20 / new3|30 / Total|60");
    sandbox.run(&["verify", "job.toml"]).ok();
}
