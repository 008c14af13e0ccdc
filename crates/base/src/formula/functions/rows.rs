//! Functions over rows. Four of them also work across the arguments of one row.

use std::cmp::Ordering;

use super::{Body, Function, Origin, Returns};
use crate::formula::accumulator::OverRows;
use crate::formula::bind::Node;
use crate::formula::coerce;
use crate::formula::evaluate::Arguments;
use crate::formula::operators::{Operator, order};
use crate::formula::problem::Outcome;
use crate::formula::types::Type;
use crate::table::{Kind, Value};

const EXCEL: Function = Function { arguments: "value", ..Function::USUAL };
const OURS: Function = Function { origin: Origin::Ours, ..EXCEL };

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "SUM",
        arguments: "number, ...",
        help: "The sum over the rows; with several arguments, their sum in one row.",
        example: "SUM([quantity] * [price])",
        returns: Returns::From(sum_type),
        body: Body::RowOrRows(|given| Ok(sum_and_count(given)?.0), OverRows::Sum),
        ..EXCEL
    },
    Function {
        name: "AVERAGE",
        arguments: "number, ...",
        help: "The mean over the rows; with several arguments, their mean in one row.",
        example: "AVERAGE([price])",
        returns: Returns::From(|given| sum_type(given).divided()),
        body: Body::RowOrRows(average, OverRows::Average),
        ..EXCEL
    },
    Function {
        name: "MIN",
        arguments: "number, ...",
        help: "The least number or earliest date over the rows; with several arguments, in one row.",
        example: "MIN([day])",
        returns: Returns::From(extreme_type),
        body: Body::RowOrRows(|given| extreme(given, Ordering::Less), OverRows::Min),
        ..EXCEL
    },
    Function {
        name: "MAX",
        arguments: "number, ...",
        help: "The greatest number or latest date over the rows; with several arguments, in one row.",
        example: "MAX([price] - 10, 0)",
        returns: Returns::From(extreme_type),
        body: Body::RowOrRows(|given| extreme(given, Ordering::Greater), OverRows::Max),
        ..EXCEL
    },
    Function {
        name: "MEDIAN",
        arguments: "number",
        help: "The middle number, or the mean of the middle two.",
        example: "MEDIAN([price])",
        body: Body::Rows(OverRows::Percentile),
        ..EXCEL
    },
    Function {
        name: "PERCENTILE",
        arguments: "number, share",
        help: "The number that a share of the others, from 0 to 1, lie below. It may be between two of them.",
        example: "PERCENTILE([price], 90%)",
        body: Body::Rows(OverRows::Percentile),
        ..EXCEL
    },
    Function {
        name: "STDEV.S",
        arguments: "number",
        help: "The standard deviation, where the rows are a sample. It needs two numbers.",
        example: "STDEV.S([quantity])",
        body: Body::Rows(OverRows::SampleDeviation),
        ..EXCEL
    },
    Function {
        name: "STDEV.P",
        arguments: "number",
        help: "The standard deviation, where the rows are the whole population.",
        example: "STDEV.P([quantity])",
        body: Body::Rows(OverRows::PopulationDeviation),
        ..EXCEL
    },
    Function {
        name: "COUNT",
        arguments: "[value]",
        help: "How many rows there are, or how many of a value's cells are numbers or dates.",
        example: "COUNT()",
        body: Body::Rows(OverRows::Count),
        ..EXCEL
    },
    Function {
        name: "COUNTA",
        help: "How many values are not empty.",
        example: "COUNTA([store])",
        body: Body::Rows(OverRows::CountFilled),
        ..EXCEL
    },
    Function {
        name: "COUNTUNIQUE",
        help: "How many different values there are.",
        example: "COUNTUNIQUE([store])",
        body: Body::Rows(OverRows::CountUnique),
        ..OURS
    },
    Function {
        name: "FIRST",
        help: "The first value that is not empty.",
        example: "FIRST([store])",
        body: Body::Rows(OverRows::First),
        ..OURS
    },
    Function {
        name: "LAST",
        help: "The last value that is not empty.",
        example: "LAST([day])",
        body: Body::Rows(OverRows::Last),
        ..OURS
    },
    Function {
        name: "LIST",
        arguments: "text, [separator]",
        help: "The values that are not empty, joined by a comma and a space or by the separator.",
        example: r#"LIST([store], "; ")"#,
        body: Body::Rows(OverRows::List),
        ..OURS
    },
    Function {
        name: "RUNNING",
        arguments: "number",
        help: "The sum from the first row down to this one.",
        example: "RUNNING([quantity])",
        body: Body::Rows(OverRows::Running),
        ..OURS
    },
    Function {
        name: "PREVIOUS",
        help: "The value in the row before; empty in the first row.",
        example: "PREVIOUS([price])",
        body: Body::Rows(OverRows::Previous),
        ..OURS
    },
    Function {
        name: "RANK",
        arguments: "number, [ascending]",
        help: "The row's place, where 1 is the greatest or, if ascending, the least. Equal numbers share a place.",
        example: "RANK([price])",
        body: Body::Rows(OverRows::Rank),
        ..OURS
    },
    Function {
        name: "ROW",
        arguments: "",
        help: "The row's number, from 1.",
        example: "ROW()",
        body: Body::Rows(OverRows::RowNumber),
        ..OURS
    },
];

fn sum_type(given: &[Node]) -> Type {
    let mut types = given.iter().map(|argument| &argument.result);
    let first = types.next().cloned().unwrap_or_default();
    types.fold(first, |sum, next| sum.combined(Operator::Add, next))
}

fn extreme_type(given: &[Node]) -> Type {
    let result = given.iter().fold(Type::default(), |result, argument| result.or(&argument.result));
    if result.is_quantity() { result } else { Type::of(Kind::Number) }
}

/// An argument as a quantity, unless it is empty.
fn filled(given: &Arguments, index: usize) -> Outcome<Option<Value<'static>>> {
    let value = given.value(index)?;
    if coerce::is_blank(value) {
        return Ok(None);
    }
    let quantity = coerce::quantity(value, given.row.spelling);
    quantity.map(Some).map_err(|failure| given.call.arguments[index].blame(failure))
}

fn sum_and_count(given: &Arguments) -> Outcome<(Value<'static>, i64)> {
    let mut sum = Value::from(0);
    let mut count = 0;
    for index in 0..given.count() {
        if let Some(value) = filled(given, index)? {
            sum = Operator::Add.calculate(sum, value)?;
            count += 1;
        }
    }
    Ok((sum, count))
}

fn average<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let (sum, count) = sum_and_count(given)?;
    Operator::Divide.calculate(sum, count.into())
}

fn extreme(given: &Arguments, wanted: Ordering) -> Outcome<Value<'static>> {
    let mut best = Value::Empty;
    for index in 0..given.count() {
        if let Some(value) = filled(given, index)?
            && (best == Value::Empty || order(value, best, given.row.spelling)? == wanted)
        {
            best = value;
        }
    }
    Ok(best)
}
