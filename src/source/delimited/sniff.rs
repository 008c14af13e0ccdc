//! Finds the delimiter and the header among a file's first lines.

use super::records::{Dialect, Records, reach};
use crate::source::labels::{is_like_a_record, says};
use crate::typing::is_typed;

/// In order of preference where they do equally well: a comma is the likeliest to be in a value.
pub const DELIMITERS: [u8; 4] = *b"\t;|,";

/// A header is looked for among this many records.
const MOST_TITLES: usize = 50;

/// A record that is not blank.
pub struct Line {
    /// The lines that it starts on and that follow it.
    pub span: std::ops::Range<u64>,
    pub raw: String,
    pub fields: Vec<String>,
    /// The place of its last value, from 1.
    pub reach: usize,
    /// Whether it has delimiters, and a space after each.
    spaced: bool,
    /// Whether a value without quotes comes straight after a delimiter.
    tight: bool,
    stray: bool,
}

impl Line {
    fn values(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.iter().map(|field| field.trim()).filter(|field| !field.is_empty())
    }

    fn is_typed(&self, column: usize) -> bool {
        self.fields.get(column).is_some_and(|field| is_typed(field.trim()))
    }

    pub fn is_like_a_record(&self) -> bool {
        is_like_a_record(self.values())
    }
}

/// The first lines of a file, as one delimiter splits them.
pub struct Head {
    pub dialect: Dialect,
    pub lines: Vec<Line>,
    /// The index of the header, or of the first record if there is none.
    pub start: usize,
    /// Another delimiter that does just as well.
    pub rival: Option<u8>,
}

/// How to choose the line that the table starts on.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    First,
    PastTitles,
    Holding(&'a str),
}

impl Head {
    /// Splits `text`, which starts on `line`, as far as it can be split.
    pub fn new(text: &str, line: u64, delimiter: Option<u8>, quote: Option<u8>, start: Start) -> Self {
        let dialect = Dialect { delimiter, padded: false, quote };
        let (mut records, mut lines, mut strays) = (Records::new(text, line, dialect), Vec::new(), 0);
        while let Ok(Some(record)) = records.read() {
            let (line, reach) = (record.line, reach(record.fields));
            let fields =
                record.fields.iter().map(|field| field.text(&mut String::new()).to_owned()).collect();
            let followed_by = |byte| {
                record.raw.as_bytes().windows(2).filter(|pair| *pair == [dialect.stop(), byte]).count()
            };
            let values = record.fields.iter().skip(1).filter(|field| !field.is_blank()).count();
            let (spaced, tight) = (followed_by(b' ') > 0, followed_by(b' ') + followed_by(b'"') < values);
            let raw = record.raw.to_owned();
            if reach > 0 {
                lines.push(Line {
                    span: line..records.line,
                    raw,
                    fields,
                    reach,
                    spaced: spaced && !tight,
                    tight,
                    stray: records.strays > strays,
                });
            }
            strays = records.strays;
        }
        let start = match start {
            Start::First => 0,
            Start::PastTitles => past_titles(&lines),
            Start::Holding(text) => {
                let holds = |line: &Line| line.values().any(|value| says(value, text));
                lines.iter().position(holds).unwrap_or(lines.len())
            }
        };
        let table = &lines[start..];
        let padded = table.first().is_some_and(|line| line.spaced) && !table.iter().any(|line| line.tight);
        Head { dialect: Dialect { padded, ..dialect }, lines, start, rival: None }
    }

