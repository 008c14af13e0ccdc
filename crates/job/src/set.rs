//! `--set KEY=VALUE`: links go by name or position, and paths start from the current folder.

use std::path::{Path, PathBuf};

use super::keys::{Key, key};
use super::paths::with_slashes;
use super::{ColumnPick, Document, Job, secret};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::text::{did_you_mean, quoted};

/// The keys whose values are paths.
const PATHS: [&str; 5] = ["output.path", "output.template", "output.rejects", "link.source", "link.archive"];

impl Document {
    /// Applies `--set` values to the job at `file`, and returns each with the path of the key it sets.
    pub fn apply<'a>(&mut self, sets: &'a [String], file: &Path) -> Result<Vec<(&'a str, String)>> {
        // Params go first, because a path may start with one.
        let (params, others): (Vec<_>, Vec<_>) = sets.iter().partition(|set| set.starts_with("params."));
        let mentions = format!("{self}{sets:?}");
        let apply = |set: &'a String| match self.apply_one(set, file, &mentions) {
            Ok(path) => Ok((set.as_str(), path)),
            Err(error) => Err(blamed(set, &error)),
        };
        params.into_iter().chain(others).map(apply).collect()
    }

    /// Applies one of `sets` if it can. Says whether the job has the param, the link or the column that it names.
    pub fn offer(&mut self, set: &str, sets: &[String], file: &Path) -> bool {
        let applied = self.apply_one(set, file, &format!("{self}{sets:?}"));
        !applied.is_err_and(|error| error.kind == ErrorKind::NotInJob)
    }

    fn apply_one(&mut self, set: &str, file: &Path, mentions: &str) -> Result<String> {
        let (name, text) = set.split_once('=').ok_or_else(|| {
            Error::invalid("there is no value").hint("write KEY=VALUE, such as output.max_records=500")
        })?;
        let (job, _) = self.job(file);
        let (path, link) = resolve(name.trim(), &job)?;
        if let Some(param) = path.strip_prefix("params.") {
            let used = mentions.contains(&format!("{{{param}}}"))
                || mentions.contains(&format!(":{param}"))
                || job.has_formula_with(param);
            if !used && !job.params.contains_key(param) {
                let known: Vec<_> = job.params.keys().collect();
                let error = Error::invalid("the job has no such param").of_kind(ErrorKind::NotInJob);
                return Err(error.hint(did_you_mean(param, &known)));
            }
        }
        self.set(&path, text)?;
        if text.is_empty() || !key(&path).is_some_and(Key::is_path) {
            return Ok(path);
        }
        let link = link.filter(|_| path.ends_with(".source"));
        let typed = match link {
            Some(link) => self.job(file).0.links[link].source.to_vec(),
            None => vec![text.to_owned()],
        };
        match typed.iter().map(|typed| job.respell(typed)).collect::<Vec<_>>().as_slice() {
            [only] if link.is_none() => self.set(&path, only)?,
            paths => self.set_list(&path, paths)?,
        }
        // Lookups and other `--set` values know a link by the name that its old source gave it.
        if let Some(link) =
            link.filter(|&link| job.links.get(link).is_some_and(|link| !link.source.is_empty()))
        {
            self.set(&format!("link.{link}.name"), &job.link_name(link))?;
        }
        Ok(path)
    }
}

/// An error, as one in a `--set` value.
pub(super) fn blamed(set: &str, error: &Error) -> Error {
    let problem = Error::invalid(format!("--set {}: {}", secret::masked(set), error.message));
    error.hint.iter().fold(problem, Error::hint)
}

/// The document's path for a key as `--set` spells it, and the link that it is in.
fn resolve(name: &str, job: &Job) -> Result<(String, Option<usize>)> {
    let Some(rest) = name.strip_prefix("link.") else { return Ok((name.to_owned(), None)) };
    let names = job.link_names();
    let names_a_key =
        |name: &str| key("link").is_some_and(|link| link.shape.keys().iter().any(|key| key.name == name));
    let (link, rest) = match entry(rest, &names, "link") {
        Err(_) if rest.split_once('.').is_none_or(|(first, _)| names_a_key(first)) => {
            match names.as_slice() {
                [] | [_] => (0, rest),
                [first, ..] => {
                    let hint =
                        format!("name one, as in link.{first}.{rest}; there are: {}", names.join(", "));
                    return Err(Error::invalid("the job has several links").hint(hint));
                }
            }
        }
        found => found?,
    };
    let Some(rest) = rest.strip_prefix("columns.") else {
        return Ok((format!("link.{link}.{rest}"), Some(link)));
    };
    let name_of = |pick| match pick {
        ColumnPick::Rest => "*".to_owned(),
        ColumnPick::One(spec) => spec.name.unwrap_or_default(),
    };
    let columns: Vec<_> =
        job.links.get(link).into_iter().flat_map(|link| link.picks().map(name_of)).collect();
    let (column, rest) = entry(rest, &columns, "entry of columns")?;
    Ok((format!("link.{link}.columns.{column}.{rest}"), Some(link)))
}

/// Splits `NAME.rest` or `POSITION.rest` into an index of `names` and the rest.
fn entry<'a>(path: &'a str, names: &[String], what: &str) -> Result<(usize, &'a str)> {
    let named =
        |(index, name): (usize, &String)| Some((index, path.strip_prefix(name.as_str())?.strip_prefix('.')?));
    let by_name = names.iter().enumerate().filter_map(named).min_by_key(|(_, rest)| rest.len());
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    let position = first.parse::<usize>().ok().filter(|position| (1..=names.len()).contains(position));
    by_name.or(position.map(|position| (position - 1, rest))).ok_or_else(|| {
        Error::invalid(format!("the job has no {what} {}", quoted(first)))
            .hint(did_you_mean(first, names))
            .of_kind(ErrorKind::NotInJob)
    })
}

impl Job {
    /// A path or a `sqlite://` URL typed on the command line, as this job has to spell it.
    pub fn respell(&self, typed: &str) -> String {
        if let Some((super::DatabaseKind::Sqlite, database)) = super::DatabaseKind::of(typed) {
            return format!("sqlite://{}", self.respell(database));
        }
        let meant = self.expand(typed);
        let fixed = meant == "-" || meant.contains("://") || Path::new(&meant).is_absolute();
        match std::env::current_dir() {
            Ok(here) if !fixed => with_slashes(&way(self.folder(), &here).join(typed).to_string_lossy()),
            _ => typed.to_owned(),
        }
    }
}

/// The way from one absolute folder to another; the second itself if they share only their root.
fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from
        .ancestors()
        .zip(0..)
        .find_map(|(above, steps)| Some((above, steps, to.strip_prefix(above).ok()?)));
    match shared {
        Some((above, steps, below))
            if steps == 0 || above.parent().is_some() && !from.iter().any(|part| part == "..") =>
        {
            std::iter::repeat_n(Path::new(".."), steps).chain([below]).collect()
        }
        _ => to.to_owned(),
    }
}

impl Key {
    /// Whether its value is the path of a file.
    pub fn is_path(&self) -> bool {
        PATHS.contains(&self.path.as_str())
    }
}
