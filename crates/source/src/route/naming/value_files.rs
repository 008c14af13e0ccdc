//! Files that are named after partition values, as in `out/{region}.xlsx`.
//!
//! Such names are readable, so several values can come to one. A workbook therefore records its values,
//! unless its name says them exactly, and a later value that meets it takes `Name (2)`. Other formats
//! have nowhere to record them: there, a name that is not exactly its value ends in a hash of the value.

use std::collections::{HashMap, HashSet};

use super::{Renaming, Series, folded, folders};
use crate::diagnostic::{Error, Result};
use crate::job::{OutputFormat, Resolved, Split, digest};
use crate::route::placement::Sites;
use crate::text::quoted;

/// The custom document property in which a workbook records its values.
pub const VALUES_PROPERTY: &str = "sheetwave.values";
/// The bytes that all values together have in a name.
const NAME_BYTES: usize = 160;
/// How many free names past the first are looked at, in case earlier files have been removed.
const GAP: u32 = 8;

/// Hands out the series of files that each combination of values has.
pub struct ValueFiles {
    series: Series,
    /// Whether files can record their values.
    has_records: bool,
    /// Whether the job sets a size for its files, so that `Name-002` is likely to be needed for the second of `Name`.
    may_roll_over: bool,
    /// The folded paths that this run has given out.
    taken: HashSet<String>,
    /// For each folder that has been listed, its names by their folded forms.
    listings: HashMap<String, HashMap<String, Vec<String>>>,
    /// The values whose names differ from them.
    pub renamed: Vec<Renaming>,
}

/// The files of one combination of values.
#[derive(Clone)]
pub struct Claim {
    /// Their paths.
    pub series: Series,
    /// The values, as a workbook records them.
    record: String,
    /// Whether each name is its value.
    is_exact: bool,
    /// Whether no other values could have been given these names.
    is_evident: bool,
}

impl Claim {
    /// What the file with this number must record.
    pub fn record(&self, number: u64) -> Option<String> {
        (number > 1 || !self.is_exact || self.series.named().len() > 1).then(|| self.record.clone())
    }
}

impl ValueFiles {
    /// `None` if no value goes into the job's `series`.
    pub fn new(job: &Resolved, series: &Series) -> Option<ValueFiles> {
        let is_sized = job.output.max_records.is_some() || job.output.split == Split::EveryWave;
        (!series.named().is_empty()).then(|| ValueFiles {
            series: series.clone(),
            has_records: job.format == OutputFormat::Xlsx,
            may_roll_over: is_sized,
            taken: HashSet::from([folded(&series.rejects())]),
            listings: HashMap::new(),
            renamed: Vec::new(),
        })
    }

    /// The series that these partition values have if no others are in their way.
    pub fn first_choice(&self, values: &[String]) -> Series {
        self.series.with_names(&self.readable_names(&self.named_values(values)))
    }

    /// The files for these partition values, whose other columns make the folders `folder`.
    pub fn claim(&mut self, values: &[String], folder: &str, sites: &mut dyn Sites) -> Result<Claim> {
        let values = self.named_values(values);
        let mut free: Option<(u32, Claim, Vec<String>)> = None;
        for copy in 1.. {
            let Some((claim, names)) = self.candidate(&values, copy) else { continue };
            let path = claim.series.path(folder, 1);
            if !self.taken.contains(&folded(&path)) {
                match self.find(&path, sites)? {
                    None if free.is_none() => free = Some((copy, claim, names)),
                    Some(found)
                        if !sites.is_input(&found)? && self.owns(&claim, 1, &path, &found, sites)? =>
                    {
                        free = Some((copy, claim, names));
                        break;
                    }
                    _ => {}
                }
            }
            if free.as_ref().is_some_and(|(first, ..)| copy >= first + GAP) {
                break;
            }
        }
        let (_, claim, names) = free.expect("the loop ends only when a name is found");
        self.taken.insert(folded(&claim.series.path(folder, 1)));
        for (value, name) in
            values.iter().zip(&names).filter(|(value, name)| !value.is_empty() && value != name)
        {
            self.renamed.push(Renaming::new("file", value, name));
        }
        Ok(claim)
    }

    /// Takes the path of a file after the first, unless it is another value's.
    pub fn claim_next(
        &mut self,
        claim: &Claim,
        folder: &str,
        number: u64,
        sites: &mut dyn Sites,
    ) -> Result<()> {
        let path = claim.series.path(folder, number);
        let is_anothers = self.find(&path, sites)?.is_some() && !self.has(claim, folder, number, sites)?;
        if !is_anothers && self.taken.insert(folded(&path)) {
            return Ok(());
        }
        let first = claim.series.path(folder, 1);
        let message =
            format!("the rows of {first} go on in {}, which is not that value's file", quoted(&path));
        Err(Error::failed(message).hint("put {n} in output.path, or move that file").key("output.path"))
    }

