//! Cuts a formula into tokens. It takes any text, so that unfinished formulas can be completed.

use std::ops::Range;

use super::operators::Operator;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(&'a str),
    /// Text in quotes, without them.
    Text(String),
    /// A name in brackets, without them.
    Column(String),
    /// A function, a param, `TRUE` or `FALSE`.
    Name(&'a str),
    Operator(Operator),
    /// Any other character.
    Sign(char),
    /// Text or a column that runs to the end of the formula, with the character that would close it.
    Unclosed(char),
    End,
}

/// The characters that a `'` escapes in a column's name, as in Excel's structured references.
pub(super) const ESCAPED_IN_NAMES: [char; 5] = ['[', ']', '#', '\'', '@'];

/// Every token with its bytes. The last is `End`.
pub(super) fn tokens(formula: &str) -> Vec<(Token<'_>, Range<usize>)> {
    let mut tokens = Vec::new();
    let mut rest = formula.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, length) = token(first, rest);
        let start = formula.len() - rest.len();
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, formula.len()..formula.len()));
    tokens
}

/// The token that `rest` starts with, and its length.
fn token(first: char, rest: &str) -> (Token<'_>, usize) {
    let after = &rest[first.len_utf8()..];
    if first == '"' {
        text(rest)
    } else if first == '[' {
        column(rest)
    } else if first.is_ascii_digit() || first == '.' && after.starts_with(|c: char| c.is_ascii_digit()) {
        let length = number_length(rest);
        (Token::Number(&rest[..length]), length)
    } else if first.is_alphabetic() || first == '_' {
        let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(rest.len());
        (Token::Name(&rest[..length]), length)
    } else if let Some(operator) = Operator::ALL.into_iter().find(|it| rest.starts_with(it.symbol())) {
        (Token::Operator(operator), operator.symbol().len())
    } else {
        (Token::Sign(first), first.len_utf8())
    }
}

fn number_length(rest: &str) -> usize {
    let digits_end = |from: usize| from + rest[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits_end(0);
    if rest[end..].starts_with('.') {
        end = digits_end(end + 1);
    }
    if let Some(exponent) = rest[end..].strip_prefix(['e', 'E']) {
        let digits = end + 1 + usize::from(exponent.starts_with(['+', '-']));
        if digits_end(digits) > digits {
            end = digits_end(digits);
        }
    }
    end
}

fn text(rest: &str) -> (Token<'_>, usize) {
    let mut characters = rest.char_indices().skip(1).peekable();
    let mut text = String::new();
    while let Some((at, character)) = characters.next() {
        if character == '"' && characters.next_if(|(_, next)| *next == '"').is_none() {
            return (Token::Text(text), at + 1);
        }
        text.push(character);
    }
    (Token::Unclosed('"'), rest.len())
}

/// Reads `[name]`, `[@name]` or `[@[name]]`. Brackets that pair up within a name need no escape.
fn column(rest: &str) -> (Token<'_>, usize) {
    let (opening, closing) = match rest.as_bytes() {
        [_, b'@', b'[', ..] => (3, "]]"),
        [_, b'@', ..] => (2, "]"),
        _ => (1, "]"),
    };
    let mut characters = rest.char_indices().skip(opening).peekable();
    let mut name = String::new();
    let mut depth = 0;
    while let Some((at, mut character)) = characters.next() {
        match character {
            '\'' => {
                if let Some((_, escaped)) = characters.next_if(|(_, next)| ESCAPED_IN_NAMES.contains(next)) {
                    character = escaped;
                }
            }
            '[' => depth += 1,
            ']' if depth > 0 => depth -= 1,
            ']' if rest[at..].starts_with(closing) => return (Token::Column(name), at + closing.len()),
            _ => {}
        }
        name.push(character);
    }
    (Token::Unclosed(']'), rest.len())
}
