//! Exact decimal numbers of up to 38 digits, which is what Parquet and most databases hold.

use std::cmp::Ordering;

/// The most digits in a [`Decimal`], and the most after its point.
pub const MOST_DIGITS: u32 = 38;

const POWERS_OF_TEN: [i128; MOST_DIGITS as usize + 1] = {
    let mut powers = [1; MOST_DIGITS as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// `units / 10^scale`. It keeps the decimals it was given, so `1.50` prints as `1.50` and equals `1.5`.
///
/// Arithmetic gives `None` for a result that does not fit, and never rounds.
#[derive(Clone, Copy, Debug)]
// An `i128` is otherwise aligned to 16 bytes, which would make every value half as large again.
#[repr(Rust, packed(8))]
pub struct Decimal {
    units: i128,
    scale: u32,
}

/// Which way to round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To the nearest, and halves away from zero.
    Nearest,
    /// Away from zero.
    Up,
    /// Towards zero.
    Down,
    /// Towards minus infinity.
    Floor,
}

#[inline]
fn power_of_ten(exponent: u32) -> Option<i128> {
    POWERS_OF_TEN.get(exponent as usize).copied()
}

/// The product, without the slow 128-bit overflow check where both factors are small.
#[inline]
fn multiply(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

/// The quotient and the remainder by a positive divisor, in 64 bits where they do.
#[inline]
pub(super) fn divide(a: i128, b: i128) -> (i128, i128) {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => ((a / b).into(), (a % b).into()),
        _ => (a / b, a % b),
    }
}

impl Decimal {
    /// Zero.
    pub const ZERO: Decimal = Decimal { units: 0, scale: 0 };

    /// `units / 10^scale`. Zeros at the end are dropped if it fits only without them.
    #[inline]
    pub fn new(mut units: i128, mut scale: u32) -> Option<Decimal> {
        while units.unsigned_abs() >= POWERS_OF_TEN[MOST_DIGITS as usize] as u128 || scale > MOST_DIGITS {
            if scale == 0 || units % 10 != 0 {
                return None;
            }
            units /= 10;
            scale -= 1;
        }
        Some(Decimal { units, scale })
    }

    /// `units * 10^exponent`.
    pub fn with_exponent(units: i128, exponent: i32) -> Option<Decimal> {
        match u32::try_from(exponent) {
            Ok(zeros) => Decimal::new(multiply(units, power_of_ten(zeros)?)?, 0),
            Err(_) => Decimal::new(units, exponent.unsigned_abs()),
        }
    }

    /// Reads `-?digits(.digits)?`.
    #[inline(always)]
    pub fn parse(text: &str) -> Option<Decimal> {
        let bytes = text.as_bytes();
        let unsigned = bytes.strip_prefix(b"-").unwrap_or(bytes);
        if !(1..=18).contains(&unsigned.len()) {
            return Decimal::parse_long(text);
        }
        let mut units = 0_i64;
        let mut scale = 0;
        for (at, &byte) in unsigned.iter().enumerate() {
            let digit = byte.wrapping_sub(b'0');
            if digit < 10 {
                units = units * 10 + i64::from(digit);
            } else if byte == b'.' && scale == 0 && at + 1 < unsigned.len() {
                scale = (unsigned.len() - at - 1) as u32;
            } else {
                return None;
            }
        }
        let units = if unsigned.len() < bytes.len() { -units } else { units };
        Some(Decimal { units: units.into(), scale })
    }

    #[cold]
    fn parse_long(text: &str) -> Option<Decimal> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, mut fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if whole.is_empty() {
            return None;
        }
        if whole.trim_start_matches('0').len() + fraction.len() > MOST_DIGITS as usize {
            fraction = fraction.trim_end_matches('0');
        }
        let mut units = 0_i128;
        for digit in whole.chars().chain(fraction.chars()) {
            units = units.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())?;
        }
        let units = if unsigned.len() < text.len() { -units } else { units };
        Decimal::new(units, u32::try_from(fraction.len()).ok()?)
    }

    /// Its digits as a whole number.
    #[inline]
    pub fn units(self) -> i128 {
        self.units
    }

    /// How many of its digits follow the point.
    #[inline]
    pub fn scale(self) -> u32 {
        self.scale
    }

    /// Whether it has at most `digits` digits, not counting zeros at its start.
    #[inline]
    pub fn has_at_most(self, digits: u32) -> bool {
        power_of_ten(digits).is_none_or(|limit| self.units.abs() < limit)
    }

    /// The same number without zeros at the end of its fraction.
    #[inline]
    pub fn trimmed(mut self) -> Decimal {
        while self.scale > 0 {
            let (units, 0) = divide(self.units, 10) else { break };
            self = Decimal { units, scale: self.scale - 1 };
        }
        self
    }

    /// The units of both at the finer one's scale, and that scale.
    #[inline]
    fn aligned(self, other: Decimal) -> Option<(i128, i128, u32)> {
        if self.scale == other.scale {
            return Some((self.units, other.units, self.scale));
        }
        let scale = self.scale.max(other.scale);
        let units = |number: Decimal| multiply(number.units, power_of_ten(scale - number.scale)?);
        Some((units(self)?, units(other)?, scale))
    }

    /// The sum.
    #[inline]
    pub fn checked_add(self, other: Decimal) -> Option<Decimal> {
        let add = |a: Decimal, b: Decimal| {
            let (a, b, scale) = a.aligned(b)?;
            Decimal::new(a.checked_add(b)?, scale)
        };
        add(self, other).or_else(|| add(self.trimmed(), other.trimmed()))
    }

    /// The product.
    #[inline]
    pub fn checked_mul(self, other: Decimal) -> Option<Decimal> {
        let times = |a: Decimal, b: Decimal| Decimal::new(multiply(a.units, b.units)?, a.scale + b.scale);
        times(self, other).or_else(|| times(self.trimmed(), other.trimmed()))
    }

    /// The quotient, if it ends and fits.
    pub fn exact_div(self, divisor: Decimal) -> Option<Decimal> {
        if divisor.units == 0 {
            return None;
        }
        // A quotient ends when all the divisor's factors other than 2 and 5 divide the dividend.
        let twos = divisor.units.trailing_zeros();
        let mut rest = divisor.units.abs() >> twos;
        let mut fives = 0;
        while let (fifth, 0) = divide(rest, 5) {
            rest = fifth;
            fives += 1;
        }
        let (units, 0) = divide(self.units * divisor.units.signum(), rest) else { return None };
        let places = twos.max(fives);
        let factor = 2_i128.checked_pow(places - twos)?.checked_mul(5_i128.checked_pow(places - fives)?)?;
        let exponent = divisor.scale as i32 - self.scale as i32 - places as i32;
        Some(Decimal::with_exponent(multiply(units, factor)?, exponent)?.trimmed())
    }

    /// What is left after taking out a whole number of `divisor`s. It has the divisor's sign.
    pub fn modulo(self, divisor: Decimal) -> Option<Decimal> {
        let (a, b, scale) = self.aligned(divisor)?;
        let rest = a.checked_rem(b)?;
        Decimal::new(if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest }, scale)
    }

    /// Rounded to `places` after the point; -2 is to hundreds.
    pub fn round(self, places: i32, rounding: Rounding) -> Option<Decimal> {
        let Ok(dropped @ 1..) = u32::try_from(i64::from(self.scale) - i64::from(places)) else {
            return Some(self);
        };
        let (kept, rest, is_half) = match power_of_ten(dropped) {
            Some(unit) => {
                let (kept, rest) = divide(self.units, unit);
                (kept, rest, rest.abs() >= unit / 2)
            }
            None => (0, self.units, false),
        };
        let goes_outwards = match rounding {
            Rounding::Nearest => is_half,
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::Floor => rest < 0,
        };
        match if goes_outwards { kept + rest.signum() } else { kept } {
            0 if places < 0 => Some(Decimal::ZERO),
            units => Decimal::with_exponent(units, places.saturating_neg()),
        }
    }

    /// The nearest double.
    #[inline]
    pub fn to_f64(self) -> f64 {
        // Both operands are then exact doubles, so their quotient is rounded just once.
        if self.units.unsigned_abs() < 1 << 53 && self.scale <= 18 {
            return self.units as i64 as f64 / POWERS_OF_TEN[self.scale as usize] as i64 as f64;
        }
        format!("{}e-{}", self.units(), self.scale).parse().unwrap_or_default()
    }

    /// Appends its canonical spelling.
    #[inline]
    pub fn write(self, out: &mut String) {
        if self.units < 0 {
            out.push('-');
        }
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(self.units.unsigned_abs()) {
            Ok(small) => buffer.format(small),
            Err(_) => buffer.format(self.units.unsigned_abs()),
        };
        let scale = self.scale as usize;
        if scale == 0 {
            out.push_str(digits);
        } else if scale < digits.len() {
            let (whole, fraction) = digits.split_at(digits.len() - scale);
            out.push_str(whole);
            out.push('.');
            out.push_str(fraction);
        } else {
            out.push_str("0.");
            out.extend(std::iter::repeat_n('0', scale - digits.len()));
            out.push_str(digits);
        }
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(whole: i64) -> Self {
        Decimal { units: whole.into(), scale: 0 }
    }
}

