//! `content.xml` with its rows taken out, to be parsed on all cores.
//!
//! Each run of rows gives way to an element `<run n="…"/>`, which [`Content::rows`] redeems. Rows under
//! an unusual prefix, or after a comment, stay where they are for the caller to read.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use quick_xml::parser::{ElementParser, Parser};

use super::row::Row;
use crate::diagnostic::Result;
use crate::parallel::Ordered;

const ROW: &str = "table:table-row";
/// How much is read at a time. A longer row stays where it is.
const CHUNK: usize = 512 << 10;

enum Stretch {
    Markup(Vec<u8>),
    Rows(Result<Vec<Row>>),
    Failed(io::Error),
}

pub struct Content {
    /// `None` once it has ended or failed.
    part: Option<Box<dyn Read + Send>>,
    /// Read, and not yet cut into stretches.
    uncut: Vec<u8>,
    /// Off from the first comment or CDATA section, in which a tag is only text.
    cuts_rows: bool,
    ahead: Ordered<Stretch>,
    markup: Cursor<Vec<u8>>,
    /// The latest runs, each after its number, and how many there have been.
    runs: VecDeque<(u64, Result<Vec<Row>>)>,
    count: u64,
}

impl Content {
    /// Without `cuts_rows`, every row stays where it is.
    pub fn new(part: Box<dyn Read + Send>, cuts_rows: bool) -> Content {
        let (uncut, ahead, markup, runs) = Default::default();
        Content { part: Some(part), uncut, cuts_rows, ahead, markup, runs, count: 0 }
    }

    /// The rows of the run whose element has just been read.
    pub fn rows(&mut self, number: u64) -> Result<Vec<Row>> {
        let found = self.runs.iter().position(|(run, _)| *run == number);
        found.and_then(|at| self.runs.remove(at)).map_or(Ok(Vec::new()), |(_, rows)| rows)
    }

    fn read_ahead(&mut self) {
        while !self.ahead.is_full()
            && let Some(part) = &mut self.part
        {
            self.uncut.reserve_exact(CHUNK);
            let read = part.take(CHUNK as u64).read_to_end(&mut self.uncut);
            self.part.take_if(|_| !matches!(read, Ok(CHUNK)));
            self.cut();
            if let Err(error) = read {
                self.ahead.push(|| Stretch::Failed(error));
            }
        }
    }

    fn cut(&mut self) {
        let mut xml = std::mem::take(&mut self.uncut);
        // `!` is rare, and `<` is not.
        self.cuts_rows &= !memchr::memchr_iter(b'!', &xml).any(|at| at == 0 || xml[at - 1] == b'<');
        let (runs, unfinished) = if self.cuts_rows { runs_in(&xml) } else { (Vec::new(), xml.len()) };
        if self.part.is_some() && xml.len() - unfinished < CHUNK {
            self.uncut = xml.split_off(unfinished);
        }
        let (xml, mut from) = (Arc::new(xml), 0);
        for run in runs.into_iter().map(Some).chain([None]) {
            let markup = xml[from..run.as_ref().map_or(xml.len(), |run| run.start)].to_vec();
            if !markup.is_empty() {
                self.ahead.push(|| Stretch::Markup(markup));
            }
            if let Some(run) = run {
                let xml = Arc::clone(&xml);
                from = run.end;
                self.ahead.push(move || Stretch::Rows(Row::all(&xml[run])));
            }
        }
    }
}

/// The runs of whole rows in `xml`, and where the row or the tag starts that it ends inside.
fn runs_in(xml: &[u8]) -> (Vec<Range<usize>>, usize) {
    let (mut runs, mut depth, mut start) = (Vec::<Range<usize>>::new(), 0, 0);
    let last_tag = memchr::memrchr(b'<', xml).unwrap_or(xml.len());
    for at in memmem::find_iter(&xml[..last_tag], ROW) {
        let (before, after) = (&xml[..at], &xml[at + ROW.len()..]);
        let opens = before.ends_with(b"<");
        if !(opens || before.ends_with(b"</") && depth > 0) || !b" >/\t\r\n".contains(&after[0]) {
            continue;
        }
        let Some(length) = ElementParser::default().feed(after) else { break };
        if opens && depth == 0 {
            start = at - 1;
        }
        depth = if opens { depth + usize::from(!after[..length].ends_with(b"/")) } else { depth - 1 };
        let end = at + ROW.len() + length + 1;
        match runs.last_mut() {
            _ if depth > 0 || end > last_tag => {}
            Some(run) if xml.get(run.end..start).is_some_and(|between| between.trim_ascii().is_empty()) => {
                run.end = end
            }
            Some(run) if start < run.end => {}
            _ => runs.push(start..end),
        }
    }
    let cut = runs.last().map_or(0, |run| run.end);
    (runs, cut.max(if depth > 0 { start } else { last_tag }))
}

impl BufRead for Content {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.markup.fill_buf()?.is_empty() {
            self.read_ahead();
            self.markup = Cursor::new(match self.ahead.pop() {
                None => break,
                Some(Stretch::Failed(error)) => return Err(error),
                Some(Stretch::Markup(markup)) => markup,
                Some(Stretch::Rows(rows)) => {
                    // Rows that are on no sheet are never asked for. The reader may be one run ahead.
                    self.runs.drain(..self.runs.len().saturating_sub(1));
                    self.count += 1;
                    self.runs.push_back((self.count, rows));
                    format!("<run n=\"{}\"/>", self.count).into_bytes()
                }
            });
        }
        self.markup.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.markup.consume(amount);
    }
}

impl Read for Content {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.markup.read(buffer)
    }
}
