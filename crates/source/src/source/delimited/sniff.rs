//! Finds a text's dialect: each likely one is tried on the first lines, and the most regular table wins.

use super::dialect::{Dialect, Split, parse_mark, parse_widths};
use super::fixed::Columns;
use super::records::{Records, reach};
use crate::diagnostic::Result;
use crate::job::{Reading, SourceFormat};
use crate::source::finder::{is_comment, is_rule};
use crate::typing::is_typed;

/// In order of preference where they do equally well: a comma is the likeliest to be in a value.
pub const DELIMITERS: [&str; 4] = ["\t", ";", "|", ","];
/// These are taken only if they make a flawless table of a text that has no other.
const RARE_DELIMITERS: [&str; 7] = ["│", "\u{1}", "\u{1F}", "^", "~", "¦", "::"];
/// These are common in values, so that table must also have names over figures.
const UNLIKELY_DELIMITERS: [&str; 3] = ["#", ":", "*"];

/// What the job says of the dialect.
pub struct Given {
    pub split: Option<Split>,
    quote: Option<Option<u8>>,
    escape: Option<Option<u8>>,
    is_fixed: bool,
    /// Whether the first line need not be part of the table.
    seeks_header: bool,
}

impl Given {
    pub fn by(link: &Reading, format: SourceFormat) -> Result<Given> {
        let split = match &link.delimiter {
            _ if !link.widths.is_empty() => {
                Some(Split::Fixed(Columns::of_widths(&parse_widths(&link.widths)?)))
            }
            Some(delimiter) => Some(Split::parse(delimiter)?),
            None => (format == SourceFormat::Tsv).then_some(Split::Byte(b'\t')),
        };
        let mark = |key, text: &Option<String>| text.as_deref().map(|text| parse_mark(key, text)).transpose();
        let quote = mark("quote", &link.quote)?;
        // A quote that escapes itself is what every dialect has.
        let escape = mark("escape", &link.escape)?
            .map(|escape| escape.filter(|&escape| Some(escape) != quote.unwrap_or(Some(b'"'))));
        let is_fixed = link.format == Some(SourceFormat::Fixed);
        Ok(Given { split, quote, escape, is_fixed, seeks_header: link.header_has.is_some() })
    }
}

/// What the first lines show.
#[derive(Default)]
pub struct Sniffed {
    pub dialect: Dialect,
    /// Another delimiter that does just as well.
    pub rival: Option<String>,
    /// The line of a header that has no name for the first column, nor a delimiter in its place.
    pub short_header: Option<u64>,
    /// Whether a quoted field runs past these lines, so that more of them may tell otherwise.
    pub is_cut_short: bool,
}

/// A record that is neither blank nor a comment nor a rule.
struct Line<'a> {
    number: u64,
    /// How many lines it has.
    height: u64,
    raw: &'a str,
    fields: usize,
    reach: usize,
    is_stray: bool,
    has_quotes: bool,
    is_all_quoted: bool,
}

/// The first lines, as one dialect splits them.
struct Trial<'a> {
    dialect: Dialect,
    lines: Vec<Line<'a>>,
    /// How many fields most of them have.
    width: usize,
    /// The stretch of lines that is most like a table, and how much so.
    table: std::ops::Range<usize>,
    score: i64,
    /// The line of a quote that is not closed.
    unclosed: Option<u64>,
}

