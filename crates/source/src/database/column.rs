//! A table's column, and which values it holds unchanged.
//!
//! Databases round, cut and convert in silence, each in its own way. So every value is held against
//! its column here, before it is sent.

use std::fmt::Write;

use jiff::tz::{AmbiguousOffset, TimeZone};

use super::from_hex;
use super::number::{Digits, normalized};
use crate::table::{Cell, Kind, temporal};
use crate::typing::{read_iso, read_time};

/// A column of a table.
#[derive(Clone, Debug, Default)]
pub struct TableColumn {
    /// Its name.
    pub name: String,
    /// Its type, as the database spells it.
    pub type_name: String,
    /// What that type holds.
    pub sql_type: SqlType,
    /// It cannot be null.
    pub is_required: bool,
    /// The database fills it when an insert leaves it out.
    pub has_default: bool,
    /// The database computes it, and it cannot be given a value.
    pub is_generated: bool,
    /// Its text is compared without regard to letter case.
    pub ignores_case: bool,
}

/// The values that a type holds.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the fields are told with their variants")]
pub enum SqlType {
    /// True or false.
    Boolean,
    /// Whole numbers from `min` to `max`.
    Integer { min: i128, max: i128 },
    /// `precision` digits, of which `scale` follow the point.
    Decimal { precision: i64, scale: i64 },
    /// A float of 32 or 64 bits. MySQL may also round it to a precision and a scale.
    Float { is_single: bool, rounded_to: Option<(i64, i64)> },
    /// SQLite's `numeric`: an integer or a float, value by value.
    IntegerOrFloat,
    /// Text.
    Text(TextLimits),
    /// One of these words.
    Choice(Vec<String>),
    /// A date.
    Date,
    /// A date and a time, in steps of so many nanoseconds.
    DateTime { step: i64, zones: Zones },
    /// A time of day, likewise.
    Time { step: i64 },
    /// A length of time or a time of day, likewise, of at most so many hours.
    Duration { step: i64, most_hours: i64 },
    /// JSON.
    Json,
    /// A UUID.
    Uuid,
    /// From `least` to `most` bytes.
    Binary { least: usize, most: usize },
    /// A SQLite column that takes every kind of value. Some turn text into a number where they can.
    Any { converts_text: bool },
    /// A type whose text the server reads, and refuses if it cannot.
    #[default]
    Other,
}

/// What a type does with a datetime's offset.
#[derive(Clone, Debug, PartialEq)]
pub enum Zones {
    /// It would drop it.
    Dropped,
    /// It keeps the instant, and takes a datetime without an offset to be in the session's zone.
    Converted(Option<TimeZone>),
    /// It keeps the text.
    Kept,
}

/// What a text type holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextLimits {
    pub most_characters: Option<usize>,
    pub most_bytes: Option<usize>,
    /// `char(n)` forgets spaces at the end.
    pub drops_spaces: bool,
    pub characters: Characters,
}

/// The characters that a text type has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Characters {
    #[default]
    All,
    AllButNul,
    /// MySQL's `utf8mb3`, which has no emoji.
    BasicPlane,
    /// MySQL's `latin1`.
    Windows1252,
    Ascii,
}

/// A value's kind and text as a driver sends it, or what the column would do to it.
type Fitted<'a> = Result<(Kind, &'a str), &'static str>;

const REFUSE: &str = "refuse";
const ROUND: &str = "round";
const CUT: &str = "cut";
const CHANGE: &str = "change";

impl SqlType {
    /// A signed or unsigned integer of so many bits.
    pub(super) fn integer(bits: u32, is_signed: bool) -> SqlType {
        let min = if is_signed { -(1 << (bits - 1)) } else { 0 };
        SqlType::Integer { min, max: min + (1 << bits) - 1 }
    }

    /// The nanoseconds between two times that have so many decimals.
    pub(super) fn step(decimals: i64) -> i64 {
        10_i64.pow(9 - decimals.clamp(0, 9) as u32)
    }

