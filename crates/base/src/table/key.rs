//! The one rule for when two values are the same key, in joins, lookups, groups, waves, sheets and folders.
//!
//! Numbers and dates are equal by value, and text is trimmed. A key is spelt plainly, so a number or a
//! date also equals the text that spells it so: 42 finds `42` and not `042`.

use xxhash_rust::xxh3::xxh3_128;

use super::{Cell, Kind, Moment, Row, Rows, Value, temporal};

/// Ends each value of a key. No text holds this byte.
const END: u8 = 0xFF;

impl<'a> Cell<'a> {
    /// The value as a key. Its text may replace what is in `scratch`.
    #[inline(always)]
    pub fn key(self, scratch: &'a mut String) -> &'a str {
        match (self.kind, self.text.as_bytes()) {
            (Kind::Integer, [b'0'..=b'9', ..]) | (Kind::Text, [b'!'..=b'~', .., b'!'..=b'~']) => self.text,
            _ => self.respelt_key(scratch),
        }
    }

    fn respelt_key(self, scratch: &'a mut String) -> &'a str {
        if !self.kind.is_numeric() && self.kind != Kind::DateTime {
            return self.text.trim();
        }
        scratch.clear();
        match Value::of(self) {
            Value::DateTime(moment) => push_moment(moment, scratch),
            value => value.write_plain(scratch),
        }
        scratch
    }
}

/// A time with a zone is spelt in UTC, and midnight without one is its date.
fn push_moment(moment: Moment, out: &mut String) {
    if moment.offset.is_none() && moment.nanos == 0 {
        return Value::Date(moment.days).write_plain(out);
    }
    let day = i128::from(temporal::DAY);
    let days = moment.instant().div_euclid(day) as i64;
    let nanos = moment.instant().rem_euclid(day) as i64;
    Value::DateTime(Moment { days, nanos, offset: moment.offset.and(Some(0)) }).write_plain(out);
}

/// Makes the keys of rows from some of their columns.
#[derive(Clone, Debug, Default)]
pub struct Key {
    columns: Vec<usize>,
    ignore_case: bool,
    bytes: Vec<u8>,
    scratch: String,
}

impl Key {
    /// For these columns, in this order.
    pub fn new(columns: Vec<usize>, ignore_case: bool) -> Key {
        Key { columns, ignore_case, ..Key::default() }
    }

    /// Its columns.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// A row's key. Equal keys have equal bytes.
    #[inline]
    pub fn of(&mut self, row: &Row) -> &[u8] {
        self.bytes.clear();
        let mut cells = row.cursor();
        for index in 0..self.columns.len() {
            self.push(cells.cell(self.columns[index]));
        }
        &self.bytes
    }

    /// The 128-bit hash of a row's key, which tells keys apart as surely as their bytes do.
    #[inline(always)]
    pub fn hash(&mut self, row: &Row) -> u128 {
        match self.columns[..] {
            [only] if !self.ignore_case => xxh3_128(row.cell(only).key(&mut self.scratch).as_bytes()),
            _ => {
                let key = self.of(row);
                xxh3_128(key.strip_suffix(&[END]).unwrap_or(key))
            }
        }
    }

    /// The hash of each row's key.
    pub fn hashes(&mut self, rows: &Rows) -> Vec<u128> {
        rows.iter().map(|row| self.hash(&row)).collect()
    }

    /// Whether any value of a row's key is empty, so that it matches nothing.
    #[inline]
    pub fn has_empty(&mut self, row: &Row) -> bool {
        let mut cells = row.cursor();
        self.columns.iter().any(|&column| cells.cell(column).key(&mut self.scratch).is_empty())
    }

    #[inline(always)]
    fn push(&mut self, cell: Cell) {
        let text = cell.key(&mut self.scratch);
        if self.ignore_case {
            self.bytes.extend_from_slice(text.to_lowercase().as_bytes());
        } else {
            self.bytes.extend_from_slice(text.as_bytes());
        }
        self.bytes.push(END);
    }

    /// As [`Key::to_match`], for a key of one value.
    pub fn to_match_cell(&mut self, cell: Cell) -> Option<&[u8]> {
        self.bytes.clear();
        self.push(cell);
        (self.bytes != [END]).then_some(&self.bytes)
    }

    /// A row's key for finding a partner; `None` if any of its values is empty, which matches nothing.
    #[inline]
    pub fn to_match(&mut self, row: &Row) -> Option<&[u8]> {
        if self.has_empty(row) { None } else { Some(self.of(row)) }
    }

    /// A row's key as its source spelt it, for a message.
    pub fn spelt(&self, row: &Row) -> String {
        let values: Vec<&str> = self.columns.iter().map(|&column| row.cell(column).source_text()).collect();
        values.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_have_one_key() {
        use Kind::*;
        for (kind, text, key) in [
            (Number, "1.50", "1.5"),
            (Number, "1e3", "1000"),
            (Decimal, "42.000", "42"),
            (Integer, "-0", "0"),
            (Text, " 042 ", "042"),
            (DateTime, "2024-01-31T00:00:00", "2024-01-31"),
            (DateTime, "2024-01-31T00:30:00+01:00", "2024-01-30T23:30:00Z"),
        ] {
            assert_eq!(Cell::new(kind, text).key(&mut String::new()), key);
        }
    }

    #[test]
    fn the_values_of_a_key_stay_apart() {
        let mut rows = Rows::default();
        for pair in [["ab", "c"], ["a", "bc"], ["A", "bc"], ["abc", " "]] {
            rows.push_row(pair.map(|text| Cell::new(Kind::Text, text)));
        }
        let mut key = Key::new(vec![1, 0], true);
        let keys: Vec<_> = rows.iter().map(|row| key.to_match(&row).map(<[u8]>::to_vec)).collect();
        assert_ne!(keys[0], keys[1]);
        assert_eq!(keys[1], keys[2]);
        assert_eq!(keys[3], None);
    }
}
