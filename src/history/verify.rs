//! Reads a run's files back and reconciles them with its record.

use std::io::{self, BufRead, BufReader, Read};

use parquet::file::metadata::ParquetMetaDataReader;
use rayon::prelude::*;
use serde::Serialize;

use super::{History, Outcome, Record};
use crate::diagnostic::{Error, Result};
use crate::engine::{LinkTotals, PlanFile, PlanSheet};
use crate::job::{IfExists, OutputFormat, Resolved};
use crate::ooxml::{self, Package};
use crate::parallel::Cancel;
use crate::route::naming::Series;
use crate::store::{Destination, Entry};
use crate::text::{counted, grouped, listed, quoted};

/// How a run's files compare with its record.
#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    /// Whether every file is as the run wrote it.
    pub ok: bool,
    /// The run.
    pub run: Record,
    /// A later run of the job that did not succeed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub later: Option<Record>,
    /// The rows that each link read, wrote and rejected.
    pub links: Vec<LinkTotals>,
    /// Its files.
    pub files: Vec<FileCheck>,
    /// How many more files belong to shards that have no successful run on record here.
    pub unchecked: u64,
}

/// How one file compares with its record.
#[derive(Clone, Debug, Serialize)]
pub struct FileCheck {
    /// Its path, as the job spells it.
    pub path: String,
    /// What was found.
    pub state: FileState,
    /// The records that the run wrote to it.
    pub records: u64,
    /// What was found, in plain words.
    pub message: String,
}

/// What became of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    /// It has the bytes that the run wrote.
    Intact,
    /// It is not there.
    Missing,
    /// It has other bytes.
    Changed,
    /// It has the bytes that the run wrote, but not the rows that the run counted.
    Miscounted,
    /// Its store refuses to give it.
    Unreadable,
}

impl Verification {
    /// The finding, in a sentence.
    pub fn verdict(&self) -> String {
        let files = counted(self.files.len() as u64, "file");
        let verdict = match self.files.iter().filter(|file| file.state != FileState::Intact).count() {
            0 => format!(
                "{files} intact, with {}",
                counted(self.files.iter().map(|file| file.records).sum(), "record")
            ),
            bad => format!("{} of {files} not as the run wrote them", grouped(bad as u64)),
        };
        match self.unchecked {
            0 => verdict,
            more => format!("{verdict}; {} of other shards not checked", counted(more, "file")),
        }
    }
}

impl History {
    /// The last successful run of a job with these params.
    pub fn last_done(&self, job: &Resolved) -> Result<Record> {
        let runs = self.runs_of(&job.state_key())?;
        if let Some(run) = runs.iter().find(|run| matches!(run.outcome, Outcome::Done | Outcome::Damaged)) {
            return Ok(run.clone());
        }
        let mut others = self.runs(u32::MAX)?;
        others.retain(|run| run.outcome == Outcome::Done && job.file.as_os_str() == run.file.as_str());
        let others: indexmap::IndexSet<_> = others.iter().map(Record::title).collect();
        Err(Error::failed(format!("no successful run of {} is on record", job.name())).hint(
            if others.is_empty() {
                "run it first; records are kept for each user and each path of a job file".to_owned()
            } else {
                format!("give the params of one with --set; there are: {}", listed(others))
            },
        ))
    }

    /// Checks the files of a successful run. For a shard, these are the files of all its fellows on record.
    pub fn verify(&self, run: &Record, cancel: &Cancel) -> Result<Verification> {
        let details = self.details(run)?;
        let job = &details.job.resolve();
        let series = Series::new(job)?;
        let Some(plan) = details.plan else {
            return Err(Error::failed(format!(
                "run {} is marked {}, so it has no files to verify",
                run.id,
                run.outcome.name()
            )));
        };
        if series.is_stdout() {
            return Err(Error::failed(format!(
                "run {} wrote to standard output, so it has no files to verify",
                run.id
            )));
        }
        let runs = self.runs_of(&job.state_key())?;
        let run_id = |run: &Record| run.shard.as_ref().map(|shard| shard.run_id.clone());
        let mut files = plan.files;
        for fellow in runs.iter().filter(|other| run.shard.is_some() && run_id(other) == run_id(run)) {
            let theirs = self.details(fellow)?.plan.unwrap_or_default().files;
            files
                .iter_mut()
                .zip(theirs)
                .filter(|(file, _)| file.hash.is_none())
                .for_each(|(file, theirs)| *file = theirs);
        }
        let unchecked = files.extract_if(.., |file| file.hash.is_none()).count() as u64;

        let destination = Destination::new(job, series.root())?;
        let check = |file: &PlanFile| {
            cancel.check()?;
            let found = compare(file, &destination, job, series.format);
            let (state, message) = found.unwrap_or_else(|error| (FileState::Unreadable, error.to_string()));
            Ok(FileCheck { path: file.path.clone(), state, records: file.records(), message })
        };
        let files: Vec<_> = files.par_iter().map(check).collect::<Result<_>>()?;
        let later =
            runs.into_iter().next().filter(|later| later.id > run.id && later.outcome != Outcome::Done);
        let ok = files.iter().all(|file| file.state == FileState::Intact);
        Ok(Verification { ok, run: run.clone(), later, links: plan.links, files, unchecked })
    }
}

