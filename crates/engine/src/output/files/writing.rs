//! The sink of a run: sends rows to the writer, keeps the files' progress up to date, and publishes them.

use std::io::{self, Write};
use std::sync::Arc;

use super::shells::FileShell;
use super::writer::{OpenFile, Target, Writer};
use super::{Placement, Sink};
use crate::diagnostic::{Error, Result};
use crate::job::OutputFormat;
use crate::output::{Records, WriteRejects};
use crate::plan::Plan;
use crate::progress::{EventKind, FileProgress, Progress};
use crate::spill::Spool;
use crate::store::{Begin, Destination, Staged, Transaction, Written, check_unchanged};
use crate::text::{counted, file_size};

/// What this process does about a file.
enum FileState {
    Writing(Target),
    OtherShards,
    Done(Written),
}

pub struct Writing {
    /// For each file so far.
    files: Vec<FileState>,
    writer: Writer,
    begin: Begin,
    to_stdout: bool,
    /// For Parquet, whose types come from all values: the files that wait for the last row.
    waiting: Option<Vec<usize>>,
    progress: Progress,
    /// How many files, from the first, have their final counts in the progress.
    settled: usize,
    /// Whether a file has been closed since the writer was last waited for.
    has_closed: bool,
}

impl Writing {
    pub fn new(placement: &Placement, begin: Begin, spool: Spool, progress: Progress) -> Self {
        Writing {
            files: Vec::new(),
            writer: Writer::new(spool),
            begin,
            to_stdout: placement.series.is_stdout(),
            waiting: (placement.job.format == OutputFormat::Parquet).then(Vec::new),
            progress,
            settled: 0,
            has_closed: false,
        }
    }

    /// Settles what to do about each file up to `book`.
    #[inline]
    fn open_up_to(&mut self, placement: &mut Placement, book: usize) -> Result<()> {
        while self.files.len() <= book {
            let path = placement.placer.books()[self.files.len()].path.clone();
            let state = self.open_next(placement, &path)?;
            match state {
                FileState::Writing(_) => self.progress.event(EventKind::Opened, format!("opened {path}")),
                FileState::Done(_) => {
                    self.progress.event(EventKind::Staged, format!("kept {path} from the earlier attempt"))
                }
                FileState::OtherShards => {}
            }
            self.progress
                .update(|snapshot| snapshot.files.push(FileProgress { path, ..FileProgress::default() }));
            self.files.push(state);
        }
        Ok(())
    }

    fn open_next(&self, placement: &mut Placement, path: &str) -> Result<FileState> {
        if placement.shard_of(self.files.len()) != self.begin.shard.as_ref().map(|shard| shard.index) {
            return Ok(FileState::OtherShards);
        }
        let FileShell { shell, appends } = placement.shells.of(path)?;
        let writing = |create| FileState::Writing(Target { path: path.to_owned(), shell, create });
        let Some(transaction) = placement.shells.transaction.clone() else {
            return Ok(writing(Arc::new(|| Ok(Box::new(Stdout(0)) as _))));
        };
        if let Some(written) = transaction.resumed(path) {
            return Ok(FileState::Done(written));
        }
        transaction.admit(path)?;
        // A resumed run must find a file that it appends to as it was, so that one is never published early.
        let waits = appends || placement.placer.wave() == 0;
        let path = path.to_owned();
        Ok(writing(Arc::new(move || {
            let mut staged = transaction.create(&path)?;
            if waits {
                staged.hold();
            }
            Ok(Box::new(staged) as _)
        })))
    }

    fn note_finished(&mut self, placement: &Placement) -> Result<()> {
        for (book, written) in self.writer.take_finished()? {
            let path = &placement.placer.books()[book].path;
            self.progress.event(EventKind::Staged, format!("finished {path}, {}", file_size(written.bytes)));
            self.progress.update(|snapshot| snapshot.files[book].bytes = Some(written.bytes));
            self.files[book] = FileState::Done(written);
        }
        Ok(())
    }
}

impl Sink for Writing {
    #[inline]
    fn add(&mut self, placement: &mut Placement, sheet: usize, records: Records) -> Result<()> {
        if !self.writer.is_open(sheet) {
            let book = placement.placer.sheets()[sheet].book;
            self.open_up_to(placement, book)?;
            let FileState::Writing(target) = &self.files[book] else { return Ok(()) };
            let placed = &placement.placer.sheets()[sheet];
            self.writer.open(book, target, sheet, target.shell.encoder(placed.link, &placed.name)?)?;
        }
        self.writer.push(sheet, &records.batch.rows, records.range)
    }