impl std::ops::Neg for Decimal {
    type Output = Decimal;

    #[inline]
    fn neg(self) -> Decimal {
        Decimal { units: -self.units, scale: self.scale }
    }
}

impl Ord for Decimal {
    #[inline]
    fn cmp(&self, other: &Decimal) -> Ordering {
        match self.aligned(*other) {
            Some((a, b, _)) => a.cmp(&b),
            // The coarser one overflowed, so it is the further from zero.
            None if self.scale < other.scale => self.units().cmp(&0),
            None => 0.cmp(&other.units()),
        }
    }
}

impl PartialOrd for Decimal {
    #[inline]
    fn partial_cmp(&self, other: &Decimal) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    #[inline]
    fn eq(&self, other: &Decimal) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Decimal {
        Decimal::parse(text).unwrap()
    }

    fn spelt(number: Option<Decimal>) -> String {
        let mut text = String::new();
        match number {
            Some(number) => number.write(&mut text),
            None => text.push_str("none"),
        }
        text
    }

    #[test]
    fn numbers_keep_their_spelling_up_to_38_digits() {
        let longest = "9".repeat(38);
        for text in
            ["0", "-7", "1.50", "-0.001", "123456789012345678901.25", &longest, &format!("0.{longest}")]
        {
            assert_eq!(spelt(Decimal::parse(text)), text);
        }
        for text in ["", "-", "1.", "1.2.3", "1e5", "x", &"9".repeat(39), &"9".repeat(60)] {
            assert_eq!(Decimal::parse(text), None, "{text}");
        }
        assert_eq!(spelt(Decimal::parse(&format!("1.5{}", "0".repeat(50)))), "1.5");
    }

