//! Tells two tables side by side from one table with a blank column in it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::profile::{Profile, heads_values};
use super::row::Row;
use super::{Told, start, totals};

/// The blank columns that have several filled ones on each side.
pub fn spacers(rows: &[Row]) -> Vec<u32> {
    let filled: BTreeSet<u32> = rows.iter().filter(|row| row.count() > 1).flat_map(Row::columns).collect();
    let filled: Vec<u32> = filled.into_iter().collect();
    let is_spacer = |four: &&[u32]| four[2] > four[1] + 1 && four[3] == four[2] + 1;
    filled.windows(4).filter(is_spacer).map(|four| four[1] + 1).collect()
}

/// The rows as they are within some columns.
pub fn within(rows: &[Row], columns: &RangeInclusive<u32>) -> Vec<Row> {
    let mut kept: Vec<Row> = Vec::new();
    let mut gap = 0;
    for row in rows {
        let mut row = row.clone();
        row.cells.retain(|cell| columns.contains(&cell.column));
        gap += row.gap;
        if row.cells.is_empty() {
            gap += 1;
        } else {
            kept.push(Row { gap: std::mem::take(&mut gap), ..row });
        }
    }
    kept
}

/// One side's header and its records, as far as they run without a blank row.
fn table(rows: &[Row], told: &Told) -> Option<Vec<Row>> {
    let start = start::find(rows, told);
    let mut table = rows.get(start.anchor..start.section.end)?.to_vec();
    table.retain(|row| row.count() > 1);
    (table.len() > 1 && table[0].could_be_names()).then_some(table)
}

/// The first row of the table to the right of a blank column, if it is not part of the one to the left.
pub fn table_beside(rows: &[Row], spacer: u32, told: &Told) -> Option<Row> {
    let left = table(&within(rows, &(0..=spacer)), told)?;
    let right = table(&within(rows, &(spacer..=u32::MAX)), told)?;
    let is_declared = |side: &[Row]| {
        told.table_headed_by(&side[0]).is_some_and(|(area, _)| !area.columns().contains(&spacer))
    };
    if is_declared(&left) || is_declared(&right) {
        return Some(right[0].clone());
    }
    // A table has labels or a key of its own, in a first column that each of its records fills.
    let profile = Profile::of(&right[1..]);
    let (_, key) = profile.key()?;
    let has_own_labels = key.texts > key.values() || key.dates > key.numbers;
    let repeats_key = left[0].first().text == right[0].first().text;
    let is_solid = right[2..].iter().all(|row| row.gap == 0);
    let is_a_table = profile.typed_columns() > 0 || profile.records > 1;

    let has_header = right[0].number == left[0].number || heads_values(&right);
    let end = right[right.len() - 1].number;
    let ends_with_totals = left[left.len() - 1].number;
    let is_total =
        |row: &Row| totals::has_plain_label(row) || totals::has_label(row) && row.count() < left[0].count();
    let ends_without = left.iter().rfind(|row| !is_total(row)).map(|row| row.number);
    let starts_elsewhere = left[0].number != right[0].number && left[1].number != right[1].number;
    let ends_elsewhere = end != ends_with_totals && Some(end) != ends_without && is_solid && is_a_table;
    let outlasts = end > ends_with_totals;
    let is_apart =
        outlasts && is_solid || has_own_labels && (repeats_key || starts_elsewhere || ends_elsewhere);
    (has_header && is_apart).then(|| right[0].clone())
}
