//! Visits the records of an area: rows that are filled, merged into, or empty and kept.

use super::cursor::Cursor;
use super::formats::{Line, Spans};
use super::grid::SheetGrid;
use crate::diagnostic::Result;
use crate::job::{EmptyRows, Hidden, Reading};
use crate::range::Area;
use crate::source::finder::{Body, Role};
use crate::source::labels::says;

/// Which of an area's rows and columns are read.
#[derive(Clone, Default)]
pub struct Wanted {
    skips_hidden_rows: bool,
    skips_hidden_columns: bool,
    /// The columns between blocks that lie side by side.
    pub between: Spans,
}

impl Wanted {
    #[inline]
    pub fn has_row(&self, row: u32, cursor: &Cursor) -> bool {
        !(self.skips_hidden_rows && cursor.hidden_rows().contains(row))
    }

    #[inline]
    pub fn has_column(&self, column: u32, cursor: &Cursor) -> bool {
        !(self.between.contains(column)
            || self.skips_hidden_columns && cursor.outline().hidden_columns.contains(column))
    }
}

#[derive(Clone)]
pub struct Walk {
    pub area: Area,
    pub wanted: Wanted,
    pub keeps_empty: bool,
    pub stop_at: Option<String>,
    /// Tells the records from the other rows. Without it, every row is one.
    pub body: Option<Body>,
    /// The last filled row that has been reached, from 1, and what it is.
    reached: (u64, Role),
    /// The first row that has not been visited.
    pub next: u32,
    /// Why it ended early, if it did.
    pub stopped: Option<Stop>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    AtText,
    AtOtherTable,
}

impl Walk {
    /// A walk over the link's records in `area`.
    pub fn new(area: Area, link: &Reading) -> Self {
        let wanted = Wanted {
            skips_hidden_rows: link.hidden_rows == Hidden::Skip,
            skips_hidden_columns: link.hidden_columns == Hidden::Skip,
            between: Spans::default(),
        };
        Walk {
            area,
            wanted,
            keeps_empty: link.empty_rows == EmptyRows::Keep,
            stop_at: link.stop_at.clone(),
            body: None,
            reached: (area.first.row.into(), Role::Record),
            next: area.first.row,
            stopped: None,
        }
    }

    /// The same walk, over every row that holds something.
    pub fn over_filled_rows(&self) -> Walk {
        Walk { keeps_empty: false, stop_at: None, body: None, ..self.clone() }
    }

    /// Moves the area's top down to a row, which may be past its bottom.
    pub fn start_at(&mut self, row: u32) {
        self.area.first.row = row;
        self.next = row;
        self.reached = (row.into(), Role::Record);
    }

    /// Takes in the columns of a block that has the same rows.
    pub fn widen(&mut self, block: Area) {
        let (left, right) =
            (self.area.first.column.min(block.first.column), self.area.last.column.max(block.last.column));
        let is_read = |column: u32| {
            block.columns().contains(&column)
                || self.area.columns().contains(&column) && !self.wanted.between.contains(column)
        };
        let mut between = Spans::default();
        for column in (left..=right).filter(|&column| !is_read(column)) {
            between.insert(column..=column);
        }
        self.wanted.between = between;
        self.area.first.column = left;
        self.area.last.column = right;
    }

    /// Its cells, for the table finder.
    pub fn grid<'a>(&'a self, cursor: &'a mut Cursor) -> SheetGrid<'a> {
        SheetGrid { cursor, area: self.area, wanted: &self.wanted }
    }

    /// Whether a column is read.
    #[inline]
    pub fn wants(&self, column: u32, cursor: &Cursor) -> bool {
        self.area.columns().contains(&column) && self.wanted.has_column(column, cursor)
    }

    /// Whether a cell of the line that is read says `text`.
    pub fn holds(&self, line: &Line, text: &str) -> bool {
        line.cells().any(|(column, cell)| self.area.columns().contains(&column) && says(cell.text, text))
    }

    /// The next record's row. If it is filled it is the cursor's line, and otherwise it lies before that.
    #[inline]
    pub fn step(&mut self, cursor: &mut Cursor) -> Result<Option<u32>> {
        while self.stopped.is_none() {
            cursor.forget_before(self.next);
            let filled = self.next_filled(cursor)?;
            let role = match filled {
                Some(row) => self.role_of(row, cursor)?,
                None => Role::Record,
            };
            let blank = if filled == Some(self.next) { None } else { self.next_blank(filled, role, cursor) };
            let Some(row) = blank.or(filled) else { break };
            self.next = row + 1;
            if let (None, Some(text)) = (blank, &self.stop_at)
                && cursor.line().is_some_and(|line| self.holds(&line, text))
            {
                self.stopped = Some(Stop::AtText);
            } else if blank.is_none() && role == Role::Other {
                self.stopped = Some(Stop::AtOtherTable);
            } else if (blank.is_some() || role == Role::Record) && self.wanted.has_row(row, cursor) {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// What the cursor's line is.
    #[inline]
    fn role_of(&mut self, row: u32, cursor: &mut Cursor) -> Result<Role> {
        let (after, number) = (self.reached.0, u64::from(row) + 1);
        let Some(body) = self.body.as_mut().filter(|_| number > after) else { return Ok(self.reached.1) };
        let is_suspect = cursor.line().is_some_and(|line| {
            let own_text = |column, text| if self.area.columns().contains(&column) { text } else { "" };
            let texts = line.cells().map(|(column, cell)| (column, own_text(column, cell.text)));
            line.aggregates || body.watch().suspects(after, number, texts)
        });
        let role = if is_suspect || body.is_alert() {
            body.role(after, number, &mut SheetGrid { cursor, area: self.area, wanted: &self.wanted })?
        } else {
            Role::Record
        };
        self.reached = (number, role);
        Ok(role)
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

    /// The next row before `filled`, which has this role, that is visited although it has no cell of its own.
    fn next_blank(&self, filled: Option<u32>, role: Role, cursor: &Cursor) -> Option<u32> {
        let Area { first, last } = self.area;
        let is_inside = role == Role::Record && (filled.is_some() || !self.area.is_open_below());
        let kept = (self.keeps_empty && is_inside).then_some(self.next);
        let merges = cursor.merged().iter().map(|(area, _)| area);
        let merges =
            merges.filter(|area| area.first.column <= last.column && area.last.column >= first.column);
        let merged =
            merges.filter(|area| area.last.row >= self.next).map(|area| area.first.row.max(self.next)).min();
        kept.or(merged).filter(|&row| row < filled.unwrap_or(last.row + 1))
    }
}
