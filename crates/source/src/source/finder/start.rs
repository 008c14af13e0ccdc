//! Finds the row that a table starts on, past titles, captions and forms.

use std::ops::Range;

use super::profile::{Profile, heads_values};
use super::row::{Cell, Class, Row};
use super::{Told, words};

/// Where a table lies among the first rows.
pub struct Start {
    /// The index of its widest row of names, or of its first record if it has none.
    pub anchor: usize,
    /// The rows between the tables before and after it.
    pub section: Range<usize>,
}

pub fn find(rows: &[Row], told: &Told) -> Start {
    if told.starts_at_top {
        return Start { anchor: 0, section: 0..next_section(rows, 0, told) };
    }
    let mut from = 0;
    loop {
        let end = next_section(rows, from, told);
        let section = &rows[from..end];
        let anchor = match section.iter().position(|row| told.table_headed_by(row).is_some()) {
            Some(declared) => return Start { anchor: from + declared, section: from..end },
            None => anchor(section),
        };
        if end == rows.len() || is_table(&section[anchor..], &rows[end..next_section(rows, end, told)]) {
            return Start { anchor: from + anchor, section: from..end };
        }
        from = end;
    }
}

/// The index of the next row that stands apart from those before it, and could head a table.
fn next_section(rows: &[Row], from: usize, told: &Told) -> usize {
    let mut widest = 0;
    let mut is_apart = false;
    for (index, row) in rows.iter().enumerate().skip(from) {
        is_apart |= row.gap > 0 || row.is_comment();
        if row.count() == 1 || row.is_comment() {
            continue;
        }
        let is_new = || !rows[from..index].iter().any(|earlier| row.repeats_left_of(earlier));
        let could_head = row.could_be_names() && (row.count() > widest || heads_values(&rows[index..]));
        if widest > 0 && (told.table_headed_by(row).is_some() || is_apart && could_head && is_new()) {
            return with_groups(rows, index);
        }
        widest = widest.max(row.count());
        is_apart = false;
    }
    rows.len()
}

/// A section starts at the blank row before it, since a lone cell there may name a group of columns.
fn with_groups(rows: &[Row], mut index: usize) -> usize {
    while rows[index].gap == 0 && rows[index - 1].count() == 1 {
        index -= 1;
    }
    index
}

/// Whether some rows are a table of their own, and not a form or a heading over the `next` ones.
fn is_table(rows: &[Row], next: &[Row]) -> bool {
    let next_width = next.iter().map(Row::count).max().unwrap_or(0);
    let rows: Vec<&Row> = rows.iter().filter(|row| row.count() > 1 && !row.is_comment()).collect();
    let Some((names, records)) = rows.split_first() else { return false };
    if records.is_empty() {
        return names.count() > next_width.max(2) && names.could_be_names();
    }
    if rows.iter().filter(|row| row.is_captions()).count() * 2 >= rows.len() {
        return false;
    }
    let profile = Profile::of(records.iter().copied());
    let width = names.count().max(profile.usual_count);
    if names.is_bold() && !profile.is_bold && !names.has_figures() {
        return true;
    }
    // A form has one kind of value in each row, and a table one in each column.
    let is_uniform = profile.columns.values().all(|column| {
        let most =
            [column.texts, column.numbers, column.dates, column.booleans].into_iter().max().unwrap_or(0);
        most * 4 >= (column.texts + column.values()) * 3
    });
    // The lines of a tall header have only words, and each fills a few of its columns.
    let span = if profile.typed_columns() == 0 { width.max(profile.columns.len()) } else { width };
    let is_even = records.iter().filter(|row| row.count() * 2 > span).count() * 2 > records.len();
    if width >= next_width {
        return width > 2 || is_uniform && (records.len() > 1 || !names.has_figures());
    }
    let has_figures = profile.columns.values().any(|column| column.is_typed() && column.years == 0);
    let enough = match (width, has_figures && !names.has_figures()) {
        (2, true) => 2,
        (2, false) => 30,
        (_, true) if width * 2 > next_width => 1,
        (_, true) => 2,
        (_, false) => 3,
    };
    records.len() >= enough && (is_uniform || records.len() >= 8 && width > 2) && is_even
}

/// Whether the rows of a sheet that has nothing else are a table, and not a cover or a note.
pub fn is_table_alone(rows: &[Row]) -> bool {
    let Some(first) = rows.first() else { return false };
    if rows.iter().all(|row| row.count() == 1) {
        let is_entry = |row: &&Row| row.gap == 0 && row.first().text.split(' ').count() <= 4;
        return rows[1..].iter().filter(is_entry).count() * 3 > (rows.len() - 1) * 2;
    }
    let is_pairs = rows.iter().all(|row| row.count() <= 2);
    let is_a_figure = |row: &Row| row.cells[row.count() - 1].number().is_some() && !row.is_captions();
    match rows.len() {
        // No cover has a figure on every line.
        4.. if rows.iter().all(is_a_figure) => true,
        1 => first.could_be_names(),
        _ if is_pairs => is_table(rows, &[]) || rows.len() > 8 && first.could_be_names(),
        _ => rows.iter().filter(|row| row.is_captions()).count() * 2 < rows.len(),
    }
}

