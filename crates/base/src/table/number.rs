//! A number to calculate with: exact where it can be, and otherwise a double.
//!
//! A quotient that does not end, a source's float of over 15 digits, and whatever is calculated
//! from them are doubles. A double is rounded to 15 digits when it is compared or written.

use std::cmp::Ordering;
use std::fmt::Write;

use super::decimal::{Decimal, Rounding, divide};
use super::{Cell, Kind, UNROUNDED};

/// The significant digits that every double holds, and that Excel keeps.
const DOUBLE_DIGITS: u32 = 15;

/// An exact decimal or a finite double. Arithmetic gives `None` for a result that neither holds.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// Exactly this.
    Exact(Decimal),
    /// About this.
    Double(f64),
}

impl Number {
    /// Zero.
    pub const ZERO: Number = Number::Exact(Decimal::ZERO);

    /// The number in a cell; `None` if it has none, or an exact one of over 38 digits.
    #[inline(always)]
    pub fn of(cell: Cell) -> Option<Number> {
        match cell.kind {
            Kind::Integer | Kind::Decimal => Decimal::parse(cell.text).map(Number::Exact),
            Kind::Number => {
                if let Some(bits) = cell.spelt.and_then(|spelt| spelt.strip_prefix(UNROUNDED)) {
                    return Some(Number::Double(f64::from_bits(bits.parse().ok()?)));
                }
                match Decimal::parse(cell.text) {
                    Some(exact) if fits_a_double(exact) => Some(Number::Exact(exact)),
                    _ => Number::of_float(cell.text),
                }
            }
            _ => None,
        }
    }

    /// A float with an exponent or many digits. It is exact if it is short when written out.
    #[cold]
    fn of_float(text: &str) -> Option<Number> {
        let exact = || {
            let (mantissa, exponent) = text.split_once(['e', 'E'])?;
            let mantissa = Decimal::parse(mantissa)?;
            let exponent = i32::from(exponent.parse::<i16>().ok()?) - mantissa.scale() as i32;
            Decimal::with_exponent(mantissa.units(), exponent)
        };
        match exact() {
            Some(exact) if fits_a_double(exact) && exact.scale() <= DOUBLE_DIGITS => {
                Some(Number::Exact(exact))
            }
            _ => Number::double(text.parse().ok()?),
        }
    }

    /// A double, if it is finite.
    #[inline]
    pub fn double(value: f64) -> Option<Number> {
        value.is_finite().then_some(Number::Double(value))
    }

