//! The pieces of a text around the one that is being read, which the table finder looks into.

use std::collections::VecDeque;
use std::sync::Arc;

use super::boundaries::RecordEnds;
use super::dialect::{Dialect, Split};
use super::parser::Parsed;
use super::records::{Record, Records, reach};
use crate::diagnostic::{Error, Result};
use crate::job::DecimalMark;
use crate::source::finder::{Cell, Grid, Row};
use crate::source::input::{Piece, Pieces, Pipeline};

/// This many bytes are kept behind the current piece, for the records that a total may sum.
const BEHIND: usize = 1 << 20;
/// Looking ahead stops at this many bytes, once it has a few pieces.
const AHEAD: usize = 4 << 20;

/// How the records of a text become the finder's rows.
#[derive(Clone)]
pub struct Lines {
    pub dialect: Dialect,
    /// The likelier decimal mark.
    pub mark: DecimalMark,
    /// The line of a header whose names belong one column further right.
    pub short_header: Option<u64>,
    /// The last line that is read.
    pub last: u64,
}

/// Where a record that is not blank lies.
#[derive(Clone, Copy)]
pub struct Start {
    pub line: u64,
    pub last_line: u64,
    offset: usize,
    /// Whether the finder's watch suspects it.
    pub is_suspect: bool,
}

impl Start {
    #[inline]
    pub fn of(record: &Record, is_suspect: bool) -> Start {
        Start { line: record.line, last_line: record.last_line, offset: record.offset, is_suspect }
    }
}

/// A piece, and what is known of it.
pub struct Page {
    pub piece: Arc<Piece>,
    /// Its rows, as if all its records were the table's.
    pub parsed: Option<Result<Parsed>>,
    /// Its records that are not blank, as far as they have been found.
    starts: Vec<Start>,
    /// The place and the line that the search for them goes on from.
    searched: (usize, u64),
}

impl Page {
    pub fn new(piece: Piece) -> Page {
        Page { searched: (0, piece.line), piece: Arc::new(piece), parsed: None, starts: Vec::new() }
    }

    /// A piece whose records are known.
    pub fn parsed(piece: Piece, starts: Vec<Start>, parsed: Result<Parsed>) -> Page {
        Page { searched: (piece.text.len(), 0), piece: Arc::new(piece), parsed: Some(parsed), starts }
    }

    /// Its first record below a line. Damage ends the search, and is the parser's to report.
    fn start_after(&mut self, line: u64, dialect: &Dialect) -> Option<Start> {
        let mut records = Records::new(&self.piece.text, self.searched.1, dialect);
        records.at = self.searched.0;
        while self.starts.last().is_none_or(|start| start.line <= line) {
            let Ok(Some(record)) = records.read() else {
                self.searched.0 = self.piece.text.len();
                return None;
            };
            if reach(record.fields) > 0 {
                self.starts.push(Start::of(&record, false));
            }
            self.searched = (records.at, records.line);
        }
        Some(self.starts[self.starts.partition_point(|start| start.line <= line)])
    }
}

pub struct Window {
    pipeline: Pipeline<Pieces<RecordEnds>, Page>,
    lines: Lines,
    pages: VecDeque<Page>,
    /// How many of them have been handed over.
    handed: usize,
    /// The line that the text started on.
    first_line: u64,
    /// What stopped the reading ahead. It is an error only once its piece is due.
    failure: Option<Error>,
    /// Whether looking ahead may wait for more text.
    pub waits: bool,
}

impl Window {
    pub fn new(pipeline: Pipeline<Pieces<RecordEnds>, Page>, first_line: u64, lines: &Lines) -> Window {
        let (lines, pages) = (lines.clone(), VecDeque::new());
        Window { pipeline, lines, pages, handed: 0, first_line, failure: None, waits: true }
    }

    /// Moves on to the next piece.
    pub fn next(&mut self) -> Result<Option<&mut Page>> {
        if self.handed == self.pages.len() && !self.pull() {
            return self.failure.take().map_or(Ok(None), Err);
        }
        while self.bytes(0..self.handed) > BEHIND && self.handed > 1 {
            self.pages.pop_front();
            self.handed -= 1;
        }
        self.handed += 1;
        Ok(self.pages.get_mut(self.handed - 1))
    }

    /// One of the records of the piece that was handed over last.
    #[inline]
    pub fn start(&self, index: usize) -> Option<Start> {
        self.pages[self.handed - 1].starts.get(index).copied()
    }

    /// Ends early, and drops what is under way.
    pub fn stop(&mut self) {
        self.pipeline.stop();
        (self.pages, self.handed, self.failure) = (VecDeque::new(), 0, None);
    }

    /// Looks at the first record below a line that is not blank.
    pub fn with_record_after<T>(&mut self, line: u64, look: impl FnOnce(&Record, &Lines) -> T) -> Option<T> {
        let mut index = self.pages.partition_point(|page| page.piece.line <= line).saturating_sub(1);
        loop {
            if index == self.pages.len() {
                let has_room = index < self.handed + 4 || self.bytes(self.handed..index) < AHEAD;
                ((self.waits || index == 0) && has_room && self.pull()).then_some(())?;
            }
            if let Some(start) = self.pages[index].start_after(line, &self.lines.dialect) {
                let mut records =
                    Records::new(&self.pages[index].piece.text, start.line, &self.lines.dialect);
                records.at = start.offset;
                let record = records.read().ok()?.filter(|record| record.line <= self.lines.last)?;
                return Some(look(&record, &self.lines));
            }
            index += 1;
        }
    }

    fn bytes(&self, pages: std::ops::Range<usize>) -> usize {
        self.pages.range(pages).map(|page| page.piece.text.len()).sum()
    }

    fn pull(&mut self) -> bool {
        let count = self.pages.len();
        if self.failure.is_none() {
            match self.pipeline.pop() {
                Ok(page) => self.pages.extend(page),
                Err(error) => self.failure = Some(error),
            }
        }
        self.pages.len() > count
    }
}

impl Grid for Window {
    fn cells_after(&mut self, number: u64, is_wanted: &dyn Fn(u32) -> bool) -> Result<Option<Row>> {
        Ok(self.with_record_after(number, |record, lines| row(record, lines, is_wanted)))
    }

    fn has_forgotten(&self, number: u64) -> bool {
        self.pages.front().is_some_and(|page| page.piece.line > self.first_line.max(number + 1))
    }
}

fn row(record: &Record, lines: &Lines, is_wanted: &dyn Fn(u32) -> bool) -> Row {
    let first_column = u32::from(lines.short_header == Some(record.line));
    let mut scratch = String::new();
    let mut cells = Vec::new();
    for (column, field) in (first_column..).zip(record.fields) {
        if !field.is_blank() && is_wanted(column) {
            cells.push(Cell::of_text(column, field.text(&lines.dialect, &mut scratch), lines.mark));
        }
    }
    let is_undelimited = record.fields.len() == 1;
    let overruns = is_undelimited && matches!(lines.dialect.split, Split::Fixed(_));
    Row { number: record.line, last: record.last_line, cells, is_undelimited, overruns, ..Row::default() }
}
