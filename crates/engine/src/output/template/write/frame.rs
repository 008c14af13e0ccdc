//! What a sheet has around its rows: filters, rules, merged cells, hyperlinks and column widths.

use std::collections::{BTreeMap, HashSet};

use super::drawings;
use crate::ooxml::Element;
use crate::output::template::book::summary::holds_formula;
use crate::output::template::place::fill::{Fill, SheetFills};
use crate::output::template::place::resize::{Sense, shifted};
use crate::output::template::place::single_cells::CellFill;
use crate::output::xlsx::widths;
use crate::range::{Area, CellRef};

/// The elements of a sheet up to its merged cells, in their order.
const ORDER: [&str; 14] = [
    "sheetPr",
    "dimension",
    "sheetViews",
    "sheetFormatPr",
    "cols",
    "sheetData",
    "sheetCalcPr",
    "sheetProtection",
    "protectedRanges",
    "scenarios",
    "autoFilter",
    "sortState",
    "dataConsolidate",
    "customSheetViews",
];
const DEFAULT_WIDTH: f64 = 8.43;
/// What a stored width has beyond its characters.
const WIDTH_PADDING: f64 = 0.7109375;

/// The frame of a sheet that is added, as in a new workbook.
pub fn ordinary(namespace: &str, fill: &Fill) -> Element {
    let mut frame = Element::new("worksheet").with("xmlns", namespace);
    let view = frame.ensure("sheetViews", &[]).ensure("sheetView", &[]);
    view.set("workbookViewId", 0);
    if fill.block.header.is_some() {
        let pane = Element::new("pane").with("ySplit", 1).with("topLeftCell", "A2");
        view.push(pane.with("activePane", "bottomLeft").with("state", "frozen"));
        view.push(Element::new("selection").with("pane", "bottomLeft"));
        frame.ensure("autoFilter", &ORDER).set("ref", fill.area().corners());
    }
    frame.ensure("sheetData", &ORDER[..5]);
    frame
}

/// Brings a sheet's frame in line with its rows, which now cover `area`. Gives the ids of the
/// relationships that it no longer uses.
pub fn update(
    frame: &mut Element,
    sheet: SheetFills,
    cells: &[CellFill],
    area: Option<Area>,
) -> HashSet<String> {
    let area = area.unwrap_or_default();
    frame.ensure("dimension", &ORDER[..1]).set("ref", area.corners());
    frame.visit("", &mut |element, parent| resize(element, parent, sheet));
    forget_filters(frame, sheet.fills);
    merge_cells(frame, sheet);
    widen(frame, sheet.fills, cells);
    update_hyperlinks(frame, sheet)
}

/// Resizes the ranges of one element of a sheet or of a table.
pub fn resize(element: &mut Element, parent: &str, sheet: SheetFills) {
    let resized = |sense| move |text: &str| sheet.resizer.text(text, sheet.name, sense);
    let text_sense = match (element.name(), parent) {
        ("f", "sparkline") | ("totalsRowFormula", _) => Some(Sense::Formula),
        ("sqref", "sparkline") => Some(Sense::Formula),
        ("sqref", _) => Some(Sense::Cells),
        ("calculatedColumnFormula", _) => Some(Sense::Rule),
        _ => holds_formula(element).then_some(Sense::Rule),
    };
    if let Some(sense) = text_sense {
        element.set_text(&resized(sense)(&element.text()));
    }
    match element.name() {
        "autoFilter" => element.update("ref", resized(Sense::Filter)),
        "sortState" | "sortCondition" => element.update("ref", resized(Sense::Cells)),
        "cfvo" => element.update("val", resized(Sense::Rule)),
        "selection" => {}
        "hyperlink" => element.update("location", |place| sheet.resizer.renamed(place.to_owned())),
        // A control or an embedded object.
        "anchor" => drawings::move_anchor(element, sheet),
        // A break comes before the row with its number.
        "brk" if parent == "rowBreaks" => {
            let row = element.number("id").unwrap_or(0);
            element.set("id", shifted(row, sheet.row_offset(row)));
        }
        _ => element.update("sqref", resized(Sense::Cells)),
    }
}

fn is_replaced(element: &Element, fills: &[Fill]) -> bool {
    element.area().is_some_and(|area| fills.iter().any(|fill| fill.replaces_any_of(&area)))
}

/// Does for the filters of a sheet's named views what is done for its own.
pub fn update_views(views: &mut Element, sheet: SheetFills) {
    for filter in views.children_mut().flat_map(Element::children_mut) {
        filter.update("ref", |area| sheet.resizer.text(area, sheet.name, Sense::Series));
        if is_replaced(filter, sheet.fills) {
            filter.remove(&["columnFilter", "sortRules"]);
        }
    }
}