fn compare(
    file: &PlanFile,
    destination: &Destination,
    job: &Resolved,
    format: OutputFormat,
) -> Result<(FileState, String)> {
    let Some(entry) = destination.existing(&file.path)? else {
        return Ok((FileState::Missing, "it is missing".to_owned()));
    };
    let is_same = Some(entry.content()?.hash) == file.hash;
    // In a filled workbook the run's rows lie among others, and an encrypted one needs its password.
    let output = &job.output;
    let is_filled =
        output.template.is_some() || format == OutputFormat::Xlsx && output.if_exists == IfExists::Append;
    let recount = (!is_filled && output.password_env.is_none()).then(|| miscount(file, &entry, job, format));
    Ok(match (is_same, recount) {
        (true, None) => (FileState::Intact, "the same bytes".to_owned()),
        (true, Some(Ok(None))) => (FileState::Intact, "the same bytes, and the rows add up".to_owned()),
        (true, Some(Ok(Some(difference)))) => (FileState::Miscounted, difference),
        (true, Some(Err(error))) => return Err(error),
        (false, None) => (FileState::Changed, "it has changed".to_owned()),
        (false, Some(Ok(None))) => {
            (FileState::Changed, "it has changed, though the rows still add up".to_owned())
        }
        (false, Some(Ok(Some(difference)))) => (FileState::Changed, format!("it has changed: {difference}")),
        (false, Some(Err(error))) => (FileState::Changed, format!("it has changed: {error}")),
    })
}

/// The first sheet whose rows are not those on record.
fn miscount(file: &PlanFile, entry: &Entry, job: &Resolved, format: OutputFormat) -> Result<Option<String>> {
    let unreadable = |error: &dyn std::error::Error| Error::failed(format!("it cannot be read: {error}"));
    let header = u64::from(job.output.has_header());
    let records = |sheet: &PlanSheet| match format {
        OutputFormat::Xlsx => {
            Ok(sheet_rows(&Package::open(entry.file()?)?, &sheet.name)?.saturating_sub(header))
        }
        OutputFormat::Csv | OutputFormat::Tsv => {
            let delimiter = if format == OutputFormat::Tsv { b'\t' } else { b',' };
            let mut text = csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(header > 0)
                .from_reader(entry.open()?);
            text.byte_records()
                .try_fold(0, |count, record| record.map(|_| count + 1))
                .map_err(|error| unreadable(&error))
        }
        OutputFormat::Jsonl => {
            let mut lines = BufReader::new(entry.open()?).split(b'\n');
            lines.try_fold(0, |count, line| line.map(|_| count + 1)).map_err(|error| unreadable(&error))
        }
        OutputFormat::Parquet => {
            let metadata = ParquetMetaDataReader::new()
                .parse_and_finish(&entry.file()?)
                .map_err(|error| unreadable(&error))?;
            Ok(metadata.file_metadata().num_rows().unsigned_abs())
        }
    };
    // Appending to text does not count the records that were there.
    let is_known = job.output.if_exists != IfExists::Append;
    for sheet in &file.sheets {
        let (found, expected) = (records(sheet)?, sheet.existing + sheet.records);
        if found < expected || is_known && found > expected {
            let holder = if format == OutputFormat::Xlsx {
                format!("sheet {}", quoted(&sheet.name))
            } else {
                "it".to_owned()
            };
            return Ok(Some(format!("{holder} has {}, not {}", counted(found, "record"), grouped(expected))));
        }
    }
    Ok(None)
}

/// The number of rows that a sheet stores.
fn sheet_rows(package: &Package, name: &str) -> Result<u64> {
    let workbook = package.main_part()?;
    let mut sheets = package.xml(&workbook)?;
    let id = loop {
        let sheet = sheets
            .find(&["sheet"])?
            .ok_or_else(|| Error::failed(format!("sheet {} is missing", quoted(name))))?;
        if sheet.attribute("name").is_some_and(|found| found == name || ooxml::unescape_excel(&found) == name)
        {
            break sheet.attribute("id").unwrap_or_default().into_owned();
        }
    };
    let part =
        package.relationships(&workbook)?.into_iter().find(|link| link.id == id).and_then(|link| link.part);
    let part = part.ok_or_else(|| ooxml::damaged("a sheet has no part"))?;
    count_rows(package.read_text(&part)?).map_err(|error| ooxml::unreadable(&part, &error))
}

/// In XML a `<` always starts a tag, so rows can be counted without parsing their cells.
fn count_rows(mut xml: impl Read) -> io::Result<u64> {
    const TAG: &[u8] = b"<row";
    let (mut rows, mut window) = (0, Vec::new());
    while xml.by_ref().take(1 << 18).read_to_end(&mut window)? > 0 {
        let is_row = |at: &usize| window.get(at + TAG.len()).is_some_and(|next| !next.is_ascii_alphabetic());
        rows += memchr::memmem::find_iter(&window, TAG).filter(is_row).count() as u64;
        window.drain(..window.len().saturating_sub(TAG.len()));
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_counted_once_wherever_a_read_ends() {
        for padding in (1 << 18) - 12..(1 << 18) + 2 {
            let xml = " ".repeat(padding) + "<row r='1'/><row></row><rowBreaks/>";
            assert_eq!(count_rows(xml.as_bytes()).unwrap(), 2);
        }
    }
}
