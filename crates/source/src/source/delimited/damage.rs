//! Tells a damaged record from a sound one, by what the file's first records have in common.

use super::dialect::{Dialect, Split};
use super::records::{Record, reach};
use crate::typing::is_typed;

/// What a file's records are usually like.
#[derive(Default)]
pub struct Usual {
    /// How many fields the header has.
    width: usize,
    /// How many a record may have: more than `width` if the records end with delimiters.
    fields: usize,
    /// For each column, whether it holds numbers or dates.
    typed: Vec<bool>,
    /// Whether every record has a number or a date in the last column.
    ends_typed: bool,
}

impl Usual {
    /// `typed` has an entry for each of the header's fields. `records` has, for each of the first
    /// records, how many fields it has and the place of its last value.
    pub fn of(typed: Vec<bool>, records: &[(usize, usize)]) -> Usual {
        let width = typed.len();
        let mut full: Vec<(usize, usize)> =
            records.iter().copied().filter(|&(fields, _)| fields >= width).collect();
        full.sort_unstable();
        Usual {
            width,
            // Four records in five make a habit.
            fields: full.get(full.len() / 5).map_or(width, |&(fields, _)| fields),
            ends_typed: typed.last() == Some(&true) && full.iter().all(|&(_, reach)| reach >= width),
            typed,
        }
    }

    /// Whether a record has a field too many. Even an empty one shows that a delimiter in a value
    /// has pushed the later values to the right, unless the last of them is where it belongs.
    #[inline]
    pub fn is_exceeded_by(&self, record: &Record) -> bool {
        if record.fields.len() <= self.fields {
            return false;
        }
        let reach = reach(record.fields);
        let ends_in_place =
            self.ends_typed && reach == self.width && is_typed(record.fields[reach - 1].raw.trim());
        reach > 1 && !ends_in_place
    }

    /// Whether a record is really one for each of its lines, which two quotes that are part of
    /// their values have joined: `"Heritage bowl` and, further down, `Ruler 12"`. Tabs are so rare
    /// in a value that they show the same of two fields on one line.
    #[inline]
    pub fn is_joined_by_quotes(&self, record: &Record, dialect: &Dialect) -> bool {
        let lacks_tabs = record.fields.len() < self.width && dialect.stop() == b'\t';
        (record.last_line > record.line || lacks_tabs) && self.fits_without_quotes(record, dialect)
    }

    fn fits_without_quotes(&self, record: &Record, dialect: &Dialect) -> bool {
        let Split::Byte(delimiter) = dialect.split else { return false };
        let delimiter = char::from(delimiter);
        let is_whole_record = |line: &str| {
            let fits = |(value, &typed): (&str, &bool)| !typed || value.is_empty() || is_typed(value);
            (self.width..=self.fields).contains(&line.split(delimiter).count())
                && line.split(delimiter).map(str::trim).zip(&self.typed).all(fits)
        };
        let mut lines = record.raw.split(['\n', '\r']).filter(|line| !line.is_empty());
        if !lines.all(is_whole_record) || record.fields.iter().any(|field| field.is_escaped()) {
            return false;
        }
        // With no types to go by, the lines of an address have the right number of commas by chance.
        let delimiters = record.raw.matches(delimiter).count();
        let is_prose = record.raw.contains(&format!("{delimiter} "));
        delimiter == '\t' || self.typed.contains(&true) || (delimiters > 2 && !is_prose)
    }
}
