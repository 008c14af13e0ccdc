//! Counts the cells of a batch that users should hear about, as warnings.

use indexmap::IndexMap;

use super::columns::{Mapping, Supply};
use crate::diagnostic::{Code, Warning};
use crate::output::excel::Excess;
use crate::source::{Batch, Concern};
use crate::table::name_key;
use crate::text::quoted;

/// Why a cell is counted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Why {
    Source(Concern),
    Excel(Excess),
    /// The join with this index found nothing.
    NotFound(usize),
    /// It names a folder or a sheet, without its outer spaces.
    Trimmed,
    /// It is an amount that is written as text, for the sake of its currency.
    Currencies,
    /// It is an amount that is written without its currency.
    BareAmount,
}

/// A counted cell of the row at hand.
pub struct Noted<'a> {
    pub why: Why,
    pub column: &'a str,
    pub value: String,
}

/// The warnings of one batch: one for each reason and column.
#[derive(Default)]
pub struct Remarks<'a>(IndexMap<(Why, &'a str), Warning>);

impl<'a> Remarks<'a> {
    /// Counts a cell of a row that is written.
    pub fn count(
        &mut self,
        Noted { why, column, value }: Noted<'a>,
        mapping: &Mapping,
        batch: &Batch,
        row: usize,
    ) {
        let first = || {
            let (code, message) = describe(why, &quoted(&value), mapping);
            Warning::new(code, message).at(batch.origin.place().row(batch.numbers[row]).column(column))
        };
        self.0.entry((why, column)).and_modify(|warning| warning.count += 1).or_insert_with(first);
    }

    pub fn into_warnings(self) -> impl Iterator<Item = Warning> {
        self.0.into_values()
    }
}

fn describe(why: Why, value: &str, mapping: &Mapping) -> (Code, String) {
    match why {
        Why::Source(Concern::Misfit(kind)) => (Code::Misfit,
            format!(
                "{value} is not {} like the rest of its column; written as it was typed",
                kind.with_article()
            ),
        ),
        Why::Source(Concern::ErrorCell) => (Code::ErrorCell, format!("the cell holds the error {value}")),
        Why::Source(Concern::NoResult) => (Code::NoResult,
            "the formula has no saved result, so it is empty; open and save the workbook to give it one"
                .to_owned(),
        ),
        Why::Source(Concern::Uncalculated) => (Code::Uncalculated,
            "the formula's saved result is 0, which the library that wrote this file also stores when it has none; \
             open and save the workbook to be sure of it"
                .to_owned(),
        ),
        Why::Source(Concern::Untypable) => {
            (Code::Untypable, format!("no type holds {value} exactly; written as text"))
        }
        Why::Excel(excess) => (excess.describe().0, format!("{value} {}", excess.describe().1)),
        Why::NotFound(join) => {
            (Code::NotFound, format!("{value} is not a key of {}; left empty", mapping.joins[join].name))
        }
        Why::Currencies => (Code::Currencies,
            format!("{value} is written as text, since its column has several currencies"),
        ),
        Why::BareAmount => (Code::Currency,
            format!(
                "{value} is written as a number, without the currency that its whole column has; \
                 declare the column as text to keep that, or as decimal or number"
            ),
        ),
        Why::Trimmed => (Code::Trimmed, format!("{value} names a sheet or a folder without its outer spaces")),
    }
}

impl Mapping {
    /// Whether a source's column reaches the output, or a folder's or sheet's name; with
    /// `undeclared`, as the type that the source gave it.
    pub fn uses(&self, column: usize, undeclared: bool) -> bool {
        let mut picks = self.written.iter().chain(self.routing());
        picks.any(|pick| pick.supply == Supply::Source(column) && !(undeclared && pick.declared.is_some()))
    }

    /// Whether a source's warning matters to this job.
    pub fn heeds(&self, warning: &Warning, columns: &[crate::table::Column]) -> bool {
        let named =
            |name: &String| columns.iter().position(|column| name_key(&column.name) == name_key(name));
        warning
            .place
            .column
            .as_ref()
            .and_then(named)
            .is_none_or(|column| self.uses(column, !warning.code.holds_for_any_type()))
    }
}
