//! Sheet names that Excel accepts.

use std::collections::{HashMap, HashSet};

use super::{Renaming, folded};
use crate::table::starts_excel_escape;

/// The sheet that lists a workbook's others.
pub const INDEX_SHEET: &str = "Index";
/// UTF-16 units in a sheet's name.
const NAME_UNITS: usize = 31;

/// Hands out sheet names, never the same one twice.
#[derive(Clone, Debug, Default)]
pub struct SheetNames {
    taken: HashSet<String>,
    /// For each name with `_2`, `_10`, `_100` and so on, the first number of that length that is untried.
    /// Without it, every value that shares a long start would try all the numbers before its own.
    untried: HashMap<String, u64>,
    /// The values whose names differ from them.
    pub renamed: Vec<Renaming>,
}

impl SheetNames {
    /// A new name, as near to `value` as can be. A `part` above 1 is a sheet that rows overflow to.
    pub fn claim(&mut self, value: &str, part: u32) -> String {
        let part_suffix = if part > 1 { format!(" ({part})") } else { String::new() };
        let legal = legal(value);
        let mut name = fitted(&legal, &part_suffix);
        // Excel keeps "History" for itself.
        if name.eq_ignore_ascii_case("history") || !self.reserve(&name) {
            name = self.claim_numbered(&legal, &part_suffix);
        }
        if part == 1 { self.given(value, name) } else { name }
    }

    /// The first free name of `legal_2`, `legal_3` and so on.
    fn claim_numbered(&mut self, legal: &str, part_suffix: &str) -> String {
        let numbered = |number: u64| fitted(legal, &format!("_{number}{part_suffix}"));
        // Numbers of one length cut `legal` at one place, so they are tried together.
        let mut numbers = 2..10;
        loop {
            let untried = self.untried.entry(folded(&numbered(numbers.start))).or_insert(numbers.start);
            while *untried < numbers.end {
                let name = numbered(*untried);
                *untried += 1;
                if self.taken.insert(folded(&name)) {
                    return name;
                }
            }
            numbers = numbers.end..numbers.end * 10;
        }
    }

    /// Keeps a name from being claimed, and says whether it was free.
    pub fn reserve(&mut self, name: &str) -> bool {
        self.taken.insert(folded(name))
    }

    /// Notes that `value` has the sheet `name`.
    pub fn given(&mut self, value: &str, name: String) -> String {
        if name != value {
            self.renamed.push(Renaming::new("sheet", value, &name));
        }
        name
    }
}

fn legal(value: &str) -> String {
    let allowed = |c: char| !(c.is_control() || "[]:*?/\\\u{FFFE}\u{FFFF}".contains(c));
    let characters = value.char_indices().map(|(at, c)| match c {
        '_' if starts_excel_escape(&value.as_bytes()[at..]) => '-',
        '\'' if at == 0 => '_',
        c if allowed(c) => c,
        _ => '_',
    });
    if value.is_empty() { "Sheet".to_owned() } else { characters.collect() }
}

/// As much of `name` as leaves room for `suffix`, then that. It never ends in an apostrophe.
fn fitted(name: &str, suffix: &str) -> String {
    #[cfg(test)]
    tests::NAMES_TRIED.set(tests::NAMES_TRIED.get() + 1);
    let mut units = suffix.len();
    let fits = |c: &char| {
        units += c.len_utf16();
        units <= NAME_UNITS
    };
    let name = name.chars().take_while(fits).collect::<String>() + suffix;
    name.strip_suffix('\'').map_or(name.clone(), |rest| format!("{rest}_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    thread_local!(pub static NAMES_TRIED: std::cell::Cell<usize> = Default::default());

    #[test]
    fn values_that_share_a_long_start_each_try_a_few_names() {
        // All share 31 characters; or they do in pairs, and all share what a number leaves.
        let alike = |n: usize| format!("{}{n}", "x".repeat(31));
        let in_pairs = |n: usize| format!("{}{:04}{n}", "x".repeat(27), n / 2);
        for value in [alike, in_pairs] {
            let mut names = SheetNames::default();
            NAMES_TRIED.set(0);
            let given: HashSet<String> = (0..2000).map(|n| names.claim(&value(n), 1)).collect();
            assert_eq!(given.len(), 2000);
            assert!(NAMES_TRIED.get() < 10 * 2000, "{} names were tried", NAMES_TRIED.get());
        }
    }

    #[test]
    fn awkward_values_get_legal_and_distinct_names() {
        let long = "x".repeat(31);
        let (first, second) = (format!("{long}1"), format!("{long}2"));
        let values = ["East", "EAST", "A/B", "A:B", "History", "'q'", &first, &second, "_x0041_"];
        let mut names = SheetNames::default();
        let shortened = format!("{}_2", &long[..29]);
        assert_eq!(
            values.map(|value| names.claim(value, 1)),
            ["East", "EAST_2", "A_B", "A_B_2", "History_2", "_q_", &long, &shortened, "-x0041_"]
        );
        assert_eq!(names.renamed.len(), 8);
        assert_eq!(names.claim(&"😀".repeat(20), 2), format!("{} (2)", "😀".repeat(13)));
    }
}
