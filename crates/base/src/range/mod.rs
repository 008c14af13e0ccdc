//! Range expressions: which cells of a workbook to read, written as Excel writes them.

mod area;

pub use area::{Area, CellRef};

use std::borrow::Cow;
use std::fmt;

use crate::diagnostic::{Error, Result};
use crate::text::quoted;

/// One range expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Range {
    /// A sheet, a wildcard of sheets, a defined name, a table or a cell: only a workbook can tell.
    Word(String),
    /// A name as one sheet knows it: `Pay!Rates`.
    Name {
        /// The sheet, or a wildcard of sheets.
        sheet: String,
        /// The defined name or the table.
        name: String,
    },
    /// One or more blocks of cells.
    Blocks(Vec<Block>),
}

/// A rectangle of cells on a sheet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The sheet, or a wildcard of sheets; `None` is the first sheet.
    pub sheet: Option<String>,
    /// The cells.
    pub area: Area,
}

impl Range {
    /// Reads an expression. The error does not name a job key.
    pub fn parse(text: &str) -> Result<Range> {
        let expression = text.trim();
        let expression = expression.strip_prefix('=').unwrap_or(expression).trim_start();
        let word = match unquote(expression) {
            Some((word, "")) => Some(word),
            _ if expression.contains(['!', ':']) || expression.starts_with('\'') => None,
            _ => Some(expression.to_owned()),
        };
        let scoped_name = || {
            let (sheet, name) = sheet_prefix(expression)?;
            is_name(name.trim()).then(|| Range::Name { sheet, name: name.trim().to_owned() })
        };
        word.filter(|word| !word.is_empty())
            .map(Range::Word)
            .or_else(|| Block::parse_list(expression).map(Range::Blocks))
            .or_else(scoped_name)
            .ok_or_else(|| {
                Error::invalid(format!("{} is not a range", quoted(text))).hint(
                    "write Pay!A1:G8, 'Q1 2024'!A:G, Pay!2:8, Pay!A5:G, or the name of a sheet, a range or a \
                     table; a sheet ends at XFD1048576",
                )
            })
    }
}

impl Block {
    /// Reads blocks with commas between them. One without a sheet is on the sheet of the one before.
    pub fn parse_list(mut text: &str) -> Option<Vec<Block>> {
        let mut blocks: Vec<Block> = Vec::new();
        loop {
            let (sheet, (area, rest)) = match leading_area(text) {
                Some(found) => (blocks.last().and_then(|block| block.sheet.clone()), found),
                None => {
                    let (sheet, rest) = sheet_prefix(text)?;
                    (Some(sheet), leading_area(rest)?)
                }
            };
            blocks.push(Block { sheet, area });
            match rest {
                Some(rest) => text = rest,
                None => return Some(blocks),
            }
        }
    }
}

/// The area before the first separator, and what follows that. Excel separates with a semicolon
/// where the comma is the decimal mark.
fn leading_area(text: &str) -> Option<(Area, Option<&str>)> {
    match text.split_once([',', ';']) {
        Some((area, rest)) => Some((Area::parse(area)?, Some(rest))),
        None => Some((Area::parse(text)?, None)),
    }
}

/// The sheet before a `!`, and what follows that.
fn sheet_prefix(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start();
    let (sheet, rest) = if text.starts_with('\'') {
        unquote(text).and_then(|(sheet, rest)| Some((sheet, rest.trim_start().strip_prefix('!')?)))?
    } else {
        let (sheet, rest) = text.split_once('!').filter(|(sheet, _)| !sheet.contains(':'))?;
        (sheet.trim_end().to_owned(), rest)
    };
    (!sheet.is_empty()).then_some((sheet, rest))
}

/// The text between apostrophes, and what follows them.
fn unquote(text: &str) -> Option<(String, &str)> {
    let mut rest = text.strip_prefix('\'')?;
    let mut inner = String::new();
    loop {
        let (piece, after) = rest.split_once('\'')?;
        inner.push_str(piece);
        let Some(after) = after.strip_prefix('\'') else { return Some((inner, after)) };
        inner.push('\'');
        rest = after;
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || "_\\".contains(c))
        && text.chars().all(|c| c.is_alphanumeric() || "_.\\?".contains(c))
}

/// A sheet's name as an expression spells it: between apostrophes unless it is a plain word.
pub fn quote_sheet(name: &str) -> Cow<'_, str> {
    if name.chars().all(|c| c.is_alphanumeric() || "_.*?".contains(c)) {
        Cow::Borrowed(name)
    } else {
        Cow::Owned(format!("'{}'", name.replace('\'', "''")))
    }
}

/// Whether a sheet's name stands for several. Excel allows neither `*` nor `?` in a real one.
pub fn is_wildcard(sheet: &str) -> bool {
    sheet.contains(['*', '?'])
}

/// Whether a sheet has this name or fits this wildcard, whatever the case and the outer spaces.
pub fn sheet_matches(pattern: &str, sheet: &str) -> bool {
    let sheet: Vec<char> = sheet.trim().to_lowercase().chars().collect();
    // `fits[n]`: the pattern so far matches the sheet's first `n` characters.
    let mut fits: Vec<bool> = (0..=sheet.len()).map(|n| n == 0).collect();
    for wanted in pattern.trim().to_lowercase().chars() {
        fits = match wanted {
            '*' => (0..=sheet.len()).map(|n| fits[..=n].contains(&true)).collect(),
            _ => (0..=sheet.len())
                .map(|n| n > 0 && fits[n - 1] && ['?', sheet[n - 1]].contains(&wanted))
                .collect(),
        };
    }
    fits[sheet.len()]
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.sheet {
            Some(sheet) => write!(f, "{}!{}", quote_sheet(sheet), self.area),
            // On its own, `B3` could be a sheet or a name.
            None if self.area.first == self.area.last => write!(f, "{0}:{0}", self.area),
            None => self.area.fmt(f),
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Range::Word(word) => f.write_str(&quote_sheet(word)),
            Range::Name { sheet, name } => write!(f, "{}!{name}", quote_sheet(sheet)),
            Range::Blocks(blocks) => {
                f.write_str(&blocks.iter().map(Block::to_string).collect::<Vec<_>>().join(","))
            }
        }
    }
}

#[cfg(test)]
mod tests;
