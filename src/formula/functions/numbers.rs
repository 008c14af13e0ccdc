//! Rounding and other arithmetic.

use super::{Body, Function, Returns};
use crate::formula::bind::{Constant, Node};
use crate::formula::coerce;
use crate::formula::evaluate::Arguments;
use crate::formula::operators::power;
use crate::formula::problem::{Failure, Outcome};
use crate::formula::types::Type;
use crate::table::{Kind, Number, Rounding, Value};

const NUMBER: Function = Function { returns: Returns::Always(Kind::Number), ..Function::USUAL };
const ROUNDED: Function =
    Function { arguments: "number, digits", returns: Returns::From(rounded_type), ..NUMBER };
const IN_STEPS: Function = Function {
    returns: Returns::From(|given| given[0].result.as_number().or(&given[1].result.as_number())),
    ..NUMBER
};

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
        arguments: "number, step",
        help: "A number rounded up to a multiple of the step.",
        example: "CEILING(4.42, 0.05)",
        body: Body::Row(|given| match (given.number(0)?, given.number(1)?) {
            (_, step) if step.sign() == 0 => Ok(0.into()),
            (number, step) => to_multiple(number, step, modulo(-number, step)?),
        }),
        ..IN_STEPS
    },
    Function {
        name: "FLOOR",
        arguments: "number, step",
        help: "A number rounded down to a multiple of the step.",
        example: "FLOOR(137, 25)",
        body: Body::Row(|given| match (given.number(0)?, given.number(1)?) {
            (number, _) if number.sign() == 0 => Ok(0.into()),
            (number, step) => to_multiple(number, step, -modulo(number, step)?),
        }),
        ..IN_STEPS
    },
    Function {
        name: "MOD",
        arguments: "number, divisor",
        help: "What is left after dividing, with the sign of the divisor.",
        example: "MOD(-3, 2)",
        body: Body::Row(|given| modulo(given.number(0)?, given.number(1)?).map(Value::Number)),
        ..IN_STEPS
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

/// The multiple of `step` that is `distance` from `value`.
fn to_multiple(value: Number, step: Number, distance: Number) -> Outcome<Value<'static>> {
    if value.sign() > 0 && step.sign() < 0 {
        return Err(Failure::number("a positive number cannot be rounded to a negative step"));
    }
    let multiple = value.checked_add(distance);
    match step {
        Number::Exact(step) => {
            number(multiple.and_then(|it| it.round(step.scale() as i32, Rounding::Nearest)))
        }
        Number::Double(_) => number(multiple),
    }
}
