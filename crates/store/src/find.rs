//! Finding the files that paths and wildcards name.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::path::{Path, is_separator};

use super::STAGING_PREFIX;
use super::backend::{Sort, Stat};
use super::entry::Entry;
use super::location::{Location, split_name};
use super::own::{Globs, OwnOutputs};
use super::wildcard::{Wildcard, composed};
use crate::diagnostic::{Error, Result};
use crate::job::{Resolved, Security};
use crate::text::did_you_mean;

const WILD: [char; 4] = ['*', '?', '[', '{'];

/// The files that a link reads.
#[derive(Clone, Debug, Default)]
pub struct Found {
    /// The files, in order.
    pub entries: Vec<Entry>,
    /// The matches that were taken for the job's own outputs by their names alone.
    pub presumed_own: Vec<String>,
    /// Whether they are those of an inbox.
    pub is_inbox: bool,
    /// If the files have been tried and none gives a table, why each is rejected; `None` for an empty one.
    pub rejections: Option<Vec<Option<Error>>>,
}

/// The files that `patterns` name, pattern by pattern and in natural order within each.
///
/// Wildcards pass over hidden files, Office's lock files, files that an earlier pattern named, and
/// a job's `own` outputs. A pattern that names nothing is an error.
pub fn find(
    patterns: &[String],
    base: &Path,
    security: &Security,
    own: Option<&OwnOutputs>,
) -> Result<Found> {
    let (mut entries, mut presumed_own) = (Vec::<Entry>::new(), Vec::new());
    for pattern in patterns {
        let whole = Location::new(pattern, base, security)?;
        // Brackets and braces are common in real names, so a file of just that name comes first.
        let literal = if pattern.contains(['*', '?']) { None } else { whole.stat()? };
        match literal {
            Some(stat) if stat.sort == Sort::Folder => return Err(not_a_file(pattern)),
            Some(stat) => entries.push(Entry::new(whole, stat)),
            None if split_fixed(pattern).1.is_empty() => {
                let other_form = matching(pattern, base, security)?.into_iter().next();
                entries.push(other_form.ok_or_else(|| missing(&whole))?);
            }
            None => {
                let mut matches = matching(pattern, base, security)?;
                presumed_own.extend(take_own(&mut matches, pattern, own)?);
                let mut seen: HashSet<String> = entries.iter().map(|entry| entry.path.clone()).collect();
                entries.extend(matches.into_iter().filter(|entry| seen.insert(entry.path.clone())));
            }
        }
    }
    Ok(Found { entries, presumed_own, ..Found::default() })
}

/// The files in an inbox, as [`find`] gives them. There may be none, and none is in an archive of the job.
pub fn find_in_inbox(patterns: &[String], security: &Security, own: &OwnOutputs) -> Result<Found> {
    let (base, archives) = (own.job.folder(), archives(own.job, security)?);
    let mut found = Found { is_inbox: true, ..Found::default() };
    let mut seen = HashSet::new();
    for pattern in patterns {
        let (fixed, wild) = split_fixed(pattern);
        let whole = Location::new(pattern, base, security)?;
        let folder = if wild.is_empty() { whole.parent() } else { Location::new(fixed, base, security)? };
        if archives.match_address(&folder.join("file").address()) {
            let error = Error::invalid(format!("{pattern} is in the archive, which wildcards pass over"));
            return Err(error
                .hint("give the archive a folder of its own, such as one inside the inbox")
                .key("archive"));
        }
        let literal = if pattern.contains(['*', '?']) { None } else { whole.stat()? };
        let mut matches = match literal {
            Some(stat) if stat.sort == Sort::Folder => return Err(not_a_file(pattern)),
            Some(stat) => vec![Entry::new(whole, stat)],
            None => matching(pattern, base, security)?,
        };
        // A share that is not mounted must not pass for an empty inbox.
        if matches.is_empty() && folder.attempt("read", |store, path| store.lacks_folder(path))? {
            let error = Error::failed(format!("the inbox {folder} does not exist"));
            return Err(error.hint("check the path; in a job file it is relative to the job's folder"));
        }
        matches.retain(|file| !file.is_stream() && !archives.match_address(&file.path));
        found.presumed_own.extend(own.take_from(&mut matches)?);
        found.entries.extend(matches.into_iter().filter(|file| seen.insert(file.path.clone())));
    }
    Ok(found)
}

/// Matches all that is in the job's archives, under any params.
fn archives(job: &Resolved, security: &Security) -> Result<Globs> {
    let mut globs = Vec::new();
    for inbox in job.links.iter().filter_map(|link| link.inbox.as_ref()) {
        let (Some(folder), Some(typed)) = (&inbox.archive, &inbox.typed_archive) else { continue };
        globs.push(format!("{}/**", globset::escape(folder.trim_end_matches(is_separator))));
        // One that starts with a param could be anywhere, so only its present value counts.
        if typed != folder && !typed.starts_with('{') {
            let fixed = typed.trim_end_matches(is_separator).split('{');
            let fixed =
                fixed.map(|piece| globset::escape(piece.split_once('}').map_or(piece, |(_, rest)| rest)));
            globs.push(format!("{}/**", fixed.collect::<Vec<_>>().join("*")));
        }
    }
    Globs::new(&globs, job, security)
}

