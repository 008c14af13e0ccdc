//! Adding rows to a workbook that is there.

use rust_xlsxwriter::{Table, TableColumn};

use crate::book::*;
use crate::common::Sandbox;
use crate::new_rows;

fn with_workbook(bytes: Vec<u8>, rows: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("in.csv", rows)]);
    sandbox.write("out.xlsx", bytes);
    sandbox
}

#[test]
fn runs_add_up_and_roll_over() {
    let sandbox = Sandbox::with(&[("in.csv", "k,day\na,2024-01-31\nb,\n")]);
    sandbox.job("if_exists = 'append'\nmax_records = 5", "").done();
    let first = sandbox.bytes("out.xlsx");
    sandbox.write("in.csv", "DAY,k\n2024-02-01,c\n,d\n");
    assert_eq!(sandbox.done()["files"][0]["sheets"][0]["existing"], 2);
    assert_eq!(changed_parts(&first, &sandbox.bytes("out.xlsx")), ["xl/workbook.xml", SHEET]);
    let book = sandbox.output();
    assert_eq!(book.grid(1), "k|day / a|45322 / b / c|45323 / d / c|45323");
    assert_eq!(
        (book.code(SHEET, "B6").as_str(), book.values(SHEET, "autoFilter", "ref")),
        ("yyyy-mm-dd", vec!["A1:B6"])
    );
    assert_eq!(book.values("xl/workbook.xml", "definedName", ""), ["Sheet1!$A$1:$B$6", "Sheet1!$1:$1"]);
    assert_eq!(sandbox.book("out-002.xlsx").grid(1), "DAY|k / |d");
}

#[test]
fn rows_go_under_the_last_of_the_one_sheet() {
    let sandbox = with_workbook(plain("k|v|twice||=SUM(B2:B4) / a|1|=B2*2 /  / b"), &new_rows(1));
    assert_eq!(
        sandbox.appending("").output().grid(1),
        "k|v|twice||=SUM(B2:B5) / a|1|=B2*2→7777 /  / b / new1|10|=B5*2"
    );
}

#[test]
fn results_that_new_rows_change_are_dropped() {
    let sandbox =
        with_workbook(plain("k|v|share / a|1|=B2/SUM($B$2:$B$2) / Total|=SUM(B2:B2)"), &new_rows(1));
    assert_eq!(
        sandbox.appending("").output().grid(1),
        "k|v|share / a|1|=B2/SUM($B$2:$B$3) / new1|10|=B3/SUM($B$2:$B$3) / Total|=SUM(B2:B3)"
    );
}

#[test]
fn rows_that_wait_for_records_are_used_first() {
    let table = Table::new()
        .set_name("T")
        .set_columns(&["k", "v", "w"].map(|name| TableColumn::new().set_header(name)));
    let bytes = template("k|v|w / a|1|=B2 / ||=B3 / ||=B4", |sheet| sheet.add_table(0, 0, 3, 2, &table));
    let sandbox = with_workbook(bytes, &new_rows(1));
    for area in ["A1:C4", "A1:C4", "A1:C5"] {
        assert_eq!(
            sandbox.appending("table = 't'").output().values("xl/tables/table1.xml", "table", "ref"),
            [area]
        );
    }
    assert_eq!(
        sandbox.book("out.xlsx").grid(1),
        "k|v|w / a|1|=B2→7777 / new1|10|=B3 / new1|10|=B4 / new1|10|=B5"
    );
}

#[test]
fn a_missing_sheet_is_added_as_an_ordinary_one() {
    let (bytes, added) = (plain("other / 1"), "xl/worksheets/sheet2.xml");
    let sandbox = with_workbook(bytes.clone(), "day,v\n2024-01-31,1.50\n");
    let book = sandbox.appending("sheet = 'New'").output();
    assert_eq!(
        (book.grid(2).as_str(), [book.code(added, "A2"), book.code(added, "B2")]),
        ("day|v / 45322|1.50", ["yyyy-mm-dd", "2"].map(String::from))
    );
    assert_eq!(
        [book.values(added, "pane", "state"), book.values(added, "autoFilter", "ref")],
        [["frozen"], ["A1:B2"]]
    );
    assert_ne!(book.format(added, "A1", "fontId"), "0");
    let once = sandbox.bytes("out.xlsx");
    assert!(!changed_parts(&bytes, &once).contains(&SHEET.to_owned()));
    assert_eq!(sandbox.output().grid(2), "day|v / 45322|1.50 / 45322|1.50");
    assert_eq!(changed_parts(&once, &sandbox.bytes("out.xlsx")), ["xl/workbook.xml", added]);
}

