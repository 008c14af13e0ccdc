//! Cutting, joining and tidying text. Positions count characters, from 1.

use super::{Body, Function, Origin, Prepared, Returns};
use crate::formula::coerce;
use crate::formula::evaluate::Arguments;
use crate::formula::problem::{Failure, Outcome};
use crate::table::{Kind, Number, Value, number_format};
use crate::text::quoted;

const TEXT: Function = Function { arguments: "text", ..Function::USUAL };
const POSITION: Function =
    Function { arguments: "find, within, [start]", returns: Returns::Always(Kind::Integer), ..TEXT };
const AROUND: Function = Function {
    arguments: "text, delimiter, [instance], [ignore_case], [match_end], [if_not_found]",
    origin: Origin::NewerExcel,
    ..TEXT
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "TRIM",
        help: "Text without spaces at its ends, and with one between words.",
        example: r#"TRIM("  a   b ")"#,
        body: Body::Row(trim),
        ..TEXT
    },
    Function {
        name: "CLEAN",
        help: "Text without line breaks, tabs and other control characters.",
        example: r#"CLEAN("a" & CHAR(10) & "b")"#,
        body: Body::Row(|given| given.keep(&given.text(0)?.replace(|c: char| c < ' ', ""))),
        ..TEXT
    },
    Function {
        name: "UPPER",
        help: "Text in capitals.",
        example: r#"UPPER("café")"#,
        body: Body::Row(upper),
        ..TEXT
    },
    Function {
        name: "LOWER",
        help: "Text in small letters.",
        example: r#"LOWER("SKU")"#,
        body: Body::Row(|given| given.keep(&given.text(0)?.to_lowercase())),
        ..TEXT
    },
    Function {
        name: "PROPER",
        help: "Text with a capital at the start of each word.",
        example: r#"PROPER("NORTH-EAST depot")"#,
        body: Body::Row(proper),
        ..TEXT
    },
    Function {
        name: "LEFT",
        arguments: "text, [count]",
        help: "The first characters.",
        example: r#"LEFT("SKU-042", 3)"#,
        body: Body::Row(|given| Ok(Value::Text(split_after(given.text(0)?, count_or_one(given, 1)?).0))),
        ..TEXT
    },
    Function {
        name: "RIGHT",
        arguments: "text, [count]",
        help: "The last characters.",
        example: r#"RIGHT("SKU-042", 3)"#,
        body: Body::Row(|given| {
            let text = given.text(0)?;
            let skipped = text.chars().count().saturating_sub(count_or_one(given, 1)?);
            Ok(Value::Text(split_after(text, skipped).1))
        }),
        ..TEXT
    },
    Function {
        name: "MID",
        arguments: "text, start, count",
        help: "The characters from a position on.",
        example: r#"MID("SKU-042", 5, 2)"#,
        body: Body::Row(|given| {
            let (_, rest) = split_after(given.text(0)?, offset(given, 1)?);
            Ok(Value::Text(split_after(rest, count_or_one(given, 2)?).0))
        }),
        ..TEXT
    },
    Function {
        name: "LEN",
        help: "How many characters there are.",
        example: r#"LEN("café")"#,
        returns: Returns::Always(Kind::Integer),
        body: Body::Row(|given| Ok((given.text(0)?.chars().count() as i64).into())),
        ..TEXT
    },
    Function {
        name: "FIND",
        help: "The position of some text, in the same letter case.",
        example: r#"FIND("-", "SKU-042")"#,
        body: Body::Row(|given| {
            position(given, |wanted, text| Some(text[..text.find(wanted)?].chars().count()))
        }),
        ..POSITION
    },
    Function {
        name: "SEARCH",
        help: "The position of some text, in any letter case. ? stands for a character and * for several.",
        example: r#"SEARCH("r?sh", "A Rush order")"#,
        body: Body::Row(|given| position(given, search)),
        ..POSITION
    },
    Function {
        name: "SUBSTITUTE",
        arguments: "text, old, new, [instance]",
        help: "Text with every occurrence of the old text replaced, or just one.",
        example: r#"SUBSTITUTE("a-b-c", "-", "/")"#,
        body: Body::Row(substitute),
        ..TEXT
    },
    Function {
        name: "REPLACE",
        arguments: "text, start, count, new",
        help: "Text with the characters at a position replaced.",
        example: r#"REPLACE("12345678", 1, 4, "****")"#,
        body: Body::Row(|given| {
            let (before, rest) = split_after(given.text(0)?, offset(given, 1)?);
            let (_, after) = split_after(rest, count_or_one(given, 2)?);
            given.keep(&[before, given.text(3)?, after].concat())
        }),
        ..TEXT
    },
    Function {
        name: "CONCAT",
        arguments: "text, ...",
        help: "Texts end to end, as & joins them.",
        example: r#"CONCAT("SKU-", 42)"#,
        origin: Origin::NewerExcel,
        body: Body::Row(|given| given.row.join(given.call.arguments.iter())),
        ..TEXT
    },
    Function {
        name: "CONCATENATE",
        arguments: "text, ...",
        help: "The older name of CONCAT.",
        example: r#"CONCATENATE("a", "b")"#,
        body: Body::Row(|given| given.row.join(given.call.arguments.iter())),
        ..TEXT
    },
    Function {
        name: "TEXTJOIN",
        arguments: "separator, skip_empty, text, ...",
        help: "Texts with a separator between them.",
        example: r#"TEXTJOIN(", ", TRUE, "a", "", "b")"#,
        origin: Origin::NewerExcel,
        body: Body::Row(text_join),
        ..TEXT
    },
    Function {
        name: "TEXTBEFORE",
        help: "What comes before a delimiter. A negative instance counts from the end.",
        example: r#"TEXTBEFORE("sales@example.com", "@")"#,
        body: Body::Row(|given| around(given, |text, start, _| &text[..start])),
        ..AROUND
    },
    Function {
        name: "TEXTAFTER",
        help: "What comes after a delimiter. A negative instance counts from the end.",
        example: r#"TEXTAFTER("report.2024.xlsx", ".", -1)"#,
        body: Body::Row(|given| around(given, |text, _, end| &text[end..])),
        ..AROUND
    },
    Function {
        name: "REPT",
        arguments: "text, count",
        help: "Text repeated.",
        example: r#"REPT("0", 3)"#,
        body: Body::Row(|given| {
            let (text, times) = (given.text(0)?, count_or_one(given, 1)?);
            given.row.check_room(text.len().saturating_mul(times))?;
            given.keep(&text.repeat(times))
        }),
        ..TEXT
    },
    Function {
        name: "EXACT",
        arguments: "text, other",
        help: "Whether two texts are the same, letter case included.",
        example: r#"EXACT("a", "A")"#,
        returns: Returns::Always(Kind::Boolean),
        body: Body::Row(|given| Ok(Value::Boolean(given.text(0)? == given.text(1)?))),
        ..TEXT
    },
    Function {
        name: "CHAR",
        arguments: "number",
        help: "The character with a code from 1 to 255: 10 is a line break, and 160 a space that does not break.",
        example: "CHAR(65)",
        body: Body::Row(|given| match u8::try_from(given.whole(0)?) {
            Ok(code @ 1..) => given.keep(&encoding_rs::WINDOWS_1252.decode(&[code]).0),
            _ => Err(Failure::value("CHAR takes a number from 1 to 255")),
        }),
        ..TEXT
    },
    Function {
        name: "TEXT",
        arguments: "value, format",
        help: "A number or a date as one of Excel's number formats shows it, in English.",
        example: r#"TEXT(DATE(2024, 1, 31), "mmm yyyy")"#,
        body: Body::Row(formatted),
        prepare: Some((&[1], read_format)),
        ..TEXT
    },
];

