//! A formula about one row among the others of its table: `[amount] / SUM([amount])`, `RUNNING([amount])`.
//!
//! Each row first gives its [`inputs`](TableFormula::inputs). [`Totals`] turns those, in row order,
//! into the row's totals, from which the formula's result is calculated. The first part and the last
//! run on any core. A formula without functions over rows has no inputs, and needs only the last.

use std::collections::HashMap;
use std::sync::Arc;

use super::accumulator::{self, Accumulator, OverRows};
use super::bind::{Constant, Reach, Scope};
use super::coerce;
use super::evaluate::Scratch;
use super::parse::Formula;
use super::problem::{Failure, Mistake};
use super::sorted::{InOrder, Sorted};
use super::summary::Summary;
use crate::diagnostic::Result;
use crate::spill::{Index, Spool, Stored};
use crate::table::{Cell, Column, Kind, Number, Row, Rows, Value};

/// What a group costs beside its accumulators.
const GROUP_BYTES: usize = 48;
const SAVED_GROUPS_IN_A_PAGE: usize = 16;

/// A formula that may use any function, bound to its columns.
pub struct TableFormula(Summary);

/// What stands for the values that a group's rows share: a hash of them.
pub type GroupId = [u8; 16];

impl Formula {
    /// Binds it as a formula about each row of a table.
    pub fn bind_in_table(&self, scope: &Scope) -> Result<TableFormula, Mistake> {
        let bound = Summary::bind_within(std::slice::from_ref(self), scope, Reach::Table);
        bound.map(TableFormula).map_err(|(_, mistake)| mistake)
    }
}

impl TableFormula {
    /// A column for its results, with their type and number format.
    pub fn column(&self, name: &str) -> Column {
        self.0.column(0, name)
    }

    /// The columns that it reads, in order.
    pub fn reads(&self) -> &[usize] {
        self.0.reads()
    }

    /// Its functions over rows, as they were typed. A row has an input and a total for each.
    pub fn totals(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.totals.iter().map(|total| total.text.as_str())
    }

    /// Whether a row's totals depend on later rows.
    pub fn needs_all_rows(&self) -> bool {
        self.0.totals.iter().any(|total| total.function.needs_all_rows())
    }

    /// The first column that it names.
    pub fn first_column(&self) -> Option<usize> {
        self.0.formulas[0].column
    }

    /// Whether it has aggregates, and one result for all rows that share their values in `per`.
    pub fn is_the_same_within(&self, per: &[usize]) -> bool {
        let mut totals = self.0.totals.iter();
        totals.len() > 0
            && totals.all(|total| !total.function.differs_by_row())
            && self.0.reads_outside_totals.iter().all(|column| per.contains(column))
    }

    /// Adds a row's inputs to the row being built in `inputs`. After a failure, drop that row.
    #[inline]
    pub fn inputs(&self, cells: &[Cell], scratch: &mut Scratch, inputs: &mut Rows) -> Result<(), Failure> {
        self.0.inputs(cells, scratch, inputs)
    }

    /// Its result for a row.
    #[inline]
    pub fn cell<'a>(
        &'a self,
        cells: &'a [Cell<'a>],
        totals: &'a [Cell<'a>],
        scratch: &'a mut Scratch,
    ) -> Result<Cell<'a>, Failure> {
        self.0.cell(0, cells, totals, scratch)
    }

    /// Whether it is true for a row.
    #[inline]
    pub fn test(&self, cells: &[Cell], totals: &[Cell], scratch: &mut Scratch) -> Result<bool, Failure> {
        self.0.formulas[0].condition(&scratch.row(cells, totals).0)
    }

    /// The totals of a table that has no rows, as one row.
    pub fn totals_of_no_rows(&self) -> Result<Rows> {
        self.0.finish(&mut Vec::from_iter(self.0.start()))
    }
}

