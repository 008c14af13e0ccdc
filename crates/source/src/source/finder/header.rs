//! Settles which rows around a table's start are its header: none, one or several.

use std::ops::Range;

use super::profile::{Profile, without_tail};
use super::row::{Cell, Row};
use super::{Grid, Told, ambiguous, names, words};
use crate::diagnostic::{Error, Result};

/// A header has at most this many rows. More rows of text under complete names describe the columns.
const TALLEST: usize = 5;

/// The rows of a table that come before its records.
pub struct Top {
    /// The indices of the header's rows.
    pub header: Range<usize>,
    /// The index of the first record.
    pub records: usize,
    /// Whether the header has values that are like the records'.
    pub is_doubtful: bool,
}

impl Top {
    fn of(header: Range<usize>) -> Top {
        Top { records: header.end, header, is_doubtful: false }
    }
}

/// `rows` is the table's section, and `anchor` its widest row of names.
pub fn find(rows: &[Row], anchor: usize, told: &Told, grid: &mut dyn Grid) -> Result<Top> {
    match told.header {
        Some(0) => return Ok(Top::of(first_record(rows, anchor)..first_record(rows, anchor))),
        Some(1) => return Ok(Top::of(anchor..anchor + 1)),
        None if told.table_headed_by(&rows[anchor]).is_some() => return Ok(Top::of(anchor..anchor + 1)),
        _ => {}
    }
    let below: Vec<&Row> = rows[anchor + 1..].iter().filter(|row| !row.is_among(&rows[..=anchor])).collect();
    let words_only = rows[anchor + 1..].iter().take(TALLEST * 2).position(Row::has_figures).unwrap_or(0);
    let (top, records) = rows.split_at(anchor + 1 + words_only);
    let profile = Profile::of(without_tail(records).iter().filter(|row| !row.is_among(top)).take(50));
    let is_assumed = told.header.is_none() && told.header_has.is_none();
    if is_assumed && is_record(&rows[anchor], &below, &profile)? {
        return Ok(Top::of(anchor..anchor));
    }
    let mut header = anchor..anchor + 1;
    while header.end < rows.len() && continues_header(rows, &header, &profile, told)? {
        header.end += 1;
    }
    let described = end_of_descriptions(rows, &header, &profile);
    while header.start > 0 && header.len() < TALLEST && names_groups(rows, &header, &profile, grid)? {
        header.start -= 1;
    }
    if let Some(count) = told.header {
        return Ok(Top::of(resized(rows, header, anchor, count as usize)));
    }
    if let Some(records) = described {
        return Ok(Top { records, ..Top::of(header.start..anchor + 1) });
    }
    let is_doubtful = is_assumed && rows[anchor].has_figures() && profile.contrast(&rows[anchor]).values > 0;
    let records = header.end + usize::from(numbers_the_columns(&rows[header.end..]));
    Ok(Top { header, records, is_doubtful })
}

/// Whether the first of the rows under a header only gives each column a number.
fn numbers_the_columns(rows: &[Row]) -> bool {
    let Some((row, records)) = rows.split_first().filter(|(row, _)| row.counts_columns()) else {
        return false;
    };
    let profile = Profile::of(records.iter().take(20));
    row.first().text.starts_with('(')
        || profile.records > 1 && profile.beside(row).any(|(_, column)| column.texts == profile.records)
}

/// Whether a lone cell under a header of several rows names the first column, as pandas writes it.
/// A heading of some records would have others like it further down.
fn names_the_index(rows: &[Row], header: &Range<usize>) -> bool {
    let (above, row, below) = (&rows[header.clone()], &rows[header.end], &rows[header.end + 1..]);
    let has_blank_corner = above.iter().all(|line| line.first().column > row.first().column);
    above.len() > 1
        && row.gap == 0
        && below.iter().all(|row| row.count() > 1)
        && above.iter().all(|line| line.count() == above[0].count())
        && (has_blank_corner && above[0].has_duplicates() || Profile::of(below).has_foreign_key(row))
}

/// With no header, only lone lines of text that stand out are titles.
fn first_record(rows: &[Row], anchor: usize) -> usize {
    let titles = rows[..anchor].iter().take_while(|row| row.count() == 1 && row.first().is_text()).count();
    let stands_out = rows[titles].gap > 0 || rows[titles].count() > 2 || !rows[titles].first().is_text();
    if stands_out { titles } else { 0 }
}

/// The header that was found, cut or extended to the number of rows that the job gives.
fn resized(rows: &[Row], mut header: Range<usize>, anchor: usize, count: usize) -> Range<usize> {
    if header.len() >= count {
        let start = anchor.min(header.end - count);
        return start..start + count;
    }
    while header.len() < count && header.start > 0 {
        let (above, top) = (&rows[header.start - 1], &rows[header.start]);
        if top.gap > 0
            || above.is_captions()
            || above.count() == 1 && above.first().column <= top.first().column
        {
            break;
        }
        header.start -= 1;
    }
    header.start..rows.len().min(header.start.saturating_add(count))
}

