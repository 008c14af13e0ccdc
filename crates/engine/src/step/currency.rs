//! Sees to it that amounts which are written as bare numbers are all in one currency.

use super::{Notes, Problem, Step};
use crate::diagnostic::{Code, Result};
use crate::table::{Batch, Column};
use crate::text::quoted;
use crate::typing;

/// Rejects an amount whose currency is not that of the first one in its column.
pub struct OneCurrency {
    /// The index and name of each column, in order, and its first currency.
    columns: Vec<(usize, String, Option<&'static str>)>,
    /// Whether the amounts are counted in a warning, since the job has not asked for numbers.
    is_counted: bool,
}

impl OneCurrency {
    /// For those of `columns` that are `bare`; `None` if there are none.
    pub fn new(columns: &[Column], bare: impl Fn(usize) -> bool, is_counted: bool) -> Option<OneCurrency> {
        let indexes = (0..columns.len()).filter(|&index| bare(index));
        let columns: Vec<_> = indexes.map(|index| (index, columns[index].name.clone(), None)).collect();
        (!columns.is_empty()).then_some(OneCurrency { columns, is_counted })
    }
}

impl Step for OneCurrency {
    fn push(&mut self, mut batch: Batch, notes: &mut Notes) -> Result<Batch> {
        for (row, place) in batch.rows.iter().zip(&mut batch.places) {
            let mut cells = row.cursor();
            for (index, name, first) in &mut self.columns {
                let cell = cells.cell(*index);
                // A value that does not fit its column is written as it was typed.
                if !place.is_record() || !cell.kind.is_numeric() || cell.spelt.is_none() {
                    continue;
                }
                let Some(currency) = typing::currency(cell.source_text()) else { continue };
                let first = *first.get_or_insert(currency);
                let amount = || quoted(cell.source_text());
                if currency != first {
                    let reason = format!("{} is not in {first}, as the amounts before it are", amount());
                    let hint = "to keep each currency, list the column again with type = \"text\"";
                    notes.reject(*place, Problem::in_cell(name, cell, reason).hint(hint));
                    *place = place.marker_only();
                } else if self.is_counted {
                    notes.count(Code::Currency, *place, name, || {
                        format!(
                            "{} is written as a number, without the currency that its whole column has; \
                             declare the column as text to keep that, or as decimal or number",
                            amount()
                        )
                    });
                }
            }
        }
        Ok(batch)
    }
}
