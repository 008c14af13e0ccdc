//! The sheets, tables and names of the edited workbook, read back to be calculated.

use std::collections::HashMap;
use std::ops::ControlFlow;

use crate::diagnostic::Result;
use crate::ooxml::rows::{Cell, Formula, SharedFormulas};
use crate::ooxml::{DefinedName, Element, Stored, TablePart, WorkbookPart};
use crate::output::template::write::edits::Edits;
use crate::range::{Area, CellRef};

/// What the engine is given.
#[derive(Default)]
pub struct Contents {
    pub sheets: Vec<SheetCells>,
    /// The index of each sheet, by its name in lower case.
    pub by_name: HashMap<String, usize>,
    /// By their names in lower case, each with its sheet.
    pub tables: HashMap<String, (usize, TablePart)>,
    /// By the sheet that they belong to, and their names in lower case.
    pub names: HashMap<(Option<usize>, String), DefinedName>,
    pub is_1904: bool,
}

#[derive(Default)]
pub struct SheetCells {
    pub name: String,
    /// `None` for a sheet without cells.
    pub part: Option<String>,
    pub is_read: bool,
    pub values: Vec<(CellRef, Constant)>,
    pub formulas: Vec<FormulaCell>,
    /// The cells whose values only Excel can work out: those of pivot tables and array formulas.
    pub unknown: Vec<Area>,
    pub has_hidden_rows: bool,
    pub last_row: u32,
}

pub enum Constant {
    Number(f64),
    Text(String),
    /// The index of a shared string.
    Shared(usize),
    Boolean(bool),
    Error(String),
}

pub struct FormulaCell {
    pub at: CellRef,
    pub text: String,
}

impl Contents {
    /// Lists all that the workbook has, but reads no cells yet.
    pub fn list(main: &WorkbookPart, edits: &Edits) -> Result<Contents> {
        let related = edits.relationships(&main.name)?.into_iter().filter(|found| found.kind == "worksheet");
        let mut parts: HashMap<String, Option<String>> =
            related.map(|found| (found.id, found.part)).collect();
        let mut contents = Contents { is_1904: main.is_1904(), ..Contents::default() };
        for (index, listed) in main.sheets().enumerate() {
            let part = parts.remove(&listed.id).flatten();
            let mut unknown = Vec::new();
            for found in
                part.iter().map(|part| edits.relationships(part)).collect::<Result<Vec<_>>>()?.concat()
            {
                let Some(part) = found.part else { continue };
                if found.kind == "table" {
                    let table = TablePart::of(&*edits.document(&part)?, part)?;
                    contents.tables.insert(table.name.to_lowercase(), (index, table));
                } else if found.kind == "pivotTable" {
                    // It may grow to the right and down when it refreshes.
                    let location = edits.document(&part)?.child("location").and_then(Element::area);
                    unknown.extend(location.map(|area| Area { last: Area::SHEET.last, ..area }));
                }
            }
            contents.by_name.insert(listed.name.to_lowercase(), index);
            contents.sheets.push(SheetCells { name: listed.name, part, unknown, ..SheetCells::default() });
        }
        contents.names = main.names().map(|name| ((name.scope, name.name.to_lowercase()), name)).collect();
        Ok(contents)
    }

    /// The defined name that a formula on a sheet means.
    pub fn name(&self, sheet: usize, name: &str) -> Option<&DefinedName> {
        let own = self.names.get(&(Some(sheet), name.to_lowercase()));
        own.or_else(|| self.names.get(&(None, name.to_lowercase())))
    }
}

impl SheetCells {
    pub fn read(&mut self, edits: &Edits) -> Result<()> {
        self.is_read = true;
        let Some(part) = self.part.clone() else { return Ok(()) };
        let mut shared = SharedFormulas::default();
        edits.rows(&part)?.each_row(|row| {
            shared.note(row);
            self.last_row = row.number;
            self.has_hidden_rows |= row.element.flag("hidden");
            for cell in row.cells().filter(Cell::is_filled) {
                self.add(&cell, &shared);
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn add(&mut self, cell: &Cell, shared: &SharedFormulas) {
        if cell.has_formula {
            match shared.of(cell) {
                Some(Formula { text, results: None, .. }) => {
                    self.formulas.push(FormulaCell { at: cell.at, text })
                }
                array => self.unknown.push(array.and_then(|array| array.results).unwrap_or(cell.at.into())),
            }
            return;
        }
        let text = cell.value();
        let constant = match cell.stored {
            Stored::Number => text.trim().parse().ok().map(Constant::Number),
            Stored::Shared => text.trim().parse().ok().map(Constant::Shared),
            Stored::Text => Some(Constant::Text(text.into_owned())),
            Stored::Boolean => Some(Constant::Boolean(matches!(text.trim(), "1" | "true"))),
            Stored::Error => Some(Constant::Error(text.into_owned())),
            Stored::Iso => None,
        };
        match constant {
            Some(constant) => self.values.push((cell.at, constant)),
            None => self.unknown.push(cell.at.into()),
        }
    }
}
