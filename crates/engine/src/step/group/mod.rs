//! `group`: a row for each key, in order of first appearance.
//!
//! On all cores, each row is reduced to its key and what its aggregates need. A [`GroupTable`] then adds those up
//! in row order, so no result depends on threads. Once memory is full, the rows of further keys are dealt into
//! partitions. Each of those gets a table of its own, and their results are sorted by their first rows.

mod table;

use std::mem::replace;
use std::sync::Arc;

use self::table::{GroupTable, TakenGroups, Totals};
use super::calculate::Calculator;
use super::finishing::Finishing;
use super::{Notes, Pipeline, RowStep, Step, position_of};
use crate::diagnostic::{Error, Result};
use crate::formula::{Formula, Summary};
use crate::job::KeyColumns;
use crate::spill::{Rewound, Sorted, Sorter, Spool, Tape};
use crate::table::{Batch, Column, Key, Kind, Row, RowPlace};
use crate::text::quoted;

/// One for each value of a byte of the key's hash.
const PARTITIONS: usize = 256;
/// A block of each partition is in memory at once.
const BLOCK_WEIGHT: usize = 12 << 10;
/// The partitions that are added up at once. Each takes a quarter of the memory.
const PARTITIONS_AT_ONCE: usize = 3;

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
    let totals = Arc::new(Totals { summary: Arc::clone(&summary), key, columns: columns.clone() });
    let groups = Groups::new(totals, pipeline.result_origin()?, pipeline.context.memory);
    let input = replace(&mut pipeline.columns, columns);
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

/// The rows that a table had no room for, by partition. Each has its position after its cells.
struct Overflow {
    tapes: Vec<Tape>,
    /// How many times its rows have been dealt before, which picks the byte of the hash.
    depth: usize,
}

impl Overflow {
    fn new(spool: &Spool, depth: usize) -> Overflow {
        Overflow { tapes: (0..PARTITIONS).map(|_| Tape::new(spool, BLOCK_WEIGHT)).collect(), depth }
    }

    #[inline]
    fn tape_of(&mut self, hash: u128) -> &mut Tape {
        &mut self.tapes[usize::from(hash.to_le_bytes()[self.depth % 16])]
    }

    /// Takes those that have rows.
    fn take_partitions(&mut self) -> Vec<Partition> {
        let mut partitions = Vec::new();
        for tape in self.tapes.iter_mut().filter(|tape| !tape.is_empty()) {
            partitions.push(Partition { rows: tape.rewind(), depth: self.depth + 1 });
        }
        partitions
    }
}

/// All the rows of some groups.
struct Partition {
    rows: Rewound,
    depth: usize,
}

/// What a partition comes to: results, each numbered as its group's first row, and what is left to add up.
type AddedUp = (Vec<Batch>, Vec<Partition>);

impl Partition {
    fn add_up(self, mut table: GroupTable, spool: &Spool, notes: &mut Notes) -> Result<AddedUp> {
        let mut overflow = Overflow::new(spool, self.depth);
        for batch in self.rows {
            table.push(&batch?, notes, |hash, row, place| {
                let tape = overflow.tape_of(hash);
                tape.open.push(row, place);
                tape.settle()
            })?;
        }
        let position = |first: Row| first.last().and_then(|cell| cell.text.parse().ok()).unwrap_or_default();
        let mut results = Vec::new();
        for groups in table.into_groups() {
            results.push(groups.results(position, notes)?);
        }
        Ok((results, overflow.take_partitions()))
    }
}

/// The step that adds up reduced rows.
struct Groups {
    totals: Arc<Totals>,
    memory: usize,
    spool: Spool,
    table: GroupTable,
    overflow: Overflow,
    overflowed: u64,
    /// Set from the first call of `finish` to the last.
    results: Option<Results>,
    /// The place of the last row that was given.
    last: RowPlace,
}

/// The groups that have not been given yet, in the stages that they go through.
struct Results {
    in_memory: TakenGroups,
    calculating: Finishing<Batch>,
    partitions: Vec<Partition>,
    adding_up: Finishing<AddedUp>,
    sorter: Sorter,
    sorted: Option<Sorted>,
}

impl Groups {
    fn new(totals: Arc<Totals>, origin: usize, memory: usize) -> Groups {
        let spool = Spool::new(memory / 4);
        Groups {
            table: GroupTable::new(&totals, memory, &spool),
            overflow: Overflow::new(&spool, 0),
            overflowed: 0,
            results: None,
            last: RowPlace::new(origin, 0),
            totals,
            memory,
            spool,
        }
    }

    fn next_rows(&mut self, notes: &mut Notes) -> Result<Option<Batch>> {
        let results = self.results.get_or_insert_with(|| Results {
            in_memory: replace(&mut self.table, GroupTable::new(&self.totals, self.memory, &self.spool))
                .into_groups(),
            calculating: Finishing::default(),
            partitions: self.overflow.take_partitions(),
            adding_up: Finishing::default(),
            sorter: Sorter::by_number(self.memory),
            sorted: None,
        });
        while !results.calculating.is_full()
            && let Some(groups) = results.in_memory.next()
        {
            results.calculating.push(notes, move |notes| groups.results(|_| 0, notes));
        }
        if let Some(batch) = results.calculating.pop(notes)? {
            return Ok(Some(batch));
        }

        while results.adding_up.len() < PARTITIONS_AT_ONCE
            && let Some(partition) = results.partitions.pop()
        {
            let table = GroupTable::new(&self.totals, self.memory / 4, &self.spool);
            let spool = self.spool.clone();
            results.adding_up.push(notes, move |notes| partition.add_up(table, &spool, notes));
        }
        if let Some((batches, left)) = results.adding_up.pop(notes)? {
            results.partitions.extend(left);
            for batch in batches {
                results.sorter.push(batch)?;
            }
            return Ok(Some(Batch::default()));
        }

        match &mut results.sorted {
            Some(sorted) => sorted.next_batch(),
            None => results.sorted.insert(results.sorter.finish()?).next_batch(),
        }
    }
}

impl Step for Groups {
    fn push(&mut self, batch: Batch, notes: &mut Notes) -> Result<Batch> {
        self.table.push(&batch, notes, |hash, row, place| {
            let tape = self.overflow.tape_of(hash);
            tape.open.rows.push_cells(row);
            tape.open.rows.push(Kind::Integer, itoa::Buffer::new().format(self.overflowed));
            tape.open.end_row(place);
            self.overflowed += 1;
            tape.settle()
        })?;
        Ok(Batch::default())
    }

    fn finish(&mut self, notes: &mut Notes) -> Result<Option<Batch>> {
        // A table without rows has totals too.
        let is_first = self.last.number() == 0 && self.results.is_none();
        if is_first && self.totals.key.columns().is_empty() && self.table.is_empty() {
            self.table.start_group(0, &Row::default(), self.last.next());
        }
        let Some(mut batch) = self.next_rows(notes)? else {
            self.results = None;
            return Ok(None);
        };
        for place in &mut batch.places {
            self.last = self.last.next();
            *place = self.last;
        }
        Ok(Some(batch))
    }
}
