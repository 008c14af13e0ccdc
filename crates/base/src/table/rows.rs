//! Rows packed end to end in one string, so that moving, spilling or saving them is a plain copy.
//!
//! A cell is a tag byte, then (unless it is empty) a length and its text, then (if it was
//! respelt) a length and the source's text. Tags and lengths use ASCII bytes only, which keeps the
//! whole buffer valid UTF-8: it is checked once, not cell by cell.

use std::ops::Range;

use super::{Cell, Kind};

const KIND_BITS: u8 = 0x0F;
const RESPELT: u8 = 0x10;
const LENGTH_BITS: u8 = 0x3F;
const MORE_LENGTH: u8 = 0x40;

/// A run of rows. It must stay under 4 GiB.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    data: String,
    ends: Vec<u32>,
    may_have_signed_text: bool,
    may_exceed_excel: bool,
}

impl PartialEq for Rows {
    fn eq(&self, other: &Rows) -> bool {
        self.data == other.data && self.ends == other.ends
    }
}

/// Whether a text, by its first byte, may start with white space, `=`, `+`, `-` or `@`.
#[inline(always)]
fn may_be_signed(text: &str) -> bool {
    matches!(text.as_bytes().first(), Some(..=b' ' | b'=' | b'+' | b'-' | b'@' | 0xC2 | 0xE1..=0xE3))
}

impl Rows {
    /// Empty, with room for about `bytes` of values.
    pub fn with_capacity(bytes: usize) -> Self {
        Rows { data: String::with_capacity(bytes), ..Rows::default() }
    }

    /// The number of finished rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether no row is finished.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The packed size in bytes, which depends on the values alone.
    #[inline]
    pub fn weight(&self) -> usize {
        self.data.len()
    }

    /// The packed cells, which are equal for equal rows.
    #[inline]
    pub fn packed(&self) -> &str {
        &self.data
    }

    /// False only if no text starts with white space, `=`, `+`, `-` or `@`. That spares most rows a search for
    /// what a spreadsheet would take for a formula.
    pub fn may_have_signed_text(&self) -> bool {
        self.may_have_signed_text
    }

    /// False only if every value came through [`Rows::push_ordinary`]. That spares most rows a search for
    /// what Excel cannot hold.
    pub fn may_exceed_excel(&self) -> bool {
        self.may_exceed_excel
    }

    /// The packed size of some of the rows.
    pub fn weight_of(&self, rows: Range<usize>) -> usize {
        self.start(rows.end) - self.start(rows.start)
    }

    /// How many of `rows`, from their first, it takes to reach `weight`; all if they weigh less.
    #[inline]
    pub fn count_to_reach(&self, rows: Range<usize>, weight: usize) -> usize {
        let goal = self.start(rows.start) + weight;
        (self.ends[rows.clone()].partition_point(|&end| (end as usize) < goal) + 1).min(rows.len())
    }

    /// Adds an empty cell to the row being built.
    #[inline]
    pub fn push_empty(&mut self) {
        self.data.push('\0');
    }

    /// Adds a value whose `text` is canonical for `kind`, which is not `Empty`.
    #[inline(always)]
    pub fn push(&mut self, kind: Kind, text: &str) {
        self.may_exceed_excel = true;
        self.push_ordinary(Cell::new(kind, text));
    }

    /// Adds any cell.
    #[inline(always)]
    pub fn push_cell(&mut self, cell: Cell) {
        if cell.kind == Kind::Empty {
            return self.push_empty();
        }
        self.may_exceed_excel = true;
        self.push_ordinary(cell);
    }

    /// Adds a value that is not empty, and that any workbook is known to hold as it is.
    #[inline(always)]
    pub fn push_ordinary(&mut self, cell: Cell) {
        debug_assert!(cell.kind != Kind::Empty);
        self.may_have_signed_text |= cell.kind == Kind::Text && may_be_signed(cell.text);
        self.push_ascii(cell.kind as u8 | if cell.spelt.is_some() { RESPELT } else { 0 });
        self.push_text(cell.text);
        if let Some(spelt) = cell.spelt {
            self.push_text(spelt);
        }
    }

