//! Tables as people lay them out and as other systems export them, in text and in workbooks.

#[path = "../common/mod.rs"]
mod common;
#[path = "../sources/table.rs"]
#[allow(dead_code)]
mod table;

mod dialects;
mod generated;
mod kinds;
mod sheets;

use rust_xlsxwriter::{Workbook, Worksheet};
use sheetwave::diagnostic::Result;
use table::Table;

/// Rows of cells, from text that has `/` between rows and commas between cells.
fn grid(rows: &str) -> Vec<Vec<String>> {
    rows.split('/').map(|row| row.split(',').map(str::to_owned).collect()).collect()
}

fn as_csv(grid: &[Vec<String>]) -> Vec<u8> {
    grid.iter().flat_map(|row| (row.join(",") + "\n").into_bytes()).collect()
}

fn fill(sheet: &mut Worksheet, grid: &[Vec<String>]) {
    for (row, cells) in (0..).zip(grid) {
        for (column, text) in (0..).zip(cells).filter(|(_, text)| !text.is_empty()) {
            match text.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, text).unwrap(),
            };
        }
    }
}

fn as_workbook(grid: &[Vec<String>], change: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    fill(sheet, grid);
    change(sheet);
    workbook.save_to_buffer().unwrap()
}

/// The table, written as `grid` takes it; or the error, with its hint.
fn written(table: &Result<Table>) -> String {
    match table {
        Ok(table) if table.faults.is_empty() => table.lines.join("/").replace('|', ",").replace('\'', ""),
        Ok(table) => format!("faults: {:?}", table.faults),
        Err(error) => format!("error: {error}; {}", error.hint.as_deref().unwrap_or_default()),
    }
}

/// Reads rows as delimited text, and from a workbook.
fn both(grid: &[Vec<String>], keys: &str) -> [Result<Table>; 2] {
    [Table::of_file("in.csv", as_csv(grid), keys), Table::of_file("in.xlsx", as_workbook(grid, |_| {}), keys)]
}
