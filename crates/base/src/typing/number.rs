//! Numbers as people spell them: grouped, signed in several ways, with a currency or a percent sign.

use super::DecimalMark;
use super::spelling::{Clue, Habit};
use crate::table::Kind;

/// The significant digits that Excel keeps.
const EXCEL_DIGITS: usize = 15;

/// Longer text is not tried as a number: the largest `f64` has 309 digits.
const LONGEST: usize = 400;

const SIGNS: [&str; 16] =
    ["$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "₫", "฿", "R$", "US$", "C$", "A$", "HK$"];

/// These need a space between them and the digits, because `EUR5` is as likely a code.
const CODES: [&str; 16] = [
    "EUR", "USD", "GBP", "CHF", "JPY", "CAD", "AUD", "INR", "CNY", "SEK", "NOK", "DKK", "PLN", "zł", "Kč",
    "kr",
];

/// The signs that stand for one currency only.
const SAME: [(&str, &str); 7] =
    [("€", "EUR"), ("£", "GBP"), ("US$", "USD"), ("C$", "CAD"), ("A$", "AUD"), ("₹", "INR"), ("zł", "PLN")];

/// What a number counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Unit {
    #[default]
    None,
    Percent,
    Currency(&'static str),
}

/// Why something that reads as a number may be a code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    #[default]
    None,
    /// `+44`, `(12)`, `123 456 789`: a number among other numbers.
    Alone,
    /// `12E3`: a number among fractions.
    AmongIntegers,
    /// `007`, `+442079460000`: a number only if the job says so.
    Always,
}

/// How a number was spelt.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Number {
    pub kind: Kind,
    pub unit: Unit,
    pub unit_follows: bool,
    pub decimals: usize,
    pub doubt: Doubt,
}

/// The digits before and after the point of a short canonical number: the common case.
///
/// It reads from the end, since a column's values differ less in their decimals than in their size.
#[inline(always)]
pub fn plain(text: &str) -> Option<(usize, usize)> {
    let bytes = text.as_bytes();
    let digits = &bytes[usize::from(bytes.first() == Some(&b'-'))..];
    if digits.len() > EXCEL_DIGITS {
        return None;
    }
    let last = digits.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (whole, decimals) = match &digits[..digits.len() - last] {
        [] => (digits, 0),
        [whole @ .., b'.'] if last > 0 && are_digits(whole) => (whole, last),
        _ => return None,
    };
    (*whole.first()? != b'0' || whole.len() == 1).then_some((whole.len(), decimals))
}

/// A few digits are checked without a loop, whose end the processor could not foresee.
#[inline(always)]
fn are_digits(bytes: &[u8]) -> bool {
    match bytes.len() {
        count @ 1..=3 => {
            bytes[0].is_ascii_digit() & bytes[count / 2].is_ascii_digit() & bytes[count - 1].is_ascii_digit()
        }
        _ => bytes.iter().all(u8::is_ascii_digit),
    }
}

/// Reads trimmed text with either mark, and says what that shows. `out` gets the canonical
/// spelling under the clue's habit.
pub fn sense(text: &str, point_is_likely: bool, out: &mut String) -> Option<(Number, Clue)> {
    let (point, comma) = (Habit::Decimal(DecimalMark::Point), Habit::Decimal(DecimalMark::Comma));
    if !text.contains(['.', ',']) {
        return Some((read(text, DecimalMark::Point, out)?, Clue::None));
    }
    let with_comma = read(text, DecimalMark::Comma, out).is_some();
    match read(text, DecimalMark::Point, out) {
        Some(number) if !with_comma => Some((number, Clue::Shows(point))),
        Some(number) if point_is_likely && !text.contains(',') => Some((number, Clue::Suggests(point))),
        Some(number) => Some((number, Clue::Ambiguous(point))),
        None => Some((read(text, DecimalMark::Comma, out)?, Clue::Shows(comma))),
    }
}

