//! Cells and rectangles of cells, in A1 notation.

use std::fmt;

use crate::table::{EXCEL_COLUMNS, EXCEL_ROWS, column_letters};

const LAST_ROW: u32 = EXCEL_ROWS - 1;
const LAST_COLUMN: u32 = EXCEL_COLUMNS - 1;

/// A cell's place on a sheet. `A1` is row 0, column 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellRef {
    /// From 0.
    pub row: u32,
    /// From 0.
    pub column: u32,
}

impl CellRef {
    /// The cell in this row and column, both from 0.
    pub fn new(row: u32, column: u32) -> Self {
        CellRef { row, column }
    }

    /// Reads `B3` or `$B$3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (column, row) = corner(text)?;
        Some(CellRef { row: row?, column: column? })
    }
}

impl fmt::Display for CellRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", column_letters(self.column), self.row + 1)
    }
}

/// A rectangle of cells, edges included. As in Excel, whole columns and rows are rectangles that
/// reach the sheet's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Area {
    /// The top left cell.
    pub first: CellRef,
    /// The bottom right cell.
    pub last: CellRef,
}

impl Area {
    /// Every cell of a sheet.
    pub const SHEET: Area =
        Area { first: CellRef { row: 0, column: 0 }, last: CellRef { row: LAST_ROW, column: LAST_COLUMN } };

    /// The rectangle with these opposite corners.
    pub fn between(a: CellRef, b: CellRef) -> Self {
        Area {
            first: CellRef::new(a.row.min(b.row), a.column.min(b.column)),
            last: CellRef::new(a.row.max(b.row), a.column.max(b.column)),
        }
    }

    /// Reads `B3`, `A1:G8`, `A:G`, `2:8` or `A5:G`, with or without `$`.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((from, to)) = text.split_once(':') else { return CellRef::parse(text).map(Area::from) };
        let (top, left, bottom, right) = match (corner(from)?, corner(to)?) {
            ((Some(left), Some(top)), (Some(right), bottom)) => {
                (top, left, bottom.unwrap_or(LAST_ROW), right)
            }
            ((Some(left), None), (Some(right), None)) => (0, left, LAST_ROW, right),
            ((None, Some(top)), (None, Some(bottom))) => (top, 0, bottom, LAST_COLUMN),
            _ => return None,
        };
        Some(Area::between(CellRef::new(top, left), CellRef::new(bottom, right)))
    }

    /// Whether it goes on to the last row that is used.
    pub fn is_open_below(&self) -> bool {
        self.last.row >= LAST_ROW
    }

    /// Whether it goes on to the last column that is used.
    pub fn is_open_right(&self) -> bool {
        self.last.column >= LAST_COLUMN
    }

    /// Its rows.
    pub fn rows(&self) -> std::ops::RangeInclusive<u32> {
        self.first.row..=self.last.row
    }

    /// Its columns.
    pub fn columns(&self) -> std::ops::RangeInclusive<u32> {
        self.first.column..=self.last.column
    }

    /// Whether it shares a cell with another.
    pub fn overlaps(&self, other: &Area) -> bool {
        let reaches = |a: &Area, b: &Area| a.first.row <= b.last.row && a.first.column <= b.last.column;
        reaches(self, other) && reaches(other, self)
    }

    /// It with both corners spelt out, as the attributes of a workbook need, even at the sheet's edge.
    pub fn corners(&self) -> String {
        format!("{}:{}", self.first, self.last)
    }

    /// Whether the cell is inside.
    pub fn contains(&self, cell: CellRef) -> bool {
        self.rows().contains(&cell.row) && self.columns().contains(&cell.column)
    }
}

impl From<CellRef> for Area {
    fn from(cell: CellRef) -> Self {
        Area { first: cell, last: cell }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Area { first, last } = self;
        if first == last {
            first.fmt(f)
        } else if first.column == 0 && self.is_open_right() && !self.is_open_below() {
            write!(f, "{}:{}", first.row + 1, last.row + 1)
        } else if self.is_open_below() && first.row == 0 {
            write!(f, "{}:{}", column_letters(first.column), column_letters(last.column))
        } else if self.is_open_below() {
            write!(f, "{first}:{}", column_letters(last.column))
        } else {
            write!(f, "{first}:{last}")
        }
    }
}

/// The column and the row of `B3`, `B` or `3`.
fn corner(text: &str) -> Option<(Option<u32>, Option<u32>)> {
    let text = text.trim();
    let text = text.strip_prefix('$').unwrap_or(text);
    let (letters, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let digits = rest.strip_prefix('$').filter(|digits| !digits.is_empty()).unwrap_or(rest);
    if letters.len() > 3 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let column = letters.bytes().fold(0, |sum, letter| sum * 26 + u32::from(letter & 0x1F)).checked_sub(1);
    let row = if digits.is_empty() { None } else { Some(digits.parse::<u32>().ok()?.checked_sub(1)?) };
    (column <= Some(LAST_COLUMN) && row <= Some(LAST_ROW)).then_some((column, row))
}