/// Drops what the filters and sorts over replaced rows were set to, which names old values.
pub fn forget_filters(tree: &mut Element, fills: &[Fill]) {
    let is_replaced = |element: &Element| is_replaced(element, fills);
    let mut was_filtered = false;
    tree.visit("", &mut |element, _| {
        element.take(|child| child.name() == "sortState" && is_replaced(child));
        if element.name() == "autoFilter" && is_replaced(element) {
            // One without children only hides its button.
            was_filtered |= !element.take(|column| column.children().next().is_some()).is_empty();
        }
    });
    if let Some(settings) = tree.child_mut("sheetPr").filter(|_| was_filtered) {
        settings.unset("filterMode");
    }
}

fn merge_cells(frame: &mut Element, sheet: SheetFills) {
    let Some(list) = frame.child_mut("mergeCells").filter(|_| !sheet.fills.is_empty()) else { return };
    list.take(|merge| merge.area().is_none_or(|area| sheet.fills.iter().any(|fill| fill.rewrites(area))));
    for merge in list.children_mut() {
        merge.set("ref", sheet.changes.area(merge.area().unwrap_or_default()).corners());
    }
    for fill in sheet.fills {
        let (block, written) = (&fill.block, fill.written());
        // A form keeps the look of the lines that are now empty.
        let end = if block.is_ruled { written.end.max(block.first + block.replaced) } else { written.end };
        for columns in &block.merges {
            for row in (written.start..end).map(|row| shifted(row, fill.offset)) {
                let area =
                    Area::between(CellRef::new(row, *columns.start()), CellRef::new(row, *columns.end()));
                list.push(list.sibling("mergeCell").with("ref", area.corners()));
            }
        }
    }
    list.recount();
    frame.remove_if_empty("mergeCells");
}

fn update_hyperlinks(frame: &mut Element, sheet: SheetFills) -> HashSet<String> {
    let Some(links) = frame.child_mut("hyperlinks") else { return HashSet::new() };
    let is_cleared = |area: Area| sheet.fills.iter().any(|fill| fill.clears_cell(area.first));
    let cleared = links.take(|link| link.area().is_some_and(is_cleared));
    let mut unused: HashSet<String> = cleared.iter().filter_map(Element::relationship).collect();
    for link in links.children_mut() {
        if let Some(area) = link.area().filter(|area| sheet.changes.offset(area.first) != 0) {
            link.set("ref", sheet.changes.area(area));
        }
    }
    for id in links.children().filter_map(Element::relationship) {
        unused.remove(&id);
    }
    frame.remove_if_empty("hyperlinks");
    unused
}

/// Widens the columns whose values got a format that the sheet was not made for, lest they show
/// as `####`, and fits those of a blank place.
fn widen(frame: &mut Element, fills: &[Fill], cells: &[CellFill]) {
    let mut wanted: BTreeMap<u32, f64> = BTreeMap::new();
    let mut widths: Vec<(u32, f64)> = cells.iter().map(|cell| (cell.at.column, cell.width)).collect();
    for Fill { block, widest, .. } in fills {
        widths.extend(block.columns.clone().zip(widths::widened(&block.widths, &block.sources, widest)));
    }
    for (column, width) in widths.into_iter().filter(|(_, width)| *width > 0.0) {
        let most = wanted.entry(column + 1).or_default();
        *most = most.max(width + WIDTH_PADDING);
    }
    let usual = frame
        .child("sheetFormatPr")
        .and_then(|format| format.number("defaultColWidth"))
        .unwrap_or(DEFAULT_WIDTH);
    let mut columns: BTreeMap<u32, Element> =
        frame.list("cols").map(|col| (col.number("min").unwrap_or(0), col.clone())).collect();
    let mut is_changed = false;
    for (column, width) in wanted {
        let covering = columns
            .range(..=column)
            .next_back()
            .map(|(&min, col)| (min, col.number("max").unwrap_or(min), col.clone()));
        let (min, max, col) =
            covering.filter(|&(_, max, _)| max >= column).unwrap_or((column, column, frame.sibling("col")));
        if col.number("width").unwrap_or(usual) >= width {
            continue;
        }
        let mut put = |min: u32, max: u32, col: Element| {
            (min <= max).then(|| columns.insert(min, col.with("min", min).with("max", max)))
        };
        put(min, column - 1, col.clone());
        put(column + 1, max, col.clone());
        put(
            column,
            column,
            col.with("min", column).with("max", column).with("width", width).with("customWidth", 1),
        );
        is_changed = true;
    }
    if is_changed {
        let list = frame.ensure("cols", &ORDER[..4]);
        list.take(|_| true);
        columns.into_values().for_each(|col| list.push(col));
    }
}

/// Takes from a sheet's frame what only one sheet can have: being selected, and its identity for macros.
pub fn disown(frame: &mut Element) {
    frame.unset("xr:uid");
    if let Some(settings) = frame.child_mut("sheetPr") {
        settings.unset("codeName");
    }
    deselect(frame);
}

pub fn deselect(frame: &mut Element) {
    for view in frame.child_mut("sheetViews").into_iter().flat_map(Element::children_mut) {
        view.unset("tabSelected");
    }
}
