//! `group`: a row for each key, in order of first appearance.
//!
//! On all cores, each row is reduced to its key and what its aggregates need. [`Groups`] then adds those up
//! in row order, so no result depends on threads. Once memory is full, the rows of further keys are sorted
//! by key, added up one key at a time, and sorted back into the order of their first rows.

use std::collections::HashMap;
use std::sync::Arc;

use super::calculate::Calculator;
use super::{Notes, Pipeline, Problem, RowStep, Step, position_of};
use crate::diagnostic::{Error, Result};
use crate::formula::{Accumulator, Failure, Formula, Scratch, Summary};
use crate::job::KeyColumns;
use crate::spill::{SortKeys, Sorted, Sorter};
use crate::table::{Batch, Cell, Column, Key, Kind, Row, RowPlace};
use crate::text::quoted;

/// What a group takes in memory, besides its key and its accumulators.
const GROUP_OVERHEAD: usize = 70;

/// 128 bits, which tell keys apart as surely as the keys themselves.
type KeyHash = [u8; 16];

/// A column to calculate: its name, its formula, and the job key that holds that.
pub struct Calculated<'a> {
    pub name: &'a str,
    pub formula: &'a str,
    pub key: String,
}

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, key: &KeyColumns, values: &[Calculated]) -> Result<()> {
    let by = pipeline.key(key)?.columns().to_vec();
    let mut formulas = Vec::new();
    for value in values {
        formulas.push(Formula::parse(value.formula).map_err(|mistake| mistake.into_error().key(&value.key))?);
    }
    let summary = Summary::bind(&formulas, &pipeline.scope(), &by);
    let summary = Arc::new(summary.map_err(|(index, mistake)| mistake.into_error().key(&values[index].key))?);
    let mut columns: Vec<Column> = by.iter().map(|&index| pipeline.columns[index].clone()).collect();
    for (index, value) in values.iter().enumerate() {
        if value.name.is_empty() || position_of(&columns, value.name).is_ok() {
            let error = Error::invalid(format!("a value cannot be called {}", quoted(value.name)));
            return Err(error.hint("give it a name that no other column of the result has").key(&value.key));
        }
        columns.push(summary.column(index, value.name));
    }
    let key = Key::new((0..by.len()).collect(), key.ignore_case);
    let totals = Totals { summary: Arc::clone(&summary), key, columns: columns.clone() };
    let groups = Groups::new(totals, pipeline.result_origin()?, pipeline.context.memory);
    let input = std::mem::replace(&mut pipeline.columns, columns);
    pipeline.add_row_step(Reduce { summary, by, columns: input });
    pipeline.add_step(groups);
    Ok(())
}

/// Reduces a row to its key and the inputs of its aggregates.
struct Reduce {
    summary: Arc<Summary>,
    by: Vec<usize>,
    columns: Vec<Column>,
}

impl RowStep for Reduce {
    fn apply(&self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let mut reduced = Batch::with_capacity(batch.rows.weight() / 2);
        let mut calculator = Calculator::new(&self.columns, &[&self.by, self.summary.reads()].concat());
        for (row, place) in batch.iter() {
            calculator.load(&row, place, notes);
            for &column in &self.by {
                reduced.rows.push_cell(calculator.cells[column]);
            }
            let result = self.summary.inputs(&calculator.cells, &mut calculator.scratch, &mut reduced.rows);
            match calculator.report(result, notes) {
                Some(()) => reduced.end_row(place),
                None => reduced.abandon_row(),
            }
        }
        Ok(reduced)
    }
}

/// Adds up reduced rows, and makes a group's row of its accumulators.
struct Totals {
    summary: Arc<Summary>,
    key: Key,
    /// Those of the result.
    columns: Vec<Column>,
}

impl Totals {
    /// Takes in a reduced row, and says by how many bytes the accumulators have grown.
    #[inline]
    fn add(
        &self,
        accumulators: &mut [Accumulator],
        row: Row,
        place: RowPlace,
        notes: &Notes,
    ) -> Result<usize> {
        let added = self.summary.add(accumulators, row.skip(self.key.columns().len()));
        added.map_err(|error| error.at(notes.origins.place(place)))
    }

