//! The type and number format that a formula's result has, for the schema.
//!
//! As in any column, a value may differ from its column's type: each cell has its own.

use super::operators::Operator;
use crate::table::{Column, Kind, number_format};

#[derive(Clone, Debug, Default)]
pub(super) struct Type {
    /// `Empty` when it is not known.
    pub kind: Kind,
    pub format: Option<String>,
}

impl Type {
    pub fn of(kind: Kind) -> Type {
        Type { kind, format: None }
    }

    pub fn column(&self, name: &str) -> Column {
        Column { format: self.format.clone(), ..Column::new(name, self.kind) }
    }

    pub fn is_date(&self) -> bool {
        matches!(self.kind, Kind::Date | Kind::DateTime)
    }

    /// Whether it is a time or a duration.
    pub fn is_time(&self) -> bool {
        matches!(self.kind, Kind::Time | Kind::Duration)
    }

    pub fn is_quantity(&self) -> bool {
        self.kind.is_numeric() || self.is_date() || self.is_time()
    }

    /// What it is where a plain number is wanted.
    pub fn as_number(&self) -> Type {
        match self.kind {
            Kind::Integer | Kind::Number | Kind::Decimal => self.clone(),
            Kind::Boolean | Kind::Date => Type::of(Kind::Integer),
            _ => Type::of(Kind::Number),
        }
    }

    /// What a mean or a quotient of it is. Only a format with a unit still suits that.
    pub fn divided(&self) -> Type {
        let format = self.as_number().format.filter(|format| format.contains('%') || has_unit(format));
        Type { kind: Kind::Number, format }
    }

    /// The type of a result that is either this or `other`.
    pub fn or(self, other: &Type) -> Type {
        let kind = self.kind.widen(other.kind).unwrap_or(Kind::Text);
        let mut formats = [&self, other].into_iter().filter_map(|it| {
            let suits = it.kind == kind || it.kind.is_numeric() && kind.is_numeric();
            it.format.clone().filter(|_| suits)
        });
        Type { kind, format: formats.next() }
    }

    /// The type of `self operator other`.
    pub fn combined(&self, operator: Operator, other: &Type) -> Type {
        let (a, b) = (self.as_number(), other.as_number());
        match operator {
            Operator::Join => Type::of(Kind::Text),
            Operator::Add | Operator::Subtract => self.on_times(operator, other).unwrap_or_else(|| a.or(&b)),
            Operator::Multiply => {
                // A price times a quantity or a rate is in the price's currency.
                let mut units = [a.format, b.format].into_iter().flatten().filter(|format| has_unit(format));
                Type {
                    kind: a.kind.widen(b.kind).unwrap_or(Kind::Number),
                    format: units.next().filter(|_| units.next().is_none()),
                }
            }
            Operator::Divide if b.format.is_none_or(|format| !has_unit(&format)) => a.divided(),
            Operator::Divide | Operator::Power => Type::of(Kind::Number),
            _ => Type::of(Kind::Boolean),
        }
    }

    /// The type of a sum or a difference with a date, a time or a duration in it.
    fn on_times(&self, operator: Operator, other: &Type) -> Option<Type> {
        let shifted = |date: &Type, by: &Type| match (date.kind, by.kind) {
            (Kind::DateTime, _) | (_, Kind::Integer | Kind::Boolean) => date.clone(),
            _ => Type::of(Kind::DateTime),
        };
        let is_sum = operator == Operator::Add;
        match (self.is_date(), other.is_date()) {
            (true, true) if self.kind == other.kind => Some(Type::of(self.as_number().kind)),
            (true, false) => Some(shifted(self, other)),
            (false, true) if is_sum => Some(shifted(other, self)),
            (false, false) if is_sum && (self.kind == Kind::Time || other.kind == Kind::Time) => {
                Some(Type::of(Kind::Time))
            }
            (false, false) if self.is_time() || other.is_time() => Some(Type::of(Kind::Duration)),
            _ => None,
        }
    }
}

fn has_unit(format: &str) -> bool {
    number_format::unit(format).is_some()
}
