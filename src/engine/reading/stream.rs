//! A link's rows as placement takes them: wave by wave, in runs that share a route.

use std::ops::Range;
use std::sync::Arc;

use super::lookup::Lookup;
use super::part::{News, Opened, Part, Route, Step};
use super::queue::Queue;
use super::supply::{Parts, Recording};
use super::tally::Tally;
use super::{Account, Lookups, Purpose};
use crate::diagnostic::Result;
use crate::engine::LinkTotals;
use crate::job::Split;
use crate::output::parquet::Profile;
use crate::route::wave::Counter;
use crate::source::Request;
use crate::spill::Spool;
use crate::table::Rows;

/// The first rows that widths and formats are fitted to, unless they weigh more than this.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_WEIGHT: usize = 1 << 20;
/// A link with more steps and rejects than this is not recorded.
const ITEMS_RECORDED: usize = 4_000_000;

/// What is wanted of a stream.
#[derive(Clone)]
pub struct Needs {
    pub purpose: Purpose,
    /// The rows themselves, and every reject; without them it gives counts.
    pub rows: bool,
    /// A recording, to plan from again.
    pub recording: bool,
    pub spool: Spool,
}

/// A link's rows and where they have got to.
pub struct Stream {
    pub opened: Opened,
    pub account: Account,
    pub routes: Vec<Route>,
    pub sample: Rows,
    pub profile: Option<Profile>,
    index: usize,
    /// `None` once they have all come.
    parts: Option<Parts>,
    keeps_rows: bool,
    is_sampling: bool,
    recording: Option<Recording>,
    counter: Option<Counter>,
    tally: Option<Tally>,
    queue: Queue,
    /// The part at hand, and its next step, row and key.
    part: Part,
    step: usize,
    row: usize,
    key: usize,
}

impl Stream {
    /// Opens a link, or replays a recording of it.
    pub fn open(
        request: Request,
        needs: &Needs,
        lookups: &Lookups,
        recorded: Option<Arc<Recording>>,
    ) -> Result<Stream> {
        let (job, index) = (Arc::clone(&request.job), request.index);
        let (link, as_it_is) = (&job.links[index], needs.purpose.as_it_is);
        let sample = recorded.as_ref().map(|recording| recording.sample.clone());
        let (parts, opened) = match recorded {
            Some(recording) => (Parts::Replayed(Arc::clone(&recording), 0), recording.opened.clone()),
            None => {
                Parts::read(request, needs.purpose, lookups.clone()).map_err(|error| error.in_link(index))?
            }
        };

        let mut account = Account::new(
            link.name.clone(),
            link.max_rejects.filter(|_| !as_it_is),
            needs.rows.then(|| needs.spool.clone()),
        );
        account.totals.work_area_age = opened.work_area_age;
        Ok(Stream {
            recording: (needs.recording && sample.is_none())
                .then(|| Recording { opened: opened.clone(), ..Recording::default() }),
            is_sampling: sample.is_none(),
            sample: sample.unwrap_or_default(),
            opened,
            account,
            routes: Vec::new(),
            profile: None,
            index,
            parts: Some(parts),
            keeps_rows: needs.rows,
            counter: link.wave_size.filter(|_| !as_it_is).map(Counter::new),
            tally: (job.output.split == Split::BetweenWaves).then(Tally::default),
            queue: Queue::new(needs.spool.clone()),
            part: Part::default(),
            step: 0,
            row: 0,
            key: 0,
        })
    }

    /// Reads ahead until the sample is complete.
    pub fn take_sample(&mut self) -> Result<()> {
        while self.is_sampling && self.pull(|_, _| Ok(()))? {}
        Ok(())
    }

    /// Reads the whole link ahead as a lookup table. Its rows stay to be placed if it `is_written`.
    pub fn read_lookup(&mut self, is_written: bool) -> Result<Arc<Lookup>> {
        let recorded = if let Some(Parts::Replayed(recording, _)) = &self.parts {
            recording.lookup.clone()
        } else {
            None
        };
        self.keeps_rows &= is_written;
        let mut lookup = Lookup::new(self.opened.columns.clone());
        while self.pull(|part, news| lookup.add(part, &news.lookup_keys))? {}
        let lookup = recorded.unwrap_or_else(|| Arc::new(lookup));
        self.recording.iter_mut().for_each(|recording| recording.lookup = Some(Arc::clone(&lookup)));
        Ok(lookup)
    }

    /// Reads the whole link ahead, and shows the key of each wave. No row must have been taken.
    pub fn read_keys(&mut self, mut see: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let mut seen = self.queue.fresh();
        while let Some(part) = self.next_part()? {
            part.keys.iter().try_for_each(|key| see(key.cell(0).text))?;
            seen.push(part)?;
        }
        self.queue = seen;
        Ok(())
    }

    /// Reads the next wave ahead, and gives the records of each route in it.
    pub fn tally_wave(&mut self) -> Result<Vec<(u32, u64)>> {
        while !self.tally.as_ref().is_some_and(Tally::has_whole_wave) && self.pull(|_, _| Ok(()))? {}
        Ok(self.tally.as_mut().map(Tally::take_wave).unwrap_or_default())
    }

    /// Moves to the start of the next wave, and says whether there is one.
    pub fn has_wave(&mut self) -> Result<bool> {
        while self.peek()? == Some(Step::End) {
            self.step += 1;
        }
        Ok(self.step < self.part.steps.len())
    }

    /// The key of the wave that [`Stream::has_wave`] found, if waves change with a key.
    pub fn wave_key(&self) -> Option<&str> {
        (self.part.steps.get(self.step) == Some(&Step::Key))
            .then(|| self.part.keys.row(self.key).cell(0).text)
    }

