//! Reads one link: its source, its columns, its steps, its output's limits, then its waves and routes.

use std::sync::Arc;

use super::marker::RowMarker;
use super::routed::{Opened, Report, RoutedBatch};
use crate::diagnostic::{Code, Error, Place, Result, Warning};
use crate::formula::Scope;
use crate::job::{OnError, OutputFormat, SourceKind, WorkArea};
use crate::output::{self, CellFormulas, Learnt};
use crate::source::Request;
use crate::step::columns::{self, Selection};
use crate::step::{self, Context, Input, Notes, Pipeline, SourceRows, Stacked, Step, array, position_of};
use crate::store::Entry;
use crate::table::{Batch, Column};
use crate::text::listed;
use crate::work_area;

/// What a link is read for.
#[derive(Clone, Copy, Default)]
pub struct Purpose {
    /// To see the source as it is, whatever the job makes of it.
    pub as_it_is: bool,
    pub refresh: bool,
    pub resume: bool,
}

/// A link being read.
pub struct LinkReader {
    input: Box<dyn Input>,
    /// The checks of its output, which see only the columns that are written.
    limits: Vec<Box<dyn Step>>,
    marker: RowMarker,
    on_error: OnError,
    hides_rejects: bool,
    /// Whether other links need its rows.
    is_shared: bool,
    /// What is left to say at the end; `None` once that is said.
    last_notes: Option<Notes>,
    /// Those that go out with the first batch.
    warnings: Vec<Warning>,
}

impl LinkReader {
    /// Opens a link. The tables that it needs are in `context`.
    pub fn open(request: &Request, purpose: Purpose, context: Context) -> Result<(LinkReader, Opened)> {
        let (reading, shaping) = (request.link(), &request.job.links[request.index].shaping);
        let is_stream = reading.kind == SourceKind::Pipe
            || reading.source.len() == 1 && request.files()?.iter().any(Entry::is_stream);
        let burst = reading.fetch.burst().filter(|_| !purpose.as_it_is);
        let last_notes = Some(Notes::new(&context.origins));
        let (mut pipeline, opened) = open_input(request, purpose, context)?;
        let on_error = pipeline.on_error;

        let mut fields = None;
        if let Some(field) = &shaping.array_field {
            let first = burst.filter(|_| is_stream).or(request.glance.then_some(array::FIRST_RECORDS));
            fields = Some(array::add(&mut pipeline, field, first)?);
            for name in shaping.marking_columns() {
                array::check_name(name, &pipeline.columns)?;
            }
        }
        let mut available = pipeline.columns.clone();
        let data_columns = available.iter().take_while(|column| column.take.is_none()).count();
        let for_cells = CellFormulas::columns_of(&shaping.cells);
        let in_source =
            for_cells.iter().map(String::as_str).filter(|name| position_of(&available, name).is_ok());
        let selection = Selection {
            entries: &reading.columns,
            key: "columns",
            passing: fields.filter(|_| !purpose.as_it_is).unwrap_or(data_columns),
            propagate: reading.propagate,
            needed: if shaping.has_steps() {
                Vec::new()
            } else {
                shaping.marking_columns().chain(shaping.key.as_deref()).chain(in_source).collect()
            },
            keeps_amounts: purpose.as_it_is
                || shaping.key.is_some() && shaping.format.is_none() && !shaping.has_steps(),
            drops_zone: shaping.format == Some(OutputFormat::Xlsx),
        };
        let mut listed = columns::add(&mut pipeline, &selection).map_err(|error| in_files(error, request))?;
        step::add_all(&mut pipeline, &shaping.steps)?;
        if shaping.has_steps() {
            listed = pipeline.columns.len();
            available.clone_from(&pipeline.columns);
            fields = None;
        }

        let mut marker = RowMarker::new(shaping, &pipeline.columns, listed, &available)?;
        marker.watches_record = fields.is_some_and(|count| watches_record(request, &available[..count]));
        let columns = marker.written_columns(&pipeline.columns);
        let mut cells = None;
        if !shaping.cells.is_empty() && !columns.is_empty() && shaping.format.is_some() {
            marker.carry(&pipeline.columns, &for_cells);
            let scope = Scope { columns: &marker.written_columns(&pipeline.columns), ..pipeline.scope() };
            cells = Some(Arc::new(CellFormulas::bind(&shaping.cells, &scope)?));
        }
        let learnt = Learnt::default();
        let limits = match shaping.format {
            Some(format) => output::limits(&request.job, request.index, format, &columns, &learnt)?,
            None => Vec::new(),
        };
        let opened = Opened {
            columns,
            cells,
            shared_columns: pipeline.columns.clone(),
            has_partition: marker.has_partition.clone(),
            learnt,
            is_live: burst.is_some() && (is_stream || reading.kind == SourceKind::Database),
            ..opened
        };
        let reader = LinkReader {
            input: pipeline.take_input(),
            limits,
            marker,
            on_error,
            hides_rejects: shaping.hides_rejects,
            is_shared: shaping.key.is_some() || shaping.is_needed,
            last_notes,
            warnings: passed_over(&request.found()?.presumed_own).into_iter().collect(),
        };
        Ok((reader, opened))
    }

