//! Folder names for partition values, safe on Linux, Windows, macOS and HDFS.
//!
//! What is not allowed is written as `%XX`, so a value's folder is the same in every run and no two
//! values come to one name. Of values that differ only in letter case, each keeps the folder that it has.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::{Renaming, folded};
use crate::diagnostic::{Error, Result};
use crate::job::FolderLayout;
use crate::text::quoted;

const NAME_BYTES: usize = 255;
/// What stands for an empty value.
pub const BLANK: &str = "(blank)";
/// What stands for an empty value in a Hadoop layout.
pub const HIVE_BLANK: &str = "__HIVE_DEFAULT_PARTITION__";

/// Hands out a folder for each combination of partition values.
#[derive(Clone, Debug)]
pub struct FolderNames {
    layout: FolderLayout,
    columns: Vec<String>,
    /// The name of each value, within its parent folder.
    given: HashMap<(String, String), String>,
    taken: HashSet<String>,
    /// What each parent folder held before the run: the names there, and their folded forms.
    before: HashMap<String, (HashSet<String>, HashSet<String>)>,
    /// The values whose names differ from them.
    pub renamed: Vec<Renaming>,
}

impl FolderNames {
    /// For partitions by `columns`.
    pub fn new(layout: FolderLayout, columns: &[String]) -> Self {
        FolderNames {
            layout,
            columns: columns.to_vec(),
            given: HashMap::new(),
            taken: HashSet::new(),
            before: HashMap::new(),
            renamed: Vec::new(),
        }
    }

    /// The folders for one value of each column, such as `North/2024`. `names_in` lists such a path.
    pub fn path(
        &mut self,
        values: &[String],
        names_in: &mut dyn FnMut(&str) -> Result<Vec<String>>,
    ) -> Result<String> {
        let (mut path, mut is_there) = (String::new(), true);
        for (level, value) in values.iter().enumerate() {
            if !self.before.contains_key(&path) {
                let names = if is_there { names_in(&path)? } else { Vec::new() };
                let folded = names.iter().map(|name| folded(name)).collect();
                self.before.insert(
                    path.clone(),
                    (names.into_iter().map(|name| name.nfc().collect()).collect(), folded),
                );
            }
            let key = (path.clone(), value.clone());
            if !self.given.contains_key(&key) {
                let name = self.claim(&path, level, value)?;
                self.given.insert(key.clone(), name);
            }
            is_there = self.before[&path].0.contains(&self.given[&key].nfc().collect::<String>());
            path = format!("{path}{}{}", if level > 0 { "/" } else { "" }, self.given[&key]);
        }
        Ok(path)
    }

    fn claim(&mut self, parent: &str, level: usize, value: &str) -> Result<String> {
        let prefix = match self.layout {
            FolderLayout::Traditional => String::new(),
            FolderLayout::Hadoop => format!("{}=", hive(self.columns[level].trim(), 0)),
        };
        // A second try is for values that differ only in letter case or in how accents are composed.
        for clashes in 0.. {
            let name = match self.layout {
                FolderLayout::Traditional if clashes > 0 => format!("{} ({})", plain(value), clashes + 1),
                FolderLayout::Traditional => plain(value),
                FolderLayout::Hadoop if value.is_empty() => HIVE_BLANK.to_owned(),
                FolderLayout::Hadoop => {
                    hive(value, clashes + usize::from(value.eq_ignore_ascii_case(HIVE_BLANK)))
                }
            };
            if prefix.len() + name.len() > NAME_BYTES {
                break;
            }
            let ((names, folded_names), whole) = (&self.before[parent], format!("{prefix}{name}"));
            // Some file systems list a name with its accents composed in their own way.
            let is_anothers =
                folded_names.contains(&folded(&whole)) && !names.contains(&whole.nfc().collect::<String>());
            if !is_anothers && self.taken.insert(folded(&format!("{parent}/{name}"))) {
                if name != value && !value.is_empty() {
                    self.renamed.push(Renaming::new("folder", value, &name));
                }
                return Ok(whole);
            }
        }
        Err(Error::failed(format!(
            "{} is too long for a folder's name: the limit is {NAME_BYTES} bytes",
            quoted(value)
        ))
        .hint("partition by a shorter column, or use the traditional layout, which shortens names")
        .key("output.partition_by"))
    }
}

