//! The project keeps to what its docs say.

#[path = "../common/mod.rs"]
mod common;

// Its commands are for a Unix shell.
#[cfg(unix)]
mod examples;
mod layers;
mod links;
#[cfg(unix)]
mod markdown;

use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Every page of the manual, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    ["README.md", "CHANGELOG.md", "docs"].iter().flat_map(|path| files(&root().join(path), "md")).collect()
}

/// Every file with this extension at or under a path, with its text.
fn files(path: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path(), extension)).collect(),
        Err(_) if path.extension().is_some_and(|it| it == extension) => {
            vec![(path.to_owned(), std::fs::read_to_string(path).unwrap())]
        }
        Err(_) => Vec::new(),
    }
}
