//! Which results can be stored: those of trusted functions, over cells that are known.
//!
//! A formula that reads a doubtful cell is doubtful too, even if it would hide that cell's error.

use std::collections::{BTreeSet, HashMap};

use super::contents::{Contents, FormulaCell};
use super::functions;
use crate::ooxml::formula::{self, Reference, Token};
use crate::range::{Area, CellRef};

/// The most cells that the formulas of a workbook may read, since each may search a whole column.
const MAX_CELLS_READ: u64 = 100_000_000;
/// Doubt spreads down and across the sheets in one pass. It takes more only where formulas read later cells.
const MAX_PASSES: usize = 30;

/// Some cells of the sheet with this index.
pub type SheetArea = (usize, Area);

/// A formula, with the cells that it reads; `None` if it cannot be calculated.
pub struct Dependency {
    pub sheet: usize,
    pub at: CellRef,
    pub reads: Option<Vec<SheetArea>>,
}

/// What the formula of a cell on a sheet reads.
pub fn reads(contents: &Contents, sheet: usize, formula: &FormulaCell) -> Option<Vec<SheetArea>> {
    let text = &formula.text;
    // Excel tells rows that a filter hides from others, and the engine does not.
    let skips_hidden = || functions::called(text).any(|name| name == "SUBTOTAL");
    if functions::untrusted(text, contents.is_1904).is_some()
        || contents.sheets[sheet].has_hidden_rows && skips_hidden()
    {
        return None;
    }
    if formula::joins_ranges(text) {
        return None;
    }
    let area_of = |cells: &Reference| {
        let sheet = cells.sheet.as_ref().map_or(Some(&sheet), |name| contents.by_name.get(name))?;
        let columns = cells.columns();
        let whole = Area::between(
            CellRef::new(0, *columns.start()),
            CellRef::new(Area::SHEET.last.row, *columns.end()),
        );
        Some((*sheet, cells.area().unwrap_or(whole)))
    };
    let mut areas = Vec::new();
    for token in formula::tokens(text) {
        match token {
            Token::Cells(cells, _) => areas.push(area_of(&cells)?),
            Token::Table(name, columns) => areas.push(in_table(contents, name, columns, formula.at.row)?),
            Token::Name(name) if ["true", "false"].contains(&&*name.to_lowercase()) => {}
            Token::Name(name) => match contents.name(sheet, name) {
                Some(name) => areas.push(area_of(&fixed_cells(&name.formula)?)?),
                None => areas.push(in_table(contents, name, "", formula.at.row)?),
            },
            Token::Function(_) | Token::Sheet(..) => {}
        }
    }
    Some(areas)
}

/// The cells that a name stands for, if it is nothing else and they are the same from every cell.
fn fixed_cells(text: &str) -> Option<Reference> {
    let mut tokens = formula::tokens(text).into_iter();
    let (Some(Token::Sheet(..)), Some(Token::Cells(mut cells, place)), None) =
        (tokens.next(), tokens.next(), tokens.next())
    else {
        return None;
    };
    let is_whole = place.start == cells.sheet_length && place.end == text.len();
    let is_fixed = cells
        .corners_mut()
        .flat_map(|corner| [corner.row, corner.column])
        .flatten()
        .all(|line| line.is_fixed);
    (is_whole && is_fixed).then_some(cells)
}

/// At least the cells of a table that `brackets` pick, for a formula in this row.
fn in_table(contents: &Contents, name: &str, brackets: &str, row: u32) -> Option<SheetArea> {
    let (sheet, table) = contents.tables.get(&name.to_lowercase())?;
    let mut area = table.area;
    if brackets.contains(formula::THIS_ROW) {
        area.first.row = row;
        area.last.row = row;
    }
    let last = brackets.trim_end_matches(']').rsplit('[').next().filter(|_| !brackets.contains("]:["));
    if let Some(index) = table.columns.iter().position(|column| Some(&*column.name_in("name")) == last) {
        area.first.column += index as u32;
        area.last.column = area.first.column;
    }
    Some((*sheet, area))
}

/// Gives up on the formulas that read most, until the rest can be calculated in good time.
pub fn limit_work(contents: &Contents, formulas: &mut [Dependency]) {
    let cost = |formula: &Dependency| -> u64 {
        let size = |(sheet, area): &SheetArea| {
            let rows =
                (area.last.row.min(contents.sheets[*sheet].last_row) + 1).saturating_sub(area.first.row);
            u64::from(rows) * u64::from(area.last.column - area.first.column + 1)
        };
        formula.reads.iter().flatten().map(size).sum()
    };
    let mut by_column: HashMap<(usize, u32), u64> = HashMap::new();
    for formula in &*formulas {
        *by_column.entry((formula.sheet, formula.at.column)).or_default() += cost(formula);
    }
    let mut costs: Vec<(u64, (usize, u32))> =
        by_column.into_iter().map(|(column, cost)| (cost, column)).collect();
    costs.sort_unstable();
    let mut total = 0;
    costs.retain(|(cost, _)| {
        total += cost;
        total > MAX_CELLS_READ
    });
    let too_costly: BTreeSet<(usize, u32)> = costs.into_iter().map(|(_, column)| column).collect();
    for formula in
        formulas.iter_mut().filter(|formula| too_costly.contains(&(formula.sheet, formula.at.column)))
    {
        formula.reads = None;
    }
}

/// Gives up on every formula that reads, through any others, an unknown cell or a formula that was given up on.
pub fn spread_doubt(contents: &Contents, formulas: &mut [Dependency]) {
    // Each as its sheet, its column and its row.
    let mut doubtful: BTreeSet<(usize, u32, u32)> = BTreeSet::new();
    let place = |formula: &Dependency| (formula.sheet, formula.at.column, formula.at.row);
    doubtful.extend(formulas.iter().filter(|formula| formula.reads.is_none()).map(place));
    for _ in 0..MAX_PASSES {
        let known = doubtful.len();
        for formula in &mut *formulas {
            let is_doubtful = |&(sheet, area): &SheetArea| {
                contents.sheets[sheet].unknown.iter().any(|unknown| unknown.overlaps(&area))
                    || has_any(&doubtful, sheet, area)
            };
            if formula.reads.iter().flatten().any(is_doubtful) {
                formula.reads = None;
                doubtful.insert(place(formula));
            }
        }
        if doubtful.len() == known {
            return;
        }
    }
    for formula in formulas {
        formula.reads = None;
    }
}

fn has_any(cells: &BTreeSet<(usize, u32, u32)>, sheet: usize, area: Area) -> bool {
    let mut column = area.first.column;
    while let Some(&(next_sheet, next_column, row)) = cells.range((sheet, column, area.first.row)..).next() {
        if next_sheet != sheet || next_column > area.last.column {
            return false;
        }
        if area.contains(CellRef::new(row, next_column)) {
            return true;
        }
        column = if next_column == column { column + 1 } else { next_column };
    }
    false
}