#[test]
fn sheet_fields_overflow_and_repeated_links_go_on_where_they_were() {
    let sandbox = Sandbox::with(&[("in.csv", "k,v\nEast,1\n"), ("rates.csv", "rate\n9\n")]);
    let links = "sheet_field = 'k'\n[[link]]\nsource = 'rates.csv'\nsheet = 'Rates'\nrepeat = true";
    sandbox.job("if_exists = 'append'\nmax_records = 2\noverflow = 'sheet'", links).done();
    sandbox.write("in.csv", "k,v\nWest,2\nEast,3\nEast,4\n");
    sandbox.done();
    sandbox.write("in.csv", "k,v\nEast,5\n");
    let book = sandbox.output();
    assert_eq!(book.values("xl/workbook.xml", "sheet", "name"), ["East", "Rates", "West", "East (2)"]);
    assert_eq!([1, 2, 3, 4].map(|sheet| book.grid(sheet)), ["v / 1 / 3", "rate / 9", "v / 2", "v / 4 / 5"]);
}

#[test]
fn the_first_run_starts_from_the_template() {
    let sandbox = crate::with_template(plain("Log /  / |k|v / |old|1"), &new_rows(1));
    sandbox.appending("start = 'B3'").refused(2, &["output.template"]);
    sandbox.job("if_exists = 'append'\ntemplate = 't.xlsx'", "start = 'B3'").done();
    assert_eq!(sandbox.output().grid(1), "Log /  / |k|v / |new1|10 / |new1|10");
}

#[test]
fn a_failed_run_leaves_the_workbook_as_it_was() {
    let sandbox = with_workbook(plain("k|v / a|1"), &(new_rows(3) + "bad,x\n"));
    sandbox.appending("columns = ['k', { name = 'v', type = 'integer' }]").refused(1, &["row 5"]);
    sandbox.write("in.csv", "k,extra\na,b\n");
    sandbox.appending("").refused(1, &["out.xlsx, sheet Data", "no column \"extra\""]);
}

#[cfg(unix)]
#[test]
fn many_workbooks_are_appended_to_with_few_open_files() {
    let sandbox = Sandbox::with(&[("in.csv", &new_rows(150))]);
    sandbox.job("if_exists = 'append'\npartition_by = ['k']", "").run(&["run", "job.toml"]).ok();
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -n 100 && exec \"$0\" run job.toml", env!("CARGO_BIN_EXE_sheetwave")]);
    limited
        .current_dir(sandbox.path(""))
        .env("SHEETWAVE_STATE", sandbox.state())
        .env("RAYON_NUM_THREADS", "2");
    crate::common::Outcome::from(limited.output().unwrap()).ok();
    assert_eq!(sandbox.book("new150/out.xlsx").grid(1), "v / 1500 / 1500");
}

#[test]
fn rows_without_a_header_keep_their_columns() {
    let sandbox = Sandbox::with(&[("in.csv", "k,v\n,1\n")]);
    sandbox.job("if_exists = 'append'\nheader = false", "").done();
    assert_eq!(sandbox.output().grid(1), "|1 / |1");
}

#[test]
fn rows_start_below_the_last_records_merged_cells() {
    let bytes =
        template("k|v / |1", |sheet| sheet.merge_range(1, 0, 2, 0, "a", &rust_xlsxwriter::Format::new()));
    let book = with_workbook(bytes, &new_rows(1)).appending("").output();
    assert_eq!(
        (book.grid(1).as_str(), book.values(SHEET, "mergeCell", "ref")),
        ("k|v / a|1 /  / new1|10", vec!["A2:A3"])
    );
}

#[test]
fn a_header_made_by_a_formula_is_found_again() {
    let bytes = template("k", |sheet| {
        sheet.write(0, 1, rust_xlsxwriter::Formula::new("LOWER(\"V\")").set_result("v"))
    });
    let sandbox = with_workbook(bytes, &new_rows(1));
    sandbox.appending("").done();
    assert_eq!(sandbox.output().grid(1), "k|=LOWER(\"V\")→v / new1|10 / new1|10");
}
