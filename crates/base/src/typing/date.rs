//! Dates, times and durations as people spell them.

use std::fmt::Write;

use super::DateOrder;
use super::spelling::{Clue, Habit};
use crate::table::{Kind, temporal};

/// A two-digit year below this is in the 2000s, and any other in the 1900s.
const CENTURY_PIVOT: u32 = 50;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// How a date was spelt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date {
    pub kind: Kind,
    pub clue: Clue,
    pub short_year: bool,
    /// Whether it is a date in the order that was asked for.
    pub agrees: bool,
}

#[inline]
fn exists(year: u32, month: u32, day: u32) -> bool {
    (1..=12).contains(&month)
        && ((1..=28).contains(&day)
            || day < 32 && jiff::civil::Date::new(year as i16, month as i8, day as i8).is_ok())
}

#[inline]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| u32::from(tens) * 10 + u32::from(ones))
}

/// The kind of `2024-01-31` or `2024-01-31 08:30:00` (or with `T`): the common case.
#[inline(always)]
pub fn plain(text: &str) -> Option<Kind> {
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2, ref rest @ ..] = *text.as_bytes() else { return None };
    exists(pair(y1, y2)? * 100 + pair(y3, y4)?, pair(m1, m2)?, pair(d1, d2)?).then_some(())?;
    match *rest {
        [] => Some(Kind::Date),
        [b' ' | b'T', h1, h2, b':', m1, m2, b':', s1, s2] => {
            (pair(h1, h2)? < 24 && pair(m1, m2)? < 60 && pair(s1, s2)? < 60).then_some(Kind::DateTime)
        }
        _ => None,
    }
}

/// A run of digits: its value and its length.
type Digits = (u32, usize);

/// What is left of the text.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn run(&mut self, belongs: fn(&u8) -> bool) -> &'a str {
        let run;
        (run, self.0) = self.0.split_at(self.0.bytes().take_while(belongs).count());
        run
    }

    fn digits(&mut self, most: usize) -> Option<Digits> {
        let run = self.run(u8::is_ascii_digit);
        (1..=most)
            .contains(&run.len())
            .then(|| (run.bytes().fold(0, |sum, d| sum * 10 + u32::from(d - b'0')), run.len()))
    }

    fn sixtieths(&mut self) -> Option<u32> {
        self.digits(2).filter(|&(value, length)| length == 2 && value < 60).map(|(value, _)| value)
    }

    fn one_of(&mut self, choices: &[char]) -> Option<char> {
        let first = self.0.chars().next().filter(|c| choices.contains(c))?;
        self.0 = &self.0[first.len_utf8()..];
        Some(first)
    }

    fn skip(&mut self, choices: &[char]) {
        self.0 = self.0.trim_start_matches(choices);
    }

    /// Takes one of `words` in any case, and gives its index.
    fn word(&mut self, words: &[&str]) -> Option<usize> {
        let starts =
            |word: &&str| self.0.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        let index = words.iter().position(starts)?;
        self.0 = &self.0[words[index].len()..];
        Some(index)
    }

    /// Takes one of `names`, or three or more of its first letters, and gives its number from 1.
    fn name(&mut self, names: &[&str]) -> Option<u32> {
        let mut rest = *self;
        let word = rest.run(u8::is_ascii_alphabetic);
        let starts =
            |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        let index = names.iter().position(starts).filter(|_| word.len() >= 3)?;
        *self = rest;
        self.skip(GAPS);
        Some(index as u32 + 1)
    }

    /// Takes the point and the digits after a number of seconds.
    fn fraction(&mut self) -> Option<&'a str> {
        if self.one_of(&['.', ',']).is_none() {
            return Some("");
        }
        Some(self.run(u8::is_ascii_digit)).filter(|digits| (1..=9).contains(&digits.len()))
    }
}

const GAPS: &[char] = &[' ', '-', '/', '.', ','];

type Ymd = (u32, u32, u32);

fn day((year, length): Digits, month: u32, (day, day_length): Digits) -> Option<Ymd> {
    let year = match length {
        4 => year,
        2 if year < CENTURY_PIVOT => 2000 + year,
        2 => 1900 + year,
        _ => return None,
    };
    (day_length <= 2 && exists(year, month, day)).then_some((year, month, day))
}