/// The functions over rows of one formula, at work on a table.
///
/// If the formula [needs all rows](TableFormula::needs_all_rows), every row is shown to
/// [`gather`](Totals::gather), and then comes [`settle`](Totals::settle). In any case each row is
/// then shown to [`push`](Totals::push), in the same order.
pub struct Totals {
    formula: Arc<TableFormula>,
    groups: HashMap<GroupId, usize, foldhash::fast::FixedState>,
    /// Those of each group in turn.
    accumulators: Vec<Accumulator>,
    weight: usize,
    /// For each group, the results of the aggregates.
    settled: Rows,
    /// One for each `RANK`.
    rankings: Vec<Ranking>,
    rows_gathered: u64,
    saved: Option<Saved>,
    text: String,
}

/// The running totals of groups that have made room for others.
struct Saved {
    /// Each group's row, counted through `pages`.
    index: Index,
    pages: Vec<Stored>,
    spool: Spool,
}

impl Totals {
    /// Before the first row.
    pub fn new(formula: &Arc<TableFormula>) -> Totals {
        let ranks = formula.0.totals.iter().filter(|total| total.function == OverRows::Rank);
        let is_on = |setting: &Constant| coerce::condition(setting.value()) == Ok(true);
        Totals {
            formula: Arc::clone(formula),
            groups: HashMap::default(),
            accumulators: Vec::new(),
            weight: 0,
            settled: Rows::default(),
            rankings: ranks.map(|total| Ranking::new(total.setting.as_ref().is_some_and(is_on))).collect(),
            rows_gathered: 0,
            saved: None,
            text: String::new(),
        }
    }

    /// About how much memory its groups take.
    pub fn weight(&self) -> usize {
        self.weight
    }

    /// The index of a group, which is started if it is new.
    #[inline]
    fn group(&mut self, id: GroupId) -> Result<usize> {
        if let Some(&group) = self.groups.get(&id) {
            return Ok(group);
        }
        let summary = &self.formula.0;
        let group = self.groups.len();
        self.groups.insert(id, group);
        self.accumulators.extend(summary.start());
        self.weight += GROUP_BYTES + summary.width() * size_of::<Accumulator>();
        if let Some(saved) = &self.saved
            && let Some(row) = saved.index.get(id)?
        {
            let page = saved.pages[row as usize / SAVED_GROUPS_IN_A_PAGE].bytes()?;
            let page = Rows::read_from(&mut &*page).ok_or_else(Stored::damaged)?;
            let states = page.row(row as usize % SAVED_GROUPS_IN_A_PAGE);
            let accumulators = &mut self.accumulators[group * summary.width()..];
            for ((total, accumulator), state) in summary.totals.iter().zip(accumulators).zip(states) {
                self.weight += total.restore(accumulator, state)?;
            }
        }
        Ok(group)
    }

    /// Takes a row's inputs off the front of `cells`, for the functions that need all rows.
    pub fn gather(&mut self, id: GroupId, cells: &mut Row) -> Result<()> {
        let group = self.group(id)?;
        let totals = &self.formula.0.totals;
        let mut rankings = self.rankings.iter_mut();
        for ((total, accumulator), input) in
            totals.iter().zip(&mut self.accumulators[group * totals.len()..]).zip(cells)
        {
            if !total.function.differs_by_row() {
                self.weight += total.add(accumulator, input)?;
            } else if total.function == OverRows::Rank
                && let (Some(ranking), Some(number)) = (rankings.next(), Number::of(input))
            {
                ranking.add(group, number, self.rows_gathered)?;
            }
        }
        self.rows_gathered += 1;
        Ok(())
    }

    /// Works out the aggregates and the ranks, after the last row has been gathered.
    pub fn settle(&mut self) -> Result<()> {
        let totals = &self.formula.0.totals;
        for accumulators in self.accumulators.chunks_mut(totals.len()) {
            for (total, accumulator) in totals.iter().zip(accumulators) {
                if !total.function.differs_by_row() {
                    total.push_result(accumulator, &mut self.settled, &mut self.text)?;
                    *accumulator = total.start();
                }
            }
            self.settled.end_row();
        }
        self.rankings.iter_mut().try_for_each(Ranking::settle)
    }

