//! Which of a wildcard's matches are the job's own outputs, and so no source.

use std::collections::HashSet;
use std::path::is_separator;

use super::entry::Entry;
use super::find::split_fixed;
use super::location::Location;
use super::publish::ever_written;
use super::wildcard::Wildcard;
use crate::diagnostic::Result;
use crate::job::{Resolved, Security};

/// The names that a job's outputs can have, as globs.
pub struct OwnOutputs<'a> {
    /// The job.
    pub job: &'a Resolved,
    /// Every name, under any params.
    pub possible: Vec<String>,
    /// The names that a series starts with, under params like the present ones.
    pub starts: Vec<String>,
}

/// Globs, each as the address of its fixed folder and a matcher for the rest.
pub(super) struct Globs(Vec<(String, Option<Wildcard>)>);

impl Globs {
    pub fn new(globs: &[String], job: &Resolved, security: &Security) -> Result<Globs> {
        let compile = |glob: &String| {
            let (folder, rest) = split_fixed(glob);
            let folder = Location::new(folder, job.folder(), security).ok()?.address();
            let below = (!rest.is_empty()).then(|| Wildcard::new(rest)).transpose();
            Some(below.map(|below| (folder.trim_end_matches(is_separator).to_owned(), below)))
        };
        globs.iter().filter_map(compile).collect::<Result<_>>().map(Globs)
    }

    pub fn match_address(&self, address: &str) -> bool {
        self.0.iter().any(|(folder, below)| match (address.strip_prefix(folder), below) {
            (Some(way), Some(below)) => way.strip_prefix(is_separator).is_some_and(|way| below.matches(way)),
            (way, _) => way == Some(""),
        })
    }
}

impl OwnOutputs<'_> {
    /// Takes the job's outputs out of `matches`, which are in natural order, and gives those that
    /// only their names say are such.
    ///
    /// A possible name alone proves nothing: `sales-2024.csv` could be the 2,024th of `sales.csv`.
    pub(super) fn take_from(&self, matches: &mut Vec<Entry>) -> Result<Vec<String>> {
        let possible = Globs::new(&self.possible, self.job, &self.job.output.security)?;
        if !matches.iter().any(|entry| possible.match_address(&entry.path)) {
            return Ok(Vec::new());
        }
        let (starts, written) =
            (Globs::new(&self.starts, self.job, &self.job.output.security)?, ever_written(self.job));
        let (mut own, mut presumed) = (HashSet::new(), Vec::new());
        for entry in matches.iter().filter(|entry| possible.match_address(&entry.path)) {
            let is_in_series = |before: &Location| {
                let address = before.address();
                own.contains(&address)
                    || starts.match_address(&address) && before.stat().is_ok_and(|stat| stat.is_some())
            };
            if !written.contains(&entry.path) {
                if !starts.match_address(&entry.path) && !before(&entry.location).iter().any(is_in_series) {
                    continue;
                }
                presumed.push(entry.label.clone());
            }
            own.insert(entry.path.clone());
        }
        matches.retain(|entry| !own.contains(&entry.path));
        Ok(presumed)
    }
}

/// The files that could come just before `file` in a series, by each number in its path.
fn before(file: &Location) -> Vec<Location> {
    let numbers = file.path.split(|c: char| !c.is_ascii_digit()).filter(|digits| digits.len() >= 3);
    let paths = numbers.flat_map(|digits| {
        let width = if digits.starts_with('0') { digits.len() } else { 3 };
        let less = digits.parse::<u64>().ok().and_then(|number| number.checked_sub(1));
        let numbered = less.map(|less| file.path.replace(digits, &format!("{less:0width$}")));
        let bare = file.path.rsplit_once("-002.").filter(|_| digits == "002");
        numbered.into_iter().chain(bare.map(|(stem, extension)| format!("{stem}.{extension}")))
    });
    paths.map(|path| Location { path, ..file.clone() }).collect()
}
