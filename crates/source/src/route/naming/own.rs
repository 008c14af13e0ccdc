//! The names that a job's outputs can have, which its wildcards pass over.

use super::Series;
use crate::job::{Resolved, Scalar};

/// Globs that match what the job writes, whatever its params are.
pub fn own_outputs(job: &Resolved) -> Vec<String> {
    globs(
        job,
        |_| ANY,
        |series, partition| [true, false].map(|is_first| series.spell(partition, DIGITS, DIGITS, is_first)),
    )
}

/// Globs for the first file of each series, under params that start with a digit if the present ones do.
pub fn own_starts(job: &Resolved) -> Vec<String> {
    let like = |value: &str| if value.starts_with(|c: char| c.is_ascii_digit()) { NUMBER } else { ANY };
    // Any file could be named after a value, so there a name says nothing of who wrote it.
    globs(job, like, |series, partition| {
        [if series.named().is_empty() { series.path(partition, 1) } else { "-".to_owned() }]
    })
}

// Control characters stand in for the wildcards while the rest is escaped.
const ANY: &str = "\x01";
const NUMBER: &str = "\x02";
const DIGITS: &str = "\x03";

/// Globs for the rejects file and for `paths`, under the job's params and under `wildcard`s in their place.
fn globs<const N: usize>(
    job: &Resolved,
    wildcard: impl Fn(&str) -> &'static str,
    paths: impl Fn(&Series, &str) -> [String; N],
) -> Vec<String> {
    let mut params = job.params.clone();
    for value in params.values_mut() {
        *value = Scalar::Text(wildcard(&value.to_string()).to_owned());
    }
    let general = job.output_under(params);
    let values = vec![ANY.to_owned(); job.output.partition_by.len()];
    let series = [job, &general].into_iter().filter_map(|job| Series::new(job).ok());
    let mut globs: Vec<String> = series
        .flat_map(|series| {
            let partition = series.for_folders(&values).join("/");
            paths(&series.with_names(&values), &partition).into_iter().chain([series.rejects()])
        })
        .filter(|path| path != "-")
        .map(|path| globset::escape(&path).replace(DIGITS, "[0-9][0-9][0-9]*"))
        .map(|glob| glob.replace(NUMBER, "[0-9]*").replace(ANY, "?*"))
        .collect();
    globs.sort();
    globs.dedup();
    globs
}