/// The first `count` characters, and the rest.
fn split_after(text: &str, count: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(count).map_or(text.len(), |(at, _)| at))
}

fn count_or_one(given: &Arguments, index: usize) -> Outcome<usize> {
    let count = if index < given.count() { given.whole(index)? } else { 1 };
    count
        .try_into()
        .map_err(|_| Failure::value(format!("{} cannot take a count of {count}", given.call.function.name)))
}

/// How many come before a position, which is 1 unless it is given.
fn offset(given: &Arguments, index: usize) -> Outcome<usize> {
    let position = given.whole_or(index, 1)?;
    let name = given.call.function.name;
    (position - 1)
        .try_into()
        .map_err(|_| Failure::value(format!("{name} counts from 1, not from {position}")))
}

fn trim<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let text = given.text(0)?.trim_matches(' ');
    if !text.contains("  ") {
        return Ok(Value::Text(text));
    }
    given.keep(&text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
}

/// The capital of a letter, where that is one character: as in Excel, `ß` stays.
fn capital(letter: char) -> char {
    let mut capitals = letter.to_uppercase();
    if capitals.len() == 1 { capitals.next().unwrap_or(letter) } else { letter }
}

/// Text in small letters, with one character for each that it had.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().map(|letter| letter.to_lowercase().next().unwrap_or(letter)).collect()
}

