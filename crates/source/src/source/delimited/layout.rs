//! Where a delimited file's table is and what its columns are called.

use std::ops::Range;
use std::sync::Arc;

use super::boundaries::RecordEnds;
use super::damage::Usual;
use super::dialect::{Dialect, Split};
use super::records::{Record, Records, reach};
use super::sniff::{DELIMITERS, Given, Sniffed, sniff};
use super::window::{Lines, Page, Window};
use crate::diagnostic::{Code, Error, Place, Result, Warning};
use crate::job::{DecimalMark, Reading, SourceFormat};
use crate::range::Area;
use crate::source::finder::{self, Frame, Grid, Told, Watch};
use crate::source::input::{Pieces, Pipeline, Text};
use crate::source::labels::says;
use crate::source::names::check_width;
use crate::text::quoted;

/// The dialect is found in this many lines, or bytes if that is less.
const HEAD_LINES: u64 = 200;
const HEAD_BYTES: usize = 4 << 20;

pub struct TextLayout {
    pub lines: Lines,
    pub frame: Arc<Frame>,
    pub usual: Usual,
    /// Whether the job says which quote the file has, so that none is doubted.
    trusts_quotes: bool,
    /// The fields that are the table's.
    pub fields: Range<usize>,
    /// The header's text for each of them, which may be empty.
    pub header: Vec<String>,
    /// The text of the row that the table ends before.
    stop_at: Option<String>,
    pub warnings: Vec<Warning>,
}

impl TextLayout {
    /// Looks at the start of `text`, and gives it back as a window. `area` is the link's range, and
    /// `burst` limits how many records it waits for.
    pub fn find(
        mut text: Text,
        link: &Reading,
        format: SourceFormat,
        area: Option<Area>,
        burst: Option<u64>,
    ) -> Result<(TextLayout, Window)> {
        let skipped =
            link.skip_rows.unwrap_or(0).saturating_add(area.map_or(0, |area| area.first.row.into()));
        text.skip_to(skipped.saturating_add(1))?;
        let mut given = Given::by(link, format)?;
        if let Some(announced) = announced_delimiter(&mut text)?.filter(|_| link.delimiter.is_none()) {
            given.split = Some(Split::Byte(announced));
        }
        let wanted =
            burst.map_or(HEAD_LINES, |rows| rows.saturating_add(link.header_rows().into()).min(HEAD_LINES));
        let Sniffed { dialect, rival, short_header, .. } = read_dialect(&mut text, wanted, &given)?;
        let likely_mark = if dialect.stop() == b';' { DecimalMark::Comma } else { DecimalMark::Point };
        let lines = Lines {
            dialect,
            mark: link.decimal.unwrap_or(likely_mark),
            short_header: short_header.filter(|_| link.header_rows() == 1),
            last: area
                .filter(|area| !area.is_open_below())
                .map_or(u64::MAX, |area| u64::from(area.last.row) + 1),
        };

        let (file, first_line) = (Place { row: None, ..text.place(0) }, text.line());
        let pieces = Pieces::new(text, RecordEnds::new(&lines.dialect), burst.is_some());
        let mut window =
            Window::new(Pipeline::new(pieces, true, |piece| Ok(Page::new(piece))), first_line, &lines);
        let mut told = Told::by(link, first_line - 1);
        if let Some(area) = area {
            (told.columns, told.starts_at_top) = (area.columns(), true);
        }
        // In bursts, no row can be judged by those that follow it.
        told.is_given = area.is_some() || burst.is_some();
        if let Some(name) = &link.header_has {
            told.after =
                line_before(name, told.after, &mut window).map_err(|error| error.at(file.clone()))?;
        }
        window.waits = burst.is_none();
        let frame = Arc::new(finder::find(&mut window, &told).map_err(|error| error.at(file.clone()))?);

        let mut layout = TextLayout {
            fields: *frame.columns.start() as usize..(*frame.columns.end() as usize).saturating_add(1),
            warnings: frame.warnings(Code::Title),
            lines,
            frame,
            usual: Usual::default(),
            trusts_quotes: link.quote.is_some(),
            header: Vec::new(),
            stop_at: link.stop_at.clone(),
        };
        layout.warnings.extend(rival.map(|rival| layout.doubt_delimiter(&rival)));
        layout.measure(&mut window).map_err(|error| error.at(file.row(layout.frame.top())))?;
        Ok((layout, window))
    }

    /// Counts the fields of the header and of the first records.
    fn measure(&mut self, window: &mut Window) -> Result<()> {
        let measure = |record: &Record, lines: &Lines| {
            let own = self.own(record).fields;
            (record.last_line, own.len() + usize::from(lines.short_header == Some(record.line)), reach(own))
        };
        let (mut records, mut line) = (Vec::new(), self.frame.after);
        while records.len() < self.frame.records()
            && let Some((last_line, fields, reach)) = window.with_record_after(line, measure)
        {
            records.push((fields, reach));
            line = last_line;
        }
        let header =
            self.frame.header.iter().filter_map(|row| window.with_record_after(row.number - 1, measure));
        let width = header.map(|(_, fields, _)| fields).max();
        let width = width.or(records.iter().map(|&(fields, _)| fields).max()).unwrap_or(0);
        check_width(width)?;
        let columns = (self.fields.start as u32..).take(width);
        self.header = columns
            .clone()
            .map(|column| self.frame.names.get(&column).cloned().unwrap_or_default())
            .collect();
        self.usual = Usual::of(columns.map(|column| self.frame.is_typed(column)).collect(), &records);
        Ok(())
    }