    /// The route and the rows, in [`Stream::part`], that come next; `None` at the end of the wave.
    #[inline]
    pub fn run(&mut self) -> Result<Option<(usize, Range<usize>)>> {
        loop {
            match self.peek()? {
                Some(Step::Rows { count, route }) => {
                    return Ok(Some((route as usize, self.row..self.row + count as usize)));
                }
                Some(Step::Key) => (self.step, self.key) = (self.step + 1, self.key + 1),
                Some(Step::End) | None => return Ok(None),
            }
        }
    }

    /// Moves past the first rows of the last [`Stream::run`].
    #[inline]
    pub fn advance(&mut self, rows: usize) {
        self.row += rows;
        self.account.totals.written += rows as u64;
        if let Some(Step::Rows { count, .. }) = self.part.steps.get_mut(self.step) {
            *count -= rows as u32;
            self.step += usize::from(*count == 0);
        }
    }

    /// Whether placing its next wave may mean waiting for a pipe or a cursor.
    pub fn may_wait(&self) -> bool {
        let mut ahead = self.part.steps[self.step..].iter().skip_while(|&&step| step == Step::End);
        self.opened.is_live && self.parts.is_some() && !ahead.any(|&step| step == Step::End)
    }

    /// The part at hand.
    #[inline]
    pub fn part(&self) -> &Part {
        &self.part
    }

    /// The totals so far. Rows that are only read ahead do not count as progress.
    pub fn totals(&self, is_written: bool) -> LinkTotals {
        let totals = &self.account.totals;
        let read = match self.opened.size {
            _ if self.parts.is_none() => Some(1.0),
            size => size.map(|size| (self.account.consumed as f64 / size.max(1) as f64).min(1.0)),
        };
        let done = if is_written && totals.read > 0 {
            (totals.written + totals.rejected) as f64 / totals.read as f64
        } else {
            1.0
        };
        LinkTotals { fraction: read.map(|read| read * done), ..totals.clone() }
    }

    /// The recording, if one was wanted and the link was read to its end.
    pub fn take_recording(&mut self) -> Option<Recording> {
        let recording = self.recording.take().filter(|_| self.parts.is_none())?;
        Some(Recording { sample: self.sample.clone(), ..recording })
    }

    #[inline]
    fn peek(&mut self) -> Result<Option<Step>> {
        while self.step == self.part.steps.len() {
            let Some(part) = self.next_part()? else { return Ok(None) };
            (self.part, self.step, self.row, self.key) = (part, 0, 0, 0);
        }
        Ok(Some(self.part.steps[self.step]))
    }

    fn next_part(&mut self) -> Result<Option<Part>> {
        match self.queue.pop()? {
            None if self.pull(|_, _| Ok(()))? => self.queue.pop(),
            part => Ok(part),
        }
    }

    /// Queues one more part, showing it to `see` first. Says whether there was one.
    fn pull(&mut self, see: impl FnOnce(&Part, &News) -> Result<()>) -> Result<bool> {
        let index = self.index;
        let Some(parts) = &mut self.parts else { return Ok(false) };
        let Some((part, news)) = parts.next().map_err(|error| error.in_link(index))? else {
            self.parts = None;
            self.tally.iter_mut().for_each(|tally| tally.add(Step::End));
            return Ok(false);
        };
        see(&part, &news).and_then(|()| self.accept(part, news)).map_err(|error| error.in_link(index))?;
        Ok(true)
    }

    fn accept(&mut self, mut part: Part, mut news: News) -> Result<()> {
        self.account.add(&news)?;
        if self.is_sampling {
            self.sample_from(&part);
        }
        if let Some(recording) = &mut self.recording {
            recording.items += part.steps.len() + 4 * part.keys.len() + 30 * news.rejects.len();
            recording
                .parts
                .push((part.without_rows(), News { lookup_keys: Rows::default(), ..news.clone() }));
            self.recording.take_if(|recording| recording.items > ITEMS_RECORDED);
        }
        self.routes.append(&mut news.routes);
        self.profile = news.profile;
        if !self.keeps_rows {
            (part.rows, part.numbers) = Default::default();
        }
        if let Some(counter) = &mut self.counter {
            part.steps = counted(&part.steps, counter);
        }
        self.tally.iter_mut().for_each(|tally| part.steps.iter().for_each(|&step| tally.add(step)));
        self.queue.push(part)
    }

    /// A source that is followed as it comes is sampled from its first wave alone.
    fn sample_from(&mut self, part: &Part) {
        let mut row = 0;
        for step in &part.steps {
            if let Step::Rows { count, .. } = *step {
                let wanted = row..row + (count as usize).min(SAMPLE_ROWS - self.sample.len());
                self.sample.extend(
                    &part.rows,
                    row..row + part.rows.count_to_reach(wanted, SAMPLE_WEIGHT - self.sample.weight()),
                );
                row += count as usize;
            }
            let is_full = self.sample.len() == SAMPLE_ROWS || self.sample.weight() >= SAMPLE_WEIGHT;
            if is_full || self.opened.is_live && *step == Step::End && !self.sample.is_empty() {
                self.is_sampling = false;
                return;
            }
        }
    }
}

/// `steps` with the ends that a count puts among them.
fn counted(steps: &[Step], counter: &mut Counter) -> Vec<Step> {
    let mut counted = Vec::with_capacity(steps.len());
    for &step in steps {
        let Step::Rows { mut count, route } = step else {
            counter.restart();
            counted.push(step);
            continue;
        };
        while count > 0 {
            let (taken, ends) = counter.take(count.into());
            count -= taken as u32;
            counted.push(Step::Rows { count: taken as u32, route });
            counted.extend(ends.then_some(Step::End));
        }
    }
    counted
}
