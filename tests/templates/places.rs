//! Where the rows go in a template, and what is refused.

use rust_xlsxwriter::Format;

use crate::book::*;
use crate::{new_rows, warning_codes, with_template};

#[test]
fn columns_are_matched_by_header_wherever_it_is() {
    let grid =
        "Report /  / note||V|Kept by hand| K  / beside||1|x|a / more||2|y|b /  /  / ||Source: the tills";
    let sandbox = with_template(plain(grid), &new_rows(3));
    for link in ["", "start = 'C3'", "start = 'C4'"] {
        let plan = sandbox.filling(link).done();
        assert_eq!(
            (warning_codes(&plan), &plan["files"][0]["sheets"][0]["name"]),
            (vec!["template-column"], &"Data".into())
        );
        assert_eq!(
            sandbox.book("out.xlsx").grid(1),
            "Report /  / note||V|Kept by hand| K  / beside||10||new1 / more||20||new2 / ||30||new3 /  /  / ||Source: the tills"
        );
    }
    sandbox.write("in.csv", new_rows(5));
    assert!(sandbox.output().grid(1).ends_with("||50||new5 /  /  / ||Source: the tills"));
}

#[test]
fn old_rows_go_on_past_a_blank_one_if_they_look_alike() {
    let book = with_template(plain("k|v / a|1 /  / b|2 /  / Checked|yes"), &new_rows(1)).filling("").output();
    assert_eq!(book.grid(1), "k|v / new1|10 /  / Checked|yes");
}

#[test]
fn a_blank_place_gets_the_links_own_header() {
    let sandbox = with_template(plain("Report"), &new_rows(1));
    assert_eq!(sandbox.filling("start = 'B3'").output().grid(1), "Report /  / |k|v / |new1|10");
    sandbox.job("template = 't.xlsx'\nif_exists = 'replace'\nheader = false", "start = 'B3'");
    assert_eq!(sandbox.output().grid(1), "Report /  / |new1|10");
}

#[test]
fn what_does_not_match_is_refused_by_name() {
    let mut workbook = workbook("k|value / a|1");
    add_sheet(&mut workbook, "Notes", "x|y");
    let sandbox = with_template(workbook.save_to_buffer().unwrap(), &new_rows(1));
    sandbox.filling("sheet = 'Data'").refused(1, &["no column \"v\"", "k, value"]);
    sandbox
        .filling("sheet = 'Notes'")
        .refused(1, &["no header has any of the columns k, v", "row 1 has: x, y"]);
    sandbox.filling("sheet = 'Dta'").refused(2, &["no sheet \"Dta\"", "Data, Notes"]);
    sandbox.filling("").refused(2, &["which sheet", "Data, Notes"]);
    sandbox.filling("table = 'T'").refused(2, &["no table \"T\""]);
    sandbox.write("t.xlsx", "k,v\n");
    sandbox.filling("").refused(1, &["t.xlsx", "only .xlsx and .xlsm"]);
    sandbox.write("t.xlsx", &plain("k|v")[..2000]);
    sandbox.refused(1, &["t.xlsx", "damaged"]);
}

#[test]
fn links_share_a_sheet_side_by_side_or_one_above_another() {
    let sandbox = with_template(plain("k|v|k|v / a|1|b|2 /  /  / k|v / c|3"), &new_rows(3));
    sandbox.write("few.csv", new_rows(1));
    let others = ["C1", "A5"]
        .map(|start| format!("[[link]]\nsource = 'few.csv'\nsheet = 'Data'\nstart = '{start}'\n"));
    let plan = sandbox.filling(&format!("sheet = 'Data'\nstart = 'A1'\n{}", others.concat())).done();
    assert!(plan["files"][0]["sheets"].as_array().unwrap().iter().all(|sheet| sheet["name"] == "Data"));
    assert!(!plan.to_string().contains("Data_2"));
    assert_eq!(
        sandbox.book("out.xlsx").grid(1),
        "k|v|k|v / new1|10|new1|10 / new2|20 / new3|30 /  /  / k|v / new1|10"
    );
    sandbox.write("t.xlsx", plain(""));
    assert!(sandbox.output().grid(1).ends_with("new3|30 /  /  / k|v / new1|10"));
    sandbox
        .filling("start = 'A1'\nsheet = 'Data'\n[[link]]\nsource = 'few.csv'\nsheet = 'Data'\nstart = 'B1'");
    sandbox.refused(1, &["in (A1:B4) would run over", "(B1:C2)"]);
}

