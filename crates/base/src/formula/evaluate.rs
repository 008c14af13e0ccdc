//! Calculates a bound formula for one row.

use std::cell::{Cell as Counter, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use bumpalo::Bump;

use super::bind::{Binder, Call, Node, Operation, Reach, Scope};
use super::coerce;
use super::functions::{Body, Prepared};
use super::operators::Operator;
use super::parse::Formula;
use super::problem::{Failure, Mistake, Outcome};
use crate::table::{Cell, Column, Decimal, Kind, Moment, Number, Value};
use crate::typing::{self, Spelling};

/// The text that a formula may build for one row, on the way to its result included.
const MOST_TEXT_BYTES: usize = 16 << 20;
/// How many patterns, formats and zones that come from the data are kept ready.
const MOST_PREPARED: usize = 64;

/// A formula about one row at a time, bound to its columns.
pub struct RowFormula {
    pub(super) root: Node,
    pub(super) text: String,
    reads: Vec<usize>,
}

impl Formula {
    /// Binds it as a formula about one row, without aggregates.
    pub fn bind(&self, scope: &Scope) -> Result<RowFormula, Mistake> {
        let mut binder = Binder::new(scope, Reach::Row);
        let root = binder.formula(self)?;
        Ok(RowFormula { root, text: self.text().to_owned(), reads: binder.reads })
    }
}

impl RowFormula {
    /// A column for its results, with their type and number format.
    pub fn column(&self, name: &str) -> Column {
        self.root.result.column(name)
    }

    /// The columns that it reads, in order.
    pub fn reads(&self) -> &[usize] {
        &self.reads
    }

    /// Its result for a row.
    #[inline]
    pub fn cell<'a>(&'a self, cells: &'a [Cell<'a>], scratch: &'a mut Scratch) -> Result<Cell<'a>, Failure> {
        let (row, out) = scratch.row(cells, &[]);
        self.root.cell(&row, out)
    }

    /// Whether it is true for a row.
    #[inline]
    pub fn test(&self, cells: &[Cell], scratch: &mut Scratch) -> Result<bool, Failure> {
        self.root.condition(&scratch.row(cells, &[]).0)
    }
}

/// The memory that calculating reuses from row to row. Each thread needs its own.
#[derive(Default)]
pub struct Scratch {
    /// How the rows' source spells numbers and dates, for reading its text as one.
    pub spelling: Spelling,
    workspace: Workspace,
    result: String,
}

#[derive(Default)]
pub(super) struct Workspace {
    /// The text that was built for this row.
    arena: Bump,
    text_bytes: Counter<usize>,
    /// The columns where this row has a placeholder.
    placeholders: RefCell<Vec<usize>>,
    prepared: RefCell<HashMap<String, Arc<Prepared>>>,
}

impl Workspace {
    #[inline]
    fn end_row(&mut self) {
        if self.text_bytes.take() > 0 {
            self.arena.reset();
        }
        self.placeholders.get_mut().clear();
    }
}

impl Scratch {
    /// Starts on a row, and gives the place for its result's text.
    #[inline]
    pub(super) fn row<'a>(
        &'a mut self,
        cells: &'a [Cell<'a>],
        totals: &'a [Cell<'a>],
    ) -> (Row<'a>, &'a mut String) {
        self.workspace.end_row();
        (Row { cells, totals, spelling: self.spelling, workspace: &self.workspace }, &mut self.result)
    }

    /// The columns where the last row had a placeholder such as `N/A`, which was taken as empty.
    #[inline]
    pub fn placeholders(&mut self) -> &[usize] {
        self.workspace.placeholders.get_mut()
    }
}

/// What a formula is being calculated for.
pub(super) struct Row<'a> {
    pub cells: &'a [Cell<'a>],
    /// The results of its functions over rows.
    pub totals: &'a [Cell<'a>],
    pub spelling: Spelling,
    pub workspace: &'a Workspace,
}

