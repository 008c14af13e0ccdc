//! Receipts: which rows an output has been given, kept in a hidden file beside it.
//!
//! The file changes under the same journal as the outputs, so it is right wherever a run is killed,
//! on any machine, and whatever becomes of the state folder.

use serde::{Deserialize, Serialize};

use super::FORMAT;
use crate::diagnostic::{Error, Result};
use crate::location::Location;

/// What follows the name of a series' area in the name of its receipts.
pub const SUFFIX: &str = "-receipts";

/// The content of the file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipts {
    version: u32,
    /// The runs that have appended, oldest first.
    pub appended: Vec<Receipt>,
    /// The files that have been taken from inboxes, oldest first.
    pub loads: Vec<Load>,
}

/// One run that appended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// A digest of its params and of the content of its sources.
    pub rows: String,
    /// A digest of its job and of the other files that it read.
    pub job: String,
    /// How many files it has published, once it has finished.
    pub files: usize,
    /// While it has released only some of its files, the first of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
}

/// A file of an inbox whose rows are in the output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// The name of the job that loaded it.
    pub job: String,
    /// The hash of its content.
    pub hash: String,
    /// Tells this delivery of the file from another with the same content.
    pub arrival: String,
    /// Its path, as the job spells it.
    pub file: String,
    /// Its size in bytes.
    pub size: u64,
    /// The rows that were read from it.
    pub rows: u64,
    /// When it was loaded.
    pub loaded_at: jiff::Timestamp,
}

impl Receipts {
    /// Reads the file, which need not be there. A damaged one is an error: rows could be doubled without it.
    pub fn read(file: &Location) -> Result<Receipts> {
        let Some(bytes) = file.content()? else {
            return Ok(Receipts { version: FORMAT, ..Receipts::default() });
        };
        match serde_json::from_slice::<Receipts>(&bytes) {
            Ok(receipts) if receipts.version == FORMAT => Ok(receipts),
            _ => Err(Error::failed(format!("cannot understand {file}, which says what rows the output has"))
                .hint("put back a copy of it, or delete it to forget which rows were added")),
        }
    }
}
