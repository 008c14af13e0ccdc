//! Gives a value the type that the job declares for it, or says why it cannot have it.

use super::number::Unit;
use super::plain::narrowed;
use super::spelling::{Clue, Spelling};
use super::{boolean, date, number};
use crate::table::{Cell, Kind, temporal};
use crate::text::quoted;

/// `cell` as a value of the type `to`; its text may be written to `scratch`. Nothing is rounded
/// or cut: the error says why not, and which key settles it if one does.
pub fn convert<'a>(
    cell: Cell<'a>,
    to: Kind,
    spelling: &Spelling,
    scratch: &'a mut String,
) -> Result<Cell<'a>, String> {
    let source = cell.source_text();
    if cell.kind == to || cell.kind == Kind::Empty {
        return Ok(cell);
    } else if to == Kind::Text {
        return Ok(Cell::new(Kind::Text, source));
    } else if source.trim().is_empty() {
        return Ok(Cell::EMPTY);
    }
    let refuse = |why: &str| format!("{} {why}", quoted(source));
    let misfit = || refuse(&format!("is not {}", to.with_article()));
    let from = if cell.kind == Kind::Text {
        read_as(source, to, spelling, scratch).map_err(|why| why.map_or_else(misfit, |why| refuse(&why)))?
    } else {
        scratch.clear();
        scratch.push_str(cell.text);
        cell.kind
    };
    if to == Kind::Number && from.is_numeric() && !number::fits_a_float(scratch) {
        return Err(refuse("has more digits than a number holds; declare it as decimal or text"));
    }
    recast(from, to, scratch).ok_or_else(misfit)?;
    Ok(Cell { kind: to, text: scratch, spelt: (scratch != source).then_some(source) })
}

/// Reads text as something of `to`'s family. The error is a reason, if there is a special one.
pub fn read_as(text: &str, to: Kind, spelling: &Spelling, out: &mut String) -> Result<Kind, Option<String>> {
    let text = &*narrowed(text);
    let (kind, clue) = match to {
        Kind::Integer | Kind::Number | Kind::Decimal => {
            let settled = spelling.decimal.and_then(|mark| number::read(text, mark, out));
            let (number, clue) = match settled {
                Some(number) => (number, Clue::None),
                None => number::sense(text, false, out).ok_or(None)?,
            };
            (number.unit != Unit::Percent || to != Kind::Integer)
                .then_some((number.kind, clue))
                .ok_or(None)?
        }
        Kind::Date | Kind::DateTime => {
            let date = date::read(&with_dashes(text), spelling.date_order, out).ok_or(None)?;
            (date.kind, if date.agrees { Clue::None } else { date.clue })
        }
        Kind::Time => date::read_time(text, out).map(|()| (to, Clue::None)).ok_or(None)?,
        Kind::Duration => date::read_duration(text, out).map(|()| (to, Clue::None)).ok_or(None)?,
        Kind::Boolean => {
            out.clear();
            out.push_str(boolean::read(text).map(boolean::canonical).unwrap_or(text));
            (if boolean::read(text).is_some() { to } else { Kind::Integer }, Clue::None)
        }
        _ => return Err(None),
    };
    match (clue, clue.habit().and_then(|habit| spelling.answer(habit))) {
        (Clue::Ambiguous(habit), None) => {
            Err(Some(format!("can be read in more than one way; set {}", habit.key())))
        }
        (_, Some(settled)) => {
            Err(Some(format!("cannot be read with {} = \"{}\"", settled.key(), settled.value())))
        }
        _ => Ok(kind),
    }
}

/// `20240131` as `2024-01-31`: eight digits are a date only where the job says so.
fn with_dashes(text: &str) -> std::borrow::Cow<'_, str> {
    if text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]).into()
    } else {
        text.into()
    }
}