    /// The nearest double.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Number::Exact(exact) => exact.to_f64(),
            Number::Double(double) => double,
        }
    }

    /// -1, 0 or 1.
    #[inline]
    pub fn sign(self) -> i64 {
        match self {
            Number::Exact(exact) => exact.units().signum() as i64,
            Number::Double(double) => i64::from(double > 0.0) - i64::from(double < 0.0),
        }
    }

    /// The sum.
    #[inline]
    pub fn checked_add(self, other: Number) -> Option<Number> {
        if let (Number::Exact(a), Number::Exact(b)) = (self, other) {
            return a.checked_add(b).map(Number::Exact);
        }
        // What two equal numbers differ by is noise from past their 15th digits.
        if self.compare(-other).is_eq() {
            return Some(Number::Double(0.0));
        }
        Number::double(self.to_f64() + other.to_f64())
    }

    /// The difference.
    #[inline]
    pub fn checked_sub(self, other: Number) -> Option<Number> {
        self.checked_add(-other)
    }

    /// The product.
    #[inline]
    pub fn checked_mul(self, other: Number) -> Option<Number> {
        match (self, other) {
            (Number::Exact(a), Number::Exact(b)) => a.checked_mul(b).map(Number::Exact),
            _ => Number::double(self.to_f64() * other.to_f64()),
        }
    }

    /// The quotient; `None` also for a divisor of 0. It is exact if it ends within 15 digits, or
    /// within three more than the dividend has: a mean over 65,536 rows ends too, but only after
    /// more digits than a workbook holds as a number.
    pub fn checked_div(self, divisor: Number) -> Option<Number> {
        if let (Number::Exact(a), Number::Exact(b)) = (self, divisor)
            && let Some(quotient) = a.exact_div(b)
            && (fits_a_double(quotient)
                || quotient.scale() == 0
                || quotient.units().abs() / 1000 <= a.units().abs())
        {
            return Some(Number::Exact(quotient));
        }
        Number::double(self.to_f64() / divisor.to_f64())
    }

    /// Rounded to `places` after the point, which makes a double exact.
    pub fn round(self, places: i32, rounding: Rounding) -> Option<Number> {
        if let Some(exact) = self.to_decimal() {
            return exact.round(places, rounding).map(Number::Exact);
        }
        // A double too large or too fine for a decimal: its digits are rounded apart from its exponent.
        let (units, exponent) = self.digits();
        if places.saturating_add(exponent) >= 0 {
            return Some(self);
        }
        let Some(shifted) = Decimal::new(units, 0)?.round(places.saturating_add(exponent), rounding) else {
            return Decimal::with_exponent(units.signum(), places.saturating_neg()).map(Number::Exact);
        };
        Number::double(format!("{}e{exponent}", shifted.units()).parse().ok()?)
    }

    /// As a decimal, if one holds it: a double has its 15 digits.
    #[inline]
    pub fn to_decimal(self) -> Option<Decimal> {
        match self {
            Number::Exact(exact) => Some(exact),
            Number::Double(_) => {
                let (units, exponent) = self.digits();
                Decimal::with_exponent(units, exponent)
            }
        }
    }

    /// Its whole part, if 64 bits hold that.
    #[inline]
    pub fn whole(self) -> Option<i64> {
        self.round(0, Rounding::Down)?.to_decimal()?.units().try_into().ok()
    }

    /// `(units, exponent)` for `units * 10^exponent`, with no zeros at the end of `units`, so that
    /// equal numbers give equal pairs.
    pub fn digits(self) -> (i128, i32) {
        let (mut units, mut exponent) = match self {
            Number::Exact(exact) => (exact.units(), -(exact.scale() as i32)),
            Number::Double(double) => rounded_digits(double),
        };
        if units == 0 {
            return (0, 0);
        }
        while let (tenth, 0) = divide(units, 10) {
            units = tenth;
            exponent += 1;
        }
        (units, exponent)
    }

    /// The order of two numbers by value.
    #[inline]
    pub fn compare(self, other: Number) -> Ordering {
        if let (Number::Exact(a), Number::Exact(b)) = (self, other) {
            return a.cmp(&b);
        }
        let (a, b) = (self.to_f64(), other.to_f64());
        if (a - b).abs() > a.abs() * 1e-13 { a.total_cmp(&b) } else { self.compare_digits(other) }
    }

    /// Compares two numbers of one sign that are too close for their doubles to decide.
    fn compare_digits(self, other: Number) -> Ordering {
        // The place of the first digit, and all the digits from there.
        let magnitude = |number: Number| {
            let (units, exponent) = number.digits();
            let length = units.unsigned_abs().checked_ilog10()?;
            Some((exponent + length as i32, units.unsigned_abs() * 10_u128.pow(37 - length)))
        };
        let order = magnitude(self).cmp(&magnitude(other));
        if self.sign() < 0 { order.reverse() } else { order }
    }

    /// Appends its shortest spelling, which is the same for equal numbers.
    pub fn write_plain(self, out: &mut String) {
        match self.to_decimal() {
            Some(exact) => exact.trimmed().write(out),
            None => self.write_with_exponent(out),
        }
    }

    fn write_with_exponent(self, out: &mut String) {
        let (units, exponent) = self.digits();
        let scale = units.unsigned_abs().checked_ilog10().unwrap_or(0);
        Decimal::new(units, scale).unwrap_or(Decimal::ZERO).write(out);
        let _ = write!(out, "e{}", exponent + scale as i32);
    }

    /// As a cell, whose text replaces what is in `scratch`.
    #[inline]
    pub fn cell(self, scratch: &mut String) -> Cell<'_> {
        scratch.clear();
        match self {
            Number::Exact(exact) => {
                exact.write(scratch);
                let kind = match exact.scale() {
                    0 => Kind::Integer,
                    _ if fits_a_double(exact) => Kind::Number,
                    _ => Kind::Decimal,
                };
                Cell::new(kind, scratch)
            }
            Number::Double(double) => {
                match self.to_decimal() {
                    Some(exact) if fits_a_double(exact) && exact.scale() <= 20 => exact.write(scratch),
                    _ => self.write_with_exponent(scratch),
                }
                with_unrounded(scratch, double)
            }
        }
    }

    /// As a cell that only [`Number::of`] will read, so that a double needs no digits.
    #[inline]
    pub fn term(self, scratch: &mut String) -> Cell<'_> {
        let Number::Double(double) = self else { return self.cell(scratch) };
        scratch.clear();
        with_unrounded(scratch, double)
    }
}