    fn doubt_delimiter(&self, rival: &str) -> Warning {
        let used = self.dialect().split.delimiter().unwrap_or_default();
        let message = format!(
            "the delimiter is taken to be {} but could be {}; set delimiter",
            quoted(&used),
            quoted(rival)
        );
        let warning = Warning::new(Code::Ambiguous, message).at(Place::default().row(self.frame.top()));
        warning.settled_by("delimiter", &[&used, rival])
    }

    #[inline]
    pub fn dialect(&self) -> &Dialect {
        &self.lines.dialect
    }

    /// A record with only the fields that are the table's.
    #[inline]
    pub fn own<'a, 'f>(&self, record: &Record<'a, 'f>) -> Record<'a, 'f> {
        let end = self.fields.end.min(record.fields.len());
        Record { fields: &record.fields[self.fields.start.min(end)..end], ..*record }
    }

    /// Whether the finder should weigh a record. `after` is the last line of the one before it.
    #[inline(always)]
    pub fn suspects(&self, watch: &Watch, after: u64, record: &Record) -> bool {
        let texts = record.fields.iter().map(|field| if field.is_blank() { "" } else { field.raw });
        watch.suspects(after, record.line, (self.fields.start as u32..).zip(texts))
    }

    /// Whether the table ends before this record.
    #[inline]
    pub fn stops_at(&self, record: &Record) -> bool {
        let holds = |text: &String| record.fields.iter().any(|field| says(field.raw, text));
        record.line > self.lines.last || self.stop_at.as_ref().is_some_and(holds)
    }

    /// Whether stray quotes have made one record of several.
    #[inline]
    pub fn is_joined_by_quotes(&self, record: &Record) -> bool {
        self.usual.is_joined_by_quotes(record, self.dialect()) && !self.trusts_quotes
    }

    /// Another delimiter that makes a whole record of what this one leaves in one field.
    pub fn rival_delimiter(&self, record: &Record, width: usize) -> Option<&'static str> {
        let splits = |delimiter: &&str| {
            let dialect = Dialect { split: Split::by(delimiter), ..self.dialect().clone() };
            let mut records = Records::new(record.raw, 1, &dialect);
            dialect.split != self.dialect().split
                && matches!(records.read(), Ok(Some(other)) if other.fields.len() == width && reach(other.fields) > 1)
        };
        if record.fields.len() == 1 { DELIMITERS.into_iter().find(splits) } else { None }
    }
}

/// Sniffs `wanted` lines, and more if they are blank or comments, or end inside a quoted field.
fn read_dialect(text: &mut Text, mut wanted: u64, given: &Given) -> Result<Sniffed> {
    let least_filled = (wanted as usize / 4).max(1);
    loop {
        let length = text.measure_lines(wanted, HEAD_BYTES)?;
        let head = &text.buffer()[..length];
        let is_all = text.has_ended() && length == text.buffer().len();
        let is_full = !is_all && length + 4 > HEAD_BYTES;
        if is_full && !head.contains(['\n', '\r']) {
            let message = format!("the first line is longer than the limit of {} MiB", HEAD_BYTES >> 20);
            return Err(Error::failed(message).at(text.place(0)));
        }
        let mut filled = head.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).peekable();
        if filled.peek().is_some_and(|line| line.contains('\0')) {
            return Err(Error::failed("the first line has zero bytes, so this is not UTF-8 text")
                .at(text.place(0))
                .hint("set encoding if it is text, such as \"utf-16le\", or format if it is not"));
        }
        let has_enough = filled.filter(|line| !finder::is_comment(line)).nth(least_filled - 1).is_some();
        if has_enough || is_all || is_full {
            let sniffed = sniff(head, text.line(), given);
            if !sniffed.is_cut_short || is_all || is_full || wanted < HEAD_LINES {
                return Ok(sniffed);
            }
        }
        wanted = wanted.saturating_mul(if wanted < HEAD_LINES { 2 } else { 8 });
    }
}

/// The number of the line before the first that has a field with this text.
fn line_before(name: &str, mut after: u64, window: &mut Window) -> Result<u64> {
    while let Some(row) = window.row_after(after)? {
        if row.holds(name) {
            return Ok(row.number - 1);
        }
        after = row.last;
    }
    Err(Error::failed(format!("no line holds {}", quoted(name))).key("header_has"))
}

/// Takes the line `sep=;` that Excel reads and some exports write.
fn announced_delimiter(text: &mut Text) -> Result<Option<u8>> {
    let length = text.measure_lines(1, 16)?;
    let line = text.buffer()[..length].trim_end_matches(['\r', '\n']).trim_matches('"');
    let Some(&[delimiter]) = line.strip_prefix("sep=").map(str::as_bytes) else { return Ok(None) };
    text.take(length);
    Ok(Some(delimiter))
}
