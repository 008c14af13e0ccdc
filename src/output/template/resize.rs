//! How a range that covered the old rows comes to cover the new ones.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::formula::{self, Corner, Line, Reference};
use crate::range::Area;

/// How the rows of one block change.
pub struct Change {
    pub columns: RangeInclusive<u32>,
    pub first: u32,
    pub old_last: u32,
    pub new_last: u32,
    pub has_totals: bool,
}

/// What a range is for, which decides whether it stands for the rows or for particular cells.
#[derive(Clone, Copy, PartialEq)]
pub enum Sense {
    /// In a formula, where one cell is that cell.
    Formula,
    /// In a formula that is copied from row to row, where an end without `$` follows the row.
    Repeated,
    /// A chart's values or a pivot's source, where one cell may be all the rows.
    Series,
    /// The cells that a rule applies to.
    Cells,
    /// A filter, which starts at the header.
    Filter,
}

impl Change {
    /// The new first and last rows of a reference, if this change concerns it.
    fn rows(&self, reference: &Reference, sense: Sense) -> Option<(u32, u32)> {
        let ((from, to), columns) = (reference.rows()?, reference.columns());
        if columns.end() < self.columns.start() || columns.start() > self.columns.end() {
            return None;
        }
        if sense == Sense::Repeated && !to.is_fixed {
            return None;
        }
        let top = if sense == Sense::Repeated && !from.is_fixed { 0 } else { from.index };
        let (bottom, totals) = (to.index, u32::from(self.has_totals));
        let is_inside = self.columns.contains(columns.start()) && self.columns.contains(columns.end());
        let is_totals = |row: u32| self.has_totals && row == self.old_last + 1;
        if is_inside && is_totals(top) && is_totals(bottom) {
            return Some((self.new_last + 1, self.new_last + 1));
        }
        let (is_tall, is_wide) = (top < bottom, columns.start() < columns.end());
        // With one old row, a range along that row may be meant as just that.
        let is_along_a_row = is_wide && !to.is_fixed && reference.sheet.is_none();
        let stands_for_rows = match sense {
            Sense::Filter => return (top + 1 == self.first).then_some((top, self.new_last)),
            Sense::Cells => true,
            Sense::Series => is_tall || top == self.first && !is_wide,
            _ => is_tall || top == self.first && reference.to.is_some() && !is_along_a_row,
        };
        if !stands_for_rows || top > self.old_last || bottom < self.old_last {
            return None;
        }
        let new = match bottom {
            _ if bottom == self.old_last => self.new_last,
            _ if is_totals(bottom) => self.new_last + 1,
            _ => bottom.max(self.new_last + totals),
        };
        // What also covers other columns still has those to cover.
        Some((from.index, new.max(if is_inside { top } else { bottom })))
    }
}

/// The changes to a workbook's rows, under the names of their sheets in lower case.
#[derive(Default)]
pub struct Resizer(HashMap<String, Vec<Change>>);

impl Resizer {
    pub fn add(&mut self, sheet: &str, change: Change) {
        self.0.entry(sheet.to_lowercase()).or_default().push(change);
    }

    /// A formula, or a list of ranges, resized. References with no sheet are on `sheet`.
    pub fn text(&self, text: &str, sheet: &str, sense: Sense) -> String {
        formula::respelt(text, |mut reference| {
            let changes = self.0.get(&reference.sheet.clone().unwrap_or_else(|| sheet.to_lowercase()))?;
            let rows = changes.iter().filter_map(|change| change.rows(&reference, sense));
            let (top, bottom) = rows.max_by_key(|&(_, bottom)| bottom)?;
            let at =
                |corner: Corner, index| Corner { row: corner.row.map(|row| Line { index, ..row }), ..corner };
            reference.to = (reference.to.is_some() || top != bottom).then(|| at(reference.last(), bottom));
            reference.from = at(reference.from, top);
            Some(reference.spelt(formula::row_number))
        })
    }
}

/// Whether two areas share a cell.
pub fn overlap(a: &Area, b: &Area) -> bool {
    let reaches = |a: &Area, b: &Area| a.first.row <= b.last.row && a.first.column <= b.last.column;
    reaches(a, b) && reaches(b, a)
}

/// An area with both corners spelt out, as attributes need, even at the sheet's edge.
pub fn corners(area: Area) -> String {
    format!("{}:{}", area.first, area.last)
}

#[cfg(test)]
mod tests {
    use super::Sense::*;
    use super::*;

    /// Rows 2 to `old` of A:C become rows 2 to `new`.
    fn resized(text: &str, sense: Sense, old: u32, new: u32, has_totals: bool) -> String {
        let mut resizer = Resizer::default();
        resizer.add(
            "Data",
            Change { columns: 0..=2, first: 1, old_last: old - 1, new_last: new - 1, has_totals },
        );
        resizer.text(text, "Data", sense)
    }

    #[test]
    fn ranges_over_the_rows_follow_them() {
        for (sense, before, grown, shrunk) in [
            (Formula, "SUM(B2:B4)+B4", "SUM(B2:B9)+B4", "SUM(B2:B2)+B4"),
            (
                Formula,
                "DATA!$A$1:$C$4,Other!A1:C4",
                "DATA!$A$1:$C$9,Other!A1:C4",
                "DATA!$A$1:$C$2,Other!A1:C4",
            ),
            (Formula, "B2:B3 D2:D4 B:B A4:C4", "B2:B3 D2:D4 B:B A4:C4", "B2:B3 D2:D4 B:B A4:C4"),
            (Formula, "B2:B6 B2:B99 A1:H4", "B2:B9 B2:B99 A1:H9", "B2:B6 B2:B99 A1:H4"),
            (Repeated, "B$2:B4 $B$2:$B$4 B7:B$4", "B$2:B4 $B$2:$B$9 B7:B$9", "B$2:B4 $B$2:$B$2 B7:B$2"),
            (Filter, "A1:C1", "A1:C9", "A1:C2"),
        ] {
            assert_eq!([9, 2].map(|new| resized(before, sense, 4, new, false)), [grown, shrunk]);
        }
    }

    #[test]
    fn one_cell_stands_for_one_row_only_outside_formulas() {
        assert_eq!(resized("$B$2 A2:C2", Series, 2, 5, false), "$B$2:$B$5 A2:C2");
        assert_eq!(resized("B2 A2:C2", Cells, 2, 5, false), "B2:B5 A2:C5");
        assert_eq!(resized("B2+SUM(B2:B2,A2:C2)", Formula, 2, 5, false), "B2+SUM(B2:B5,A2:C2)");
    }

    #[test]
    fn references_follow_the_totals_row() {
        assert_eq!(resized("$B$5/SUM(A5:C5,A1:C5,D5)", Formula, 4, 9, true), "$B$10/SUM(A10:C10,A1:C10,D5)");
    }
}
