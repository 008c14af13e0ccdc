//! A link's rows as placement takes them: wave by wave, in runs that share a route.

use std::ops::Range;
use std::sync::Arc;

use super::batches::{Batches, Recording};
use super::queue::Queue;
use super::routed::{Mark, Opened, Report, RoutedBatch};
use super::tally::WaveTally;
use super::{LinkStats, Purpose};
use crate::diagnostic::Result;
use crate::engine::{LinkTotals, SPOOL_BUDGET};
use crate::job::{ResolvedLink, Split};
use crate::route::Route;
use crate::route::wave::Counter;
use crate::source::Request;
use crate::spill::{Spool, Tape};
use crate::step::{Context, Lookup, Origins, SharedTable, position_of};
use crate::table::{Batch, Rows};

/// The first rows that widths and formats are fitted to, unless they weigh more than this.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_WEIGHT: usize = 1 << 20;
/// A link with more marks and rejects than this is not recorded.
const ITEMS_RECORDED: usize = 4_000_000;

/// The memory for the rows of a link that others need. Past it they wait in a temporary file.
const TABLE_IN_MEMORY: usize = 16 << 20;

/// What is wanted of a stream.
#[derive(Clone)]
pub struct Needs {
    pub purpose: Purpose,
    /// The rows themselves, and every reject; without them it gives counts.
    pub rows: bool,
    /// A recording, to plan from again.
    pub recording: bool,
    pub spool: Spool,
    pub origins: Origins,
}

impl Needs {
    /// For reading without a recording.
    pub fn new(purpose: Purpose, rows: bool) -> Needs {
        Needs {
            purpose,
            rows,
            recording: false,
            spool: Spool::new(SPOOL_BUDGET),
            origins: Origins::default(),
        }
    }
}

/// A link's rows and where they have got to.
pub struct Stream {
    pub opened: Opened,
    pub stats: LinkStats,
    pub routes: Vec<Route>,
    pub sample: Rows,

    index: usize,
    /// `None` once they have all come.
    batches: Option<Batches>,
    keeps_rows: bool,
    is_sampling: bool,
    recording: Option<Recording>,
    counter: Option<Counter>,
    tally: Option<WaveTally>,
    queue: Queue,
    /// The batch at hand, and its next mark, row and key.
    routed: RoutedBatch,
    mark: usize,
    row: usize,
    key: usize,
}

impl Stream {
    /// Opens a link, or replays a recording of it.
    pub fn open(
        request: Request,
        needs: &Needs,
        context: &Context,
        recorded: Option<Arc<Recording>>,
    ) -> Result<Stream> {
        let (job, index) = (Arc::clone(&request.job), request.index);
        let (link, as_it_is) = (&job.links[index], needs.purpose.as_it_is);
        let sample = recorded.as_ref().map(|recording| recording.sample.clone());
        let (batches, opened) = match recorded {
            Some(recording) => (Batches::Replayed(Arc::clone(&recording), 0), recording.opened.clone()),
            None => Batches::read(request, needs.purpose, context.clone())
                .map_err(|error| error.in_link(index))?,
        };

        let mut stats = LinkStats::new(
            link,
            link.max_rejects.filter(|_| !as_it_is),
            needs.rows.then(|| needs.spool.clone()),
        );
        stats.totals.work_area_age = opened.work_area_age;
        // Even a plan needs the rows to work out single cells, and a recording has none.
        let has_cells = opened.cells.is_some();
        Ok(Stream {
            recording: (needs.recording && !has_cells && sample.is_none())
                .then(|| Recording { opened: opened.clone(), ..Recording::default() }),
            is_sampling: sample.is_none(),
            sample: sample.unwrap_or_default(),
            opened,
            stats,
            routes: Vec::new(),

            index,
            batches: Some(batches),
            keeps_rows: needs.rows || has_cells,
            counter: link.wave_size.filter(|_| !as_it_is).map(Counter::new),
            tally: (job.output.split == Split::BetweenWaves).then(WaveTally::default),
            queue: Queue::new(needs.spool.clone()),
            routed: RoutedBatch::default(),
            mark: 0,
            row: 0,
            key: 0,
        })
    }

    /// Reads ahead until the sample is complete.
    pub fn take_sample(&mut self) -> Result<()> {
        while self.is_sampling && self.pull(|_| Ok(()))? {}
        Ok(())
    }

