//! Knows the formula of a total: one that aggregates neighbouring rows of its own column.

use crate::range::{Area, CellRef};

const FUNCTIONS: [&str; 9] =
    ["SUM", "SUBTOTAL", "AGGREGATE", "AVERAGE", "MEDIAN", "COUNT", "COUNTA", "MIN", "MAX"];

/// A total is no further than this many rows from the nearest that it takes in.
const NEAR: u32 = 3;

/// Whether the formula in a cell is `SUM(B2:B9)`, `SUBTOTAL(9,B2:B9)`, `B4+B9` or the like.
pub fn is_aggregate(formula: &str, at: CellRef) -> bool {
    let formula = formula.trim_start_matches(['=', '+']).trim_start_matches("_xlfn.");
    let arguments = match formula.strip_suffix(')').and_then(|call| call.split_once('(')) {
        Some((name, arguments)) if FUNCTIONS.iter().any(|known| known.eq_ignore_ascii_case(name)) => {
            arguments
        }
        None if formula.contains('+') => formula,
        _ => return false,
    };
    let is_call = arguments.len() < formula.len();
    let mut nearest = u32::MAX;
    for argument in arguments.split([',', ';', '+']) {
        // The first arguments of SUBTOTAL and AGGREGATE pick the function.
        if is_call && nearest == u32::MAX && argument.trim().parse::<u8>().is_ok() {
            continue;
        }
        let Some(area) = Area::parse(argument) else { return false };
        if area.columns() != (at.column..=at.column) || area.contains(at) {
            return false;
        }
        nearest = nearest.min(area.last.row.abs_diff(at.row)).min(area.first.row.abs_diff(at.row));
    }
    nearest <= NEAR
}

/// The same, for a whole `<c>` element. A formula that is shared down its column is every record's.
#[inline]
pub fn is_in_element(xml: &str, at: CellRef) -> bool {
    let Some((tag, rest)) = xml.split_once("<f").and_then(|(_, rest)| rest.split_once('>')) else {
        return false;
    };
    let Some((formula, _)) = rest.split_once('<').filter(|_| !tag.ends_with('/')) else { return false };
    let shared = || Area::parse(tag.split_once("ref=\"")?.1.split_once('"')?.0);
    is_aggregate(formula, at) && shared().is_none_or(|area| area.first.row == area.last.row)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_neighbouring_rows_of_the_own_column_make_a_total() {
        let at = CellRef::parse("B10").unwrap();
        for formula in ["SUM(B2:B9)", "SUBTOTAL(109,$B$9:$B$9)", "B4+B7", "SUM(B3,B8)", "average(B11:B20)"] {
            assert!(is_aggregate(formula, at), "{formula}");
        }
        for formula in
            ["SUM(A2:A10)", "B9+A10", "B9+1", "B9", "MAX(B$1:B9)+1", "SUM(Data!B2:B9)", "SUM(B2:B3)"]
        {
            assert!(!is_aggregate(formula, at), "{formula}");
        }
        assert!(!is_in_element(r#"<c><f t="shared" ref="B10:B90" si="0">B8+B9</f></c>"#, at));
        assert!(is_in_element(r#"<c><f t="shared" ref="B10:F10" si="0">B8+B9</f></c>"#, at));
    }
}