    fn close(&mut self, placement: &mut Placement, book: usize) -> Result<()> {
        self.open_up_to(placement, book)?;
        self.has_closed = true;
        match (&mut self.waiting, &self.files[book]) {
            (_, FileState::Done(kept)) => {
                self.progress.update(|snapshot| snapshot.files[book].bytes = Some(kept.bytes))
            }
            (Some(waiting), _) => waiting.push(book),
            (None, FileState::Writing(target)) => {
                self.writer.close(book, target.clone(), placement.sheets_of(book))?
            }
            (None, FileState::OtherShards) => {}
        }
        self.note_finished(placement)
    }

    fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_closed) || self.to_stdout {
            self.writer.flush_streams()?;
        }
        Ok(())
    }

    fn tick(&mut self, placement: &Placement) -> Result<()> {
        self.note_finished(placement)?;
        let placer = &placement.placer;
        self.progress.update(|snapshot| {
            for (file, book) in snapshot.files.iter_mut().zip(placer.books()).skip(self.settled) {
                file.records.clear();
                file.records.resize(placement.tables.len(), 0);
                for &index in &book.sheets {
                    let sheet = &placer.sheets()[index];
                    file.records[sheet.link] += sheet.records;
                }
            }
            self.settled +=
                snapshot.files[self.settled..].iter().take_while(|file| file.bytes.is_some()).count();
        });
        Ok(())
    }

    fn finish(&mut self, placement: &mut Placement) -> Result<()> {
        for book in self.waiting.take().unwrap_or_default() {
            self.close(placement, book)?;
        }
        self.writer.wait()?;
        self.note_finished(placement)
    }

    fn publish(&mut self, placement: &Placement, plan: &mut Plan, rejects: WriteRejects) -> Result<()> {
        for (file, book) in plan.files.iter_mut().zip(placement.planned_books()) {
            if let FileState::Done(written) = &self.files[book] {
                file.bytes = Some(written.bytes);
                file.hash = Some(written.hash.clone()).filter(|hash| !hash.is_empty());
            }
        }
        let transaction = match placement.shells.transaction.clone() {
            Some(transaction) => transaction,
            None if plan.rejects_file.is_some() => Arc::new(placement.destination.begin(self.begin.clone())?),
            None => return check_unchanged(&self.begin.sources),
        };
        if let Some(path) = &plan.rejects_file
            && self.begin.shard.as_ref().is_none_or(|shard| shard.index == 0)
        {
            stage_rejects(&placement.destination, &transaction, path, rejects)?;
        }
        plan.set_impact(transaction.commit(&placement.outputs(plan))?);
        Ok(())
    }
}

/// Writes the rejects file, which is published with the transaction's other files.
pub fn stage_rejects(
    destination: &Destination,
    transaction: &Transaction,
    path: &str,
    rejects: WriteRejects,
) -> Result<()> {
    if transaction.resumed(path).is_some() {
        return Ok(());
    }
    let existing = if destination.appends() { destination.existing(path)? } else { None };
    transaction.admit(path)?;
    let mut staged = transaction.create(path)?;
    staged.hold();
    let failed = |error| Error::io("write", path, &error);
    if let Some(entry) = &existing {
        io::copy(&mut entry.open()?, &mut staged).map_err(failed)?;
    }
    rejects(&mut staged, existing.is_none()).map_err(failed)?;
    staged.finish().map(drop)
}

/// Adds to a run's error the files that `publish = "each"` has released.
pub fn with_released(error: Error, transaction: Option<&Transaction>) -> Error {
    let released = transaction.map_or(0, Transaction::released);
    if released == 0 {
        return error;
    }
    let stay = format!("what was released before this stays: {}", counted(released as u64, "file"));
    let hint = error.hint.as_ref().map_or(stay.clone(), |hint| format!("{hint}; {stay}"));
    error.hint(hint)
}

impl OpenFile for Staged {
    fn close(self: Box<Self>) -> Result<Written> {
        self.finish()
    }
}

/// Standard output, and the bytes written to it.
struct Stdout(u64);

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write_all(bytes).map_err(|error| io::Error::other(Error::stdout(&error)))?;
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

impl OpenFile for Stdout {
    fn close(mut self: Box<Self>) -> Result<Written> {
        self.flush().map_err(|error| Error::stdout(&error))?;
        Ok(Written { bytes: self.0, ..Written::default() })
    }
}
