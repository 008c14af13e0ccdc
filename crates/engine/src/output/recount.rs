//! Counts the rows of a written file again.
//!
//! Other people's readers count them, so that a mistake in a writer is not repeated here.

use std::fs::File;
use std::io::{BufRead, BufReader};

use calamine::{DataRef, Reader, Xlsx};
use parquet::file::metadata::ParquetMetaDataReader;

use super::text::decoded;
use crate::diagnostic::{Error, Result};
use crate::job::{IfExists, OutputFormat, Resolved};
use crate::ooxml::unescape_excel;
use crate::plan::PlanFile;
use crate::store::Entry;
use crate::table::SheetLayout;
use crate::text::{counted, grouped, quoted};

/// What a second count of a file's rows found.
pub enum Recount {
    Same,
    /// Its sheets have rows that the run did not count, and room for all that it did.
    Enough,
    Differs(String),
    /// It cannot be opened without the run's password.
    Locked,
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("it cannot be read: {error}"))
}

/// Compares the rows in `entry` with those that the run counted for `file`.
pub fn recount(file: &PlanFile, entry: &Entry, job: &Resolved) -> Result<Recount> {
    let found = match job.format {
        OutputFormat::Database => unreachable!("a load has no files"),
        OutputFormat::Xlsx => return recount_workbook(file, entry, job),
        OutputFormat::Csv | OutputFormat::Tsv => {
            let format = job.output.text_format(job.format)?;
            let mut text = csv::ReaderBuilder::new()
                .delimiter(format.delimiter)
                .has_headers(job.output.has_header())
                .from_reader(decoded(entry.open()?, &format));
            text.byte_records().try_fold(0, |count, record| record.map(|_| count + 1)).map_err(unreadable)?
        }
        OutputFormat::Jsonl => {
            let mut lines = BufReader::new(entry.open()?).split(b'\n');
            lines.try_fold(0, |count, line| line.map(|_| count + 1)).map_err(unreadable)?
        }
        OutputFormat::Parquet => {
            let metadata =
                ParquetMetaDataReader::new().parse_and_finish(&entry.file()?).map_err(unreadable)?;
            metadata.file_metadata().num_rows().unsigned_abs()
        }
    };
    // Appending to text does not count the records that were there.
    let is_right =
        found == file.records() || found > file.records() && job.output.if_exists == IfExists::Append;
    Ok(if is_right { Recount::Same } else { differs("it", found, file.records()) })
}

fn differs(holder: &str, found: u64, expected: u64) -> Recount {
    Recount::Differs(format!("{holder} has {}, not {}", counted(found, "record"), grouped(expected)))
}

fn recount_workbook(file: &PlanFile, entry: &Entry, job: &Resolved) -> Result<Recount> {
    let Some(package) = decrypted(entry.file()?, job)? else { return Ok(Recount::Locked) };
    let mut workbook = Xlsx::new(BufReader::new(package)).map_err(unreadable)?;
    let names = workbook.sheet_names();
    // In a filled workbook the run's rows lie among others, such as titles and totals.
    let is_filled = job.output.template.is_some() || job.output.if_exists == IfExists::Append;
    let mut is_exact = !is_filled;
    for sheet in &file.sheets {
        let holder = format!("sheet {}", quoted(&sheet.name));
        let Some(name) = names.iter().find(|name| **name == sheet.name || unescape_excel(name) == sheet.name)
        else {
            return Ok(Recount::Differs(format!("{holder} is missing")));
        };
        let expected = sheet.existing + sheet.records;
        let link = job.links.iter().find(|link| link.name == sheet.link).filter(|_| !is_filled);
        let layout = link.map_or(SheetLayout::default(), |link| link.layout);
        is_exact &= !layout.has_subtotals;
        // The rows of a new sheet that are no records.
        let others = u64::from(layout.height(expected as u32)) - expected;
        let found =
            height(&mut workbook, name, expected + others).map_err(unreadable)?.saturating_sub(others);
        if found < expected || found > expected && !is_filled && !layout.has_subtotals {
            return Ok(differs(&holder, found, expected));
        }
    }
    Ok(if is_exact { Recount::Same } else { Recount::Enough })
}

/// The package inside a workbook; `None` if it is encrypted and its password is not at hand.
fn decrypted(file: File, job: &Resolved) -> Result<Option<File>> {
    let Some(variable) = &job.output.password_env else { return Ok(Some(file)) };
    let Ok(password) = std::env::var(variable) else { return Ok(None) };
    let mut package = tempfile::tempfile().map_err(|error| Error::io("write", "a temporary file", &error))?;
    match msoffice_crypto::decrypt_ooxml_to(file, &mut package, &password, Default::default()) {
        Ok(_) => Ok(Some(package)),
        Err(msoffice_crypto::Error::WrongPassword) => Ok(None),
        Err(error) => Err(unreadable(error)),
    }
}

/// A sheet's rows down to its last value. Empty records under that show only in its stated dimension,
/// which is believed as far as `expected`.
fn height(
    workbook: &mut Xlsx<BufReader<File>>,
    sheet: &str,
    expected: u64,
) -> Result<u64, calamine::XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let mut height = expected.min(u64::from(cells.dimensions().end.0) + 1);
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() != DataRef::Empty {
            height = height.max(u64::from(cell.get_position().0) + 1);
        }
    }
    Ok(height)
}
