//! The sink of a run: sends rows to the writer, and keeps the progress up to date.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use super::reading::{RoutedBatch, Stream};
use super::router::{Layout, Router, Sink};
use super::summary::shard_of;
use super::{EventKind, FileProgress, Progress};
use crate::diagnostic::{Error, Result};
use crate::job::OutputFormat;
use crate::output::{Output, Target, Writer};
use crate::spill::Spool;
use crate::store::{Shard, Staged, Transaction, Written};
use crate::text::{counted, file_size};

/// The waves that each get an event. Later ones show only in the progress.
const WAVES_ANNOUNCED: u64 = 200;

/// What this process does about a file.
pub enum Duty {
    Write(Target),
    /// It is another shard's.
    Leave,
    Done(Written),
}

pub struct Writing<'a> {
    /// For each file so far.
    pub duties: Vec<Duty>,
    writer: Writer,
    /// `None` for standard output.
    transaction: Option<Arc<Transaction>>,
    shard: Option<&'a Shard>,
    /// For Parquet, whose types come from all values: the files that wait for the last row.
    waiting: Option<Vec<usize>>,
    progress: &'a Progress,
    /// For each link, the warnings and rejects that have had their events.
    announced: Vec<(usize, usize)>,
    /// How many files, from the first, have their final counts in the progress.
    settled: usize,
    /// Whether a file has been closed since the writer was last waited for.
    has_closed: bool,
}

impl<'a> Writing<'a> {
    pub fn new(
        router: &Router,
        transaction: Option<Arc<Transaction>>,
        shard: Option<&'a Shard>,
        spool: Spool,
        progress: &'a Progress,
    ) -> Self {
        let waiting = (router.series.format == OutputFormat::Parquet).then(Vec::new);
        let announced = vec![(0, 0); router.streams.len()];
        Writing {
            duties: Vec::new(),
            writer: Writer::new(spool),
            transaction,
            shard,
            waiting,
            progress,
            announced,
            settled: 0,
            has_closed: false,
        }
    }

    /// Finishes every file.
    pub fn finish(&mut self, router: &mut Router) -> Result<()> {
        self.waiting
            .take()
            .unwrap_or_default()
            .into_iter()
            .try_for_each(|book| self.close(&mut router.layout, book))?;
        self.writer.wait()?;
        self.tick(router)
    }

    /// Settles what to do about each file up to `book`.
    #[inline]
    fn meet(&mut self, layout: &mut Layout, book: usize) -> Result<()> {
        while self.duties.len() <= book {
            let path = layout.placer.books()[self.duties.len()].path.clone();
            let duty = self.duty(layout, &path)?;
            match duty {
                Duty::Write(_) => self.progress.event(EventKind::Opened, format!("opened {path}")),
                Duty::Done(_) => {
                    self.progress.event(EventKind::Staged, format!("kept {path} from the earlier attempt"))
                }
                Duty::Leave => {}
            }
            self.progress
                .update(|snapshot| snapshot.files.push(FileProgress { path, ..FileProgress::default() }));
            self.duties.push(duty);
        }
        Ok(())
    }

    fn duty(&self, layout: &mut Layout, path: &str) -> Result<Duty> {
        if self.shard.is_some_and(|shard| shard_of(self.duties.len(), shard.count) != shard.index) {
            return Ok(Duty::Leave);
        }
        let (shell, appends) = layout.files.shell(path)?;
        let target = |create| Duty::Write(Target { path: path.to_owned(), shell, create });
        let Some(transaction) = self.transaction.clone() else {
            return Ok(target(Arc::new(|| Ok(Box::new(Stdout(0)) as _))));
        };
        if let Some(written) = transaction.resumed(path) {
            return Ok(Duty::Done(written));
        }
        transaction.admit(path)?;
        // A resumed run must find a file that it appends to as it was, so that one is never published early.
        let (path, waits) = (path.to_owned(), appends || layout.placer.wave() == 0);
        Ok(target(Arc::new(move || {
            let mut staged = transaction.create(&path)?;
            if waits {
                staged.hold();
            }
            Ok(Box::new(staged) as _)
        })))
    }