    /// Reads the whole link ahead, for the links that need it. Its rows stay to be placed if it is written.
    pub fn read_table(&mut self, link: &ResolvedLink) -> Result<Arc<SharedTable>> {
        let recorded = match &self.batches {
            Some(Batches::Replayed(recording, _)) => recording.table.clone(),
            _ => None,
        };
        self.keeps_rows &= link.is_written();
        let columns = self.opened.shared_columns.clone();
        let key = link.shaping.key.as_ref().map(|key| position_of(&columns, key).unwrap_or_default());
        let mut lookup = key.map(|key| Lookup::new(columns.clone(), key));
        let (mut rows, mut count) = (Tape::new(&Spool::new(TABLE_IN_MEMORY), Batch::WEIGHT), 0);
        let mut keep = |report: &Report| {
            count += report.shared.len() as u64;
            if let Some(lookup) = &mut lookup {
                lookup.add(&report.shared, &report.notes.origins)?;
            }
            if link.shaping.is_needed { rows.push(&report.shared) } else { Ok(()) }
        };
        while self.pull(&mut keep)? {}
        let (name, read, lookup) = (link.name.clone(), self.stats.totals.read, lookup.map(Arc::new));
        let table =
            recorded.unwrap_or_else(|| Arc::new(SharedTable { name, columns, rows, count, read, lookup }));
        if let Some(recording) = &mut self.recording {
            recording.table = Some(Arc::clone(&table));
        }
        Ok(table)
    }

    /// Reads the whole link ahead, and shows the key of each wave. No row must have been taken.
    pub fn read_keys(&mut self, mut see: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let mut seen = self.queue.fresh();
        while let Some(routed) = self.next_batch()? {
            routed.keys.iter().try_for_each(|key| see(key.cell(0).text))?;
            seen.push(routed)?;
        }
        self.queue = seen;
        Ok(())
    }

    /// Where waves are kept whole, reads the next one ahead, and gives the records of each route in it.
    pub fn tally_wave(&mut self) -> Result<Vec<(u32, u64)>> {
        while self.tally.as_ref().is_some_and(|tally| !tally.has_whole_wave()) && self.pull(|_| Ok(()))? {}
        Ok(self.tally.as_mut().map(WaveTally::take_wave).unwrap_or_default())
    }

    /// Moves to the start of the next wave, and says whether there is one.
    pub fn has_wave(&mut self) -> Result<bool> {
        while self.peek()? == Some(Mark::End) {
            self.mark += 1;
        }
        Ok(self.mark < self.routed.marks.len())
    }

    /// The key of the wave that [`Stream::has_wave`] found, if waves change with a key.
    pub fn wave_key(&self) -> Option<&str> {
        (self.routed.marks.get(self.mark) == Some(&Mark::Key))
            .then(|| self.routed.keys.row(self.key).cell(0).text)
    }

    /// The route and the rows, in [`Stream::part`], that come next; `None` at the end of the wave.
    #[inline]
    pub fn run(&mut self) -> Result<Option<(usize, Range<usize>)>> {
        loop {
            match self.peek()? {
                Some(Mark::Rows { count, route }) => {
                    return Ok(Some((route as usize, self.row..self.row + count as usize)));
                }
                Some(Mark::Key) => (self.mark, self.key) = (self.mark + 1, self.key + 1),
                Some(Mark::End) | None => return Ok(None),
            }
        }
    }

    /// Moves past the first rows of the last [`Stream::run`].
    #[inline]
    pub fn advance(&mut self, rows: usize) {
        self.row += rows;
        self.stats.totals.written += rows as u64;
        if let Some(Mark::Rows { count, .. }) = self.routed.marks.get_mut(self.mark) {
            *count -= rows as u32;
            self.mark += usize::from(*count == 0);
        }
    }

    /// Whether placing its next wave may mean waiting for a pipe or a cursor.
    pub fn may_wait(&self) -> bool {
        let mut ahead = self.routed.marks[self.mark..].iter().skip_while(|&&mark| mark == Mark::End);
        self.opened.is_live && self.batches.is_some() && !ahead.any(|&mark| mark == Mark::End)
    }

    /// The batch at hand.
    #[inline]
    pub fn part(&self) -> &RoutedBatch {
        &self.routed
    }

