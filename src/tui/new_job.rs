//! Sensible first jobs.

use std::path::{Path, PathBuf};

use super::disk::{numbered, unused};
use super::draft::Draft;
use super::source_kind::SourceKind;
use crate::diagnostic::{Error, Result};
use crate::job::{Document, Output};
use crate::job::{Job, Link, Many};

/// A job that has an output and no links yet.
pub fn blank(file: &Path) -> String {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let output = Output { path: format!("out/{name}.xlsx"), ..Output::default() };
    Document::from_job(&Job { output, ..Job::default() }).to_string()
}

/// A job that writes each data file to a sheet of one workbook, or a lone workbook to CSV.
pub fn from_data(folder: &Path, paths: &[PathBuf]) -> Result<Draft> {
    let mut job = Job::default();
    for path in paths {
        let source = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
        super::secrets::refuse_secret(&source)?;
        if !source.contains("://") && !source.contains(['*', '?', '[', '{']) && source != "-" {
            let facts = folder.join(path).metadata().map_err(|error| {
                Error::invalid(Error::io("open", path.display(), &error))
                    .hint("name a job file or some data files")
            })?;
            if facts.is_dir() {
                return Err(Error::invalid(format!("{source} is a folder")).hint("name the files in it"));
            }
        }
        let source = crate::source::as_source(source.into());
        let (name, sheet) = names_for(&job, &source);
        job.links.push(Link { name, source: Many::One(source), sheet: Some(sheet), ..Link::default() });
    }
    let lone_workbook = job.links.len() == 1 && SourceKind::of(&job, 0) == SourceKind::Workbook;
    let (stem, extension) = (job_name(&job, folder), if lone_workbook { "csv" } else { "xlsx" });
    let output = unused(&folder.join("out"), &stem, extension);
    job.output.path = format!("out/{}", output.file_name().unwrap_or_default().to_string_lossy());
    if lone_workbook {
        job.links[0].sheet = None;
    }
    Ok(Draft::fresh(unused(folder, &stem, "toml"), Document::from_job(&job).to_string(), false))
}

/// A new job is named after its first file. A bare wildcard has no name of its own, and its folder's is often as
/// plain as `in`, so the job's folder goes first.
fn job_name(job: &Job, folder: &Path) -> String {
    let source = job.links[0].source.first().map_or("", String::as_str);
    let (parent, file) = source.rsplit_once(std::path::is_separator).unwrap_or(("", source));
    let home = folder.file_name().unwrap_or_default().to_string_lossy();
    if !file.starts_with(['*', '?', '[', '{']) || home.is_empty() {
        job.link_name(0)
    } else if parent.is_empty() {
        home.into_owned()
    } else {
        format!("{home}-{}", job.link_name(0))
    }
}

/// For a link that is to be added: a name, if its source's is taken, and a sheet named after it.
pub fn names_for(job: &Job, source: &str) -> (Option<String>, String) {
    let mut trial = job.clone();
    trial.links.push(Link { source: Many::One(source.to_owned()), ..Link::default() });
    let own = trial.link_name(job.links.len());
    let taken = |name: &str| {
        let names =
            (0..job.links.len()).flat_map(|index| [Some(job.link_name(index)), job.link_sheet(index)]);
        names.flatten().any(|known| known.eq_ignore_ascii_case(name))
    };
    let name = numbered(&own).find(|name| !taken(name)).unwrap_or_default();
    (Some(name.clone()).filter(|name| *name != own), name)
}
