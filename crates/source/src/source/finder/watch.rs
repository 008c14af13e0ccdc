//! The quick look that passes an ordinary record, so that a clean table is not weighed row by row.

use super::frame::Frame;
use super::words;

/// How many of a row's filled cells are looked at.
const CELLS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Watch {
    usual_gap: u64,
    /// A row with no more cells than this stands out.
    few_cells: usize,
    /// The column that labels nearly every record; past the last if there is none.
    key: u32,
    /// For the first columns, whether they hold values that never start with a letter.
    has_figures: Vec<bool>,
    /// The first cell of each title and each row of the header.
    openings: Vec<String>,
    /// The numbers of the row under an Excel table's records, and of a last row that sums the others.
    known: [u64; 2],
}

impl Watch {
    pub fn new(frame: &Frame) -> Watch {
        let profile = &frame.profile;
        let has_figures = |index| {
            profile.columns.get(&index).is_some_and(|column| column.is_typed() && !column.has_spelt_values)
        };
        let end = profile.columns.keys().take(4 * CELLS).next_back().map_or(0, |last| last + 1);
        let wide_titles = frame.above.iter().map(|(row, _)| row).filter(|row| row.count() > 1).take(4);
        let below_table = frame.declared.map_or(0, |(area, _)| u64::from(area.last.row) + 2);
        Watch {
            usual_gap: frame.usual_gap,
            few_cells: frame.few_cells().min(CELLS - 1),
            key: profile.label_column().unwrap_or(u32::MAX),
            has_figures: (0..end).map(has_figures).collect(),
            openings: frame.header.iter().chain(wide_titles).map(|row| row.first().text.clone()).collect(),
            known: [below_table, frame.summing_row.unwrap_or(0)],
        }
    }

    /// Whether a filled row may be something other than a record. `after` is the number of the
    /// filled row above it, and `cells` are its cells with their columns. Empty ones are passed over.
    #[inline(always)]
    pub fn suspects<'a>(&self, after: u64, number: u64, cells: impl Iterator<Item = (u32, &'a str)>) -> bool {
        if number - after - 1 > self.usual_gap || number == self.known[0] || number == self.known[1] {
            return true;
        }
        let mut count = 0;
        for (column, text) in cells {
            if text.is_empty() {
                continue;
            }
            if count == 0 && (column > self.key || self.is_opening(text)) {
                return true;
            }
            let stands_out = match self.has_figures.get(column as usize) {
                Some(true) => is_word(text),
                _ => words::may_be_total(text),
            };
            count += 1;
            if stands_out || count == CELLS {
                return stands_out;
            }
        }
        count <= self.few_cells
    }

    /// Whether a first cell starts a title, the header, a comment, a note or a rule.
    #[inline(always)]
    fn is_opening(&self, text: &str) -> bool {
        match text.as_bytes() {
            [b'-', b'0'..=b'9', ..] | [b'#', b'0'..=b'9', ..] | [b'+', b'0'..=b'9', ..] => false,
            [b'#' | b'-' | b'=' | b'_' | b'+' | b':' | b'*' | b'(' | b'\x0C', ..] | [0xEF, 0xBB, ..] => true,
            [b'`' | b'\x1A', ..] => true,
            [b' ', ..] | [.., b' '] => self.openings.iter().any(|opening| opening == text.trim()),
            [b'S', b'o', b'u', b'r', ..] | [b'N', b'o', b't', b'e', ..] | [.., b':'] => true,
            _ => self.openings.iter().any(|opening| opening.eq_ignore_ascii_case(text)),
        }
    }
}

#[inline(always)]
fn is_word(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9' | b'-', ..] => false,
        _ => text.trim_start_matches([' ', '*']).starts_with(char::is_alphabetic) && !words::is_missing(text),
    }
}
