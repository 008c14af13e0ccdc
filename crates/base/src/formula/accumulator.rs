//! Functions over rows, in two halves: what each row gives, which any core can work out, and the
//! [`Accumulator`] that takes those inputs in row order.

use std::cmp::Ordering;

use super::bind::{Constant, Total};
use super::coerce;
use super::evaluate::Row;
use super::operators::order;
use super::problem::{Failure, Outcome};
use super::sorted::Sorted;
use super::sums::{Addition, Spread};
use super::types::Type;
use crate::diagnostic::{Error, Result};
use crate::table::{Cell, Decimal, Kind, Number, Rounding, Rows, Value};
use crate::typing::Spelling;

/// The longest text that `LIST` builds for one group.
const MOST_LIST_BYTES: usize = 16 << 20;

/// What an aggregate of no values gives. It is an empty cell, unless `IFERROR` waits for it.
const NO_VALUES: Cell = Cell { kind: Kind::Error, text: "#DIV/0!", spelt: None };

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OverRows {
    Sum,
    Average,
    /// Without a setting, it is the median.
    Percentile,
    SampleDeviation,
    PopulationDeviation,
    Min,
    Max,
    Count,
    CountFilled,
    CountUnique,
    First,
    Last,
    List,
    Running,
    Previous,
    Rank,
    RowNumber,
}

use OverRows::*;

impl OverRows {
    /// Whether it gives each row a result of its own, unlike an aggregate.
    pub fn differs_by_row(self) -> bool {
        matches!(self, Running | Previous | Rank | RowNumber)
    }

    /// Whether its result for a row depends on later rows.
    pub fn needs_all_rows(self) -> bool {
        !matches!(self, Running | Previous | RowNumber)
    }

    /// Whether its accumulator grows with the rows.
    pub fn keeps_values(self) -> bool {
        matches!(self, Percentile | CountUnique | List)
    }

    pub fn result(self, input: Option<&Type>) -> Type {
        let input = input.cloned().unwrap_or_default();
        match self {
            Count | CountFilled | CountUnique | Rank | RowNumber => Type::of(Kind::Integer),
            List => Type::of(Kind::Text),
            First | Last | Previous => input,
            Min | Max if input.is_quantity() => input,
            Sum | Running if input.kind == Kind::Time => Type::of(Kind::Duration),
            Sum | Running | Average | Percentile if input.is_time() => input,
            Average | Percentile if input.is_date() => Type::of(Kind::DateTime),
            Average | Percentile | SampleDeviation | PopulationDeviation => input.divided(),
            Sum | Running | Min | Max => input.as_number(),
        }
    }
}

/// A number or a hash, as it is sorted.
type Item = [u64; 3];

/// What one function over rows has gathered for one group.
pub struct Accumulator(State);

impl Accumulator {
    /// Brings it into the processor's cache, ahead of its use.
    #[inline]
    pub fn preload(&self) {
        std::hint::black_box(match &self.0 {
            State::Sum(sum) => sum.count > 0,
            State::Spread(spread) => spread.count > 0,
            State::Values(values, _) => values.newest().is_some_and(|item| item[0] > 0),
            _ => false,
        });
    }
}

enum State {
    Count(i64),
    Sum(Addition),
    Spread(Box<Spread>),
    Extreme(Value<'static>),
    /// At most one row, of one cell.
    Kept(Box<Rows>),
    List(String),
    /// The values, with how many there are.
    Values(Box<Sorted<3>>, u64),
}

impl Total {
    /// Whether it adds dates or times, which it does in nanoseconds to keep them exact.
    fn is_in_nanos(&self) -> bool {
        matches!(self.function, Sum | Running | Average | Percentile)
            && (self.result.is_date() || self.result.is_time())
    }

