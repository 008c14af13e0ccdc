//! Forms: values that are taken by their labels or their cells, one row for each file.

use rust_xlsxwriter::Format;

use crate::common::Sandbox;
use crate::make::{book, sheet_with};
use crate::{extract, extract_as, lines, table};

/// Forty claims, of which eleven have had a row inserted above the total in B4.
fn claims() -> Sandbox {
    let sandbox = Sandbox::default();
    for number in 1..=40 {
        let inserted = if number % 3 == 0 && number <= 33 { "Taxi,9/" } else { "" };
        let rows = format!("Expense claim/Name:,P{number}/Train,5/{inserted}Total claimed,{number}");
        sandbox.write(&format!("{number}.xlsx"), book(&[("Claim", &rows)]));
    }
    sandbox
}

#[test]
fn a_label_finds_its_value_wherever_it_has_moved() {
    let keys = "columns = [{ label = 'name' }, { name = 'sum', label = 'Total claimed:' }, { name = 'f', take = 'file.name' }]";
    let expected: String = (1..=40).map(|n| format!("/P{n},{n},{n}.xlsx")).collect();
    assert_eq!(lines(extract_as("csv", &claims(), "*.xlsx", keys)), format!("name,sum,f{expected}"));
}

#[test]
fn a_cell_that_has_moved_is_an_error_or_a_reject() {
    let (sandbox, keys) =
        (claims(), "columns = [{ name = 'who', cell = 'B2' }, { name = 'sum', cell = 'B4' }]");
    let words = ["3.xlsx", "B4 has moved", "\"Taxi\"", "label = \"Total claimed\""];
    assert_eq!(extract_as("csv", &sandbox, "*.xlsx", keys).exits(1, &words).stdout, "");
    extract_as("csv", &sandbox, "[23].xlsx", keys).exits(1, &words);
    let kept = extract_as("csv", &sandbox, "*.xlsx", &format!("{keys}\non_error = 'reject'")).exits(3, &[]);
    assert_eq!(kept.stdout.lines().count(), 1 + 29);

    let sheets = book(&[("A", "Sum,1"), ("B", "Note,x/Sum,2"), ("C", "Sum,3")]);
    extract(&sheets, "range = '*'\ncolumns = [{ name = 's', cell = 'B1' }]")
        .exits(1, &["sheet B", "has moved"]);
}

#[test]
fn a_neighbour_that_differs_by_right_is_no_label() {
    let sheets = book(&[("A", "North,1"), ("B", "South,2"), ("C", "West,3")]);
    assert_eq!(table(&sheets, "range = '*'\ncolumns = [{ name = 's', cell = 'B1' }]"), "s/1/2/3");
}

#[test]
fn the_value_is_the_next_cell_past_a_merge_and_never_the_next_label() {
    let form = sheet_with(
        "Payee,,Mill Co/Ref,,Date:,5/Approved by/Desk/Checked by/Seen by:/Cost centre,Payee code,7",
        |sheet| {
            sheet.merge_range(0, 0, 0, 1, "Payee", &Format::new()).unwrap();
        },
    );
    let keys = "columns = [{ label = 'Payee' }, { label = 'Ref' }, { label = 'Approved by', side = 'below' },
        { label = 'Checked by', side = 'below' }, { label = 'Cost centre' }, { label = 'Payee code' },
        { label = 'Room', optional = true }]";
    assert_eq!(table(&form, keys).split_once('/').unwrap().1, "Mill Co,,Desk,,,7,");
}

#[test]
fn a_label_that_is_missing_or_there_twice_is_refused() {
    let form = book(&[("S", "Date,1/Name,a//Date,2")]);
    extract(&form, "columns = [{ label = 'Room' }]")
        .exits(1, &["book.xlsx", "no cell has the label \"Room\""]);
    extract(&form, "columns = [{ label = 'Date' }]").exits(1, &["twice, in A1 and A4"]);
    assert_eq!(table(&form, "range = 'A3:B9'\ncolumns = [{ label = 'Date' }]"), "Date/2");
    extract(&form, "columns = [{ label = 'Date', cell = 'B1' }]").exits(2, &["no column or cell"]);
    extract(&form, "columns = [{ name = 'Date', side = 'below' }]").exits(2, &["belongs to a label"]);
}

#[test]
fn a_form_is_on_the_sheet_that_has_its_labels_or_on_each_that_its_range_matches() {
    let forms = book(&[("Read me", "Fill in a sheet"), ("Jan", "Sum,1"), ("Feb", "/Sum,2")]);
    let columns = "columns = [{ name = 's', take = 'sheet.name' }, { label = 'Sum' }]";
    assert_eq!(table(&forms, columns), "s,Sum/Jan,1");
    assert_eq!(table(&forms, &format!("range = '???'\n{columns}")), "s,Sum/Jan,1/Feb,2");
    assert_eq!(table(&forms, "columns = [{ name = 'f', take = 'file.name' }]"), "f/book.xlsx");
}

#[test]
fn a_label_goes_on_every_row_of_a_table() {
    let returns = book(&[("S", "Branch:,North//sku,qty,note/a,1,x/b,2,y")]);
    assert_eq!(table(&returns, "columns = ['sku', { label = 'Branch' }]"), "sku,Branch/a,North/b,North");
}
