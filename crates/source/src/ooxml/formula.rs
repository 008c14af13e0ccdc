//! The references and names in a formula's text.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use crate::range::{Area, CellRef};
use crate::table::{EXCEL_COLUMNS, EXCEL_ROWS, column_letters};
use crate::text::quoted_length;

/// What a formula is said to mention when it may read any sheet.
pub const ANY_SHEET: &str = "!";

/// What a table's brackets have to pick the formula's own row.
pub const THIS_ROW: &str = "[#This Row]";

/// A row or a column, from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub index: u32,
    /// Whether it has a `$`.
    pub is_fixed: bool,
}

/// `B3`, `B` or `3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corner {
    pub column: Option<Line>,
    pub row: Option<Line>,
}

/// Some cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// In lower case, without quotes.
    pub sheet: Option<String>,
    /// How long that is in the formula's text, with its `!`.
    pub sheet_length: usize,
    pub from: Corner,
    pub to: Option<Corner>,
}

/// Something that a formula reads.
pub enum Token<'a> {
    /// With its place in the text, which starts after the sheet's `!`.
    Cells(Reference, Range<usize>),
    /// The name of a sheet in lower case, and its place in the text without the `!`.
    Sheet(String, Range<usize>),
    Function(&'a str),
    /// A defined name, or a whole table.
    Name(&'a str),
    /// A table and the brackets after it. With no name, it is the table that the formula is in.
    Table(&'a str, &'a str),
}

impl Corner {
    fn parse(word: &str) -> Option<Corner> {
        let line = |text: &str, index: u32| Line { index, is_fixed: text.starts_with('$') };
        let Some(digits) = word.find(|c: char| c.is_ascii_digit()) else {
            let column = CellRef::parse(&format!("{word}1")).filter(|_| !word.ends_with('$'))?.column;
            return Some(Corner { column: Some(line(word, column)), row: None });
        };
        let (letters, row) = word.split_at(digits - usize::from(word[..digits].ends_with('$')));
        let cell =
            CellRef::parse(&if letters.is_empty() { Cow::Owned(format!("A{row}")) } else { word.into() })?;
        Some(Corner {
            column: (!letters.is_empty()).then(|| line(letters, cell.column)),
            row: Some(line(row, cell.row)),
        })
    }

    fn shape(&self) -> (bool, bool) {
        (self.column.is_some(), self.row.is_some())
    }
}

impl Reference {
    pub fn last(&self) -> Corner {
        self.to.unwrap_or(self.from)
    }

    pub fn columns(&self) -> RangeInclusive<u32> {
        match (self.from.column, self.last().column) {
            (Some(a), Some(b)) => a.index.min(b.index)..=a.index.max(b.index),
            _ => 0..=EXCEL_COLUMNS - 1,
        }
    }

    /// Its first and last rows, unless it is whole columns.
    pub fn rows(&self) -> Option<(Line, Line)> {
        self.from.row.zip(self.last().row)
    }

    /// Its cells, unless it is whole columns.
    pub fn area(&self) -> Option<Area> {
        let ((top, bottom), columns) = (self.rows()?, self.columns());
        Some(Area::between(
            CellRef::new(top.index, *columns.start()),
            CellRef::new(bottom.index, *columns.end()),
        ))
    }

    /// Whether it is in any of these columns.
    pub fn has_any_of(&self, columns: &RangeInclusive<u32>) -> bool {
        self.columns().end() >= columns.start() && self.columns().start() <= columns.end()
    }

    pub fn corners_mut(&mut self) -> impl Iterator<Item = &mut Corner> {
        [&mut self.from].into_iter().chain(&mut self.to)
    }

    /// Gives it other rows. One cell becomes a range if they differ.
    pub fn set_rows(&mut self, top: u32, bottom: u32) {
        let at =
            |corner: Corner, index| Corner { row: corner.row.map(|row| Line { index, ..row }), ..corner };
        self.to = (self.to.is_some() || top != bottom).then(|| at(self.last(), bottom));
        self.from = at(self.from, top);
    }

    /// Its text without its sheet, with each row's number spelt by `number`.
    pub fn spelt(&self, number: impl Fn(Line) -> String) -> String {
        let mark = |line: Line| if line.is_fixed { "$" } else { "" };
        let corner = |corner: Corner| {
            let column = corner.column.map(|line| mark(line).to_owned() + &column_letters(line.index));
            let row = corner.row.map(|line| mark(line).to_owned() + &number(line));
            column.unwrap_or_default() + &row.unwrap_or_default()
        };
        self.to.map_or_else(|| corner(self.from), |to| corner(self.from) + ":" + &corner(to))
    }
}

impl Token<'_> {
    /// The sheet, as [`sheet_word`] spells it, or the name that it depends on, in lower case.
    pub fn word(&self) -> Option<String> {
        match self {
            Token::Cells(Reference { sheet: Some(sheets), .. }, _) if sheets.contains(':') => {
                Some(ANY_SHEET.into())
            }
            Token::Cells(reference, _) => reference.sheet.as_deref().map(sheet_word),
            Token::Function(name) if name.eq_ignore_ascii_case("indirect") => Some(ANY_SHEET.into()),
            Token::Table(name, brackets) if name.is_empty() || brackets.contains(THIS_ROW) => None,
            Token::Function(name) | Token::Name(name) | Token::Table(name, _) => Some(name.to_lowercase()),
            Token::Sheet(..) => None,
        }
    }
}