    /// Whether the file with this number, after the first, is there and has the rows of `claim`.
    pub fn has(&mut self, claim: &Claim, folder: &str, number: u64, sites: &mut dyn Sites) -> Result<bool> {
        let path = claim.series.path(folder, number);
        match self.find(&path, sites)? {
            Some(found) => self.owns(claim, number, &path, &found, sites),
            None => Ok(false),
        }
    }

    /// Whether the file `found`, which is `path` in some letter case, has the rows of `claim`.
    fn owns(
        &self,
        claim: &Claim,
        number: u64,
        path: &str,
        found: &str,
        sites: &mut dyn Sites,
    ) -> Result<bool> {
        let is_same = path == found;
        if !self.has_records {
            return Ok(is_same && (number == 1 || self.may_roll_over || self.series.has_numbered_names()));
        }
        if number == 1 && claim.is_evident {
            return Ok(is_same);
        }
        Ok(match sites.recorded_values(found)? {
            Some(record) => record == claim.record,
            None => is_same && number == 1 && claim.is_exact,
        })
    }

    /// A run with no records has no values, and writes one file of headers.
    fn named_values(&self, values: &[String]) -> Vec<String> {
        let value = |column: &usize| values.get(*column).map_or("(no rows)".to_owned(), String::clone);
        self.series.named().iter().map(|(column, _)| value(column)).collect()
    }

    fn readable_names(&self, values: &[String]) -> Vec<String> {
        values.iter().map(|value| readable(value, NAME_BYTES / values.len())).collect()
    }

    /// The names that values try in turn, from `copy` 1; `None` if that one must be passed over.
    fn candidate(&self, values: &[String], copy: u32) -> Option<(Claim, Vec<String>)> {
        let mut names = self.readable_names(values);
        let is_itself =
            |(value, name): (&String, &String)| value.is_empty() || value == name && name != folders::BLANK;
        let is_exact = copy == 1 && values.iter().zip(&names).all(is_itself);
        let last = names.last_mut()?;
        match copy {
            1 if !is_exact && !self.has_records => return None,
            1 => {}
            _ if self.has_records => *last += &format!(" ({copy})"),
            _ => *last += &format!("~{}", &digest(&(values, copy))[..8]),
        }
        let series = self.series.with_names(&names);
        let is_like_a_later_file = series.is_like_a_later_file() && !self.series.is_like_a_later_file();
        if is_like_a_later_file && self.may_roll_over {
            return None;
        }
        let could_be_made = |name: &String| name.contains(['_', ')']) || name.len() + 4 > NAME_BYTES;
        let is_evident =
            is_exact && !is_like_a_later_file && matches!(&names[..], [name] if !could_be_made(name));
        Some((Claim { series, record: record(values), is_exact, is_evident }, names))
    }

    /// The file that is at `path`, or at a path that Windows or macOS would take for it.
    fn find(&mut self, path: &str, sites: &mut dyn Sites) -> Result<Option<String>> {
        let mut found = self.series.in_root("");
        for name in path.strip_prefix(&found).unwrap_or(path).split('/').filter(|name| !name.is_empty()) {
            if !self.listings.contains_key(&found) {
                let mut listing: HashMap<String, Vec<String>> = HashMap::new();
                for name in sites.names_in(&found)? {
                    listing.entry(folded(&name)).or_default().push(name);
                }
                self.listings.insert(found.clone(), listing);
            }
            let Some(alike) = self.listings[&found].get(&folded(name)) else { return Ok(None) };
            found +=
                if alike.iter().any(|other| folders::is_same_name(other, name)) { name } else { &alike[0] };
            found.push('/');
        }
        found.pop();
        Ok(Some(found))
    }
}

/// Values as a document property, which holds 255 characters and reads `_x` as an escape.
fn record(values: &[String]) -> String {
    let json = serde_json::Value::from(values).to_string();
    let survives =
        json.len() <= 200 && !json.contains("_x") && !json.contains(['\u{7F}', '\u{FFFE}', '\u{FFFF}']);
    if survives { json } else { digest(&values) }
}

/// `value` with `_` for what Linux, Windows, macOS or HDFS would refuse or hide.
fn readable(value: &str, bytes: usize) -> String {
    if value.is_empty() {
        return folders::BLANK.to_owned();
    }
    let value = &value[..value.floor_char_boundary(bytes)];
    let mut name = String::new();
    for (at, character) in value.char_indices() {
        let rest = &value[at..];
        let is_misread = rest == "." || rest == " " || rest.starts_with("{n}") || at == 0 && character == '.';
        name.push(if is_misread || folders::is_illegal(character) { '_' } else { character });
    }
    if folders::is_device(&name) {
        name.insert(name.find('.').unwrap_or(name.len()), '_');
    }
    name
}
