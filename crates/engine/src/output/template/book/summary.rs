//! What the cells of a sheet use: other sheets and names, shared strings, and pictures.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use crate::diagnostic::Result;
use crate::ooxml::formula;
use crate::ooxml::rows::{Row, SharedFormulas, each_row};
use crate::ooxml::{Element, Package};
use crate::range::CellRef;

/// The most formulas of a sheet that are looked at for references into a block's rows.
pub const MAX_FORMULAS: usize = 10_000;
/// An index past this is in no table that a part can hold, and must not claim memory.
const MAX_STRINGS: usize = 1 << 30;

/// What matters of a sheet that may be copied as it is.
#[derive(Default)]
pub struct SheetSummary {
    /// The sheets and names that its formulas and rules depend on.
    pub words: HashSet<String>,
    /// Its first formulas that read other sheets' cells, under the names of those in lower case.
    formulas: HashMap<String, Vec<(CellRef, String)>>,
    /// Its first formulas that call a function.
    pub calls: Vec<(CellRef, String)>,
    pub has_formulas: bool,
    pub cells: u64,
    /// The shared strings that it uses; not looked for when appending, which replaces none.
    pub strings: Used,
}

impl SheetSummary {
    /// Its formulas that read cells of the sheet with this name.
    pub fn formulas_on(&self, sheet: &str) -> &[(CellRef, String)] {
        self.formulas.get(&sheet.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    fn add_formula(&mut self, at: CellRef, text: &str) {
        self.words.extend(formula::words(text));
        self.has_formulas = true;
        if text.contains('(') && self.calls.len() < MAX_FORMULAS {
            self.calls.push((at, text.to_owned()));
        }
        if !text.contains('!') {
            return;
        }
        for sheet in formula::references(text).filter_map(|reference| reference.sheet) {
            let known = self.formulas.entry(sheet).or_default();
            if known.len() < MAX_FORMULAS && known.last().is_none_or(|(last, _)| *last != at) {
                known.push((at, text.to_owned()));
            }
        }
    }

    pub fn read(package: &Package, part: &str, frame: &Element, appends: bool) -> Result<SheetSummary> {
        let mut summary = SheetSummary::default();
        let mut formulas = SharedFormulas::default();
        each_row(package, part, |row| {
            summary.cells += row.element.inner.matches("</c>").count() as u64;
            if !appends {
                summary.strings.add_row(row);
            }
            if row.has_formula() {
                formulas.note(row);
                for cell in row.cells() {
                    if let Some(formula) = formulas.of(&cell) {
                        summary.add_formula(cell.at, &formula.text);
                    }
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        for rule in frame.all().into_iter().filter(|element| holds_formula(element)) {
            summary.words.extend(formula::words(&rule.text()));
        }
        Ok(summary)
    }
}

/// The shared strings and the pictures that some cells use.
#[derive(Default)]
pub struct Used {
    bits: Vec<u64>,
    /// How many cells have a shared string.
    pub cells: u64,
    /// The numbers of their records in the workbook's metadata.
    pub pictures: HashSet<usize>,
}

impl Used {
    pub fn add_row(&mut self, row: &Row) {
        if row.element.inner.contains("vm=") {
            self.pictures
                .extend(row.cells().filter_map(|cell| cell.element.attribute("vm")?.parse::<usize>().ok()));
        }
        for index in row.cells().filter_map(|cell| cell.shared_string()).filter(|&index| index < MAX_STRINGS)
        {
            self.bits.resize(self.bits.len().max(index / 64 + 1), 0);
            self.bits[index / 64] |= 1 << (index % 64);
            self.cells += 1;
        }
    }

    pub fn add(&mut self, other: &Used) {
        self.bits.resize(self.bits.len().max(other.bits.len()), 0);
        self.bits.iter_mut().zip(&other.bits).for_each(|(all, more)| *all |= more);
        self.cells += other.cells;
        self.pictures.extend(&other.pictures);
    }

    pub fn has(&self, index: usize) -> bool {
        self.bits.get(index / 64).is_some_and(|bits| bits >> (index % 64) & 1 == 1)
    }
}

/// Whether an element of a sheet's frame holds the formula of a rule or a sparkline.
pub fn holds_formula(element: &Element) -> bool {
    matches!(element.name(), "formula" | "formula1" | "formula2" | "f") && element.children().next().is_none()
}