    /// Adds a group's cells to the row being built in `out`, and says whether it has a result. If not, it is
    /// rejected at its `first` row.
    fn push_result(
        &self,
        first: (Row, RowPlace),
        accumulators: &mut [Accumulator],
        scratch: &mut Scratch,
        out: &mut Batch,
        notes: &mut Notes,
    ) -> Result<bool> {
        let by: Vec<Cell> = first.0.clone().take(self.key.columns().len()).collect();
        let totals = self.summary.finish(accumulators)?;
        let totals: Vec<Cell> = totals.row(0).collect();
        for &cell in &by {
            out.rows.push_cell(cell);
        }
        for (index, column) in self.columns[by.len()..].iter().enumerate() {
            match self.summary.cell(index, &by, &totals, scratch) {
                Ok(cell) => out.rows.push_cell(cell),
                Err(failure) => {
                    let value = self.key.spelt(&first.0);
                    let group = if by.is_empty() {
                        "the table".to_owned()
                    } else {
                        format!("the group {}", quoted(&value))
                    };
                    let reason = format!("{} has no result for {group}: {}", column.name, failure.reason);
                    notes
                        .reject(first.1, Problem { value, reason, ..Problem::default() }.hint(Failure::HINT));
                    out.abandon_row();
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

struct Groups {
    totals: Totals,
    memory: usize,
    /// The index of each group that is in memory, by its key's hash.
    indexes: HashMap<KeyHash, usize, foldhash::fast::FixedState>,
    /// Their first rows.
    firsts: Batch,
    /// Their accumulators, group after group.
    accumulators: Vec<Accumulator>,
    weight: usize,
    /// The rows of all other groups, each with its position after its cells.
    overflow: Sorter,
    overflowed: u64,
    /// How many of the groups in memory have been given.
    given: usize,
    /// The rows that the other groups have come to.
    rest: Option<Sorted>,
    /// The place of the last row that was given.
    last: RowPlace,
}

impl Groups {
    fn new(totals: Totals, origin: usize, memory: usize) -> Groups {
        let key = totals.key.clone();
        let keys_of = move |batches: &[Batch], keys: &mut SortKeys| {
            let mut key = key.clone();
            for row in batches.iter().flat_map(|batch| batch.rows.iter()) {
                keys.bytes.extend_from_slice(key.of(&row));
                keys.end_key();
            }
        };
        Groups {
            totals,
            memory,
            indexes: HashMap::default(),
            firsts: Batch::default(),
            accumulators: Vec::new(),
            weight: 0,
            overflow: Sorter::new(memory / 2, Arc::new(keys_of)),
            overflowed: 0,
            given: 0,
            rest: None,
            last: RowPlace::new(origin, 0),
        }
    }

    /// The index of a row's group; `None` if there is no room for it.
    #[inline]
    fn group_of(&mut self, hash: KeyHash, row: &Row, place: RowPlace) -> Option<usize> {
        if let Some(&index) = self.indexes.get(&hash) {
            return Some(index);
        }
        if self.weight > self.memory {
            return None;
        }
        self.indexes.insert(hash, self.firsts.len());
        let before = self.firsts.rows.weight();
        for cell in row.clone().take(self.totals.key.columns().len()) {
            self.firsts.rows.push_cell(cell);
        }
        self.firsts.end_row(place);
        self.accumulators.extend(self.totals.summary.start());
        let accumulators = self.totals.summary.width() * size_of::<Accumulator>();
        self.weight += GROUP_OVERHEAD + self.firsts.rows.weight() - before + accumulators;
        Some(self.firsts.len() - 1)
    }

    /// For each row, its key's hash and its group, if that is known already. Many groups are far more than the
    /// processor's cache holds, and short loops let it wait for several at once.
    fn find_groups(&mut self, batch: &Batch) -> Vec<(KeyHash, Option<usize>)> {
        let mut groups = Vec::with_capacity(batch.len());
        for row in batch.rows.iter() {
            groups.push((xxhash_rust::xxh3::xxh3_128(self.totals.key.of(&row)).to_le_bytes(), None));
        }
        for (hash, group) in &mut groups {
            *group = self.indexes.get(hash).copied();
        }
        let width = self.totals.summary.width();
        for group in groups.iter().filter_map(|(_, group)| *group) {
            for accumulator in &self.accumulators[group * width..][..width] {
                accumulator.preload();
            }
        }
        groups
    }

    /// The next rows of the groups that are in memory.
    fn next_in_memory(&mut self, notes: &mut Notes) -> Result<Batch> {
        let (mut out, mut scratch) = (Batch::default(), Scratch::default());
        let width = self.totals.summary.width();
        while self.given < self.firsts.len() && out.rows.weight() < Batch::WEIGHT {
            let first = (self.firsts.rows.row(self.given), self.firsts.places[self.given]);
            let accumulators = &mut self.accumulators[self.given * width..][..width];
            if self.totals.push_result(first, accumulators, &mut scratch, &mut out, notes)? {
                out.end_row(RowPlace::default());
            }
            self.given += 1;
        }
        Ok(out)
    }

    /// The rows of the groups that were not in memory, in the order of their first rows.
    fn add_up_overflow(&mut self, notes: &mut Notes) -> Result<Sorted> {
        let mut sorted = self.overflow.finish()?;
        let mut results = Sorter::by_number(self.memory / 2);
        let (mut out, mut first, mut scratch) = (Batch::default(), Batch::default(), Scratch::default());
        let (mut group_key, mut accumulators) = (Vec::new(), Vec::new());
        while let Some((row, place, key)) = sorted.peek() {
            first.clear();
            first.push(&row, place);
            key.clone_into(&mut group_key);
            accumulators.clear();
            accumulators.extend(self.totals.summary.start());
            while let Some((row, place, _)) = sorted.peek().filter(|(_, _, key)| *key == group_key) {
                self.totals.add(&mut accumulators, row, place, notes)?;
                sorted.advance()?;
            }
            let row = first.rows.row(0);
            let position = row.clone().last().and_then(|cell| cell.text.parse().ok()).unwrap_or_default();
            if self.totals.push_result((row, place), &mut accumulators, &mut scratch, &mut out, notes)? {
                out.end_row(RowPlace::new(0, position));
            }
            if out.rows.weight() >= Batch::WEIGHT {
                results.push(std::mem::take(&mut out))?;
            }
        }
        results.push(out)?;
        results.finish()
    }

    fn next_rows(&mut self, notes: &mut Notes) -> Result<Option<Batch>> {
        if self.given < self.firsts.len() {
            return self.next_in_memory(notes).map(Some);
        }
        if self.rest.is_some() {
            let batch = self.rest.as_mut().map_or(Ok(None), Sorted::next_batch)?;
            self.rest.take_if(|_| batch.is_none());
            return Ok(batch);
        }
        self.indexes = HashMap::default();
        self.firsts = Batch::default();
        self.accumulators = Vec::new();
        self.weight = 0;
        self.given = 0;
        if std::mem::take(&mut self.overflowed) == 0 {
            return Ok(None);
        }
        self.rest = Some(self.add_up_overflow(notes)?);
        Ok(Some(Batch::default()))
    }
}

impl Step for Groups {
    fn push(&mut self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        let width = self.totals.summary.width();
        let mut overflow = Batch::default();
        for ((row, place), (hash, known)) in batch.iter().zip(self.find_groups(&batch)) {
            if let Some(group) = known.or_else(|| self.group_of(hash, &row, place)) {
                self.weight +=
                    self.totals.add(&mut self.accumulators[group * width..][..width], row, place, notes)?;
                continue;
            }
            overflow.rows.push_cells(&row);
            overflow.rows.push(Kind::Integer, itoa::Buffer::new().format(self.overflowed));
            overflow.end_row(place);
            self.overflowed += 1;
        }
        self.overflow.push(overflow)?;
        Ok(Batch::default())
    }

    fn finish(&mut self, notes: &mut Notes) -> Result<Option<Batch>> {
        // A table without rows has totals too.
        if self.totals.key.columns().is_empty() && self.last.number() == 0 && self.firsts.is_empty() {
            self.group_of(KeyHash::default(), &Row::default(), self.last.next());
        }
        let mut batch = self.next_rows(notes)?;
        for place in batch.iter_mut().flat_map(|batch| &mut batch.places) {
            self.last = self.last.next();
            *place = self.last;
        }
        Ok(batch)
    }
}