    fn note_finished(&mut self, layout: &Layout) -> Result<()> {
        for (book, written) in self.writer.take_finished()? {
            let path = &layout.placer.books()[book].path;
            self.progress.event(EventKind::Staged, format!("finished {path}, {}", file_size(written.bytes)));
            self.progress.update(|snapshot| snapshot.files[book].bytes = Some(written.bytes));
            self.duties[book] = Duty::Done(written);
        }
        Ok(())
    }

    fn announce(&mut self, router: &Router) {
        for (stream, (warnings, rejects)) in router.streams.iter().zip(&mut self.announced) {
            let account = &stream.stats;
            for warning in &account.warnings[std::mem::replace(warnings, account.warnings.len())..] {
                self.progress.event(EventKind::Warning, warning.to_string());
            }
            for reject in &account.rejects[std::mem::replace(rejects, account.rejects.len())..] {
                self.progress
                    .event(EventKind::Reject, format!("rejected {}: {}", reject.place, reject.reason));
            }
        }
    }
}

impl Sink for Writing<'_> {
    #[inline]
    fn rows(
        &mut self,
        layout: &mut Layout,
        sheet: usize,
        part: &RoutedBatch,
        rows: Range<usize>,
    ) -> Result<()> {
        if !self.writer.is_open(sheet) {
            let book = layout.placer.sheets()[sheet].book;
            self.meet(layout, book)?;
            let Duty::Write(target) = &self.duties[book] else { return Ok(()) };
            let placed = &layout.placer.sheets()[sheet];
            self.writer.open(book, target, sheet, target.shell.encoder(placed.link, &placed.name)?)?;
        }
        self.writer.push(sheet, &part.batch.rows, rows)
    }

    fn close(&mut self, layout: &mut Layout, book: usize) -> Result<()> {
        self.meet(layout, book)?;
        self.has_closed = true;
        match (&mut self.waiting, &self.duties[book]) {
            (_, Duty::Done(kept)) => {
                self.progress.update(|snapshot| snapshot.files[book].bytes = Some(kept.bytes))
            }
            (Some(waiting), _) => waiting.push(book),
            (None, Duty::Write(target)) => self.writer.close(book, target.clone(), layout.sheets_of(book))?,
            (None, _) => {}
        }
        self.note_finished(layout)
    }

    fn wave_ended(&mut self, router: &Router, records: u64) -> Result<()> {
        let wave = router.layout.placer.wave();
        if wave <= WAVES_ANNOUNCED {
            self.progress.event(EventKind::Wave, format!("wave {wave} ended: {}", counted(records, "row")));
        }
        // The next burst may be long in coming, and what is ready must not wait for it.
        if router.streams.iter().any(Stream::may_wait) {
            if std::mem::take(&mut self.has_closed) || self.transaction.is_none() {
                self.writer.flush_streams()?;
            }
            self.tick(router)?;
        }
        Ok(())
    }

    fn tick(&mut self, router: &Router) -> Result<()> {
        self.note_finished(&router.layout)?;
        self.announce(router);
        let (placer, links) = (&router.layout.placer, router.totals());
        self.progress.update(|snapshot| {
            for (file, book) in snapshot.files.iter_mut().zip(placer.books()).skip(self.settled) {
                file.records.clear();
                file.records.resize(links.len(), 0);
                book.sheets
                    .iter()
                    .map(|&sheet| &placer.sheets()[sheet])
                    .for_each(|sheet| file.records[sheet.link] += sheet.records);
            }
            self.settled +=
                snapshot.files[self.settled..].iter().take_while(|file| file.bytes.is_some()).count();
            (snapshot.wave, snapshot.links) = (placer.wave(), links);
        });
        Ok(())
    }
}

impl Output for Staged {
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

impl Output for Stdout {
    fn close(mut self: Box<Self>) -> Result<Written> {
        self.flush().map_err(|error| Error::stdout(&error))?;
        Ok(Written { bytes: self.0, ..Written::default() })
    }
}