pub fn sniff(text: &str, first_line: u64, given: &Given) -> Sniffed {
    let fixed = |columns| Sniffed {
        dialect: Dialect { split: Split::Fixed(columns), ..Dialect::default() },
        ..Sniffed::default()
    };
    let best_with = |split: Split| Trial::with_best_quoting(text, first_line, split, given);
    match &given.split {
        Some(Split::Fixed(columns)) => return fixed(columns.clone()),
        Some(split) => return best_with(split.clone()).into_sniffed(text),
        None if given.is_fixed => return Columns::detect(text, true).map(fixed).unwrap_or_default(),
        None => {}
    }
    let present = DELIMITERS.into_iter().filter(|delimiter| text.contains(delimiter));
    let mut trials: Vec<Trial> =
        present.map(|delimiter| best_with(whole_delimiter(text, delimiter))).collect();
    let is_cut_short = trials.iter().any(|trial| trial.unclosed.is_some_and(|line| line < first_line + 100));
    trials.retain(|trial| trial.is_table(given));
    let (best, rival) = best_of(trials);
    if best.as_ref().is_none_or(|best| !best.covers_most()) {
        let mut rare = RARE_DELIMITERS.into_iter().filter(|delimiter| text.contains(delimiter));
        if let Some(trial) =
            rare.find_map(|delimiter| Some(best_with(Split::by(delimiter))).filter(Trial::is_flawless))
        {
            return trial.into_sniffed(text);
        }
        if let Some(columns) = Columns::detect(text, false) {
            return fixed(columns);
        }
        let unlikely = UNLIKELY_DELIMITERS.into_iter().filter(|delimiter| text.contains(delimiter));
        if let Some(trial) =
            unlikely.map(|delimiter| best_with(Split::by(delimiter))).find(Trial::has_names_over_figures)
        {
            return trial.into_sniffed(text);
        }
    }
    let by_spaces = || Some(best_with(Split::Spaces)).filter(Trial::is_words_over_figures);
    let best = best.or_else(by_spaces).unwrap_or_else(|| best_with(Split::None));
    Sniffed { rival, is_cut_short, ..best.into_sniffed(text) }
}

/// The delimiter with the marks that are around it wherever it stands: `~|~`, `||`.
fn whole_delimiter(text: &str, delimiter: &str) -> Split {
    let is_mark = |c: char| "~^|#@*!".contains(c);
    let Some(at) = text.find(delimiter) else { return Split::by(delimiter) };
    let start = text[..at].trim_end_matches(is_mark).len();
    let whole = &text[start..text.len() - text[at + 1..].trim_start_matches(is_mark).len()];
    let is_whole = (2..=5).contains(&whole.len())
        && whole.chars().eq(whole.chars().rev())
        && text.matches(whole).count() > 1
        && !text.replace(whole, "").contains(delimiter);
    Split::by(if is_whole { whole } else { delimiter })
}

/// The best trial, and the delimiter of one that is just as good.
fn best_of(mut trials: Vec<Trial>) -> (Option<Trial>, Option<String>) {
    let best = trials.iter().map(|trial| trial.score).max();
    trials.retain(|trial| Some(trial.score) == best);
    // One comma in every line is chance; six bars are not.
    let widest = trials.iter().map(|trial| trial.width).max().unwrap_or(0);
    trials.retain(|trial| trial.width * 3 > widest);
    if trials.len() > 1 {
        // The wrong delimiter leaves numbers and dates stuck to other text.
        let merit = |trial: &Trial| (trial.percent_typed(trial.table.clone()), trial.width);
        let best = trials.iter().map(merit).max();
        trials.retain(|trial| Some(merit(trial)) == best);
    }
    let mut trials = trials.into_iter();
    (trials.next(), trials.next().and_then(|rival| rival.dialect.split.delimiter()))
}

