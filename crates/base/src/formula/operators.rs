//! The operators: arithmetic on numbers, dates and times, and comparisons.

use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;

use super::coerce::{self, described};
use super::problem::{Failure, Outcome};
use crate::table::temporal::DAY;
use crate::table::{Number, Value, dictionary_order};
use crate::typing::Spelling;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Power,
    Multiply,
    Divide,
    Add,
    Subtract,
    Join,
    NotEqual,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Equal,
}

use Operator::*;

impl Operator {
    /// A symbol comes before any shorter one that it starts with.
    pub const ALL: [Operator; 12] =
        [Power, Multiply, Divide, Add, Subtract, Join, NotEqual, AtMost, AtLeast, Less, Greater, Equal];

    pub fn symbol(self) -> &'static str {
        match self {
            Power => "^",
            Multiply => "*",
            Divide => "/",
            Add => "+",
            Subtract => "-",
            Join => "&",
            NotEqual => "<>",
            AtMost => "<=",
            AtLeast => ">=",
            Less => "<",
            Greater => ">",
            Equal => "=",
        }
    }

    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Power => 4,
            Multiply | Divide => 3,
            Add | Subtract => 2,
            Join => 1,
            NotEqual | AtMost | AtLeast | Less | Greater | Equal => 0,
        }
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() == 0
    }

    /// Whether a comparison holds.
    #[inline]
    pub fn holds(self, a: Value, b: Value, spelling: Spelling) -> Outcome<bool> {
        Ok(match self {
            Equal => equal(a, b, spelling)?,
            NotEqual => !equal(a, b, spelling)?,
            AtMost => order(a, b, spelling)?.is_le(),
            AtLeast => order(a, b, spelling)?.is_ge(),
            Less => order(a, b, spelling)?.is_lt(),
            _ => order(a, b, spelling)?.is_gt(),
        })
    }

    /// The result of arithmetic on two [quantities](coerce::quantity).
    #[inline]
    pub fn calculate(self, a: Value, b: Value) -> Outcome<Value<'static>> {
        match (self, a, b) {
            (_, Value::Number(a), Value::Number(b)) => self.on_numbers(a, b),
            (Add | Subtract, ..) => self.on_times(a, b),
            _ => self.on_numbers(coerce::serial(a), coerce::serial(b)),
        }
    }

    #[inline]
    fn on_numbers(self, a: Number, b: Number) -> Outcome<Value<'static>> {
        let result = match self {
            Add => a.checked_add(b),
            Subtract => a.checked_sub(b),
            Multiply => a.checked_mul(b),
            Divide if b.sign() == 0 => return Err(Failure::division_by_zero()),
            Divide => a.checked_div(b),
            _ => Some(power(a, b)?),
        };
        result.map(Value::Number).ok_or_else(Failure::overflow)
    }

    /// A sum or a difference with a date, a time or a duration in it.
    fn on_times(self, a: Value, b: Value) -> Outcome<Value<'static>> {
        let is_date = |value| matches!(value, Value::Date(_) | Value::DateTime(_));
        let sign = if self == Subtract { -1 } else { 1 };
        match (is_date(a), is_date(b)) {
            (true, true) if self == Subtract => {
                let (a, b) = on_one_clock(a, b)?;
                Ok(Value::Number(coerce::days_in(a - b)))
            }
            (true, false) => shifted(a, sign * coerce::nanos(b)?, matches!(b, Value::Number(_))),
            (false, true) if self == Add => shifted(b, coerce::nanos(a)?, matches!(a, Value::Number(_))),
            (false, false) => {
                let nanos = coerce::nanos(a)? + sign * coerce::nanos(b)?;
                let is_time = |value| matches!(value, Value::Time(_));
                let is_clock = if self == Add { is_time(a) || is_time(b) } else { is_time(a) && !is_time(b) };
                match coerce::duration(nanos)? {
                    Value::Duration(nanos @ 0..DAY) if is_clock => Ok(Value::Time(nanos)),
                    duration => Ok(duration),
                }
            }
            _ => self.on_numbers(coerce::serial(a), coerce::serial(b)),
        }
    }
}

