//! The range picker, and the list of what columns can take.

use rust_xlsxwriter::Workbook;
use sheetwave::tui::Headless;

use crate::common::Sandbox;
use crate::{Checks, open};

pub const PAYROLL: &[u8] = include_bytes!("../../sample-jobs/data/payroll.xlsx");

fn job_on(source: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[(
        "job.toml",
        &format!("[output]\npath = \"out.xlsx\"\n\n[[link]]\nsource = \"{source}\"\n{keys}"),
    )]);
    sandbox.write("payroll.xlsx", PAYROLL);
    sandbox
}

fn picker(sandbox: &Sandbox) -> Headless {
    let mut designer = open(sandbox, &["job.toml"]);
    designer.find("Cells").press("enter");
    designer
}

/// Where some words start on the screen.
fn place_of(designer: &Headless, words: &str) -> (u16, u16) {
    let screen = designer.screen();
    let found = (0..)
        .zip(screen.lines())
        .find_map(|(row, line)| Some((line[..line.find(words)?].chars().count() as u16, row)));
    found.unwrap_or_else(|| panic!("{words:?} is not on the screen:\n{screen}"))
}

#[test]
fn the_expression_follows_the_selection() {
    let sandbox = job_on("payroll.xlsx", "");
    let mut designer = picker(&sandbox);
    designer.shows(&["7 records × 8 columns", "Archive (hidden)"]);
    designer.press("v right down down").shows(&[
        "Employee_Salary!A1:B3",
        "2 records × 2 columns",
        "Account lead▌",
    ]);
    designer
        .press("v down down left a right")
        .shows(&["Employee_Salary!A1:B3,Employee_Salary!A5:B5", "3 records"]);
    designer
        .press("e H enter")
        .holds(&["range = \"Employee_Salary!A1:B3,Employee_Salary!A5:B\"", "header = false"]);
    assert!(!designer.press("u").job_text().contains("header"));
}

#[test]
fn the_selection_follows_the_expression() {
    let sandbox = job_on("payroll.xlsx", "range = \"Employee_Salary!A1:G8\"\n");
    let mut designer = picker(&sandbox);
    designer.shows(&["7 records × 7 columns", "row 10 has data outside the range"]);
    designer.press("/").write("TeamList").shows(&["[•Teams]", "▐Ops", "2 records × 3 columns"]);
    designer.write("!").press("enter").shows(&["is not a range"]);
    designer.press("esc").shows(&["[•Employee_Salary]", "7 records"]);
    designer.press("/").enter("Team!A:B").shows(&["did you mean Teams"]);
    designer.press("esc").holds(&["range = \"Employee_Salary!A1:G8\""]);
}

#[test]
fn the_mouse_and_shift_select_too() {
    let sandbox = job_on("payroll.xlsx", "");
    let mut designer = picker(&sandbox);
    let (from, to) = (place_of(&designer, "role"), place_of(&designer, "2021-03-01"));
    designer.click(from.0, from.1).drag(to.0, to.1).shows(&["Employee_Salary!B1:D3"]);
    designer.press("shift-down down down").shows(&["Employee_Salary!B1:D4"]);
    let tab = place_of(&designer, "Teams");
    designer.click(tab.0, tab.1).press("t t").shows(&["an Excel table"]);
    designer.press("enter").holds(&["range = \"TeamList\""]);
}

#[test]
fn a_wildcard_shows_which_files_differ() {
    let sandbox = job_on("*.xlsx", "");
    sandbox.write("q.xlsx", include_bytes!("../../sample-jobs/data/branches/harbour.xlsx"));
    sandbox.write("r.xlsx", "not a workbook");
    let mut designer = picker(&sandbox);
    designer.shows(&["3 files: 1 matches, 1 differs, 1 fails"]);
    designer.press("f").shows(&["! adds SKU", "✗ this is not a workbook"]);
    designer.press("down enter").shows(&["file 2 of 3", "Monthly returns", "▐SKU"]);
    designer.press("f").shows(&["▸ q.xlsx"]);
}

#[test]
fn only_the_rows_in_view_are_read() {
    let sandbox = job_on("long.xlsx", "");
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_column(0, 0, 0..100_000).unwrap();
    // The sheet is spoilt far down, where the first look must not reach.
    let mut bytes = workbook.save_to_buffer().unwrap();
    let late = bytes.len() * 9 / 10;
    bytes[late..late + 64].fill(0xFF);
    sandbox.write("long.xlsx", bytes);
    let mut designer = picker(&sandbox);
    designer.shows(&["over ", "A1 = 0"]).press("g").enter("9000").shows(&["A9000 = 8999"]);
    designer.press("end").shows(&["damaged"]);
}

