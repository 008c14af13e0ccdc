//! Values that are known by the text beside them.
//!
//! A `label` finds its value wherever that has moved to. A `cell` cannot, so its [`CellLabel`] is
//! compared with those of the link's other files, to tell whether it has moved.

use std::collections::HashMap;

use super::resolve::Pick;
use super::takes::Wanted;
use super::{SheetView, Window, Workbook};
use crate::diagnostic::{Error, Place, Result};
use crate::job::LabelSide;
use crate::parallel::Cancel;
use crate::range::{Area, CellRef};
use crate::source::Request;
use crate::source::labels::says;
use crate::table::Kind;
use crate::text::quoted;

/// How many rows above and below a cell count as near it, and how many texts of those are kept.
const NEAR: u32 = 10;
const MOST_NEARBY: usize = 200;
const GLANCED_ROWS: u32 = 10_000;

/// What labels are compared by: their text, whatever its case, its outer spaces and a final colon.
fn label_key(text: &str) -> String {
    without_colon(text).to_lowercase()
}

fn without_colon(text: &str) -> &str {
    text.trim().trim_end_matches(':').trim_end()
}

/// Whether a text is written as a label is.
pub fn ends_in_colon(text: &str) -> bool {
    text.trim_end().ends_with(':')
}

/// The cell on one side of a label, past the label's merged cells.
pub fn beside(label: CellRef, side: LabelSide, merges: &[Area]) -> CellRef {
    let merged = |at: CellRef| merges.iter().find(|area| area.contains(at)).copied().unwrap_or(at.into());
    let last = merged(label).last;
    let next = match side {
        LabelSide::Right => CellRef::new(label.row, last.column + 1),
        LabelSide::Below => CellRef::new(last.row + 1, label.column),
    };
    merged(next).first
}

impl Window {
    fn text(&self, at: CellRef) -> Option<&str> {
        let cell = self.cells.get(&at)?.cell();
        (cell.kind == Kind::Text && !without_colon(cell.text).is_empty()).then_some(cell.text)
    }
}

/// A text, and the cell that it may be the label of.
#[derive(Clone, Debug, PartialEq)]
pub struct Labelled {
    /// The text, without a final colon.
    pub label: String,
    /// Where the value is, from the label.
    pub side: LabelSide,
    /// The value's cell.
    pub at: CellRef,
    /// Whether it is laid out as the fields of forms are: with a colon, or as a pair that stands apart.
    pub is_field: bool,
}

impl SheetView {
    /// The first two cells that say each of `labels`, within `areas` if there are any. At a glance,
    /// a long sheet is searched only until each has been seen.
    pub(super) fn find(
        &mut self,
        labels: &[&str],
        areas: &[Area],
        is_glance: bool,
    ) -> Result<Vec<Vec<CellRef>>> {
        let mut places = vec![Vec::new(); labels.len()];
        self.cursor.seek(0)?;
        while !labels.is_empty()
            && let Some(row) = self.cursor.load()?
        {
            let is_enough = is_glance && row > GLANCED_ROWS && !places.iter().any(Vec::is_empty);
            if is_enough || !areas.is_empty() && areas.iter().all(|area| area.last.row < row) {
                break;
            }
            for (column, cell) in self.cursor.line().iter().flat_map(|line| line.cells()) {
                let at = CellRef::new(row, column);
                if !areas.is_empty() && !areas.iter().any(|area| area.contains(at)) {
                    continue;
                }
                for (label, places) in labels.iter().zip(&mut places) {
                    if places.len() < 2 && says(cell.text, label) {
                        places.push(at);
                    }
                }
            }
            self.cursor.advance();
        }
        Ok(places)
    }

    /// Every text of a window that is there once, with the cell on each of its two sides.
    pub fn labelled(&self, window: &Window) -> Result<Vec<Labelled>> {
        let extras = self.workbook.extras(self.sheet)?;
        let merges: Vec<Area> =
            extras.merges.iter().copied().filter(|area| window.rows.contains(&area.first.row)).collect();
        let texts = || window.cells.keys().filter_map(|&at| Some((at, window.text(at)?)));
        let mut counts: HashMap<String, usize> = HashMap::new();
        for (_, text) in texts() {
            *counts.entry(label_key(text)).or_default() += 1;
        }
        let is_filled = |at: CellRef| window.cells.contains_key(&at);
        let is_value = |at: CellRef| is_filled(at) && !window.text(at).is_some_and(ends_in_colon);
        let mut found = Vec::new();
        let mut last_value = None;
        for (at, text) in texts().filter(|(_, text)| counts[&label_key(text)] == 1) {
            let [right, below] = [LabelSide::Right, LabelSide::Below].map(|side| beside(at, side, &merges));
            let starts_a_run = at.column == 0 || !is_filled(CellRef::new(at.row, at.column - 1));
            let is_pair =
                starts_a_run && is_value(right) && !is_filled(beside(right, LabelSide::Right, &merges));
            let is_over =
                !is_value(right) && is_value(below) && !is_value(beside(below, LabelSide::Right, &merges));
            let field_side = match ends_in_colon(text) {
                true if is_over => Some(LabelSide::Below),
                true => Some(LabelSide::Right),
                false => (is_pair && last_value != Some(at)).then_some(LabelSide::Right),
            };
            last_value = field_side.map(|_| right);
            for (side, at) in [(LabelSide::Right, right), (LabelSide::Below, below)] {
                found.push(Labelled {
                    label: without_colon(text).to_owned(),
                    side,
                    at,
                    is_field: field_side == Some(side),
                });
            }
        }
        Ok(found)
    }
}

