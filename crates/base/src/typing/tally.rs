//! What the values of one column have shown so far.

use super::DecimalMark;
use super::lookalikes::Lookalikes;
use super::number::{Doubt, Number, Unit};
use super::spelling::{Clue, Habit, Spelling, Witness};
use super::{boolean, date, number};
use crate::diagnostic::{Code, Place, Warning};
use crate::table::Kind;
use crate::text::quoted;

/// What exports put where they have no value, and in the first cell of a row of totals. These stay
/// text, and leave their column's type alone.
const PLACEHOLDERS: &str = "NA|N/A|#N/A|NaN|inf|-inf|Infinity|-Infinity|NULL|None|\\N|-|–|—|0000-00-00|\
    #DIV/0!|#VALUE!|#REF!|#NUM!|#NAME?|Total|Total:|Totals|Subtotal|Grand Total|Sum|Summe|Gesamt";

/// A column with no more words than this, and ten times as many typed values, is worth a warning.
const FEW_WORDS: u64 = 3;

/// Whether trimmed text stands for no value, in a column of numbers or dates.
pub fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.split('|').any(|word| word.eq_ignore_ascii_case(text))
}

/// A value and where it is.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub text: &'a str,
    pub line: u64,
    pub column: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    kind: Kind,
    /// Whether it has any value, even a placeholder.
    filled: bool,
    /// Whether some value could not be a code.
    sure: bool,
    bare_exponent: bool,
    fractions: bool,
    unitless: bool,
    pub unit: Unit,
    unit_follows: bool,
    decimals: usize,
    pub lookalikes: Lookalikes,
    /// The first value with each clue.
    pub clues: Vec<(Clue, Witness)>,
    /// The first date with a two-digit year, and its line.
    pub short_year: Option<(String, u64)>,
    /// How many values have a type and how many have none, and the first of those with its line.
    typed: u64,
    words: u64,
    first_word: Option<(String, u64)>,
}

impl Tally {
    /// The column's type, if its spelling is settled.
    pub fn kind(&self) -> Kind {
        if self.words > 0 { Kind::Text } else { self.kind_without_words() }
    }

    fn kind_without_words(&self) -> Kind {
        let codes = !self.sure || self.bare_exponent && !self.fractions;
        if self.filled && (codes || self.unitless && self.unit == Unit::Percent) {
            Kind::Text
        } else {
            self.kind
        }
    }

    /// Whether it is text, and no further value can say more of it.
    pub fn is_text(&self) -> bool {
        self.kind == Kind::Text || self.words > FEW_WORDS
    }

    /// The warning for a column that would have a type but for a few words.
    pub fn stray_words(&self) -> Option<Warning> {
        let ((word, line), kind) = (self.first_word.as_ref()?, self.kind_without_words());
        (!self.is_text() && kind != Kind::Text && self.typed >= 10 * self.words).then(|| {
            let message = format!(
                "{} is not {} like the rest of its column, which is therefore text; \
                 correct it, or declare the column's type",
                quoted(word),
                kind.with_article()
            );
            Warning {
                count: self.words,
                ..Warning::new(Code::StrayText, message).at(Place::default().row(*line))
            }
        })
    }

    /// The Excel format that shows its unit.
    pub fn format(&self) -> Option<String> {
        let decimals = if self.decimals == 0 {
            String::new()
        } else {
            format!(".{}", "0".repeat(self.decimals.min(15)))
        };
        match self.unit {
            Unit::None => None,
            Unit::Percent => Some(format!("0{decimals}%")),
            Unit::Currency(name) if self.unit_follows => Some(format!("#,##0{decimals} \"{name}\"")),
            Unit::Currency(name) => {
                let gap = if name.ends_with(char::is_alphabetic) { " " } else { "" };
                Some(format!("\"{name}{gap}\"#,##0{decimals}"))
            }
        }
    }

    /// Takes in a value if it is a plain number that shows its decimal mark or needs none, and says whether it is.
    #[inline(always)]
    pub fn observe_plain(&mut self, value: Sighting) -> bool {
        let plain = number::plain(value.text);
        let Some((_, decimals)) = plain.filter(|&(_, decimals)| decimals != 3) else { return false };
        self.lookalikes.observe(value.text, plain);
        if decimals > 0 {
            self.note(Clue::Shows(Habit::Decimal(DecimalMark::Point)), value);
        }
        let kind = if decimals == 0 { Kind::Integer } else { Kind::Number };
        let kind = self.count(Number { kind, decimals, ..Number::default() });
        self.widen(kind);
        true
    }

