//! Charts and other drawings: their ranges, and the copies of cells' values that they keep.

use super::edits::Edits;
use crate::diagnostic::Result;
use crate::ooxml::Element;
use crate::output::template::book::stale::Stale;
use crate::output::template::book::workbook::{Workbook, anchored_area};
use crate::output::template::place::fill::SheetFills;
use crate::output::template::place::resize::{Resizer, Sense, shifted};

/// What a chart keeps beside a formula. Excel reads the cells again when these are missing.
const CACHES: [&str; 7] =
    ["numCache", "strCache", "multiLvlStrCache", "dlblRangeCache", "dlblFieldTableCache", "lvl", "v"];

/// Moves a drawing with the cells under its top edge, and keeps its size.
pub fn move_anchor(anchor: &mut Element, sheet: SheetFills) {
    let Some(area) = anchored_area(anchor) else { return };
    let (least, most) = sheet.changes.offsets(area.first.row, area.columns());
    let offset = if most > 0 { most } else { least };
    for (name, row) in [("from", area.first.row), ("to", area.last.row)] {
        if let Some(element) = anchor.child_mut(name).and_then(|corner| corner.child_mut("row")) {
            element.set_text(&shifted(row, offset).to_string());
        }
    }
}

/// Resizes what charts show, drops their copies of values that are stale, and moves drawings with their cells.
/// While a sheet is being copied, it is done to the copy alone.
pub fn update(book: &Workbook, resizer: &Resizer, stale: &Stale, edits: &mut Edits) -> Result<()> {
    let charts = book.parts_of_type(".chart+xml").chain(book.parts_of_type(".chartex+xml"));
    for part in edits.at_hand(charts) {
        edits.edit(&part, |chart| {
            chart.visit("", &mut |element, parent| update_range(element, parent, resizer, stale))
        })?;
    }
    for part in edits.at_hand(book.parts_of_type(".chartshapes+xml")) {
        edits.edit(&part, |shapes| clear_linked_text(shapes, stale, false))?;
    }
    for sheet in book.worksheets() {
        for part in edits.at_hand(sheet.drawings.iter().cloned()) {
            let moves = SheetFills::new(&sheet.name, &[], resizer);
            edits.edit(&part, |drawing| {
                clear_linked_text(drawing, stale, stale.has_sheet(&sheet.name));
                drawing.visit("", &mut |element, _| {
                    element.update("textlink", |link| resizer.text(link, &sheet.name, Sense::Formula));
                    if element.name().ends_with("Anchor") {
                        move_anchor(element, moves);
                    }
                });
            })?;
        }
    }
    Ok(())
}

fn update_range(element: &mut Element, parent: &str, resizer: &Resizer, stale: &Stale) {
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
fn clear_linked_text(drawing: &mut Element, stale: &Stale, is_on_stale_sheet: bool) {
    drawing.visit("", &mut |shape, _| {
        let link = shape.attribute("textlink").unwrap_or_default();
        if stale.is_read_by(&link) || is_on_stale_sheet && !link.is_empty() {
            shape.visit("", &mut |text, parent| {
                if text.name() == "t" && parent == "fld" {
                    text.set_text(" ");
                }
            });
        }
    });
}
