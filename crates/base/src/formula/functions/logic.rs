//! Conditions and choices. Only the arguments that decide the result are calculated.

use super::{Body, Function, Origin, Returns};
use crate::formula::coerce::{self, described};
use crate::formula::evaluate::Arguments;
use crate::formula::operators::equal;
use crate::formula::problem::{Failure, Outcome};
use crate::table::{Kind, Value};

const TEST: Function = Function { returns: Returns::Always(Kind::Boolean), ..Function::USUAL };

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "IF",
        arguments: "condition, then, [else]",
        help: "One value if the condition is true, and another if it is not.",
        example: r#"IF(2 > 1, "yes", "no")"#,
        returns: Returns::OneOf(|index, _| index > 0),
        body: Body::Row(|given| match given.condition(0)? {
            true => given.value(1),
            false if given.count() == 3 => given.value(2),
            false => Ok(Value::Boolean(false)),
        }),
        ..Function::USUAL
    },
    Function {
        name: "IFS",
        arguments: "condition, value, ...",
        help: "The value after the first condition that is true.",
        example: r#"IFS(5 > 10, "large", TRUE, "small")"#,
        origin: Origin::NewerExcel,
        returns: Returns::OneOf(|index, _| index % 2 == 1),
        body: Body::Row(ifs),
        ..Function::USUAL
    },
    Function {
        name: "SWITCH",
        arguments: "value, case, result, ..., [default]",
        help: "The result after the first case that equals the value.",
        example: r#"SWITCH("b", "a", 1, "b", 2, 0)"#,
        origin: Origin::NewerExcel,
        returns: Returns::OneOf(|index, count| index > 0 && (index % 2 == 0 || index + 1 == count)),
        body: Body::Row(switch),
        ..Function::USUAL
    },
    Function {
        name: "CHOOSE",
        arguments: "number, value, ...",
        help: "The value at a position, from 1.",
        example: r#"CHOOSE(2, "Q1", "Q2")"#,
        returns: Returns::OneOf(|index, _| index > 0),
        body: Body::Row(|given| match given.whole(0)? {
            position if (1..given.count() as i64).contains(&position) => given.value(position as usize),
            position => Err(Failure::value(format!("CHOOSE has no value number {position}"))),
        }),
        ..Function::USUAL
    },
    Function {
        name: "AND",
        arguments: "condition, ...",
        help: "Whether every condition is true.",
        example: "AND(1 < 2, 2 < 3)",
        body: Body::Row(|given| Ok(Value::Boolean(!any_is(given, false)?))),
        ..TEST
    },
    Function {
        name: "OR",
        arguments: "condition, ...",
        help: "Whether any condition is true.",
        example: "OR(1 > 2, 2 < 3)",
        body: Body::Row(|given| Ok(Value::Boolean(any_is(given, true)?))),
        ..TEST
    },
    Function {
        name: "NOT",
        arguments: "condition",
        help: "The opposite of a condition.",
        example: "NOT(1 > 2)",
        body: Body::Row(|given| Ok(Value::Boolean(!given.condition(0)?))),
        ..TEST
    },
    Function {
        name: "IN",
        arguments: "value, choice, ...",
        help: "Whether the value equals one of the choices.",
        example: r#"IN("DE", "de", "at", "ch")"#,
        origin: Origin::Ours,
        body: Body::Row(is_in),
        ..TEST
    },
    Function {
        name: "IFERROR",
        arguments: "value, fallback",
        help: "The value, or the fallback if calculating it fails.",
        example: "IFERROR(1 / 0, 0)",
        returns: Returns::OneOf(|_, _| true),
        body: Body::Row(|given| given.value(0).or_else(|_| given.value(1))),
        ..Function::USUAL
    },
    Function {
        name: "COALESCE",
        arguments: "value, ...",
        help: "The first value that is not empty.",
        example: r#"COALESCE("", "unknown")"#,
        origin: Origin::Ours,
        returns: Returns::OneOf(|_, _| true),
        body: Body::Row(coalesce),
        ..Function::USUAL
    },
    Function {
        name: "ISBLANK",
        arguments: "value",
        help: "Whether a cell is empty.",
        example: "ISBLANK(0)",
        body: Body::Row(|given| Ok(Value::Boolean(matches!(given.value(0), Ok(Value::Empty))))),
        ..TEST
    },
    Function {
        name: "ISNUMBER",
        arguments: "value",
        help: "Whether a value is a number, a date or a time.",
        example: r#"ISNUMBER(SEARCH("rush", "Rush order"))"#,
        body: Body::Row(|given| Ok(Value::Boolean(given.value(0).is_ok_and(coerce::is_quantity)))),
        ..TEST
    },
    Function {
        name: "ISTEXT",
        arguments: "value",
        help: "Whether a value is text.",
        example: r#"ISTEXT("12")"#,
        body: Body::Row(|given| Ok(Value::Boolean(matches!(given.value(0), Ok(Value::Text(_)))))),
        ..TEST
    },
    Function {
        name: "ISERROR",
        arguments: "value",
        help: "Whether calculating a value fails.",
        example: "ISERROR(1 / 0)",
        body: Body::Row(|given| Ok(Value::Boolean(given.value(0).is_err()))),
        ..TEST
    },
];

fn ifs<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    for index in (0..given.count()).step_by(2) {
        if given.condition(index)? {
            return given.value(index + 1);
        }
    }
    Err(Failure::not_found("no condition of IFS is true"))
}

fn switch<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let value = given.value(0)?;
    for index in (1..given.count()).step_by(2) {
        let case = given.value(index)?;
        if index + 1 == given.count() {
            return Ok(case);
        } else if equal(value, case, given.row.spelling)? {
            return given.value(index + 1);
        }
    }
    Err(Failure::not_found(format!("SWITCH has no case for {}, and no default", described(value))))
}

fn any_is(given: &Arguments, wanted: bool) -> Outcome<bool> {
    for index in 0..given.count() {
        if given.condition(index)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_in<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let value = given.value(0)?;
    for index in 1..given.count() {
        if equal(value, given.value(index)?, given.row.spelling)? {
            return Ok(Value::Boolean(true));
        }
    }
    Ok(Value::Boolean(false))
}

fn coalesce<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    for index in 0..given.count() {
        let value = given.value(index)?;
        if !coerce::is_blank(value) {
            return Ok(value);
        }
    }
    Ok(Value::Empty)
}
