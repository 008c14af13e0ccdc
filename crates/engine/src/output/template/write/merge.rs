//! Merges new rows with each other and with the old rows of their sheet.
//!
//! A piece whose rows have nothing beside them goes into the file as it is. Only the others are
//! inflated again.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use super::edits::PartWriter;
use crate::diagnostic::Result;
use crate::ooxml::rows::{Row, SharedFormulas, plain};
use crate::output::Piece;
use crate::output::template::book::summary::Used;
use crate::output::template::place::resize::{Resizer, Sense, shifted};
use crate::output::xlsx::archive;
use crate::range::{Area, CellRef};

/// A row's cells as XML, by column.
pub type Cells<'a> = BTreeMap<u32, Cow<'a, str>>;

/// A `<row>` of these cells.
pub fn row_xml(number: u32, attributes: &str, cells: &Cells) -> String {
    let mut xml = format!("<row r=\"{}\"{attributes}>", number + 1);
    xml.extend(cells.values().map(|cell| &**cell).chain(["</row>"]));
    xml
}

/// Rows to put on a sheet, in order.
#[derive(Default)]
pub struct RowStream {
    /// The number of the next.
    next: u32,
    /// Those at hand, from `at` on, and then those in pieces.
    xml: String,
    at: usize,
    pieces: VecDeque<Piece>,
    /// Whether they are old rows that have moved, which need not follow one another.
    has_gaps: bool,
    /// How their formulas are resized, if they or their places depend on the final numbers of rows.
    sense: Option<Sense>,
}

impl RowStream {
    pub fn of_xml(next: u32, xml: String) -> RowStream {
        RowStream { next, xml, ..RowStream::default() }
    }

    pub fn of_pieces(next: u32, pieces: Vec<Piece>) -> RowStream {
        RowStream { next, pieces: pieces.into(), ..RowStream::default() }
    }

    pub fn with_gaps(xml: String) -> RowStream {
        let next = Row::take(&mut xml.as_str(), 0).map_or(0, |row| row.number);
        RowStream { next, xml, has_gaps: true, ..RowStream::default() }
    }

    /// The same rows `offset` further down, with their formulas resized.
    pub fn rewritten(self, offset: i64, sense: Sense) -> RowStream {
        RowStream { next: shifted(self.next, offset), sense: Some(sense), ..self }
    }

    fn next_row(&self) -> Option<u32> {
        (self.at < self.xml.len() || !self.pieces.is_empty()).then_some(self.next)
    }

    /// Its next piece, if that can be used as it is and ends before row `limit`.
    fn whole_piece(&mut self, limit: u32) -> Option<Piece> {
        let end = self.next + self.pieces.front()?.records as u32;
        (self.at == self.xml.len() && self.sense.is_none() && end <= limit).then_some(())?;
        self.next = end;
        self.pieces.pop_front()
    }

    fn take_row(&mut self, prefix: &str) -> Result<Row<'_>> {
        if self.at == self.xml.len()
            && let Some(piece) = self.pieces.pop_front()
        {
            (self.xml, self.at) = (plain("the new rows", archive::inflated(&piece)?, prefix)?, 0);
        }
        let mut rest = &self.xml[self.at..];
        let row = Row::take(&mut rest, self.next);
        self.at = if row.is_some() { self.xml.len() - rest.len() } else { self.xml.len() };
        let following = self.has_gaps.then(|| Row::take(&mut rest, 0)).flatten();
        self.next = following.map_or(self.next + 1, |row| row.number);
        Ok(row.unwrap_or_default())
    }
}

/// The rows of a sheet, as they are written.
pub struct Merger<'a> {
    pub sheet: &'a str,
    pub prefix: &'a str,
    pub resizer: &'a Resizer,
    pub streams: Vec<RowStream>,
    pub writer: PartWriter,
    /// Told of the shared strings that stay, if any may go.
    pub strings: Option<&'a mut Used>,
    /// The cells so far.
    pub area: Option<Area>,
}

impl Merger<'_> {
    /// Writes the new rows above a row, and says whether any is in that row.
    pub fn advance_to(&mut self, row: u32) -> Result<bool> {
        loop {
            let waiting =
                || self.streams.iter().enumerate().filter_map(|(at, stream)| Some((stream.next_row()?, at)));
            let Some((next, first)) = waiting().min() else { return Ok(false) };
            if next >= row {
                return Ok(next == row);
            }
            let limit = waiting().filter(|&(_, at)| at != first).map(|(next, _)| next).fold(row, u32::min);
            match self.streams[first].whole_piece(limit) {
                Some(piece) => self.writer.push_piece(piece)?,
                None => self.merge(next, None, Cells::new())?,
            }
        }
    }

    /// Writes a row of these old cells and any new ones. With no `attributes` it has the new row's.
    pub fn merge(&mut self, number: u32, mut attributes: Option<String>, old: Cells) -> Result<()> {
        let mut cells: Cells = old;
        for stream in self.streams.iter_mut().filter(|stream| stream.next_row() == Some(number)) {
            let (sense, has_moved) = (stream.sense, stream.has_gaps);
            let row = stream.take_row(self.prefix)?;
            let own = row.element.attributes_but(&["r"]);
            if attributes.as_ref().is_none_or(String::is_empty) || has_moved && !own.is_empty() {
                attributes = Some(own);
            }
            for cell in row.cells() {
                let to = CellRef::new(number, cell.at.column);
                let xml = match sense.zip(sense.and_then(|_| SharedFormulas::default().of(&cell))) {
                    Some((sense, mut formula)) => {
                        formula.text = self.resizer.text(&formula.text, self.sheet, sense);
                        formula.results = formula.results.map(|_| to.into());
                        Cow::Owned(cell.rewritten(to, Some(&formula), false))
                    }
                    None if row.number != number => Cow::Owned(cell.rewritten(to, None, true)),
                    None => Cow::Borrowed(cell.element.xml),
                };
                cells.insert(cell.at.column, xml);
            }
        }
        let xml = row_xml(number, &attributes.unwrap_or_default(), &cells);
        drop(cells);
        self.copy(&Row::take(&mut xml.as_str(), number).unwrap_or_default())
    }

    /// Writes a row as it is.
    pub fn copy(&mut self, row: &Row) -> Result<()> {
        if let Some(strings) = &mut self.strings {
            strings.add_row(row);
        }
        self.include(row.area());
        self.writer.push(row.element.xml)
    }

    /// Counts some cells into the sheet's area.
    pub fn include(&mut self, area: Option<Area>) {
        let both = |a: Area, b: Area| Area {
            first: CellRef::new(a.first.row.min(b.first.row), a.first.column.min(b.first.column)),
            last: CellRef::new(a.last.row.max(b.last.row), a.last.column.max(b.last.column)),
        };
        self.area = self.area.into_iter().chain(area).reduce(both);
    }
}