/// Whether the row that a table starts on is a record, so that there is no header.
fn is_record(row: &Row, below: &[&Row], profile: &Profile) -> Result<bool> {
    if below.is_empty() {
        return Ok(row.has_figures() && !row.is_bold());
    }
    let contrast = profile.contrast(row);
    let lacks_corner = profile.key().is_some_and(|(key, _)| row.cell(key).is_none());
    if row.is_bold() && !profile.is_bold || lacks_corner {
        return Ok(false);
    }
    if contrast.names == 0 && has_identifiers(row, below) {
        return Ok(true);
    }
    let is_unsure = if contrast.values == 0 {
        contrast.names == 0 && recurs(row, below)
    } else {
        // Names that are numbers rise by even steps, as years and sizes do; records seldom all do.
        let alike = below.iter().take(10).filter(|other| step(other).is_some()).count();
        let is_alone = alike * 2 < below.len().min(10);
        let numbers = row.cells.iter().filter_map(Cell::number).count();
        let are_years = row.cells.iter().filter(|cell| cell.is_year()).count() == numbers;
        match step(row) {
            Some(_) if is_alone && (numbers > 2 || are_years) => return Ok(false),
            _ if contrast.names * 2 >= contrast.values => return Ok(false),
            Some(1.0) => is_alone || row.first().is_text(),
            _ => contrast.names > 0,
        }
    };
    if is_unsure {
        return Err(header_or_record(row, below));
    }
    Ok(contrast.values > 0)
}

/// The step that a row's numbers rise by, if it has several and they rise evenly.
fn step(row: &Row) -> Option<f64> {
    let numbers: Vec<f64> = row.cells.iter().filter_map(Cell::number).collect();
    let step = numbers.get(1)? - numbers[0];
    let is_even = numbers.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < step * 1e-6);
    is_even.then_some(step)
}

/// Whether a row has an address, or starts with a code, as most of the rows under it do.
fn has_identifiers(row: &Row, below: &[&Row]) -> bool {
    let below = &below[..below.len().min(20)];
    let is_usual = |cell: &Cell, is_alike: &dyn Fn(&str) -> bool| {
        let alike = below.iter().filter_map(|row| row.cell(cell.column)).filter(|it| is_alike(&it.text));
        is_alike(&cell.text) && alike.count() * 4 >= below.len().max(2) * 3
    };
    let is_code =
        |shape: String| is_usual(row.first(), &|text| words::shape_of_code(text).as_ref() == Some(&shape));
    row.cells.iter().any(|cell| is_usual(cell, &words::is_address))
        || row.first().is_text() && words::shape_of_code(&row.first().text).is_some_and(is_code)
}

/// Whether a row's texts come again in their columns, as categories do and names do not.
fn recurs(row: &Row, below: &[&Row]) -> bool {
    let times = |cell: &Cell| {
        let is_same = |other: &&&Row| other.cell(cell.column).is_some_and(|other| other.text == cell.text);
        below.iter().filter(is_same).count()
    };
    row.count() > 1 && row.cells.iter().filter(|cell| times(cell) > 1).count() * 2 > row.count()
}

fn header_or_record(row: &Row, below: &[&Row]) -> Error {
    let rows: Vec<String> = [row].iter().chain(below).take(3).map(|row| row.shown()).collect();
    let letters: Vec<String> = crate::source::unique_names(row.columns().map(|column| (column, "")));
    let headless = [&[letters.join(" │ ")], &rows[..2]].concat();
    ambiguous(row, "header", [("true", "the header", rows), ("false", "the first record", headless)])
}

