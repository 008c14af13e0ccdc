//! What an editor needs: what the cursor is on, and how to spell a column or a value.

use std::ops::Range;

use super::functions::{self, Function};
use super::tokens::{ESCAPED_IN_NAMES, Token, tokens};
use crate::table::{Cell, Kind, Number};

/// What is at a place in a formula that may be unfinished.
#[derive(Clone, Debug)]
pub struct Cursor {
    /// The bytes that a completion replaces: a name, or a column with its brackets. It is empty
    /// where there is neither.
    pub word: Range<usize>,
    /// What the name or the column says, up to the cursor.
    pub typed: String,
    /// Whether the word is a column.
    pub in_brackets: bool,
    /// Whether the cursor is in text or a number, where nothing is completed.
    pub in_literal: bool,
    /// The innermost call around the cursor, with the index of the argument that it is in.
    pub call: Option<(&'static Function, usize)>,
}

/// What is at byte `at` of a formula.
pub fn at_cursor(formula: &str, at: usize) -> Cursor {
    let at = formula.floor_char_boundary(at);
    let mut cursor =
        Cursor { word: at..at, typed: String::new(), in_brackets: false, in_literal: false, call: None };
    // Each open bracket, with its function if it has one, and the commas since.
    let mut open: Vec<(Option<&'static Function>, usize)> = Vec::new();
    let mut last_name = None;
    for (token, span) in tokens(formula).into_iter().take_while(|(_, span)| span.start < at) {
        match token {
            Token::Sign('(') => open.push((last_name.and_then(functions::find), 0)),
            Token::Sign(')') => drop(open.pop()),
            Token::Sign(',') => {
                if let Some((_, commas)) = open.last_mut() {
                    *commas += 1;
                }
            }
            Token::Name(_) if at <= span.end => {
                cursor.typed = formula[span.start..at].to_owned();
                cursor.word = span;
            }
            Token::Column(_) | Token::Unclosed(']') if at < span.end || token == Token::Unclosed(']') => {
                cursor.typed = formula[span.start..at].trim_start_matches(['[', '@']).to_owned();
                // A bracket that is not yet closed takes in all that follows, which must stay.
                let is_whole = matches!(&token, Token::Column(name) if !name.contains('['));
                cursor.word = span.start..if is_whole { span.end } else { at };
                cursor.in_brackets = true;
            }
            Token::Text(_) => cursor.in_literal = at < span.end,
            Token::Number(_) | Token::Unclosed(_) => cursor.in_literal = at <= span.end,
            _ => {}
        }
        last_name = if let Token::Name(name) = token { Some(name) } else { None };
    }
    cursor.call = open.into_iter().rev().find_map(|(function, commas)| Some((function?, commas)));
    cursor
}

/// A column as a formula names it: `[unit price]`.
pub fn column_reference(name: &str) -> String {
    let mut reference = "[".to_owned();
    let mut characters = name.chars().peekable();
    while let Some(character) = characters.next() {
        let needs_escape = match character {
            '[' | ']' => true,
            '@' => reference == "[",
            '\'' => characters.peek().is_none_or(|next| ESCAPED_IN_NAMES.contains(next)),
            _ => false,
        };
        if needs_escape {
            reference.push('\'');
        }
        reference.push(character);
    }
    reference + "]"
}

/// A formula that equals a cell's value. Whatever text holds, it stays text.
pub fn literal(cell: Cell) -> String {
    match cell.kind {
        Kind::Boolean => cell.text.to_uppercase(),
        _ if Number::of(cell).is_some() => cell.text.to_owned(),
        _ => in_quotes(cell.text),
    }
}

pub(super) fn in_quotes(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
