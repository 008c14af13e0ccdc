//! Nothing is written that Excel would repair, or that a reader of a stream would refuse.

use rust_xlsxwriter::{Format, Table, TableColumn};

use crate::book::*;
use crate::carrying::both_ways;
use crate::{new_rows, with_template};

#[test]
fn a_merge_that_reaches_past_the_rows_never_overlaps_or_hides_anything() {
    let with_merges = |grid: &str, other: Option<(u32, u32)>| {
        let bytes = template(grid, |sheet| {
            sheet.merge_range(1, 1, 1, 3, "old", &Format::new())?;
            other.iter().try_fold(sheet, |sheet, &(top, bottom)| {
                sheet.merge_range(top, 3, bottom, 4, "", &Format::new())
            })
        });
        both_ways(&bytes, &new_rows(2), "")
    };
    let [filling, appending] = with_merges("k|v / a", Some((2, 3)));
    assert_eq!(filling.output().values(SHEET, "mergeCell", "ref"), ["D4:E5", "B2:D2", "B3:D3"]);
    assert_eq!(appending.output().values(SHEET, "mergeCell", "ref"), ["B2:D2", "D5:E6", "B3:D3", "B4:D4"]);

    with_merges("k|v / a / b|x", Some((2, 3)))[0].refused(1, &["2 rows would", "D3:E4"]);
    with_merges("k|v / a / b|x||side", None)[0].refused(1, &["hide what is in D3"]);
}

#[test]
fn an_empty_table_is_never_run_over() {
    let with_table = |top: u32, left: u16| {
        let columns = ["x", "y"].map(|name| TableColumn::new().set_header(name));
        let table = Table::new().set_header_row(false).set_columns(&columns);
        both_ways(
            &template("k|v / a|1", |sheet| sheet.add_table(top, left, top + 1, left + 1, &table)),
            &new_rows(4),
            "",
        )
    };
    for (top, left, areas) in [(3, 0, ["A7:B8", "A8:B9"]), (3, 1, ["B7:C8", "B8:C9"]), (3, 3, ["D4:E5"; 2])] {
        for (sandbox, area) in with_table(top, left).iter().zip(areas) {
            assert_eq!(sandbox.output().values("xl/tables/table1.xml", "table", "ref"), [area]);
        }
    }
}

/// A workbook with so many number formats of its own.
fn with_formats(count: u32) -> Vec<u8> {
    template("other", |sheet| {
        (1..=count).try_fold(sheet, |sheet, n| {
            sheet.write_with_format(n, 0, 1, &Format::new().set_num_format(format!("0 \"u{n}\"")))
        })
    })
}

#[test]
fn only_the_number_formats_that_are_used_are_added_and_within_the_limit() {
    const ADDED: &str = "xl/worksheets/sheet2.xml";
    let rows = "day,v\n2024-01-31,1.500\n";
    for (own, count, codes) in [(190, 192, ["yyyy-mm-dd", "0.000"]), (206, 206, ["14", "0"])] {
        let [_, sandbox] = both_ways(&with_formats(own), rows, "sheet = 'New'");
        let book = sandbox.output();
        assert_eq!(book.all("xl/styles.xml", "numFmt").count(), count);
        assert_eq!(["A2", "B2"].map(|cell| book.code(ADDED, cell)), codes);
    }
    let link = "sheet = 'New'\ncolumns = ['day', { name = 'v', format = '0.0%' }]";
    both_ways(&with_formats(206), rows, link)[1].refused(1, &["0.0%", "limit of 206"]);
}

#[test]
fn a_stored_part_can_be_read_from_a_stream() {
    let bytes = edited(&plain("k|v"), &[("xl/media/logo.png", "", "a logo")]);
    for sandbox in both_ways(&bytes, &new_rows(1), "") {
        assert_eq!(sandbox.output().xml("xl/media/logo.png"), "a logo");
        let written = sandbox.bytes("out.xlsx");
        let archive = rawzip::ZipArchive::from_slice(&written).unwrap();
        let mut entries = archive.entries();
        while let Some(header) = entries.next_entry().unwrap() {
            assert_eq!(header.compression_method(), rawzip::CompressionMethod::DEFLATE);
        }
    }
}

#[test]
fn rows_that_would_push_a_footer_off_the_sheet_roll_over() {
    let bytes = template("k|v / a|1", |sheet| sheet.write(1_048_573, 0, "The end"));
    let plan =
        with_template(bytes, &new_rows(4)).filling("").run(&["plan", "job.toml", "--json"]).ok().json();
    let records = |file: usize| &plan["files"][file]["sheets"][0]["records"];
    assert_eq!([records(0), records(1)], [3, 1]);
}
