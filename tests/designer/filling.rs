//! Filling a template, and appending to a workbook.

use rust_xlsxwriter::{Table, Workbook};

use super::*;

/// A workbook whose second sheet has the table Sales, with one row.
fn report() -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Cover").unwrap().write(0, 0, "Monthly report").unwrap();
    let sheet = workbook.add_worksheet().set_name("Report").unwrap();
    sheet.write_row(2, 1, ["k", "v"]).unwrap().write_row(3, 1, ["old", "0"]).unwrap();
    sheet.add_table(2, 1, 3, 2, &Table::new().set_name("Sales")).unwrap();
    workbook.save_to_buffer().unwrap()
}

fn with_report(name: &str, data: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("a.csv", data)]);
    sandbox.write(name, report());
    sandbox
}

#[test]
fn a_template_opens_on_its_first_table_and_offers_its_cells() {
    let sandbox = with_report("t.xlsx", "k,v\na,1\n");
    let mut designer = open(&sandbox, &["a.csv"]);
    designer.find("output.template").press("enter enter").shows(&["Sales  this Excel table", "[Report]"]);
    designer.press("enter").holds(&["table = \"Sales\""]).shows(&["no problems"]);
    designer.press("enter g").enter("E7").press("enter").holds(&["sheet = \"Report\"", "start = \"E7\""]);
    assert!(!designer.job_text().contains("table"));
}

#[test]
fn a_template_with_macros_gets_an_output_that_holds_them() {
    let sandbox = with_report("t.xltm", "k,v\na,1\n");
    open(&sandbox, &["a.csv"])
        .find("output.template")
        .press("enter enter")
        .holds(&["template = \"t.xltm\"", "path = \"out/a.xlsm\""]);
}

#[test]
fn a_column_that_the_template_lacks_leads_to_the_column_editor() {
    let sandbox = with_report("t.xlsx", "k,v,extra\na,1,x\n");
    let mut designer = open(&sandbox, &["a.csv"]);
    designer.find("output.template").press("enter enter enter").shows(&["No plan yet", "it to the workbook"]);
    designer.press("n").shows(&["Where does extra go?"]);
    designer.press("down down enter").shows(&["a › Columns", "it to the workbook"]);
    designer.press("end space").shows(&["no problems"]);
}

#[test]
fn the_place_to_append_at_is_picked_on_the_output_itself() {
    let sandbox = with_report("log.xlsx", "k,v\na,1\n");
    let mut designer = open(&sandbox, &["a.csv"]);
    designer.find("output.path").press("enter").enter("log.xlsx");
    designer.find("if_exists").press("right right").shows(&["on the sheet a, which is new"]);
    designer.press("r").shows(&["starts the sheet a"]).press("esc");
    designer.press("down enter").shows(&["log.xlsx", "Sales  this Excel table"]).press("enter");
    designer.find("if_exists").shows(&["Adds 1 row under the 1 on the sheet Report"]).press("r enter");
    let sheets = sandbox.workbook("log.xlsx");
    let keys: Vec<String> = sheets[1].1.iter().map(|row| row[0].to_string()).collect();
    assert_eq!(keys, ["k", "old", "a"]);
    assert_eq!(sheets.len(), 2);
}

#[test]
fn a_single_cell_is_picked_on_the_grid_and_offers_the_column_that_its_label_names() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Form").unwrap();
    sheet.write(0, 0, "Town:").unwrap().write_row(2, 0, ["k", "v"]).unwrap();
    let job =
        "[output]\npath = 'out.xlsx'\ntemplate = 't.xlsx'\n[[link]]\nsource = 'a.csv'\nsheet = 'Form'\n";
    let sandbox = Sandbox::with(&[("a.csv", "k,v,town\na,1,Leeds\n"), ("job.toml", job)]);
    sandbox.write("t.xlsx", workbook.save_to_buffer().unwrap());
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("link.cells").press("enter").shows(&["Cell to fill", "Town:"]);
    designer.press("right enter").shows(&["What goes in B1", "SUM([v])", "TODAY()"]);
    designer.press("enter").holds(&["B1 = \"FIRST([town])\""]).shows(&["no problems"]).press("r enter");
    assert_eq!(sandbox.workbook("out.xlsx")[0].1[0][1].to_string(), "Leeds");
}
