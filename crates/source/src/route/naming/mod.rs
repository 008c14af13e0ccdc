//! Legal and distinct names for files, folders and sheets.

mod folders;
mod labels;
mod own;
mod series;
mod sheets;
mod value_files;

pub use folders::{BLANK, FolderNames, HIVE_BLANK};
pub use labels::{ExistingSheets, LABEL_PROPERTY, LabelledSheet, Owner};
pub use own::{own_outputs, own_starts};
pub use series::Series;
pub use sheets::{INDEX_SHEET, SheetNames};
pub use value_files::{Claim, VALUES_PROPERTY, ValueFiles};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// A value and the name that it was given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Renaming {
    /// `sheet`, `file` or `folder`.
    pub what: String,
    /// The value in the data or the job.
    pub value: String,
    /// The name in the output.
    pub name: String,
}

impl Renaming {
    fn new(what: &str, value: &str, name: &str) -> Self {
        Renaming { what: what.to_owned(), value: value.to_owned(), name: name.to_owned() }
    }
}

/// The form in which Excel, Windows or macOS would take two names to be the same.
fn folded(name: &str) -> String {
    name.to_uppercase().to_lowercase().nfd().collect()
}