    /// Adds all the cells of a row to the one being built.
    #[inline]
    pub fn push_cells(&mut self, row: &Row) {
        self.may_have_signed_text = true;
        self.may_exceed_excel = true;
        self.data.push_str(row.0);
    }

    /// The same rows with only these columns, in this order.
    pub fn select(&self, columns: &[usize]) -> Rows {
        let mut selected = Rows::with_capacity(self.weight());
        let runs: Vec<&[usize]> = columns.chunk_by(|left, right| left + 1 == *right).collect();
        for row in self.iter() {
            let mut cells = row.cursor();
            for run in &runs {
                let (taken, count) = cells.cells(run[0], run.len());
                selected.push_cells(&taken);
                for _ in count..run.len() {
                    selected.push_empty();
                }
            }
            selected.end_row();
        }
        selected
    }

    /// Finishes the row being built.
    #[inline]
    pub fn end_row(&mut self) {
        self.ends.push(self.data.len() as u32);
    }

    /// Adds a whole row of cells.
    pub fn push_row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) {
        cells.into_iter().for_each(|cell| self.push_cell(cell));
        self.end_row();
    }

    /// Copies some of `other`'s rows.
    #[inline]
    pub fn extend(&mut self, other: &Rows, rows: Range<usize>) {
        let (from, to) = (other.start(rows.start), other.start(rows.end));
        let shift = (self.data.len() as u32).wrapping_sub(from as u32);
        self.may_have_signed_text |= other.may_have_signed_text;
        self.may_exceed_excel |= other.may_exceed_excel;
        self.data.push_str(&other.data[from..to]);
        self.ends.extend(other.ends[rows].iter().map(|end| end.wrapping_add(shift)));
    }

    /// Keeps the first `rows` rows, and drops a row that is being built.
    pub fn truncate(&mut self, rows: usize) {
        self.ends.truncate(rows);
        self.data.truncate(self.start(self.ends.len()));
    }

    /// Gives back the room that it does not use.
    pub fn shrink_to_fit(&mut self) {
        self.data.shrink_to_fit();
    }

    /// The cells of one row.
    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row(&self.data[self.start(index)..self.ends[index] as usize])
    }

    /// Brings a row into the processor's cache, ahead of its use.
    #[inline]
    pub fn preload(&self, index: usize) {
        let bytes = self.data.as_bytes();
        let (first, last) = (self.start(index), (self.ends[index] as usize).wrapping_sub(1));
        std::hint::black_box((bytes.get(first).copied(), bytes.get(last).copied()));
    }

    /// Every row in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.len()).map(|index| self.row(index))
    }

    /// Appends the stored form: the row count and each row's end as little-endian `u32`, then the
    /// cells. Saved work areas hold it, so a change needs a new work area version.
    pub fn write_to(&self, out: &mut Vec<u8>) {
        out.reserve(4 + 4 * self.len() + self.weight());
        out.extend((self.len() as u32).to_le_bytes());
        out.extend(self.ends.iter().flat_map(|end| end.to_le_bytes()));
        out.extend_from_slice(&self.data.as_bytes()[..self.start(self.len())]);
    }

    /// Takes what [`Rows::write_to`] wrote off the front of `bytes`; `None` if it is damaged.
    pub fn read_from(bytes: &mut &[u8]) -> Option<Rows> {
        let (count, rest) = bytes.split_first_chunk()?;
        let (ends, rest) = rest.split_at_checked((u32::from_le_bytes(*count) as usize).checked_mul(4)?)?;
        let ends: Vec<u32> = ends.as_chunks().0.iter().map(|end| u32::from_le_bytes(*end)).collect();
        let (data, rest) = rest.split_at_checked(ends.last().map_or(0, |&end| end as usize))?;
        let data = simdutf8::basic::from_utf8(data).ok()?;
        *bytes = rest;
        (ends.is_sorted() && ends.iter().all(|&end| data.is_char_boundary(end as usize))).then(|| Rows {
            data: data.to_owned(),
            ends,
            may_have_signed_text: true,
            may_exceed_excel: true,
        })
    }

    /// Appends the stored form of rows that each have a number: the rows, then the numbers as `u64`.
    pub fn write_numbered(&self, numbers: impl Iterator<Item = u64>, out: &mut Vec<u8>) {
        self.write_to(out);
        out.extend(numbers.flat_map(u64::to_le_bytes));
    }

    /// The reverse of [`Rows::write_numbered`].
    pub fn read_numbered(bytes: &mut &[u8]) -> Option<(Rows, Vec<u64>)> {
        let rows = Rows::read_from(bytes)?;
        let numbers = bytes.split_off(..rows.len() * 8)?;
        Some((rows, numbers.as_chunks().0.iter().map(|number| u64::from_le_bytes(*number)).collect()))
    }

    #[inline]
    fn start(&self, row: usize) -> usize {
        row.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
    }

    #[inline]
    fn push_ascii(&mut self, byte: u8) {
        self.data.push(char::from(byte & 0x7F));
    }

    #[inline(always)]
    fn push_text(&mut self, text: &str) {
        let mut length = text.len();
        while length > usize::from(LENGTH_BITS) {
            self.push_ascii(length as u8 & LENGTH_BITS | MORE_LENGTH);
            length >>= 6;
        }
        self.push_ascii(length as u8);
        self.data.push_str(text);
    }
}

