//! The steps that check a link's rows against what its output can hold.

use std::sync::{Arc, OnceLock};

use super::Epoch;
use super::excel::{self, ExceededLimit};
use super::parquet::Profile;
use super::text;
use crate::diagnostic::{Code, Error, Result};
use crate::job::{OutputFormat, Resolved, TextFormat};
use crate::step::currency::OneCurrency;
use crate::step::{Notes, Problem, Step};
use crate::table::{Batch, Column, Kind};
use crate::text::quoted;

/// What an output learns of a link's values while it checks them. It is set after the last row.
pub type Learnt = Arc<OnceLock<Profile>>;

/// The checks of the `columns` that a link writes in `format`. They keep every row where it is, and
/// mark those that they reject as no records.
pub fn limits(
    job: &Arc<Resolved>,
    link: usize,
    format: OutputFormat,
    columns: &[Column],
    learnt: &Learnt,
) -> Result<Vec<Box<dyn Step>>> {
    let mut steps: Vec<Box<dyn Step>> = Vec::new();
    if format == OutputFormat::Xlsx {
        steps.push(Box::new(ExcelLimits { columns: columns.to_vec(), epoch: Epoch::of(job) }));
    } else if let Some(step) = OneCurrency::new(columns, |index| columns[index].has_currency, true) {
        steps.push(Box::new(step));
    }
    if matches!(format, OutputFormat::Csv | OutputFormat::Tsv) {
        steps.push(Box::new(TextLimits::new(job, columns, job.output.text_format(format)?)?));
    }
    if format == OutputFormat::Parquet {
        let profile = Some(Profile::default());
        steps.push(Box::new(ParquetTypes { columns: columns.to_vec(), profile, learnt: Arc::clone(learnt) }));
    }
    if format == OutputFormat::Database {
        steps.extend(super::database::limits(job, link, columns)?);
    }
    Ok(steps)
}

/// Rejects what no cell holds, and counts what is written as text.
struct ExcelLimits {
    columns: Vec<Column>,
    epoch: Epoch,
}

impl Step for ExcelLimits {
    fn push(&mut self, mut batch: Batch, notes: &mut Notes) -> Result<Batch> {
        if !batch.rows.may_exceed_excel() {
            debug_assert!(batch.rows.iter().flatten().all(|cell| excel::excess_in(&cell, || true).is_none()));
            return Ok(batch);
        }
        for (row, place) in batch.rows.iter().zip(&mut batch.places) {
            for (cell, column) in row.zip(&self.columns) {
                let Some(excess) = excel::excess_in(&cell, || self.epoch.is_1904()) else { continue };
                if !place.is_record() {
                    break;
                }
                let (code, consequence) = excess.describe();
                let message = || format!("{} {consequence}", quoted(cell.text));
                if excess == ExceededLimit::Length {
                    notes.reject(*place, Problem::in_cell(&column.name, cell, message()));
                    *place = place.marker_only();
                } else {
                    notes.count(code, *place, &column.name, message);
                }
            }
        }
        Ok(batch)
    }
}

/// Rejects text that a file's encoding cannot hold, and counts what a spreadsheet would take for a formula.
struct TextLimits {
    columns: Vec<Column>,
    format: TextFormat,
}

impl TextLimits {
    fn new(job: &Resolved, columns: &[Column], format: TextFormat) -> Result<Self> {
        let limits = TextLimits { columns: columns.to_vec(), format };
        match columns.iter().find_map(|column| limits.refusal(&column.name)) {
            Some(reason) if job.output.has_header() => Err(Error::failed(format!("the header {reason}"))
                .hint("rename that column, or write UTF-8")
                .key("columns")),
            _ => Ok(limits),
        }
    }

    #[inline]
    fn refusal(&self, text: &str) -> Option<String> {
        let character = text::unencodable(text, &self.format)?;
        Some(format!("{} has the character {character}, which output.encoding cannot hold", quoted(text)))
    }
}

impl Step for TextLimits {
    fn push(&mut self, mut batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let is_unicode = self.format.is_unicode();
        if is_unicode && !batch.rows.may_have_signed_text() {
            return Ok(batch);
        }
        let consequence = if self.format.is_for_excel {
            "looks like a formula; written with an apostrophe before it"
        } else {
            "is written as it is, and a spreadsheet would take it for a formula; for people, set output.dialect = \"excel\""
        };
        for (row, place) in batch.rows.iter().zip(&mut batch.places) {
            for (cell, column) in row.zip(&self.columns) {
                if !place.is_record() {
                    break;
                }
                if !is_unicode && let Some(reason) = self.refusal(cell.text) {
                    notes.reject(*place, Problem::in_cell(&column.name, cell, reason));
                    *place = place.marker_only();
                } else if cell.kind == Kind::Text && text::looks_like_a_formula(cell.text) {
                    let message = || format!("{} {consequence}", quoted(cell.text));
                    notes.count(Code::FormulaText, *place, &column.name, message);
                }
            }
        }
        Ok(batch)
    }
}

/// Finds the Parquet type that holds all the values of each column.
struct ParquetTypes {
    columns: Vec<Column>,
    /// `None` after the last row.
    profile: Option<Profile>,
    learnt: Learnt,
}

impl Step for ParquetTypes {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        if let Some(profile) = &mut self.profile {
            profile.observe(batch.iter().filter(|(_, place)| place.is_record()).map(|(row, _)| row));
        }
        Ok(batch)
    }

    fn finish(&mut self, notes: &mut Notes) -> Result<Option<Batch>> {
        let Some(profile) = self.profile.take() else { return Ok(None) };
        notes.warnings.extend(profile.warnings(&self.columns));
        self.learnt.get_or_init(|| profile);
        Ok(Some(Batch::default()))
    }
}
