//! Parquet files, with row groups encoded side by side.

mod column;
mod profile;

pub use profile::Profile;

use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::errors::ParquetError;
use parquet::file::properties::{WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, Type};

use crate::diagnostic::{Error, Result};
use crate::parallel::Ordered;
use crate::table::{Column, Rows};
use column::Gathered;
use profile::Storage;

/// A row group ends with the piece that takes its packed rows past this size.
const GROUP_WEIGHT: usize = 16 << 20;

/// How many row groups are in memory at once, besides the one being gathered.
const GROUPS_AHEAD: usize = 2;

/// What encoding a row group needs.
struct Encoding {
    columns: Vec<(Storage, ColumnDescPtr)>,
    properties: WriterPropertiesPtr,
}

/// Each column's pages, and what the footer says of them.
type Group = Vec<(Bytes, ColumnCloseResult)>;

/// Writes a whole file. `profile` must have seen every row.
pub fn write(
    columns: &[Column],
    profile: &Profile,
    pieces: &mut dyn Iterator<Item = Result<Rows>>,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let storages: Vec<Storage> =
        columns.iter().enumerate().map(|(index, column)| profile.storage(index, column)).collect();
    let mut file = begin(columns, &storages, out).map_err(failed)?;
    let columns = storages.into_iter().zip(file.schema_descr().columns().iter().cloned()).collect();
    let encoding = Arc::new(Encoding { columns, properties: Arc::clone(file.properties()) });
    let (mut queue, mut queued) = (Ordered::default(), 0);
    loop {
        let rows = next_group(pieces)?;
        if !rows.is_empty() {
            let encoding = Arc::clone(&encoding);
            queue.push(move || encoding.encode(rows));
            queued += 1;
            if queued <= GROUPS_AHEAD {
                continue;
            }
        }
        let Some(group) = queue.pop() else { return file.close().map(drop).map_err(failed) };
        group.and_then(|group| append(&mut file, group)).map_err(failed)?;
        queued -= 1;
    }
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
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))
}

fn next_group(pieces: &mut dyn Iterator<Item = Result<Rows>>) -> Result<Vec<Rows>> {
    let (mut group, mut weight) = (Vec::new(), 0);
    while weight < GROUP_WEIGHT
        && let Some(rows) = pieces.next().transpose()?
    {
        weight += rows.weight();
        group.extend((!rows.is_empty()).then_some(rows));
    }
    Ok(group)
}

fn append<W: Write + Send>(file: &mut SerializedFileWriter<W>, group: Group) -> Result<(), ParquetError> {
    let mut writer = file.next_row_group()?;
    group.into_iter().try_for_each(|(pages, closed)| writer.append_column(&pages, closed))?;
    writer.close().map(drop)
}

impl Encoding {
    fn encode(&self, pieces: Vec<Rows>) -> Result<Group, ParquetError> {
        let mut buffers: Vec<_> = self.columns.iter().map(|_| TrackedWrite::new(Vec::new())).collect();
        let writers = self.columns.iter().zip(&mut buffers).map(|((_, column), buffer)| {
            get_column_writer(
                Arc::clone(column),
                Arc::clone(&self.properties),
                Box::new(SerializedPageWriter::new(buffer)),
            )
        });
        let mut writers: Vec<ColumnWriter> = writers.collect();
        for rows in pieces {
            self.gather(&rows)?
                .into_iter()
                .zip(&mut writers)
                .try_for_each(|(values, writer)| values.write(writer).map(drop))?;
        }
        let closed: Vec<_> = writers.into_iter().map(ColumnWriter::close).collect::<Result<_, _>>()?;
        buffers
            .into_iter()
            .zip(closed)
            .map(|(buffer, closed)| Ok((buffer.into_inner()?.into(), closed)))
            .collect()
    }

    fn gather(&self, rows: &Rows) -> Result<Vec<Gathered>, ParquetError> {
        let mut gathered: Vec<Gathered> = self.columns.iter().map(|_| Gathered::default()).collect();
        for row in rows.iter() {
            for ((cell, values), (storage, column)) in row.zip(&mut gathered).zip(&self.columns) {
                let misfit =
                    || ParquetError::General(format!("{} does not fit column {}", cell.text, column.name()));
                values.push(cell, *storage).ok_or_else(misfit)?;
            }
        }
        Ok(gathered)
    }
}

fn failed(error: ParquetError) -> Error {
    match &error {
        ParquetError::External(cause) if let Some(cause) = cause.downcast_ref() => {
            Error::io("write", "the file", cause)
        }
        _ => Error::failed(format!("cannot write the file: {error}")),
    }
}