    /// Takes in a trimmed value that is not empty.
    pub fn observe(&mut self, value: Sighting, set: Spelling, point_is_likely: bool, out: &mut String) {
        if self.observe_plain(value) {
            return;
        }
        let text = value.text;
        let kind = if let Some(kind) = date::plain(text) {
            self.sure = true;
            kind
        } else if let Some((number, clue)) = number::sense(text, point_is_likely, out) {
            if number.doubt == Doubt::Always || !number::fits_a_float(out) {
                Kind::Text
            } else {
                self.lookalikes.observe(text, number::plain(text));
                self.note(clue, value);
                // The decimals of 1.234 are not known until the mark is.
                let decimals = if matches!(clue, Clue::Ambiguous(_)) { 0 } else { number.decimals };
                self.count(Number { decimals, ..number })
            }
        } else {
            self.other(value, set, out)
        };
        self.widen(kind);
    }

    #[inline(always)]
    fn widen(&mut self, kind: Kind) {
        self.filled = true;
        self.typed += u64::from(kind != Kind::Empty);
        self.kind = self.kind.widen(kind).unwrap_or(Kind::Text);
    }

    fn other(&mut self, value: Sighting, set: Spelling, out: &mut String) -> Kind {
        let text = value.text;
        let kind = if boolean::read_sure(text).is_some() {
            Kind::Boolean
        } else if let Some(date) = date::read(text, set.date_order, out) {
            self.note(
                set.date_order
                    .filter(|_| date.agrees)
                    .map_or(date.clue, |order| Clue::Shows(Habit::Order(order))),
                value,
            );
            if date.short_year && self.short_year.is_none() {
                self.short_year = Some((text.to_owned(), value.line));
            }
            date.kind
        } else if date::read_time(text, out).is_some() {
            Kind::Time
        } else if text.matches(':').count() != 1 && date::read_duration(text, out).is_some() {
            // With one colon, 45:10 could be hours or minutes.
            Kind::Duration
        } else if super::plain::guarded(text).is_some() {
            Kind::Text
        } else if is_placeholder(text) {
            return Kind::Empty;
        } else {
            self.words += 1;
            self.first_word.get_or_insert_with(|| (text.to_owned(), value.line));
            return Kind::Empty;
        };
        self.sure = true;
        kind
    }

    /// Takes in only what a value shows of the file's spelling.
    pub fn listen(&mut self, value: Sighting, out: &mut String) {
        if self.clues.iter().any(|(clue, _)| matches!(clue, Clue::Shows(_)))
            || date::plain(value.text).is_some()
        {
            return;
        }
        let clue = number::sense(value.text, false, out).map(|(_, clue)| clue);
        let clue = clue.or_else(|| date::read(value.text, None, out).map(|date| date.clue));
        if let Some(clue @ Clue::Shows(_)) = clue {
            self.note(clue, value);
        }
    }

    #[inline(always)]
    fn note(&mut self, clue: Clue, value: Sighting) {
        if let Some(habit) = clue.habit().filter(|_| self.clues.iter().all(|(known, _)| *known != clue)) {
            let Sighting { text, line, column } = value;
            self.clues.push((clue, Witness { habit, line, column, value: text.to_owned() }));
        }
    }

    #[inline(always)]
    fn count(&mut self, number: Number) -> Kind {
        self.sure |= number.doubt == Doubt::None;
        self.bare_exponent |= number.doubt == Doubt::AmongIntegers;
        self.fractions |= number.doubt == Doubt::None && number.kind == Kind::Number;
        self.decimals = self.decimals.max(number.decimals);
        match (self.unit, number.unit) {
            (_, Unit::None) => self.unitless = true,
            (Unit::None, unit) => (self.unit, self.unit_follows) = (unit, number.unit_follows),
            (known, unit) if known != unit => return Kind::Text,
            _ => {}
        }
        number.kind
    }
}
