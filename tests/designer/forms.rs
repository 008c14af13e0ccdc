//! Forms picked by their labels, and numbers that are stored as text.

use rust_xlsxwriter::Workbook;

use crate::common::Sandbox;
use crate::{Checks, open};

/// A job on workbooks whose cells are all text, with `/` between rows.
fn job_on(sheets: &[&str]) -> Sandbox {
    let sandbox =
        Sandbox::with(&[("job.toml", "[output]\npath = \"out.csv\"\n\n[[link]]\nsource = \"in/*.xlsx\"\n")]);
    for (number, rows) in sheets.iter().enumerate() {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        for (row, line) in (0..).zip(rows.split('/')) {
            sheet.write_row(row, 0, line.split(',')).unwrap();
        }
        sandbox.write(&format!("in/{number}.xlsx"), workbook.save_to_buffer().unwrap());
    }
    sandbox
}

const CLAIM: &str = "Expense claim/Name:,Ann/Purpose,Fair//Approved by:/Desk";

#[test]
fn enter_on_a_value_offers_its_label_first() {
    let sandbox = job_on(&[CLAIM, CLAIM, "Expense claim/Name:,Bo/Reason,Visit"]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("Columns").press("a enter g").enter("B3").press("enter");
    designer.shows(&["By its label \"Purpose\", found in 2 of 3 files", "By its address, B3"]);
    designer.press("enter").holds(&["{ name = \"Purpose\", label = \"Purpose\" }"]);
    designer.press("enter g").enter("A6").press("enter enter");
    designer.holds(&["label = \"Approved by\", side = \"below\" }"]);
    designer
        .press("enter g")
        .enter("B2")
        .press("enter down enter")
        .holds(&["{ name = \"Purpose\", cell = \"B2\" }"]);
}

#[test]
fn one_key_takes_every_labelled_value() {
    let sandbox = job_on(&[CLAIM, &format!("Revised/{}", CLAIM.replace("Ann", "Bo"))]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("Cells").press("enter F").shows(&["took 3 values by label"]).press("ctrl-s");
    sandbox.run(&["run", "job.toml"]).ok();
    assert_eq!(
        sandbox.read("out.csv").lines().collect::<Vec<_>>(),
        ["Name,Purpose,Approved by", "Ann,Fair,Desk", "Bo,Fair,Desk"]
    );
}

#[test]
fn a_labelled_column_shows_its_values_and_reopens_on_its_cell() {
    let sandbox = job_on(&[CLAIM, &format!("Revised/{}", CLAIM.replace("Ann", "Bo"))]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.size = (80, 24);
    designer.find("Cells").press("enter").shows(&["F form"]);
    designer.press("F").shows(&["text   Ann · Bo"]);
    designer.press("down down enter down down enter").shows(&["A6 = Desk"]);
}

#[test]
fn one_choice_converts_numbers_that_are_stored_as_text() {
    let sandbox = job_on(&["sku,qty/a,1/b,2.5"]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.press("p enter").shows(&["stored as text", "Read the column as number"]);
    designer.press("enter").holds(&["{ name = \"qty\", type = \"number\" }"]).shows(&["no problems"]);
}
