//! Makes one name for each column out of a header's rows: `Q1 Units`, `Weight (kg)`.

use std::collections::BTreeMap;

use super::profile::Profile;
use super::row::{Cell, Row};
use super::words;
use crate::range::{Area, CellRef};

/// A header's name for each column that has one.
pub type Names = BTreeMap<u32, String>;

/// Whether most of a row's cells over values read as units.
pub fn are_units(row: &Row, profile: &Profile) -> bool {
    let over_values = profile.beside(row).filter(|(cell, column)| column.is_typed() && cell.is_text());
    let (units, others): (Vec<_>, Vec<_>) = over_values.partition(|(cell, _)| words::is_unit(&cell.text));
    !units.is_empty() && units.len() >= others.len()
}

/// The last column of the merged cell that starts at a cell.
pub fn span(merges: &[Area], row: &Row, cell: &Cell) -> Option<u32> {
    let at = CellRef::new(row.number as u32 - 1, cell.column);
    merges.iter().find(|area| area.first == at).map(|area| area.last.column)
}

/// With `is_counted`, the job says how many rows there are, and they are joined as they stand: a
/// group is spread only over names that need it, and units get no brackets.
pub fn of(header: &[Row], profile: &Profile, merges: &[Area], is_counted: bool) -> Names {
    let mut parts: BTreeMap<u32, Vec<String>> = BTreeMap::new();
    // Where the groups of the rows above start, which a lower group does not cross.
    let mut borders: Vec<u32> = Vec::new();
    for (index, row) in header.iter().enumerate() {
        let (upper, lower) = (&header[..index], &header[index + 1..]);
        let is_named = |column: u32| upper.iter().any(|line| line.cell(column).is_some());
        let is_units = index > 0
            && !is_counted
            && row.columns().skip(1).all(is_named)
            && (are_units(row, profile) || index == 1 && lower.is_empty() && !upper[0].has_duplicates());
        let has_merges = row.cells.iter().any(|cell| span(merges, row, cell).is_some());
        let spreads = !is_counted || lower.iter().any(Row::has_duplicates);
        let mut starts = Vec::new();
        for (place, cell) in row.cells.iter().enumerate() {
            let last = match span(merges, row, cell) {
                Some(last) => last.min(cell.column + (1 << 14)),
                None if spreads && !has_merges => group_end(row, place, lower, &borders, profile),
                None => cell.column,
            };
            starts.extend([cell.column, last + 1]);
            for column in cell.column..=last {
                add(parts.entry(column).or_default(), cell, is_units, profile);
            }
        }
        borders.extend(starts);
    }
    parts.into_iter().map(|(column, parts)| (column, parts.join(" "))).collect()
}

fn add(parts: &mut Vec<String>, cell: &Cell, is_unit: bool, profile: &Profile) {
    if parts.last() == Some(&cell.text) {
        return;
    }
    if !is_unit || parts.is_empty() {
        return parts.push(cell.text.clone());
    }
    // `Unit` in the first column labels its row, and `-` says that there is none.
    let is_label = profile.key().is_some_and(|(key, _)| key == cell.column)
        && words::without_brackets(&cell.text).to_lowercase().starts_with("unit");
    if !is_label && !words::is_missing(&cell.text) {
        parts.push(format!("({})", words::without_brackets(&cell.text)));
    }
}

/// The last column of a group that is not merged: it reaches to the next, while there are names under it.
fn group_end(row: &Row, place: usize, lower: &[Row], borders: &[u32], profile: &Profile) -> u32 {
    let first = row.cells[place].column;
    let name = |column: u32| lower.iter().find_map(|line| line.cell(column)).map(|cell| cell.text.as_str());
    let is_first_column = profile.columns.keys().next().is_some_and(|&left| first <= left);
    if name(first).is_none() || is_first_column && row.count() == 1 {
        return first;
    }
    let next = row.cells.get(place + 1).map_or(u32::MAX, |cell| cell.column);
    let mut last = first;
    while last + 1 < next && name(last + 1).is_some() && !borders.contains(&(last + 1)) {
        last += 1;
    }
    // The last group is as wide as the one before it, if it has the same names.
    if let Some(before) = place.checked_sub(1).map(|place| row.cells[place].column) {
        let width = first - before;
        if (0..width).all(|offset| name(before + offset) == name(first + offset)) {
            last = last.min(first + width - 1);
        }
    }
    last
}
