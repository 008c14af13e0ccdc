//! What follows the rows: tables, formulas, rules and charts; and that no old value stays.

use rust_xlsxwriter::{
    Chart, ChartType, ConditionalFormatDataBar, ConditionalFormatFormula, DataValidation, FilterCondition,
    Formula, Sparkline, Table, TableColumn, TableFunction,
};

use crate::book::*;
use crate::{new_rows, warning_codes, with_template};

const TABLE: &str = "xl/tables/table1.xml";
const CHART: &str = "xl/charts/chart1.xml";

fn table(columns: &[TableColumn]) -> Table {
    let named = ["k", "v"].map(|name| TableColumn::new().set_header(name));
    Table::new().set_name("T").set_columns(&[&named, columns].concat())
}

fn chart(last_row: u32) -> Chart {
    let mut chart = Chart::new(ChartType::Column);
    let series = chart.add_series().set_name("Data!$B$1");
    series.set_categories(("Data", 1, 0, last_row, 0)).set_values(("Data", 1, 1, last_row, 1));
    chart
}

#[test]
fn a_table_grows_and_shrinks_under_its_chart() {
    let bytes = template("k|v||=SUM(T[v]) / old1|4401 / old2|4402", |sheet| {
        sheet.add_table(0, 0, 2, 1, &table(&[]))?.insert_chart(1, 5, &chart(2))
    });
    assert_eq!(Book::checked(&bytes).parts_with("old1"), [CHART, "xl/sharedStrings.xml"]);
    let sandbox = with_template(bytes.clone(), &new_rows(5));
    let book = sandbox.filling("table = 'T'").output();
    assert_eq!(book.grid(1), "k|v||=SUM(T[v]) / new1|10 / new2|20 / new3|30 / new4|40 / new5|50");
    assert_eq!([book.values(TABLE, "table", "ref"), book.values(TABLE, "autoFilter", "ref")], [["A1:B6"]; 2]);
    assert_eq!(book.values(CHART, "f", ""), ["Data!$B$1", "Data!$A$2:$A$6", "Data!$B$2:$B$6"]);
    assert_eq!(book.values("xl/workbook.xml", "calcPr", "fullCalcOnLoad"), ["1"]);
    assert_eq!(
        changed_parts(&bytes, &sandbox.bytes("out.xlsx")),
        [CHART, "xl/sharedStrings.xml", TABLE, SHEET]
    );
    assert!(["old1", "old2", "4401", "4402", "7777"].iter().all(|old| book.parts_with(old).is_empty()));
    assert_eq!(sandbox.bytes("t.xlsx"), bytes);

    // The filled copy is a template in its turn, down to no rows and back.
    for (rows, area, values) in
        [(1, "A1:B2", "Data!$B$2:$B$2"), (0, "A1:B2", "Data!$B$2:$B$2"), (2, "A1:B3", "Data!$B$2:$B$3")]
    {
        std::fs::rename(sandbox.path("out.xlsx"), sandbox.path("t.xlsx")).unwrap();
        sandbox.write("in.csv", new_rows(rows));
        let book = sandbox.output();
        assert_eq!((book.values(TABLE, "table", "ref")[0], book.values(CHART, "f", "")[2]), (area, values));
        assert!(book.parts_with(&format!("new{}", rows + 1)).is_empty());
    }
}

#[test]
fn formula_columns_and_totals_are_carried_down() {
    let double = TableColumn::new()
        .set_header("double")
        .set_formula("T[[#This Row],[v]]*2")
        .set_total_function(TableFunction::Sum);
    let bytes = template("k|v|||=C4 / old1|1|||side / old2|2", |sheet| {
        sheet.add_table(0, 0, 3, 2, &table(&[double]).set_total_row(true))
    });
    let sandbox = with_template(bytes, &new_rows(3));
    let (double, total) = ("=T[[#This Row],[v]]*2", "=SUBTOTAL(109,T[double])");
    let book = sandbox.filling("").output();
    assert_eq!(
        book.grid(1),
        format!("k|v|double||=C5 / new1|10|{double}||side / new2|20|{double} / new3|30|{double} / ||{total}")
    );
    assert_eq!(
        [book.values(TABLE, "table", "ref"), book.values(TABLE, "autoFilter", "ref")],
        [["A1:C5"], ["A1:C4"]]
    );
    sandbox.write("in.csv", new_rows(1));
    assert_eq!(sandbox.output().grid(1), format!("k|v|double||=C3 / new1|10|{double}||side / ||{total}"));
}

#[test]
fn formulas_of_a_plain_range_move_with_their_rows() {
    let grid = "k|v|balance|share / a|1|=B2|=B2/$B$4 / b|2|=C2+B3|=B3/$B$4 / Total|=SUM(B2:B3)||=SUM(D2:D3)";
    assert_eq!(
        with_template(plain(grid), &new_rows(3)).filling("").output().grid(1),
        "k|v|balance|share / new1|10|=B2|=B2/$B$5 / new2|20|=C2+B3|=B3/$B$5 / new3|30|=C3+B4|=B4/$B$5 \
         / Total|=SUM(B2:B4)||=SUM(D2:D4)"
    );
}

