//! Gives each row the totals that a formula's functions over rows have for it.
//!
//! [`Inputs`] puts a row's group and inputs in front of it, on all cores. The next step turns those
//! into its totals: [`Running`] as the rows pass, or [`Held`] once it has seen them all. The step
//! that wanted the totals takes them off the front of each row.

use std::collections::VecDeque;
use std::sync::Arc;

use super::calculate::Calculator;
use super::{Notes, Pipeline, RowStep, Step};
use crate::diagnostic::Result;
use crate::formula::{Formula, GroupId, Mistake, TableFormula, Totals};
use crate::job::KeyColumns;
use crate::parallel::Cancel;
use crate::spill::{BatchQueue, Spool, Stored, bucket_of};
use crate::table::{Batch, Column, Key, Kind, Row, RowPlace};

/// About how many rows a partition has, when the groups do not all fit in memory at once.
const PARTITION_ROWS: usize = 100_000;
const MOST_PARTITIONS: usize = 1024;
const PAGE_BYTES: usize = 16 << 10;

/// Binds a step's formula to the columns so far.
pub fn bind(pipeline: &Pipeline, formula: &str) -> Result<Arc<TableFormula>> {
    let bound = Formula::parse(formula).and_then(|formula| formula.bind_in_table(&pipeline.scope()));
    bound.map(Arc::new).map_err(Mistake::into_error)
}

/// Adds the steps that put a formula's totals in front of each row, if it has any.
pub fn add(
    pipeline: &mut Pipeline,
    formula: &Arc<TableFormula>,
    per: &KeyColumns,
    per_burst: bool,
) -> Result<()> {
    let key = pipeline.key(per).map_err(|error| error.key("per"))?;
    if formula.totals().len() == 0 {
        return Ok(());
    }
    pipeline.add_row_step(Inputs { formula: Arc::clone(formula), columns: pipeline.columns.clone(), key });
    // Half is for the groups, and half for the rows that wait or the index of saved groups.
    let memory = pipeline.context.memory / 2;
    if formula.needs_all_rows() {
        pipeline.add_step(Held::new(formula, memory, pipeline.context.cancel.clone()));
    } else {
        pipeline.add_step(Running {
            formula: Arc::clone(formula),
            totals: Totals::new(formula),
            memory,
            per_burst,
        });
    }
    Ok(())
}

struct Inputs {
    formula: Arc<TableFormula>,
    columns: Vec<Column>,
    key: Key,
}

impl RowStep for Inputs {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight() + 32 * batch.len());
        let mut calculator = Calculator::new(&self.columns, self.formula.reads());
        let mut key = self.key.clone();
        for (row, place) in batch.iter() {
            // Seven bits of each byte make the hash text that a cell can hold.
            let hash = (key.hash(&row) & u128::from_le_bytes([0x7F; 16])).to_le_bytes();
            out.rows.push(Kind::Text, str::from_utf8(&hash).unwrap_or_default());
            calculator.load(&row, place, notes);
            let result = self.formula.inputs(&calculator.cells, &mut calculator.scratch, &mut out.rows);
            if calculator.report(result, notes).is_some() {
                out.rows.push_cells(&row);
                out.end_row(place);
            } else {
                out.abandon_row();
            }
        }
        Ok(out)
    }
}

/// Takes the group off the front of a row.
#[inline]
fn take_group(row: &mut Row) -> GroupId {
    row.next().and_then(|cell| cell.text.as_bytes().try_into().ok()).unwrap_or_default()
}

/// Adds a row to `out`, with its totals in place of its group and its inputs.
#[inline]
fn push_with_totals(totals: &mut Totals, (mut row, place): (Row, RowPlace), out: &mut Batch) -> Result<()> {
    totals.push(take_group(&mut row), &mut row, &mut out.rows)?;
    out.rows.push_cells(&row);
    out.end_row(place);
    Ok(())
}

fn with_totals(totals: &mut Totals, batch: &Batch) -> Result<Batch> {
    let mut out = Batch::with_capacity(batch.rows.weight());
    for row in batch.iter() {
        push_with_totals(totals, row, &mut out)?;
    }
    Ok(out)
}