    /// Whether a new table may give this type to a column that has this value.
    #[inline]
    pub fn suits(&self, cell: Cell) -> bool {
        match (self, cell.kind) {
            (SqlType::DateTime { zones: Zones::Converted(_), .. }, kind) => {
                kind == Kind::DateTime
                    && temporal::datetime(cell.text).is_some_and(|(.., zone)| !zone.is_empty())
            }
            (_, kind) => self.suits_kind(kind),
        }
    }

    /// Whether a new table may give this type to a column of this kind.
    #[inline]
    pub fn suits_kind(&self, kind: Kind) -> bool {
        match self {
            SqlType::Boolean => kind == Kind::Boolean,
            SqlType::Integer { .. } => kind == Kind::Integer,
            SqlType::Float { .. } => matches!(kind, Kind::Integer | Kind::Number),
            SqlType::Decimal { .. } | SqlType::IntegerOrFloat => kind.is_numeric(),
            SqlType::Date => kind == Kind::Date,
            SqlType::DateTime { .. } => matches!(kind, Kind::Date | Kind::DateTime),
            SqlType::Time { .. } => kind == Kind::Time,
            SqlType::Duration { .. } => matches!(kind, Kind::Time | Kind::Duration),
            SqlType::Json => kind == Kind::Json,
            _ => false,
        }
    }
}

impl TableColumn {
    /// The value as a driver sends it: null, an `Integer`, a `Number` for a float, a `Decimal`, or `Text`.
    /// The error is the verb for what the column would do to it.
    #[inline]
    pub fn fit<'a>(&self, cell: Cell<'a>, scratch: &'a mut String) -> Fitted<'a> {
        if cell.kind == Kind::Empty {
            return if self.is_required { Err(REFUSE) } else { Ok((Kind::Empty, "")) };
        }
        scratch.clear();
        match &self.sql_type {
            SqlType::Boolean => boolean(cell),
            SqlType::Integer { min, max } => integer(cell, *min, *max, scratch),
            SqlType::Decimal { precision, scale } => decimal(cell, *precision, *scale),
            SqlType::Float { is_single, rounded_to } => {
                if let Some((precision, scale)) = *rounded_to {
                    decimal(cell, precision, scale)?;
                }
                float(cell, *is_single)
            }
            SqlType::IntegerOrFloat => integer_or_float(cell, scratch),
            SqlType::Text(limits) => limits.check(as_text(cell)),
            SqlType::Choice(words) => text_if(words.iter().any(|word| word == as_text(cell)), as_text(cell)),
            SqlType::Date => match datetime(cell, scratch)? {
                (date, "00:00:00", "") => text_if(!date.starts_with("0000"), date),
                _ => Err(CUT),
            },
            SqlType::DateTime { step, zones } => timestamp(cell, *step, zones, scratch),
            SqlType::Time { step } => clock(cell, *step, None, scratch),
            SqlType::Duration { step, most_hours } => clock(cell, *step, Some(*most_hours), scratch),
            SqlType::Json => json(cell, scratch),
            SqlType::Uuid => {
                let digits = cell.text.bytes().filter(|&byte| byte != b'-');
                text_if(
                    digits.clone().count() == 32 && digits.clone().all(|it| it.is_ascii_hexdigit()),
                    cell.text,
                )
            }
            SqlType::Binary { least, most } => {
                let bytes = from_hex(cell.text).ok_or(REFUSE)?;
                if (*least..=*most).contains(&bytes.len()) {
                    Ok((Kind::Text, cell.text))
                } else {
                    Err(CHANGE)
                }
            }
            SqlType::Any { converts_text } => any(cell, *converts_text, scratch),
            SqlType::Other => text_if(!cell.text.contains('\0'), cell.text),
        }
    }

    /// Text that is the same for values that the database takes as equal. `None` if it does not fit.
    pub fn key(&self, mut cell: Cell) -> Option<String> {
        if self.ignores_case || matches!(&self.sql_type, SqlType::Text(limits) if limits.drops_spaces) {
            cell.text = cell.text.trim_end_matches(' ');
        }
        let mut scratch = String::new();
        let (kind, text) = self.fit(cell, &mut scratch).ok()?;
        Some(match &self.sql_type {
            _ if kind.is_numeric() => normalized(text)?,
            SqlType::Uuid => text.replace('-', "").to_lowercase(),
            SqlType::DateTime { zones: Zones::Converted(Some(zone)), .. } => {
                let local = || zone.to_timestamp(text.parse().ok()?).ok();
                text.parse::<jiff::Timestamp>().ok().or_else(local)?.to_string()
            }
            _ if self.ignores_case => text.to_lowercase(),
            _ => text.to_owned(),
        })
    }
}