impl<'a> Trial<'a> {
    /// Double quotes as RFC 4180 has them, unless the text shows that it has another way.
    fn with_best_quoting(text: &'a str, first_line: u64, split: Split, given: &Given) -> Self {
        let usual = Dialect {
            split,
            quote: given.quote.unwrap_or(Some(b'"')),
            escape: given.escape.flatten(),
            ..Dialect::default()
        };
        let mut best = Trial::new(text, first_line, usual.clone());
        let is_sound =
            |trial: &Trial| trial.unclosed.is_none() && trial.lines.iter().all(|line| !line.is_stray);
        if given.quote.is_none() && best.lines.iter().all(|line| !line.has_quotes) && text.contains('\'') {
            let with = |escape| {
                Trial::new(text, first_line, Dialect { quote: Some(b'\''), escape, ..usual.clone() })
            };
            let escapes = [usual.escape, given.escape.unwrap_or(Some(b'\\'))];
            if let Some(single) =
                escapes.into_iter().take(1 + usize::from(text.contains("\\'"))).map(with).find(is_sound)
            {
                let with_quotes = single.lines.iter().filter(|line| line.has_quotes).count();
                // Over figures, only the names have quotes.
                let has_quoted_names =
                    single.lines.first().is_some_and(|line| line.fields > 1 && line.is_all_quoted);
                let is_usual = has_quoted_names || with_quotes * 2 >= single.lines.len().max(1);
                if single.score > best.score && single.is_flawless() || single.score == best.score && is_usual
                {
                    best = single;
                }
            }
        }
        if given.escape.is_none() && text.contains('\\') {
            let escaped =
                Trial::new(text, first_line, Dialect { escape: Some(b'\\'), ..best.dialect.clone() });
            if is_sound(&escaped)
                && (escaped.score > best.score || escaped.score == best.score && !is_sound(&best))
            {
                best = escaped;
            }
        }
        // Tabs and bars are so rare in values that their writers often quote nothing.
        if given.quote.is_none() && best.unclosed.is_some() && matches!(usual.stop(), b'\t' | b'|') {
            let bare = Trial::new(text, first_line, Dialect { quote: None, ..usual });
            if bare.is_flawless() && best.lines.iter().all(|line| !line.has_quotes) {
                best = bare;
            }
        }
        best
    }

    fn new(text: &'a str, first_line: u64, dialect: Dialect) -> Self {
        let (mut lines, mut unclosed) = (Vec::new(), None);
        let mut records = Records::new(text, first_line, &dialect);
        loop {
            let strays = records.strays;
            let record = match records.read() {
                Ok(Some(record)) => record,
                Ok(None) => break,
                Err(error) => {
                    unclosed = Some(error.line);
                    break;
                }
            };
            let raw = &text[record.offset..][..record.raw.len()];
            let line = Line {
                number: record.line,
                height: record.last_line + 1 - record.line,
                raw,
                fields: record.fields.len(),
                reach: reach(record.fields),
                is_stray: false,
                has_quotes: record.fields.iter().any(|field| field.is_quoted()),
                is_all_quoted: record.fields.iter().all(|field| field.is_quoted()),
            };
            if line.reach > 0 && !is_rule(raw) {
                lines.push(Line { is_stray: records.strays > strays, ..line });
            }
        }
        if lines.iter().any(|line| !is_comment(line.raw)) {
            let width = usual_width(lines.iter().filter(|line| !is_comment(line.raw)));
            lines.retain(|line| !is_comment(line.raw) || line.fields == width);
        }
        let mut trial =
            Trial { dialect, width: usual_width(lines.iter()), lines, table: 0..0, score: 0, unclosed };
        trial.find_table();
        trial
    }

    /// Each line adds to the score of its stretch by how well it fits, and a lone field takes away.
    fn find_table(&mut self) {
        let (mut start, mut score) = (0, 0);
        for (index, line) in self.lines.iter().enumerate() {
            let fit = match line.fields {
                1 => -5,
                _ if line.is_stray => 1,
                fields if fields == self.width => 4,
                _ if line.reach <= self.width => 3,
                _ => 2,
            };
            score += fit * line.height as i64;
            if score <= 0 {
                (start, score) = (index + 1, 0);
            } else if score > self.score {
                (self.table, self.score) = (start..index + 1, score);
            }
        }
    }

    fn table(&self) -> &[Line<'a>] {
        &self.lines[self.table.clone()]
    }

    fn values(&self, line: &Line) -> Vec<String> {
        let mut records = Records::new(line.raw, 1, &self.dialect);
        let Ok(Some(record)) = records.read() else { return Vec::new() };
        record.fields.iter().map(|field| field.raw.trim().to_owned()).collect()
    }

