//! Sinks: the output formats, behind one trait.
//!
//! A file is a [`Shell`] plus rows. The [`Writer`] cuts each sheet's rows into pieces, has them
//! encoded on all cores, and gives the pieces to the shell when the file is complete.

mod encrypted;
pub mod excel;
mod limits;
pub mod parquet;
mod parquet_shell;
mod template;
pub mod text;
mod writer;
mod xlsx;

pub use limits::{Learnt, limits};
pub use template::entry as template_entry;
pub use writer::{Target, Writer};

use std::io::Write;
use std::sync::Arc;

use self::encrypted::Password;
use self::template::{Epoch, Role, UserWorkbook};
use crate::diagnostic::{Error, Result, Warning};
use crate::job::{OutputFormat, Properties, Resolved, Scalar};
use crate::route::naming::{LABEL_PROPERTY, LabelledSheet};
use crate::route::placement::Room;
use crate::spill::Stored;
use crate::store::{Entry, Written};
use crate::table::{Column, Rows};

/// What a link writes.
#[derive(Default)]
pub struct Table {
    /// Its columns.
    pub columns: Vec<Column>,
    /// Its first rows, to fit widths and formats to.
    pub sample: Rows,
    /// What all of its values are like. It is set, for Parquet, when the last row has been read.
    pub profile: Learnt,
}

/// Everything in a file but its rows. Links are known by their index in the job.
pub trait Shell: Send + Sync {
    /// The name of a link's own sheet, if that is in the file already.
    fn own_sheet(&self, _link: usize) -> Option<String> {
        None
    }

    /// The sheets that are in the file already.
    fn sheets(&self) -> Result<Vec<LabelledSheet>> {
        Ok(Vec::new())
    }

    /// The room that a link has on a sheet.
    fn room(&self, link: usize, sheet: &str) -> Result<Room>;

    /// What encodes a link's rows for a sheet.
    fn encoder(&self, link: usize, sheet: &str) -> Result<Arc<dyn Encoder>>;

    /// Checks that these sheets can be written. A plan does this too, so they have no pieces.
    fn check(&self, _sheets: &[Filled]) -> Result<Vec<Warning>> {
        Ok(Vec::new())
    }

    /// Whether pieces can go straight into the file, as they are, after [`Shell::begin`].
    fn streams(&self) -> bool {
        false
    }

    /// Writes what comes before any piece.
    fn begin(&self, _out: &mut dyn Write) -> std::io::Result<()> {
        Ok(())
    }

    /// Writes the rest of the file.
    fn finish(&self, sheets: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()>;
}

/// Turns rows into a piece of a file.
pub trait Encoder: Send + Sync {
    /// Encodes rows that come after `before` others of this run on their sheet.
    fn encode(&self, before: u64, rows: &Rows) -> Result<Encoded>;
}

/// Some rows, encoded.
#[derive(Default)]
pub struct Encoded {
    /// The bytes that go in the file.
    pub bytes: Vec<u8>,
    /// Their CRC before they were deflated, if they were.
    pub crc: u32,
    /// Their size before that.
    pub size: u64,
    /// For each column, the characters that its widest number or date needs.
    pub widest: Vec<u8>,
}

/// An [`Encoded`] that waits for its file.
pub struct Piece {
    /// As [`Encoded::bytes`].
    pub bytes: Stored,
    /// As [`Encoded::crc`].
    pub crc: u32,
    /// As [`Encoded::size`].
    pub size: u64,
    /// The records in it.
    pub records: u64,
}

/// A sheet with all its rows.
#[derive(Default)]
pub struct Filled {
    /// Its name.
    pub name: String,
    /// What says which value of a sheet field it has, where its name does not.
    pub label: Option<String>,
    /// The link that fills it.
    pub link: usize,
    /// The records that this run puts on it.
    pub records: u64,
    /// Those records, in order.
    pub pieces: Vec<Piece>,
    /// As [`Encoded::widest`], over all pieces.
    pub widest: Vec<u8>,
}

/// A workbook's document properties: the job's, and the labels of its sheets.
fn with_labels(properties: &Properties, sheets: &[Filled]) -> Properties {
    let mut properties = properties.clone();
    for sheet in sheets {
        if let Some(label) = &sheet.label {
            properties.custom.insert(format!("{LABEL_PROPERTY}{}", sheet.name), Scalar::Text(label.clone()));
        }
    }
    properties
}

/// A file being written.
pub trait Output: Write + Send {
    /// Ends the file.
    fn close(self: Box<Self>) -> Result<Written>;
}

/// The most workbooks that stay open while they wait for the rows that are appended to them.
const MAX_OPEN_WORKBOOKS: usize = 32;

/// Makes the shell of each file of a job.
pub struct Shells {
    job: Arc<Resolved>,
    format: OutputFormat,
    tables: Arc<[Table]>,
    password: Option<Password>,
    /// Each workbook that stays open holds a clone.
    ticket: Arc<()>,
    fresh: Arc<dyn Shell>,
}

impl Shells {
    /// For a job whose links write `tables`.
    pub fn new(job: &Arc<Resolved>, format: OutputFormat, tables: Arc<[Table]>) -> Result<Shells> {
        let password = Password::of(job)?;
        let fresh: Arc<dyn Shell> = match (format, template::entry(job)?) {
            (OutputFormat::Xlsx, Some(entry)) => {
                Arc::new(UserWorkbook::open(job, &tables, entry, password.clone(), Role::Template)?)
            }
            (OutputFormat::Xlsx, None) => Arc::new(xlsx::NewWorkbook::new(job, &tables)?),
            (OutputFormat::Parquet, _) => Arc::new(parquet_shell::ParquetShell(Arc::clone(&tables))),
            _ => Arc::new(text::TextShell::new(job, format, &tables, None)?),
        };
        let fresh = encrypted::with_password(fresh, password.clone());
        Ok(Shells { job: Arc::clone(job), format, tables, password, ticket: Arc::default(), fresh })
    }

    /// The shell of a file that starts afresh.
    pub fn fresh(&self) -> Arc<dyn Shell> {
        Arc::clone(&self.fresh)
    }

    /// The shell that appends to `existing`.
    pub fn appending(&self, existing: Entry) -> Result<Arc<dyn Shell>> {
        match self.format {
            OutputFormat::Xlsx => {
                let may_stay_open = Arc::strong_count(&self.ticket) <= MAX_OPEN_WORKBOOKS;
                let role = Role::AppendedTo(may_stay_open.then(|| Arc::clone(&self.ticket)));
                let shell =
                    UserWorkbook::open(&self.job, &self.tables, existing, self.password.clone(), role)?;
                Ok(encrypted::with_password(Arc::new(shell), self.password.clone()))
            }
            OutputFormat::Parquet => Err(Error::invalid("rows cannot be appended to a Parquet file")
                .hint("write each run's rows to a file of their own, with a {param} in the path")
                .key("output.if_exists")),
            _ => Ok(Arc::new(text::TextShell::new(&self.job, self.format, &self.tables, Some(existing))?)),
        }
    }
}

/// A failed write to the file at hand. The writer adds which file that is.
fn write_failed(error: std::io::Error) -> Error {
    Error::io("write", "the file", &error)
}
