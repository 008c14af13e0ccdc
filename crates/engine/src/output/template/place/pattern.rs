//! What the formulas of a column have in common, which is what new rows get.
//!
//! A [`Pattern`] is a formula in which each row number is either the same in every row, or moves with
//! its row. That is learnt by comparing rows, since people leave out the `$` where they did not fill down.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::ooxml::formula::{self, Line, Reference, Token};
use crate::range::{Area, CellRef};

/// How many of the commonest patterns are counted over all the rows.
const CANDIDATES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RowRule {
    Same(u32),
    /// So many rows below the formula's own.
    Moving(i64),
}

/// A formula without its row numbers, and a rule for each of them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pattern {
    skeleton: String,
    rules: Vec<RowRule>,
}

/// One cell's formula, taken apart.
struct Shape {
    row: u32,
    skeleton: String,
    numbers: Vec<u32>,
}

/// The outcome of comparing a column's formulas.
pub struct Majority {
    pub pattern: Pattern,
    /// For each formula, whether it has the pattern.
    pub matches: Vec<bool>,
}

impl Shape {
    fn new(text: &str, row: u32) -> Shape {
        let mut numbers = Vec::new();
        let skeleton = formula::respelt(text, |mut reference| {
            for corner in reference.corners_mut() {
                if let Some(column) = &mut corner.column {
                    column.is_fixed = false;
                }
                if let Some(row) = &mut corner.row {
                    numbers.push(row.index);
                    row.is_fixed = false;
                }
            }
            Some(reference.spelt(|_| "#".to_owned()))
        });
        Shape { row, skeleton, numbers }
    }

    fn offset(&self, number: u32) -> i64 {
        i64::from(number) - i64::from(self.row)
    }
}

impl Pattern {
    /// What two formulas of different rows have in common, if they are of one kind.
    fn of_pair(a: &Shape, b: &Shape) -> Option<Pattern> {
        if a.skeleton != b.skeleton {
            return None;
        }
        let mut rules = Vec::new();
        for (&in_a, &in_b) in a.numbers.iter().zip(&b.numbers) {
            if in_a == in_b {
                rules.push(RowRule::Same(in_a));
            } else if a.offset(in_a) == b.offset(in_b) {
                rules.push(RowRule::Moving(a.offset(in_a)));
            } else {
                return None;
            }
        }
        Some(Pattern { skeleton: a.skeleton.clone(), rules })
    }

    /// The pattern of a formula that has no other to be compared with. What it reads in its own row
    /// moves, as does what it reads in the next of the `rows` above or below. All else stays.
    pub fn of_one(text: &str, at: CellRef, rows: Area) -> Pattern {
        let shape = Shape::new(text, at.row);
        let mut rules = Vec::new();
        for reference in formula::references(text) {
            let is_among_rows = reference.sheet.is_none() && reference.has_any_of(&rows.columns());
            let is_near = |line: Line| {
                line.index == at.row
                    || is_among_rows && line.index.abs_diff(at.row) == 1 && line.index <= rows.last.row
            };
            let moves = lines(&reference).all(|line| line.is_fixed || is_near(line));
            rules.extend(lines(&reference).map(|line| match moves && !line.is_fixed {
                true => RowRule::Moving(shape.offset(line.index)),
                false => RowRule::Same(line.index),
            }));
        }
        Pattern { skeleton: shape.skeleton, rules }
    }

    fn fits(&self, shape: &Shape) -> bool {
        let holds = |(rule, &number): (&RowRule, &u32)| match *rule {
            RowRule::Same(same) => number == same,
            RowRule::Moving(offset) => shape.offset(number) == offset,
        };
        self.skeleton == shape.skeleton && self.rules.iter().zip(&shape.numbers).all(holds)
    }

    /// Whether the formula of a cell in this row has the pattern.
    pub fn matches(&self, text: &str, row: u32) -> bool {
        self.fits(&Shape::new(text, row))
    }

    /// A formula that has the pattern, with a `$` on just those row numbers that stay.
    pub fn pinned(&self, text: &str) -> String {
        let mut rules = self.rules.iter();
        formula::respelt(text, |mut reference| {
            for row in reference.corners_mut().filter_map(|corner| corner.row.as_mut()) {
                row.is_fixed = matches!(rules.next(), Some(RowRule::Same(_)));
            }
            Some(reference.spelt(formula::row_number))
        })
    }
}

