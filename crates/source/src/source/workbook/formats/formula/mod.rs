//! The formulas of `.xls` and `.xlsb`, turned from tokens back into the text that `.xlsx` stores.

mod functions;
mod references;
mod tokens;

use std::collections::HashMap;
use std::sync::Arc;

use super::binary::Fields;
use super::{Name, Table, UNREADABLE_FORMULA};
use crate::diagnostic::Result;
use crate::range::{Block, CellRef, quote_sheet};
use crate::source::encoding::Encoding;

/// Which generation of the binary format a workbook is in.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    /// Excel 5 and 95, whose strings are in a code page.
    Excel5(Encoding),
    #[default]
    Excel97,
    Xlsb,
}

/// What tokens refer to by number.
#[derive(Clone, Default)]
pub struct Scope {
    pub dialect: Dialect,
    pub sheets: Vec<String>,
    /// Each defined name, and the one sheet that knows it.
    pub names: Vec<(String, Option<usize>)>,
    pub books: Vec<ReferredBook>,
    /// For each reference to sheets: its book, its first sheet and its last.
    pub spans: Vec<(usize, i32, i32)>,
    pub tables: HashMap<u32, Table>,
}

/// A workbook that formulas refer to.
#[derive(Clone)]
pub enum ReferredBook {
    This,
    /// Add-in functions.
    AddIn(Vec<String>),
    /// Another workbook's sheets and names.
    Other(Vec<String>, Vec<String>),
}

impl ReferredBook {
    pub fn add_name(&mut self, name: String) {
        if let ReferredBook::AddIn(names) | ReferredBook::Other(_, names) = self {
            names.push(name);
        }
    }
}

impl Scope {
    /// A defined name, from its place among the names and its tokens.
    pub fn defined_name(&self, index: usize, tokens: &[u8]) -> Name {
        let (name, sheet) = &self.names[index];
        let text = tokens::text(tokens, &[], Some(CellRef::default()), self).unwrap_or_default();
        Name::new(name, *sheet, Block::parse_list(text.trim_matches(['(', ')'])))
    }

    /// `[1]` for the first other workbook.
    fn book_mark(&self, book: usize) -> String {
        format!(
            "[{}]",
            self.books[..=book].iter().filter(|book| matches!(book, ReferredBook::Other(..))).count()
        )
    }

    /// `Pay!`, `Jan:Mar!` or `'[1]Q1 2024'!`.
    fn sheet_prefix(&self, book: Option<usize>, first: i32, last: i32) -> String {
        let (mark, sheets) = match book.and_then(|book| Some((book, self.books.get(book)?))) {
            Some((book, ReferredBook::Other(sheets, _))) => (self.book_mark(book), sheets),
            _ => (String::new(), &self.sheets),
        };
        let names = [first, last].map(|index| sheets.get(usize::try_from(index).ok()?));
        let [Some(from), Some(to)] = names else { return "#REF!".to_owned() };
        let span = if first == last { format!("{mark}{from}") } else { format!("{mark}{from}:{to}") };
        let is_plain = |name: &str| {
            quote_sheet(name) == name
                && !name.starts_with(|c: char| c.is_ascii_digit())
                && CellRef::parse(name).is_none()
        };
        if is_plain(from) && is_plain(to) {
            format!("{span}!")
        } else {
            format!("'{}'!", span.replace('\'', "''"))
        }
    }

    /// A name of this workbook, of another, or of an add-in; `number` is from 1.
    fn name(&self, book: Option<usize>, number: u32) -> Option<String> {
        let index = (number as usize).checked_sub(1)?;
        match book.and_then(|book| Some((book, self.books.get(book)?))) {
            Some((book, ReferredBook::Other(_, names))) => {
                Some(format!("{}!{}", self.book_mark(book), names.get(index)?))
            }
            Some((_, ReferredBook::AddIn(names))) => names.get(index).cloned(),
            this => self.names.get(index).map(|(name, sheet)| match sheet.filter(|_| this.is_some()) {
                Some(sheet) => self.sheet_prefix(None, sheet as i32, sheet as i32) + name,
                None => name.clone(),
            }),
        }
    }
}

