//! The folder where work areas, run records and ledgers are kept between runs.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Error, Result};

/// The state folder: `SHEETWAVE_STATE`, or the user's own. It may not exist yet.
pub fn state_folder() -> PathBuf {
    if let Some(chosen) = std::env::var_os("SHEETWAVE_STATE").filter(|chosen| !chosen.is_empty()) {
        return chosen.into();
    }
    // Without a home there is no safe default: anyone could plant files in a shared temporary folder.
    let users = dirs::state_dir().or_else(dirs::data_local_dir);
    users.map_or_else(|| ".sheetwave-state".into(), |folder| folder.join("sheetwave"))
}

/// Creates a folder inside the state folder that only this user can read, and returns its path.
pub fn private_folder(name: impl AsRef<Path>) -> Result<PathBuf> {
    let folder = state_folder().join(name);
    create_private(&folder).map_err(|error| {
        Error::io("create", folder.display(), &error).hint("set SHEETWAVE_STATE to a folder you can write to")
    })?;
    Ok(folder)
}

/// Creates a folder, and any above it, that only this user can read.
pub fn create_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
