//! Sources: everything that rows are read from, behind one trait.

mod batch;
mod building;
mod counts;
mod database;
mod delimited;
mod encoding;
mod finder;
mod held;
mod idle;
mod input;
mod inspection;
mod joined;
mod json;
mod labels;
mod names;
mod open;
mod parquet;
mod stored_text;
pub mod workbook;

pub use crate::typing::Spelling;
pub use batch::{CellWarning, CellWarningKind, Fault, FileFacts, Origin, SourceBatch};
pub use database::{DatabaseTable, as_source, tables};
pub use finder::Role;
pub use held::Held;
pub use inspection::{Inspection, SheetFacts, TableFacts, inspect};
pub use json::push_json_value;
pub use json::{Value as JsonValue, json_items, json_members};
pub use names::unique_names;
pub use open::{format_of, open};

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use crate::diagnostic::{Error, Result};
use crate::job::{Reading, Resolved, SourceFormat};
use crate::parallel::Cancel;
use crate::range::Area;
use crate::store::{Entry, Found};
use crate::table::Column;

/// A table being read.
pub trait Source: Send {
    /// Its columns, which are settled before the first batch.
    fn columns(&self) -> &[Column];

    /// The sum of every [`SourceBatch::consumed`], if that is known ahead: usually its size in bytes.
    fn size(&self) -> Option<u64>;

    /// The next batch, or `None` at the end.
    fn next(&mut self) -> Result<Option<SourceBatch>>;

    /// What was detected, as job keys and their values: `("delimiter", ";")`.
    fn detected(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// What stands beside each `cell` that the link takes, to tell whether it has moved.
    fn cell_labels(&self) -> &[workbook::CellLabel] {
        &[]
    }
}

/// A link that is to be read.
#[derive(Clone)]
pub struct Request {
    /// The job.
    pub job: Arc<Resolved>,
    /// The link's index in it.
    pub index: usize,
    /// Checked during anything slow.
    pub cancel: Cancel,
    /// Only the first rows are wanted, and soon: skip passes over the whole source.
    pub glance: bool,
    /// The keys of the only columns whose values are wanted. A reader may leave the others empty.
    pub read_columns: Option<Arc<HashSet<String>>>,
    /// Shared by its clones, so that a run guards, fingerprints and reads one list of files.
    files: Arc<OnceLock<Result<Found>>>,
    counts: counts::Latest,
}

impl Request {
    /// A request for all the rows of the link at `index`.
    pub fn new(job: impl Into<Arc<Resolved>>, index: usize, cancel: &Cancel) -> Request {
        Request {
            job: job.into(),
            index,
            cancel: cancel.clone(),
            glance: false,
            read_columns: None,
            files: Arc::default(),
            counts: Arc::default(),
        }
    }

    /// The same request, for the first rows only.
    pub fn glancing(self) -> Request {
        Request { glance: true, ..self }
    }

    /// The files that the link reads, in order; none for a pipe or a query.
    pub fn files(&self) -> Result<&[Entry]> {
        Ok(&self.found()?.entries)
    }

    /// Its files, and what its wildcards passed over.
    pub fn found(&self) -> Result<&Found> {
        self.files.get_or_init(|| open::find_files(self)).as_ref().map_err(Clone::clone)
    }

    /// Refuses a `range` that no file of the link has a use for, since all their rows would be read.
    fn check_range(&self) -> Result<()> {
        let has_ranges = |format: SourceFormat| {
            format.is_workbook() || matches!(format, SourceFormat::Json | SourceFormat::Jsonl)
        };
        if self.link().range.is_empty()
            || self.files()?.iter().any(|file| has_ranges(open::file_format(file, self)))
        {
            return Ok(());
        }
        Err(Error::invalid("range is for workbooks and JSON, and this source is neither")
            .hint("remove it; limit and columns pick a part of any table")
            .key("range"))
    }

    /// The lines and fields that a `range` such as `A3:D20` gives in delimited text. Where the link
    /// has workbooks or JSON too, it is theirs alone.
    fn lines_range(&self) -> Result<Option<Area>> {
        let Err(refusal) = self.check_range() else { return Ok(None) };
        match &self.link().range[..] {
            [text]
                if text.contains(|c: char| c.is_ascii_digit())
                    && let Some(area) = Area::parse(text) =>
            {
                Ok(Some(area))
            }
            _ => Err(refusal.hint(
                "in delimited text it can only give lines, as A3:D20 or 3:20 do; columns picks columns",
            )),
        }
    }

    /// How the link is to be read.
    pub fn link(&self) -> &Reading {
        &self.job.links[self.index].reading
    }
}