fn upper<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    match given.text(0)? {
        text if text.is_ascii() => given.keep(&text.to_ascii_uppercase()),
        text => given.keep(&text.chars().map(capital).collect::<String>()),
    }
}

fn proper<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let mut text = String::new();
    let mut is_in_word = false;
    for letter in given.text(0)?.to_lowercase().chars() {
        text.push(if is_in_word { letter } else { capital(letter) });
        is_in_word = letter.is_alphabetic() || unicode_normalization::char::is_combining_mark(letter);
    }
    given.keep(&text)
}

/// The position of the first argument in the second. `find` counts the characters before it.
fn position(given: &Arguments, find: fn(&str, &str) -> Option<usize>) -> Outcome<Value<'static>> {
    let (wanted, text, skipped) = (given.text(0)?, given.text(1)?, offset(given, 2)?);
    let (before, rest) = split_after(text, skipped);
    match find(wanted, rest) {
        Some(count) if before.chars().count() == skipped => Ok(((skipped + count + 1) as i64).into()),
        _ => Err(Failure::value(format!("{} is not in {}", quoted(wanted), quoted(text)))),
    }
}

fn search(pattern: &str, text: &str) -> Option<usize> {
    let (pattern, text) = (folded(pattern), folded(text));
    if !pattern.contains(['?', '*', '~']) {
        return Some(text[..text.find(&pattern)?].chars().count());
    }
    // The pieces between stars, in which `None` is any character.
    let mut pieces: Vec<Vec<Option<char>>> = vec![Vec::new()];
    let mut signs = pattern.chars().peekable();
    while let Some(sign) = signs.next() {
        match sign {
            '*' => pieces.push(Vec::new()),
            '?' => pieces.last_mut()?.push(None),
            '~' => {
                pieces.last_mut()?.push(signs.next_if(|next| matches!(next, '?' | '*' | '~')).or(Some('~')))
            }
            _ => pieces.last_mut()?.push(Some(sign)),
        }
    }
    // The earliest place for each piece leaves the most room for those after it.
    let text: Vec<char> = text.chars().collect();
    let mut first = None;
    let mut from = 0;
    for piece in pieces {
        let fits = |&at: &usize| {
            piece.iter().zip(&text[at..]).all(|(wanted, found)| wanted.is_none_or(|it| it == *found))
        };
        let at = (from..=text.len().checked_sub(piece.len())?).find(fits)?;
        first.get_or_insert(at);
        from = at + piece.len();
    }
    first
}

fn substitute<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let (text, old, new) = (given.text(0)?, given.text(1)?, given.text(2)?);
    let (skipped, most) = if given.has(3) { (offset(given, 3)?, 1) } else { (0, usize::MAX) };
    if old.is_empty() || !text.contains(old) {
        return Ok(Value::Text(text));
    }
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, _) in text.match_indices(old).skip(skipped).take(most) {
        result.push_str(&text[copied..at]);
        given.row.append(&mut result, new)?;
        copied = at + old.len();
    }
    result.push_str(&text[copied..]);
    given.keep(&result)
}

fn text_join<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let separator = given.text(0)?;
    let skips_empty = !given.has(1) || given.condition(1)?;
    let mut joined = String::new();
    let mut before = "";
    for index in 2..given.count() {
        let text = given.text(index)?;
        if !(skips_empty && text.is_empty()) {
            joined.push_str(before);
            given.row.append(&mut joined, text)?;
            before = separator;
        }
    }
    given.keep(&joined)
}

