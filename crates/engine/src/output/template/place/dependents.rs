//! The formulas outside a block that read particular rows of it.
//!
//! A reference to the last row's cell, such as a closing balance, follows the last row. Any other
//! reads whatever new row takes that place, which the plan says.

use std::collections::HashSet;

use super::sums;
use crate::ooxml::formula::{self, Reference};
use crate::range::{Area, CellRef};

/// A formula that may read the rows.
pub struct Dependent<'a> {
    /// What messages call it: `Summary!B2`, or a name.
    pub label: String,
    /// Its cell, if that is on the block's own sheet.
    pub beside: Option<CellRef>,
    pub text: &'a str,
}

/// What the formulas around a block read of it.
#[derive(Default)]
pub struct Dependents {
    /// The columns in which a reference to the last record's cell means whichever is last.
    pub last_is_followed: HashSet<u32>,
    /// Each reference that stays on its row: whose it is, and what it reads.
    pub fixed: Vec<(String, Area)>,
}

impl Dependents {
    /// `records` are on `sheet`, and their lines end in `last_line`. With one record the first row is
    /// the last, and only `cumulative` columns are followed.
    pub fn find<'a>(
        formulas: impl Iterator<Item = Dependent<'a>>,
        sheet: &str,
        (records, last_line): (Area, u32),
        cumulative: &HashSet<u32>,
    ) -> Dependents {
        let (first, last) = (records.first.row, records.last.row);
        let sheet = sheet.to_lowercase();
        let mut found = Dependents::default();
        let is_followed = |column: &u32| first < last || cumulative.contains(column);
        found.last_is_followed = records.columns().filter(is_followed).collect();
        for Dependent { label, beside, text } in formulas {
            let area_of = |cells: &Reference| {
                let is_on_sheet = cells.sheet.as_ref().map_or(beside.is_some(), |own| *own == sheet);
                cells.area().filter(|_| is_on_sheet && cells.has_any_of(&records.columns()))
            };
            let is_all = |area: &Area| area.first.row <= first && area.last.row >= last;
            let text = sums::as_ranges(text, |cells| area_of(cells).is_some_and(|area| is_all(&area)));
            for cells in formula::references(&text) {
                let Some(area) = area_of(&cells) else { continue };
                let is_in_step = beside.is_some_and(|at| at.row == area.last.row);
                // Formulas that read the rows one by one are a list, whose last line is no closing figure.
                let is_listed =
                    is_in_step || area.last.row > first && ![last, last_line].contains(&area.last.row);
                if cells.to.is_none() && is_listed && (first..=last_line).contains(&area.last.row) {
                    found.last_is_followed.remove(&area.first.column);
                }
                let is_range_of_all = cells.to.is_some() && is_all(&area);
                if area.first.row <= last && area.last.row >= first && !is_range_of_all && !is_in_step {
                    found.fixed.push((label.clone(), area));
                }
            }
        }
        let followed = &found.last_is_followed;
        found.fixed.retain(|(_, area)| {
            !(area.first == area.last && area.last.row == last && followed.contains(&area.last.column))
        });
        found
    }
}
