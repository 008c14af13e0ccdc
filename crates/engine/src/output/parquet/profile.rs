//! Picks each column's Parquet type from all of its values.

use crate::diagnostic::{Code, Place, Warning};
use crate::table::{Cell, Column, Kind, Row};
use crate::text::listed;

/// The most digits in a decimal that other readers take.
const DECIMAL_DIGITS: usize = 38;

/// How a column is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Text,
    Json,
    Boolean,
    Integer,
    Double,
    Decimal { digits: usize, scale: usize },
    Date,
    Time { nanos: bool },
    Timestamp { nanos: bool, utc: bool },
}

/// What all the values of a table are like.
#[derive(Clone, Debug, Default)]
pub struct Profile(Vec<Seen>);

#[derive(Clone, Debug, Default)]
struct Seen {
    /// In order of first appearance, with how many values have each.
    kinds: Vec<(Kind, u64)>,
    whole_digits: usize,
    scale: usize,
    exponent: bool,
    past_a_double: bool,
    past_an_i64: bool,
    nanos: bool,
    /// A year that a timestamp in nanoseconds does not reach.
    far_year: bool,
    local: bool,
    zoned: bool,
    offsets: u64,
}

impl Profile {
    /// Takes in some rows.
    pub fn observe<'a>(&mut self, rows: impl Iterator<Item = Row<'a>>) {
        for row in rows {
            for (column, cell) in row.enumerate() {
                if column == self.0.len() {
                    self.0.push(Seen::default());
                }
                if cell.kind != Kind::Empty {
                    self.0[column].observe(cell);
                }
            }
        }
    }

    /// The columns whose values Parquet cannot hold as they are.
    pub fn warnings(&self, columns: &[Column]) -> Vec<Warning> {
        let warning = |(seen, column): (&Seen, &Column)| {
            let (code, message, count) = match seen.storage() {
                Some(_) if seen.offsets > 0 => (
                    Code::ParquetZone,
                    "Parquet keeps no zone offsets, so the times are stored in UTC".to_owned(),
                    seen.offsets,
                ),
                Some(_) => return None,
                None => {
                    let kinds = listed(seen.kinds.iter().map(|(kind, _)| kind.name()));
                    let typed =
                        seen.kinds.iter().filter(|(kind, _)| *kind != Kind::Text).map(|(_, count)| count);
                    (
                        Code::ParquetText,
                        format!("no Parquet type holds all its values ({kinds}), so they are stored as text"),
                        typed.sum(),
                    )
                }
            };
            Some(Warning { count, ..Warning::new(code, message).at(Place::default().column(&column.name)) })
        };
        self.0.iter().zip(columns).filter_map(warning).collect()
    }

    /// How to store a column; one with no values is stored as the type it would have had.
    pub(super) fn storage(&self, index: usize, column: &Column) -> Storage {
        let unseen = Seen { kinds: vec![(column.kind, 0)], ..Seen::default() };
        self.0
            .get(index)
            .filter(|seen| !seen.kinds.is_empty())
            .unwrap_or(&unseen)
            .storage()
            .unwrap_or(Storage::Text)
    }
}

impl Seen {
    #[inline(always)]
    fn observe(&mut self, Cell { kind, text, .. }: Cell) {
        match self.kinds.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, count)) => *count += 1,
            None => self.kinds.push((kind, 1)),
        }
        match kind {
            Kind::Integer | Kind::Number | Kind::Decimal => {
                let ([b'-', digits @ ..] | digits) = text.as_bytes();
                let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
                self.whole_digits = self.whole_digits.max(whole);
                self.scale = self.scale.max(digits.len().saturating_sub(whole + 1));
                self.exponent |= digits[whole..].iter().any(u8::is_ascii_alphabetic);
                if kind == Kind::Integer && whole > 15 {
                    self.past_a_double = true;
                    self.past_an_i64 |= text.parse::<i64>().is_err();
                }
            }
            Kind::Time => self.nanos |= has_nanos(text),
            Kind::Date | Kind::DateTime => {
                let year = text.as_bytes().first_chunk().map_or(0, |year| u32::from_be_bytes(*year));
                self.far_year |=
                    !(u32::from_be_bytes(*b"1678")..u32::from_be_bytes(*b"2262")).contains(&year);
                if text.len() > "2024-01-31T08:30:00".len() {
                    self.observe_fraction_and_zone(&text[11..]);
                } else {
                    self.local = true;
                }
            }
            _ => {}
        }
    }

    fn observe_fraction_and_zone(&mut self, clock: &str) {
        let zone = clock.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ':' | '.'));
        self.nanos |= has_nanos(&clock[..clock.len() - zone.len()]);
        self.local |= zone.is_empty();
        self.zoned |= !zone.is_empty();
        self.offsets += u64::from(!matches!(zone, "" | "Z" | "+00:00"));
    }

    /// The one type that holds every value, if there is one.
    fn storage(&self) -> Option<Storage> {
        let kind = self.kinds.iter().try_fold(Kind::Empty, |wider, &(kind, _)| wider.widen(kind))?;
        let digits = (self.whole_digits + self.scale).max(1);
        Some(match kind {
            _ if self.kinds.iter().any(|&(kind, _)| kind == Kind::Error) => return None,
            Kind::Text | Kind::Empty => Storage::Text,
            Kind::Json => Storage::Json,
            Kind::Boolean => Storage::Boolean,
            Kind::Integer if !self.past_an_i64 => Storage::Integer,
            Kind::Number if !self.past_a_double => Storage::Double,
            _ if kind.is_numeric() && !self.exponent && digits <= DECIMAL_DIGITS => {
                // A round precision lets files of different runs be read as one table.
                Storage::Decimal { digits: if digits <= 18 { 18 } else { DECIMAL_DIGITS }, scale: self.scale }
            }
            Kind::Date => Storage::Date,
            Kind::Time => Storage::Time { nanos: self.nanos },
            Kind::DateTime if !(self.local && self.zoned || self.nanos && self.far_year) => {
                Storage::Timestamp { nanos: self.nanos, utc: self.zoned }
            }
            _ => return None,
        })
    }
}

/// Whether a canonical time has a fraction that microseconds do not hold.
fn has_nanos(clock: &str) -> bool {
    clock.bytes().skip("00:00:00.000000".len()).any(|digit| digit != b'0')
}