fn lines(reference: &Reference) -> impl Iterator<Item = Line> + use<> {
    [Some(reference.from), reference.to].into_iter().filter_map(|corner| corner?.row)
}

/// Whether the formulas of two rows are of one kind.
pub fn are_alike(a: (&str, u32), b: (&str, u32)) -> bool {
    Pattern::of_pair(&Shape::new(a.0, a.1), &Shape::new(b.0, b.1)).is_some()
}

/// How many rows above its own a pinned formula reads, as it moves down.
pub fn reach(pinned: &str, row: u32) -> u32 {
    let own = formula::references(pinned).filter(|reference| reference.sheet.is_none());
    let moving = own.flat_map(|reference| lines(&reference)).filter(|line| !line.is_fixed);
    moving.map(|line| row.saturating_sub(line.index)).max().unwrap_or(0)
}

/// Whether a pinned formula sums up the rows so far, so that its last cell stands for them all.
pub fn is_cumulative(pinned: &str, at: CellRef) -> bool {
    formula::tokens(pinned).iter().any(|token| {
        let Token::Cells(reference, _) = token else { return false };
        let Some((top, bottom)) = reference.rows().filter(|_| reference.sheet.is_none()) else {
            return false;
        };
        let reads_itself =
            !bottom.is_fixed && bottom.index < at.row && reference.columns().contains(&at.column);
        reads_itself || top.is_fixed && !bottom.is_fixed
    })
}

/// The pattern that more than half of a column's formulas have. They are in `rows`, from the top.
pub fn majority(formulas: &[(&str, CellRef)], rows: Area) -> Option<Majority> {
    let shapes: Vec<Shape> = formulas.iter().map(|(text, at)| Shape::new(text, at.row)).collect();
    let mut pairs: IndexMap<Pattern, usize> = IndexMap::new();
    for (index, shape) in shapes.iter().enumerate() {
        for pattern in shapes[index + 1..].iter().take(3).filter_map(|next| Pattern::of_pair(shape, next)) {
            *pairs.entry(pattern).or_default() += 1;
        }
    }
    pairs.sort_by_cached_key(|_, count| Reverse(*count));
    let &(last, last_at) = formulas.last()?;
    let candidates = pairs.into_keys().take(CANDIDATES).chain([Pattern::of_one(last, last_at, rows)]);

    let count = |matches: &[bool]| matches.iter().filter(|&&matches| matches).count();
    let counted =
        candidates.map(|pattern| (shapes.iter().map(|shape| pattern.fits(shape)).collect(), pattern));
    let (matches, pattern): (Vec<bool>, _) =
        counted.min_by_key(|(matches, _): &(Vec<bool>, _)| Reverse(count(matches)))?;
    let (text, at) = formulas[matches.iter().position(|&matches| matches)?];
    // So many first rows may be of their own kind.
    let reach = reach(&pattern.pinned(text), at.row);
    let is_against = |(shape, matches): &(&Shape, &bool)| !**matches && shape.row >= rows.first.row + reach;
    let against = shapes.iter().zip(&matches).filter(is_against).count();
    (count(&matches) > against).then_some(Majority { pattern, matches })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last formula that has the pattern of column D, from row 4, pinned.
    fn carried(texts: &[&str]) -> Option<String> {
        let formulas: Vec<_> =
            texts.iter().zip(3..).map(|(text, row)| (*text, CellRef::new(row, 3))).collect();
        let rows = Area::between(CellRef::new(3, 0), formulas.last()?.1);
        let found = majority(&formulas, rows)?;
        Some(found.pattern.pinned(texts[found.matches.iter().rposition(|&matches| matches)?]))
    }

    #[test]
    fn what_is_the_same_in_every_row_stays() {
        for (texts, expected) in [
            (&["B4*B1", "B5*B1"][..], Some("B5*B$1")),
            (&["B4*B1", "B5*B2", "B6*B1", "B7*B$1"], Some("B7*B$1")),
            (&["SUM(B4:B4)", "SUM(B4:B5)", "SUM(B4:B6)"], Some("SUM(B$4:B6)")),
            (&["B4", "D4+B5"], Some("D4+B5")),
            (&["B4*B1+Rates!A9+N(D3)+B5"], Some("B4*B$1+Rates!A$9+N(D3)+B$5")),
            (&["B4", "B5*2"], None),
            (&["B4", "B5", "B6*2", "B7*2"], None),
        ] {
            assert_eq!(carried(texts).as_deref(), expected, "{texts:?}");
        }
    }
}
