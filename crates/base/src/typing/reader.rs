//! Reads the values of one column, once its type is known.

use super::DecimalMark;
use super::number::{Doubt, Unit};
use super::plain::{guarded, narrowed};
use super::spelling::{Clue, Habit, Spelling};
use super::{boolean, date, number};
use crate::table::{Cell, EXCEL_CELL_UNITS, Kind, Rows};

/// How to read one column of one file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reader {
    /// `Empty` if no value was seen: then each is read on its own.
    pub(super) kind: Kind,
    pub(super) unit: Unit,
    pub(super) spelling: Spelling,
    pub(super) point_is_likely: bool,
}

/// What reading a value found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    /// It does not fit the column, and was kept as text.
    pub misfit: bool,
    /// It shows a habit that the file was not known to have.
    pub news: Option<Habit>,
}

/// Whether text reads as a number, a date or a time in some spelling.
pub fn is_typed(text: &str) -> bool {
    let (text, out) = (&*narrowed(text), &mut String::new());
    number::sense(text, false, out).is_some()
        || date::read(text, None, out).is_some()
        || date::read_time(text, out).is_some()
}

/// Roughly the number that text spells, with the likelier decimal mark or else the other.
pub fn figure(text: &str, mark: DecimalMark) -> Option<f64> {
    if number::plain(text).is_some_and(|(_, decimals)| decimals == 0 || mark == DecimalMark::Point) {
        return text.parse().ok();
    }
    let out = &mut String::new();
    number::read(text, mark, out).or_else(|| Some(number::sense(text, false, out)?.0))?;
    out.parse().ok()
}

impl Reader {
    /// The type that the column's values have.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether its numbers may be spelt with a currency.
    pub fn has_currency(&self) -> bool {
        self.kind.is_numeric() && matches!(self.unit, Unit::Currency(_))
    }

    /// Adds a value that is not empty to the row being built.
    #[inline(always)]
    pub fn push(&self, text: &str, rows: &mut Rows, scratch: &mut String) -> Reading {
        match self.plain(text) {
            Some(Kind::DateTime) if text.as_bytes()[10] == b' ' => {
                scratch.clear();
                scratch.push_str(&text[..10]);
                scratch.push('T');
                scratch.push_str(&text[11..19]);
                rows.push_ordinary(Cell { kind: Kind::DateTime, text: scratch, spelt: Some(text) });
            }
            Some(kind) => rows.push_ordinary(Cell::new(kind, text)),
            None => return self.push_respelt(text, rows, scratch),
        }
        Reading::default()
    }

    /// The kind of a value that needs no more than a look, and that any workbook holds as it is.
    #[inline(always)]
    fn plain(&self, text: &str) -> Option<Kind> {
        if matches!(self.kind, Kind::Integer | Kind::Number) && !matches!(self.unit, Unit::Percent) {
            return match number::plain(text)? {
                (_, 0) => Some(Kind::Integer),
                _ => (self.spelling.decimal == Some(DecimalMark::Point)).then_some(Kind::Number),
            };
        }
        match self.kind {
            Kind::Text => (!text.starts_with('=') && text.len() <= EXCEL_CELL_UNITS).then_some(Kind::Text),
            // Some workbooks count their days from 1904.
            Kind::Date | Kind::DateTime if text.as_bytes().first_chunk()? >= b"1904" => date::plain(text),
            Kind::Boolean => matches!(text, "true" | "false").then_some(Kind::Boolean),
            _ => None,
        }
    }

    #[inline(never)]
    fn push_respelt(&self, text: &str, rows: &mut Rows, out: &mut String) -> Reading {
        if let Some(inside) = guarded(text).or((self.kind == Kind::Text).then_some(text)) {
            rows.push_cell(if inside.is_empty() { Cell::EMPTY } else { Cell::new(Kind::Text, inside) });
            return Reading {
                misfit: !matches!(self.kind, Kind::Text | Kind::Empty) && !inside.is_empty(),
                news: None,
            };
        }
        let (trimmed, mut news) = (&*narrowed(text), None);
        if trimmed.is_empty() && self.kind != Kind::Empty {
            rows.push_empty();
            return Reading::default();
        }
        let kind = match self.kind {
            Kind::Integer | Kind::Number => self.number(trimmed, out, &mut news),
            Kind::Date | Kind::DateTime => self.date(trimmed, out, &mut news),
            Kind::Time => date::read_time(trimmed, out).map(|()| Kind::Time),
            Kind::Duration => date::read_duration(trimmed, out).map(|()| Kind::Duration),
            Kind::Boolean => boolean::read_sure(trimmed).map(|value| spell(value, out)),
            _ => {
                let kind =
                    self.number(trimmed, out, &mut news).or_else(|| self.date(trimmed, out, &mut news));
                // Nothing says that this column is not text, so it is no evidence.
                news = None;
                kind.or_else(|| boolean::read_sure(trimmed).map(|value| spell(value, out)))
            }
        };
        match kind {
            Some(kind) => rows.push_cell(Cell { kind, text: out, spelt: (out != text).then_some(text) }),
            None => rows.push(Kind::Text, text),
        }
        Reading { misfit: kind.is_none() && self.kind != Kind::Empty, news }
    }

    fn number(&self, text: &str, out: &mut String, news: &mut Option<Habit>) -> Option<Kind> {
        let settled = self.spelling.decimal.and_then(|mark| number::read(text, mark, out));
        let (number, clue) = match settled {
            Some(number) => (number, Clue::None),
            None => number::sense(text, self.point_is_likely, out)?,
        };
        let trusted = match self.kind {
            Kind::Number => Doubt::AmongIntegers,
            Kind::Integer => Doubt::Alone,
            _ => Doubt::None,
        };
        let unit_fits = number.unit == self.unit || number.unit == Unit::None && self.unit != Unit::Percent;
        let exact = number::plain(out).is_some() || number::fits_a_float(out);
        (number.doubt <= trusted && unit_fits && exact).then_some(())?;
        self.follow(clue, news).then_some(number.kind)
    }

    fn date(&self, text: &str, out: &mut String, news: &mut Option<Habit>) -> Option<Kind> {
        let date = date::read(text, self.spelling.date_order, out)?;
        let century_is_unannounced = self.kind == Kind::Empty && date.short_year;
        (!century_is_unannounced && (date.agrees || self.follow(date.clue, news))).then_some(date.kind)
    }

    /// Whether a value that the file's spelling does not read may be read by its own clue.
    fn follow(&self, clue: Clue, news: &mut Option<Habit>) -> bool {
        match clue {
            Clue::None => true,
            Clue::Ambiguous(_) => false,
            Clue::Shows(habit) | Clue::Suggests(habit) => {
                *news = Some(habit);
                self.spelling.answer(habit).is_none()
            }
        }
    }
}

fn spell(value: bool, out: &mut String) -> Kind {
    out.clear();
    out.push_str(boolean::canonical(value));
    Kind::Boolean
}