    /// Splits `text` with the delimiter that makes the most regular table of it.
    pub fn detect(text: &str, line: u64, quote: Option<u8>, start: Start) -> Self {
        let present = DELIMITERS.into_iter().filter(|&delimiter| text.as_bytes().contains(&delimiter));
        let mut heads: Vec<Head> =
            present.map(|delimiter| Head::new(text, line, Some(delimiter), quote, start)).collect();
        let best = heads.iter().map(Head::score).max().unwrap_or(0);
        heads.retain(|head| best > 0 && head.score() == best);
        if heads.len() > 1 {
            // The wrong delimiter leaves numbers and dates stuck to other text.
            let fewest = heads.iter().map(Head::words).min();
            heads.retain(|head| Some(head.words()) == fewest);
        }
        let mut heads = heads.into_iter();
        match heads.next() {
            Some(head) => Head { rival: heads.next().and_then(|rival| rival.dialect.delimiter), ..head },
            None => Head::new(text, line, None, quote, start),
        }
    }

    /// How many values are neither numbers nor dates.
    fn words(&self) -> usize {
        self.table().iter().flat_map(Line::values).filter(|value| !is_typed(value)).count()
    }

    /// The lines from the header on.
    pub fn table(&self) -> &[Line] {
        &self.lines[self.start..]
    }

    /// How well the records fit the header; 0 if this is no table of several columns.
    fn score(&self) -> usize {
        let Some(width) = self.table().first().map(|header| header.fields.len()).filter(|&width| width > 1)
        else {
            return 0;
        };
        let fit = |line: &Line| match line.fields.len() {
            _ if line.stray => 1,
            fields if fields == width => 4,
            1 => 0,
            _ if line.reach <= width => 3,
            _ => 1,
        };
        self.table().iter().map(fit).sum()
    }
}

/// The index of the header, given that titles and notes may come before it.
fn past_titles(lines: &[Line]) -> usize {
    let mut reaches: Vec<usize> = lines.iter().map(|line| line.reach).filter(|&reach| reach > 1).collect();
    reaches.sort_unstable();
    let Some(&usual) = reaches.get(reaches.len() * 2 / 3) else { return 0 };
    let first = |test: &dyn Fn(&Line) -> bool| lines.iter().take(MOST_TITLES).position(test);
    let uncommented =
        first(&|line| !line.raw.starts_with('#')).filter(|&index| index > 0 && lines[index].reach > 1);
    let candidates =
        [uncommented, first(&|line| line.reach >= usual), first(&|line| line.values().count() > 1)];
    candidates.into_iter().flatten().find(|&index| index == 0 || follows_titles(lines, index)).unwrap_or(0)
}

/// Whether a line is a header and all before it can be left out. A wrong yes loses records, so
/// the more the earlier lines look like part of a table, the more it takes.
fn follows_titles(lines: &[Line], index: usize) -> bool {
    let (titles, header, body) = (&lines[..index], &lines[index], &lines[index + 1..]);
    let regular = body.iter().filter(|line| line.fields.len() > 1).count() * 2 >= body.len();
    if !regular || header.is_like_a_record() || header.values().all(is_typed) {
        return false;
    }
    let set_apart = titles[index - 1].span.end < header.span.start;
    let over_values = (0..header.reach).any(|column| {
        let typed = body.iter().take(10).filter(|line| line.is_typed(column)).count();
        !header.fields[column].trim().is_empty() && !header.is_typed(column) && typed * 2 > body.len().min(10)
    });
    let lone_titles = titles.iter().all(|title| title.values().count() == 1);
    // `town` above `Paris, TX` is one column, and `town,` above `Paris,` has a trailing separator.
    let unmistakable =
        header.reach > 2 || body.iter().all(|line| line.reach > 1) || titles[0].fields.len() == 1;
    let alone_on_a_line = lone_titles && !header.spaced && unmistakable && !body.is_empty();
    let short_titles = titles.iter().all(|title| title.values().count() * 2 <= header.reach.max(4));
    // A single line such as `# id,name` may be the header itself.
    let comments = titles.iter().all(|title| title.raw.starts_with("# ") || title.raw.starts_with("##"))
        && titles[index - 1].fields.len() != header.fields.len();
    comments || alone_on_a_line || set_apart && (lone_titles || !header.spaced) || over_values && short_titles
}