fn gather(totals: &mut Totals, batch: &Batch) -> Result<()> {
    for mut row in batch.rows.iter() {
        totals.gather(take_group(&mut row), &mut row)?;
    }
    Ok(())
}

/// For a formula that looks only at earlier rows.
struct Running {
    formula: Arc<TableFormula>,
    totals: Totals,
    memory: usize,
    /// Whether each burst starts afresh.
    per_burst: bool,
}

impl Step for Running {
    fn push(&mut self, batch: Batch, _: &mut Notes) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight());
        for row in batch.iter() {
            if self.totals.weight() > self.memory {
                self.totals.make_room()?;
            }
            push_with_totals(&mut self.totals, row, &mut out)?;
        }
        Ok(out)
    }

    fn finish(&mut self, _: &mut Notes) -> Result<Option<Batch>> {
        if self.per_burst {
            self.totals = Totals::new(&self.formula);
        }
        Ok(None)
    }
}

/// For a formula that needs all rows. If their groups outgrow memory, the inputs are dealt into
/// partitions by group, each partition gets its totals by itself, and those are dealt back.
struct Held {
    formula: Arc<TableFormula>,
    memory: usize,
    cancel: Cancel,
    spool: Spool,
    batches: BatchQueue,
    rows: usize,
    /// `None` once the groups have outgrown memory.
    totals: Option<Totals>,
    partitions: Vec<Partition>,
    is_settled: bool,
}

impl Held {
    fn new(formula: &Arc<TableFormula>, memory: usize, cancel: Cancel) -> Held {
        let spool = Spool::new(memory);
        Held {
            formula: Arc::clone(formula),
            memory,
            cancel,
            batches: BatchQueue::new(&spool),
            spool,
            rows: 0,
            totals: Some(Totals::new(formula)),
            partitions: Vec::new(),
            is_settled: false,
        }
    }

    fn settle_in_partitions(&mut self) -> Result<()> {
        let count = (self.rows / PARTITION_ROWS).clamp(16, MOST_PARTITIONS);
        self.partitions.resize_with(count, Partition::default);
        for stored in self.batches.stored()? {
            self.cancel.check()?;
            for (row, place) in stored.batch()?.iter() {
                let partition = &mut self.partitions[partition_of(take_group(&mut row.clone()), count)];
                for cell in row.take(1 + self.formula.totals().len()) {
                    partition.page.rows.push_cell(cell);
                }
                partition.page.end_row(place);
                if partition.page.rows.weight() > PAGE_BYTES {
                    partition.store_page(&self.spool)?;
                }
            }
        }
        for partition in &mut self.partitions {
            self.cancel.check()?;
            partition.store_page(&self.spool)?;
            let mut totals = Totals::new(&self.formula);
            for page in &partition.pages {
                gather(&mut totals, &page.batch()?)?;
            }
            totals.settle()?;
            for page in &mut partition.pages {
                *page = self.spool.put_batch(&with_totals(&mut totals, &page.batch()?)?)?;
            }
        }
        Ok(())
    }

    fn with_totals_from_partitions(&mut self, batch: &Batch) -> Result<Batch> {
        let mut out = Batch::with_capacity(batch.rows.weight());
        let count = self.partitions.len();
        for (mut row, place) in batch.iter() {
            out.rows.push_cells(&self.partitions[partition_of(take_group(&mut row), count)].next_row()?);
            row.nth(self.formula.totals().len() - 1);
            out.rows.push_cells(&row);
            out.end_row(place);
        }
        Ok(out)
    }
}

impl Step for Held {
    fn push(&mut self, batch: Batch, _: &mut Notes) -> Result<Batch> {
        if let Some(totals) = &mut self.totals {
            gather(totals, &batch)?;
        }
        self.totals.take_if(|totals| totals.weight() > self.memory);
        self.rows += batch.len();
        self.batches.push(batch)?;
        Ok(Batch::default())
    }

