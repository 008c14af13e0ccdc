//! The labels that mark where a table starts and ends, in delimited text and on sheets.

use crate::diagnostic::{Code, Place, Warning};
use crate::source::Batch;
use crate::table::Kind;
use crate::text::quoted;
use crate::typing::is_typed;

const TOTALS: [&str; 6] = ["Total", "Totals", "Grand total", "Sum", "Summe", "Gesamt"];

/// Whether a cell says just this, whatever its case, its outer spaces and a colon after it.
pub fn says(cell: &str, text: &str) -> bool {
    let [cell, text] = [cell, text]
        .map(|text| text.trim().trim_end_matches(':').trim_end().chars().flat_map(char::to_lowercase));
    cell.eq(text)
}

/// Whether a row has a number, a date or a time that is not the name of a period, as in
/// `region,2023,2024`.
pub fn is_like_a_record<'a>(mut values: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_year = |value: &str| value.parse().is_ok_and(|year: u32| (1900..2200).contains(&year));
    let is_day = |value: &&str| is_typed(value) && value.matches(['-', '/', '.']).count() == 2;
    let of_days = values.clone().filter(is_day).count() > 1;
    values.any(|value| is_typed(value) && !is_year(value) && !(of_days && is_day(&value)))
}

/// The warning for a header that is like a record.
pub fn doubtful_header() -> Warning {
    let message = "the header holds numbers or dates; set header = false if it is the first record";
    Warning::new(Code::Header, message).settled_by("header", &["false", "true"])
}

/// Watches for a last record that looks like a line of totals. Only its author knows whether such
/// a row is a record, so it is kept.
#[derive(Default)]
pub struct Totals(Option<(u64, String)>);

impl Totals {
    /// Takes in a batch whose data is in its first `columns`.
    pub fn see(&mut self, batch: &Batch, columns: usize) {
        let Some(&number) = batch.numbers.last() else { return };
        let label = batch.rows.row(batch.rows.len() - 1).take(columns).find(|cell| cell.kind != Kind::Empty);
        let label = label.filter(|cell| TOTALS.iter().any(|word| says(cell.text, word)));
        self.0 = label.map(|cell| (number, cell.text.trim().to_owned()));
    }

    /// What to say once the table has ended.
    pub fn warning(&mut self) -> Option<Warning> {
        let (number, label) = self.0.take()?;
        let message = format!("the last record says {}; if it sums the others, set stop_at", quoted(&label));
        Some(
            Warning::new(Code::TotalsRow, message)
                .at(Place::default().row(number))
                .settled_by("stop_at", &[&label]),
        )
    }
}