/// Reads trimmed text, and puts its canonical spelling in `out`. The precision is not checked.
pub fn read(text: &str, mark: DecimalMark, out: &mut String) -> Option<Number> {
    out.clear();
    if text.len() > LONGEST {
        return None;
    }
    let mut number = Number { kind: Kind::Integer, ..Number::default() };
    let (sign, body) = unwrap(text, &mut number)?;
    if matches!(sign, Sign::Minus | Sign::Brackets) {
        out.push('-');
    }
    let (mantissa, exponent) = body.split_at(body.find(['e', 'E']).unwrap_or(body.len()));
    let mark = if mark == DecimalMark::Point { '.' } else { ',' };
    let (whole, fraction) = mantissa.split_once(mark).map_or((mantissa, None), |(a, b)| (a, Some(b)));
    if !(whole.is_empty() && fraction.is_some()) {
        number.doubt = push_whole(whole, out)?;
    } else {
        out.push('0');
    }
    if let Some(fraction) = fraction {
        is_digits(fraction).then(|| out.extend([".", fraction]))?;
        (number.kind, number.decimals) = (Kind::Number, fraction.len());
    }
    let bare = fraction.is_none() && number.unit == Unit::None;
    number.doubt = match sign {
        _ if number.doubt == Doubt::Always => Doubt::Always,
        _ if !bare => Doubt::None,
        Sign::Plus if out.len() > 6 || whole.contains(' ') => Doubt::Always,
        Sign::Plus | Sign::Brackets => Doubt::Alone,
        _ => number.doubt,
    };
    if !exponent.is_empty() {
        let digits = exponent[1..].strip_prefix(['+', '-']);
        if bare && digits.is_none() {
            number.doubt = number.doubt.max(Doubt::AmongIntegers);
        }
        let is_plain = number.unit == Unit::None && whole.bytes().all(|byte| byte.is_ascii_digit());
        (is_plain && is_digits(digits.unwrap_or(&exponent[1..]))).then_some(())?;
        out.push_str(exponent);
        number.kind = Kind::Number;
    }
    if number.unit == Unit::Percent {
        divide_by_100(out);
        number.kind = Kind::Number;
    }
    Some(number)
}

/// The currency that a number is spelt with, by its code if its sign has one.
pub fn currency(text: &str) -> Option<&'static str> {
    let mut number = Number::default();
    unwrap(text.trim(), &mut number)?;
    let Unit::Currency(name) = number.unit else { return None };
    Some(SAME.iter().find(|(sign, _)| *sign == name).map_or(name, |(_, code)| code))
}

/// Whether the units of some number formats name more than one currency, by signs or by codes.
pub fn are_several_currencies<'a>(units: impl Iterator<Item = &'a str>) -> bool {
    let is_code = |unit: &str| unit.len() == 3 && unit.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_sign =
        |unit: &str| unit.contains(|c| matches!(c, '$' | '¢'..='¥' | '₠'..='⃀' | '￥' | '円' | '元'));
    let mut currencies = units.filter_map(|unit| {
        currency(&format!("1 {unit}")).or((is_code(unit) || is_sign(unit)).then_some(unit))
    });
    let first = currencies.next();
    currencies.any(|other| Some(other) != first)
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    None,
    Plus,
    Minus,
    Brackets,
}

/// Takes the sign and the unit off a number, whichever is outermost.
fn unwrap<'a>(mut text: &'a str, number: &mut Number) -> Option<(Sign, &'a str)> {
    let mut sign = take_sign(&mut text);
    if !text.ends_with(|c: char| c.is_ascii_digit()) || !text.starts_with(|c: char| c.is_ascii_digit()) {
        if let Some((unit, follows, rest)) = take_unit(text) {
            (number.unit, number.unit_follows, text) = (unit, follows, rest);
        }
        if sign == Sign::None {
            sign = take_sign(&mut text);
        }
    }
    text.ends_with(|c: char| c.is_ascii_digit()).then_some((sign, text))
}

fn take_sign(text: &mut &str) -> Sign {
    // A trailing minus needs a fraction, as ledgers print it: `12-` is the start of something.
    let trailing = || text.strip_suffix('-').filter(|rest| rest.contains(['.', ',']));
    let (sign, rest) = if let Some(rest) = text.strip_prefix(['-', '−']).or_else(trailing) {
        (Sign::Minus, rest)
    } else if let Some(rest) = text.strip_prefix('+') {
        (Sign::Plus, rest)
    } else if let Some(rest) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        (Sign::Brackets, rest)
    } else {
        (Sign::None, *text)
    };
    *text = rest;
    sign
}

fn take_unit(text: &str) -> Option<(Unit, bool, &str)> {
    if let Some(rest) = text.strip_suffix('%') {
        return Some((Unit::Percent, true, rest.trim_end()));
    }
    let signs = SIGNS.iter().rev().map(|sign| (*sign, 0));
    signs.chain(CODES.iter().map(|code| (*code, 1))).find_map(|(name, gap)| {
        let (follows, rest) = match text.strip_prefix(name) {
            Some(rest) => (false, rest),
            None => (true, text.strip_suffix(name)?),
        };
        (rest.len() >= rest.trim().len() + gap).then(|| (Unit::Currency(name), follows, rest.trim()))
    })
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Appends the digits before the mark, which may be grouped in threes or the Indian way.
fn push_whole(whole: &str, out: &mut String) -> Option<Doubt> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        let digits = whole.get(whole.find(|c| c != '0').unwrap_or(whole.len().checked_sub(1)?)..)?;
        out.push_str(digits);
        return Some(if digits.len() < whole.len() { Doubt::Always } else { Doubt::None });
    };
    if !matches!(separator, ',' | '.' | ' ' | '\u{A0}' | '\u{202F}' | '\u{2009}' | '\'' | '’') {
        return None;
    }
    let (first, rest) = whole.split_once(separator)?;
    let groups = || rest.split(separator);
    let indian = separator == ',' && first.len() < 3 && groups().rev().skip(1).all(|group| group.len() == 2);
    let sized = groups().next_back()?.len() == 3 && (indian || groups().all(|group| group.len() == 3));
    (sized && first.len() <= 3 && is_digits(first) && !first.starts_with('0') && groups().all(is_digits))
        .then(|| out.extend(whole.split(separator)))?;
    let like_a_phone = matches!(separator, ' ' | '.') && first.len() == 3 && groups().count() > 1;
    let like_an_address = separator == '.' && groups().count() == 3;
    Some(if like_a_phone || like_an_address { Doubt::Alone } else { Doubt::None })
}