/// The cells of one row, left to right.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row<'a>(&'a str);

impl<'a> Row<'a> {
    /// The cell in a column; empty past the row's end.
    #[inline]
    pub fn cell(&self, column: usize) -> Cell<'a> {
        self.clone().nth(column).unwrap_or(Cell::EMPTY)
    }

    /// For taking several of its cells.
    #[inline]
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor { row: self.clone(), rest: self.clone(), next: 0 }
    }

    /// Takes up to `wanted` cells off its front, and says how many there were.
    #[inline(always)]
    pub fn split_off(&mut self, wanted: usize) -> (Row<'a>, usize) {
        let (mut end, mut count) = (0, 0);
        while count < wanted
            && let Some(next) = cell_end(self.0.as_bytes(), end)
        {
            end = next;
            count += 1;
        }
        let (taken, rest) = self.0.split_at_checked(end).unwrap_or_default();
        self.0 = rest;
        (Row(taken), count)
    }

    /// Takes the length-prefixed text that starts at byte `at`.
    #[inline(always)]
    fn text(&mut self, at: usize) -> Option<&'a str> {
        let (start, length) = length_at(self.0.as_bytes(), at)?;
        let (text, rest) = self.0.get(start..)?.split_at_checked(length)?;
        self.0 = rest;
        Some(text)
    }
}

/// Where the text starts whose length is at byte `at`, and that length.
#[inline(always)]
fn length_at(bytes: &[u8], mut at: usize) -> Option<(usize, usize)> {
    let mut byte = *bytes.get(at)?;
    let mut length = usize::from(byte & LENGTH_BITS);
    let mut shift = 0;
    while byte & MORE_LENGTH != 0 {
        at += 1;
        shift += 6;
        byte = *bytes.get(at)?;
        length |= usize::from(byte & LENGTH_BITS).checked_shl(shift)?;
    }
    Some((at + 1, length))
}

/// Where the cell ends that starts at byte `at`.
#[inline(always)]
fn cell_end(bytes: &[u8], at: usize) -> Option<usize> {
    let tag = *bytes.get(at)?;
    if tag == 0 {
        return Some(at + 1);
    }
    let (mut start, mut length) = length_at(bytes, at + 1)?;
    if tag & RESPELT != 0 {
        (start, length) = length_at(bytes, start.checked_add(length)?)?;
    }
    start.checked_add(length)
}

