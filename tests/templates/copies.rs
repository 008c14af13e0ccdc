//! A sheet that the template lacks is a copy of the link's own.

use rust_xlsxwriter::{Chart, ChartType, Note, Table, TableColumn, TableFunction};

use crate::book::*;
use crate::with_template;

const ROWS: &str = "who,k,v\nNorth,a,1\nIt's,b,2\nNorth,c,3\n";
const LINK: &str = "sheet = 'Data'\nsheet_field = 'who'";
const WORKBOOK: &str = "xl/workbook.xml";

/// A table with a formula and totals, a chart, a note and names on Data, and a sheet of terms after it.
fn model(terms: &str) -> Vec<u8> {
    let mut workbook = workbook("k|v|w||=Due / old|4401");
    let w = TableColumn::new().set_header("w").set_formula("T[[#This Row],[v]]*2");
    let [k, v] = ["k", "v"].map(|name| TableColumn::new().set_header(name));
    let table = Table::new().set_name("T").set_total_row(true);
    let table = table.set_columns(&[k, v, w.set_total_function(TableFunction::Sum)]);
    let mut chart = Chart::new(ChartType::Column);
    chart.add_series().set_categories(("Data", 1, 0, 1, 0)).set_values(("Data", 1, 1, 1, 1));
    let sheet = workbook.worksheet_from_index(0).unwrap();
    sheet.add_table(0, 0, 2, 2, &table).unwrap().insert_chart(5, 0, &chart).unwrap();
    sheet.insert_note(2, 2, &Note::new("in all")).unwrap().set_print_area(0, 0, 2, 2).unwrap();
    add_sheet(&mut workbook, "Terms", terms).set_print_area(0, 0, 1, 1).unwrap();
    workbook.define_name("Due", "=Data!$C$3").unwrap();
    workbook.save_to_buffer().unwrap()
}

#[test]
fn each_copy_has_its_own_table_chart_notes_and_names() {
    let book = with_template(model("30 days"), ROWS).filling(LINK).output();
    assert_eq!(book.values(WORKBOOK, "sheet", "name"), ["North", "It's", "Terms"]);
    let (twice, total) = ("=T_North[[#This Row],[v]]*2", "=SUBTOTAL(109,T_North[w])");
    assert_eq!(book.grid(3), format!("k|v|w||=Due / a|1|{twice} / c|3|{twice} / ||{total}"));
    assert_eq!([book.results(3), book.results(4)], ["E1=8 C2=2 C3=6 C4=8", "E1=4 C2=4 C3=4"]);
    let tables = [2, 3].map(|n| format!("xl/tables/table{n}.xml"));
    assert_eq!(tables.each_ref().map(|part| book.values(part, "table", "ref")[0]), ["A1:C4", "A1:C3"]);
    assert_eq!(tables.each_ref().map(|part| book.values(part, "table", "id")[0]), ["2", "3"]);
    assert_eq!(book.values("xl/charts/chart2.xml", "f", ""), ["'North'!$A$2:$A$3", "'North'!$B$2:$B$3"]);
    assert_eq!(book.values("xl/charts/chart3.xml", "f", "")[1], "'It''s'!$B$2");
    assert_eq!(book.values("xl/comments2.xml", "comment", "ref"), ["C4"]);
    let names = book.all(WORKBOOK, "definedName").zip(book.values(WORKBOOK, "definedName", ""));
    let mut names: Vec<String> =
        names.map(|(name, text)| format!("{} {text}", name.get("localSheetId"))).collect();
    names.sort();
    assert_eq!(
        names,
        [
            "0 'North'!$A$1:$C$4",
            "0 'North'!$C$4",
            "1 'It''s'!$A$1:$C$3",
            "1 'It''s'!$C$3",
            "2 Terms!$A$1:$B$2"
        ]
    );
    assert!(!book.has(SHEET) && !book.has("xl/charts/chart1.xml") && book.parts_with("4401").is_empty());
}

#[test]
fn a_model_that_gets_rows_or_that_another_sheet_reads_stays() {
    let book = with_template(model("=Due"), ROWS).filling(LINK).output();
    assert_eq!(book.values(WORKBOOK, "sheet", "name"), ["Data", "North", "It's", "Terms"]);
    assert!(book.parts_with("4401").is_empty());

    let sandbox = with_template(model("30 days"), "k,v\na,1\nb,2\nc,3\n");
    let book =
        sandbox.job("template = 't.xlsx'\nmax_records = 2\noverflow = 'sheet'", "table = 'T'").output();
    assert_eq!(book.values(WORKBOOK, "sheet", "name"), ["Data", "Data (2)", "Terms"]);
    assert_eq!([book.results(1), book.results(3)], ["E1=6 C2=2 C3=4 C4=6", "E1=6 C2=6 C3=6"]);
    assert_eq!(book.values(SHEET, "sheetView", "tabSelected"), ["1"]);
    assert_eq!(book.values("xl/worksheets/sheet3.xml", "sheetView", "tabSelected"), [""]);
}

#[test]
fn a_job_that_appends_keeps_the_model_hidden_for_later_values() {
    let sandbox = with_template(plain("k|v|sum / a|4401|=B2 / b|2|=C2+B3 / Total|=SUM(B2:B3)"), ROWS);
    sandbox.job("template = 't.xlsx'\nif_exists = 'append'", LINK).done();
    sandbox.write("in.csv", "who,k,v\nSouth,d,4\nSouth,e,5\nSouth,f,6\nNorth,g,7\n");
    let book = sandbox.output();
    assert_eq!(book.values(WORKBOOK, "sheet", "name"), ["Data", "North", "South", "It's"]);
    assert_eq!(book.values(WORKBOOK, "sheet", "state"), ["hidden", "", "", ""]);
    assert_eq!(book.values(WORKBOOK, "workbookView", "activeTab"), ["1"]);
    assert_eq!([book.results(2), book.results(4)], ["C2=1 C3=4 C4=11 B5=11", "C2=4 C3=9 C4=15 B5=15"]);
    assert!(book.parts_with("4401").is_empty());
}
