//! Looking around a store, and testing that it can be used.

use std::path::Path;

use super::backend::Sort;
use super::find::{natural, split_fixed};
use super::location::{Location, split_name, split_scheme};
use super::{STAGING_PREFIX, digest};
use crate::diagnostic::Result;
use crate::job::Security;
use crate::text::counted;

/// A file or a folder in a listing.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    /// The last part of its path.
    pub name: String,
    /// Its size in bytes; `None` for a folder.
    pub size: Option<u64>,
}

/// Whether using `path` means connecting to a store of files on another machine.
pub fn is_remote(path: &str) -> bool {
    split_scheme(path).is_some_and(|(scheme, _)| super::remote::Service::of(&scheme).is_some())
}

/// The folder that a path or a pattern starts in: all before its first wildcard or `{`, less a file's name.
pub fn folder_of(path: &str) -> &str {
    let is_bucket = split_scheme(path).is_some_and(|(_, rest)| !rest.trim_start_matches('/').contains('/'));
    match split_fixed(path) {
        (whole, "") if !is_bucket && split_name(whole).1.contains('.') => split_name(whole).0,
        (folder, _) => folder,
    }
}

/// What a folder holds, less hidden names: folders first, and each sort in natural order.
pub fn browse(folder: &str, security: &Security) -> Result<Vec<Listed>> {
    let listed =
        Location::new(folder, Path::new(""), security)?.list(|name| !name.starts_with('.'))?.into_iter();
    let mut listed: Vec<Listed> = listed
        .map(|(name, stat)| Listed { name, size: (stat.sort != Sort::Folder).then_some(stat.size) })
        .collect();
    listed.sort_by(|a, b| a.size.is_some().cmp(&b.size.is_some()).then_with(|| natural(&a.name, &b.name)));
    Ok(listed)
}

/// Signs in and lists a folder and, if `write`, writes and deletes a hidden file there. Says what worked.
pub fn test_connection(folder: &str, security: &Security, write: bool) -> Result<String> {
    let holds = counted(browse(folder, security)?.len() as u64, "item");
    if !write {
        return Ok(format!("connected; {folder} holds {holds}"));
    }
    let nearest = Location::new(folder, Path::new(""), security)?.nearest_existing()?;
    let trial =
        nearest.join(&format!("{STAGING_PREFIX}test-{}", digest(&jiff::Timestamp::now().to_string())));
    nearest.attempt("write to", |store, _| {
        store.put(&trial.path, b"").and_then(|()| store.remove(&trial.path))
    })?;
    Ok(format!("connected; files can be written to {folder}, which holds {holds}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_folder_of_a_path_ends_before_its_files() {
        let paths = ["s3://b.c", "s3://b/x/r{n}.xlsx", "s3://b/x/r.xlsx", "s3://b/x", "az://c/*/a.csv"];
        assert_eq!(paths.map(super::folder_of), ["s3://b.c", "s3://b/x/", "s3://b/x", "s3://b/x", "az://c/"]);
    }
}
