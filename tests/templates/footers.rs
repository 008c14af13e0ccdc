//! What is under the rows moves with them, as when rows are inserted or deleted in Excel.

use rust_xlsxwriter::{Chart, ChartType, DataValidation, Format, FormatBorder, Note};

use crate::book::*;
use crate::carrying::both_ways;
use crate::{new_rows, with_template};

#[test]
fn tax_under_the_lines_moves_with_all_that_points_at_it() {
    let mut workbook =
        workbook("k|v / a|1 / b|2 / Net|=SUM(B2:B3) / Rate|0.2 / Due|=B4*(1+B5)||=B6 /  / Signed");
    let mut chart = Chart::new(ChartType::Pie);
    chart.add_series().set_values(("Data", 3, 1, 5, 1));
    let sheet = workbook.worksheet_from_index(0).unwrap();
    sheet.merge_range(8, 0, 9, 3, "Terms", &Format::new()).unwrap().set_row_height(7, 40).unwrap();
    sheet.insert_chart(11, 1, &chart).unwrap().insert_note(4, 1, &Note::new("this year's")).unwrap();
    sheet.set_print_area(0, 0, 9, 3).unwrap().set_page_breaks(&[7]).unwrap();
    sheet
        .add_data_validation(4, 1, 4, 1, &DataValidation::new().allow_list_strings(&["0.2"]).unwrap())
        .unwrap();
    add_sheet(&mut workbook, "Summary", "=Data!B6");
    let sandbox = with_template(workbook.save_to_buffer().unwrap(), "");
    for count in [5, 1] {
        sandbox.write("in.csv", new_rows(count));
        let book = sandbox.filling("sheet = 'Data'").output();
        let [last, net, rate, due, signed, terms, end] = [3, 4, 5, 6, 8, 9, 10].map(|row| row + count - 2);
        let footer =
            format!("Net|=SUM(B2:B{last}) / Rate|0.2 / Due|=B{net}*(1+B{rate})||=B{due} /  / Signed / Terms");
        assert!(book.grid(1).ends_with(&format!("new{count}|{count}0 / {footer}")), "{}", book.grid(1));
        assert_eq!(book.grid(2), format!("=Data!B{due}"));
        let tall = book.all(SHEET, "row").filter(|row| !row.get("ht").is_empty()).map(|row| row.get("r"));
        assert_eq!(tall.collect::<Vec<_>>(), [signed.to_string()]);
        for (part, element, attribute, expected) in [
            (SHEET, "mergeCell", "ref", format!("A{terms}:D{end}")),
            (SHEET, "dataValidation", "sqref", format!("B{rate}")),
            (SHEET, "brk", "id", (signed - 1).to_string()),
            ("xl/comments1.xml", "comment", "ref", format!("B{rate}")),
            ("xl/workbook.xml", "definedName", "", format!("Data!$A$1:$D${end}")),
            ("xl/charts/chart1.xml", "f", "", format!("Data!$B${net}:$B${due}")),
            ("xl/drawings/drawing1.xml", "row", "", (end + 1).to_string()),
        ] {
            assert_eq!(book.values(part, element, attribute)[0], expected);
        }
    }
}

#[test]
fn what_stands_only_beside_the_rows_stays() {
    let grid = "|k|v||Key / |a|1||red / Total||=SUM(C2:C2)||green / ||||=C3";
    assert_eq!(
        with_template(plain(grid), &new_rows(3)).filling("").output().grid(1),
        "|k|v||Key / |new1|10||red / |new2|20||green / |new3|30||=C5 / Total||=SUM(C2:C4)"
    );
}

#[test]
fn the_blank_lines_of_a_form_are_filled_first() {
    let ruled = Format::new().set_border(FormatBorder::Thin);
    let bytes = template("k|v /  /  /  /  / Thanks", |sheet| {
        (1..=3).try_fold(sheet, |sheet, row| sheet.write_blank(row, 0, &ruled)?.write_blank(row, 1, &ruled))
    });
    let sandbox = with_template(bytes, &new_rows(2));
    let book = sandbox.filling("").output();
    assert_eq!(book.grid(1), "k|v / new1|10 / new2|20 /  /  / Thanks");
    assert_eq!(book.format(SHEET, "B4", "borderId"), "1");
    sandbox.write("in.csv", new_rows(4));
    assert!(sandbox.output().grid(1).ends_with("new4|40 /  / Thanks"));

    let grid = "k|v|w / a|1|=B2 / b|2|=B3 / ||=B4 / Total||=SUM(C2:C4)";
    let [filling, appending] = both_ways(&plain(grid), &new_rows(1), "");
    assert_eq!(filling.output().grid(1), "k|v|w / new1|10|=B2 / ||=B3 / ||=B4 / Total||=SUM(C2:C4)");
    assert!(appending.output().grid(1).ends_with("new1|10|=B4 / Total||=SUM(C2:C4)"));
    assert!(appending.output().grid(1).ends_with("new1|10|=B5 / Total||=SUM(C2:C5)"));
}

#[test]
fn appending_finds_a_lower_list_that_earlier_runs_pushed_down() {
    let lower = "sheet = 'Data'\nstart = 'A1'\n[[link]]\nsource = 'few.csv'\nsheet = 'Data'\nstart = 'A4'";
    let [_, sandbox] = both_ways(&plain("k|v / a|1 /  / k|v / b|2"), &new_rows(2), lower);
    sandbox.write("few.csv", "k,v\nc,3\n");
    sandbox.done();
    assert_eq!(
        sandbox.output().grid(1),
        "k|v / a|1 / new1|10 / new2|20 / new1|10 / new2|20 /  / k|v / b|2 / c|3 / c|3"
    );
}

#[test]
fn a_footer_that_is_wider_than_the_rows_moves_whole() {
    assert_eq!(
        with_template(plain("k|v / a|1 /  / Terms / ||||Signed"), &new_rows(2)).filling("").output().grid(1),
        "k|v / new1|10 / new2|20 /  / Terms / ||||Signed"
    );
}
