//! Formulas with aggregates, calculated for groups of rows.

use super::accumulator::Accumulator;
use super::bind::{Binder, Node, Reach, Scope, Total};
use super::evaluate::Scratch;
use super::parse::Formula;
use super::problem::{Failure, Mistake};
use crate::diagnostic::Result;
use crate::table::{Cell, Column, Rows};

/// Formulas that give one result each for a group of rows.
///
/// 1. On any core, [`inputs`](Summary::inputs) reduces each row to the cells that the aggregates need.
/// 2. For each group, [`add`](Summary::add) takes those in row order, so that no result depends on threads.
/// 3. [`finish`](Summary::finish) gives the group's totals, and [`cell`](Summary::cell) each formula's result.
pub struct Summary {
    pub(super) formulas: Vec<Node>,
    pub(super) totals: Vec<Total>,
    reads: Vec<usize>,
    pub(super) reads_outside_totals: Vec<usize>,
}

impl Summary {
    /// Binds formulas, which may name the columns in `by` outside their aggregates. A mistake comes
    /// with the index of its formula.
    pub fn bind(formulas: &[Formula], scope: &Scope, by: &[usize]) -> Result<Summary, (usize, Mistake)> {
        Summary::bind_within(formulas, scope, Reach::Group(by))
    }

    pub(super) fn bind_within(
        formulas: &[Formula],
        scope: &Scope,
        reach: Reach,
    ) -> Result<Summary, (usize, Mistake)> {
        let mut binder = Binder::new(scope, reach);
        let mut bound = Vec::new();
        for (index, formula) in formulas.iter().enumerate() {
            bound.push(binder.formula(formula).map_err(|mistake| (index, mistake))?);
        }
        let Binder { totals, reads, reads_outside_totals, .. } = binder;
        Ok(Summary { formulas: bound, totals, reads, reads_outside_totals })
    }

    /// A column for the results of one formula, with their type and number format.
    pub fn column(&self, formula: usize, name: &str) -> Column {
        self.formulas[formula].result.column(name)
    }

    /// The columns that the formulas read, in order.
    pub fn reads(&self) -> &[usize] {
        &self.reads
    }

    /// How many aggregates there are: the inputs of a row, and the accumulators of a group.
    pub fn width(&self) -> usize {
        self.totals.len()
    }

    /// Whether a group takes more memory, the more rows it has.
    pub fn keeps_values(&self) -> bool {
        self.totals.iter().any(|total| total.function.keeps_values())
    }

    /// Adds a row's inputs to the row being built in `inputs`. After a failure, drop that row.
    #[inline]
    pub fn inputs(&self, cells: &[Cell], scratch: &mut Scratch, inputs: &mut Rows) -> Result<(), Failure> {
        let (row, out) = scratch.row(cells, &[]);
        for total in &self.totals {
            inputs.push_cell(total.input(&row, out)?);
        }
        Ok(())
    }

    /// The accumulators of a new group.
    pub fn start(&self) -> impl Iterator<Item = Accumulator> {
        self.totals.iter().map(Total::start)
    }

    /// Takes in a row's inputs, and says by how many bytes the accumulators have grown.
    #[inline]
    pub fn add<'a>(
        &self,
        accumulators: &mut [Accumulator],
        inputs: impl IntoIterator<Item = Cell<'a>>,
    ) -> Result<usize> {
        let mut grown = 0;
        for ((total, accumulator), input) in self.totals.iter().zip(accumulators).zip(inputs) {
            grown += total.add(accumulator, input)?;
        }
        Ok(grown)
    }

    /// A group's totals, as one row. Its accumulators take nothing more.
    pub fn finish(&self, accumulators: &mut [Accumulator]) -> Result<Rows> {
        let mut totals = Rows::with_capacity(16 * self.width());
        self.finish_into(accumulators, &mut totals, &mut String::new())?;
        Ok(totals)
    }

    /// The same, as a further row of `totals`.
    pub fn finish_into(
        &self,
        accumulators: &mut [Accumulator],
        totals: &mut Rows,
        scratch: &mut String,
    ) -> Result<()> {
        for (total, accumulator) in self.totals.iter().zip(accumulators) {
            total.push_result(accumulator, totals, scratch)?;
        }
        totals.end_row();
        Ok(())
    }

    /// The result of one formula for a group, from its cells in `by` and the cells of its totals.
    pub fn cell<'a>(
        &'a self,
        formula: usize,
        by: &'a [Cell<'a>],
        totals: &'a [Cell<'a>],
        scratch: &'a mut Scratch,
    ) -> Result<Cell<'a>, Failure> {
        let (row, out) = scratch.row(by, totals);
        self.formulas[formula].cell(&row, out)
    }
}
