//! Visits the rows of an area that a link wants: filled, merged into, or empty and kept.

use super::cursor::Cursor;
use super::find::Ending;
use super::formats::Line;
use crate::diagnostic::Result;
use crate::job::{EmptyRows, Hidden, Reading};
use crate::range::Area;
use crate::source::labels::says;

/// More lines than this under a table are not notes.
const MOST_NOTES: usize = 30;

#[derive(Clone)]
pub struct Walk {
    pub area: Area,
    pub keeps_empty: bool,
    skips_hidden_rows: bool,
    skips_hidden_columns: bool,
    pub stop_at: Option<String>,
    /// Set for a table that was found, which ends before the notes under it.
    pub ending: Option<Ending>,
    /// The first row that has not been visited.
    pub next: u32,
    /// Why it ended early, if it did.
    pub stopped: Option<Stop>,
}

#[derive(Clone)]
pub enum Stop {
    AtText,
    /// The first and the last row of the notes, and how they start.
    AtNotes(u32, u32, String),
}

impl Walk {
    /// A walk over the link's records in `area`.
    pub fn new(area: Area, link: &Reading) -> Self {
        Walk {
            area,
            keeps_empty: link.empty_rows == EmptyRows::Keep,
            skips_hidden_rows: link.hidden_rows == Hidden::Skip,
            skips_hidden_columns: link.hidden_columns == Hidden::Skip,
            stop_at: link.stop_at.clone(),
            ending: None,
            next: area.first.row,
            stopped: None,
        }
    }

    /// The same walk, over every row that holds something.
    pub fn over_filled_rows(&self) -> Walk {
        Walk { keeps_empty: false, stop_at: None, ending: None, ..self.clone() }
    }

    /// Moves the area's top down to a row, which may be past its bottom.
    pub fn start_at(&mut self, row: u32) {
        (self.area.first.row, self.next) = (row, row);
    }

    /// Whether a row that the cursor has reached is read.
    #[inline]
    pub fn wants_row(&self, row: u32, cursor: &Cursor) -> bool {
        !(self.skips_hidden_rows && cursor.hidden_rows().contains(row))
    }

    /// Whether a column is read.
    #[inline]
    pub fn wants(&self, column: u32, cursor: &Cursor) -> bool {
        self.area.columns().contains(&column)
            && !(self.skips_hidden_columns && cursor.outline().hidden_columns.contains(column))
    }

    /// Whether a cell of the line that is read says `text`.
    pub fn holds(&self, line: &Line, text: &str) -> bool {
        line.cells().any(|(column, cell)| self.area.columns().contains(&column) && says(cell.text, text))
    }

    /// The next row. If it is filled it is the cursor's line, and otherwise it lies before that.
    #[inline]
    pub fn step(&mut self, cursor: &mut Cursor) -> Result<Option<u32>> {
        while self.stopped.is_none() {
            cursor.forget_before(self.next);
            let filled = self.next_filled(cursor)?;
            if let Some(row) = filled
                && self.ends_at_notes(row, cursor)?
            {
                break;
            }
            let blank = if filled == Some(self.next) { None } else { self.next_blank(filled, cursor) };
            let Some(row) = blank.or(filled) else { break };
            self.next = row + 1;
            if let (None, Some(text)) = (blank, &self.stop_at)
                && cursor.line().is_some_and(|line| self.holds(&line, text))
            {
                self.stopped = Some(Stop::AtText);
            } else if self.wants_row(row, cursor) {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    #[inline]
    fn next_filled(&self, cursor: &mut Cursor) -> Result<Option<u32>> {
        while let Some(row) = cursor.load()?.filter(|&row| row <= self.area.last.row) {
            if row >= self.next
                && cursor.line().is_some_and(|line| line.columns().any(|column| self.wants(column, cursor)))
            {
                return Ok(Some(row));
            }
            cursor.advance();
        }
        Ok(None)
    }

    /// The next row before `filled` that is visited although it has no cell of its own.
    fn next_blank(&self, filled: Option<u32>, cursor: &Cursor) -> Option<u32> {
        let Area { first, last } = self.area;
        let kept =
            (self.keeps_empty && (filled.is_some() || !self.area.is_open_below())).then_some(self.next);
        let merges = cursor.merged().iter().map(|(area, _)| area);
        let merges =
            merges.filter(|area| area.first.column <= last.column && area.last.column >= first.column);
        let merged =
            merges.filter(|area| area.last.row >= self.next).map(|area| area.first.row.max(self.next)).min();
        kept.or(merged).filter(|&row| row < filled.unwrap_or(last.row + 1))
    }

    #[inline]
    fn ends_at_notes(&mut self, row: u32, cursor: &mut Cursor) -> Result<bool> {
        let Some(ending) = self.ending.filter(|ending| ending.may_end(self.next, row, self.area.first.row))
        else {
            return Ok(false);
        };
        if !cursor.line().is_some_and(|line| ending.is_note(&line)) {
            return Ok(false);
        }
        let ended = cursor.ahead(MOST_NOTES)?;
        let lines: Vec<Line> = cursor.at_hand().take(MOST_NOTES).collect();
        let is_stop = |line: &Line| self.stop_at.as_ref().is_some_and(|text| self.holds(line, text));
        if ended && lines.iter().all(|line| ending.is_note(line)) && !lines.first().is_some_and(is_stop) {
            let start = lines.iter().flat_map(Line::cells).map(|(_, cell)| cell.text.to_owned()).next();
            self.stopped = Some(Stop::AtNotes(
                row,
                lines.last().map_or(row, |line| line.row),
                start.unwrap_or_default(),
            ));
        }
        Ok(self.stopped.is_some())
    }
}
