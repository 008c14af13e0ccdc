//! Where cells are once the rows are in, and how a range that covered the old rows comes to cover the new.
//!
//! Each block of a sheet has a [`Change`]. A [`Resizer`] holds those of a workbook, and rewrites references.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::sums;
use crate::ooxml::formula::{self, Line, Reference};
use crate::range::{Area, CellRef};
use crate::table::EXCEL_ROWS;

/// How the rows of one block change. All rows are counted as if no block above had changed.
#[derive(Clone)]
pub struct Change {
    pub columns: RangeInclusive<u32>,
    pub first: u32,
    /// How many rows have records, before and after.
    pub records: (u32, u32),
    /// How many rows there are with the blank lines after those, before and after.
    pub lines: (u32, u32),
    /// The columns in which all that is under the lines moves with them, if anything is there.
    pub band: Option<RangeInclusive<u32>>,
    /// The columns in which a reference to the last record's cell means whichever is last.
    pub last_is_followed: HashSet<u32>,
}

/// What a range is for, which decides whether it stands for the rows or for particular cells.
#[derive(Clone, Copy, PartialEq)]
pub enum Sense {
    /// In a formula, where one cell is that cell.
    Formula,
    /// In a rule's formula, where an end without `$` follows each cell that the rule applies to.
    Rule,
    /// In the pinned formula of a row of the block that starts at this cell.
    Carried(CellRef),
    /// A chart's values or a pivot's source, where one cell may be all the rows.
    Series,
    /// The cells that a rule applies to.
    Cells,
    /// A filter, which starts at the header.
    Filter,
}

/// A row so many further down, or up, but on the sheet.
pub fn shifted(row: u32, offset: i64) -> u32 {
    (i64::from(row) + offset).clamp(0, i64::from(EXCEL_ROWS) - 1) as u32
}

impl Change {
    /// The last of so many rows. With none, ranges over the first row stand for the rows.
    fn last(&self, count: u32) -> u32 {
        self.first + count.max(1) - 1
    }

    fn start(&self) -> CellRef {
        CellRef::new(self.first, *self.columns.start())
    }

    /// How many rows are inserted, or deleted.
    pub fn growth(&self) -> i64 {
        i64::from(self.lines.1) - i64::from(self.lines.0)
    }

    fn moves(&self, cell: CellRef) -> bool {
        let is_in_band = self.band.as_ref().is_some_and(|band| band.contains(&cell.column));
        is_in_band && cell.row >= self.first + self.lines.0
    }

    /// Whether a row is deleted, so that what was under it takes its place.
    fn deletes(&self, row: u32) -> bool {
        self.band.is_some() && (self.first + self.lines.1..self.first + self.lines.0).contains(&row)
    }

    /// The new first and last rows of a reference that stands for the rows, or for the last of them.
    fn rows(&self, reference: &Reference, sense: Sense) -> Option<(u32, u32)> {
        let ((from, to), columns) = (reference.rows()?, reference.columns());
        let is_repeated = matches!(sense, Sense::Rule | Sense::Carried(_));
        if !reference.has_any_of(&self.columns) || is_repeated && !to.is_fixed {
            return None;
        }
        let top = if is_repeated && !from.is_fixed { 0 } else { from.index };
        let bottom = to.index;
        let (last_record, last_line) = (self.last(self.records.0), self.last(self.lines.0));
        let (new_last_record, new_last_line) = (self.last(self.records.1), self.last(self.lines.1));
        if sense == Sense::Filter {
            return (top + 1 == self.first).then_some((top, new_last_line));
        }
        if self.moves(CellRef::new(bottom, *self.columns.start())) || top > last_line || bottom < last_record
        {
            return None;
        }
        let (is_tall, is_wide) = (top < bottom, columns.start() < columns.end());
        // With one old row, a range along that row may be meant as just that.
        let is_along_a_row = is_wide && !to.is_fixed && reference.sheet.is_none();
        let stands_for_rows = match sense {
            Sense::Cells => true,
            Sense::Series => is_tall || top == self.first && !is_wide,
            _ => is_tall || top == self.first && reference.to.is_some() && !is_along_a_row,
        };
        let new = match bottom {
            _ if bottom == last_line => new_last_line,
            _ if bottom == last_record => new_last_record,
            _ => bottom.max(new_last_record),
        };
        if stands_for_rows {
            // What also covers other columns still has those to cover.
            let covered = self.band.as_ref().unwrap_or(&self.columns);
            let is_inside = covered.contains(columns.start()) && covered.contains(columns.end());
            let is_gone = from.index == top && self.deletes(top);
            let (new_top, least) = if is_gone { (new_last_line, new_last_line) } else { (from.index, top) };
            return Some((new_top, new.max(if is_inside { least } else { bottom })));
        }
        let is_last = [last_record, last_line].contains(&bottom) && reference.to.is_none();
        let new = if bottom == last_record { new_last_record } else { new };
        (is_last && self.last_is_followed.contains(columns.start())).then_some((new, new))
    }
}