/// A sheet's name, told apart from defined names and tables.
pub fn sheet_word(name: &str) -> String {
    name.to_lowercase() + "!"
}

/// The sheets and names that a formula depends on.
pub fn words(formula: &str) -> impl Iterator<Item = String> {
    tokens(formula).into_iter().filter_map(|token| token.word())
}

fn word_at(text: &str) -> &str {
    let is_inside = |c: char| c.is_ascii_alphanumeric() || "_.$\\?".contains(c) || !c.is_ascii();
    &text[..text.find(|c| !is_inside(c)).unwrap_or(text.len())]
}

/// The length of the brackets that `text` starts with, in which an apostrophe escapes.
fn bracketed_length(text: &str) -> usize {
    let (mut characters, mut depth) = (text.char_indices(), 0);
    while let Some((at, character)) = characters.next() {
        match character {
            '\'' => drop(characters.next()),
            '[' => depth += 1,
            ']' if depth == 1 => return at + 1,
            ']' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// The length of `Data`, `'Q1 data'`, `Jan:Dec` or `[1]Data` at the start of `text`, if `!` follows.
fn sheet_length(text: &str) -> Option<usize> {
    let mut length = if text.starts_with('[') { bracketed_length(text) } else { 0 };
    length += if text.starts_with('\'') {
        quoted_length(text, false).unwrap_or(text.len())
    } else {
        word_at(&text[length..]).len()
    };
    if let Some(second) =
        text[length..].strip_prefix(':').filter(|_| CellRef::parse(&text[..length]).is_none())
    {
        length += 1 + word_at(second).len();
    }
    (length > 0 && text[length..].starts_with('!')).then_some(length)
}

/// The corners that `text` starts with, and their length.
fn cells(text: &str) -> Option<(Corner, Option<Corner>, usize)> {
    let corner = |text: &str| {
        let word = word_at(text);
        Some((Corner::parse(word).filter(|_| !text[word.len()..].starts_with(['(', '[', '!']))?, word.len()))
    };
    let (from, length) = corner(text)?;
    match text[length..].strip_prefix(':').and_then(corner) {
        Some((to, more)) if to.shape() == from.shape() => Some((from, Some(to), length + 1 + more)),
        _ => (from.shape() == (true, true)).then_some((from, None, length)),
    }
}

/// What a formula reads, from left to right.
pub fn tokens(formula: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at, mut sheet) = (Vec::new(), 0, None);
    while at < formula.len() {
        let (rest, named_sheet) = (&formula[at..], sheet.take());
        let word = word_at(rest);
        at += if let Some(length) = sheet_length(rest) {
            let name = &rest[..length];
            let bare = name.strip_prefix('\'').and_then(|name| name.strip_suffix('\''));
            let name = bare.unwrap_or(name).replace("''", "'").to_lowercase();
            tokens.push(Token::Sheet(name.clone(), at..at + length));
            sheet = Some((name, length + 1));
            length + 1
        } else if let Some((from, to, length)) = cells(rest) {
            let (sheet, sheet_length) = named_sheet.unzip();
            let reference = Reference { sheet, sheet_length: sheet_length.unwrap_or(0), from, to };
            tokens.push(Token::Cells(reference, at..at + length));
            length
        } else if rest[word.len()..].starts_with('[') {
            let length = word.len() + bracketed_length(&rest[word.len()..]);
            tokens.push(Token::Table(word, &rest[word.len()..length]));
            length
        } else if word.is_empty() {
            if rest.starts_with(['"', '\'']) { quoted_length(rest, false).unwrap_or(rest.len()) } else { 1 }
        } else {
            if rest[word.len()..].starts_with('(') {
                tokens.push(Token::Function(word));
            } else if !word.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
                tokens.push(Token::Name(word));
            }
            word.len()
        };
    }
    tokens
}

/// The cells that a formula reads, from left to right.
pub fn references(formula: &str) -> impl Iterator<Item = Reference> {
    tokens(formula).into_iter().filter_map(|token| match token {
        Token::Cells(reference, _) => Some(reference),
        _ => None,
    })
}

/// A formula with other text for those references that `spell` gives any.
pub fn respelt(formula: &str, mut spell: impl FnMut(Reference) -> Option<String>) -> String {
    let (mut text, mut copied) = (String::with_capacity(formula.len()), 0);
    for token in tokens(formula) {
        if let Token::Cells(reference, place) = token
            && let Some(new) = spell(reference)
        {
            text.extend([&formula[copied..place.start], &new]);
            copied = place.end;
        }
    }
    text + &formula[copied..]
}

/// A formula of a table with the table's name before each bare `[Column]`. Excel takes both
/// spellings, but LibreOffice can calculate only this one.
pub fn qualified(formula: &str, table: &str) -> String {
    renamed(formula, |_| None, |name| name.is_empty().then_some(table))
}

/// A formula with the names that `sheet` and `table` give in place of its own. Sheets are asked for in lower case.
pub fn renamed<'a>(
    formula: &str,
    sheet: impl Fn(&str) -> Option<&'a str>,
    table: impl Fn(&str) -> Option<&'a str>,
) -> String {
    let mut text = formula.to_owned();
    for token in tokens(formula).into_iter().rev() {
        match token {
            Token::Sheet(name, place) => {
                if let Some(new) = sheet(&name) {
                    text.replace_range(place, &quoted_sheet(new));
                }
            }
            Token::Name(name) | Token::Table(name, _) => {
                let start = start_of(name, formula);
                if let Some(new) = table(name) {
                    text.replace_range(start..start + name.len(), new);
                }
            }
            Token::Cells(..) | Token::Function(_) => {}
        }
    }
    text
}