    #[test]
    fn arithmetic_is_exact_or_refused() {
        let longest = number(&"9".repeat(38));
        assert_eq!(spelt(number("0.1").checked_add(number("0.20"))), "0.30");
        assert_eq!(spelt(number("1.10").checked_mul(number("-3"))), "-3.30");
        assert_eq!(spelt(longest.checked_add(number("1"))), "none");
        assert_eq!(spelt(longest.checked_mul(longest)), "none");
        assert_eq!(longest.checked_mul(number("1.000")), Some(longest));
        assert_eq!(longest.checked_add(number("0.000")), Some(longest));
        for (a, b, quotient) in
            [("10", "4", "2.5"), ("0.21", "-0.007", "-30"), ("1", "3", "none"), ("1", "0", "none")]
        {
            assert_eq!(spelt(number(a).exact_div(number(b))), quotient);
        }
        assert_eq!(spelt(number("-5.5").modulo(number("2"))), "0.5");
        assert!(longest > number("0.001") && -longest < number("-0.001") && number("0.001") < longest);
    }

    #[test]
    fn rounding_goes_the_way_it_is_told() {
        use Rounding::*;
        for (text, places, results) in [
            ("2.675", 2, ["2.68", "2.68", "2.67", "2.67"]),
            ("-2.4", 0, ["-2", "-3", "-2", "-3"]),
            ("1250", -2, ["1300", "1300", "1200", "1200"]),
            ("7", -50, ["0", "none", "0", "0"]),
            ("1.5", 3, ["1.5"; 4]),
        ] {
            assert_eq!([Nearest, Up, Down, Floor].map(|way| spelt(number(text).round(places, way))), results);
        }
    }
}