/// Whether Windows refuses a character anywhere in a name.
pub(super) fn is_illegal(character: char) -> bool {
    character.is_control() || "/\\:*?\"<>|".contains(character)
}

/// Whether two names differ at most in how their accents are composed, which some file systems change.
pub(super) fn is_same_name(one: &str, other: &str) -> bool {
    one.nfc().eq(other.nfc())
}

/// `value` with `%XX` for what Windows refuses and for what `also` picks, given each character's
/// position and the text that starts with it.
fn escaped(value: &str, also: impl Fn(usize, &str) -> bool) -> String {
    let mut name = String::new();
    for (position, (at, c)) in value.char_indices().enumerate() {
        let rest = &value[at..];
        if is_illegal(c) || rest == "." || rest == " " || also(position, rest) {
            name.extend(rest[..c.len_utf8()].bytes().map(percent_encoding::percent_encode_byte));
        } else {
            name.push(c);
        }
    }
    name
}

/// Hive's escapes, and the first `forced` characters escaped too, which readers undo all the same.
fn hive(value: &str, forced: usize) -> String {
    escaped(value, |position, rest| {
        position < forced || rest.starts_with(['#', '%', '\'', '=', '[', ']', '^', '{'])
    })
}

fn plain(value: &str) -> String {
    if value.is_empty() {
        return BLANK.to_owned();
    }
    let reserved = value.starts_with('.') || value.eq_ignore_ascii_case(BLANK) || is_device(value);
    let looks_escaped = |rest: &str| matches!(rest.as_bytes(), [b'%', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit());
    let name = escaped(value, |position, rest| position == 0 && reserved || looks_escaped(rest));
    if name.len() <= 200 {
        return name;
    }
    format!(
        "{}~{:016x}",
        &name[..name.floor_char_boundary(180)],
        xxhash_rust::xxh3::xxh3_64(value.as_bytes())
    )
}

/// Whether Windows takes the name for a device, which it does whatever the extension.
pub(super) fn is_device(value: &str) -> bool {
    let stem = value.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folders(layout: FolderLayout, values: &[&str]) -> Vec<String> {
        let mut names = FolderNames::new(layout, &["p".to_owned()]);
        values
            .iter()
            .map(|&value| names.path(&[value.to_owned()], &mut |_| Ok(Vec::new())).unwrap())
            .collect()
    }

    const VALUES: [&str; 11] =
        ["N/A", "N%2FA", "..", "09:30", "CON", "", "(blank)", "north", "North", "north", "5%"];

    #[test]
    fn traditional_folders_are_legal_and_distinct() {
        assert_eq!(
            folders(FolderLayout::Traditional, &VALUES).join(" "),
            "N%2FA N%252FA %2E%2E 09%3A30 %43ON (blank) %28blank) north North (2) north 5%"
        );
    }

    #[test]
    fn hadoop_folders_decode_to_their_values() {
        assert_eq!(
            folders(FolderLayout::Hadoop, &VALUES).join(" "),
            "p=N%2FA p=N%252FA p=.%2E p=09%3A30 p=CON p=__HIVE_DEFAULT_PARTITION__ p=(blank) p=north p=%4Eorth p=north p=5%25"
        );
    }

    #[test]
    fn long_values_stay_distinct_or_are_refused() {
        let long = ["é".repeat(300) + "a", "é".repeat(300) + "b"];
        let names = folders(FolderLayout::Traditional, &[&long[0], &long[1]]);
        assert!(names[0] != names[1] && names[0].len() <= NAME_BYTES);
        assert!(
            FolderNames::new(FolderLayout::Hadoop, &["p".to_owned()])
                .path(&long[..1], &mut |_| Ok(Vec::new()))
                .is_err()
        );
    }
}