fn text_if(is_held: bool, text: &str) -> Fitted<'_> {
    if is_held { Ok((Kind::Text, text)) } else { Err(REFUSE) }
}

/// A number goes into text as its source spelt it, and a date as ISO 8601, which sorts.
#[inline]
fn as_text<'a>(cell: Cell<'a>) -> &'a str {
    if matches!(cell.kind, Kind::Date | Kind::DateTime | Kind::Time) { cell.text } else { cell.source_text() }
}

impl TextLimits {
    #[inline]
    fn check<'a>(&self, text: &'a str) -> Fitted<'a> {
        let is_too_long = self.most_bytes.is_some_and(|most| text.len() > most)
            || self.most_characters.is_some_and(|most| text.len() > most && text.chars().count() > most);
        if is_too_long || self.drops_spaces && text.ends_with(' ') {
            return Err(CUT);
        }
        let has_characters = match self.characters {
            Characters::All => true,
            Characters::AllButNul => memchr::memchr(0, text.as_bytes()).is_none(),
            Characters::BasicPlane => text.chars().all(|c| c.len_utf8() < 4),
            Characters::Windows1252 => !encoding_rs::WINDOWS_1252.encode(text).2,
            Characters::Ascii => text.is_ascii(),
        };
        text_if(has_characters, text)
    }
}

fn boolean(cell: Cell) -> Fitted<'static> {
    match cell.text {
        "true" | "1" => Ok((Kind::Integer, "1")),
        "false" | "0" => Ok((Kind::Integer, "0")),
        _ => Err(REFUSE),
    }
}

#[inline]
fn integer<'a>(cell: Cell<'a>, min: i128, max: i128, scratch: &'a mut String) -> Fitted<'a> {
    if cell.kind == Kind::Integer
        && let Ok(number) = cell.text.parse::<i64>()
    {
        return if (min..=max).contains(&number.into()) {
            Ok((Kind::Integer, cell.text))
        } else {
            Err(REFUSE)
        };
    }
    if cell.kind == Kind::Boolean && min <= 0 {
        return boolean(cell);
    }
    let digits = Digits::of(cell.text).ok_or(REFUSE)?;
    if digits.has_fraction() {
        return Err(ROUND);
    }
    let number = digits.to_integer().filter(|number| (min..=max).contains(number)).ok_or(REFUSE)?;
    scratch.push_str(itoa::Buffer::new().format(number));
    Ok((Kind::Integer, scratch))
}

#[inline]
fn decimal<'a>(cell: Cell<'a>, precision: i64, scale: i64) -> Fitted<'a> {
    let digits = Digits::of(cell.text).ok_or(REFUSE)?;
    if digits.fits(precision, scale) {
        Ok((Kind::Decimal, cell.text))
    } else if digits.fits(i64::from(i32::MAX), scale) {
        Err(REFUSE)
    } else {
        Err(ROUND)
    }
}

#[inline]
fn float<'a>(cell: Cell<'a>, is_single: bool) -> Fitted<'a> {
    let is_double_already = cell.kind == Kind::Number && !is_single;
    if is_double_already || Digits::of(cell.text).ok_or(REFUSE)?.survives_as_float(cell.text, is_single) {
        return Ok((Kind::Number, cell.text));
    }
    Err(ROUND)
}

fn integer_or_float<'a>(cell: Cell<'a>, scratch: &'a mut String) -> Fitted<'a> {
    integer(cell, i64::MIN.into(), i64::MAX.into(), scratch).or_else(|_| float(cell, false))
}