/// Where a slice of a formula starts in it.
fn start_of(slice: &str, formula: &str) -> usize {
    slice.as_ptr().addr() - formula.as_ptr().addr()
}

/// Whether a formula makes a range of others, as `A1:INDEX(A:A,2)` and the intersection `A:B 2:3` do.
pub fn joins_ranges(formula: &str) -> bool {
    tokens(formula).into_iter().any(|token| {
        let before = match token {
            Token::Cells(_, place) | Token::Sheet(_, place) => &formula[..place.start],
            Token::Function(name) | Token::Name(name) | Token::Table(name, _) => {
                &formula[..start_of(name, formula)]
            }
        };
        let follows_operand = before.trim_end().ends_with(|c: char| c.is_alphanumeric() || ")]".contains(c));
        before.ends_with(':') || before.ends_with(' ') && follows_operand
    })
}

/// A sheet's name as any formula can have it.
pub fn quoted_sheet(name: &str) -> String {
    format!("'{}'", name.replace('\'', "''"))
}

/// A row's number as people write it.
pub fn row_number(row: Line) -> String {
    (row.index + 1).to_string()
}

/// A formula as it is when copied to another cell. As in Excel, references wrap round the edges.
pub fn moved(formula: &str, from: CellRef, to: CellRef) -> String {
    let shift = |line: &mut Option<Line>, from: u32, to: u32, size: u32| {
        if let Some(line) = line.as_mut().filter(|line| !line.is_fixed) {
            line.index = line.index.wrapping_add(to).wrapping_sub(from) % size;
        }
    };
    respelt(formula, |mut reference| {
        for corner in reference.corners_mut() {
            shift(&mut corner.row, from.row, to.row, EXCEL_ROWS);
            shift(&mut corner.column, from.column, to.column, EXCEL_COLUMNS);
        }
        Some(reference.spelt(row_number))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_references_move() {
        for (formula, copy) in [
            ("SUM(B$2:B2)*$C2+LOG10(A1)", "SUM(C$2:C4)*$C4+LOG10(B3)"),
            ("\"A1\"\"B2\"&'Q1 ''A1'!A1&Q1!A1", "\"A1\"\"B2\"&'Q1 ''A1'!B3&Q1!B3"),
            ("T1[[#This Row],[A1']B2]]+1E5+1.5+Tax_A1", "T1[[#This Row],[A1']B2]]+1E5+1.5+Tax_A1"),
            ("SUM(A:$B,1:$2,[1]Données!é,[1]S!A1)", "SUM(B:$B,3:$2,[1]Données!é,[1]S!B3)"),
            ("A1:INDEX(A:A,2)+Data!A1:Data!B2+#REF!", "B3:INDEX(B:B,2)+Data!B3:Data!C4+#REF!"),
            ("'é[\"", "'é[\""),
        ] {
            assert_eq!(moved(formula, CellRef::new(0, 0), CellRef::new(2, 1)), copy);
        }
    }

    #[test]
    fn a_formula_says_what_it_depends_on() {
        let words: Vec<_> = words("SUM('It''s'!A1,Sales[v],Rate,Jan:Dec!B2,[1]Data!A1,B2)").collect();
        assert_eq!(words, ["sum", "it's!", "sales", "rate", ANY_SHEET, "[1]data!"]);
    }
}