    /// How many in a hundred of some lines' values are numbers or dates.
    fn percent_typed(&self, lines: std::ops::Range<usize>) -> usize {
        let mut values: Vec<String> =
            self.lines[lines].iter().take(20).flat_map(|line| self.values(line)).collect();
        values.retain(|value| !value.is_empty());
        values.iter().filter(|value| is_typed(value)).count() * 100 / values.len().max(1)
    }

    /// Whether a line has a space after every delimiter.
    fn is_spaced(&self, line: &Line) -> bool {
        self.followed_by(line, b' ') > 0 && !self.is_tight(line)
    }

    /// Whether a value without quotes comes straight after a delimiter.
    fn is_tight(&self, line: &Line) -> bool {
        let values = self.values(line).iter().skip(1).filter(|value| !value.is_empty()).count();
        self.followed_by(line, b' ') + self.followed_by(line, self.dialect.quote.unwrap_or(b'"')) < values
    }

    fn followed_by(&self, line: &Line, byte: u8) -> usize {
        let Some(delimiter) = self.dialect.split.delimiter() else { return 0 };
        line.raw.matches(&format!("{delimiter}{}", char::from(byte))).count()
    }

    fn covers_most(&self) -> bool {
        let regular = self.lines.iter().filter(|line| line.fields > 1).count();
        regular * 2 > self.lines.len()
            && (self.table.start == 0 || !self.lines[self.table.start - 1].raw.trim().contains("  "))
    }

    fn is_flawless(&self) -> bool {
        let table = self.table();
        table.len() > 1
            && self.table.start <= 1
            && self.table.end + 1 >= self.lines.len()
            && table.iter().all(|line| line.fields == self.width)
            && (self.table.start == 0 || self.dialect.stop() > 0x7F)
    }

    fn has_names_over_figures(&self) -> bool {
        self.is_flawless()
            && self.width > 2
            && self.values(&self.lines[0]).iter().all(|name| name.starts_with(char::is_alphabetic))
            && self.values(&self.lines[0]).iter().any(|name| name.len() > 2)
            && self.percent_typed(1..self.lines.len()) > 0
    }

    /// Whether spaces make columns: every line has as many, and they set figures apart.
    fn is_words_over_figures(&self) -> bool {
        if self.lines.iter().all(|line| line.has_quotes) && self.short_header().is_some() {
            return true;
        }
        let is_one_value = |line: &Line| is_typed(line.raw.trim());
        let is_counted = self.table.start == 1 && is_one_value(&self.lines[0]);
        let is_regular = self.table().len() > 1 && self.table().iter().all(|line| line.fields == self.width);
        let is_whole = self.table.end == self.lines.len() && (self.table.start == 0 || is_counted);
        is_regular && is_whole && !self.table().iter().any(is_one_value) && {
            let typed = self.percent_typed(self.table.start + 1..self.table.end);
            typed > 50 || typed > 0 && self.width > 2 || self.table().iter().all(|line| line.has_quotes)
        }
    }

