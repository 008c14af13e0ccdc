//! Makes the template of the sample job `customer-statements`, which anyone would make in Excel.
//!
//! ```sh
//! cargo run --example statement_template
//! ```

use rust_xlsxwriter::{
    DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, Formula, Workbook, Worksheet, XlsxError,
};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-jobs/data/statement.xlsx");
const COLOUR: u32 = 0x1F5C99;
const MONEY: &str = "#,##0.00";
const DAY: &str = "d mmm yyyy";

fn main() -> Result<(), XlsxError> {
    let mut workbook = Workbook::new();
    let day = ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&day));
    let sheet = workbook.add_worksheet().set_name("Statement")?;
    sheet.set_screen_gridlines(false).set_paper_size(9).set_print_fit_to_pages(1, 0).set_repeat_rows(6, 6)?;
    for (column, width) in (0..).zip([13, 12, 24, 10, 11, 13]) {
        sheet.set_column_width(column, width)?;
    }
    heading(sheet, &day)?;
    lines(sheet, &day)?;
    footer(sheet)?;
    workbook.define_name("Issued", "=Statement!$F$3")?;
    workbook.save(PATH)
}

fn heading(sheet: &mut Worksheet, day: &ExcelDateTime) -> Result<(), XlsxError> {
    let (label, date) = (Format::new().set_font_color(0x666666), Format::new().set_num_format(DAY));
    let title = Format::new().set_bold().set_font_size(18).set_font_color(COLOUR);
    sheet.write_with_format(0, 0, "Statement of account", &title)?;
    sheet.write_column_with_format(2, 0, ["Customer", "Address"], &label)?;
    sheet.write_with_format(2, 1, "Any customer", &Format::new().set_bold())?.write(3, 1, "Any address")?;
    sheet.write_column_with_format(2, 4, ["Issued", "Due"], &label)?;
    sheet.write_with_format(2, 5, day, &date)?.write_with_format(3, 5, Formula::new("Issued+30"), &date)?;
    Ok(())
}

/// Two lines to take formats and the formula from.
fn lines(sheet: &mut Worksheet, day: &ExcelDateTime) -> Result<(), XlsxError> {
    let header = Format::new().set_bold().set_font_color(0xFFFFFF).set_background_color(COLOUR);
    sheet.write_row_with_format(6, 0, ["Date", "Invoice", "Product"], &header)?;
    sheet.write_row_with_format(
        6,
        3,
        ["Quantity", "Price", "Amount"],
        &header.set_align(FormatAlign::Right),
    )?;
    let line = Format::new().set_border_bottom(FormatBorder::Thin).set_border_bottom_color(0xD9D9D9);
    let money = line.clone().set_num_format(MONEY);
    for row in [7, 8] {
        sheet.write_with_format(
            row,
            0,
            day,
            &line.clone().set_num_format(DAY).set_align(FormatAlign::Left),
        )?;
        sheet.write_row_with_format(row, 1, ["INV-0000", "Any product"], &line)?;
        sheet.write_with_format(row, 3, 1, &line)?.write_with_format(row, 4, 1, &money)?;
        sheet.write_with_format(row, 5, Formula::new(format!("D{0}*E{0}", row + 1)), &money)?;
    }
    Ok(())
}

/// What moves down with the lines.
fn footer(sheet: &mut Worksheet) -> Result<(), XlsxError> {
    let (money, bold) = (Format::new().set_num_format(MONEY), Format::new().set_bold());
    let total = bold.set_border_top(FormatBorder::Thin);
    sheet.write(9, 4, "Net")?.write_with_format(9, 5, Formula::new("SUM(F8:F9)"), &money)?;
    sheet.write(10, 4, "Tax at 20%")?.write_with_format(10, 5, Formula::new("ROUND(F10*0.2,2)"), &money)?;
    sheet.write_with_format(11, 4, "To pay", &total)?;
    sheet.write_with_format(11, 5, Formula::new("F10+F11"), &total.set_num_format(MONEY))?;
    let terms =
        Formula::new("\"Please pay by \"&TEXT(F4,\"d mmmm yyyy\")&\", quoting the invoice numbers.\"");
    sheet.merge_range(13, 0, 13, 5, "", &Format::new())?.write(13, 0, terms)?.set_print_area(0, 0, 13, 5)?;
    Ok(())
}
