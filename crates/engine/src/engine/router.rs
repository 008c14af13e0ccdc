//! The one routing code: takes rows from the links, wave by wave, and hands them to the output.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::inputs::Inputs;
use super::reading::{LinkStats, Stream};
use super::schedule::Schedule;
use super::{LinkTotals, Plan};
use crate::diagnostic::{Code, Result, Warning};
use crate::job::{IfExists, Resolved};
use crate::output::{Output, Records, Table, WaveLink};
use crate::parallel::Cancel;

/// The rows that a link hands on before the next has its turn. Links take turns so that workbooks
/// fill, and are finished, one after another.
const TURN_ROWS: usize = 8192;
/// How often an observer is shown the state of things.
const TICK: Duration = Duration::from_millis(50);

/// Follows a job as it is routed, to show its progress or its plan so far.
pub trait Observer {
    /// Hears that a wave of so many records has ended.
    fn wave_ended(&mut self, _wave: u64, _records: u64) {}

    /// Sees the state of things, every so often.
    fn tick(&mut self, _router: &Router) {}
}

impl Observer for () {}

/// A job on its way from its links to its output.
pub struct Router<'a> {
    pub streams: Vec<Stream>,
    /// The current wave, from 1.
    pub wave: u64,
    job: Arc<Resolved>,
    output: &'a mut dyn Output,
    cancel: Cancel,
    /// The work done since the clock was last read, and when the observer last saw the state.
    work: usize,
    ticked: Instant,
}

impl<'a> Router<'a> {
    /// Readies a job whose links are open as `streams`.
    pub fn new(
        job: &Arc<Resolved>,
        mut streams: Vec<Stream>,
        output: &'a mut dyn Output,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut tables = Vec::new();
        for (link, stream) in job.links.iter().zip(&mut streams) {
            stream.take_sample()?;
            let table = Table {
                columns: stream.opened.columns.clone(),
                sample: stream.sample.select(&Vec::from_iter(0..stream.opened.columns.len())),
                cells: stream.opened.cells.clone(),
                has_partition: stream.opened.has_partition.clone(),
                profile: Arc::clone(&stream.opened.learnt),
            };
            tables.push(if link.is_written() { table } else { Table::default() });
        }
        output.start(tables.into())?;
        let (job, cancel) = (Arc::clone(job), cancel.clone());
        Ok(Router { streams, wave: 0, job, output, cancel, work: 0, ticked: Instant::now() })
    }

    /// Hands on every row.
    pub fn route(&mut self, observer: &mut dyn Observer) -> Result<()> {
        for link in 0..self.streams.len() {
            while self.job.links[link].shaping.repeat && self.streams[link].has_wave()? {
                self.take_turn(link)?;
            }
        }
        let mut schedule = Schedule::new(&self.job, &mut self.streams)?;
        let mut links = Vec::new();
        loop {
            schedule.next_wave(&mut self.streams, &mut links)?;
            if links.is_empty() {
                break;
            }
            self.route_wave(&mut links, observer)?;
        }
        self.output.finish()?;
        self.tick(observer)
    }

    fn route_wave(&mut self, links: &mut Vec<usize>, observer: &mut dyn Observer) -> Result<()> {
        self.begin_wave(links)?;
        let (mut next, mut records) = (0, 0);
        while !links.is_empty() {
            let taken = self.take_turn(links[next])?;
            records += taken as u64;
            if taken < TURN_ROWS {
                self.output.end_link(links.remove(next));
            } else {
                next += 1;
            }
            if next >= links.len() {
                next = 0;
            }
            self.did_work(taken + 16, observer)?;
        }
        let may_be_late = self.streams.iter().any(Stream::may_wait);
        self.output.end_wave(may_be_late)?;
        observer.wave_ended(self.wave, records);
        if may_be_late { self.tick(observer) } else { Ok(()) }
    }

    fn begin_wave(&mut self, links: &[usize]) -> Result<()> {
        self.wave += 1;
        let mut wave = Vec::with_capacity(links.len());
        for &link in links {
            wave.push(WaveLink { link, key: None, routes: &[], counts: self.streams[link].tally_wave()? });
        }
        for part in &mut wave {
            part.key = self.streams[part.link].wave_key();
            part.routes = &self.streams[part.link].routes;
        }
        self.output.begin_wave(&wave)
    }

    /// Hands on a link's next rows of this wave, and says how many there were.
    fn take_turn(&mut self, link: usize) -> Result<usize> {
        let stream = &mut self.streams[link];
        let mut taken = 0;
        while taken < TURN_ROWS
            && let Some((route, rows)) = stream.run()?
        {
            let count = rows.len().min(TURN_ROWS - taken);
            let range = rows.start..rows.start + count;
            self.output.add(Records {
                link,
                routes: &stream.routes,
                route,
                range,
                batch: &stream.part().batch,
            })?;
            stream.advance(count);
            taken += count;
        }
        Ok(taken)
    }

    #[inline]
    fn did_work(&mut self, amount: usize, observer: &mut dyn Observer) -> Result<()> {
        self.work += amount;
        if self.work >= TURN_ROWS {
            self.work = 0;
            self.cancel.check()?;
            if self.ticked.elapsed() >= TICK {
                self.tick(observer)?;
            }
        }
        Ok(())
    }

    fn tick(&mut self, observer: &mut dyn Observer) -> Result<()> {
        self.output.tick()?;
        observer.tick(self);
        self.ticked = Instant::now();
        Ok(())
    }

    /// Every link's totals so far.
    pub fn totals(&self) -> Vec<LinkTotals> {
        let links = self.streams.iter().zip(&self.job.links);
        links.map(|(stream, link)| stream.totals(link.is_written())).collect()
    }

    /// The plan so far, which is `exact` once every row is routed.
    pub fn plan(&self, exact: bool) -> Plan {
        let mut plan = Plan { links: self.totals(), waves: self.wave, exact, ..Plan::default() };
        for stream in &self.streams {
            plan.warnings.extend(stream.stats.warnings.iter().cloned());
            plan.rejects.extend(stream.stats.rejects.iter().cloned());
        }
        if exact && self.wave == 0 && self.job.links.iter().any(|link| link.is_written()) {
            let appends = self.job.output.if_exists == IfExists::Append;
            let result = if appends { "no row is added" } else { "the output holds only headers" };
            plan.warnings.push(Warning::new(Code::NoRecords, format!("there are no records, so {result}")));
        }
        self.output.describe(&mut plan);
        plan
    }

    /// Publishes what was routed, or for a plan finds what that would do.
    pub fn publish(&mut self, inputs: &Inputs) -> Result<Plan> {
        let mut plan = self.plan(true);
        inputs.describe(&mut plan)?;
        self.output.publish(&mut plan, &|out, with_header| {
            if with_header {
                out.write_all(LinkStats::REJECTS_HEADER.as_bytes())?;
            }
            self.streams.iter().try_for_each(|stream| stream.stats.write_rejects(out))
        })?;
        Ok(plan)
    }
}