/// Moves the point two places left, which unlike a division is exact.
fn divide_by_100(number: &mut String) {
    let start = usize::from(number.starts_with('-'));
    let mut point = number.find('.').unwrap_or(number.len());
    if point < number.len() {
        number.remove(point);
    }
    while point - start < 3 {
        number.insert(start, '0');
        point += 1;
    }
    number.insert(point - 2, '.');
}

/// Whether a workbook holds a canonical number exactly: an integer of at most 15 digits, or a
/// fraction whose every digit an `f64` gives back.
pub fn fits_a_float(text: &str) -> bool {
    let unsigned = text.trim_start_matches('-');
    if is_digits(unsigned) {
        return unsigned.len() <= EXCEL_DIGITS;
    }
    let significant = |text: &str| {
        let digits: String =
            text.chars().take_while(|c| !matches!(c, 'e' | 'E')).filter(|&c| c != '.').collect();
        digits.trim_matches('0').to_owned()
    };
    let (digits, Ok(value)) = (significant(unsigned), unsigned.parse::<f64>()) else { return false };
    digits.is_empty()
        || value.is_normal()
            && (digits.len() <= EXCEL_DIGITS
                || digits == significant(zmij::Buffer::new().format_finite(value))
                || digits.len() > 16 && digits == significant(&format!("{value:.*e}", digits.len() - 1)))
}

/// Appends the shortest spelling of a float, and says whether it is a number: NaN and the
/// infinities are not.
pub fn push_float(out: &mut String, value: impl zmij::Float) -> bool {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value);
    out.push_str(text.strip_suffix(".0").filter(|whole| whole.len() <= EXCEL_DIGITS).unwrap_or(text));
    text.ends_with(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_numbers_are_those_in_canonical_form() {
        let canonical = regex::Regex::new(r"^-?(0|[1-9][0-9]*)(?:\.([0-9]+))?$").unwrap();
        let mut texts = vec![String::new()];
        for _ in 0..6 {
            texts =
                texts.iter().flat_map(|text| "-.07e".chars().map(move |c| format!("{text}{c}"))).collect();
            for text in &texts {
                let lengths =
                    canonical.captures(text).map(|it| (it[1].len(), it.get(2).map_or(0, |it| it.len())));
                assert_eq!(plain(text), lengths, "{text}");
            }
        }
        assert_eq!(["", "-123456789012345", "1234567890123456"].map(plain), [None, Some((15, 0)), None]);
    }

    #[test]
    fn every_spelling_gives_the_canonical_number() {
        let point = [
            ("1,234.50", "1234.50"),
            ("12,34,567", "1234567"),
            ("1'234.5", "1234.5"),
            ("-$1,200", "-1200"),
            ("$-3.10", "-3.10"),
            ("($3.10)", "-3.10"),
            ("3.10-", "-3.10"),
            ("−.5", "-0.5"),
            ("7%", "0.07"),
            ("-123.4 %", "-1.234"),
            ("1.5E-7", "1.5E-7"),
            ("USD 12", "12"),
            ("12 R$", "12"),
        ];
        let comma = [("1.234,50 €", "1234.50"), ("1\u{202F}234,5", "1234.5"), ("1.234", "1234")];
        let mut out = String::new();
        for (mark, cases) in [(DecimalMark::Point, &point[..]), (DecimalMark::Comma, &comma)] {
            for (text, canonical) in cases {
                assert_eq!(read(text, mark, &mut out).map(|_| out.as_str()), Some(*canonical), "{text}");
            }
        }
    }

    #[test]
    fn near_misses_are_not_numbers() {
        for text in [
            "",
            "-",
            "1.",
            "1,23",
            "0,123",
            "1.2.3",
            "1.234.567",
            "+44 20",
            "EUR5",
            "e5",
            "1e",
            "--1",
            "5e3%",
        ] {
            assert_eq!(read(text, DecimalMark::Point, &mut String::new()), None, "{text}");
        }
    }

    #[test]
    fn only_what_a_float_gives_back_fits() {
        assert!(
            ["0.30000000000000004", "999999999999999", "1.500000000000000000", "0e9"].map(fits_a_float)
                == [true; 4]
        );
        assert!(
            ["4000000000000001", "1234567890123456.78", "7E9999", "1e-999"].map(fits_a_float) == [false; 4]
        );
    }
}
