//! Runs a link's steps on its first rows, quickly enough to follow keystrokes.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Page;
use super::links::{self, Links};
use super::reading::{LinkStats, Needs, Purpose};
use crate::diagnostic::Result;
use crate::job::{Job, OnError, Operation, Resolved, digest};
use crate::parallel::Cancel;
use crate::plan::StepTotals;
use crate::step::{self, Context, Origins, Pipeline, SharedTable, Stacked};

/// The rows of a link that its steps are tried on.
const SAMPLE_ROWS: u64 = 10_000;
/// The tables that are kept: a link's first rows, and all those of the links that it joins.
const TABLES_KEPT: usize = 12;

/// Keeps what it has read, and does not look at a source again. Make a new one when a source has changed.
#[derive(Default)]
pub struct Sampler {
    /// Each under its link's digest, the latest first.
    tables: VecDeque<(String, Arc<SharedTable>)>,
    origins: Origins,
}

/// What some steps make of a link's first rows.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// The rows, up to as many as were taken.
    pub page: Page,
    /// Whether those were all of the link's rows, so that the result is exact.
    pub is_whole: bool,
    /// What each step did.
    pub steps: Vec<StepTotals>,
}

impl Sampler {
    /// The rows after the link's first so many `steps`. The rest of the job may be unfinished.
    pub fn sample(&mut self, job: &Job, link: usize, steps: usize, cancel: &Cancel) -> Result<Sample> {
        let job = job.resolve().up_to_step(link, steps);
        let mut first_rows = job.clone().up_to_step(link, 0);
        let limit = &mut first_rows.links[link].reading.read.limit;
        *limit = Some(limit.unwrap_or(u64::MAX).min(SAMPLE_ROWS));
        let table = self.table(first_rows, link, cancel)?;
        let is_whole = table.read < SAMPLE_ROWS;

        let mut context = Context::new(&job, &self.origins, cancel);
        let mut steps = job.links[link].shaping.steps.clone();
        for step in &mut steps {
            match &step.operation {
                // A check of the whole table cannot be judged by a part of it.
                Ok(Operation::Check { .. }) if !is_whole => step.operation = Ok(Operation::Off),
                Ok(operation) if let Some(other) = operation.partner() => {
                    context.tables.insert(other, self.table(job.clone(), other, cancel)?);
                }
                _ => {}
            }
        }
        let (input, columns) = Stacked::new(&[table], &self.origins);
        // A row that is at fault is listed, and the others are still shown.
        let mut pipeline = Pipeline::new(input, columns, OnError::Reject, context);
        step::add_all(&mut pipeline, &steps).map_err(|error| error.in_link(link))?;
        let mut stats = LinkStats::new(&job.links[link], None, None);
        let mut page = Page { origins: self.origins.clone(), ..Page::default() };
        let mut input = pipeline.take_input();
        while let Some((batch, notes)) = input.next().map_err(|error| error.in_link(link))? {
            cancel.check()?;
            stats.add(&notes)?;
            let wanted = batch.len().min(SAMPLE_ROWS as usize - page.places.len());
            page.rows.extend(&batch.rows, 0..wanted);
            page.places.extend_from_slice(&batch.places[..wanted]);
        }
        page.waves = vec![1; page.places.len()];
        let page = Page {
            columns: pipeline.columns.into(),
            warnings: stats.warnings,
            rejects: stats.rejects,
            ..page
        };
        Ok(Sample { page, is_whole, steps: stats.totals.steps })
    }

    /// All the rows of a link of `job`.
    fn table(&mut self, job: Resolved, link: usize, cancel: &Cancel) -> Result<Arc<SharedTable>> {
        let mut job = job.up_to_step(link, usize::MAX);
        job.links[link].shaping.is_needed = true;
        let needed = job.needed_by(link).into_iter().map(|index| &job.links[index]);
        let key = digest(&(needed.map(|it| (&it.reading, &it.shaping)).collect::<Vec<_>>(), job.state_key()));
        let table = match self.tables.iter().position(|(known, _)| *known == key) {
            Some(position) => self.tables.remove(position).map(|(_, table)| table),
            None => None,
        };
        let table = match table {
            Some(table) => table,
            None => {
                let needs = Needs { origins: self.origins.clone(), ..Needs::new(Purpose::default(), false) };
                Links::new(links::requests(&Arc::new(job), cancel), &needs, Vec::new()).table(link)?
            }
        };
        self.tables.push_front((key, Arc::clone(&table)));
        self.tables.truncate(TABLES_KEPT);
        Ok(table)
    }
}
