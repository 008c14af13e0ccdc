//! Column widths, in characters.

use unicode_width::UnicodeWidthStr;

use super::styles::decimals;
use crate::output::Table;
use crate::table::{Cell, Column, Kind, number_format};

const NARROWEST: usize = 9;
pub const WIDEST: usize = 60;
/// Bold letters and the filter's button.
const HEADER_EXTRA: usize = 4;
/// Numbers often grow down a table.
const NUMBER_HEADROOM: usize = 2;

/// The characters that a number or a date needs in its usual format.
/// A number's decimals do not count where a format says how many are shown.
#[inline(always)]
pub fn of_value(cell: &Cell, has_format: bool) -> usize {
    match cell.kind {
        Kind::Number | Kind::Decimal if has_format && let Some(decimals @ 1..) = decimals(cell.text) => {
            (cell.text.len() - decimals - 1).min(24)
        }
        Kind::DateTime | Kind::Time if cell.text.contains('.') => cell.text.find('.').unwrap_or(0) + 4,
        Kind::Duration => cell.text.len() + 2,
        _ => cell.text.len().min(24),
    }
}

/// The width that a column needs for a number or a date of so many characters.
fn with_format(column: &Column, characters: usize) -> usize {
    match &column.format {
        None => characters + 1,
        // A date is about as long as its code, but for the full name of a day or a month.
        Some(code) if number_format::is_for_dates(code) => {
            code.chars().count()
                + 3
                + 5 * ["mmmm", "dddd"].iter().filter(|name| code.contains(**name)).count()
        }
        Some(code) => characters + characters / 3 + number_format::added_width(code) + 1,
    }
}

fn has_number_format(column: &Column) -> bool {
    column.format.as_deref().is_some_and(|code| !number_format::is_for_dates(code))
}

/// Widths that fit a table's header and first rows.
pub fn fitted(table: &Table, has_header: bool) -> Vec<f64> {
    let of_header = |column: &Column| if has_header { column.name.width() + HEADER_EXTRA } else { 0 };
    let mut widths: Vec<usize> = table.columns.iter().map(of_header).collect();
    let has_format: Vec<bool> = table.columns.iter().map(has_number_format).collect();
    for (index, cell) in table.sample.iter().flat_map(Iterator::enumerate) {
        let width = match cell.kind {
            Kind::Empty => continue,
            _ if widths[index] >= WIDEST => continue,
            // Letters are wider than the digits that widths count, above all capitals.
            Kind::Text | Kind::Json | Kind::Error | Kind::Boolean => cell.text.width() * 11 / 10 + 2,
            kind => {
                with_format(&table.columns[index], of_value(&cell, has_format[index]))
                    + NUMBER_HEADROOM * usize::from(kind.is_numeric())
            }
        };
        widths[index] = widths[index].max(width);
    }
    let chosen =
        |(column, width): (&Column, usize)| column.width.unwrap_or(width.clamp(NARROWEST, WIDEST) as f64);
    table.columns.iter().zip(widths).map(chosen).collect()
}

/// `widths`, but wider where a sheet has a number or a date that would show as `####`.
pub fn widened(widths: &[f64], columns: &[Column], widest: &[u8]) -> Vec<f64> {
    let mut widths = widths.to_vec();
    for ((width, column), &widest) in widths.iter_mut().zip(columns).zip(widest) {
        if column.width.is_none() && widest > 0 {
            *width = width.max(with_format(column, widest.into()) as f64);
        }
    }
    widths
}
