//! What only a workbook shows: formulas, merged cells, styles, Excel tables and other sheets.

use rust_xlsxwriter::{Format, Formula, Table as ExcelTable, Workbook, Worksheet};

use crate::common::Sandbox;
use crate::table::Table;
use crate::{as_workbook, fill, grid, written};

fn read(rows: &str, keys: &str, change: impl FnOnce(&mut Worksheet)) -> String {
    written(&Table::of_file("in.xlsx", as_workbook(&grid(rows), change), keys))
}

fn with_formulas(rows: &str, formulas: &[(u32, &str, &str)]) -> String {
    read(rows, "", |sheet| {
        for &(row, formula, result) in formulas {
            sheet.write_formula(row - 1, 1, Formula::new(formula).set_result(result)).unwrap();
        }
    })
}

fn of_sheets(sheets: &[(&str, &str)], keys: &str) -> String {
    let mut workbook = Workbook::new();
    for (name, rows) in sheets {
        fill(workbook.add_worksheet().set_name(*name).unwrap(), &grid(rows));
    }
    written(&Table::of_file("in.xlsx", workbook.save_to_buffer().unwrap(), keys))
}

#[test]
fn a_formula_shows_a_total_whatever_its_label_and_its_result() {
    let formulas = [(4, "SUBTOTAL(9,B2:B3)", "0"), (7, "SUBTOTAL(9,B5:B6)", "0"), (8, "B4+B7", "0")];
    let rows = "Region,Sales/East,10/East,20/Eastern/West,5/West,7/Western/Both";
    assert_eq!(with_formulas(rows, &formulas), "Region,Sales/East,10/East,20/West,5/West,7");
    let running = [(4, "B2+B3", "2"), (5, "B3+B4", "3"), (6, "B4+B5", "5")];
    assert_eq!(with_formulas("k,n/a,1/b,1/c/d/e", &running), "k,n/a,1/b,1/c,2/d,3/e,5");
}

#[test]
fn the_plan_and_the_summary_count_what_is_left_out() {
    let sandbox = Sandbox::with(&[("job.toml", "output.path = 'out.csv'\n[[link]]\nsource = 'in.xlsx'")]);
    let rows = "Sales//Region,Sales/East,10/East,20/East Total,30/West,5/West,7/West Total,12/Grand Total,42";
    sandbox.write("in.xlsx", as_workbook(&grid(rows), |_| {}));
    let plan = sandbox.run(&["plan", "job.toml", "--json"]).ok().json();
    let totals = plan["warnings"].as_array().unwrap().iter().find(|warning| warning["code"] == "totals-row");
    assert_eq!(totals.unwrap()["count"], 3);
    sandbox
        .run(&["run", "job.toml"])
        .exits(0, &["left out row 1, above", "the row is a total", "(and 2 more)"]);
    assert_eq!(sandbox.read("out.csv").lines().count(), 5);
}

#[test]
fn merged_cells_say_how_far_a_group_reaches() {
    let merged = |sheet: &mut Worksheet| _ = sheet.merge_range(0, 1, 0, 2, "Q1", &Format::new()).unwrap();
    assert_eq!(read("/Shop,Units,Value,Stock/A,1,2,3", "", merged), "Shop,Q1 Units,Q1 Value,Stock/A,1,2,3");
}

#[test]
fn a_bold_header_shows_where_a_table_of_words_starts() {
    let bold = |rows: [u32; 2]| {
        move |sheet: &mut Worksheet| {
            for row in rows {
                sheet.set_range_format(row, 0, row, 1, &Format::new().set_bold()).unwrap();
            }
        }
    };
    assert_eq!(read("Name,Town/Al,York//Team,Lead/A,Bo", "", bold([0, 3])), "Name,Town/Al,York");
    assert_eq!(read("Staff//Name/Al/Bo", "", bold([0, 2])), "Name/Al/Bo");
}

#[test]
fn an_excel_table_shows_its_header_and_its_neighbours() {
    let tables = |sheet: &mut Worksheet| {
        sheet.add_table(1, 0, 3, 1, &ExcelTable::new()).unwrap();
        sheet.add_table(1, 3, 3, 4, &ExcelTable::new()).unwrap();
    };
    assert_eq!(read("Made,by/k,v,,n,m/a,b,,1,2/c,d,,3,4", "", tables), "k,v/a,b/c,d");
}

#[test]
fn the_first_sheet_that_has_a_table_is_read() {
    let products = ("Products", "sku,qty/a,1/b,2");
    for cover in [
        ("Notes", "Prices are net"),
        ("Sheet1", "Stock report/Prepared for the board in May"),
        ("Front", "Author:,Al/Date:,2024-05-01"),
        ("Contents", "1,Products by number/2,Suppliers"),
        ("Index", "Sheet,Rows/Products,2"),
    ] {
        assert_eq!(of_sheets(&[cover, products], ""), products.1, "{cover:?}");
    }
    for first in [("Names", "name/Al/Bo"), ("Orders", "id,sku"), ("Notes", "id,note/1,a/2,b/3,c")] {
        assert_eq!(of_sheets(&[first, products], ""), first.1);
    }
    assert_eq!(of_sheets(&[("Index", "Sheet,Rows/Products,2"), products], "range = '*'"), products.1);
}

#[test]
fn blocks_that_share_their_rows_lie_side_by_side() {
    let rows = "a,b,c,d,e,f/1,2,3,4,5,6/7,8,9,10,11,12";
    assert_eq!(read(rows, "range = 'A:B,F:F'", |_| {}), "a,b,f/1,2,6/7,8,12");
    assert_eq!(read(rows, "range = 'B1:B2,D1:D2,F1:F2'", |_| {}), "b,d,f/2,4,6");
    assert_eq!(read("k,v,,k,v/a,1,,b,2", "range = 'A:B,D:E'", |_| {}), "k,v/a,1/b,2");
}

#[test]
fn a_list_of_figures_with_few_labels_is_no_cover() {
    let sheets = [("Sheet1", "first,1/second,2/,3/,4/,5"), ("Products", "sku,qty/a,1/b,2")];
    assert_eq!(of_sheets(&sheets, ""), "Column_A,Column_B/first,1/second,2/,3/,4/,5");
}