impl<'a> Row<'a> {
    /// Fails if the row's text would pass its limit with `bytes` more.
    pub fn check_room(&self, bytes: usize) -> Outcome<()> {
        if bytes > MOST_TEXT_BYTES.saturating_sub(self.workspace.text_bytes.get()) {
            return Err(Failure::value(format!(
                "a formula builds at most {} MiB of text",
                MOST_TEXT_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// Appends to text that is being built.
    pub fn append(&self, text: &mut String, more: &str) -> Outcome<()> {
        self.check_room(text.len() + more.len())?;
        text.push_str(more);
        Ok(())
    }

    /// Keeps text until the next row.
    pub fn keep(&self, text: &str) -> Outcome<&'a str> {
        self.check_room(text.len())?;
        self.workspace.text_bytes.update(|bytes| bytes + text.len());
        Ok(self.workspace.arena.alloc_str(text))
    }

    #[inline]
    pub fn text(&self, value: Value<'a>) -> Outcome<&'a str> {
        if let Value::Text(text) = value {
            return Ok(text);
        }
        self.keep(&coerce::to_text(value))
    }

    /// The text of all of `nodes`, end to end.
    pub fn join(&self, nodes: impl Iterator<Item = &'a Node>) -> Outcome<Value<'a>> {
        let mut joined = String::with_capacity(64);
        for node in nodes {
            coerce::write_text(node.value(self)?, &mut joined);
            self.check_room(joined.len())?;
        }
        self.keep(&joined).map(Value::Text)
    }
}

impl Node {
    /// Its value, which is never `Error` or `Json`: the first is a failure, and the second is text.
    #[inline]
    pub fn value<'a>(&'a self, row: &Row<'a>) -> Outcome<Value<'a>> {
        match self.operand(row) {
            Err(failure) if failure.is_missing() => Ok(Value::Empty),
            outcome => outcome,
        }
    }

    /// Its value, to calculate with. A mean of no values is not 0, so the result is then missing too.
    #[inline]
    fn operand<'a>(&'a self, row: &Row<'a>) -> Outcome<Value<'a>> {
        if let Some(constant) = &self.constant {
            return Ok(constant.value());
        }
        match self.operation {
            Operation::Cell { index, has_placeholders } => {
                match Value::of(row.cells.get(index).copied().unwrap_or_default()) {
                    Value::Text(text) if has_placeholders => Ok(self.unless_placeholder(text, row)),
                    Value::Json(text) => Ok(Value::Text(text)),
                    Value::Error(error) => Err(self.blame(Failure::new(error, "the cell holds this error"))),
                    value => Ok(value),
                }
            }
            _ => self.calculate(row).map_err(|failure| self.blame(failure)),
        }
    }

    #[cold]
    fn unless_placeholder<'a>(&self, text: &'a str, row: &Row) -> Value<'a> {
        if text.trim().is_empty() {
            return Value::Empty;
        } else if !typing::is_placeholder(text.trim()) {
            return Value::Text(text);
        }
        let mut columns = row.workspace.placeholders.borrow_mut();
        if let Some(column) = self.column.filter(|column| !columns.contains(column)) {
            columns.push(column);
        }
        Value::Empty
    }

    fn calculate<'a>(&'a self, row: &Row<'a>) -> Outcome<Value<'a>> {
        match &self.operation {
            Operation::Literal | Operation::Cell { .. } => Ok(Value::Empty),
            Operation::Total { index, is_guarded } => match Value::of(row.totals[*index]) {
                Value::Error(error) if *is_guarded => Err(Failure::new(error, "there are no values")),
                Value::Error(_) => Err(Failure::missing()),
                Value::Json(text) => Ok(Value::Text(text)),
                value => Ok(value),
            },
            Operation::Negative(inner) => Ok(Value::Number(-inner.number(row)?)),
            Operation::Percent(inner) => {
                let hundredth = Number::Exact(Decimal::new(1, 2).unwrap_or(Decimal::ZERO));
                Operator::Multiply.calculate(inner.quantity(row)?, Value::Number(hundredth))
            }
            Operation::Chain(first, rest) => match &rest[..] {
                [(operator, second)] if operator.is_comparison() => {
                    let holds = operator.holds(first.value(row)?, second.value(row)?, row.spelling);
                    holds.map(Value::Boolean)
                }
                [(Operator::Join, _), ..] => {
                    row.join([&**first].into_iter().chain(rest.iter().map(|(_, node)| node)))
                }
                _ => {
                    let mut result = first.quantity(row)?;
                    for (operator, operand) in rest {
                        let next = operator.calculate(result, operand.quantity(row)?);
                        result = next.map_err(|failure| operand.blame(failure))?;
                    }
                    Ok(result)
                }
            },
            Operation::Call(call) => match call.function.body {
                Body::Row(calculate) | Body::RowOrRows(calculate, _) => calculate(&Arguments { call, row }),
                Body::Clock(_) | Body::Rows(_) => Ok(Value::Empty),
            },
        }
    }

    pub fn blame(&self, failure: Failure) -> Failure {
        failure.in_column(self.column)
    }

    #[inline]
    fn quantity(&self, row: &Row) -> Outcome<Value<'static>> {
        coerce::quantity(self.operand(row)?, row.spelling).map_err(|failure| self.blame(failure))
    }

    #[inline]
    fn number(&self, row: &Row) -> Outcome<Number> {
        self.quantity(row).map(coerce::serial)
    }

    #[inline]
    pub fn condition(&self, row: &Row) -> Outcome<bool> {
        coerce::condition(self.value(row)?).map_err(|failure| self.blame(failure))
    }

    /// Its value as a cell to write, whose text may be in `out`. `""` is an empty cell.
    #[inline]
    pub fn cell<'a>(&'a self, row: &Row<'a>, out: &'a mut String) -> Outcome<Cell<'a>> {
        let value = self.value(row)?;
        if matches!(value, Value::Empty | Value::Text("")) {
            return Ok(Cell::EMPTY);
        }
        // A cell that is only passed on keeps its type, every digit and its spelling.
        match self.operation {
            Operation::Cell { index, .. } => return Ok(row.cells[index]),
            Operation::Total { index, .. } if !matches!(value, Value::Number(_)) => {
                return Ok(row.totals[index]);
            }
            _ => {}
        }
        let mut cell = value.cell(out);
        if self.result.kind == Kind::Decimal && matches!(value, Value::Number(Number::Exact(_))) {
            cell.kind = Kind::Decimal;
        }
        Ok(cell)
    }
}

/// The arguments of one call for one row. Each is calculated only when it is asked for.
pub(super) struct Arguments<'r, 'a> {
    pub call: &'a Call,
    pub row: &'r Row<'a>,
}

impl<'a> Arguments<'_, 'a> {
    #[inline]
    pub fn count(&self) -> usize {
        self.call.arguments.len()
    }

