//! Several files read as one table, in their order.

mod early;
mod folders;
mod listed;
mod table;

use std::collections::VecDeque;
use std::sync::Arc;

use super::Held;
use super::delimited::Delimited;
use super::input::Input;
use super::names::check_width;
use super::open::{file_format, open_file};
use super::workbook::{CellLabel, check_unmoved};
use super::{Fault, Origin, Request, Source, SourceBatch};
use crate::diagnostic::{Cause, Error, Place, Result, Warning};
use crate::job::{OnError, SourceFormat};
use crate::parallel::Ordered;
use crate::spill::Spool;
use crate::store::Entry;
use crate::table::Column;
use early::ReadEarly;
use folders::FolderColumns;
pub use folders::has_folder_columns;
pub use listed::Listed;
pub use table::{Places, Table};

/// How many files are started before their turn, and how many batches of each are read.
const FILES_AHEAD: usize = 4;
const BATCHES_AHEAD: usize = 4;

/// How much waits in memory of a file that may yet be rejected, and of the files that are read early.
const HELD_IN_MEMORY: usize = 16 << 20;

/// To learn the columns of a small workbook is much of the work of reading it. So files up to the first size
/// are read whole when they are opened, until together they reach the second.
const SMALL_FILE: u64 = 256 << 10;
const SMALL_FILES: u64 = 32 << 20;

/// A glance looks at no more files than this.
const FILES_AT_A_GLANCE: usize = 20;

/// A file whose columns are known.
enum Known {
    Delimited(Box<Delimited>),
    Open(Box<dyn Source>),
    /// It was closed again, so that a thousand workbooks do not take a thousand times the memory.
    Closed(Vec<Column>, Vec<CellLabel>),
}

impl Known {
    /// With a spool, the rows of a file that would be closed are read into that.
    fn look_at(entry: &Entry, request: &Request, stays_open: bool, spool: Option<Spool>) -> Result<Known> {
        request.cancel.check()?;
        let format = file_format(entry, request);
        if matches!(format, SourceFormat::Csv | SourceFormat::Tsv) {
            return Ok(Known::Delimited(Box::new(Delimited::open(
                Input::of(entry, request)?,
                format,
                request,
            )?)));
        }
        let source = open_file(entry, request)?;
        Ok(if stays_open || entry.is_stream() || matches!(format, SourceFormat::Json | SourceFormat::Jsonl) {
            Known::Open(source)
        } else if let Some(spool) = spool {
            Known::Open(Box::new(ReadEarly::new(source, &spool)?))
        } else {
            Known::Closed(source.columns().to_vec(), source.cell_labels().to_vec())
        })
    }

    fn source(&self) -> Option<&dyn Source> {
        match self {
            Known::Delimited(source) => Some(source.as_ref()),
            Known::Open(source) => Some(source.as_ref()),
            Known::Closed(..) => None,
        }
    }

    fn columns(&self) -> &[Column] {
        match self {
            Known::Closed(columns, _) => columns,
            open => open.source().map_or(&[], Source::columns),
        }
    }

    fn cell_labels(&self) -> &[CellLabel] {
        match self {
            Known::Closed(_, labels) => labels,
            open => open.source().map_or(&[], Source::cell_labels),
        }
    }
}

/// A file that waits for its turn.
struct Waiting {
    index: usize,
    entry: Entry,
    known: Result<Known>,
    folders: FolderColumns,
    /// How its columns differ from those of the files before it.
    changes: Vec<Warning>,
}

/// A file that is being read.
struct Reading {
    index: usize,
    entry: Entry,
    origin: Arc<Origin>,
    ready: VecDeque<Held>,
    /// How many rows have been read.
    rows: u64,
    rest: Option<(Box<dyn Source>, Places)>,
    /// Its reader's measure of its size.
    size: Option<u64>,
}

pub struct Joined {
    request: Request,
    table: Arc<Table>,
    columns: Vec<Column>,
    detected: Vec<(String, String)>,
    size: u64,
    waiting: VecDeque<Waiting>,
    started: Ordered<Result<Reading>>,
    ahead: usize,
    current: Option<Reading>,
}

