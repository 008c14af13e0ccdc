//! The two choices that a file makes once for all its values: decimal mark and date order.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DecimalMark {
    /// 1,234.50
    #[serde(rename = ".")]
    Point,
    /// 1.234,50
    #[serde(rename = ",")]
    Comma,
}

/// The order of a date's parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// Day first: 31/01/2024.
    Dmy,
    /// Month first: 01/31/2024.
    Mdy,
    /// Year first: 24/01/31.
    Ymd,
}

/// How a file spells numbers and dates, as far as that is settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spelling {
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The order of day, month and year.
    pub date_order: Option<DateOrder>,
}

impl Spelling {
    /// What is settled on the question that `habit` answers.
    pub fn answer(&self, habit: Habit) -> Option<Habit> {
        match habit {
            Habit::Decimal(_) => self.decimal.map(Habit::Decimal),
            Habit::Order(_) => self.date_order.map(Habit::Order),
        }
    }

    /// Settles one question.
    pub fn adopt(&mut self, habit: Habit) {
        match habit {
            Habit::Decimal(mark) => self.decimal = Some(mark),
            Habit::Order(order) => self.date_order = Some(order),
        }
    }

    /// Everything that is settled.
    pub fn habits(&self) -> impl Iterator<Item = Habit> {
        self.decimal.map(Habit::Decimal).into_iter().chain(self.date_order.map(Habit::Order))
    }
}

/// One half of a [`Spelling`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habit {
    /// A decimal mark.
    Decimal(DecimalMark),
    /// A date order.
    Order(DateOrder),
}

impl Habit {
    /// The job key that sets it.
    pub fn key(self) -> &'static str {
        match self {
            Habit::Decimal(_) => "decimal",
            Habit::Order(_) => "date_order",
        }
    }

    /// That key's value.
    pub fn value(self) -> &'static str {
        match self {
            Habit::Decimal(DecimalMark::Point) => ".",
            Habit::Decimal(DecimalMark::Comma) => ",",
            Habit::Order(DateOrder::Dmy) => "dmy",
            Habit::Order(DateOrder::Mdy) => "mdy",
            Habit::Order(DateOrder::Ymd) => "ymd",
        }
    }

    /// What a value with this habit has.
    pub fn description(self) -> &'static str {
        match self {
            Habit::Decimal(DecimalMark::Point) => "a decimal point",
            Habit::Decimal(DecimalMark::Comma) => "a decimal comma",
            Habit::Order(DateOrder::Dmy) => "the day first",
            Habit::Order(DateOrder::Mdy) => "the month first",
            Habit::Order(DateOrder::Ymd) => "the year first",
        }
    }

    /// Whether both answer the same question.
    pub fn rivals(self, other: Habit) -> bool {
        self.key() == other.key()
    }
}

/// A value that shows a habit, and where it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// What it shows.
    pub habit: Habit,
    /// Its line, from 1.
    pub line: u64,
    /// Its column's index.
    pub column: usize,
    /// The value.
    pub value: String,
}

/// What a single value says about its file's spelling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Clue {
    /// Nothing: it means the same in all of them.
    None,
    /// It can be read in only one.
    Shows(Habit),
    /// It can be read in several, but one is as good as certain unless the file shows another.
    Suggests(Habit),
    /// It can be read in several, of which this is one.
    Ambiguous(Habit),
}

impl Clue {
    /// A habit that the value can be read in.
    pub fn habit(self) -> Option<Habit> {
        match self {
            Clue::None => None,
            Clue::Shows(habit) | Clue::Suggests(habit) | Clue::Ambiguous(habit) => Some(habit),
        }
    }
}
