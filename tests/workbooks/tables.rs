//! Tables that are found, not given.

use rust_xlsxwriter::{Format, Table};

use crate::common::Sandbox;
use crate::make::{book, book_with, sheet_with};
use crate::{extract, lines, table};

#[test]
fn titles_notes_and_other_sheets_are_left_out_and_named() {
    let sheets = [
        ("Old", "x/1"),
        ("Blank", ""),
        ("Data", "Stock report//,id,,name,qty/,1,,a,2//,3,,b,4//Counted twice"),
        ("More", "y/2"),
    ];
    let book = book_with(&sheets, |workbook| {
        workbook.worksheet_from_name("Data").unwrap().set_active(true);
        workbook.worksheet_from_name("Old").unwrap().set_hidden(true);
    });
    let said = [
        "row 1, above the table: \"Stock report\"",
        "row 8, below the table: \"Counted twice\"",
        "2 filled sheets: Old, More",
    ];
    let outcome = extract(&book, "columns = ['*', { name = 'n', take = 'row.number' }]").exits(0, &said);
    assert_eq!(lines(outcome), "id,name,qty,n/1,a,2,4/3,b,4,6");
}

#[test]
fn sparse_last_records_are_not_notes() {
    assert_eq!(table(&book(&[("S", "name,a,b/x,1,2/y")]), ""), "name,a,b/x,1,2/y,,");
    assert_eq!(table(&book(&[("S", "name,a,b/x,1,2//y/z,3,4")]), ""), "name,a,b/x,1,2/y,,/z,3,4");
    assert_eq!(table(&book(&[("S", "id,a,b/1,1,2//2")]), ""), "id,a,b/1,1,2/2,,");
}

#[test]
fn an_excel_table_says_where_notes_start_but_does_not_cut_records_off() {
    let with_table = |rows| sheet_with(rows, |sheet| _ = sheet.add_table(0, 0, 1, 1, &Table::new()).unwrap());
    assert_eq!(table(&with_table("k,v/a,1/see over"), ""), "k,v/a,1");
    assert_eq!(table(&with_table("k,v/a,1/b,2"), ""), "k,v/a,1/b,2");
}

#[test]
fn header_has_and_stop_at_match_whole_cells() {
    let book = book(&[("S", "x,y,z/1,2,3/ sku ,qty/Total care,1/TOTAL:,1/after,2,3")]);
    assert_eq!(table(&book, "header_has = 'SKU'\nstop_at = 'Total'"), "sku,qty/Total care,1");
    assert_eq!(table(&book, "range = 'B:B'\nskip_rows = 2"), "qty/1/1/2");
    extract(&book, "header_has = 'Code'").exits(1, &["book.xlsx, sheet S", "no cell says \"Code\""]);
    extract(&book, "stop_at = 'Sum'").exits(0, &["no cell says \"Sum\""]);
}

#[test]
fn a_last_row_of_totals_is_left_out_and_named() {
    let book = book(&[("S", "k,v/a,1//Total,1")]);
    assert_eq!(lines(extract(&book, "").exits(0, &["row 4: the row is a total", "totals"])), "k,v/a,1");
    assert!(!extract(&book, "range = 'A1:B4'").ok().stderr.contains("warning"));
}

#[test]
fn blank_and_repeated_names_are_made_usable() {
    assert_eq!(table(&book(&[("S", ",qty, Qty ,2024/a,1,2,3")]), ""), "Column_A,qty,Qty_2,2024/a,1,2,3");
}

#[test]
fn a_number_format_goes_on_into_a_workbook() {
    let sandbox = Sandbox::default();
    let percent = Format::new().set_num_format("0.0%");
    sandbox.write(
        "in.xlsx",
        sheet_with("share", |sheet| _ = sheet.write_with_format(1, 0, 0.125, &percent).unwrap()),
    );
    sandbox.run(&["convert", "in.xlsx", "out.xlsx"]).ok();
    assert!(sandbox.part("out.xlsx", "xl/styles.xml").contains("0.0%"));
}

#[test]
fn a_record_in_the_place_of_the_header_is_named() {
    let said = |rows, keys| extract(&book(&[("Data", rows)]), keys).ok().stderr;
    assert!(said("/a,1.5/b,2.5", "").contains("sheet Data, row 2: the first row is like the records"));
    assert_eq!([said("a,1.5/b,2.5", "header = true"), said("region,2023,2024/a,1,2", "")], ["", ""]);
}
