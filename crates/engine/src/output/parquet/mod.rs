//! Parquet files, with row groups encoded side by side.

mod chunk;
mod column;
mod encoding;
mod profile;

pub use profile::Profile;

use std::io::Write;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnDescPtr, Type};

use crate::diagnostic::{Error, Result};
use crate::parallel::Ordered;
use crate::spill::Stored;
use crate::table::Column;
use chunk::Chunk;
use column::Gathered;
use profile::Storage;

/// A row group ends with the piece that takes its packed rows past this size.
const GROUP_BYTES: usize = 16 << 20;

/// How many row groups are encoded at once.
const GROUPS_AT_ONCE: usize = 3;

/// Writes a whole file of pieces of packed rows. `profile` must have seen every row.
pub fn write(
    columns: &[Column],
    profile: &Profile,
    pieces: Vec<Stored>,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let storages: Vec<Storage> =
        columns.iter().enumerate().map(|(index, column)| profile.storage(index, column)).collect();
    let mut file = begin(columns, &storages, out).map_err(failed)?;
    let columns: Arc<[_]> = storages.into_iter().zip(file.schema_descr().columns().iter().cloned()).collect();
    let mut queue = Ordered::default();
    for group in groups(pieces) {
        if queue.len() == GROUPS_AT_ONCE
            && let Some(chunks) = queue.pop()
        {
            append(&mut file, chunks?).map_err(failed)?;
        }
        let columns = Arc::clone(&columns);
        queue.push(move || encode(&columns, group));
    }
    while let Some(chunks) = queue.pop() {
        append(&mut file, chunks?).map_err(failed)?;
    }
    file.close().map(drop).map_err(failed)
}

fn begin<W: Write + Send>(
    columns: &[Column],
    storages: &[Storage],
    out: W,
) -> Result<SerializedFileWriter<W>, ParquetError> {
    let fields = columns
        .iter()
        .zip(storages)
        .map(|(column, &storage)| column::describe(&column.name, storage).map(Arc::new));
    let schema = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_, _>>()?).build()?;
    SerializedFileWriter::new(out, Arc::new(schema), Arc::default())
}

fn groups(pieces: Vec<Stored>) -> Vec<Vec<Stored>> {
    let (mut groups, mut group, mut size) = (Vec::new(), Vec::new(), 0);
    for piece in pieces {
        size += piece.size();
        group.push(piece);
        if size >= GROUP_BYTES {
            groups.push(std::mem::take(&mut group));
            size = 0;
        }
    }
    if !group.is_empty() {
        groups.push(group);
    }
    groups
}

fn append<W: Write + Send>(
    file: &mut SerializedFileWriter<W>,
    group: Vec<Chunk>,
) -> Result<(), ParquetError> {
    let mut writer = file.next_row_group()?;
    for (pages, closed) in group {
        writer.append_column(&pages, closed)?;
    }
    writer.close().map(drop)
}

/// The columns of one row group.
fn encode(columns: &[(Storage, ColumnDescPtr)], pieces: Vec<Stored>) -> Result<Vec<Chunk>> {
    let mut gathered: Vec<Gathered> = columns.iter().map(|&(storage, _)| Gathered::new(storage)).collect();
    let count = pieces.len();
    for (index, piece) in pieces.into_iter().enumerate() {
        if index == 1 {
            gathered.iter_mut().for_each(|values| values.reserve(count));
        }
        for row in piece.rows()?.iter() {
            for ((cell, values), (_, column)) in row.zip(&mut gathered).zip(columns) {
                if values.push(cell).is_none() {
                    let message = format!("{} does not fit column {}", cell.text, column.name());
                    return Err(failed(ParquetError::General(message)));
                }
            }
        }
    }
    let mut chunks = Vec::new();
    for (values, (_, column)) in gathered.into_iter().zip(columns) {
        chunks.push(values.encode(Arc::clone(column)).map_err(failed)?);
    }
    Ok(chunks)
}

fn failed(error: ParquetError) -> Error {
    match &error {
        ParquetError::External(cause) if let Some(cause) = cause.downcast_ref() => {
            Error::io("write", "the file", cause)
        }
        _ => Error::failed(format!("cannot write the file: {error}")),
    }
}