    /// The next batch and what there is to say of it, or `None` at the end.
    pub fn next(&mut self) -> Result<Option<(RoutedBatch, Report)>> {
        let Some(last_notes) = &mut self.last_notes else { return Ok(None) };
        let (batch, mut notes) = match self.input.next()? {
            Some(next) => next,
            None => {
                for step in &mut self.limits {
                    while step.finish(last_notes)?.is_some() {}
                }
                (Batch::default(), self.last_notes.take().unwrap_or_default())
            }
        };
        notes.warnings.splice(..0, self.warnings.drain(..));
        let shared = if self.is_shared { batch.clone().records() } else { Batch::default() };
        let (mut written, keys) = self.marker.split(batch);
        for step in &mut self.limits {
            written = step.push(written, &mut notes)?;
        }
        notes.rejections.sort_by(|a, b| (&a.place.file, a.place.row).cmp(&(&b.place.file, b.place.row)));
        if self.on_error == OnError::Fail && !notes.rejections.is_empty() {
            return Err(notes.rejections.swap_remove(0).into_error());
        }
        if self.hides_rejects {
            for rejection in &mut notes.rejections {
                rejection.hide_values();
            }
        }
        let (routed, routes) = self.marker.mark(written, &keys, &mut notes)?;
        Ok(Some((routed, Report { notes, routes, shared })))
    }
}

/// A pipeline that starts at the link's source, or at the links that it takes its rows from.
fn open_input(request: &Request, purpose: Purpose, context: Context) -> Result<(Pipeline, Opened)> {
    let reading = request.link();
    let on_error = if purpose.as_it_is { OnError::Reject } else { reading.on_error };
    if reading.kind == SourceKind::Links {
        let from = &request.job.links[request.index].shaping.from;
        let tables: Vec<_> = from.iter().map(|&link| context.table(link)).collect();
        let (mut rows, columns) = Stacked::new(&tables, &context.origins);
        rows.left = reading.limit.unwrap_or(u64::MAX);
        let size = Some(tables.iter().map(|table| table.count).sum());
        return Ok((Pipeline::new(rows, columns, on_error, context), Opened { size, ..Opened::default() }));
    }
    let mut request = request.clone();
    let link = &request.job.links[request.index];
    // A work area saves every column.
    if link.work_area == WorkArea::Discard && !purpose.as_it_is {
        request.read_columns = step::read_columns(link).map(Arc::new);
    }
    let work_area::Opened { source, age, reading: live_reading } =
        work_area::open(&request, purpose.refresh, purpose.resume)?;
    let opened = Opened {
        size: reading.limit.or(source.size()),
        detected: source.detected(),
        work_area_age: age,
        reading: live_reading,
        ..Opened::default()
    };
    let columns = source.columns().to_vec();
    let mut rows = SourceRows::new(source, reading, &context.origins);
    if purpose.as_it_is {
        rows = rows.unchecked();
    }
    Ok((Pipeline::new(rows, columns, on_error, context), opened))
}

/// Says which files a column was looked for in, if there are several.
fn in_files(error: Error, request: &Request) -> Error {
    match request.files() {
        Ok([first, rest @ ..]) if !rest.is_empty() => {
            error.at(Place::file(format!("{} and {} more", first.label, rest.len())))
        }
        _ => error,
    }
}

/// Whether the column that marks a link's waves is a record's own, and none of its array's `fields`.
fn watches_record(request: &Request, fields: &[Column]) -> bool {
    let Some((name, _)) = &request.job.links[request.index].shaping.waves else { return false };
    position_of(fields, request.link().source_name(name)).is_err()
}

/// Names the files that a wildcard took for the job's own outputs, although no run is known to have written them.
fn passed_over(files: &[String]) -> Option<Warning> {
    let message = format!(
        "the wildcard passes over what is named like this job's outputs: {}; \
         if that is a source, write the output to another folder",
        listed(files)
    );
    (!files.is_empty()).then(|| Warning::new(Code::NamedLikeOutput, message))
}
