//! Sheet names that Excel accepts.

use std::collections::HashSet;

use super::{Renaming, folded};
use crate::table::starts_excel_escape;

/// UTF-16 units in a sheet's name.
const NAME_UNITS: usize = 31;

/// Hands out sheet names, never the same one twice.
#[derive(Clone, Debug, Default)]
pub struct SheetNames {
    taken: HashSet<String>,
    /// The values whose names differ from them.
    pub renamed: Vec<Renaming>,
}

impl SheetNames {
    /// A new name, as near to `value` as can be. A `part` above 1 is a sheet that rows overflow to.
    pub fn claim(&mut self, value: &str, part: u32) -> String {
        let part_suffix = if part > 1 { format!(" ({part})") } else { String::new() };
        let legal = legal(value);
        let mut name = fitted(&legal, &part_suffix);
        let mut copy = 1;
        // Excel keeps "History" for itself.
        while name.eq_ignore_ascii_case("history") || !self.taken.insert(folded(&name)) {
            copy += 1;
            name = fitted(&legal, &format!("_{copy}{part_suffix}"));
        }
        if part == 1 { self.given(value, name) } else { name }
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