/// Whether the row under a header is part of it: the names under groups, or units.
fn continues_header(rows: &[Row], header: &Range<usize>, profile: &Profile, told: &Told) -> Result<bool> {
    let (above, row) = (&rows[header.clone()], &rows[header.end]);
    let contrast = profile.contrast(row);
    let left = profile.columns.keys().next().copied().unwrap_or(0);
    let is_heading = row.count() == 1 && row.first().column <= left;
    if contrast.values > 0 || row.has_figures() || row.is_comment() || row.repeats(&above[0]) {
        return Ok(false);
    }
    if is_heading {
        return Ok(names_the_index(rows, header));
    }
    if contrast.names > 0 && names::are_units(row, profile) {
        return Ok(true);
    }
    let is_unnamed = |column: &u32| above.iter().all(|upper| upper.cell(*column).is_none());
    let fills_blanks = row.columns().any(|column| column != left && is_unnamed(&column));
    let (top, rest) = rows.split_at(header.end + 1);
    let others = Profile::of(rest.iter().filter(|row| !row.is_among(top)).take(20));
    let lacks_key = others.key().is_some_and(|(key, _)| row.cell(key).is_none());
    let is_styled = row.is_bold() && !others.is_bold && above[0].is_bold();
    if row.gap > 0 || contrast.names == 0 {
        // Days of the week under their dates.
        let is_under_dates =
            row.count() > 4 && row.columns().all(|column| above[0].cell(column).is_some_and(Cell::is_value));
        let is_more = fills_blanks || is_under_dates;
        return Ok(row.gap == 0 && is_more && (is_styled || lacks_key && row.count() > 1));
    }
    let is_across = contrast.names * 2 > profile.typed_columns();
    let is_needed = fills_blanks || above[above.len() - 1].has_duplicates() || is_unnamed(&left);
    if lacks_key || is_styled || is_across && (fills_blanks || is_needed && contrast.names > 1) {
        return Ok(true);
    }
    if contrast.names < profile.typed_columns().max(2) {
        return Ok(false);
    }
    // Words in every column of values: a second row of names, or a record such as `Al, absent, absent`.
    let words: Vec<&Cell> =
        profile.beside(row).filter(|(_, column)| column.is_typed()).map(|(cell, _)| cell).collect();
    let names_key = words[0].column == left;
    let are_alike = words.iter().all(|cell| cell.text == words[0].text);
    if !words.iter().all(|cell| cell.is_text()) {
        return Ok(false);
    }
    if !names_key && !are_alike && words.len() == 2 && told.header.is_none() {
        return Err(names_or_record(rows, header, profile));
    }
    Ok(names_key || !are_alike)
}

fn names_or_record(rows: &[Row], header: &Range<usize>, profile: &Profile) -> Error {
    let way = |end: usize| {
        let names = names::of(&rows[header.start..end], profile, &[], false);
        let names: Vec<String> = names.into_values().collect();
        [names.join(" │ ")].into_iter().chain(rows[end..].iter().take(2).map(Row::shown)).collect()
    };
    let [taller, lower] = [header.len() + 1, header.len()].map(|count| count.to_string());
    let ways =
        [(&*taller, "part of the header", way(header.end + 1)), (&*lower, "a record", way(header.end))];
    ambiguous(&rows[header.end], "header", ways)
}

/// The end of a block of rows that describe the columns of a time series, each with its label
/// (`Unit`, `Frequency`, `Series ID`) in the column of dates.
fn end_of_descriptions(rows: &[Row], header: &Range<usize>, profile: &Profile) -> Option<usize> {
    let (key, column) = profile.key()?;
    if !column.is_typed() || header.len() < 2 || rows[header.start].has_duplicates() {
        return None;
    }
    let is_labelled = |row: &&Row| row.count() > 1 && row.cell(key).is_some_and(Cell::is_text);
    let count = rows[header.start + 1..].iter().take_while(is_labelled).count();
    (count >= TALLEST).then_some(header.start + 1 + count)
}

/// Whether the row over a header names groups of its columns, and is no title.
fn names_groups(rows: &[Row], header: &Range<usize>, profile: &Profile, grid: &mut dyn Grid) -> Result<bool> {
    let (row, lines) = (&rows[header.start - 1], &rows[header.clone()]);
    let columns = || lines.iter().flat_map(Row::columns).chain(profile.columns.keys().copied());
    let (left, right) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
    let is_title = row.has_figures()
        || row.is_comment()
        || row.cells.iter().any(|cell| cell.text.ends_with(':') || words::has_page_number(&cell.text))
        || row.columns().any(|column| column > right);
    let groups: Vec<&Cell> = row.cells.iter().filter(|cell| cell.column > left).collect();
    if is_title || groups.is_empty() || lines[0].gap > 0 {
        return Ok(false);
    }
    let is_unnamed = |cell: &Cell| lines.iter().all(|line| line.cell(cell.column).is_none());
    let has_duplicates = lines.iter().any(|line| line.has_duplicates() && !names::are_units(line, profile));
    let starts_inside = groups.len() == row.count();
    let is_of_one_class = groups.iter().all(|cell| cell.is_text() == groups[0].is_text());
    if groups.len() > 1 && (has_duplicates || is_of_one_class && (starts_inside || is_unnamed(row.first()))) {
        return Ok(true);
    }
    if !starts_inside && is_unnamed(row.first()) && groups[0].is_text() {
        return Ok(true);
    }
    // One group, or groups beside a name of the first column: only a merge or their place can tell.
    let merges = grid.merges()?;
    let is_merged_group =
        |cell: &&Cell| names::span(&merges, row, cell).is_some_and(|last| last > cell.column);
    let is_over_values =
        |cell: &&Cell| profile.columns.get(&cell.column).is_some_and(|column| column.is_typed());
    let is_beside_units = starts_inside && lines.len() > 1;
    Ok(groups.iter().all(is_over_values) && (is_beside_units || groups.iter().any(is_merged_group)))
}
