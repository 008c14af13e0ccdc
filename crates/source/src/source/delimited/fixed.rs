//! Columns of fixed width: those that the job gives, and those that spaces line up.

use std::ops::Range;

use crate::source::finder::{is_comment, is_rule, without_digits};

/// Titles with spaces in them are looked past for this many lines.
const MOST_TITLES: usize = 12;

/// Where a line is cut, in characters.
#[derive(Clone, Debug, PartialEq)]
pub struct Columns {
    /// The places between each column and the next. An empty range is an exact cut. Any other is
    /// cut where the line is blank, so a value may be wider than those that showed the columns.
    gutters: Vec<Range<usize>>,
    /// Where the last column ends.
    end: usize,
    /// Whether the job gives the widths, so that text past the end is a field too many.
    is_given: bool,
}

impl Columns {
    pub fn of_widths(widths: &[u32]) -> Columns {
        let (mut gutters, mut end) = (Vec::new(), 0);
        for &width in widths {
            end += width as usize;
            gutters.push(end..end);
        }
        gutters.pop();
        Columns { gutters, end, is_given: true }
    }

    pub fn widths(&self) -> Vec<usize> {
        let cuts: Vec<usize> =
            [0].into_iter().chain(self.gutters.iter().map(|gutter| gutter.end)).chain([self.end]).collect();
        cuts.windows(2).map(|pair| pair[1].saturating_sub(pair[0]).max(1)).collect()
    }

    /// Hands over a line's fields, trimmed. It stops and says no if the line does not fit.
    pub fn split<'a>(&self, line: &'a str, mut field: impl FnMut(&'a str)) -> bool {
        let is_ascii = line.is_ascii();
        // The place of a character in bytes. They are asked for in order.
        let (mut character, mut byte) = (0, 0);
        let mut offset = |wanted: usize| {
            if is_ascii {
                return wanted.min(line.len());
            }
            byte += line[byte..].chars().take(wanted - character).map(char::len_utf8).sum::<usize>();
            character = wanted;
            byte
        };
        let mut start = 0;
        for gutter in &self.gutters {
            let bytes = offset(gutter.start)..offset(gutter.end);
            let is_past_the_end = bytes.end == line.len() && bytes.len() < gutter.len();
            let cut = match blank_in(line.as_bytes(), &bytes) {
                _ if gutter.is_empty() || is_past_the_end => bytes.end,
                Some(cut) => cut,
                None => return false,
            };
            field(line[start..cut].trim_ascii());
            start = cut;
        }
        let end = if self.is_given { offset(self.end) } else { line.len() };
        field(line[start..end].trim_ascii());
        if !line[end..].trim_ascii().is_empty() {
            field(line[end..].trim_ascii());
        }
        true
    }

    /// Finds the columns in the first lines of a text. Unless `is_expected`, it takes two spaces in
    /// a row on most lines to show them.
    pub fn detect(text: &str, is_expected: bool) -> Option<Columns> {
        let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let (rules, lines): (Vec<&str>, Vec<&str>) = lines.partition(|line| is_rule(line));
        if let Some(ruler) = rules.iter().find(|rule| rule.trim().contains(' ') && !rule.contains(['|', '+']))
        {
            let gutters = blanks(&[ruler]);
            return Some(Columns { gutters, end: ruler.chars().count(), is_given: false });
        }
        let lines: Vec<&str> = lines.into_iter().filter(|line| !is_comment(line)).collect();
        let is_spread = |line: &&str| line.trim().contains("  ");
        let mut spread: Vec<&str> = lines.iter().copied().filter(is_spread).collect();
        let from_first = lines.iter().skip_while(|line| !is_spread(line)).count();
        if spread.len() < 2 || spread.len() * 2 < from_first {
            spread = lines.clone();
            if !is_expected {
                return None;
            }
        }
        let table = table_among(&spread);
        let gutters = between_columns(blanks(&table), &table);
        let end = table.iter().map(|line| line.chars().count()).max()?;
        let columns = Columns { gutters, end, is_given: false };
        let fitting = lines.iter().filter(|line| columns.split(line, |_| {})).count();
        (!columns.gutters.is_empty() && fitting * 2 >= lines.len()).then_some(columns)
    }
}

/// A place in the widest run of spaces that touches a gutter, unless all are mere spaces between words.
#[inline]
fn blank_in(line: &[u8], gutter: &Range<usize>) -> Option<usize> {
    let inside = &line[gutter.clone()];
    if inside.iter().all(|&byte| byte == b' ') {
        return Some(gutter.start);
    }
    let run = |at: &usize| {
        let is_blank = |byte: &&u8| **byte == b' ';
        line[*at..].iter().take_while(is_blank).count()
            + line[..*at].iter().rev().take_while(is_blank).count()
    };
    let blanks = gutter.clone().filter(|&at| line[at] == b' ');
    let is_alone = blanks.clone().count() == 1;
    blanks.max_by_key(run).filter(|at| is_alone || run(at) > 1)
}

/// The runs of places that are blank in all the lines, between their first and their last character.
fn blanks(lines: &[&str]) -> Vec<Range<usize>> {
    let mut is_used: Vec<bool> = Vec::new();
    for line in lines {
        for (place, _) in line.chars().enumerate().filter(|(_, c)| *c != ' ') {
            is_used.resize(is_used.len().max(place + 1), false);
            is_used[place] = true;
        }
    }
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in is_used.chunk_by(|a, b| a == b) {
        if !run[0] && start > 0 {
            runs.push(start..start + run.len());
        }
        start += run.len();
    }
    runs
}

/// The lines that remain without the titles and the last few, where those run across the columns.
fn table_among<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let patterns: Vec<String> = lines.iter().map(|line| without_digits(line)).collect();
    let (mut best, mut most) = (lines.to_vec(), 0);
    for titles in 0..=MOST_TITLES.min(lines.len().saturating_sub(2)).min(lines.len() * 2 / 3) {
        for notes in 0..=3.min((lines.len() - titles) / 4) {
            let is_title =
                |index: &usize| patterns[*index].len() > 8 && patterns[..titles].contains(&patterns[*index]);
            let table: Vec<&str> = (titles..lines.len() - notes)
                .filter(|index| !is_title(index))
                .map(|index| lines[index])
                .collect();
            let gutters = between_columns(blanks(&table), &table);
            let wide = gutters.iter().filter(|gutter| gutter.len() > 1).count();
            if wide > most && table.len() > 1 {
                (best, most) = (table, wide);
            }
        }
    }
    best
}

/// The blanks that lie between columns, and not between the words of a name or of like values.
fn between_columns(mut gutters: Vec<Range<usize>>, table: &[&str]) -> Vec<Range<usize>> {
    let Some((names, records)) = table.split_first() else { return Vec::new() };
    let is_filled = |line: &&str, places: &Range<usize>| {
        line.chars().take(places.end).skip(places.start).any(|c| c != ' ')
    };
    let mut column = 0;
    while column <= gutters.len() {
        let before = column.checked_sub(1).map(|index| gutters[index].clone());
        let after = gutters.get(column).cloned();
        let places = before.as_ref().map_or(0, |gutter| gutter.end)
            ..after.as_ref().map_or(usize::MAX, |gutter| gutter.start);
        let is_whole = is_filled(names, &places) && records.iter().any(|line| is_filled(line, &places));
        if !is_whole && before.is_some_and(|gutter| gutter.len() == 1) {
            gutters.remove(column - 1);
        } else if !is_whole && after.is_some_and(|gutter| gutter.len() == 1) {
            gutters.remove(column);
        } else {
            column += 1;
        }
    }
    gutters
}
