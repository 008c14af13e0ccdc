//! Gathers each sheet's rows into pieces, encodes them on all cores, and finishes files.
//!
//! A piece ends where its sheet's own rows reach a weight, never where a batch, a thread or a lack
//! of memory would put it. That is why the same input gives the same bytes.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::{Place, Result};
use crate::output::xlsx::Figures;
use crate::output::{Encoded, Encoder, Filled, Piece, Shell, write_failed};
use crate::parallel::Ordered;
use crate::spill::{Spool, Stored};
use crate::store::Written;
use crate::table::Rows;

/// The packed weight of a piece. Its XML is then about a megabyte.
const PIECE_WEIGHT: usize = 256 << 10;
/// The weight of unfinished pieces, over all sheets, at which they are moved to the spool.
const UNFINISHED_WEIGHT: usize = 12 << 20;
/// The most files that are written as their rows come. The pieces of others wait in the spool.
const MAX_STREAMS: usize = 8;

/// A file being written.
pub trait OpenFile: Write + Send {
    /// Ends the file.
    fn close(self: Box<Self>) -> Result<Written>;
}

/// A file to write.
#[derive(Clone)]
pub struct Target {
    /// Its path, for messages.
    pub path: String,
    /// Its shell.
    pub shell: Arc<dyn Shell>,
    /// Creates it.
    pub create: Arc<dyn Fn() -> Result<Box<dyn OpenFile>> + Send + Sync>,
}

impl Target {
    fn begin(&self) -> Result<Box<dyn OpenFile>> {
        let mut out = (self.create)()?;
        self.shell.begin(&mut out).map_err(|error| write_failed(error).at(Place::file(&self.path)))?;
        Ok(out)
    }
}

struct OpenSheet {
    file: usize,
    encoder: Arc<dyn Encoder>,
    /// The rows of its unfinished piece: first those in the spool, then those at hand.
    spilled: Vec<Stored>,
    rows: Rows,
    weight: usize,
    /// Its records in finished pieces, and in all.
    cut: u64,
    records: u64,
    pieces: Vec<Piece>,
    widest: Vec<u8>,
    figures: Figures,
}

/// What comes back from the encoding threads, in the order it was queued.
enum Task {
    Piece { sheet: usize, records: u64, encoded: Result<Encoded> },
    Close { file: usize, target: Target, sheets: Vec<(usize, Filled)> },
}

/// Writes the files of a run. Files and sheets are known by the numbers that the caller gives them.
pub struct Writer {
    sheets: Vec<Option<Box<OpenSheet>>>,
    streams: HashMap<usize, (String, Box<dyn OpenFile>)>,
    unfinished: usize,
    spool: Spool,
    encoding: Ordered<Task>,
    finishing: Ordered<Result<(usize, Written)>>,
    finished: Vec<(usize, Written)>,
}

impl Writer {
    /// A writer whose pieces wait in `spool`.
    pub fn new(spool: Spool) -> Self {
        Writer {
            sheets: Vec::new(),
            streams: HashMap::new(),
            unfinished: 0,
            spool,
            encoding: Ordered::default(),
            finishing: Ordered::for_files(),
            finished: Vec::new(),
        }
    }

    /// Whether a sheet is ready for rows.
    #[inline]
    pub fn is_open(&self, sheet: usize) -> bool {
        self.sheets.get(sheet).is_some_and(Option::is_some)
    }

    /// Readies a sheet of a file for rows.
    pub fn open(
        &mut self,
        file: usize,
        target: &Target,
        sheet: usize,
        encoder: Arc<dyn Encoder>,
    ) -> Result<()> {
        if target.shell.streams() && self.streams.len() < MAX_STREAMS {
            self.streams.insert(file, (target.path.clone(), target.begin()?));
        }
        if self.sheets.len() <= sheet {
            self.sheets.resize_with(sheet + 1, || None);
        }
        let (spilled, pieces, widest, rows) = Default::default();
        self.sheets[sheet] = Some(Box::new(OpenSheet {
            file,
            encoder,
            spilled,
            rows,
            weight: 0,
            cut: 0,
            records: 0,
            pieces,
            widest,
            figures: Figures::default(),
        }));
        Ok(())
    }

    /// Adds some rows to an open sheet.
    pub fn push(&mut self, sheet: usize, rows: &Rows, mut range: Range<usize>) -> Result<()> {
        while let Some(open) = &mut self.sheets[sheet]
            && !range.is_empty()
        {
            let taken =
                range.start..range.start + rows.count_to_reach(range.clone(), PIECE_WEIGHT - open.weight);
            let weight = rows.weight_of(taken.clone());
            range.start = taken.end;
            open.records += taken.len() as u64;
            open.rows.extend(rows, taken);
            open.weight += weight;
            self.unfinished += weight;
            if open.weight >= PIECE_WEIGHT {
                self.cut(sheet)?;
            }
        }
        if self.unfinished > UNFINISHED_WEIGHT { self.spill() } else { Ok(()) }
    }