#[test]
fn shared_and_array_formulas_outlive_the_rows_that_held_them() {
    let bytes = template("k|v|w / a|1|=B2*2 / b|2|=B3*2", |sheet| {
        sheet
            .write_array_formula(1, 4, 2, 4, Formula::new("B2:B3*3").set_result("7777"))?
            .write(2, 4, 7777)?;
        sheet.write(0, 6, Formula::new("SUM(B2:B3)"))?.write(0, 7, Formula::new("SUM(C2:C3)"))
    });
    let shared = [
        (SHEET, "<f>B2*2</f>", "<f t=\"shared\" ref=\"C2:C3\" si=\"0\">B2*2</f>"),
        (SHEET, "<f>B3*2</f>", "<f t=\"shared\" si=\"0\"/>"),
        (SHEET, "<f>SUM(B2:B3)</f>", "<f t=\"shared\" ref=\"G1:H1\" si=\"1\">SUM(B2:B3)</f>"),
        (SHEET, "<f>SUM(C2:C3)</f>", "<f t=\"shared\" si=\"1\"/>"),
    ];
    let book = with_template(edited(&bytes, &shared), &new_rows(3)).filling("").output();
    assert_eq!(
        book.grid(1),
        "k|v|w||||=SUM(B2:B4)|=SUM(C2:C4) / new1|10|=B2*2||=B2:B4*3 / new2|20|=B3*2 / new3|30|=B4*2"
    );
}

#[test]
fn rules_names_and_other_sheets_follow_the_rows() {
    let mut workbook = workbook("k|v / old1|1 / old2|2");
    let data = workbook.worksheet_from_index(0).unwrap();
    data.autofilter(0, 0, 2, 1)
        .unwrap()
        .filter_column(0, &FilterCondition::new().add_list_filter("old1"))
        .unwrap();
    data.add_conditional_format(
        1,
        0,
        2,
        1,
        &ConditionalFormatFormula::new().set_rule("=$B2>AVERAGE($B$2:$B$3)"),
    )
    .unwrap();
    data.add_conditional_format(1, 1, 2, 1, &ConditionalFormatDataBar::new()).unwrap();
    data.add_data_validation(1, 0, 2, 0, &DataValidation::new().allow_list_strings(&["x"]).unwrap()).unwrap();
    data.write_url_with_text(1, 0, "https://example.com/old1", "old1")
        .unwrap()
        .set_print_area(0, 0, 2, 4)
        .unwrap();
    let summary = add_sheet(&mut workbook, "Summary", "=SUM(Data!B2:B3)|=Data!B2|=MAX(Amounts)");
    summary.add_sparkline(1, 0, &Sparkline::new().set_range(("Data", 1, 1, 2, 1))).unwrap();
    add_sheet(&mut workbook, "Further", "=Summary!A1");
    add_sheet(&mut workbook, "Apart", "old2|=1+1");
    workbook.define_name("Amounts", "=Data!$B$2:$B$3").unwrap();
    let bytes = workbook.save_to_buffer().unwrap();

    let sandbox = with_template(bytes.clone(), &new_rows(4));
    let book = sandbox.filling("sheet = 'data'").output();
    assert_eq!(book.values(SHEET, "autoFilter", "ref"), ["A1:B5"]);
    assert_eq!(book.values(SHEET, "conditionalFormatting", "sqref"), ["A2:B5", "B2:B5", ""]);
    assert_eq!(
        [book.values(SHEET, "sqref", ""), book.values(SHEET, "dataValidation", "sqref")],
        [["B2:B5"], ["A2:A5"]]
    );
    assert_eq!(book.values(SHEET, "formula", ""), ["$B2>AVERAGE($B$2:$B$5)"]);
    assert_eq!(book.values(SHEET, "row", "hidden"), [""; 5]);
    let mut names = book.values("xl/workbook.xml", "definedName", "");
    names.sort();
    assert_eq!(names, ["Data!$A$1:$B$5", "Data!$A$1:$E$5", "Data!$B$2:$B$5"]);
    assert_eq!([book.grid(2), book.grid(3)], ["=SUM(Data!B2:B5)|=Data!B2|=MAX(Amounts)", "=Summary!A1"]);
    assert!(book.xml("xl/worksheets/sheet2.xml").contains("<xm:f>Data!B2:B5</xm:f><xm:sqref>A2</xm:sqref>"));
    assert_eq!((book.grid(4).as_str(), book.parts_with("old1")), ("old2|=1+1→7777", vec![]));
    assert!(
        !changed_parts(&bytes, &sandbox.bytes("out.xlsx")).contains(&"xl/worksheets/sheet4.xml".to_owned())
    );
}

#[test]
fn a_chart_of_one_row_comes_to_show_them_all() {
    let bytes = template("k|v / old|1", |sheet| sheet.insert_chart(4, 0, &chart(1)));
    let sandbox = with_template(bytes, &new_rows(5));
    assert_eq!(warning_codes(&sandbox.filling("").done()), [""; 0]);
    assert_eq!(sandbox.book("out.xlsx").values("xl/drawings/drawing1.xml", "row", "")[0], "8");
    assert_eq!(
        sandbox.book("out.xlsx").values(CHART, "f", ""),
        ["Data!$B$1", "Data!$A$2:$A$6", "Data!$B$2:$B$6"]
    );
}