    /// Whether the text is a table of several columns, and not one whose values hold the delimiter.
    fn is_table(&self, given: &Given) -> bool {
        let Some(first) = self.table().first() else { return false };
        if self.lines[0].fields > 1 || given.seeks_header || self.short_header().is_some() {
            return true;
        }
        let table = self.table();
        // No single value has a delimiter between quoted parts.
        if table.iter().filter(|line| line.fields > 1 && line.has_quotes && !line.is_stray).count() > 2 {
            return true;
        }
        let regular = table.iter().filter(|line| line.fields == self.width).count();
        let is_apart = self.lines[..=self.table.start]
            .windows(2)
            .any(|pair| pair[0].number + pair[0].height < pair[1].number);
        let typed = |line: usize| self.percent_typed(line..line + 1);
        let heads_figures = table.len() > 1
            && typed(self.table.start) < self.percent_typed(self.table.start + 1..self.table.end);
        let is_most = table.len() * 2 >= self.lines.len() - self.table.start;
        if heads_figures
            && table.len() > 2
            && (is_apart || typed(self.table.start) == 0 && is_most)
            && !is_typed(first.raw.trim())
        {
            return true;
        }
        if regular * 3 < table.len() * 2 || !is_most || table.len() == 1 && self.width == 2 {
            return false;
        }
        // A line with one number may count the records under it.
        if self.table.start == 1 && self.lines[0].raw.trim().parse::<f64>().is_ok() {
            return self.table.end == self.lines.len();
        }
        if table.iter().all(|line| is_typed(line.raw.trim())) {
            return false;
        }
        let has_names = typed(self.table.start) == 0;
        let is_unmistakable = has_names || self.width > 2 || typed(self.table.start) == 100;
        is_apart
            || self.dialect.stop() == b'\t'
            || has_names && heads_figures
            || is_unmistakable && !self.is_spaced(first)
            || self.dialect.stop() == b'|' && has_names
    }

    /// The first line, if it is one name short of every other, and those start with the names of
    /// their rows, as R writes them. Without quotes, commas may as well be decimal ones.
    fn short_header(&self) -> Option<u64> {
        let (header, records) = self.lines.split_first()?;
        let is_short = !records.is_empty()
            && header.reach == header.fields
            && records.iter().all(|line| line.fields == header.fields + 1)
            && records.iter().filter(|line| line.reach == line.fields).count() * 2 > records.len();
        if !is_short || self.percent_typed(0..1) == 100 && !header.has_quotes {
            return None;
        }
        let values: Vec<Vec<String>> = records.iter().map(|line| self.values(line)).collect();
        let names: std::collections::HashSet<&String> = values.iter().map(|values| &values[0]).collect();
        let starts_quoted = |line: &Line| line.raw.as_bytes().first().copied() == self.dialect.quote;
        let has_points =
            values.iter().flat_map(|values| &values[1..]).any(|value| value.contains('.') && is_typed(value));
        let are_figures = values.iter().all(|values| values[1..].iter().all(|value| is_typed(value)));
        let is_plain = match self.dialect.stop() {
            b',' => has_points || are_figures && header.fields > 2,
            _ => self.percent_typed(1..self.lines.len()) > 0,
        };
        let is_sure = self.lines.iter().all(starts_quoted)
            || header.fields > 1 && is_plain && !self.is_spaced(&records[0]);
        (names.len() == records.len() && is_sure).then_some(header.number)
    }

    fn into_sniffed(self, text: &str) -> Sniffed {
        let table = self.table();
        let is_bar = matches!(self.dialect.split.delimiter().as_deref(), Some("|" | "│"));
        let is_enclosed = |line: &Line| {
            self.dialect.delimiter_at(line.raw.trim_start().as_bytes()) > 0 && line.reach < line.fields
        };
        let bordered = is_bar && !table.is_empty() && table.iter().all(is_enclosed);
        let is_drawn = bordered || is_bar && text.lines().any(is_rule);
        let is_spaced =
            table.iter().find(|line| line.fields == self.width).is_some_and(|line| self.is_spaced(line))
                && !table.iter().any(|line| self.is_tight(line));
        let short_header = self.short_header();
        let dialect = Dialect { padded: is_drawn || is_spaced, bordered, ..self.dialect };
        Sniffed { dialect, short_header, ..Sniffed::default() }
    }
}

/// The number of fields, other than one, that covers the most lines.
fn usual_width<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> usize {
    let mut heights: indexmap::IndexMap<usize, u64> = indexmap::IndexMap::new();
    for line in lines.filter(|line| line.fields > 1) {
        *heights.entry(line.fields).or_default() += line.height;
    }
    heights.into_iter().rev().max_by_key(|&(_, height)| height).map_or(1, |(fields, _)| fields)
}
