//! What a file format provides: a [`Shell`] for all that is not rows, and an [`Encoder`] for the rows.

use std::io::Write;
use std::sync::Arc;

use indexmap::IndexMap;

use super::xlsx::Figures;
use crate::diagnostic::{Error, Result, Warning};
use crate::job::{Properties, Scalar};
use crate::route::naming::{LABEL_PROPERTY, LabelledSheet, VALUES_PROPERTY};
use crate::route::placement::Room;
use crate::spill::Stored;
use crate::table::Rows;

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

    /// About how many bytes a file takes besides its rows, with a sheet for each of these links.
    fn estimate(&self, _links: &[usize]) -> u64 {
        0
    }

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

    /// About how many bytes `rows` take in the file.
    fn estimate(&self, rows: &Rows) -> usize {
        self.encode(0, rows).map_or(0, |encoded| encoded.bytes.len())
    }
}

/// Leaves rows packed as they are, for a shell that encodes them once it has them all.
pub struct Packed;

impl Encoder for Packed {
    fn encode(&self, _before: u64, rows: &Rows) -> Result<Encoded> {
        let mut encoded = Encoded::default();
        rows.write_to(&mut encoded.bytes);
        Ok(encoded)
    }

    fn estimate(&self, rows: &Rows) -> usize {
        rows.weight() / 2
    }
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
    /// What a report needs to know of them.
    pub figures: Figures,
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
    /// What says which partition values its workbook has, where that file's name does not.
    pub file_record: Option<String>,
    /// The link that fills it.
    pub link: usize,
    /// The records that this run puts on it.
    pub records: u64,
    /// The values of its link's single cells, as one row, if it has any.
    pub cells: Rows,
    /// Those records, in order.
    pub pieces: Vec<Piece>,
    /// As [`Encoded::widest`], over all pieces.
    pub widest: Vec<u8>,
    /// As [`Encoded::figures`], over all pieces.
    pub figures: Figures,
    /// The values of its partition columns and its sheet field, by their names.
    pub values: IndexMap<String, Scalar>,
}

/// A workbook's document properties: the job's, and the labels of its sheets.
pub fn with_labels(properties: &Properties, sheets: &[Filled]) -> Properties {
    let mut properties = properties.clone();
    if let Some(record) = sheets.first().and_then(|sheet| sheet.file_record.clone()) {
        properties.custom.insert(VALUES_PROPERTY.to_owned(), Scalar::Text(record));
    }
    for sheet in sheets {
        if let Some(label) = &sheet.label {
            properties.custom.insert(format!("{LABEL_PROPERTY}{}", sheet.name), Scalar::Text(label.clone()));
        }
    }
    properties
}

/// A failed write to the file at hand. The writer adds which file that is.
pub fn write_failed(error: std::io::Error) -> Error {
    Error::io("write", "the file", &error)
}
