//! The sheet that lists a workbook's others.

use rust_xlsxwriter::{Format, Worksheet, XlsxError};

use super::look::{Align, Look};
use super::print;
use crate::job::Print;
use crate::route::naming::INDEX_SHEET;

const WIDTHS: [f64; 2] = [36.0, 12.0];

/// Fills the index, given each sheet's name and records.
pub fn write<'a>(
    index: &mut Worksheet,
    sheets: impl Iterator<Item = (&'a str, u64)>,
    look: &Look,
    print: &Print,
) -> Result<(), XlsxError> {
    index.set_name(INDEX_SHEET)?.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
    index.set_column_width(0, WIDTHS[0])?.set_column_width(1, WIDTHS[1])?;
    index.write_string_with_format(0, 0, "Sheet", &look.header(Align::Left, false))?;
    index.write_string_with_format(0, 1, "Rows", &look.header(Align::Right, false))?;
    let grouped = Format::new().set_num_format("#,##0");
    for ((name, records), row) in sheets.zip(1..) {
        let link = format!("internal:'{}'!A1", name.replace('\'', "''"));
        index.write_url_with_text(row, 0, link.as_str(), name)?;
        index.write_number_with_format(row, 1, records as f64, &grouped)?;
    }
    print::set_up(index, print, print::pixels(&WIDTHS));
    Ok(())
}
