//! The tables of an HTML page, rewritten as text with tabs, so that they are found and typed as any
//! delimited file's are.
//!
//! Each `<tr>` becomes a record, and blank lines set one table apart from the next.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use html5gum::emitters::callback::{Callback, CallbackEmitter, CallbackEvent};
use html5gum::{IoReader, Span, Tokenizer};

use crate::diagnostic::{Error, Place, Result};
use crate::source::names::check_width;

/// The most bytes in one row, as HTML or as text, and between two rows.
const ROW_LIMIT: usize = 32 << 20;
/// The most that HTML lets a cell span.
const MOST_COLUMNS_SPANNED: usize = 1000;

/// A page's tables as a stream of delimited text.
pub struct Tables {
    tokenizer: Tokenizer<IoReader<Page>, CallbackEmitter<Grid, Result<Lines>>>,
    since_last_row: Arc<AtomicUsize>,
    unread: Cursor<String>,
    has_rows: bool,
    is_in_table: bool,
    place: Place,
}

/// What a tag added to the text.
struct Lines {
    text: String,
    is_in_table: bool,
}

/// The page's UTF-8. The tokenizer holds a whole tag or text at a time, so their size is limited here.
struct Page {
    text: Box<dyn Read + Send>,
    since_last_row: Arc<AtomicUsize>,
}

impl Read for Page {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        if self.since_last_row.fetch_add(length, Ordering::Relaxed) > ROW_LIMIT {
            return Err(io::Error::other(row_too_long()));
        }
        Ok(length)
    }
}

fn row_too_long() -> Error {
    Error::failed(format!("no row of a table ends within the limit of {} MiB", ROW_LIMIT >> 20))
}

impl Tables {
    /// With `fills_merged`, a cell's text is repeated in every place that it spans.
    pub fn new(text: impl Read + Send + 'static, fills_merged: bool, place: Place) -> Self {
        let since_last_row = Arc::default();
        let page = Page { text: Box::new(text), since_last_row: Arc::clone(&since_last_row) };
        let mut emitter = CallbackEmitter::new(Grid { fills_merged, ..Grid::default() });
        emitter.naively_switch_states(true);
        Tables {
            tokenizer: Tokenizer::new_with_emitter(IoReader::new(page), emitter),
            since_last_row,
            unread: Cursor::default(),
            has_rows: false,
            is_in_table: false,
            place,
        }
    }

    /// Has more text to read, and says whether there was any.
    fn refill(&mut self) -> Result<bool> {
        let Some(token) = self.tokenizer.next() else {
            if self.is_in_table {
                return Err(Error::failed("the page ends inside a table, so it may be cut short")
                    .hint("get the file again, or add </table> at its end"));
            }
            if !self.has_rows {
                return Err(Error::failed("this is a web page with no table in it")
                    .hint("check that it is the export, and not a page that asks to sign in"));
            }
            return Ok(false);
        };
        let lines = token.map_err(|error| Error::io("read", "the page", &error))??;
        self.since_last_row.store(0, Ordering::Relaxed);
        self.has_rows |= !lines.text.trim().is_empty();
        self.is_in_table = lines.is_in_table;
        self.unread = Cursor::new(lines.text);
        Ok(true)
    }
}

impl Read for Tables {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut length = 0;
        loop {
            length += self.unread.read(&mut buffer[length..])?;
            let is_done = length == buffer.len()
                || !self.refill().map_err(|error| io::Error::other(error.at(self.place.clone())))?;
            if is_done {
                return Ok(length);
            }
        }
    }
}

/// The tags that matter.
#[derive(Clone, Copy, Default, PartialEq)]
enum Tag {
    Table,
    Row,
    Cell,
    /// One that starts a line of text.
    Break,
    /// One whose text is not shown.
    Code,
    /// `<body>` or `<html>`.
    Document,
    #[default]
    Other,
}

impl Tag {
    fn named(name: &[u8]) -> Tag {
        match name {
            b"td" | b"th" => Tag::Cell,
            b"tr" => Tag::Row,
            b"table" => Tag::Table,
            b"br" | b"p" | b"div" | b"li" => Tag::Break,
            b"script" | b"style" => Tag::Code,
            b"body" | b"html" => Tag::Document,
            _ => Tag::Other,
        }
    }
}

/// The columns and rows that a cell covers.
#[derive(Clone, Copy, Default)]
struct Extent {
    columns: usize,
    rows: usize,
}

/// A cell of an earlier row that reaches down into a column.
#[derive(Clone, Default)]
struct Hanging {
    rows_left: usize,
    text: Arc<str>,
}

/// Lays cells out as a browser does.
#[derive(Default)]
struct Grid {
    fills_merged: bool,
    /// The start tag being read, its last attribute, and what it spans.
    tag: Tag,
    attribute: Vec<u8>,
    stated: Extent,
    is_in_code: bool,
    /// How many tables are open, and how many of those are read as the text of a cell.
    depth: usize,
    flattened: usize,
    /// Whether the open table has shown several values side by side, unlike one that lays out a page.
    holds_data: bool,
    /// The open cell.
    cell: Option<Extent>,
    text: String,
    /// The open row: its fields so far, their number, and how many are filled.
    line: String,
    column: usize,
    filled: usize,
    hanging: Vec<Hanging>,
}