impl Joined {
    pub fn open(entries: &[Entry], request: &Request) -> Result<Self> {
        let entries = if request.glance { &entries[..entries.len().min(FILES_AT_A_GLANCE)] } else { entries };
        let mut known = look_at_all(entries, request)?;
        let folders = FolderColumns::of_each(entries, request);
        refuse_misfits(&mut known, entries, &folders, request)?;
        let delimited = known.iter_mut().filter_map(|known| match known {
            Ok(Known::Delimited(file)) => Some(file.as_mut()),
            _ => None,
        });
        Delimited::agree(&mut delimited.collect::<Vec<_>>());
        let detected = known.iter().flatten().find_map(Known::source).map_or_else(Vec::new, Source::detected);
        let mut table = Table::default();
        let mut waiting = VecDeque::new();
        for (index, (known, folders)) in known.into_iter().zip(folders).enumerate() {
            let entry = entries[index].clone();
            let changes = known
                .iter()
                .flat_map(|known| table.add(&entry.label, &folders.after(known.columns())))
                .collect();
            waiting.push_back(Waiting { index, entry, known, folders, changes });
        }
        let columns = table.columns();
        check_width(columns.len())?;
        Ok(Joined {
            request: request.clone(),
            table: Arc::new(table),
            columns,
            detected,
            size: entries.iter().map(|entry| entry.size).sum(),
            waiting,
            started: Ordered::for_files(),
            ahead: 0,
            current: None,
        })
    }

    fn next_file(&mut self) -> Result<Option<Reading>> {
        while self.ahead < FILES_AHEAD
            && let Some(file) = self.waiting.pop_front()
        {
            let (table, request) = (Arc::clone(&self.table), self.request.clone());
            self.started.push(move || file.start(&table, &request));
            self.ahead += 1;
        }
        self.ahead = self.ahead.saturating_sub(1);
        let mut file = self.started.pop().transpose()?;
        if self.request.link().on_error == OnError::Reject && !self.request.glance {
            file.iter_mut().try_for_each(|file| file.hold_rest(&self.request))?;
        }
        Ok(file)
    }
}

/// Opens every file, several at a time. An unreadable one is an error here unless it can be rejected.
fn look_at_all(entries: &[Entry], request: &Request) -> Result<Vec<Result<Known>>> {
    let (mut queue, mut known) = (Ordered::for_files(), Vec::new());
    let wants_all_rows = !request.glance && request.link().limit.is_none();
    let (spool, mut small_size) = (Spool::new(HELD_IN_MEMORY), 0);
    for (index, entry) in entries.iter().enumerate() {
        let is_small = wants_all_rows && entry.size <= SMALL_FILE && small_size < SMALL_FILES;
        if is_small {
            small_size += entry.size;
        }
        let (entry, request, spool) = (entry.clone(), request.clone(), is_small.then(|| spool.clone()));
        queue.push(move || Known::look_at(&entry, &request, index < FILES_AHEAD, spool));
    }
    while let Some(file) = queue.pop() {
        known.push(match file {
            Err(error) if entries.len() == 1 => return Err(error),
            Err(error) => Err(set_aside(error, request)?),
            file => file,
        });
    }
    Ok(known)
}

/// Refuses each file that lacks a listed column, or in which a `cell` has moved.
fn refuse_misfits(
    known: &mut [Result<Known>],
    entries: &[Entry],
    folders: &[FolderColumns],
    request: &Request,
) -> Result<()> {
    let with_folders = |(file, folders): (&Result<Known>, &FolderColumns)| {
        folders.after(file.as_ref().map_or(&[], Known::columns))
    };
    let columns: Vec<Vec<Column>> = known.iter().zip(folders).map(with_folders).collect();
    let mut listed = Listed::among(request.link(), columns.iter().map(Vec::as_slice));
    if request.found()?.is_inbox && request.job.links[request.index].shaping.array_field.is_none() {
        listed.add_absent(request.link());
    }
    let labels: Vec<_> = known.iter().map(|file| file.as_ref().map_or(&[][..], Known::cell_labels)).collect();
    for (index, unmoved) in check_unmoved(&labels).into_iter().enumerate() {
        if let Err(error) = unmoved.and_then(|()| listed.check(&columns[index])) {
            known[index] = Err(set_aside(error.at(Place::file(&entries[index].label)), request)?);
        }
    }
    match known.first() {
        Some(Err(error)) if known.iter().all(Result::is_err) => Err(error.clone()),
        _ => Ok(()),
    }
}

/// The error to reject a file with; or, if the link rejects none, the error that stops it.
fn set_aside(error: Error, request: &Request) -> Result<Error> {
    match error.cause {
        _ if can_reject(&error, request) => Ok(error),
        Cause::Failed => Err(error.rejectable("files")),
        _ => Err(error),
    }
}

