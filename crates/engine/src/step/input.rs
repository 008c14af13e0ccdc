//! A source as the input of a pipeline: its rows get their places, and are cut where bursts end.

use std::ops::Range;
use std::sync::Arc;

use super::{Input, Notes, Origins, Problem, Rejection};
use crate::diagnostic::Result;
use crate::job::{FetchUnit, Reading};
use crate::source::{self, Fault, Origin, Source};
use crate::table::{Batch, RowPlace};
use crate::text::quoted;

/// The rows of a source, up to its link's `limit`.
pub struct SourceRows {
    source: Box<dyn Source>,
    origins: Origins,
    /// The last batch's origin, and its index.
    origin: Option<(Arc<Origin>, usize)>,
    /// The batch at hand, and its next row.
    current: Option<(source::SourceBatch, usize)>,
    /// The records that the limit still allows.
    left: Option<u64>,
    burst: Option<(FetchUnit, u64)>,
    /// The rows read in this burst; or, by files, this burst's number.
    in_burst: u64,
    /// Whether rows that cannot be written are handed on as any other, so that they can be looked at.
    keeps_faulty: bool,
}

impl SourceRows {
    /// The rows as the link reads them.
    pub fn new(source: Box<dyn Source>, link: &Reading, origins: &Origins) -> Self {
        SourceRows {
            source,
            origins: origins.clone(),
            origin: None,
            current: None,
            left: link.limit,
            burst: link.fetch.burst().filter(|&unit| unit > 0).map(|unit| (link.fetch.of, unit)),
            in_burst: 0,
            keeps_faulty: false,
        }
    }

    /// The same rows, for someone who wants to see them as they are.
    pub fn unchecked(self) -> Self {
        SourceRows { burst: None, keeps_faulty: true, ..self }
    }

    fn index_of(&mut self, origin: &Arc<Origin>) -> Result<usize> {
        match &self.origin {
            Some((known, index)) if known == origin => Ok(*index),
            _ => Ok(self.origin.insert((Arc::clone(origin), self.origins.add(origin)?)).1),
        }
    }

    fn problem(&self, fault: &Fault) -> Problem {
        Problem {
            column: fault.column.map(|column| self.source.columns()[column].name.clone()),
            value: fault.value.clone(),
            reason: fault.reason.clone(),
            hint: fault.hint.clone(),
        }
    }

    /// Reads the next batch, and notes what it says of its whole origin.
    fn read(&mut self, notes: &mut Notes) -> Result<Option<source::SourceBatch>> {
        let Some(mut batch) = self.source.next()? else { return Ok(None) };
        notes.consumed = batch.consumed;
        notes.warnings = std::mem::take(&mut batch.warnings);
        for fault in batch.faults.iter().filter(|fault| fault.row.is_none()) {
            notes.rejections.push(Rejection {
                place: batch.origin.place(),
                problem: self.problem(fault),
                step: None,
            });
        }
        Ok(Some(batch))
    }

    /// The places of some of a batch's rows. What is wrong with them goes into `notes`.
    fn places(
        &mut self,
        batch: &source::SourceBatch,
        rows: Range<usize>,
        notes: &mut Notes,
    ) -> Result<Vec<RowPlace>> {
        let origin = self.index_of(&batch.origin)?;
        let numbers = batch.numbers[rows.clone()].iter();
        let mut places: Vec<RowPlace> = numbers.map(|&number| RowPlace::new(origin, number)).collect();
        for fault in &batch.faults {
            let Some(row) = fault.row.filter(|row| rows.contains(row)) else { continue };
            let place = &mut places[row - rows.start];
            if place.is_record() && !self.keeps_faulty {
                notes.reject(*place, self.problem(fault));
                *place = place.marker_only();
            }
        }
        for remark in batch.remarks.iter().filter(|remark| rows.contains(&remark.row)) {
            let place = places[remark.row - rows.start];
            if place.is_record() {
                let value = || quoted(batch.rows.row(remark.row).cell(remark.column).source_text());
                let column = &self.source.columns()[remark.column].name;
                notes.count(remark.concern.code(), place, column, || remark.concern.describe(&value()));
            }
        }
        Ok(places)
    }
}

impl Input for SourceRows {
    fn next(&mut self) -> Result<Option<(Batch, Notes)>> {
        if self.left == Some(0) {
            return Ok(None);
        }
        let mut notes = Notes::new(&self.origins);
        if self.current.is_none() {
            self.current = self.read(&mut notes)?.map(|batch| (batch, 0));
        }
        let Some((batch, first)) = self.current.take() else { return Ok(None) };
        let mut count = ((batch.rows.len() - first) as u64).min(self.left.unwrap_or(u64::MAX));
        match self.burst {
            Some((FetchUnit::Files, unit)) if batch.origin.index as u64 / unit > self.in_burst => {
                self.in_burst = batch.origin.index as u64 / unit;
                notes.ends_burst = true;
                count = 0;
            }
            Some((FetchUnit::Rows, unit)) => {
                count = count.min(unit - self.in_burst);
                self.in_burst = (self.in_burst + count) % unit;
                notes.ends_burst = count > 0 && self.in_burst == 0;
            }
            _ => {}
        }
        notes.read = count;
        if let Some(left) = &mut self.left {
            *left -= count;
            notes.consumed = count;
        }
        let rows = first..first + count as usize;
        let mut taken = Batch { places: self.places(&batch, rows.clone(), &mut notes)?, ..Batch::default() };
        if rows.len() == batch.rows.len() {
            taken.rows = batch.rows;
        } else {
            taken.rows.extend(&batch.rows, rows.clone());
            self.current = (rows.end < batch.rows.len()).then_some((batch, rows.end));
        }
        Ok(Some((taken, notes)))
    }
}