fn anchor(rows: &[Row]) -> usize {
    let widest = rows.iter().map(Row::count).max().unwrap_or(0);
    let is_page_top = |row: &Row| row.count() < widest && words::has_page_number(&row.text());
    let is_plain = |row: &Row| !row.is_captions() && !row.is_comment() && !is_page_top(row);
    let mut counts: Vec<usize> = rows.iter().filter(|row| is_plain(row)).map(Row::count).collect();
    counts.retain(|&count| count > 1);
    counts.sort_unstable();
    // The widest row may be a stray one, so the table is as wide as the next widest.
    let width = match counts[..] {
        [] => return in_one_column(rows),
        [.., next, _] if counts.len() > 2 => next,
        [.., widest] => widest,
    };
    let wide = rows.iter().position(|row| is_plain(row) && row.count() * 2 > width).unwrap_or(0);
    let anchor = later_names(rows, wide).or_else(|| under_settings(rows, wide)).unwrap_or(wide);
    if anchor == 0 {
        return 0;
    }
    if is_remark_in_a_list(rows, anchor) {
        return in_one_column(rows);
    }
    if is_sparse_header(rows, anchor - 1) { anchor - 1 } else { anchor }
}

/// A row of names that is wider than all above it, as its records are.
fn later_names(rows: &[Row], wide: usize) -> Option<usize> {
    let mut widest = rows[wide].count();
    for (index, row) in rows.iter().enumerate().skip(wide + 1) {
        if row.count() > widest && row.could_be_names() && heads_values(&rows[index..]) {
            let below = Profile::of(rows[index + 1..].iter().take(10));
            if below.usual_count > widest {
                return Some(index);
            }
        }
        if !row.is_captions() && !row.is_comment() {
            widest = widest.max(row.count());
        }
    }
    None
}

/// The row under the settings that an instrument writes first: a line of them that is wider than the
/// table, or a pair on each line over two columns of figures, which may have no names.
fn under_settings(rows: &[Row], wide: usize) -> Option<usize> {
    let (first, next) = (&rows[wide], rows.get(wide + 1)?);
    let is_narrower = |row: &Row| row.cells[row.count() - 1].column < first.cells[first.count() - 1].column;
    if first.has_figures() && rows[wide + 1..].iter().all(is_narrower) {
        return (next.could_be_names() && heads_values(&rows[wide + 1..])).then_some(wide + 1);
    }
    let pairs = rows[wide..].iter().take_while(|row| row.count() <= 2 && row.first().is_text()).count();
    let (names, records) = rows[wide + pairs.checked_sub(1)?..].split_first()?;
    let is_two_values = |row: &Row| row.count() == 2 && row.cells.iter().all(Cell::is_value);
    if records.len() < 3 || !records.iter().take(10).all(is_two_values) {
        return None;
    }
    let settings = &rows[wide..wide + pairs];
    if names.could_be_names() {
        // Two rows of words may be names and their units.
        let has_a_value = settings.iter().any(|row| row.cells.iter().any(Cell::is_value));
        return (pairs > 3 || has_a_value).then_some(wide + pairs - 1);
    }
    // Rows with a number, such as `control, 5`, may be records, and the first row their header.
    let is_setting =
        |row: &Row| row.cells.get(1).is_some_and(|cell| cell.is_text() || cell.class == Class::Date);
    settings[1..].iter().any(is_setting).then_some(wide + pairs)
}

/// Whether the first row with several cells is only an entry of a list, with a remark beside it.
fn is_remark_in_a_list(rows: &[Row], index: usize) -> bool {
    let (row, below) = (&rows[index], &rows[index + 1..]);
    let are_lone = rows[..index].iter().all(|row| row.count() == 1 && !row.is_comment());
    let is_followed =
        below.iter().take(4).filter(|row| row.count() > 1).count() * 2 >= below.len().clamp(1, 4);
    let stands_out = row.could_be_names() && (row.count() > 2 || row.gap > 0 || row.is_bold());
    let is_far_down = index > 12 && below.iter().filter(|row| row.count() > 1).count() * 2 < below.len();
    are_lone && (is_far_down || !is_followed && !stands_out && !heads_values(&rows[index..]))
}

/// Whether a row is the header, although it is narrow or a comment, since the next is a record.
fn is_sparse_header(rows: &[Row], index: usize) -> bool {
    let (row, next) = (&rows[index], &rows[index + 1]);
    if row.is_captions() || row.has_figures() || heads_values(&rows[index + 1..]) {
        return false;
    }
    if row.is_comment() {
        return row.count() >= next.count() && (index == 0 || next.has_figures());
    }
    let names_values = Profile::of(rows[index + 1..].iter().take(10)).contrast(row).is_header();
    let is_only_name = index == 0 && next.count() == 2 && !row.is_undelimited && row.first().is_text();
    next.has_figures() && (row.count() > 1 && names_values || next.gap == 0 && is_only_name)
}

/// In a table of one column, only a blank row and a change of type or style show a title.
fn in_one_column(rows: &[Row]) -> usize {
    let first = rows.iter().position(|row| !row.is_comment() && !row.is_captions()).unwrap_or(0);
    for (index, row) in rows.iter().enumerate().skip(first + 1).take(8) {
        if !rows[index - 1].first().is_text() {
            break;
        }
        let is_only_bold =
            row.is_bold() && rows.get(index + 1).is_none_or(|next| !next.is_bold() || next.gap > 0);
        if row.gap > 0 && row.first().is_text() && (is_only_bold || heads_values(&rows[index..])) {
            return index;
        }
    }
    first
}
