//! One spelling for each local path, so that paths can be compared as text.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// The one spelling of a job file's path, however it was reached. The file need not exist.
pub fn absolute(file: &Path) -> PathBuf {
    let file = in_stored_case(std::path::absolute(file).unwrap_or_else(|_| file.to_owned()));
    // On Windows a canonical path is a verbatim one, in which `/` and `..` no longer work.
    let folder = file.parent().filter(|_| cfg!(unix)).and_then(|folder| folder.canonicalize().ok());
    folder.zip(file.file_name()).map(|(folder, name)| folder.join(name)).unwrap_or(file)
}

/// `path` with `/` between its names, where Windows takes a backslash too.
pub fn with_slashes(path: &str) -> String {
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

/// An absolute path with the letter case that its names have on the disk, as far as they exist.
/// Windows and macOS take any other case too.
pub fn in_stored_case(path: PathBuf) -> PathBuf {
    if !cfg!(any(windows, target_vendor = "apple")) {
        return path;
    }
    let existing = path.ancestors().find_map(|above| Some((above, above.canonicalize().ok()?)));
    let Some((existing, stored)) = existing else { return path };
    let lower = |name: &OsStr| name.to_string_lossy().to_lowercase();
    // A link or a mapped drive gives the stored path another start, so names are paired from the end.
    let mut stored_names = stored.iter().rev();
    let mut names = Vec::new();
    for part in existing.components().rev() {
        let typed = part.as_os_str();
        names.push(match (part, stored_names.next()) {
            (Component::Prefix(_), _) if typed.len() == 2 => typed.to_ascii_uppercase(),
            (Component::Normal(_), Some(stored)) if lower(stored) == lower(typed) => stored.to_owned(),
            _ => typed.to_owned(),
        });
    }
    let mut spelt: PathBuf = names.into_iter().rev().collect();
    spelt.extend(path.components().skip(existing.components().count()));
    spelt
}