fn any<'a>(cell: Cell<'a>, converts_text: bool, scratch: &'a mut String) -> Fitted<'a> {
    let number = match cell.kind {
        Kind::Number => float(cell, false),
        Kind::Integer | Kind::Decimal | Kind::Boolean => integer_or_float(cell, scratch),
        _ => Err(REFUSE),
    };
    let looks_numeric = || cell.text.trim().parse::<f64>().is_ok() && cell.text.contains(char::is_numeric);
    number
        .or_else(|_| if converts_text && looks_numeric() { Err(CHANGE) } else { Ok((Kind::Text, cell.text)) })
}

/// The date, the time and the offset of a date, a datetime, or ISO text for one.
#[inline]
fn datetime<'a>(
    cell: Cell<'a>,
    scratch: &'a mut String,
) -> Result<(&'a str, &'a str, &'a str), &'static str> {
    let text = match cell.kind {
        Kind::Date | Kind::DateTime => cell.text,
        Kind::Text if read_iso(cell.text, scratch).is_some() => scratch.as_str(),
        _ => return Err(REFUSE),
    };
    let Some((_, _, zone)) = temporal::datetime(text) else { return Ok((text, "00:00:00", "")) };
    Ok((&text[..10], &text[11..text.len() - zone.len()], zone))
}

fn timestamp<'a>(cell: Cell, step: i64, zones: &Zones, scratch: &'a mut String) -> Fitted<'a> {
    let mut parsed = String::new();
    let (date, time, zone) = datetime(cell, &mut parsed)?;
    if temporal::clock(time).ok_or(REFUSE)?.0 % step != 0 {
        return Err(ROUND);
    }
    scratch.extend([date, " ", time, zone]);
    match zones {
        Zones::Dropped if !zone.is_empty() => Err("drop the offset of"),
        // The hour that clocks skip in spring would be moved.
        Zones::Converted(Some(session)) if zone.is_empty() => {
            let local = scratch.parse::<jiff::civil::DateTime>().map_err(|_| REFUSE)?;
            match session.to_ambiguous_timestamp(local).offset() {
                AmbiguousOffset::Gap { .. } => Err(CHANGE),
                _ => text_if(!date.starts_with("0000"), scratch),
            }
        }
        _ => text_if(!date.starts_with("0000"), scratch),
    }
}

/// A time of day or, given `most_hours`, also a duration. Both are sent as `-36:00:00.5`.
fn clock<'a>(cell: Cell, step: i64, most_hours: Option<i64>, scratch: &'a mut String) -> Fitted<'a> {
    const HOUR: i128 = 3600 * temporal::SECOND as i128;
    let of_day = |text: &str| temporal::clock(text).map(|(nanos, _)| i128::from(nanos));
    let nanos = match cell.kind {
        Kind::Time => of_day(cell.text),
        Kind::Duration => temporal::duration(cell.text),
        Kind::Text => read_time(cell.text, scratch).and_then(|()| of_day(scratch)),
        _ => None,
    };
    let nanos = nanos.ok_or(REFUSE)?;
    let is_held = match most_hours {
        Some(most) => nanos.abs() / HOUR <= most.into(),
        None => (0..24 * HOUR).contains(&nanos),
    };
    if nanos % i128::from(step) != 0 {
        return Err(ROUND);
    }
    // Minutes and seconds are spelt as those of a time in the first hour of the day.
    scratch.clear();
    temporal::push_clock(scratch, (nanos.abs() % HOUR) as i64);
    let mut hours = String::new();
    let _ = write!(hours, "{}{:02}", if nanos < 0 { "-" } else { "" }, nanos.abs() / HOUR);
    scratch.replace_range(..2, &hours);
    text_if(is_held, scratch)
}

/// Text that is a JSON array or object goes in as that, and other text as a JSON string.
fn json<'a>(cell: Cell<'a>, scratch: &'a mut String) -> Fitted<'a> {
    let is_json = |text: &str| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    match cell.kind {
        Kind::Json | Kind::Boolean => {}
        Kind::Integer | Kind::Number | Kind::Decimal => _ = integer_or_float(cell, scratch)?,
        Kind::Text if cell.text.starts_with(['[', '{']) && is_json(cell.text) => {}
        _ => {
            scratch.push_str(&serde_json::Value::from(cell.text).to_string());
            return Ok((Kind::Text, scratch));
        }
    }
    Ok((Kind::Text, cell.text))
}
