//! The sample jobs, built into the binary so that an installed one can unpack them.

use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};

use super::disk::write_whole;
use crate::diagnostic::Result;

/// The folder that samples are unpacked into.
pub const FOLDER: &str = "sample-jobs";

static DATA: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-jobs/data");

/// Embedding the whole folder would take in what the samples have written too.
macro_rules! jobs {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("../../sample-jobs/", $name, ".toml")))),*] };
}

/// Each job's name and text, in the order that the start screen shows them.
const JOBS: &[(&str, &str)] = jobs![
    "month-end",
    "first-workbook",
    "regional-pack",
    "store-summary",
    "month-end-pack",
    "report-template",
    "customer-statements",
    "branch-returns",
    "gather-budgets",
    "reconciliation",
    "sales-by-product",
    "parcel-changes",
    "forecast-send",
    "forecast-gather",
    "salary-range",
    "sheet-per-value",
    "partitions",
    "single-wave",
    "waves-by-count",
    "waves-by-duplicate-key",
    "waves-by-key-change",
    "array-field",
    "untidy-export",
    "sqlite-query",
    "burst-lookup",
    "reuse",
    "monthly-regions",
    "supplier-prices",
    "partner-drop",
];

/// Each sample's name, and the comment on its first line.
pub fn list() -> impl Iterator<Item = (&'static str, &'static str)> {
    JOBS.iter()
        .map(|&(name, text)| (name, text.lines().next().unwrap_or_default().trim_matches(['#', ' ', '.'])))
}

/// Writes under `folder` the samples' files that are not there yet, and gives one job's path.
pub fn unpack(folder: &Path, name: &str) -> Result<PathBuf> {
    let root = folder.join(FOLDER);
    let jobs = JOBS.iter().map(|(name, text)| (root.join(format!("{name}.toml")), text.as_bytes()));
    let data = files(&DATA).into_iter().map(|file| (root.join("data").join(file.path()), file.contents()));
    jobs.chain(data)
        .filter(|(path, _)| !path.exists())
        .try_for_each(|(path, content)| write_whole(&path, content))?;
    Ok(root.join(format!("{name}.toml")))
}

fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sample_job_is_built_in() {
        for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/sample-jobs")).unwrap() {
            let file = entry.unwrap().file_name().into_string().unwrap();
            if let Some(name) = file.strip_suffix(".toml") {
                assert!(JOBS.iter().any(|job| job.0 == name), "add \"{name}\" to JOBS in src/tui/samples.rs");
            }
        }
    }
}
