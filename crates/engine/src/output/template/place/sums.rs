//! Totals that name each row, such as `B2+B3+B4`, respelt with a range that can follow the rows.

use std::ops::Range;

use crate::ooxml::formula::{self, Reference, Token};
use crate::range::CellRef;

/// The functions for which a range is the same as a list of its cells.
const OF_LISTS: [&str; 7] = ["SUM", "AVERAGE", "MIN", "MAX", "COUNT", "COUNTA", "MEDIAN"];

/// One cell, and its place in the formula with its sheet's name.
type Term = (Reference, Range<usize>);

/// A formula with each sum or list of a column's cells as one range, where `is_wanted` says so of that range.
pub fn as_ranges(text: &str, is_wanted: impl Fn(&Reference) -> bool) -> String {
    if let Some(products) = as_products(text, &is_wanted) {
        return products;
    }
    let terms: Vec<Term> = formula::tokens(text)
        .into_iter()
        .filter_map(|token| match token {
            Token::Cells(cell, place) if cell.to.is_none() => {
                let start = place.start - cell.sheet_length;
                Some((cell, start..place.end))
            }
            _ => None,
        })
        .collect();
    let (mut respelt, mut copied) = (String::new(), 0);
    let is_joined = |a: &Term, b: &Term| {
        let is_same_column = a.0.sheet == b.0.sheet && a.0.columns() == b.0.columns();
        is_same_column && matches!(text[a.1.end..b.1.start].trim(), "+" | ",")
    };
    for run in terms.chunk_by(is_joined).filter(|run| run.len() > 1) {
        let place = run[0].1.start..run[run.len() - 1].1.end;
        let Some(range) = covering(run).filter(&is_wanted) else { continue };
        let sheet = &text[place.start..place.start + range.sheet_length];
        let range = format!("{sheet}{}", range.spelt(formula::row_number));
        let (before, after) = (text[..place.start].trim_end(), text[place.end..].trim_start());
        let mut signs = run.windows(2).map(|pair| text[pair[0].1.end..pair[1].1.start].trim());
        let is_whole =
            !after.starts_with(['*', '/', '^', '%', ':']) && !before.ends_with(['*', '/', '^', '-', ':']);
        let function =
            before.strip_suffix('(').and_then(|rest| rest.rsplit(|c: char| !c.is_alphabetic()).next());
        let is_list = after.starts_with([')', ',']) && function.is_some_and(|name| OF_LISTS.contains(&name));
        let new = if is_whole && signs.clone().all(|sign| sign == "+") {
            format!("SUM({range})")
        } else if is_list && signs.all(|sign| sign == ",") {
            range
        } else {
            continue;
        };
        respelt.extend([&text[copied..place.start], &new]);
        copied = place.end;
    }
    respelt + &text[copied..]
}

/// `B2*C2+B3*C3` as `SUMPRODUCT(B2:B3*C2:C3)`, if that is all of the formula.
fn as_products(text: &str, is_wanted: impl Fn(&Reference) -> bool) -> Option<String> {
    let terms: Vec<&str> = text.split('+').map(str::trim).collect();
    let first = *terms
        .first()
        .filter(|first| terms.len() > 1 && first.contains('*') && !first.contains(['(', '&', '"']))?;
    let is_first_moved = |(term, down): (&&str, u32)| {
        *term == formula::moved(first, CellRef::default(), CellRef::new(down, 0))
    };
    let mut are_wanted =
        terms[1] != first && !first.contains(['<', '>', '=']) && terms.iter().zip(0..).all(is_first_moved);
    let ranged = formula::respelt(first, |mut cell| {
        let row = cell.from.row.filter(|row| !row.is_fixed)?.index;
        are_wanted &= cell.to.is_none();
        cell.set_rows(row, row + terms.len() as u32 - 1);
        are_wanted &= is_wanted(&cell);
        Some(cell.spelt(formula::row_number))
    });
    are_wanted.then(|| format!("SUMPRODUCT({ranged})"))
}

/// The range of some cells of one column, if they are all of it and none is there twice.
fn covering(run: &[Term]) -> Option<Reference> {
    let mut rows: Vec<u32> = run.iter().filter_map(|(cell, _)| Some(cell.from.row?.index)).collect();
    rows.sort_unstable();
    let mut range = run[0].0.clone();
    range.set_rows(*rows.first()?, *rows.last()?);
    rows.is_sorted_by(|a, b| a + 1 == *b).then_some(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_sums_and_lists_become_ranges() {
        for (before, after) in [
            ("B2+B3+B4", "SUM(B2:B4)"),
            ("('My data'!B3 + 'My data'!B2)*C1-1", "(SUM('My data'!B2:B3))*C1-1"),
            ("AVERAGE(B2,B3)+IF(B2,B3)", "AVERAGE(B2:B3)+IF(B2,B3)"),
            ("B2+B3*2", "B2+B3*2"),
            ("1-B2+B3", "1-B2+B3"),
            ("B2+B4", "B2+B4"),
        ] {
            assert_eq!(as_ranges(before, |_| true), after);
        }
    }
}