/// `TEXTBEFORE` and `TEXTAFTER`: `cut` takes the text with the start and the end of its delimiter.
fn around<'a>(given: &Arguments<'_, 'a>, cut: fn(&str, usize, usize) -> &str) -> Outcome<Value<'a>> {
    let (text, delimiter, instance) = (given.text(0)?, given.text(1)?, given.whole_or(2, 1)?);
    let Some(skipped) = (instance.unsigned_abs() as usize).checked_sub(1) else {
        return Err(Failure::value("an instance counts from 1, or from -1 at the end"));
    };
    // The ends of the text count as delimiters with `match_end`.
    let end = given.is_on(4)?.then_some(if instance > 0 { text.len() } else { 0 });
    let nth = |text: &str, delimiter: &str, end: Option<usize>| {
        let bounds = |(at, _)| (at, at + delimiter.len());
        let end = end.map(|end| (end.min(text.len()), end.min(text.len())));
        match instance {
            1.. => text.match_indices(delimiter).map(bounds).chain(end).nth(skipped),
            _ => text.rmatch_indices(delimiter).map(bounds).chain(end).nth(skipped),
        }
    };
    let found = if given.is_on(3)? {
        let small = folded(text);
        let original = |at: usize| split_after(text, small[..at].chars().count()).0.len();
        let end = end.map(|end| if end == 0 { 0 } else { small.len() });
        nth(&small, &folded(delimiter), end).map(|(start, end)| (original(start), original(end)))
    } else {
        nth(text, delimiter, end)
    };
    match found {
        Some((start, end)) => Ok(Value::Text(cut(text, start, end))),
        None if given.has(5) => given.value(5),
        None if text.is_empty() => Ok(Value::Text("")),
        None => Err(Failure::not_found(format!("{} is not in {}", quoted(delimiter), quoted(text)))),
    }
}

fn read_format(given: &Arguments) -> Outcome<Prepared> {
    let typed = given.text(1)?;
    let refuse = |why: &dyn std::fmt::Display| Failure::value(format!("the format {} {why}", quoted(typed)));
    let code = number_format::for_a_file(typed).map_err(|why| refuse(&why))?;
    ssfmt::NumberFormat::parse(&code)
        .map(Prepared::Format)
        .map_err(|why| refuse(&format!("cannot be read: {why}")))
}

fn formatted<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let value = given.operand(0)?;
    let quantity = match value {
        Value::Text(text) => coerce::read(text, false, given.row.spelling)?,
        Value::Boolean(_) => None,
        _ => coerce::detached(value),
    };
    given.with_prepared(|prepared| {
        let Prepared::Format(format) = prepared else { unreachable!("TEXT prepares a format") };
        let options = ssfmt::FormatOptions::default();
        let Some(quantity) = quantity else {
            return given.keep(&format.format_text(given.row.text(value)?, &options));
        };
        let number = coerce::serial(quantity);
        let refuse =
            || Failure::value(format!("TEXT cannot show {} in this format", coerce::described(quantity)));
        if matches!(number, Number::Exact(exact) if exact.scale() == 0 && !exact.has_at_most(15)) {
            return Err(refuse());
        }
        given.keep(&shown(format, number.to_f64()).ok_or_else(refuse)?)
    })
}

/// A number in a format, with three cases mended in which `ssfmt` rounds unlike Excel.
fn shown(format: &ssfmt::NumberFormat, number: f64) -> Option<String> {
    let show = |number: f64| format.try_format(number, &ssfmt::FormatOptions::default()).ok();
    // The nearest double to 2.675 is a little less, and would be rounded down.
    let text = show(if number.fract() == 0.0 { number } else { number * (1.0 + 2.0 * f64::EPSILON) })?;
    if text.is_empty() && format.is_date_format() {
        return None;
    }
    // `-0.00` has no sign.
    if let Some(unsigned) = text.strip_prefix('-').filter(|unsigned| show(0.0).as_deref() == Some(unsigned)) {
        return Some(unsigned.to_owned());
    }
    // `10.00E+07` is `1.00E+08`.
    match text.parse::<f64>() {
        Ok(rounded) if text.contains(['E', 'e']) && text.trim_start_matches('-').starts_with("10") => {
            show(rounded)
        }
        _ => Some(text),
    }
}