    /// Whether an optional argument is there, and is not just a comma.
    #[inline]
    pub fn has(&self, index: usize) -> bool {
        self.call.arguments.get(index).is_some_and(|argument| !argument.span.is_empty())
    }

    #[inline]
    pub fn value(&self, index: usize) -> Outcome<Value<'a>> {
        self.call.arguments[index].value(self.row)
    }

    /// A value to calculate with.
    #[inline]
    pub fn operand(&self, index: usize) -> Outcome<Value<'a>> {
        self.call.arguments[index].operand(self.row)
    }

    #[inline]
    pub fn quantity(&self, index: usize) -> Outcome<Value<'static>> {
        self.call.arguments[index].quantity(self.row)
    }

    #[inline]
    pub fn number(&self, index: usize) -> Outcome<Number> {
        self.call.arguments[index].number(self.row)
    }

    /// A number without its fraction, as Excel takes counts and positions.
    pub fn whole(&self, index: usize) -> Outcome<i64> {
        let number = self.number(index)?;
        // Far enough from the limits of 64 bits for any sum or product that a function makes of it.
        let whole = number.whole().filter(|whole| whole.unsigned_abs() < 1 << 40);
        whole.ok_or_else(|| {
            Failure::number(format!("{} is too large", coerce::described(Value::Number(number))))
        })
    }

    pub fn whole_or(&self, index: usize, default: i64) -> Outcome<i64> {
        if self.has(index) { self.whole(index) } else { Ok(default) }
    }

    #[inline]
    pub fn condition(&self, index: usize) -> Outcome<bool> {
        self.call.arguments[index].condition(self.row)
    }

    /// An optional switch, which is off unless it is given.
    pub fn is_on(&self, index: usize) -> Outcome<bool> {
        Ok(self.has(index) && self.condition(index)?)
    }

    #[inline]
    pub fn text(&self, index: usize) -> Outcome<&'a str> {
        self.row.text(self.value(index)?)
    }

    #[inline]
    pub fn moment(&self, index: usize) -> Outcome<Moment> {
        let node = &self.call.arguments[index];
        coerce::moment(node.operand(self.row)?, self.row.spelling).map_err(|failure| node.blame(failure))
    }

    /// Built text as a result.
    pub fn keep(&self, text: &str) -> Outcome<Value<'a>> {
        self.row.keep(text).map(Value::Text)
    }

    /// Uses the call's pattern, format or zone, which is made only once if it is constant or recurs.
    pub fn with_prepared<T>(&self, work: impl FnOnce(&Prepared) -> Outcome<T>) -> Outcome<T> {
        if let Some(prepared) = &self.call.prepared {
            return work(prepared);
        }
        let Some((needed, prepare)) = self.call.function.prepare else { unreachable!("nothing to prepare") };
        let mut key = self.call.function.name.to_owned();
        for &index in needed.iter().filter(|&&index| index < self.count()) {
            key = format!("{key}\0{:?}", self.text(index)?);
        }
        let ready = &self.row.workspace.prepared;
        let known = ready.borrow().get(&key).cloned();
        if let Some(prepared) = known {
            return work(&prepared);
        }
        let prepared = Arc::new(prepare(self)?);
        if ready.borrow().len() == MOST_PREPARED {
            ready.borrow_mut().clear();
        }
        ready.borrow_mut().insert(key, Arc::clone(&prepared));
        work(&prepared)
    }
}
