//! Rounding and other arithmetic.

use super::{Body, Function, Returns};
use crate::formula::bind::{Constant, Node};
use crate::formula::coerce;
use crate::formula::evaluate::Arguments;
use crate::formula::operators::power;
use crate::formula::problem::{Failure, Outcome};
use crate::formula::types::Type;
use crate::table::temporal::{DAY, EXCEL_UNIX_EPOCH};
use crate::table::{Decimal, Kind, Number, Rounding, Value};

const NUMBER: Function = Function { returns: Returns::Always(Kind::Number), ..Function::USUAL };
const ROUNDED: Function =
    Function { arguments: "number, digits", returns: Returns::From(rounded_type), ..NUMBER };
const IN_STEPS: Function =
    Function { arguments: "number, step", returns: Returns::From(multiple_type), ..NUMBER };

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "ROUND",
        help: "A number rounded to so many digits after the point, with halves away from zero.",
        example: "ROUND(2.675, 2)",
        body: Body::Row(|given| round(given, Rounding::Nearest)),
        ..ROUNDED
    },
    Function {
        name: "ROUNDUP",
        help: "A number rounded away from zero.",
        example: "ROUNDUP(1201, -2)",
        body: Body::Row(|given| round(given, Rounding::Up)),
        ..ROUNDED
    },
    Function {
        name: "ROUNDDOWN",
        help: "A number rounded towards zero.",
        example: "ROUNDDOWN(-2.79, 1)",
        body: Body::Row(|given| round(given, Rounding::Down)),
        ..ROUNDED
    },
    Function {
        name: "TRUNC",
        arguments: "number, [digits]",
        help: "A number without its fraction, or cut after so many digits.",
        example: "TRUNC(-2.7)",
        body: Body::Row(|given| round(given, Rounding::Down)),
        ..ROUNDED
    },
    Function {
        name: "INT",
        arguments: "number",
        help: "The whole number at or below a number; the date of a datetime.",
        example: "INT(-2.1)",
        returns: Returns::From(|given| {
            if given[0].result.is_date() { Type::of(Kind::Date) } else { rounded_type(given) }
        }),
        body: Body::Row(|given| match given.quantity(0)? {
            Value::Date(days) => Ok(Value::Date(days)),
            Value::DateTime(moment) => Ok(Value::Date(moment.days)),
            other => number(coerce::serial(other).round(0, Rounding::Floor)),
        }),
        ..NUMBER
    },
    Function {
        name: "CEILING",
        help: "A number or a time rounded up to a multiple of the step.",
        example: "CEILING(4.42, 0.05)",
        body: Body::Row(|given| in_steps(given, ceiling)),
        ..IN_STEPS
    },
    Function {
        name: "FLOOR",
        help: "A number or a time rounded down to a multiple of the step.",
        example: "FLOOR(137, 25)",
        body: Body::Row(|given| in_steps(given, floor)),
        ..IN_STEPS
    },
    Function {
        name: "MROUND",
        help: "A number or a time rounded to the nearest multiple of the step, with halves away from zero.",
        example: r#"MROUND(TIME(8, 53, 0), "0:15")"#,
        body: Body::Row(|given| in_steps(given, nearest)),
        ..IN_STEPS
    },
    Function {
        name: "MOD",
        arguments: "number, divisor",
        help: "What is left after dividing, with the sign of the divisor.",
        example: "MOD(-3, 2)",
        returns: Returns::From(common_number_type),
        body: Body::Row(|given| modulo(given.number(0)?, given.number(1)?).map(Value::Number)),
        ..NUMBER
    },
    Function {
        name: "ABS",
        arguments: "number",
        help: "A number without its sign.",
        example: "ABS(-1.5)",
        returns: Returns::From(|given| given[0].result.as_number()),
        body: Body::Row(|given| {
            given.number(0).map(|it| Value::Number(if it.sign() < 0 { -it } else { it }))
        }),
        ..NUMBER
    },
    Function {
        name: "SIGN",
        arguments: "number",
        help: "-1, 0 or 1.",
        example: "SIGN(-0.2)",
        returns: Returns::Always(Kind::Integer),
        body: Body::Row(|given| Ok(given.number(0)?.sign().into())),
        ..NUMBER
    },
    Function {
        name: "POWER",
        arguments: "number, exponent",
        help: "A number to a power, as ^ gives it.",
        example: "POWER(1.1, 2)",
        body: Body::Row(|given| power(given.number(0)?, given.number(1)?).map(Value::Number)),
        ..NUMBER
    },
    Function {
        name: "SQRT",
        arguments: "number",
        help: "The square root.",
        example: "SQRT(2)",
        body: Body::Row(|given| match Number::double(given.number(0)?.to_f64().sqrt()) {
            Some(root) => Ok(Value::Number(root)),
            None => Err(Failure::number("a negative number has no square root")),
        }),
        ..NUMBER
    },
    Function {
        name: "EXP",
        arguments: "number",
        help: "e to a power.",
        example: "EXP(1)",
        body: Body::Row(|given| {
            let power = Number::double(given.number(0)?.to_f64().exp());
            power.map(Value::Number).ok_or_else(|| Failure::number("the result is too large"))
        }),
        ..NUMBER
    },
    Function {
        name: "LN",
        arguments: "number",
        help: "The natural logarithm.",
        example: "LN(10)",
        body: Body::Row(|given| number(Number::double(positive(given, 0)?.ln()))),
        ..NUMBER
    },
    Function {
        name: "LOG",
        arguments: "number, [base]",
        help: "The logarithm, by default to base 10.",
        example: "LOG(1000)",
        body: Body::Row(|given| {
            let base = if given.has(1) { positive(given, 1)? } else { 10.0 };
            let logarithm = Number::double(positive(given, 0)?.log10() / base.log10());
            logarithm.map(Value::Number).ok_or_else(|| Failure::new("#DIV/0!", "the base is 1"))
        }),
        ..NUMBER
    },
    Function {
        name: "VALUE",
        arguments: "text",
        help: "The number that text spells.",
        example: r#"VALUE("$1,234.50")"#,
        body: Body::Row(|given| given.number(0).map(Value::Number)),
        ..NUMBER
    },
];

