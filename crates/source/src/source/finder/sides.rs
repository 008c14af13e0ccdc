//! Tells two tables side by side from one table with a blank column in it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::profile::{Profile, heads_values};
use super::row::{Cell, Row};
use super::{Told, start, totals, words};

/// The blank columns that have several filled ones on their left, and as many or a legend on their right.
pub fn spacers(rows: &[Row]) -> Vec<u32> {
    let filled: BTreeSet<u32> = rows.iter().filter(|row| row.count() > 1).flat_map(Row::columns).collect();
    let filled: Vec<u32> = filled.into_iter().collect();
    let mut spacers = Vec::new();
    for three in filled.windows(3).filter(|three| three[2] > three[1] + 1) {
        let right = three[2];
        let is_last = filled.last() == Some(&right);
        if filled.binary_search(&(right + 1)).is_ok() || is_last && is_legend(&within(rows, &(right..=right)))
        {
            spacers.push(three[1] + 1);
        }
    }
    spacers
}

/// Whether some rows explain codes, as `Y = yes` does, or as two cells do under a title such as `Key`.
fn is_legend(rows: &[Row]) -> bool {
    let Some((title, entries)) = rows.split_first().filter(|(_, entries)| !entries.is_empty()) else {
        return false;
    };
    let has_mark = |row: &Row, marks: &[&str]| marks.iter().any(|mark| row.text().contains(mark));
    if title.count() == 1 && words::is_legend(&title.first().text) {
        return entries.iter().all(|row| row.count() == 2 || has_mark(row, &["=", ": ", " - ", " – "]));
    }
    rows.iter().all(|row| has_mark(row, &[" = "]))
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
    let sides = [within(rows, &(0..=spacer)), within(rows, &(spacer..=u32::MAX))];
    // With an entry in every row, it is a column of the table.
    if is_legend(&sides[1]) && sides[1].len() != sides[0].len() {
        return Some(sides[1][0].clone());
    }
    let [Some(left), Some(right)] = sides.each_ref().map(|side| table(side, told)) else { return None };
    let is_declared = |side: &[Row]| {
        told.table_headed_by(&side[0]).is_some_and(|(area, _)| !area.columns().contains(&spacer))
    };
    if is_declared(&left) || is_declared(&right) || has_own_rows(&left, &right) {
        return Some(right[0].clone());
    }
    if !is_list_of_figures(&left) || !is_list_of_figures(&right) {
        return None;
    }
    // Two such lists have the same rows, so it takes something else that each has for itself.
    let has_titles = sides.iter().all(|side| side[0].number < left[0].number && side[0].count() == 1);
    let has_totals = [&left, &right].iter().all(|side| side.iter().any(totals::has_label));
    let shares_a_name = right[0].cells.iter().any(|cell| left[0].holds(&cell.text));
    let is_far = right[0].first().column > spacer + 1;
    let is_asked_for = told.header_has.as_ref().is_some_and(|text| right[0].holds(text));
    (has_titles || has_totals || shares_a_name || is_far || is_asked_for).then(|| right[0].clone())
}

/// Whether the table to the right starts or ends in other rows, or repeats the first column.
fn has_own_rows(left: &[Row], right: &[Row]) -> bool {
    // A table has labels or a key of its own, in a first column that each of its records fills.
    let profile = Profile::of(&right[1..]);
    let Some((_, key)) = profile.key() else { return false };
    let has_own_labels = key.texts > key.values() || key.dates > key.numbers;
    let repeats_key = left[0].first().text == right[0].first().text;
    let is_solid = right[2..].iter().all(|row| row.gap == 0);
    let is_a_table = profile.typed_columns() > 0 || profile.records > 1;

    let has_header = right[0].number == left[0].number || heads_values(right);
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
    has_header && is_apart
}

/// Whether each record of a table is a label of its own, and then only figures.
fn is_list_of_figures(table: &[Row]) -> bool {
    let mut labels = BTreeSet::new();
    let is_entry = |row: &Row| {
        row.first().column == table[0].first().column
            && row.first().is_text()
            && !row.cells[1..].iter().any(Cell::is_text)
    };
    table.len() > 2 && table[1..].iter().all(|row| is_entry(row) && labels.insert(&row.first().text))
}