    fn finish(&mut self, _: &mut Notes) -> Result<Option<Batch>> {
        if !self.is_settled {
            self.is_settled = true;
            match &mut self.totals {
                Some(totals) => totals.settle()?,
                None => self.settle_in_partitions()?,
            }
        }
        let Some(batch) = self.batches.pop()? else {
            *self = Held::new(&self.formula, self.memory, self.cancel.clone());
            return Ok(None);
        };
        match &mut self.totals {
            Some(totals) => with_totals(totals, &batch).map(Some),
            None => self.with_totals_from_partitions(&batch).map(Some),
        }
    }
}

fn partition_of(group: GroupId, count: usize) -> usize {
    bucket_of(xxhash_rust::xxh3::xxh3_64(&group), count)
}

/// The inputs of some groups' rows, in row order; later, their totals.
#[derive(Default)]
struct Partition {
    pages: VecDeque<Stored>,
    /// The page that is being filled, or read.
    page: Batch,
    read: usize,
}

impl Partition {
    fn store_page(&mut self, spool: &Spool) -> Result<()> {
        self.pages.push_back(spool.put_batch(&std::mem::take(&mut self.page))?);
        Ok(())
    }

    fn next_row(&mut self) -> Result<Row<'_>> {
        if self.read == self.page.len() {
            self.page = self.pages.pop_front().ok_or_else(Stored::damaged)?.batch()?;
            self.read = 0;
        }
        self.read += 1;
        Ok(self.page.rows.row(self.read - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formula::Scope;
    use crate::table::Cell;

    /// Row `n` is in the group `n % 700`, and has this number.
    fn number(row: usize) -> usize {
        row * 7 % 13
    }

    /// The totals of 3,000 rows, from a step with so much memory.
    fn totals(text: &str, memory: usize) -> Vec<Vec<String>> {
        let columns = vec![Column::new("group", Kind::Integer), Column::new("x", Kind::Integer)];
        let scope = Scope { columns: &columns, params: Default::default(), now: Default::default() };
        let formula = Arc::new(Formula::parse(text).unwrap().bind_in_table(&scope).unwrap());
        let mut step: Box<dyn Step> = match formula.needs_all_rows() {
            true => Box::new(Held::new(&formula, memory, Cancel::default())),
            false => Box::new(Running {
                formula: Arc::clone(&formula),
                totals: Totals::new(&formula),
                memory,
                per_burst: false,
            }),
        };
        let inputs = Inputs { formula, columns, key: Key::new(vec![0], false) };
        let notes = &mut Notes::default();
        let mut batches = Vec::new();
        for start in (0..3000).step_by(500) {
            let mut batch = Batch::default();
            for row in start..start + 500 {
                batch.rows.push_cell(Cell::new(Kind::Integer, &(row % 700).to_string()));
                batch.rows.push_cell(Cell::new(Kind::Integer, &number(row).to_string()));
                batch.end_row(RowPlace::new(0, row as u64));
            }
            batches.push(step.push(inputs.apply(batch, notes).unwrap(), notes).unwrap());
        }
        batches.extend(std::iter::from_fn(|| step.finish(notes).unwrap()));
        let rows = batches.iter().flat_map(|batch| batch.rows.iter());
        rows.map(|row| row.take(3).map(|cell| cell.text.to_owned()).collect()).collect()
    }

    #[test]
    fn totals_are_the_same_in_memory_and_on_disk() {
        let group = |row: usize| (row % 700..3000).step_by(700);
        let running =
            |row: usize| group(row).filter(|&other| other <= row).map(number).sum::<usize>().to_string();
        for memory in [2000, 1 << 20] {
            let expected = (0..3000_usize).map(|row| {
                let previous =
                    row.checked_sub(700).map_or(String::new(), |before| number(before).to_string());
                vec![running(row), previous, (row / 700 + 1).to_string()]
            });
            assert_eq!(totals("RUNNING([x]) & PREVIOUS([x]) & ROW()", memory), Vec::from_iter(expected));

            let expected = (0..3000).map(|row| {
                let rank = 1 + group(row).filter(|&other| number(other) / 5 > number(row) / 5).count();
                vec![group(row).map(number).sum::<usize>().to_string(), rank.to_string(), running(row)]
            });
            assert_eq!(
                totals("SUM([x]) & RANK(INT([x] / 5)) & RUNNING([x])", memory),
                Vec::from_iter(expected)
            );
        }
    }
}