fn number(result: Option<Number>) -> Outcome<Value<'static>> {
    result.map(Value::Number).ok_or_else(Failure::overflow)
}

fn round(given: &Arguments, rounding: Rounding) -> Outcome<Value<'static>> {
    let value = given.number(0)?;
    number(value.round(given.whole_or(1, 0)?.clamp(-400, 400) as i32, rounding))
}

fn rounded_type(given: &[Node]) -> Type {
    let is_whole = match given.get(1).map(|digits| &digits.constant) {
        Some(Some(Constant::Other(Value::Number(digits)))) => digits.sign() <= 0,
        Some(_) => false,
        None => true,
    };
    let number = given[0].result.as_number();
    if is_whole { Type { kind: Kind::Integer, ..number } } else { number }
}

fn common_number_type(given: &[Node]) -> Type {
    given[0].result.as_number().or(&given[1].result.as_number())
}

fn multiple_type(given: &[Node]) -> Type {
    let value = &given[0].result;
    if value.is_time() || value.kind == Kind::DateTime { value.clone() } else { common_number_type(given) }
}

/// An argument of a logarithm.
fn positive(given: &Arguments, index: usize) -> Outcome<f64> {
    let number = given.number(index)?;
    if number.sign() <= 0 {
        return Err(given.call.arguments[index].blame(Failure::number("a logarithm needs a number above 0")));
    }
    Ok(number.to_f64())
}

fn modulo(number: Number, divisor: Number) -> Outcome<Number> {
    if divisor.sign() == 0 {
        return Err(Failure::division_by_zero());
    }
    let rest = match (number, divisor) {
        (Number::Exact(number), Number::Exact(divisor)) => number.modulo(divisor).map(Number::Exact),
        _ => {
            let times = number.checked_div(divisor).and_then(|times| times.round(0, Rounding::Floor));
            times.and_then(|times| number.checked_sub(Number::double(times.to_f64() * divisor.to_f64())?))
        }
    };
    rest.ok_or_else(Failure::overflow)
}

/// Rounds the first argument to a multiple of the second. A time is rounded in nanoseconds, and stays a time.
fn in_steps(given: &Arguments, round: fn(Number, Number) -> Outcome<Number>) -> Outcome<Value<'static>> {
    let value = given.quantity(0)?;
    // Excel counts the steps from its own first day.
    let start = match value {
        Value::DateTime(_) => -i128::from(EXCEL_UNIX_EPOCH) * i128::from(DAY),
        Value::Time(_) | Value::Duration(_) => 0,
        _ => return round(coerce::serial(value), given.number(1)?).map(Value::Number),
    };
    let exact = |nanos| Decimal::new(nanos, 0).map(Number::Exact).ok_or_else(Failure::overflow);
    let step = exact(coerce::nanos(given.quantity(1)?)?)?;
    let multiple = round(exact(coerce::nanos(value)? - start)?, step)?;
    let nanos = start + multiple.to_decimal().ok_or_else(Failure::overflow)?.units();
    match (value, i64::try_from(nanos)) {
        (Value::DateTime(_), _) => coerce::moment_at(nanos).map(Value::DateTime),
        (Value::Time(_), Ok(nanos @ 0..DAY)) => Ok(Value::Time(nanos)),
        _ => coerce::duration(nanos),
    }
}

fn ceiling(number: Number, step: Number) -> Outcome<Number> {
    if step.sign() == 0 {
        return Ok(Number::ZERO);
    }
    to_multiple(number, step, modulo(-number, step)?)
}

fn floor(number: Number, step: Number) -> Outcome<Number> {
    if number.sign() == 0 {
        return Ok(Number::ZERO);
    }
    to_multiple(number, step, -modulo(number, step)?)
}

fn nearest(number: Number, step: Number) -> Outcome<Number> {
    if step.sign() == 0 {
        return Ok(Number::ZERO);
    } else if number.sign() == -step.sign() {
        return Err(Failure::number("the number and the step must have the same sign"));
    }
    // Half a step further from zero, the multiple below is the nearest.
    let further = step.checked_div(2.into()).and_then(|half| number.checked_add(half));
    floor(further.ok_or_else(Failure::overflow)?, step)
}

/// The multiple of `step` that is `distance` from `value`.
fn to_multiple(value: Number, step: Number, distance: Number) -> Outcome<Number> {
    if value.sign() > 0 && step.sign() < 0 {
        return Err(Failure::number("a positive number cannot be rounded to a negative step"));
    }
    let mut multiple = value.checked_add(distance);
    if let Number::Exact(step) = step {
        multiple = multiple.and_then(|it| it.round(step.scale() as i32, Rounding::Nearest));
    }
    multiple.ok_or_else(Failure::overflow)
}