/// The cell of a double, whose text is in `scratch`.
fn with_unrounded(scratch: &mut String, double: f64) -> Cell<'_> {
    let length = scratch.len();
    scratch.push(UNROUNDED);
    scratch.push_str(itoa::Buffer::new().format(double.to_bits()));
    let (text, unrounded) = scratch.split_at(length);
    Cell { kind: Kind::Number, text, spelt: Some(unrounded) }
}

#[inline]
fn fits_a_double(exact: Decimal) -> bool {
    exact.has_at_most(DOUBLE_DIGITS) || exact.trimmed().has_at_most(DOUBLE_DIGITS)
}

/// A double's shortest spelling, rounded to 15 digits, as units and a power of ten.
fn rounded_digits(double: f64) -> (i128, i32) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(double.abs());
    let mut units = 0_u64;
    let mut exponent = 0;
    let mut is_fraction = false;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'.' => is_fraction = true,
            b'e' => {
                exponent += text[at + 1..].parse::<i32>().unwrap_or(0);
                break;
            }
            digit => {
                units = units * 10 + u64::from(digit - b'0');
                exponent -= i32::from(is_fraction);
            }
        }
    }
    let excess = units.checked_ilog10().map_or(0, |first| (first + 1).saturating_sub(DOUBLE_DIGITS));
    let unit = 10_u64.pow(excess);
    let units = i128::from((units + unit / 2) / unit);
    (if double < 0.0 { -units } else { units }, exponent + excess as i32)
}

impl From<i64> for Number {
    #[inline]
    fn from(whole: i64) -> Self {
        Number::Exact(whole.into())
    }
}

impl std::ops::Neg for Number {
    type Output = Number;

    #[inline]
    fn neg(self) -> Number {
        match self {
            Number::Exact(exact) => Number::Exact(-exact),
            Number::Double(double) => Number::Double(-double),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        self.compare(*other).is_eq()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        Number::of(Cell::new(Kind::Number, text)).unwrap()
    }

    fn written(number: Option<Number>) -> String {
        number.unwrap().cell(&mut String::new()).source_text().to_owned()
    }

    #[test]
    fn short_floats_are_exact_and_long_ones_are_doubles() {
        for text in ["0.1", "1.5e3", "1e-7", "999999999999999", "1.500000000000000000"] {
            assert!(matches!(number(text), Number::Exact(_)), "{text}");
        }
        for (text, rounded) in [
            ("0.30000000000000004", "0.3"),
            ("-0.6666666666666666", "-0.666666666666667"),
            ("6.022e23", "6.022e23"),
            ("1E-300", "1e-300"),
            ("999999999999999.9", "1e15"),
        ] {
            assert!(matches!(number(text), Number::Double(_)), "{text}");
            assert_eq!(written(Some(number(text))), rounded);
        }
    }

    #[test]
    fn doubles_are_compared_at_15_digits() {
        assert_eq!(number("0.30000000000000004"), number("0.3"));
        assert_eq!(number("-0.30000000000000004").compare(number("-0.300000000000001")), Ordering::Greater);
        assert_eq!(Number::Double(-0.0), Number::ZERO);
        assert_eq!(number("0.30000000000000004").checked_sub(number("0.3")), Some(Number::ZERO));
        assert_eq!(number("0.30000000000000004").digits(), number("0.300").digits());
    }

    #[test]
    fn a_double_stays_one_from_cell_to_cell() {
        let mut scratch = String::new();
        let third = number("1").checked_div(number("3")).unwrap().cell(&mut scratch);
        assert_eq!((third.text, third.source_text()), ("0.333333333333333", "0.333333333333333"));
        assert_eq!(written(Number::of(third).unwrap().checked_mul(number("3"))), "1");
    }

    #[test]
    fn a_quotient_is_exact_if_it_ends_soon() {
        let long = Number::of(Cell::new(Kind::Integer, "12345678901234567891")).unwrap();
        assert_eq!(written(long.checked_div(number("8"))), "1543209862654320986.375");
        assert_eq!(written(number("123456.78").checked_div(number("65536"))), "1.88380096435547");
        assert_eq!(number("1").checked_div(Number::ZERO), None);
    }

    #[test]
    fn doubles_of_any_size_are_rounded() {
        assert_eq!(written(Number::Double(2.675).round(2, Rounding::Nearest)), "2.68");
        assert_eq!(written(Number::Double(1e-300).round(2, Rounding::Nearest)), "0");
        assert_eq!(written(Number::Double(1e-300).round(2, Rounding::Up)), "0.01");
        assert_eq!(written(Number::Double(1.26e300).round(-299, Rounding::Nearest)), "1.3e300");
        assert_eq!(Number::Double(2.9999999999999996).whole(), Some(3));
    }
}
