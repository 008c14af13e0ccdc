//! Parquet files. Pages are decoded in order, and their values are spelt on all cores.

mod leaf;
mod meaning;
mod shape;

use std::fs::File;
use std::sync::Arc;

use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::building::{BATCH_WEIGHT, Building};
use super::input::{Cut, Pipeline};
use super::names::check_width;
use super::{Origin, Request, Source, SourceBatch, unique_names};
use crate::diagnostic::{Error, Result};
use crate::parallel::Cancel;
use crate::store::Entry;
use crate::table::{Column, Kind};
use leaf::Leaf;
use meaning::Meaning;
use shape::{Levels, Shape};

pub struct Parquet {
    columns: Vec<Column>,
    records: u64,
    batches: Pipeline<Chunks, SourceBatch>,
}

/// Reads the file some records at a time.
struct Chunks {
    file: SerializedFileReader<File>,
    meanings: Vec<Meaning>,
    origin: Arc<Origin>,
    cancel: Cancel,
    next_group: usize,
    readers: Vec<ColumnReader>,
    left_in_group: usize,
    read: u64,
    /// How many records to read next. It follows their size, which a dictionary can hide.
    step: usize,
}

/// Some records, column by column.
struct Chunk {
    leaves: Vec<Leaf>,
    numbers: std::ops::Range<u64>,
}

impl Parquet {
    pub fn open(entry: &Entry, request: &Request) -> Result<Self> {
        request.check_range()?;
        let origin = Arc::new(Origin::of(entry));
        let file = SerializedFileReader::new(entry.file()?).map_err(|error| unreadable(&origin, &error))?;
        let about = file.metadata().file_metadata();
        let (schema, records) = (about.schema_descr(), about.num_rows().max(0) as u64);
        let fields = schema.root_schema().get_fields();
        check_width(fields.len()).map_err(|error| error.at(origin.place()))?;
        let meanings: Vec<Meaning> = schema.columns().iter().map(|column| Meaning::of(column)).collect();
        let (mut shapes, mut columns) = (Vec::<Shape>::new(), Vec::new());
        let names = unique_names((0..).zip(fields.iter().map(|field| field.name())));
        for ((letter, field), name) in (0..).zip(fields).zip(names) {
            let first = shapes.last().map_or(0, |shape| shape.leaves.end);
            shapes
                .push(Shape::of(field, Levels::default(), first).map_err(|error| error.at(origin.place()))?);
            let plain =
                schema.columns().get(first).filter(|leaf| field.is_primitive() && leaf.max_rep_level() == 0);
            let kind = plain.map_or(Kind::Json, |leaf| meanings[first].kind(leaf.physical_type()));
            columns.push(Column { letter: Some(letter), ..Column::new(name, kind) });
        }
        let chunks = Chunks {
            file,
            meanings,
            origin: Arc::clone(&origin),
            cancel: request.cancel.clone(),
            next_group: 0,
            readers: Vec::new(),
            left_in_group: 0,
            read: 0,
            step: 16,
        };
        Ok(Parquet {
            columns,
            records,
            batches: Pipeline::new(chunks, false, move |chunk| Ok(chunk.spell(&shapes, &origin))),
        })
    }
}

fn unreadable(origin: &Origin, error: &ParquetError) -> Error {
    let reason = error.to_string();
    Error::failed(format!("cannot be read as Parquet: {}", reason.trim_start_matches("Parquet error: ")))
        .at(origin.place())
        .hint("check that the file is whole and not encrypted, or set format if it is something else")
}

impl Chunks {
    fn read(&mut self) -> Result<Chunk, ParquetError> {
        while self.left_in_group == 0 && self.next_group < self.file.num_row_groups() {
            let group = self.file.get_row_group(self.next_group)?;
            self.readers = (0..group.num_columns())
                .map(|column| group.get_column_reader(column))
                .collect::<Result<_, _>>()?;
            self.left_in_group =
                if self.readers.is_empty() { 0 } else { usize::try_from(group.metadata().num_rows())? };
            self.next_group += 1;
        }
        let records = self.step.min(self.left_in_group);
        let leaves = self.readers.iter_mut().zip(&self.meanings).map(|(reader, &meaning)| {
            let short =
                || ParquetError::General("a column has fewer values than its row group has rows".to_owned());
            Leaf::read(reader, meaning, records)?.ok_or_else(short)
        });
        let leaves: Vec<Leaf> = leaves.collect::<Result<_, _>>()?;
        let weight: usize = leaves.iter().map(|leaf| leaf.weight().max(records * 8)).sum();
        self.step = (records * BATCH_WEIGHT / weight.max(1)).clamp(1, self.step * 8);
        self.left_in_group -= records;
        self.read += records as u64;
        Ok(Chunk { leaves, numbers: self.read - records as u64 + 1..self.read + 1 })
    }
}

impl Cut for Chunks {
    type Piece = Chunk;

    fn cut(&mut self) -> Result<(Chunk, bool)> {
        self.cancel.check()?;
        let chunk = self.read().map_err(|error| unreadable(&self.origin, &error))?;
        Ok((chunk, self.left_in_group == 0 && self.next_group == self.file.num_row_groups()))
    }
}

impl Chunk {
    fn spell(mut self, shapes: &[Shape], origin: &Arc<Origin>) -> SourceBatch {
        let mut building = Building::new(origin);
        for number in self.numbers {
            shapes
                .iter()
                .enumerate()
                .for_each(|(column, shape)| shape.push(column, &mut self.leaves, &mut building));
            building.end_row(number);
        }
        SourceBatch { consumed: building.batch.rows.len() as u64, ..building.batch }
    }
}

impl Source for Parquet {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        Some(self.records)
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        self.batches.pop()
    }
}