/// Gathers a sheet's formulas as its records go by.
pub struct Formulas {
    scope: Arc<Scope>,
    /// The tokens of each shared formula, by the cell that its group points at.
    groups: HashMap<CellRef, (Vec<u8>, Vec<u8>)>,
    /// The last cell that pointed at a group, and where it pointed.
    pointer: (CellRef, CellRef),
    /// Whether only those are spelt out that may be a total's.
    only_totals: bool,
    pub found: Vec<(CellRef, String)>,
}

impl Formulas {
    pub fn new(scope: Arc<Scope>) -> Self {
        let (groups, found) = (HashMap::new(), Vec::new());
        Formulas { scope, groups, pointer: Default::default(), only_totals: false, found }
    }

    /// Gathers only the formulas that may be a total's.
    pub fn of_totals(scope: Arc<Scope>) -> Self {
        Formulas { only_totals: true, ..Formulas::new(scope) }
    }

    /// A total ends in an addition, in the short form of `SUM`, or in a call of `COUNT`, `SUM`,
    /// `AVERAGE`, `MIN`, `MAX`, `COUNTA`, `MEDIAN` or `SUBTOTAL`.
    fn wants(&self, tokens: &[u8]) -> bool {
        match *tokens {
            _ if !self.only_totals => true,
            [.., 0x03] | [.., 0x19, 0x10, _, _] => true,
            [.., 0x22 | 0x42 | 0x62, _, low, high] => {
                matches!(u16::from_le_bytes([low, high]), 0 | 4..=7 | 169 | 227 | 344)
            }
            _ => false,
        }
    }

    /// Takes a cell's formula, which may only point at a group.
    pub fn add_cell(&mut self, at: CellRef, fields: &mut Fields) -> Result<()> {
        let (tokens, extra) = self.split(fields)?;
        let text = match tokens {
            [0x01, place @ ..] => {
                let (mut place, is_xlsb) = (Fields(place), self.scope.dialect == Dialect::Xlsb);
                let group = match is_xlsb {
                    true => CellRef::new(place.u32()?, Fields(extra).u32()?),
                    false => CellRef::new(place.u16()?.into(), place.u16()?.into()),
                };
                self.pointer = (at, group);
                let Some((tokens, extra)) = self.groups.get(&group) else { return Ok(()) };
                tokens::text(tokens, extra, Some(at), &self.scope)
            }
            // A cell of a what-if table has no text of its own.
            [] | [0x02, ..] => return Ok(()),
            _ if !self.wants(tokens) => return Ok(()),
            _ => tokens::text(tokens, extra, None, &self.scope),
        };
        self.push(at, text);
        Ok(())
    }

    /// Takes the formula that follows a group's first cell. An array's is given on that cell alone.
    pub fn add_group(&mut self, is_array: bool, fields: &mut Fields) -> Result<()> {
        let ((tokens, extra), (at, group)) = (self.split(fields)?, self.pointer);
        if !self.wants(tokens) {
            return Ok(());
        }
        self.push(at, tokens::text(tokens, extra, (!is_array).then_some(at), &self.scope));
        if !is_array {
            self.groups.insert(group, (tokens.to_vec(), extra.to_vec()));
        }
        Ok(())
    }

    fn push(&mut self, at: CellRef, text: Result<String>) {
        self.found.push((at, text.unwrap_or_else(|_| UNREADABLE_FORMULA.to_owned())));
    }

    /// The tokens, and the data of their array constants.
    fn split<'a>(&self, fields: &mut Fields<'a>) -> Result<(&'a [u8], &'a [u8])> {
        let is_xlsb = self.scope.dialect == Dialect::Xlsb;
        let length = if is_xlsb { fields.u32()? } else { fields.u16()?.into() };
        Ok((fields.take(length as usize)?, fields.0.get(if is_xlsb { 4 } else { 0 }..).unwrap_or_default()))
    }
}