    /// What a row gives it: an empty cell for nothing.
    #[inline]
    pub fn input<'a>(&'a self, row: &Row<'a>, out: &'a mut String) -> Outcome<Cell<'a>> {
        const ONE: Cell = Cell { kind: Kind::Integer, text: "1", spelt: None };
        let Some(input) = &self.input else { return Ok(ONE) };
        if matches!(self.function, First | Last | Previous) {
            return input.cell(row, out);
        }
        let value = input.value(row)?;
        if coerce::is_blank(value) {
            return Ok(Cell::EMPTY);
        }
        match self.function {
            Count if !coerce::is_quantity(value) => Ok(Cell::EMPTY),
            Count | CountFilled => Ok(ONE),
            CountUnique => Ok(value.cell(out)),
            List => Ok(Cell::new(Kind::Text, row.text(value)?)),
            _ => match self.quantity(value, row.spelling).map_err(|failure| input.blame(failure))? {
                Value::Number(number) => Ok(number.term(out)),
                other => Ok(other.cell(out)),
            },
        }
    }

    #[inline]
    fn quantity(&self, value: Value, spelling: Spelling) -> Outcome<Value<'static>> {
        let quantity = coerce::quantity(value, spelling)?;
        if matches!(self.function, Min | Max) {
            return Ok(quantity);
        } else if !self.is_in_nanos() {
            return Ok(Value::Number(coerce::serial(quantity)));
        }
        let nanos = match self.result.is_date() {
            true => coerce::moment(quantity, spelling)?.clock_nanos(),
            false => coerce::nanos(quantity)?,
        };
        Decimal::new(nanos, 0).map(|nanos| Value::Number(Number::Exact(nanos))).ok_or_else(Failure::overflow)
    }

    pub fn start(&self) -> Accumulator {
        Accumulator(match self.function {
            Count | CountFilled | RowNumber | Rank => State::Count(0),
            Sum | Average | Running => State::Sum(Addition::EMPTY),
            SampleDeviation | PopulationDeviation => State::Spread(Box::default()),
            Min | Max => State::Extreme(Value::Empty),
            First | Last | Previous => State::Kept(Box::default()),
            List => State::List(String::new()),
            Percentile | CountUnique => State::Values(Box::default(), 0),
        })
    }

    /// Takes in a row's input, and says by how many bytes the accumulator has grown.
    #[inline]
    pub fn add(&self, Accumulator(state): &mut Accumulator, input: Cell) -> Result<usize> {
        if input.kind == Kind::Empty && self.function != Previous {
            return Ok(0);
        }
        match state {
            State::Count(count) => *count += 1,
            State::Sum(total) => {
                Number::of(input).and_then(|number| total.add(number)).ok_or_else(|| self.overflow())?
            }
            State::Spread(spread) => {
                Number::of(input).and_then(|number| spread.add(number)).ok_or_else(|| self.overflow())?;
                return Ok(if spread.count == 1 { size_of::<Spread>() } else { 0 });
            }
            State::Extreme(best) => {
                let wanted = if self.function == Min { Ordering::Less } else { Ordering::Greater };
                let value = coerce::detached(Value::of(input)).unwrap_or(Value::Empty);
                if matches!(best, Value::Empty) || order(value, *best, Spelling::default()) == Ok(wanted) {
                    *best = value;
                }
            }
            State::Kept(kept) if self.function == First && !kept.is_empty() => {}
            State::Kept(kept) => {
                let before = kept.weight();
                kept.truncate(0);
                kept.push_row([input]);
                // The first also pays for three small allocations.
                return Ok(kept.weight().saturating_sub(before) + if before == 0 { 112 } else { 0 });
            }
            State::List(list) => return self.add_to_list(list, input.text),
            State::Values(values, count) => {
                let before = values.weight();
                *count += 1;
                match self.function {
                    CountUnique => values.push_distinct(hashed(input))?,
                    _ => values.push(item(Number::of(input).unwrap_or(Number::ZERO)))?,
                }
                return Ok(values.weight().saturating_sub(before));
            }
        }
        Ok(0)
    }

    fn add_to_list(&self, list: &mut String, text: &str) -> Result<usize> {
        let before = list.capacity();
        if !list.is_empty() {
            coerce::write_text(self.setting.as_ref().map_or(Value::Text(", "), Constant::value), list);
        }
        list.push_str(text);
        if list.len() > MOST_LIST_BYTES {
            let message = format!("{} is longer than {} MiB", self.text, MOST_LIST_BYTES >> 20);
            return Err(Error::failed(message).hint("group by more columns, or list fewer rows"));
        }
        Ok(list.capacity() - before)
    }

    fn overflow(&self) -> Error {
        Error::failed(format!("#NUM!: {} has more than 38 digits", self.text))
            .hint("round the numbers that it adds")
    }

    /// Adds its result so far to the row being built. A percentile and `COUNTUNIQUE` give up their values for it.
    pub fn push_result(
        &self,
        Accumulator(state): &mut Accumulator,
        rows: &mut Rows,
        out: &mut String,
    ) -> Result<()> {
        let cell = match state {
            State::Count(count) => Value::from(*count).cell(out),
            State::Sum(Addition { count: 0, .. }) if self.function == Average => NO_VALUES,
            State::Sum(total) if self.function == Average => {
                self.result_of(total.sum(), total.count)?.cell(out)
            }
            State::Sum(total) => self.result_of(total.sum(), 1)?.cell(out),
            State::Spread(spread) => match spread.count - i64::from(self.function == SampleDeviation) {
                ..=0 => NO_VALUES,
                divisor => self.result_of(spread.deviation(divisor), 1)?.cell(out),
            },
            State::Extreme(best) => best.cell(out),
            State::Kept(kept) => kept.iter().next().map_or(Cell::EMPTY, |row| row.cell(0)),
            State::List(list) => Cell::new(Kind::Text, list),
            State::Values(values, _) if self.function == CountUnique => {
                Value::from(count_distinct(std::mem::take(values))?).cell(out)
            }
            State::Values(_, 0) => NO_VALUES,
            State::Values(values, count) => self.percentile(std::mem::take(values), *count)?.cell(out),
        };
        rows.push_cell(cell);
        Ok(())
    }

    /// How far up a percentile lies, as so many parts of a whole; `None` unless that is from 0 to 1.
    pub fn share(&self) -> Option<(i64, i64)> {
        let Some(setting) = &self.setting else { return Some((1, 2)) };
        let share = coerce::serial(coerce::quantity(setting.value(), Spelling::default()).ok()?);
        let share = share.round(15, Rounding::Nearest)?.to_decimal()?.trimmed();
        let (parts, whole) = (i64::try_from(share.units()).ok()?, 10_i64.pow(share.scale()));
        (0..=whole).contains(&parts).then_some((parts, whole))
    }

    /// The value at the percentile's position, or on the straight line between the two around it.
    fn percentile(&self, values: Sorted<3>, count: u64) -> Result<Value<'static>> {
        let (parts, whole) = self.share().expect("the share was checked when the formula was bound");
        let position = i128::from(count - 1) * i128::from(parts);
        let (below, past) = (position / i128::from(whole), (position % i128::from(whole)) as i64);
        let mut values = values.into_order()?;
        for _ in 0..below {
            values.pop()?;
        }
        let low = values.pop()?.and_then(number);
        if past == 0 {
            return self.result_of(low, 1);
        }
        let high = values.pop()?.and_then(number);
        let weighted =
            || low?.checked_mul((whole - past).into())?.checked_add(high?.checked_mul(past.into())?);
        self.result_of(weighted(), whole)
    }

    /// Adds a cell from which [`restore`](Total::restore) goes on with `RUNNING`, `PREVIOUS` or `ROW`.
    pub fn push_state(&self, accumulator: &mut Accumulator, rows: &mut Rows, out: &mut String) -> Result<()> {
        let State::Sum(total) = &accumulator.0 else { return self.push_result(accumulator, rows, out) };
        rows.push_cell(total.sum().ok_or_else(|| self.overflow())?.cell(out));
        Ok(())
    }

    /// Brings a new accumulator to a state, and says by how many bytes it has grown.
    pub fn restore(&self, accumulator: &mut Accumulator, state: Cell) -> Result<usize> {
        let State::Count(count) = &mut accumulator.0 else { return self.add(accumulator, state) };
        *count = state.text.parse().unwrap_or(0);
        Ok(0)
    }

    /// A sum over a count, as a value of the result's type.
    fn result_of(&self, sum: Option<Number>, count: i64) -> Result<Value<'static>> {
        let sum = sum.ok_or_else(|| self.overflow())?;
        if !self.is_in_nanos() {
            let result = if count == 1 { Some(sum) } else { sum.checked_div(count.into()) };
            return result.map(Value::Number).ok_or_else(|| self.overflow());
        }
        let mut nanos = sum.to_decimal().map_or(0, Decimal::units);
        if count > 1 {
            // A mean is kept to the millisecond, which is all that Excel shows of it.
            let mean =
                Decimal::new(nanos / i128::from(count), 0).and_then(|it| it.round(-6, Rounding::Nearest));
            nanos = mean.map_or(0, Decimal::units);
        }
        Ok(match (self.result.kind, i64::try_from(nanos)) {
            (Kind::DateTime, _) => Value::DateTime(coerce::moment_at(nanos).map_err(Failure::into_error)?),
            (Kind::Time, Ok(nanos @ 0..crate::table::temporal::DAY)) => Value::Time(nanos),
            _ => coerce::duration(nanos).map_err(Failure::into_error)?,
        })
    }
}