/// A batch that rejects the whole of a link's file number `index`.
pub fn rejection(entry: &Entry, index: usize, error: &Error) -> SourceBatch {
    let reason = error.place.row.map_or(error.message.clone(), |row| format!("row {row}: {}", error.message));
    let fault = Fault { reason, hint: error.hint.clone(), ..Fault::default() };
    let faults = vec![fault];
    let origin = Arc::new(Origin { index, ..Origin::of(entry) });
    SourceBatch { faults, consumed: entry.size, origin, ..SourceBatch::default() }
}

/// Whether the link rejects a file that has this error.
pub fn can_reject(error: &Error, request: &Request) -> bool {
    error.cause == Cause::Failed && request.link().on_error == OnError::Reject
}

impl Waiting {
    fn start(self, table: &Table, request: &Request) -> Result<Reading> {
        let (origin, ready, rows, rest, size) = Default::default();
        let mut reading = Reading { index: self.index, entry: self.entry, origin, ready, rows, rest, size };
        if !self.changes.is_empty() {
            reading
                .ready
                .push_back(Held::in_memory(SourceBatch { warnings: self.changes, ..reading.no_rows() }));
        }
        let started = self.known.and_then(|known| reading.open(known, &self.folders, table, request));
        started.or_else(|error| reading.reject(error, request)).map(|()| reading)
    }
}

impl Reading {
    fn open(
        &mut self,
        known: Known,
        folders: &FolderColumns,
        table: &Table,
        request: &Request,
    ) -> Result<()> {
        let source: Box<dyn Source> = match known {
            Known::Delimited(source) => source,
            Known::Open(source) => source,
            Known::Closed(..) => open_file(&self.entry, request)?,
        };
        let changed = || Error::failed("the file changed during the run").at(Place::file(&self.entry.label));
        let mut places = table.places(&folders.after(source.columns())).ok_or_else(changed)?;
        places.constants = folders.values_after(source.columns());
        self.size = source.size();
        self.rest = Some((source, places));
        for _ in 0..BATCHES_AHEAD {
            let batch = self.read()?;
            self.ready.extend(batch.map(Held::in_memory));
        }
        Ok(())
    }

    fn no_rows(&self) -> SourceBatch {
        SourceBatch {
            origin: Arc::new(Origin { index: self.index, ..Origin::of(&self.entry) }),
            ..SourceBatch::default()
        }
    }

    /// Puts a fault in place of all that the file has given, if the link rejects files.
    fn reject(&mut self, error: Error, request: &Request) -> Result<()> {
        if !can_reject(&error, request) {
            return Err(error);
        }
        let batch = rejection(&self.entry, self.index, &error);
        (self.ready, self.rest) = ([Held::in_memory(batch)].into(), None);
        Ok(())
    }

    /// Reads all that the link may take before any of it is handed on, so that a file is rejected
    /// whole wherever its damage is. A named pipe is followed as it comes.
    fn hold_rest(&mut self, request: &Request) -> Result<()> {
        let spool = Spool::new(HELD_IN_MEMORY);
        while !self.entry.is_stream() && request.link().limit.is_none_or(|limit| self.rows < limit) {
            request.cancel.check()?;
            match self.read() {
                Ok(Some(batch)) => self.ready.push_back(Held::in_spool(batch, &spool)?),
                Ok(None) => break,
                Err(error) => return self.reject(error, request),
            }
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        match self.ready.pop_front() {
            Some(held) => held.release().map(Some),
            None => self.read(),
        }
    }

    fn read(&mut self) -> Result<Option<SourceBatch>> {
        let Some((source, places)) = &mut self.rest else { return Ok(None) };
        let Some(mut batch) = source.next()? else {
            self.rest = None;
            return Ok(None);
        };
        places.arrange(&mut batch);
        batch.revise_origin(&mut self.origin, |origin| origin.index = self.index);
        let share =
            |whole: u64| (u128::from(batch.consumed) * u128::from(self.entry.size)).checked_div(whole.into());
        batch.consumed = self.size.and_then(share).unwrap_or(0) as u64;
        self.rows += batch.rows.len() as u64;
        Ok(Some(batch))
    }
}

impl Source for Joined {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        loop {
            if let Some(batch) = self.current.as_mut().map_or(Ok(None), Reading::next)? {
                return Ok(Some(batch));
            }
            self.current = self.next_file()?;
            if self.current.is_none() {
                return Ok(None);
            }
        }
    }

    fn detected(&self) -> Vec<(String, String)> {
        self.detected.clone()
    }
}
