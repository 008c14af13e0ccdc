//! The one order of values, as bytes that sort the same way.
//!
//! Numbers come first, then dates, times, text, booleans and errors. Text sorts as a dictionary has it:
//! `é` is next to `e`, and `a` equals `A`. Empty cells come last in both directions.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use icu_collator::CollatorBorrowed;
use icu_collator::options::{CollatorOptions, Strength};

use xxhash_rust::xxh3::xxh3_128;

use super::{Cell, Number, Value, temporal};

/// An [`Order`] forgets its texts at either of these.
const MOST_TEXTS: usize = 100_000;
const MOST_KEY_BYTES: usize = 4 << 20;

static DICTIONARY: LazyLock<CollatorBorrowed<'static>> = LazyLock::new(|| {
    let mut options = CollatorOptions::default();
    options.strength = Some(Strength::Secondary);
    CollatorBorrowed::try_new(Default::default(), options).expect("the root order is compiled in")
});

/// The order of two texts, which is that of their sort keys.
pub fn dictionary_order(a: &str, b: &str) -> Ordering {
    DICTIONARY.compare(a, b)
}

/// The first byte of each kind of value.
enum Rank {
    Negative = 1,
    Zero,
    Positive,
    Moment,
    Time,
    Text,
    Boolean,
    Error,
    Empty = 0xFF,
}

/// Makes sort keys. It remembers those of the texts that it has seen, since most columns repeat theirs.
#[derive(Default)]
pub struct Order {
    /// Where each text's key is, under the text's hash.
    texts: HashMap<u128, Range<usize>, foldhash::fast::FixedState>,
    keys: Vec<u8>,
}

impl Order {
    /// Appends a cell's key. No key is the start of another, so those of several cells can be joined.
    #[inline]
    pub fn push(&mut self, cell: Cell, is_descending: bool, out: &mut Vec<u8>) {
        let start = out.len();
        match Value::of(cell) {
            Value::Empty => return out.push(Rank::Empty as u8),
            Value::Text(text) if text.trim().is_empty() => return out.push(Rank::Empty as u8),
            Value::Text(text) | Value::Json(text) => self.push_text(Rank::Text, text.trim(), out),
            Value::Error(text) => self.push_text(Rank::Error, text, out),
            Value::Number(number) => push_number(number, out),
            Value::Boolean(value) => out.extend([Rank::Boolean as u8, u8::from(value)]),
            Value::Date(days) => push_nanos(Rank::Moment, i128::from(days) * i128::from(temporal::DAY), out),
            Value::DateTime(moment) => push_nanos(Rank::Moment, moment.instant(), out),
            Value::Time(nanos) | Value::Duration(nanos) => push_nanos(Rank::Time, nanos.into(), out),
        }
        if is_descending {
            invert(&mut out[start..]);
        }
    }

    fn push_text(&mut self, rank: Rank, text: &str, out: &mut Vec<u8>) {
        if self.texts.len() == MOST_TEXTS || self.keys.len() > MOST_KEY_BYTES {
            self.texts.clear();
            self.keys.clear();
        }
        let key = self.texts.entry(xxh3_128(text.as_bytes())).or_insert_with(|| {
            let start = self.keys.len();
            let Ok(()) = DICTIONARY.write_sort_key_to(text, &mut self.keys);
            start..self.keys.len()
        });
        out.push(rank as u8);
        out.extend_from_slice(&self.keys[key.clone()]);
        // A collation key holds no zero.
        out.push(0);
    }
}

fn invert(bytes: &mut [u8]) {
    for byte in bytes {
        *byte = !*byte;
    }
}

/// Ten bytes hold the nanoseconds of 19 million years either side of 1970.
fn push_nanos(rank: Rank, nanos: i128, out: &mut Vec<u8>) {
    out.push(rank as u8);
    out.extend_from_slice(&(nanos + (1 << 79)).to_be_bytes()[6..]);
}

/// The sign, the place of the first digit, then the digits two to a byte.
fn push_number(number: Number, out: &mut Vec<u8>) {
    let (units, exponent) = number.digits();
    if units == 0 {
        return out.push(Rank::Zero as u8);
    }
    out.push(if units < 0 { Rank::Negative } else { Rank::Positive } as u8);
    let start = out.len();
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(units.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(units.unsigned_abs()),
    };
    out.extend(((exponent + digits.len() as i32 + 0x8000) as u16).to_be_bytes());
    for pair in digits.as_bytes().chunks(2) {
        out.push(1 + (pair[0] - b'0') * 10 + pair.get(1).map_or(0, |digit| digit - b'0'));
    }
    out.push(0);
    if units < 0 {
        invert(&mut out[start..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Kind::{self, *};

    fn key(&(kind, text): &(Kind, &str), is_descending: bool) -> Vec<u8> {
        let mut key = Vec::new();
        Order::default().push(Cell::new(kind, text), is_descending, &mut key);
        key
    }

    #[test]
    fn values_sort_by_what_they_mean() {
        let ascending = [
            (Integer, "-100"),
            (Number, "-1.55"),
            (Number, "-1.5"),
            (Number, "0.00"),
            (Number, "1e-7"),
            (Integer, "9"),
            (Decimal, "9.01"),
            (Integer, "10"),
            (Integer, "12345678901234567890123"),
            (Date, "1969-12-31"),
            (DateTime, "2024-01-31T00:30:00+01:00"),
            (Date, "2024-01-31"),
            (Time, "08:00:00"),
            (Text, "apple"),
            (Text, "Banana"),
            (Text, "e"),
            (Text, "é"),
            (Text, "ea"),
            (Text, "Zürich"),
            (Boolean, "false"),
        ];
        for pair in ascending.windows(2) {
            assert!(key(&pair[0], false) < key(&pair[1], false), "{pair:?}");
            assert!(key(&pair[0], true) > key(&pair[1], true), "{pair:?}");
            assert!(key(&pair[0], true) < key(&(Empty, ""), true));
        }
        assert_eq!(key(&(Text, "a"), false), key(&(Text, "A"), false));
        assert_eq!(key(&(Number, "1.50"), false), key(&(Decimal, "1.5"), false));
    }
}