/// The changes to one sheet, from the top, each with how far those above it move it.
#[derive(Default)]
pub struct SheetChanges(Vec<(Change, i64)>);

impl SheetChanges {
    /// How many rows down a cell moves.
    pub fn offset(&self, cell: CellRef) -> i64 {
        let above = || self.0.iter().filter(|(change, _)| change.moves(cell));
        // A block's own offset has the growth of those above it. Blocks side by side do not add up.
        let nearest = above().filter(|(change, _)| {
            !above().any(|(lower, _)| lower.first > change.first && change.moves(lower.start()))
        });
        nearest.map(|(change, offset)| offset + change.growth()).max().unwrap_or(0)
    }

    /// How many rows down the blocks above it move the block that starts at a cell.
    pub fn offset_of_block(&self, start: CellRef) -> i64 {
        self.0.iter().find(|(change, _)| change.start() == start).map_or(0, |(_, offset)| *offset)
    }

    /// Where a cell is afterwards.
    pub fn cell(&self, cell: CellRef) -> CellRef {
        CellRef::new(shifted(cell.row, self.offset(cell)), cell.column)
    }

    /// Where an area is afterwards, if it moves as its first cell does.
    pub fn area(&self, area: Area) -> Area {
        let last = CellRef::new(shifted(area.last.row, self.offset(area.first)), area.last.column);
        Area { first: self.cell(area.first), last }
    }

    /// The least and the greatest offset of some cells in a row.
    pub fn offsets(&self, row: u32, columns: RangeInclusive<u32>) -> (i64, i64) {
        let starts = self.0.iter().map(|(change, _)| *change.columns.start());
        let probes = starts.filter(|start| columns.contains(start)).chain([*columns.start(), *columns.end()]);
        let offsets = probes.map(|column| self.offset(CellRef::new(row, column)));
        offsets.fold((i64::MAX, i64::MIN), |(least, most), offset| (least.min(offset), most.max(offset)))
    }

    /// Whether any cell may move.
    pub fn moves_any(&self) -> bool {
        self.0.iter().any(|(change, _)| change.band.is_some() && change.growth() != 0)
    }

    /// A reference's new first and last rows; `None` if its one row is deleted.
    fn rows(&self, reference: &Reference, (from, to): (Line, Line), sense: Sense) -> Option<(u32, u32)> {
        let columns = reference.columns();
        let resized = self.0.iter().filter_map(|(change, offset)| {
            let (top, bottom) = change.rows(reference, sense)?;
            let is_among_rows = top + 1 >= change.first;
            let top_offset = if is_among_rows { *offset } else { self.offsets(top, columns.clone()).0 };
            Some((shifted(top, top_offset), shifted(bottom, *offset)))
        });
        if let Some(rows) = resized.max_by_key(|&(_, bottom)| bottom) {
            return Some(rows);
        }
        let deleting = |row: u32| {
            self.0.iter().find(|(change, _)| change.deletes(row) && reference.has_any_of(&change.columns))
        };
        if sense == Sense::Formula && deleting(from.index).is_some() && from.index == to.index {
            return None;
        }
        let moved = |line: Line, is_bottom: bool| {
            let (least, most) = self.offsets(line.index, columns.clone());
            match (sense, deleting(line.index)) {
                (Sense::Carried(start), _) if !line.is_fixed => {
                    let own = self.0.iter().find(|(change, _)| change.start() == start);
                    let own = own.filter(|(change, _)| reference.has_any_of(&change.columns));
                    shifted(line.index, own.map_or(0, |(_, offset)| *offset))
                }
                (_, Some((change, offset))) => shifted(change.last(change.lines.1), *offset),
                // Where only some of its columns move, it covers them all.
                _ => shifted(line.index, if is_bottom { most } else { least }),
            }
        };
        Some((moved(from, false), moved(to, true)))
    }
}

/// The changes to a workbook's rows, under the names of their sheets in lower case.
#[derive(Default)]
pub struct Resizer {
    sheets: Arc<HashMap<String, SheetChanges>>,
    unchanged: SheetChanges,
    copy: Option<CopyNames>,
}

/// What a model sheet and its tables are called on a copy of it.
pub struct CopyNames {
    /// In lower case.
    pub model: String,
    pub sheet: String,
    /// By their names on the model, in lower case.
    pub tables: HashMap<String, String>,
}