    /// The totals so far. Rows that are only read ahead do not count as progress.
    pub fn totals(&self, is_written: bool) -> LinkTotals {
        let totals = &self.stats.totals;
        let read = match self.opened.size {
            _ if self.batches.is_none() => Some(1.0),
            size => size.map(|size| (self.stats.consumed as f64 / size.max(1) as f64).min(1.0)),
        };
        let done = if is_written && totals.read > 0 {
            (totals.written + totals.rejected + totals.left_out) as f64 / (totals.read + totals.added) as f64
        } else {
            1.0
        };
        LinkTotals { fraction: read.map(|read| read * done), ..totals.clone() }
    }

    /// The recording, if one was wanted and the link was read to its end.
    pub fn take_recording(&mut self) -> Option<Recording> {
        let recording = self.recording.take().filter(|_| self.batches.is_none())?;
        Some(Recording { sample: self.sample.clone(), ..recording })
    }

    #[inline]
    fn peek(&mut self) -> Result<Option<Mark>> {
        while self.mark == self.routed.marks.len() {
            let Some(routed) = self.next_batch()? else { return Ok(None) };
            (self.routed, self.mark, self.row, self.key) = (routed, 0, 0, 0);
        }
        Ok(Some(self.routed.marks[self.mark]))
    }

    fn next_batch(&mut self) -> Result<Option<RoutedBatch>> {
        match self.queue.pop()? {
            None if self.pull(|_| Ok(()))? => self.queue.pop(),
            routed => Ok(routed),
        }
    }

    /// Queues one more batch, showing it to `see` first. Says whether there was one.
    fn pull(&mut self, see: impl FnOnce(&Report) -> Result<()>) -> Result<bool> {
        let index = self.index;
        let Some(batches) = &mut self.batches else { return Ok(false) };
        let Some((routed, report)) = batches.next().map_err(|error| error.in_link(index))? else {
            self.batches = None;
            self.tally.iter_mut().for_each(|tally| tally.add(Mark::End));
            return Ok(false);
        };
        see(&report).and_then(|()| self.accept(routed, report)).map_err(|error| error.in_link(index))?;
        Ok(true)
    }

    fn accept(&mut self, mut routed: RoutedBatch, mut report: Report) -> Result<()> {
        self.stats.add(&report.notes)?;
        if self.is_sampling {
            self.sample_from(&routed);
        }
        if let Some(recording) = &mut self.recording {
            report.shared = Batch::default();
            recording.items +=
                routed.marks.len() + 4 * routed.keys.len() + 30 * report.notes.rejections.len();
            recording.batches.push((routed.without_rows(), report.clone()));
            self.recording.take_if(|recording| recording.items > ITEMS_RECORDED);
        }
        self.routes.append(&mut report.routes);

        if !self.keeps_rows {
            routed.batch = Batch::default();
        }
        if let Some(counter) = &mut self.counter {
            routed.marks = counted(&routed.marks, counter);
        }
        self.tally.iter_mut().for_each(|tally| routed.marks.iter().for_each(|&mark| tally.add(mark)));
        self.queue.push(routed)
    }

    /// A source that is followed as it comes is sampled from its first wave alone.
    fn sample_from(&mut self, routed: &RoutedBatch) {
        let mut row = 0;
        for mark in &routed.marks {
            if let Mark::Rows { count, .. } = *mark {
                let wanted = row..row + (count as usize).min(SAMPLE_ROWS - self.sample.len());
                self.sample.extend(
                    &routed.batch.rows,
                    row..row + routed.batch.rows.count_to_reach(wanted, SAMPLE_WEIGHT - self.sample.weight()),
                );
                row += count as usize;
            }
            let is_full = self.sample.len() == SAMPLE_ROWS || self.sample.weight() >= SAMPLE_WEIGHT;
            if is_full || self.opened.is_live && *mark == Mark::End && !self.sample.is_empty() {
                self.is_sampling = false;
                return;
            }
        }
    }
}

/// `marks` with the ends that a count puts among them.
fn counted(marks: &[Mark], counter: &mut Counter) -> Vec<Mark> {
    let mut counted = Vec::with_capacity(marks.len());
    for &mark in marks {
        let Mark::Rows { mut count, route } = mark else {
            counter.restart();
            counted.push(mark);
            continue;
        };
        while count > 0 {
            let (taken, ends) = counter.take(count.into());
            count -= taken as u32;
            counted.push(Mark::Rows { count: taken as u32, route });
            counted.extend(ends.then_some(Mark::End));
        }
    }
    counted
}
