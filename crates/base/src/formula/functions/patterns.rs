//! Regular expressions. The `regex` crate matches in linear time, and so has no look-around and no
//! back-references.

use regex::{Captures, Regex, RegexBuilder};

use super::{Body, Function, Origin, Prepared, Returns};
use crate::formula::evaluate::Arguments;
use crate::formula::problem::{Failure, Outcome};
use crate::table::{Kind, Value};
use crate::text::quoted;

const PATTERN: Function = Function { origin: Origin::NewerExcel, ..Function::USUAL };

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "REGEXTEST",
        arguments: "text, pattern, [ignore_case]",
        help: "Whether a regular expression matches some of the text.",
        example: r#"REGEXTEST("SKU-042", "^SKU-\d+$")"#,
        returns: Returns::Always(Kind::Boolean),
        body: Body::Row(|given| {
            with_pattern(given, |pattern, text| Ok(Value::Boolean(pattern.is_match(text))))
        }),
        prepare: Some((&[1, 2], |given| compile(given, 2))),
        ..PATTERN
    },
    Function {
        name: "REGEXEXTRACT",
        arguments: "text, pattern, [mode], [ignore_case]",
        help: "The first match or, with mode 2, its first group in brackets.",
        example: r#"REGEXEXTRACT("order 4711, paid", "\d+")"#,
        body: Body::Row(extract),
        prepare: Some((&[1, 3], |given| compile(given, 3))),
        ..PATTERN
    },
    Function {
        name: "REGEXREPLACE",
        arguments: "text, pattern, replacement, [instance], [ignore_case]",
        help: "Text with every match replaced, or just one. $1 in the replacement is the first group.",
        example: r#"REGEXREPLACE("042-SKU", "(\d+)-(\w+)", "$2-$1")"#,
        body: Body::Row(replace),
        prepare: Some((&[1, 4], |given| compile(given, 4))),
        ..PATTERN
    },
];

fn compile(given: &Arguments, ignore_case: usize) -> Outcome<Prepared> {
    let pattern = given.text(1)?;
    let compiled = RegexBuilder::new(pattern).case_insensitive(given.is_on(ignore_case)?).build();
    compiled.map(Prepared::Pattern).map_err(|error| {
        // The error draws the pattern on its first lines, and gives the reason on its last.
        let error = error.to_string();
        let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Failure::value(format!("the pattern {} cannot be used: {reason}", quoted(pattern)))
    })
}

fn with_pattern<'a>(
    given: &Arguments<'_, 'a>,
    work: impl FnOnce(&Regex, &'a str) -> Outcome<Value<'a>>,
) -> Outcome<Value<'a>> {
    given.with_prepared(|prepared| match prepared {
        Prepared::Pattern(pattern) => work(pattern, given.text(0)?),
        _ => unreachable!("these functions prepare patterns"),
    })
}

fn extract<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    with_pattern(given, |pattern, text| {
        let found = match given.whole_or(2, 0)? {
            0 => pattern.find(text).map(|found| found.as_str()),
            2 if pattern.captures_len() > 1 => {
                pattern.captures(text).map(|groups| groups.get(1).map_or("", |group| group.as_str()))
            }
            _ => {
                return Err(Failure::value(
                    "REGEXEXTRACT takes mode 0, or mode 2 with a group in its pattern",
                ));
            }
        };
        found
            .map(Value::Text)
            .ok_or_else(|| Failure::not_found(format!("the pattern is not in {}", quoted(text))))
    })
}

fn replace<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    with_pattern(given, |pattern, text| {
        let replacement = given.text(2)?;
        let (skipped, most) = match given.whole_or(3, 0)? {
            0 => (0, usize::MAX),
            instance @ 1.. => (instance as usize - 1, 1),
            from_end => match pattern.find_iter(text).count().checked_sub(from_end.unsigned_abs() as usize) {
                Some(skipped) => (skipped, 1),
                None => (0, 0),
            },
        };
        let mut result = String::with_capacity(text.len());
        let mut copied = 0;
        for groups in pattern.captures_iter(text).skip(skipped).take(most) {
            let found = groups.get_match();
            result.push_str(&text[copied..found.start()]);
            expand(given, replacement, &groups, &mut result)?;
            copied = found.end();
        }
        result.push_str(&text[copied..]);
        given.keep(&result)
    })
}

/// Appends a replacement, with `$1`, `${1}`, `${name}` and `$$` filled in. The crate's own way
/// would take `$1_x` for a group named `1_x`, and silently give nothing.
fn expand(given: &Arguments, mut rest: &str, groups: &Captures, out: &mut String) -> Outcome<()> {
    while let Some((before, after)) = rest.split_once('$') {
        out.push_str(before);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let braced = after.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let name;
        (name, rest) = braced.unwrap_or(after.split_at(digits));
        let group = match name.parse::<usize>() {
            _ if name.is_empty() => {
                rest = after.strip_prefix('$').unwrap_or(after);
                out.push('$');
                continue;
            }
            Ok(number) if number >= groups.len() => {
                return Err(Failure::value(format!(
                    "the pattern has no group {number}; write $$ for a dollar sign"
                )));
            }
            Ok(number) => groups.get(number),
            Err(_) => groups.name(name),
        };
        given.row.append(out, group.map_or("", |group| group.as_str()))?;
    }
    given.row.append(out, rest)
}
