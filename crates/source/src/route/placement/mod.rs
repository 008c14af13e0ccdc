//! Which file and sheet each row goes to, and why. It takes counts, not rows, and does no I/O.

mod counts;
mod placer;
mod reason;

pub use counts::{WaveCount, WaveCounts};
pub use placer::Placer;
pub use reason::Reason;

use crate::diagnostic::Result;
use crate::route::naming::LabelledSheet;

/// The most partitions in a run.
pub const MAX_PARTITIONS: usize = 100_000;
/// The most sheets in a workbook.
pub const MAX_SHEETS: usize = 10_000;
/// The most files in a run.
pub const MAX_FILES: usize = 200_000;
/// The most sheets in all the files of a run.
pub const MAX_SHEETS_IN_RUN: usize = 500_000;

/// What is already where the rows go: a template, or files to append to.
pub trait Sites {
    /// Whether rows are appended to the files that are there.
    fn appends(&self) -> bool;

    /// The names of the files and folders in a folder of the output.
    fn names_in(&mut self, folder: &str) -> Result<Vec<String>>;

    /// Whether rows are appended to an existing file at `path`.
    fn is_appended_to(&mut self, path: &str) -> Result<bool>;

    /// The name of a link's own sheet in the file at `path`, if that sheet is there already.
    fn own_sheet(&mut self, path: &str, link: usize) -> Result<Option<String>>;

    /// The sheets of the workbook at `path`, if rows are appended to one there.
    fn sheets_in(&mut self, path: &str) -> Result<Option<Vec<LabelledSheet>>>;

    /// Whether the file at `path` is a source or the template.
    fn is_input(&mut self, path: &str) -> Result<bool>;

    /// The partition values that the workbook at `path` records.
    fn recorded_values(&mut self, path: &str) -> Result<Option<String>>;

    /// The room that a link has on a sheet of the file at `path`.
    fn room(&mut self, path: &str, link: usize, sheet: &str) -> Result<Room>;
}

/// The room on a sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    /// Records that are there already.
    pub existing: u64,
    /// The most records that it holds, those included.
    pub capacity: u64,
}

/// An output file.
#[derive(Clone, Debug)]
pub struct Book {
    /// Its path.
    pub path: String,
    /// Its partition's index.
    pub partition: usize,
    /// Its number in that partition, from 1.
    pub number: u64,
    /// The indexes of its sheets, which are in their final order once it is closed.
    pub sheets: Vec<usize>,
    /// Why it was started.
    pub reason: Reason,
    /// The wave that started it.
    pub wave: u64,
}

/// A sheet of an output file.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// Its name.
    pub name: String,
    /// What says which value of a sheet field it has, where its name does not.
    pub label: Option<String>,
    /// The index of its file.
    pub book: usize,
    /// The index of the link that fills it.
    pub link: usize,
    /// The records placed on it.
    pub records: u64,
    /// Those records, by wave.
    pub waves: WaveCounts,
    /// The numbers of the first and last of them among the link's.
    pub span: Option<(u64, u64)>,
    /// Its room before any were placed.
    pub room: Room,
    lane: usize,
    /// 1, or 2 and up for `Orders (2)`.
    part: u32,
}

impl Sheet {
    fn free(&self) -> u64 {
        self.room.capacity.saturating_sub(self.room.existing + self.records)
    }
}