/// Reads trimmed text as a date, perhaps with a time, and puts its canonical spelling in `out`:
/// in `order` if that makes it a date, and otherwise in the order of its clue.
pub fn read(text: &str, order: Option<DateOrder>, out: &mut String) -> Option<Date> {
    let mut rest = Rest(text);
    let mut date = Date { kind: Kind::Date, clue: Clue::None, short_year: false, agrees: true };
    let (year, month, day) = calendar(&mut rest, order, &mut date)?;
    out.clear();
    for (digits, after) in [(year / 100, ""), (year % 100, "-"), (month, "-"), (day, "")] {
        push_pair(out, digits, after);
    }
    if !rest.0.is_empty() {
        rest.one_of(&['T', ' ', ','])?;
        rest.skip(&[' ']);
        out.push('T');
        clock(&mut rest, out)?;
        zone(rest, out)?;
        date.kind = Kind::DateTime;
    }
    Some(date)
}

/// Reads a date or a datetime that starts `2024-01-31`, and puts its canonical spelling in `out`.
#[inline]
pub fn read_iso(text: &str, out: &mut String) -> Option<Kind> {
    let Some(kind) = plain(text) else {
        return plain(text.get(..10)?).and_then(|_| read(text, None, out)).map(|date| date.kind);
    };
    out.clear();
    out.push_str(&text[..10]);
    if kind == Kind::DateTime {
        out.extend(["T", &text[11..]]);
    }
    Some(kind)
}

fn push_pair(out: &mut String, value: u32, after: &str) {
    out.extend([value / 10, value % 10].map(|digit| char::from(b'0' + digit as u8)));
    out.push_str(after);
}

fn calendar(rest: &mut Rest, order: Option<DateOrder>, date: &mut Date) -> Option<Ymd> {
    rest.name(&WEEKDAYS);
    let leading_month = rest.name(&MONTHS);
    let first = rest.digits(4)?;
    let mut named = *rest;
    named.word(&["st", "nd", "rd", "th"]);
    named.skip(GAPS);
    if let Some(month) = leading_month.or_else(|| named.name(&MONTHS)) {
        let last = named.digits(4)?;
        *rest = named;
        let (year, day_of_month) = if first.1 == 4 { (first, last) } else { (last, first) };
        date.short_year = year.1 == 2;
        return day(year, month, day_of_month);
    }
    let separator = rest.one_of(&['-', '/', '.', '年'])?;
    let second = rest.digits(2)?;
    rest.one_of(&[if separator == '年' { '月' } else { separator }])?;
    let third = rest.digits(4)?;
    if separator == '年' {
        rest.one_of(&['日']).filter(|_| first.1 == 4)?;
    }
    if first.1 == 4 {
        // 2024.1.5 is as likely a version.
        return day(first, second.0, third).filter(|_| separator != '.' || second.1 + third.1 == 4);
    }
    date.short_year = third.1 == 2;
    in_order([first, second, third], separator, order, date)
}

/// Reads three numbers whose order the text does not give away.
fn in_order(
    [a, b, c]: [Digits; 3],
    separator: char,
    order: Option<DateOrder>,
    date: &mut Date,
) -> Option<Ymd> {
    if a.1 > 2 || date.short_year && separator != '/' && a.1 + b.1 != 4 {
        return None;
    }
    let year_first = separator == '-' || order == Some(DateOrder::Ymd);
    let readings = [
        (DateOrder::Dmy, day(c, b.0, a)),
        (DateOrder::Mdy, day(c, a.0, b)),
        (DateOrder::Ymd, day(a, b.0, c).filter(|_| year_first)),
    ];
    let mut valid = readings.into_iter().filter_map(|(order, day)| Some((order, day?)));
    let asked = valid.clone().find(|(candidate, _)| Some(*candidate) == order);
    let (first_order, first) = valid.next()?;
    let habit = Habit::Order(first_order);
    date.clue = match valid.map(|(_, other)| other == first).min() {
        None => Clue::Shows(habit),
        Some(true) => Clue::None,
        // Where dates are written with dots, the day comes first.
        Some(false) if separator == '.' && !date.short_year => Clue::Suggests(habit),
        Some(false) => Clue::Ambiguous(habit),
    };
    date.agrees = asked.is_some() || date.clue == Clue::None;
    Some(asked.map_or(first, |(_, day)| day))
}

fn clock(rest: &mut Rest, out: &mut String) -> Option<()> {
    let (mut hour, _) = rest.digits(2)?;
    rest.one_of(&[':'])?;
    let minute = rest.sixtieths()?;
    let (second, fraction) = match rest.one_of(&[':']) {
        Some(_) => (rest.sixtieths()?, rest.fraction()?),
        None => (0, ""),
    };
    rest.skip(&[' ', '\u{A0}', '\u{202F}']);
    if let Some(half) = rest.word(&["am", "pm", "a.m.", "p.m."]) {
        hour = (1..=12).contains(&hour).then_some(hour % 12 + half as u32 % 2 * 12)?;
        rest.skip(&[' ']);
    }
    (hour < 24).then_some(())?;
    for (digits, after) in [(hour, ":"), (minute, ":"), (second, if fraction.is_empty() { "" } else { "." })]
    {
        push_pair(out, digits, after);
    }
    out.push_str(fraction);
    Some(())
}

