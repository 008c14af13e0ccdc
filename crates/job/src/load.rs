//! From a job file and `--set` values to a checked job.

use std::io::Read;
use std::path::Path;

use super::invalid::{Invalid, span_of};
use super::set::blamed;
use super::{Document, Job, at, path_of};
use crate::diagnostic::{Error, Result};

/// The size of the largest job file.
const MAX_BYTES: u64 = 4 << 20;

/// Reads a job file, applies `--set` values and checks the result.
pub fn load(path: &Path, sets: &[String]) -> Result<Job, Invalid> {
    parse(&read_text(path)?, path, sets)
}

/// Like [`load`], for the text of the job at `file`.
pub fn parse(text: &str, file: &Path, sets: &[String]) -> Result<Job, Invalid> {
    let mut document = Document::parse(text, file)?;
    let changed =
        document.apply(sets, file).map_err(|error| Invalid::spanning([(error, None)], text, file))?;
    let (job, problems) = document.job(file);
    if problems.is_empty() {
        return Ok(job);
    }
    let locate = |error: Error| {
        let Some(path) = path_of(&error) else { return (error, None) };
        let is_within =
            |key: &str| path.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        match changed.iter().rfind(|(_, key)| is_within(key)) {
            Some((set, _)) => (at(blamed(set, &error), &path), None),
            None => (error, span_of(text, &path)),
        }
    };
    Err(Invalid::spanning(problems.into_iter().map(locate), text, file))
}

/// The text of a job file.
pub fn read_text(path: &Path) -> Result<String, Invalid> {
    let refuse = |error: Error| Invalid::spanning([(error, None)], "", path);
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| refuse(Error::invalid(&Error::io("read", path.display(), &error).message)))?;
    let not_a_job =
        |why: &str, hint: &str| refuse(Error::invalid(format!("{} {why}", path.display())).hint(hint));
    let for_data = "a job is a .toml file; for a data file, use `sheetwave convert IN OUT`";
    if bytes.len() as u64 > MAX_BYTES {
        return Err(not_a_job("is over the limit of 4 MiB for a job file", for_data));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ if path.extension().is_some_and(|extension| extension == "toml") => {
            Err(not_a_job("is not UTF-8 text", "save it as UTF-8"))
        }
        _ => Err(not_a_job("is not a job file", for_data)),
    }
}