impl Workbook {
    /// The cell beside a label, with its sheet's name. The sheet `likeliest` is searched first.
    pub fn labelled_cell(
        &self,
        (label, side): (&str, LabelSide),
        likeliest: Option<&str>,
        cancel: &Cancel,
    ) -> Result<Option<(String, CellRef)>> {
        let mut sheets: Vec<usize> = self.worksheets().collect();
        sheets.sort_by_key(|&sheet| Some(self.sheets()[sheet].name.as_str()) != likeliest);
        for sheet in sheets {
            if let Some(&at) = self.view(sheet, cancel)?.find(&[label], &[], true)?[0].first() {
                let value = beside(at, side, &self.extras(sheet)?.merges);
                return Ok(Some((self.sheets()[sheet].name.clone(), value)));
            }
        }
        Ok(None)
    }
}

/// What stands around a `cell` on one sheet.
#[derive(Clone, Debug)]
pub struct CellLabel {
    /// The entry of `columns` that reads it.
    entry: usize,
    at: CellRef,
    place: Place,
    /// The nearest text to its left, and the text just above it; either may be empty.
    sides: [String; 2],
    /// The keys of the texts in the rows around it.
    nearby: Vec<String>,
}

/// The label of each `cell` on each sheet that is read, where there are others to compare it with.
pub fn of_fixed_cells(
    workbook: &Workbook,
    picks: &[Pick],
    wanted: &[Wanted],
    request: &Request,
) -> Result<Vec<CellLabel>> {
    let mut labels = Vec::new();
    if picks.len() == 1 && request.files()?.len() == 1 {
        return Ok(labels);
    }
    for pick in picks {
        for one in wanted {
            let Some((sheet, at)) = one.fixed_cell(workbook, pick.sheet)? else { continue };
            let rows = at.row.saturating_sub(NEAR)..at.row + NEAR + 1;
            let window = workbook.view(sheet, &request.cancel)?.window(rows)?;
            let left = window.cells.range(CellRef::new(at.row, 0)..at).next_back().map(|(&left, _)| left);
            let above = at.row.checked_sub(1).map(|row| CellRef::new(row, at.column));
            let text = |at: Option<CellRef>| {
                without_colon(at.and_then(|at| window.text(at)).unwrap_or_default()).to_owned()
            };
            labels.push(CellLabel {
                entry: one.entry,
                at,
                place: workbook.place(Some(sheet)),
                sides: [text(left), text(above)],
                nearby: window
                    .cells
                    .keys()
                    .filter_map(|&at| window.text(at))
                    .take(MOST_NEARBY)
                    .map(label_key)
                    .collect(),
            });
        }
    }
    Ok(labels)
}

/// The label that most sheets have beside a `cell`.
struct Usual<'a> {
    side: usize,
    example: &'a CellLabel,
    /// Whether more than half have it. Short of that, the text may be a value that differs by right.
    is_certain: bool,
}

impl<'a> Usual<'a> {
    fn among(labels: &[&'a CellLabel]) -> Option<Usual<'a>> {
        let on_side = |side: usize| {
            let mut counts: indexmap::IndexMap<String, (usize, &CellLabel)> = Default::default();
            for &label in labels.iter().filter(|label| !label.sides[side].is_empty()) {
                counts.entry(label_key(&label.sides[side])).or_insert((0, label)).0 += 1;
            }
            let (count, example) = counts.into_values().rev().max_by_key(|&(count, _)| count)?;
            Some(Usual { side, example, is_certain: 2 * count > labels.len() })
        };
        // Above a value that has a label to its left is only the value before it.
        on_side(0).or_else(|| on_side(1))
    }

    fn check(&self, label: &CellLabel) -> Result<()> {
        let (usual, own) = (&self.example.sides[self.side], &label.sides[self.side]);
        let is_elsewhere = label.nearby.contains(&label_key(usual));
        if label_key(own) == label_key(usual) || !(self.is_certain || is_elsewhere) {
            return Ok(());
        }
        let own = if own.is_empty() { "no label".to_owned() } else { format!("the label {}", quoted(own)) };
        let message = format!(
            "{} has moved: here it has {own}, but {} in {}",
            label.at,
            quoted(usual),
            self.example.place
        );
        let side = if self.side == 0 { "" } else { ", side = \"below\"" };
        Err(Error::failed(message).at(label.place.clone()).key(format!("columns.{}.cell", label.entry)).hint(
            format!("write label = {}{side} in place of cell, to find it wherever it is", quoted(usual)),
        ))
    }
}

/// For each file, an error if one of its cells has another label than in the other files.
pub fn check_unmoved(files: &[&[CellLabel]]) -> Vec<Result<()>> {
    let mut by_entry: HashMap<usize, Vec<&CellLabel>> = HashMap::new();
    for label in files.iter().copied().flatten() {
        by_entry.entry(label.entry).or_default().push(label);
    }
    let usual: HashMap<usize, Usual> =
        by_entry.iter().filter_map(|(&entry, labels)| Some((entry, Usual::among(labels)?))).collect();
    let check = |label: &CellLabel| usual.get(&label.entry).map_or(Ok(()), |usual| usual.check(label));
    files.iter().map(|labels| labels.iter().try_for_each(check)).collect()
}