fn count_distinct(values: Sorted<3>) -> Result<i64> {
    let mut values = values.into_order()?;
    let mut last = None;
    let mut count = 0;
    while let Some(value) = values.pop()? {
        count += i64::from(last != Some(value));
        last = Some(value);
    }
    Ok(count)
}

/// A value by the 128-bit hash of its key.
fn hashed(cell: Cell) -> Item {
    let hash = xxhash_rust::xxh3::xxh3_128(cell.key(&mut String::new()).as_bytes());
    [(hash >> 64) as u64, hash as u64, 0]
}

/// What is added to the place of a number's first digit, to make it positive.
const PLACE_BIAS: i32 = 1000;
/// The top word of 0. Those of other numbers lie above or below it by their first digit's place.
const ZERO_WORD: u64 = 1 << 15;

/// A number as an item that sorts as it does: the place of its first digit in 16 bits, then its
/// digits from there in 128. Of the last 48 bits, the lowest marks a double.
pub(super) fn item(number: Number) -> Item {
    let (units, exponent) = number.digits();
    let (place, digits) = match units.unsigned_abs().checked_ilog10() {
        None => (ZERO_WORD, 0),
        Some(length) => {
            let place = (exponent + length as i32 + PLACE_BIAS) as u64;
            let digits = units.unsigned_abs() * 10_u128.pow(37 - length);
            if units > 0 { (ZERO_WORD + place, digits) } else { (ZERO_WORD - place, !digits) }
        }
    };
    let is_double = u64::from(matches!(number, Number::Double(_)));
    [place << 48 | (digits >> 80) as u64, (digits >> 16) as u64, (digits as u64) << 48 | is_double]
}

/// The number that [`item`] was given.
fn number([high, middle, low]: Item) -> Option<Number> {
    let place = high >> 48;
    let digits = u128::from(high) << 80 | u128::from(middle) << 16 | u128::from(low >> 48);
    let mut units = match place.cmp(&ZERO_WORD) {
        Ordering::Equal => return Some(Number::ZERO),
        Ordering::Greater => digits as i128,
        Ordering::Less => -(!digits as i128),
    };
    let mut exponent = place.abs_diff(ZERO_WORD) as i32 - PLACE_BIAS - 37;
    while units % 10 == 0 {
        units /= 10;
        exponent += 1;
    }
    match low & 1 {
        0 => Decimal::with_exponent(units, exponent).map(Number::Exact),
        _ => Number::double(format!("{units}e{exponent}").parse().ok()?),
    }
}
