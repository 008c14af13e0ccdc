//! Turns a header, as people write it, into column names.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Error, Result};
use crate::table::{column_letters, name_key};
use crate::text::grouped;

/// The most columns that a source may have: four times what a sheet holds.
const MOST_COLUMNS: usize = 65_536;

/// A name for each header cell, given with its place in the row (A is 0). Names are trimmed, an
/// empty one is `Column_C`, and a repeat in any letter case is `name_2`.
pub fn unique_names<S: AsRef<str>>(header: impl IntoIterator<Item = (u32, S)>) -> Vec<String> {
    let name = |(place, text): (u32, S)| match text.as_ref().trim() {
        "" => format!("Column_{}", column_letters(place)),
        text => text.to_owned(),
    };
    let mut names: Vec<String> = header.into_iter().map(name).collect();
    let mut taken: HashSet<String> = names.iter().map(|name| name_key(name)).collect();
    let mut last_suffix: HashMap<String, u32> = HashMap::new();
    for name in &mut names {
        let suffix = last_suffix.entry(name_key(name)).or_default();
        *suffix += 1;
        if *suffix > 1 {
            while !taken.insert(name_key(&format!("{name}_{suffix}"))) {
                *suffix += 1;
            }
            *name = format!("{name}_{suffix}");
        }
    }
    names
}

/// Refuses a table with more columns than the limit.
pub(super) fn check_width(columns: usize) -> Result<()> {
    if columns > MOST_COLUMNS {
        return Err(Error::failed(format!(
            "there are more columns than the limit of {}",
            grouped(MOST_COLUMNS as u64)
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_never_takes_the_name_of_another_column() {
        let names = unique_names((0..).zip([" id ", "ID", "", "id_2", "id"]));
        assert_eq!(names, ["id", "ID_3", "Column_C", "id_2", "id_4"]);
    }
}