/// Respells a canonical value as another type, if that loses nothing.
fn recast(from: Kind, to: Kind, text: &mut String) -> Option<()> {
    match (from, to) {
        _ if from == to => {}
        (_, Kind::Number) if from.is_numeric() => {}
        (_, Kind::Decimal) if from.is_numeric() => without_exponent(text)?,
        (_, Kind::Integer) if from.is_numeric() => {
            without_exponent(text)?;
            let point = text.find('.').unwrap_or(text.len());
            text[point..].bytes().skip(1).all(|digit| digit == b'0').then(|| text.truncate(point))?;
        }
        (Kind::Integer, Kind::Boolean) => {
            *text = boolean::canonical(["0", "1"].iter().position(|digit| digit == text)? == 1).to_owned();
        }
        (Kind::Integer, Kind::Date | Kind::DateTime) => {
            *text = with_dashes(text).into_owned();
            recast(date::plain(text)?, to, text)?;
        }
        (Kind::Date, Kind::DateTime) => text.push_str("T00:00:00"),
        (Kind::DateTime, Kind::Date) => {
            matches!(temporal::datetime(text)?, (_, 0, "")).then(|| text.truncate(10))?
        }
        (Kind::Time, Kind::Duration) => {
            let (nanos, _) = temporal::clock(text)?;
            text.clear();
            temporal::push_duration(text, nanos.into());
        }
        (Kind::Duration, Kind::Time) => {
            let nanos = i64::try_from(temporal::duration(text)?)
                .ok()
                .filter(|nanos| (0..temporal::DAY).contains(nanos))?;
            text.clear();
            temporal::push_clock(text, nanos);
        }
        _ => return None,
    }
    Some(())
}

/// Writes `1.5e3` out as `1500`.
fn without_exponent(text: &mut String) -> Option<()> {
    let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else { return Some(()) };
    let exponent = exponent.parse::<isize>().ok().filter(|exponent| (-400..=400).contains(exponent))?;
    let (sign, mantissa) = mantissa.split_at(usize::from(mantissa.starts_with('-')));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let before = "0".repeat(exponent.min(0).unsigned_abs());
    let after = "0".repeat((exponent.max(0) as usize).saturating_sub(fraction.len()));
    let digits = format!("{before}{whole}{fraction}{after}");
    let (whole, fraction) = digits.split_at(whole.len() + exponent.max(0) as usize);
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    *text = format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." });
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(from: Kind, text: &str, to: Kind) -> Result<String, String> {
        convert(Cell::new(from, text), to, &Spelling::default(), &mut String::new())
            .map(|cell| cell.text.to_owned())
    }

    #[test]
    fn what_loses_nothing_is_converted() {
        use Kind::*;
        for (from, text, to, result) in [
            (Text, " 007 ", Integer, "7"),
            (Text, "1.234,50", Decimal, "1234.50"),
            (Text, "12345678901234567890.5", Decimal, "12345678901234567890.5"),
            (Number, "1.5e3", Integer, "1500"),
            (Number, "-1.25e-3", Decimal, "-0.00125"),
            (Number, "2.00", Integer, "2"),
            (Integer, "20240131", Date, "2024-01-31"),
            (Text, "1", Boolean, "true"),
            (DateTime, "2024-01-31T00:00:00", Date, "2024-01-31"),
            (Time, "08:30:00", Duration, "PT8H30M0S"),
        ] {
            assert_eq!(declared(from, text, to).as_deref(), Ok(result));
        }
    }

    #[test]
    fn what_would_change_is_refused() {
        use Kind::*;
        for (from, text, to, reason) in [
            (Number, "2.5", Integer, "is not an integer"),
            (Text, "03/04/2025", Date, "set date_order"),
            (Text, "1,234", Number, "set decimal"),
            (Integer, "4000000000000001", Number, "more digits"),
            (DateTime, "2024-01-31T08:00:00", Date, "is not a date"),
            (Integer, "2", Boolean, "is not a boolean"),
        ] {
            assert!(declared(from, text, to).unwrap_err().contains(reason), "{text}");
        }
    }
}
