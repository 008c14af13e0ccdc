//! Weighs the rows that have too few cells to be ordinary records, and those that may head another table.

use super::frame::Frame;
use super::profile::{Profile, heads_values};
use super::row::{Cell, Row};
use super::{names, words};

/// A row with this much evidence is a note, if no record follows it.
pub const NOTE: i32 = 3;

impl Frame {
    /// A row with no more cells than this is unlike the records.
    pub(super) fn few_cells(&self) -> usize {
        let usual = if self.profile.records == 0 { self.width() } else { self.profile.usual_count };
        (usual / 2).max(usize::from(usual > 1 || self.width() > 2))
    }

    pub(super) fn is_apart(&self, row: &Row) -> bool {
        row.gap > self.usual_gap
    }

    fn is_below_declared(&self, row: &Row) -> bool {
        self.declared.is_some_and(|(area, _)| row.number > u64::from(area.last.row) + 1)
    }

    /// Whether a row lies in the Excel table, among its records.
    pub(super) fn is_within_declared(&self, row: &Row) -> bool {
        self.declared.is_some() && !self.is_below_declared(row)
    }

    /// Whether a row is a repeat of one of the header's.
    pub(super) fn is_header(&self, row: &Row) -> bool {
        let is_telling = self.header.iter().any(|line| line.count() > 1) && !self.is_header_doubtful;
        is_telling && self.header.iter().any(|line| row.repeats_left_of(line))
    }

    /// Whether a row is a page's number, or a title again.
    pub(super) fn is_page_title(&self, row: &Row) -> bool {
        if row.count() >= self.width()
            || self.profile.contrast(row).values > 0 && row.count() > self.few_cells()
        {
            return false;
        }
        let text = row.text();
        let pattern = words::without_digits(&text);
        // `Region 2` among the records is a heading, though `Region 1` is above the header.
        let is_title = |(title, _): &(Row, _)| {
            title.text() == text || pattern.len() > 12 && words::without_digits(&title.text()) == pattern
        };
        let is_number = words::has_page_number(&text) && (row.count() == 1 || !row.has_figures());
        is_number && row.count() <= self.few_cells().max(2) || self.above.iter().any(is_title)
    }

    /// Whether a row is unlike the records, and could be a note.
    pub(super) fn is_loose(&self, row: &Row) -> bool {
        let contrast = self.profile.contrast(row);
        let is_marked = row.is_comment() || row.is_captions() || words::starts_a_note(&row.first().text);
        let is_all_words = contrast.values == 0 && (is_marked || contrast.names > 0);
        row.count() <= self.few_cells()
            || is_all_words
            || self.profile.has_foreign_key(row) && row.count() < self.profile.usual_count
            || row.is_captions()
            || self.width() == 1 && self.is_apart(row)
    }

    /// How much says that a loose row is a note. `is_past_end` if a blank row or the total lies above it.
    pub(super) fn evidence_of_note(&self, row: &Row, is_past_end: bool) -> i32 {
        let is_prose = |cell: &Cell| {
            let longest = self.profile.columns.get(&cell.column).map_or(0, |column| column.longest);
            cell.text.split(' ').count() >= 4 && cell.text.len() > longest + longest / 2
        };
        let is_misplaced = self.profile.beside(row).any(|(cell, column)| {
            column.is_foreign(cell) && (cell.text.contains(' ') || !cell.text.contains(char::is_numeric))
        });
        let is_marked = row.is_comment() || row.is_captions() || words::starts_a_note(&row.first().text);
        let is_full = row.count() >= self.profile.usual_count.max(1) && row.count() * 3 > self.width();
        let is_sentence = row.is_undelimited && self.width() > 1 && row.first().text.contains(' ');
        let is_overlong_record = row.overruns && !is_past_end && !is_marked && has_fields(&row.first().text);
        // `Closing balance` labels a figure, while `2024 (est)` is one more year.
        let is_worded = is_misplaced && row.first().text.starts_with(char::is_alphabetic);
        let is_labelled_figure = row.is_captions() || is_worded && (is_past_end || is_marked);
        let evidence = [
            (is_overlong_record, -6),
            (is_past_end, 2),
            (is_marked, 3),
            (is_misplaced, 2),
            (row.cells.iter().any(is_prose), 2),
            (is_sentence, 1),
            (row.count() * 3 <= self.width() && (is_past_end || row.first().text.contains(' ')), 1),
            (self.is_below_declared(row), 3),
            (is_full, -2),
            (self.profile.contrast(row).values > 0 && !is_labelled_figure, -3),
        ];
        evidence.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum()
    }

    /// Whether the first of some rows is the header of another table, whose records the others are.
    pub(super) fn is_left_at(&self, rows: &[Row], is_apart: bool) -> bool {
        let (names, profile) = (&rows[0], &self.profile);
        if self.told.table_headed_by(names).is_some() {
            return true;
        }
        if !names.could_be_names() || profile.records == 0 || profile.contrast(names).values > 0 {
            return false;
        }
        let together = rows[1..].iter().take_while(|row| !self.is_apart(row) && !row.is_comment());
        let theirs = Profile::of(together.filter(|row| !row.is_rule()));
        let has_other_columns = theirs.records > 0 && !theirs.columns.keys().eq(profile.columns.keys());
        if !heads_values(rows) {
            // With no types to go by, it takes a header's style, or whole records of another width.
            let is_styled =
                names.is_bold() && !theirs.is_bold && self.header.iter().any(|line| line.is_bold());
            let is_solid = |of: &Profile| of.columns.values().all(|column| column.filled == of.records);
            let is_reshaped = has_other_columns && theirs.usual_count == names.count() && is_solid(&theirs);
            let is_words = theirs.typed_columns() == 0 && profile.contrast(names).names > 0;
            return is_apart
                && theirs.records > 0
                && (is_styled && names.count() >= theirs.usual_count
                    || is_reshaped && is_solid(profile)
                    || is_words);
        }
        // A word where this table's records have words too is only another record.
        let is_news = |cell: &&Cell| {
            let ours = profile.columns.get(&cell.column);
            ours.is_none_or(|ours| ours.texts == 0 || ours.values() == 0)
                && theirs.columns.get(&cell.column).is_none_or(|theirs| theirs.is_typed())
        };
        let news = names
            .cells
            .iter()
            .filter(|cell| cell.class != super::row::Class::Missing)
            .filter(is_news)
            .count();
        let are_units =
            !has_other_columns && names::are_units(names, profile) && names.count() < self.width();
        !are_units && (is_apart && news > 0 || has_other_columns && news > 1 && names.count() != self.width())
    }
}

/// Whether a line is spaced as a record is, or ends in a figure as many do.
fn has_fields(line: &str) -> bool {
    line.contains("  ") || line.ends_with(|last: char| last.is_ascii_digit())
}