/// The files that match a pattern, in natural order.
fn matching(pattern: &str, base: &Path, security: &Security) -> Result<Vec<Entry>> {
    let mut matches = Vec::new();
    let mut search = |folder: &str| {
        if matches.is_empty() {
            let rest = pattern[folder.len()..].split(is_separator);
            let parts: Vec<&str> = rest.filter(|part| !part.is_empty()).collect();
            walk(&Location::new(folder, base, security)?, &parts, &mut Vec::new(), &mut matches)?;
        }
        Ok(())
    };
    let fixed = split_fixed(pattern).0;
    search(fixed)?;
    // A name with accents may be stored in another form than it was typed in.
    if let Some(accent) = fixed.find(|c: char| !c.is_ascii()) {
        search(&fixed[..fixed[..accent].rfind(is_separator).map_or(0, |at| at + 1)])?;
    }
    matches.sort_by(|a, b| natural(&a.label, &b.label));
    Ok(matches)
}

/// The order that people expect: 2 before 10, whatever the case.
pub(super) fn natural(a: &str, b: &str) -> Ordering {
    natord::compare_ignore_case(&composed(a), &composed(b)).then_with(|| a.cmp(b))
}

/// The folders of a pattern before its first wildcard, and the rest, which is empty without one.
pub(super) fn split_fixed(pattern: &str) -> (&str, &str) {
    // A Windows path may start with \\?\, which is no wildcard.
    let start = if pattern.starts_with(r"\\?\") { 4 } else { 0 };
    match pattern[start..].find(WILD) {
        Some(wild) => pattern.split_at(pattern[..start + wild].rfind(is_separator).map_or(0, |at| at + 1)),
        None => (pattern, ""),
    }
}

/// Whether a wildcard passes over `name`. One that starts as such names do asks for them.
fn is_hidden(name: &str, part: &str) -> bool {
    let unasked = |start: &&str| name.starts_with(start) && !part.starts_with(start);
    [".", "._", "~$", "_SUCCESS", STAGING_PREFIX].iter().any(unasked)
}

/// `above` holds the folders that `**` has entered on the way here, so that links cannot loop.
fn walk(folder: &Location, parts: &[&str], above: &mut Vec<String>, found: &mut Vec<Entry>) -> Result<()> {
    let Some((&part, below)) = parts.split_first() else { return Ok(()) };
    if part == "**" {
        walk(folder, if below.is_empty() { &["*"] } else { below }, above, found)?;
        for (name, stat) in folder.list(|name| !is_hidden(name, part))? {
            if stat.sort == Sort::Folder && !above.contains(&stat.identity) {
                above.push(stat.identity);
                walk(&folder.join(&name), parts, above, found)?;
                above.pop();
            }
        }
        return Ok(());
    }
    if part.is_ascii() && !part.contains(WILD) && !below.is_empty() {
        return walk(&folder.join(part), below, above, found);
    }
    for (name, stat) in children(folder, part)? {
        match (stat.sort == Sort::Folder, below.is_empty()) {
            (true, false) => walk(&folder.join(&name), below, above, found)?,
            (false, true) if name.contains('\u{FFFD}') && folder.join(&name).stat()?.is_none() => {
                let message = format!("the name of {} is not valid Unicode", folder.join(&name));
                return Err(Error::failed(message).hint("rename the file"));
            }
            (false, true) => found.push(Entry::new(folder.join(&name), stat)),
            _ => {}
        }
    }
    Ok(())
}

fn children(folder: &Location, part: &str) -> Result<Vec<(String, Stat)>> {
    if !part.contains(['*', '?']) {
        let wanted = composed(part);
        let mut literal = folder.list(|name| composed(name) == wanted)?;
        if literal.iter().any(|(name, _)| name == part) {
            literal.retain(|(name, _)| name == part);
        }
        if !literal.is_empty() || !part.contains(WILD) {
            return Ok(literal);
        }
    }
    let wildcard = Wildcard::new(part)?;
    folder.list(|name| wildcard.matches(name) && !is_hidden(name, part))
}

/// Takes the job's own outputs out of `matches`, and fails if nothing is left.
fn take_own(matches: &mut Vec<Entry>, pattern: &str, own: Option<&OwnOutputs>) -> Result<Vec<String>> {
    let none = Error::failed(format!("no file matches {pattern}"));
    if matches.is_empty() {
        return Err(none.hint("check the path; in a job file it is relative to the job's folder"));
    }
    let presumed = own.map_or(Ok(Vec::new()), |own| own.take_from(matches))?;
    if matches.is_empty() {
        return Err(none.hint(
            "the only files there have the names of this job's own outputs, which wildcards pass over; \
             write the output to another folder",
        ));
    }
    Ok(presumed)
}

fn not_a_file(pattern: &str) -> Error {
    let folder = pattern.trim_end_matches(is_separator);
    Error::failed(format!("{pattern} is a folder")).hint(format!("name its files, as in {folder}/*.csv"))
}

fn missing(file: &Location) -> Error {
    let error = Error::failed(format!("cannot read {file}: no such file"));
    let name = split_name(&file.label).1;
    let is_close =
        |other: &str| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase()) <= 2;
    let close: Vec<String> =
        file.parent().list(is_close).into_iter().flatten().map(|(name, _)| name).collect();
    if close.is_empty() {
        error.hint("check the path; in a job file it is relative to the job's folder")
    } else {
        error.hint(did_you_mean(name, &close))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn folder_with(files: &[&str]) -> tempfile::TempDir {
        let folder = tempfile::Builder::new().prefix("q[1] ").tempdir().unwrap();
        for file in files {
            fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
            fs::write(folder.path().join(file), "a").unwrap();
        }
        folder
    }

    fn entries(base: &Path, patterns: &[&str]) -> Result<Vec<Entry>> {
        let patterns: Vec<String> = patterns.iter().map(|text| text.to_string()).collect();
        Ok(find(&patterns, base, &Security::default(), None)?.entries)
    }

    fn labels(files: &[&str], patterns: &[&str]) -> Result<Vec<String>> {
        Ok(entries(folder_with(files).path(), patterns)?.into_iter().map(|entry| entry.label).collect())
    }

    #[test]
    fn wildcards_match_in_natural_order_and_pass_over_litter() {
        let files = ["d/a10.csv", "d/a2.csv", "d/B1.csv", "d/~$a2.csv", "d/._a2.csv", "d/sub.csv/x"];
        assert_eq!(labels(&files, &["d/*.csv"]).unwrap(), ["d/a2.csv", "d/a10.csv", "d/B1.csv"]);
    }

    #[test]
    fn two_stars_go_through_folders_but_not_staging() {
        let files = ["a.csv", "x/y/b.csv", ".sheetwave-1/run/c.csv"];
        assert_eq!(labels(&files, &["**/*.csv"]).unwrap(), ["a.csv", "x/y/b.csv"]);
    }

    #[test]
    fn a_file_that_two_patterns_match_is_read_once() {
        assert_eq!(labels(&["a.csv", "b.csv"], &["b.csv", "*.csv"]).unwrap(), ["b.csv", "a.csv"]);
    }

    #[test]
    fn brackets_in_real_names_are_not_wildcards() {
        let files = ["r [1].csv", "r 1.csv", "[old]/a.csv"];
        assert_eq!(labels(&files, &["r [1].csv", "[old]/*.csv"]).unwrap(), ["r [1].csv", "[old]/a.csv"]);
        assert_eq!(labels(&files, &["r [0-9].csv"]).unwrap(), ["r 1.csv"]);
    }

    #[test]
    fn accents_match_by_character_and_in_either_form() {
        let files = ["Ko\u{308}ln/Mu\u{308}nchen 1.csv", "Ko\u{308}ln/München 2.csv"];
        for pattern in ["*/M?nchen*.csv", "Köln/München*", "**/Köln/Mu\u{308}nchen*"] {
            assert_eq!(labels(&files, &[pattern]).unwrap().len(), 2, "{pattern}");
        }
        assert_eq!(labels(&files, &["Köln/München 1.csv"]).unwrap().len(), 1);
    }

    #[test]
    fn what_names_no_file_says_why() {
        let problem = |pattern| labels(&["d/orders.csv"], &[pattern]).unwrap_err();
        assert_eq!(problem("d/*.tsv").message, "no file matches d/*.tsv");
        assert_eq!(problem("d").message, "d is a folder");
        assert!(problem("d/order.csv").hint.as_ref().unwrap().starts_with("did you mean orders.csv?"));
    }

    #[cfg(unix)]
    #[test]
    fn file_urls_are_decoded_and_links_do_not_loop() {
        let folder = folder_with(&["my data/a.csv"]);
        std::os::unix::fs::symlink(folder.path(), folder.path().join("my data/up")).unwrap();
        let url = format!("file://{}/my%20data/a.csv", folder.path().display());
        assert_eq!(entries(Path::new("/"), &[&url]).unwrap()[0].name, "a.csv");
        assert_eq!(entries(folder.path(), &["**/*.csv"]).unwrap().len(), 1);
    }

    #[test]
    fn a_change_in_place_with_the_same_size_and_time_changes_the_fingerprint() {
        let folder = folder_with(&["a.csv"]);
        let path = folder.path().join("a.csv");
        let fingerprint = || entries(folder.path(), &["a.csv"]).unwrap()[0].fingerprint();
        let (before, modified) = (fingerprint(), fs::metadata(&path).unwrap().modified().unwrap());
        assert_eq!(fingerprint(), before);
        // File times move in ticks of a few milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::write(&path, "b").unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        assert_ne!(fingerprint(), before);
    }
}