/// A date or a datetime, `nanos` later. A date stays one if it moves by a whole number of days.
fn shifted(date: Value, nanos: i128, is_in_days: bool) -> Outcome<Value<'static>> {
    let mut moment = coerce::moment_at(coerce::nanos(date)? + nanos)?;
    match date {
        Value::DateTime(before) => moment.offset = before.offset,
        _ if is_in_days && moment.nanos == 0 => return Ok(Value::Date(moment.days)),
        _ => {}
    }
    Ok(Value::DateTime(moment))
}

/// Two quantities in nanoseconds: in UTC if both have a zone, and otherwise as their clocks showed.
fn on_one_clock(a: Value, b: Value) -> Outcome<(i128, i128)> {
    match (a, b) {
        (Value::DateTime(a), Value::DateTime(b)) if a.offset.is_some() && b.offset.is_some() => {
            Ok((a.instant(), b.instant()))
        }
        _ => Ok((coerce::nanos(a)?, coerce::nanos(b)?)),
    }
}

/// `base` to the power of `exponent`: exact if that is a small whole number and the result is short.
pub(super) fn power(base: Number, exponent: Number) -> Outcome<Number> {
    match (base.sign(), exponent.sign()) {
        (0, 0) => return Err(Failure::number("0 to the power of 0 has no value")),
        (0, -1) => return Err(Failure::division_by_zero()),
        _ => {}
    }
    let whole = exponent.whole().filter(|&whole| Number::from(whole) == exponent);
    if let Some(times @ 0..=50) = whole
        && let Some(Number::Exact(exact)) =
            (0..times).try_fold(Number::from(1), |product, _| product.checked_mul(base))
        && exact.has_at_most(15)
    {
        return Ok(Number::Exact(exact));
    }
    let exponent = whole.map_or(exponent.to_f64(), |whole| whole as f64);
    Number::double(base.to_f64().powf(exponent))
        .ok_or_else(|| Failure::number("the power is too large, or is a root of a negative number"))
}

/// Whether two values are equal. Text is equal to text in any letter case, and to what it reads as.
#[inline]
pub(super) fn equal(a: Value, b: Value, spelling: Spelling) -> Outcome<bool> {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) if a.is_ascii() && b.is_ascii() => Ok(a.eq_ignore_ascii_case(b)),
        (Value::Text(a), Value::Text(b)) => Ok(letters(a).eq(letters(b))),
        _ => Ok(compare(a, b, spelling)?.is_some_and(Ordering::is_eq)),
    }
}

/// The order of two values. Text that is no number or date has no order beside one.
#[inline]
pub(super) fn order(a: Value, b: Value, spelling: Spelling) -> Outcome<Ordering> {
    compare(a, b, spelling)?
        .ok_or_else(|| Failure::value(format!("{} cannot be compared with {}", described(a), described(b))))
}

fn compare(a: Value, b: Value, spelling: Spelling) -> Outcome<Option<Ordering>> {
    use Value::*;
    Ok(Some(match (a, b) {
        (Number(a), Number(b)) => a.compare(b),
        (Date(a), Date(b)) => a.cmp(&b),
        // Texts that sort alike, such as those with and without a soft hyphen, may still not be equal.
        (Text(a), Text(b)) => dictionary_order(a, b).then_with(|| letters(a).cmp(letters(b))),
        (Boolean(a), Boolean(b)) => a.cmp(&b),
        (Empty, Empty) => Ordering::Equal,
        (Text(a), Empty) => a.cmp(""),
        (Boolean(a), Empty) => a.cmp(&false),
        (Text(text), Boolean(b)) => return Ok(coerce::read_boolean(text).map(|a| a.cmp(&b))),
        (Text(text), _) => match coerce::read(text, matches!(b, Date(_) | DateTime(_)), spelling)? {
            Some(a) => return compare(a, b, spelling),
            None => return Ok(None),
        },
        (_, Text(_) | Boolean(_)) => {
            return Ok(compare(b, a, spelling)?.map(Ordering::reverse));
        }
        // As in Excel, where TRUE is not 1.
        (Boolean(_), _) => Ordering::Greater,
        (Number(_) | Empty, _) | (_, Number(_) | Empty) => coerce::serial(a).compare(coerce::serial(b)),
        _ => {
            let (a, b) = on_one_clock(a, b)?;
            a.cmp(&b)
        }
    }))
}

/// A text's letters, whatever their case and however their accents are stored.
fn letters(text: &str) -> impl Iterator<Item = char> {
    text.nfd().flat_map(char::to_lowercase)
}