#[test]
fn long_links_side_by_side_stay_in_step_on_any_number_of_threads() {
    let wide =
        |rows: u32| (1..=rows).fold("k,v\n".to_owned(), |all, n| all + &format!("{},{n}\n", "x".repeat(400)));
    let sandbox = with_template(plain("k|v||k|v"), &wide(2500));
    sandbox.write("few.csv", wide(900));
    sandbox
        .filling("sheet = 'Data'\nstart = 'A1'\n[[link]]\nsource = 'few.csv'\nsheet = 'Data'\nstart = 'D1'");
    let (grid, bytes) = (sandbox.output().grid(1).replace(&"x".repeat(400), ""), sandbox.bytes("out.xlsx"));
    let expected = (1..=2500).map(|n| if n <= 900 { format!("|{n}|||{n}") } else { format!("|{n}") });
    assert!(grid.split(" / ").skip(1).eq(expected));
    assert!(
        sandbox
            .command(&["run", "job.toml"])
            .env("RAYON_NUM_THREADS", "1")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(sandbox.bytes("out.xlsx") == bytes);
}

#[test]
fn rollover_repeats_the_template_and_its_repeated_link() {
    let mut workbook = workbook("k|v / old|1");
    add_sheet(&mut workbook, "Rates", "rate / 1 / 2 / 3");
    let sandbox = with_template(workbook.save_to_buffer().unwrap(), &new_rows(3));
    sandbox.write("rates.csv", "rate\n9\n");
    sandbox
        .job(
            "template = 't.xlsx'\nmax_records = 2",
            "sheet = 'Data'\n[[link]]\nsource = 'rates.csv'\nrepeat = true",
        )
        .done();
    let grids = ["out.xlsx", "out-002.xlsx"].map(|name| [1, 2].map(|sheet| sandbox.book(name).grid(sheet)));
    assert_eq!(grids, [["k|v / new1|10 / new2|20", "rate / 9"], ["k|v / new3|30", "rate / 9"]]);
}

#[test]
fn sheets_that_the_data_names_are_filled_or_added() {
    let mut workbook = workbook("v / 1");
    add_sheet(&mut workbook, "East", "East so far /  / v / 2");
    let sandbox = with_template(workbook.save_to_buffer().unwrap(), "k,v\nEast,10\nIt's,20\nEast,30\n");
    let book = sandbox
        .job("template = 't.xlsx'\nmax_records = 1\noverflow = 'sheet'", "sheet = 'Data'\nsheet_field = 'k'")
        .output();
    assert_eq!(book.values("xl/workbook.xml", "sheet", "name"), ["East", "East (2)", "It's"]);
    assert_eq!([2, 3, 4].map(|sheet| book.grid(sheet)), ["East so far /  / v / 10", "v / 30", "v / 20"]);
    let book = sandbox.job("template = 't.xlsx'\nif_exists = 'replace'", "sheet_field = 'k'").output();
    assert_eq!(book.values("xl/workbook.xml", "definedName", ""), ["'It''s'!$A$1:$A$2"]);
}

#[test]
fn merged_cells_of_a_line_are_repeated_and_others_move() {
    let bytes = template("k||v / ||1", |sheet| {
        sheet.merge_range(1, 0, 1, 1, "old", &Format::new())?.merge_range(4, 1, 5, 4, "", &Format::new())
    });
    let sandbox = with_template(bytes, &new_rows(3));
    let book = sandbox.filling("").output();
    assert_eq!(book.values(SHEET, "mergeCell", "ref"), ["B7:E8", "A2:B2", "A3:B3", "A4:B4"]);
}

#[test]
fn a_header_of_two_rows_is_matched_by_its_lowest_cells() {
    let bytes =
        template("|First quarter / |v / old|1", |sheet| sheet.merge_range(0, 0, 1, 0, "k", &Format::new()));
    let sandbox = with_template(bytes, &new_rows(1));
    for link in ["", "start = 'A1'", "start = 'A2'"] {
        assert_eq!(sandbox.filling(link).output().grid(1), "k|First quarter / |v / new1|10");
    }
}

#[test]
fn a_formula_without_a_result_is_no_blank_cell() {
    let bytes = edited(&plain("=1+1"), &[(SHEET, "<v>7777</v>", "<v></v>")]);
    with_template(bytes, &new_rows(1)).filling("").refused(1, &["row 1 has: =1+1"]);
}