impl<'a> Iterator for Row<'a> {
    type Item = Cell<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell<'a>> {
        let tag = *self.0.as_bytes().first()?;
        if tag == 0 {
            self.0 = self.0.get(1..)?;
            return Some(Cell::EMPTY);
        }
        let kind = *Kind::ALL.get(usize::from(tag & KIND_BITS))?;
        let text = self.text(1)?;
        let spelt = if tag & RESPELT == 0 { None } else { Some(self.text(0)?) };
        Some(Cell { kind, text, spelt })
    }

    /// Passes over cells by their lengths alone.
    #[inline(always)]
    fn nth(&mut self, skipped: usize) -> Option<Cell<'a>> {
        if skipped > 0 {
            self.split_off(skipped);
        }
        self.next()
    }
}

/// Takes cells of a row, without going back to its start while the columns go from left to right.
pub struct Cursor<'a> {
    row: Row<'a>,
    /// The cells from the column `next` on.
    rest: Row<'a>,
    next: usize,
}

impl<'a> Cursor<'a> {
    /// The cell in a column; empty past the row's end.
    #[inline(always)]
    pub fn cell(&mut self, column: usize) -> Cell<'a> {
        self.seek(column);
        self.next += 1;
        self.rest.next().unwrap_or(Cell::EMPTY)
    }

    /// The cells in `count` columns from `first`, and how many of those the row has.
    #[inline(always)]
    pub fn cells(&mut self, first: usize, count: usize) -> (Row<'a>, usize) {
        self.seek(first);
        self.next += count;
        self.rest.split_off(count)
    }

    #[inline(always)]
    fn seek(&mut self, column: usize) {
        if column < self.next {
            *self = self.row.cursor();
        }
        if column > self.next {
            self.rest.split_off(column - self.next);
            self.next = column;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_signed_text_goes_unnoticed() {
        let starts = (char::MIN..=char::MAX).filter(|&start| start.is_whitespace() || "=+-@".contains(start));
        for text in starts.map(|start| format!("{start}=1")) {
            for spelt in [None, Some("a")] {
                let (mut rows, mut extended, mut copied) = <(Rows, Rows, Rows)>::default();
                rows.push_row([Cell::new(Kind::Integer, "-1"), Cell::new(Kind::Text, "Île")]);
                assert!(!rows.may_have_signed_text());
                rows.push_row([Cell { kind: Kind::Text, text: &text, spelt }]);
                extended.extend(&rows, 1..2);
                copied.push_cells(&rows.row(1));
                assert!([rows, extended, copied].iter().all(Rows::may_have_signed_text), "{text:?}");
            }
        }
    }

    #[test]
    fn only_ordinary_values_are_spared_the_search_for_excess() {
        let cell = Cell::new(Kind::Integer, "1");
        let [mut ordinary, mut pushed, mut any, mut copied, mut extended]: [Rows; 5] = Default::default();
        ordinary.push_ordinary(cell);
        ordinary.push_row([Cell::EMPTY]);
        assert!(!ordinary.may_exceed_excel());

        pushed.push(cell.kind, cell.text);
        any.push_row([cell]);
        copied.push_cells(&any.row(0));
        extended.extend(&any, 0..1);
        let mut stored = Vec::new();
        any.write_to(&mut stored);
        let read = Rows::read_from(&mut stored.as_slice()).unwrap();
        assert!([pushed, any, copied, extended, read].iter().all(Rows::may_exceed_excel));
    }

    #[test]
    fn cells_survive_packing_copying_and_storing() {
        let long = "é".repeat(5000);
        let cells = [
            Cell::EMPTY,
            Cell::new(Kind::Text, ""),
            Cell::new(Kind::Json, &long),
            Cell { kind: Kind::Number, text: "1234.50", spelt: Some("1.234,50") },
        ];
        let mut rows = Rows::default();
        rows.push_row([Cell::new(Kind::Integer, "1")]);
        rows.push_row(cells);
        let mut copy = Rows::default();
        copy.extend(&rows, 1..2);
        let mut stored = Vec::new();
        copy.write_to(&mut stored);

        let read = Rows::read_from(&mut stored.as_slice()).unwrap();
        assert_eq!(read.iter().map(Vec::from_iter).collect::<Vec<_>>(), [cells]);
        assert_eq!(Rows::read_from(&mut &stored[..stored.len() - 1]), None);
    }
}