impl Resizer {
    /// From each block's sheet and change.
    pub fn new<'a>(changes: impl Iterator<Item = (&'a str, Change)>) -> Resizer {
        let mut changes: Vec<_> = changes.collect();
        changes.sort_by_key(|(_, change)| change.first);
        let mut sheets: HashMap<String, SheetChanges> = HashMap::new();
        for (sheet, change) in changes {
            let on_sheet = sheets.entry(sheet.to_lowercase()).or_default();
            let offset = on_sheet.offset(change.start());
            on_sheet.0.push((change, offset));
        }
        Resizer { sheets: Arc::new(sheets), ..Resizer::default() }
    }

    /// The one for what is on a copy, where a reference to the model means that copy.
    pub fn for_copy(&self, names: CopyNames) -> Resizer {
        Resizer { sheets: Arc::clone(&self.sheets), unchanged: SheetChanges::default(), copy: Some(names) }
    }

    /// The changes to the sheet with this name.
    pub fn on(&self, sheet: &str) -> &SheetChanges {
        let mut sheet = sheet.to_lowercase();
        if let Some(copy) = self.copy.as_ref().filter(|copy| copy.model == sheet) {
            sheet = copy.sheet.to_lowercase();
        }
        self.sheets.get(&sheet).unwrap_or(&self.unchanged)
    }

    /// A formula with the names of the copy that it is on, if it is on one.
    pub fn renamed(&self, text: String) -> String {
        let Some(CopyNames { model, sheet, tables }) = &self.copy else { return text };
        let table = |name: &str| tables.get(&name.to_lowercase()).map(String::as_str);
        formula::renamed(&text, |name| (name == model).then_some(sheet.as_str()), table)
    }

    /// A formula, or a list of ranges, resized. References with no sheet are on `sheet`.
    pub fn text(&self, text: &str, sheet: &str, sense: Sense) -> String {
        let changes_of = |reference: &Reference| self.on(reference.sheet.as_deref().unwrap_or(sheet));
        let is_all_records = |cells: &Reference| {
            let covers = |change: &Change| {
                let ends = [change.records.0, change.lines.0].map(|count| (change.first, change.last(count)));
                let rows = cells.rows().map(|(top, bottom)| (top.index, bottom.index));
                cells.has_any_of(&change.columns) && rows.is_some_and(|rows| ends.contains(&rows))
            };
            changes_of(cells).0.iter().any(|(change, _)| covers(change))
        };
        let ranged = (sense == Sense::Formula).then(|| sums::as_ranges(text, is_all_records));
        let resized = formula::respelt(ranged.as_deref().unwrap_or(text), |mut reference| {
            let old = reference.rows()?;
            let is_elsewhere = reference.sheet.as_ref().is_some_and(|own| *own != sheet.to_lowercase());
            if matches!(sense, Sense::Carried(_)) && is_elsewhere && !old.1.is_fixed {
                return None;
            }
            let Some((top, bottom)) = changes_of(&reference).rows(&reference, old, sense) else {
                return Some("#REF!".to_owned());
            };
            if (top, bottom) == (old.0.index, old.1.index) {
                return None;
            }
            reference.set_rows(top, bottom);
            Some(reference.spelt(formula::row_number))
        });
        self.renamed(resized)
    }
}

#[cfg(test)]
mod tests {
    use super::Sense::*;
    use super::*;

    /// Rows 2 to `old` of A:C become rows 2 to `new`. References to the last row's cell in C follow it.
    fn resized(text: &str, sense: Sense, old: u32, new: u32, has_footer: bool) -> String {
        let (records, band) = ((old - 1, new - 1), has_footer.then_some(0..=2));
        let change =
            Change { columns: 0..=2, first: 1, records, lines: records, band, last_is_followed: [2].into() };
        Resizer::new([("Data", change)].into_iter()).text(text, "Data", sense)
    }

    #[test]
    fn ranges_over_the_rows_follow_them() {
        for (sense, before, grown, shrunk) in [
            (Formula, "SUM(B2:B4)+B4+C4", "SUM(B2:B9)+B4+C9", "SUM(B2:B2)+B4+C2"),
            (
                Formula,
                "DATA!$A$1:$C$4,Other!A1:C4",
                "DATA!$A$1:$C$9,Other!A1:C4",
                "DATA!$A$1:$C$2,Other!A1:C4",
            ),
            (Formula, "B2:B3 D2:D4 B:B A4:C4", "B2:B3 D2:D4 B:B A4:C4", "B2:B3 D2:D4 B:B A4:C4"),
            (Formula, "B2:B6 B2:B99 A1:H4", "B2:B9 B2:B99 A1:H9", "B2:B6 B2:B99 A1:H4"),
            (Rule, "B$2:B4 $B$2:$B$4 B7:B$4", "B$2:B4 $B$2:$B$9 B7:B$9", "B$2:B4 $B$2:$B$2 B7:B$2"),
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
    fn references_follow_what_is_under_the_rows() {
        assert_eq!(resized("$B$5/SUM(A5:C5,A1:C5,D5)", Formula, 4, 9, true), "$B$10/SUM(A10:C10,A1:C10,D5)");
        assert_eq!(resized("A7+A3+SUM(A1:H7,A3:A6)", Formula, 4, 2, true), "A5+#REF!+SUM(A1:H7,A2:A4)");
    }
}