fn zone(mut rest: Rest, out: &mut String) -> Option<()> {
    if rest.word(&["Z", "UTC", "GMT"]).is_some() {
        out.push('Z');
    } else if let Some(sign) = rest.one_of(&['+', '-']) {
        let (hours, minutes) = match rest.digits(4)? {
            (both, 4) => (both / 100, both % 100),
            (hours, 2) => (hours, if rest.one_of(&[':']).is_some() { rest.sixtieths()? } else { 0 }),
            _ => return None,
        };
        (hours < 24 && minutes < 60).then(|| out.push(sign))?;
        push_pair(out, hours, ":");
        push_pair(out, minutes, "");
    }
    rest.0.is_empty().then_some(())
}

/// Reads trimmed text as a time of day, and puts its canonical spelling in `out`.
pub fn read_time(text: &str, out: &mut String) -> Option<()> {
    let mut rest = Rest(text);
    out.clear();
    clock(&mut rest, out).filter(|()| rest.0.is_empty())
}

/// Reads `36:00:00`, `8:30` or `PT1H30M`, and puts its canonical spelling in `out`.
pub fn read_duration(text: &str, out: &mut String) -> Option<()> {
    let mut rest = Rest(text);
    let sign = if rest.one_of(&['-']).is_some() { "-" } else { "" };
    let (mut seconds, mut fraction) = (0, "");
    if let Some(units) = rest.0.strip_prefix("PT").filter(|units| !units.is_empty()) {
        rest = Rest(units);
        for (unit, size) in [('H', 3600), ('M', 60), ('S', 1)] {
            let mut ahead = rest;
            let (Some((count, _)), Some(part)) = (ahead.digits(9), ahead.fraction()) else { break };
            if (size == 1 || part.is_empty()) && ahead.one_of(&[unit]).is_some() {
                (rest, seconds, fraction) = (ahead, seconds + u64::from(count) * size, part);
            }
        }
    } else {
        seconds = u64::from(rest.digits(6)?.0) * 3600;
        rest.one_of(&[':'])?;
        seconds += u64::from(rest.sixtieths()?) * 60;
        if rest.one_of(&[':']).is_some() {
            seconds += u64::from(rest.sixtieths()?);
            fraction = rest.fraction()?;
        }
    }
    rest.0.is_empty().then_some(())?;
    out.clear();
    write!(out, "{sign}PT0H0M{seconds}.{fraction}S").ok()?;
    let nanos = temporal::duration(out)?;
    out.clear();
    temporal::push_duration(out, nanos);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_canonical_date() {
        let mut out = String::new();
        let dates =
            "2024/1/31|31.01.2024|1/31/24|31-Jan-24|Jan 31, 2024|Wednesday, 31st January 2024|2024年1月31日";
        for text in dates.split('|') {
            assert_eq!(read(text, None, &mut out).map(|_| out.as_str()), Some("2024-01-31"), "{text}");
        }
        for (text, canonical) in [
            ("1/31/2024 12:05 AM", "2024-01-31T00:05:00"),
            ("31.01.2024, 8:05:09,25", "2024-01-31T08:05:09.25"),
            ("2024-01-31 08:00:00+02", "2024-01-31T08:00:00+02:00"),
            ("Wed, 31 Jan 2024 08:00:00 GMT", "2024-01-31T08:00:00Z"),
        ] {
            assert_eq!(read(text, None, &mut out).map(|_| out.as_str()), Some(canonical), "{text}");
        }
    }

    #[test]
    fn near_misses_are_not_dates() {
        for text in [
            "2023-02-29",
            "1.2.10",
            "2024.1.5",
            "13/13/2024",
            "Jan 2024",
            "2024-01-31 25:00",
            "1-2-3",
            "001/2/2024",
        ] {
            assert_eq!(read(text, None, &mut String::new()), None, "{text}");
        }
    }

    #[test]
    fn durations_have_all_three_units() {
        let mut out = String::new();
        for (text, canonical) in
            [("36:00:01.50", "PT36H0M1.5S"), ("-PT90M", "-PT1H30M0S"), ("8:30", "PT8H30M0S")]
        {
            assert_eq!(read_duration(text, &mut out).map(|()| out.as_str()), Some(canonical));
        }
    }
}
