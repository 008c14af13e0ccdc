//! Values whose formats carry their meaning. The files data/looks.* are one workbook, saved by LibreOffice.

use rust_xlsxwriter::{Color, Format, Formula, Image};

use crate::common::Sandbox;
use crate::make::{raw, row, sheet_with};
use crate::{extract, extract_as, lines, table};

/// A column `v` of numbers under one format.
fn formatted(numbers: &[f64], code: &str) -> Vec<u8> {
    sheet_with("v", |sheet| {
        for (row, number) in (1..).zip(numbers) {
            sheet.write_with_format(row, 0, *number, &Format::new().set_num_format(code)).unwrap();
        }
    })
}

fn as_json(book: &[u8], keys: &str) -> String {
    let sandbox = Sandbox::default();
    sandbox.write("book.xlsx", book);
    lines(extract_as("jsonl", &sandbox, "book.xlsx", keys))
}

#[test]
fn a_number_that_is_padded_with_zeros_is_the_code_that_it_shows() {
    let zips = formatted(&[501.0, 90210.0], "00000");
    assert_eq!(as_json(&zips, ""), r#"{"v":"00501"}/{"v":"90210"}"#);
    assert_eq!(extract(&zips, "").ok().stderr.matches("warning").count(), 0);
    assert_eq!(table(&formatted(&[1234.0, 2.5], "000-000"), ""), "v/001-234/2.5");
    for amount in ["0", "#,##0", "00.00", "00%"] {
        assert_eq!(table(&formatted(&[5.0], amount), ""), "v/5", "{amount}");
    }
    let late = sheet_with(&format!("v{}", "/1".repeat(5000)), |sheet| {
        sheet.write_with_format(5001, 0, 7, &Format::new().set_num_format("000")).unwrap();
    });
    assert!(table(&late, "").ends_with("/1/007"));
}

#[test]
fn a_code_gives_its_number_where_that_is_asked_for() {
    let book = formatted(&[1234.0], "000-000");
    for (columns, expected) in [
        ("{ name = 'v', take = 'cell.value' }", r#"{"v":1234}"#),
        ("{ name = 'v', type = 'integer' }", r#"{"v":1234}"#),
        ("{ name = 'v', type = 'text' }", r#"{"v":"001-234"}"#),
        ("'v', { name = 'n', take = 'cell.value', column = 1 }", r#"{"v":"001-234","n":1234}"#),
        (
            "{ name = 'c', cell = 'A2' }, { name = 'n', take = 'cell.value', cell = 'A2' }",
            r#"{"c":"001-234","n":1234}"#,
        ),
    ] {
        assert_eq!(as_json(&book, &format!("columns = [{columns}]")), expected);
    }
}

#[test]
fn a_day_or_more_among_times_is_a_duration() {
    assert_eq!(table(&formatted(&[0.5, 1.0, 1.25], "h:mm"), ""), "v/12:00:00/PT24H0M0S/PT30H0M0S");
    assert_eq!(table(&formatted(&[60.5, 75.0], "h:mm"), ""), "v/PT1452H0M0S/PT1800H0M0S");
    assert_eq!(table(&formatted(&[0.5, 400.0], "h:mm"), ""), "v/12:00:00/PT9600H0M0S");
    let among_dates = "v/2024-01-31T12:00:00/2024-02-01T12:00:00/1900-01-01T06:00:00";
    assert_eq!(table(&formatted(&[45322.5, 45323.5, 1.25], "h:mm"), ""), among_dates);
    let both = "columns = ['v', { name = 'stored', take = 'cell.value', column = 1 }]";
    assert_eq!(table(&formatted(&[1.25], "h:mm"), both), "v,stored/PT30H0M0S,1900-01-01T06:00:00");
    assert_eq!(table(&formatted(&[45322.5], "h:mm"), ""), "v/2024-01-31T12:00:00");
    assert_eq!(table(&formatted(&[1.25], "d/m/yy h:mm"), ""), "v/1900-01-01T06:00:00");
    assert_eq!(table(&formatted(&[0.75], "AM/PM"), ""), "v/18:00:00");
}

#[test]
fn a_stored_zone_is_kept() {
    let moment = r#"<row><c t="d" s="1"><v>2024-01-31T08:30:00Z</v></c></row>"#;
    assert_eq!(table(&raw("", &(row(&["at"]) + moment)), ""), "at/2024-01-31T08:30:00Z");
}

#[test]
fn a_picture_in_a_cell_is_empty_and_counted() {
    let pixel = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;";
    let book = sheet_with("sku,photo/a/b", |sheet| {
        sheet.embed_image(1, 1, &Image::new_from_buffer(&[&pixel[..], &[0; 32]].concat()).unwrap()).unwrap();
        sheet.write(2, 1, Formula::new("1/0").set_result("#DIV/0!")).unwrap();
    });
    let outcome = extract(&book, "").exits(0, &["row 2, column photo: the cell holds a picture"]);
    assert_eq!(lines(outcome), "sku,photo/a,/b,#DIV/0!");
}

#[test]
fn a_result_that_needs_calculating_is_given_with_a_warning() {
    let book = sheet_with("v", |sheet| _ = sheet.write(1, 0, Formula::new("2+3").set_result("4")).unwrap());
    assert_eq!(lines(extract(&book, "").exits(0, &["row 2, column v", "needs calculating"])), "v/4");
    let calculated = raw("", &(row(&["v"]) + "<row><c><f>2+3</f><v>5</v></c></row>"));
    assert!(!extract(&calculated, "").ok().stderr.contains("calculating"));
}

#[test]
fn numbers_and_dates_stored_as_text_stay_text_with_a_warning() {
    let book = sheet_with("qty,day,code,note/5,2024-01-31,A1,x/,2024-02-01,,y", |sheet| {
        sheet.write(2, 0, "１,２００.５").unwrap().write(2, 2, "007").unwrap();
    });
    let words = ["row 3, column qty", "type = \"number\"", "column day", "type = \"date\""];
    assert_eq!(extract(&book, "").exits(0, &words).stderr.matches("stored as text").count(), 2);
    let keys = "columns = [{ name = 'qty', type = 'number' }]";
    assert_eq!(as_json(&book, keys), r#"{"qty":5}/{"qty":1200.5}"#);
    assert!(!extract(&book, keys).stderr.contains("stored as text"));
}

const LOOKS: &str = "columns = ['v', { name = 't', take = 'cell.text', column = 'v' },
    { name = 'f', take = 'cell.fill', column = 'v' }, { name = 'i', take = 'cell.indent', column = 'item' }]";

#[test]
fn every_format_gives_what_a_cell_shows_its_fill_and_its_indent() {
    let books: [&[u8]; 3] = [
        include_bytes!("data/looks.xlsx"),
        include_bytes!("data/looks.xls"),
        include_bytes!("data/looks.ods"),
    ];
    let expected = "v,t,f,i/00501,00501,#FFFF00,0/1234.5,\"1,234.50\",,2/,,#FF0000,0/2024-01-31,31.01.2024,,0/0.125,12.5%,,0";
    for (index, book) in books.into_iter().enumerate() {
        assert_eq!(table(book, LOOKS), expected, "{index}");
    }
}

#[test]
fn a_fill_from_the_theme_is_its_colour() {
    let book = sheet_with("item,v/a", |sheet| {
        sheet.write_with_format(1, 1, true, &Format::new().set_background_color(Color::Theme(0, 2))).unwrap();
    });
    assert_eq!(table(&book, LOOKS), "v,t,f,i/true,TRUE,#D9D9D9,0");
}