#[test]
fn takes_are_listed_with_their_values() {
    let sandbox = job_on("payroll.xlsx", "");
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("Columns").press("a").shows(&["= Payroll office", "= Confidential"]);
    designer.write("cell.comment").shows(&["= Includes the night allowance (in bonus)"]);
    designer.press("enter enter").holds(&["take = \"cell.comment\"", "column = \"bonus\""]);
    designer
        .find("Columns")
        .press("a")
        .enter("one cell")
        .press("] down")
        .shows(&["Teams!A2", "on every row"]);
    designer.press("enter").holds(&["cell = \"Teams!A2\""]);
}

#[test]
fn a_drag_past_the_edge_scrolls_and_the_wheel_keeps_the_selection() {
    let sandbox = job_on("payroll.xlsx", "");
    let mut designer = picker(&sandbox);
    let ((x, y), tab) = (place_of(&designer, "role"), place_of(&designer, "Teams"));
    // Nine rows are in view.
    designer.click(x, y).drag(x, tab.1).shows(&["Employee_Salary!B1:B10"]);
    designer.drag(x, tab.1 + 3).shows(&["Employee_Salary!B1:B11"]);
    designer.wheel(x, y, false).wheel(x, y, true).shows(&["Employee_Salary!B1:B11", "C14"]);
    // The button went down on a tab, so this is no selection.
    designer.click(tab.0, tab.1).drag(tab.0, tab.1 - 1).shows(&["Employee_Salary!B1:B11"]);
}

#[test]
fn a_broken_first_file_is_passed_over_and_a_cell_is_named_after_its_label() {
    let sandbox = job_on("*.xls[xm]", "on_error = \"reject\"\n");
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["Branch:", "B017"]).unwrap();
    sheet.write_row(2, 0, ["sku", "item", "note"]).unwrap().write_row(3, 0, ["A1", "Rice", "ok"]).unwrap();
    sandbox.write("payroll.xlsx", workbook.save_to_buffer().unwrap());
    sandbox.write("a.xlsx", "not a workbook");
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("Columns").press("a").shows(&["= payroll.xlsx"]).enter("one cell").shows(&["file 2 of 2"]);
    designer.press("g").enter("B1").press("enter down enter").holds(&[r#"{ name = "Branch", cell = "B1" }"#]);
}

#[test]
fn the_footer_offers_files_only_when_there_are_several() {
    for (source, is_offered) in [("payroll.xlsx", false), ("*.xlsx", true)] {
        let sandbox = job_on(source, "");
        sandbox.write("second.xlsx", PAYROLL);
        let mut designer = picker(&sandbox);
        designer.size = (160, 30);
        assert_eq!(designer.screen().contains("f files"), is_offered, "{source}");
    }
}

/// A job on a workbook of these rows, which have `/` between them.
fn job_on_rows(rows: &str) -> Sandbox {
    let (sandbox, mut workbook) = (job_on("in.xlsx", ""), Workbook::new());
    let sheet = workbook.add_worksheet();
    for (row, line) in (0..).zip(rows.split('/')) {
        for (column, text) in (0..).zip(line.split(',')).filter(|(_, text)| !text.is_empty()) {
            match text.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, text).unwrap(),
            };
        }
    }
    sandbox.write("in.xlsx", workbook.save_to_buffer().unwrap());
    sandbox
}

#[test]
fn every_row_shows_what_it_is_taken_for_and_one_key_overrules_that() {
    let sandbox = job_on_rows("Stock/Item,Qty/,kg/Bolt,4/Nut,6/Total,10/Source: count");
    let mut designer = picker(&sandbox);
    designer.shows(&["1 title", "2 header", "3 header", "4 record", "6 total", "7 note", "2 header rows"]);
    designer
        .press("down r")
        .shows(&["3 record", "1 header row"])
        .press("r")
        .shows(&["3 header", "taken back"]);
    designer.press("down down r").shows(&["5 note", "1 record ×"]).press("r");
    designer.press("down down r").shows(&["7 record", "Sheet1!A2:B7"]).press("r");
    designer.press("up r").shows(&["6 record", "3 records"]).press("enter").holds(&["totals = \"keep\""]);
    assert!(!designer.job_text().contains("header") && !designer.job_text().contains("stop_at"));
}

#[test]
fn rows_with_two_readings_are_one_choice() {
    let sandbox = job_on_rows("firm,sales/Shell,10/BP,20/Total,30/Esso,5");
    let mut designer = picker(&sandbox);
    designer.shows(&["could be a total or a record"]).press("r").shows(&["It is a record:", "Total │ 30"]);
    designer.press("enter").shows(&["4 total", "3 records"]).press("esc");
    designer
        .press("n")
        .shows(&["It is a total:", "Esso │ 5"])
        .press("down enter")
        .holds(&["totals = \"keep\""]);
}