    /// Finishes a file that has all its rows, in the background. `sheets` are all of its sheets.
    pub fn close(&mut self, file: usize, target: Target, sheets: Vec<(usize, Filled)>) -> Result<()> {
        sheets.iter().try_for_each(|(sheet, _)| self.cut(*sheet))?;
        self.queue(move || Task::Close { file, target, sheets })
    }

    /// Sends the rows of streamed files on their way. Their pieces can end anywhere.
    pub fn flush_streams(&mut self) -> Result<()> {
        for sheet in 0..self.sheets.len() {
            if self.sheets[sheet].as_ref().is_some_and(|open| self.streams.contains_key(&open.file)) {
                self.cut(sheet)?;
            }
        }
        self.wait()?;
        self.streams.values_mut().try_for_each(|(_, out)| out.flush().map_err(write_failed))
    }

    /// Waits until every closed file is finished.
    pub fn wait(&mut self) -> Result<()> {
        while let Some(done) = self.encoding.pop() {
            self.take(done)?;
        }
        while let Some(done) = self.finishing.pop() {
            self.finished.push(done?);
        }
        Ok(())
    }

    /// The files that have been finished since the last call.
    pub fn take_finished(&mut self) -> Result<Vec<(usize, Written)>> {
        while let Some(done) = self.encoding.pop_ready() {
            self.take(done)?;
        }
        while let Some(done) = self.finishing.pop_ready() {
            self.finished.push(done?);
        }
        Ok(std::mem::take(&mut self.finished))
    }

    /// Ends a sheet's unfinished piece and has it encoded.
    fn cut(&mut self, sheet: usize) -> Result<()> {
        let Some(Some(open)) = self.sheets.get_mut(sheet) else { return Ok(()) };
        if open.cut == open.records {
            return Ok(());
        }
        let (spilled, last) = (std::mem::take(&mut open.spilled), std::mem::take(&mut open.rows));
        let (encoder, before) = (Arc::clone(&open.encoder), open.cut);
        let records = open.records - before;
        open.cut = open.records;
        open.weight = 0;
        self.unfinished -= last.weight();
        self.queue(move || Task::Piece {
            sheet,
            records,
            encoded: joined(spilled, last).and_then(|rows| encoder.encode(before, &rows)),
        })
    }

    fn spill(&mut self) -> Result<()> {
        for open in self.sheets.iter_mut().flatten().filter(|open| !open.rows.is_empty()) {
            open.spilled.push(self.spool.put_rows(&std::mem::take(&mut open.rows))?);
        }
        self.unfinished = 0;
        Ok(())
    }

    fn queue(&mut self, task: impl FnOnce() -> Task + Send + 'static) -> Result<()> {
        while self.encoding.is_full()
            && let Some(done) = self.encoding.pop()
        {
            self.take(done)?;
        }
        self.encoding.push(task);
        Ok(())
    }

    fn take(&mut self, done: Task) -> Result<()> {
        match done {
            Task::Piece { sheet, records, encoded } => self.keep(sheet, records, encoded?),
            Task::Close { file, target, sheets } => self.finish(file, target, sheets),
        }
    }

    fn keep(
        &mut self,
        sheet: usize,
        records: u64,
        Encoded { bytes, crc, size, widest, figures }: Encoded,
    ) -> Result<()> {
        let Some(open) = &mut self.sheets[sheet] else { return Ok(()) };
        if let Some((path, out)) = self.streams.get_mut(&open.file) {
            return out.write_all(&bytes).map_err(|error| write_failed(error).at(Place::file(path)));
        }
        open.widest.resize(widest.len(), 0);
        open.widest.iter_mut().zip(widest).for_each(|(all, new)| *all = new.max(*all));
        open.figures.merge(figures);
        open.pieces.push(Piece { bytes: self.spool.put(&bytes)?, crc, size, records });
        Ok(())
    }

    fn finish(&mut self, file: usize, target: Target, sheets: Vec<(usize, Filled)>) -> Result<()> {
        let fill = |(sheet, filled): (usize, Filled)| match self.sheets.get_mut(sheet).and_then(Option::take)
        {
            Some(open) => {
                Filled { pieces: open.pieces, widest: open.widest, figures: open.figures, ..filled }
            }
            None => filled,
        };
        let sheets = sheets.into_iter().map(fill).collect();
        let stream = self.streams.remove(&file);
        while self.finishing.is_full()
            && let Some(done) = self.finishing.pop()
        {
            self.finished.push(done?);
        }
        self.finishing.push(move || {
            let mut out = stream.map_or_else(|| target.begin(), |(_, out)| Ok(out))?;
            target.shell.finish(sheets, &mut out).map_err(|error| error.at(Place::file(&target.path)))?;
            Ok((file, out.close()?))
        });
        Ok(())
    }
}

fn joined(spilled: Vec<Stored>, last: Rows) -> Result<Rows> {
    if spilled.is_empty() {
        return Ok(last);
    }
    let mut all = Rows::with_capacity(spilled.iter().map(Stored::size).sum::<usize>() + last.weight());
    for rows in spilled.iter().map(Stored::rows).chain([Ok(last)]) {
        let rows = rows?;
        all.extend(&rows, 0..rows.len());
    }
    Ok(all)
}