impl Callback<Result<Lines>, ()> for Grid {
    fn handle_event(&mut self, event: CallbackEvent<'_>, _: Span<()>) -> Option<Result<Lines>> {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.tag = Tag::named(name);
                self.stated = Extent { columns: 1, rows: 1 };
            }
            CallbackEvent::AttributeName { name } => name.clone_into(&mut self.attribute),
            CallbackEvent::AttributeValue { value } => self.read_attribute(value),
            CallbackEvent::CloseStartTag { .. } => return self.open(self.tag).transpose(),
            CallbackEvent::EndTag { name } => return self.close(Tag::named(name)).transpose(),
            CallbackEvent::String { value } if self.cell.is_some() && !self.is_in_code => {
                self.add_text(&String::from_utf8_lossy(value));
            }
            _ => {}
        }
        None
    }
}

impl Grid {
    fn read_attribute(&mut self, value: &[u8]) {
        let count = || str::from_utf8(value).ok().and_then(|it| it.trim().parse().ok()).unwrap_or(1_usize);
        match self.attribute.as_slice() {
            b"colspan" => self.stated.columns = count().clamp(1, MOST_COLUMNS_SPANNED),
            b"rowspan" => self.stated.rows = count().max(1),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag) -> Result<Option<Lines>> {
        match tag {
            Tag::Code => self.is_in_code = true,
            Tag::Break => self.break_line(),
            Tag::Table if self.cell.is_some() && self.holds_data => self.flattened += 1,
            Tag::Row if self.flattened > 0 => self.break_line(),
            Tag::Cell if self.flattened > 0 => self.add_text(" "),
            Tag::Table => return self.change_table(self.depth + 1).map(Some),
            Tag::Row if self.depth > 0 => return self.end_row(),
            Tag::Cell if self.depth > 0 => {
                self.end_cell()?;
                self.cell = Some(self.stated);
            }
            _ => {}
        }
        Ok(None)
    }

    fn close(&mut self, tag: Tag) -> Result<Option<Lines>> {
        match tag {
            Tag::Code => self.is_in_code = false,
            Tag::Document => return self.change_table(0).map(Some),
            Tag::Table if self.flattened > 0 => self.flattened -= 1,
            _ if self.flattened > 0 => {}
            Tag::Table => return self.change_table(self.depth.saturating_sub(1)).map(Some),
            Tag::Row => return self.end_row(),
            Tag::Cell => self.end_cell()?,
            _ => {}
        }
        Ok(None)
    }

    /// Adds text to the open cell, with each run of white space as one space.
    fn add_text(&mut self, text: &str) {
        for (index, word) in text.split([' ', '\t', '\n', '\r']).enumerate() {
            if index > 0 && !self.text.ends_with([' ', '\n']) {
                self.text.push(' ');
            }
            self.text.push_str(word);
        }
    }

    fn break_line(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    fn end_cell(&mut self) -> Result<()> {
        let Some(extent) = self.cell.take() else { return Ok(()) };
        while self.hanging.get(self.column).is_some_and(|above| above.rows_left > 0) {
            self.continue_from_above()?;
        }
        let mut whole = std::mem::take(&mut self.text);
        let text = whole.trim();
        self.filled += usize::from(!text.is_empty());
        self.holds_data |= self.filled > 1;
        let repeated = if self.fills_merged { text } else { "" };
        let first = self.column;
        self.add_field(text)?;
        for _ in 1..extent.columns {
            self.add_field(repeated)?;
        }
        if extent.rows > 1 {
            self.hanging.resize(self.hanging.len().max(self.column), Hanging::default());
            self.hanging[first..self.column].fill(Hanging { rows_left: extent.rows, text: repeated.into() });
        }
        whole.clear();
        self.text = whole;
        Ok(())
    }

    fn continue_from_above(&mut self) -> Result<()> {
        let above = self.hanging[self.column].clone();
        self.add_field(if above.rows_left > 0 { &above.text } else { "" })
    }

    fn add_field(&mut self, text: &str) -> Result<()> {
        if self.column > 0 {
            self.line.push('\t');
        }
        self.column += 1;
        if text.contains(['"', '\n']) || text.starts_with(['\'', '#']) {
            self.line.extend(["\"", &text.replace('"', "\"\""), "\""]);
        } else {
            self.line.push_str(text);
        }
        if self.line.len() > ROW_LIMIT {
            return Err(row_too_long());
        }
        check_width(self.column)
    }

    fn end_row(&mut self) -> Result<Option<Lines>> {
        self.end_cell()?;
        if self.column == 0 {
            return Ok(None);
        }
        while self.column < self.hanging.len() {
            self.continue_from_above()?;
        }
        for above in &mut self.hanging {
            above.rows_left = above.rows_left.saturating_sub(1);
        }
        self.column = 0;
        self.filled = 0;
        self.line.push('\n');
        let next = String::with_capacity(self.line.len() + 32);
        Ok(Some(Lines { text: std::mem::replace(&mut self.line, next), is_in_table: true }))
    }

    /// Ends the open table's last row, where a table starts or ends.
    fn change_table(&mut self, depth: usize) -> Result<Lines> {
        let mut text = self.end_row()?.map(|lines| lines.text).unwrap_or_default();
        if text.trim().is_empty() {
            text.clear();
        }
        if depth < self.depth && self.holds_data {
            text.push_str("\n\n");
        }
        self.hanging.clear();
        self.holds_data = false;
        self.flattened = 0;
        self.depth = depth;
        Ok(Lines { text, is_in_table: depth > 0 })
    }
}