    /// Takes a row's inputs off the front of `cells`, and adds its totals to the row being built in `out`.
    pub fn push(&mut self, id: GroupId, cells: &mut Row, out: &mut Rows) -> Result<()> {
        let group = self.group(id)?;
        let totals = &self.formula.0.totals;
        let mut settled = (group < self.settled.len()).then(|| self.settled.row(group)).into_iter().flatten();
        let mut rankings = self.rankings.iter_mut();
        for ((total, accumulator), input) in
            totals.iter().zip(&mut self.accumulators[group * totals.len()..]).zip(cells)
        {
            match total.function {
                OverRows::Previous => {
                    total.push_result(accumulator, out, &mut self.text)?;
                    self.weight += total.add(accumulator, input)?;
                }
                OverRows::Running | OverRows::RowNumber => {
                    total.add(accumulator, input)?;
                    total.push_result(accumulator, out, &mut self.text)?;
                }
                OverRows::Rank => match rankings.next() {
                    Some(ranking) if input.kind != Kind::Empty => {
                        out.push_cell(ranking.next()?.cell(&mut self.text))
                    }
                    _ => out.push_empty(),
                },
                _ => out.push_cell(settled.next().unwrap_or(Cell::EMPTY)),
            }
        }
        Ok(())
    }

    /// Moves every group to disk until its next row comes. The formula must not need all rows.
    pub fn make_room(&mut self) -> Result<()> {
        let saved = self.saved.get_or_insert_with(|| Saved {
            index: Index::default(),
            pages: Vec::new(),
            spool: Spool::new(0),
        });
        let totals = &self.formula.0.totals;
        let groups: Vec<(GroupId, usize)> = self.groups.drain().collect();
        for groups in groups.chunks(SAVED_GROUPS_IN_A_PAGE) {
            let mut page = Rows::default();
            for &(id, group) in groups {
                saved.index.insert(id, (saved.pages.len() * SAVED_GROUPS_IN_A_PAGE + page.len()) as u64)?;
                for (total, accumulator) in totals.iter().zip(&mut self.accumulators[group * totals.len()..])
                {
                    total.push_state(accumulator, &mut page, &mut self.text)?;
                }
                page.end_row();
            }
            let mut bytes = Vec::new();
            page.write_to(&mut bytes);
            saved.pages.push(saved.spool.put(&bytes)?);
        }
        self.accumulators.clear();
        self.weight = 0;
        Ok(())
    }
}

/// The ranks of the rows that have a number. They are sorted by group and number, which gives the
/// ranks, and then back by row.
struct Ranking {
    is_ascending: bool,
    /// Each row's group, and its number with the row's index in the 48 bits that a number leaves free.
    numbers: Sorted<4>,
    /// Each row's index and rank.
    ranks: Option<InOrder<2>>,
}

const ROW_BITS: u64 = (1 << 48) - 1;

impl Ranking {
    fn new(is_ascending: bool) -> Ranking {
        Ranking { is_ascending, numbers: Sorted::default(), ranks: None }
    }

    fn add(&mut self, group: usize, number: Number, row: u64) -> Result<()> {
        let [high, middle, low] = accumulator::item(if self.is_ascending { number } else { -number });
        self.numbers.push([group as u64, high, middle, low & !ROW_BITS | row])
    }

    fn settle(&mut self) -> Result<()> {
        let mut numbers = std::mem::take(&mut self.numbers).into_order()?;
        let mut ranks = Sorted::default();
        let mut last = [u64::MAX; 4];
        let (mut position, mut rank) = (0, 0);
        while let Some([group, high, middle, low]) = numbers.pop()? {
            let number = [group, high, middle, low & !ROW_BITS];
            position = if group == last[0] { position + 1 } else { 1 };
            if number != last {
                rank = position;
            }
            last = number;
            ranks.push([low & ROW_BITS, rank])?;
        }
        self.ranks = Some(ranks.into_order()?);
        Ok(())
    }

    fn next(&mut self) -> Result<Value<'static>> {
        let Some(ranks) = &mut self.ranks else { return Ok(Value::Empty) };
        Ok(ranks.pop()?.map_or(Value::Empty, |[_, rank]| (rank as i64).into()))
    }
}
