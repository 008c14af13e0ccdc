//! Charts and other drawings: their ranges, and the copies of cells' values that they keep.

use super::edits::Edits;
use super::resize::{Resizer, Sense};
use super::stale::Stale;
use super::tree::Tree;
use super::workbook::{self, Sheet, Workbook};
use crate::diagnostic::Result;
use crate::ooxml::Package;
use crate::range::{Area, CellRef};

/// What a chart keeps beside a formula. Excel reads the cells again when these are missing.
const CACHES: [&str; 7] =
    ["numCache", "strCache", "multiLvlStrCache", "dlblRangeCache", "dlblFieldTableCache", "lvl", "v"];

/// The cells that a sheet's drawings lie over.
pub fn areas(package: &Package, sheet: &Sheet) -> Result<Vec<Area>> {
    let corner = |anchor: &Tree, name: &str| {
        let index = |line: &str| anchor.child(name)?.child(line)?.text().trim().parse().ok();
        Some(CellRef::new(index("row")?, index("col")?))
    };
    let area = |anchor: &Tree| {
        let from = corner(anchor, "from")?;
        Some(Area::between(from, corner(anchor, "to").unwrap_or(from)))
    };
    let mut areas = Vec::new();
    for part in package.related(sheet.part(), "drawing")? {
        areas.extend(workbook::tree(package, &part)?.children().filter_map(area));
    }
    Ok(areas)
}

/// Resizes what charts show, and drops their copies of values that are stale.
pub fn update(book: &Workbook, resizer: &Resizer, stale: &Stale, edits: &mut Edits) -> Result<()> {
    for part in book.parts_of_type(".chart+xml").chain(book.parts_of_type(".chartex+xml")) {
        edits.edit(&part, |chart| {
            chart.visit("", &mut |element, parent| update_range(element, parent, resizer, stale))
        })?;
    }
    for part in book.parts_of_type(".chartshapes+xml") {
        edits.edit(&part, |shapes| clear_linked_text(shapes, stale, false))?;
    }
    let package = book.file.package()?;
    for sheet in book.worksheets() {
        for part in package.related(sheet.part(), "drawing")? {
            edits.edit(&part, |drawing| clear_linked_text(drawing, stale, stale.has_sheet(&sheet.name)))?;
        }
    }
    Ok(())
}

fn update_range(element: &mut Tree, parent: &str, resizer: &Resizer, stale: &Stale) {
    // A series' name or a title is one cell, not all the rows.
    let sense = if parent == "tx" || parent == "txfldGUID" || element.name() == "dlblFTEntry" {
        Sense::Formula
    } else {
        Sense::Series
    };
    if element.name() == "sqref" {
        element.set_text(&resizer.text(&element.text(), "", sense));
    }
    let Some(formula) = element.child_mut("f") else { return };
    let text = formula.text();
    if stale.is_read_by(&text) {
        formula.set_text(&resizer.text(&text, "", sense));
        element.remove(&CACHES);
    }
}

/// Empties the shapes that show a cell's value. Excel fills them in when it calculates.
fn clear_linked_text(drawing: &mut Tree, stale: &Stale, is_on_stale_sheet: bool) {
    drawing.visit("", &mut |shape, _| {
        let link = shape.get("textlink").unwrap_or_default();
        if stale.is_read_by(&link) || is_on_stale_sheet && !link.is_empty() {
            shape.visit("", &mut |text, parent| {
                if text.name() == "t" && parent == "fld" {
                    text.set_text(" ");
                }
            });
        }
    });
}
