//! The one routing code: takes rows from the links, wave by wave, and tells a sink where they go.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::files::{Files, Outlet};
use super::reading::{Route, RoutedBatch, Stream, merge_warning};
use super::repeat::Repeated;
use super::schedule::Schedule;
use super::summary::row_size;
use crate::diagnostic::{Code, Result, Warning};
use crate::job::{Resolved, Split};
use crate::output::{Filled, Shells, Table};
use crate::parallel::Cancel;
use crate::route::naming::{FolderNames, Series};
use crate::route::placement::{LinkRule, Placer, Rules, Sites};
use crate::spill::Spool;

/// The rows that a link places before the next has its turn. Links take turns so that workbooks
/// fill, and are finished, one after another.
const TURN_ROWS: usize = 8192;
/// How often a sink is shown the state of things.
const TICK: Duration = Duration::from_millis(50);

/// What is done with placed rows. A plan does nothing with them.
pub trait Sink {
    /// Takes some of a part's rows for a sheet.
    fn rows(
        &mut self,
        _layout: &mut Layout,
        _sheet: usize,
        _part: &RoutedBatch,
        _rows: Range<usize>,
    ) -> Result<()> {
        Ok(())
    }

    /// Takes a file that has all its rows.
    fn close(&mut self, _layout: &mut Layout, _book: usize) -> Result<()> {
        Ok(())
    }

    /// Hears that a wave of so many records has ended.
    fn wave_ended(&mut self, _router: &Router, _records: u64) -> Result<()> {
        Ok(())
    }

    /// Sees the state of things, every so often.
    fn tick(&mut self, _router: &Router) -> Result<()> {
        Ok(())
    }
}

/// The files and sheets so far.
pub struct Layout {
    pub placer: Placer,
    pub files: Files,
    pub tables: Arc<[Table]>,
}

impl Layout {
    /// A closed file's sheets, each after its index, without their pieces.
    pub fn sheets_of(&self, book: usize) -> Vec<(usize, Filled)> {
        let filled = |&index: &usize| {
            let sheet = &self.placer.sheets()[index];
            (
                index,
                Filled {
                    name: sheet.name.clone(),
                    label: sheet.label.clone(),
                    link: sheet.link,
                    records: sheet.records,
                    ..Filled::default()
                },
            )
        };
        self.placer.books()[book].sheets.iter().map(filled).collect()
    }
}

/// A job on its way through placement.
pub struct Router {
    pub job: Arc<Resolved>,
    pub series: Series,
    pub streams: Vec<Stream>,
    pub layout: Layout,
    /// Those that belong to no link.
    pub warnings: Vec<Warning>,
    /// Files that were opened to be appended to, and got no rows.
    pub untouched: Vec<usize>,
    /// For each link, about how many bytes a row takes.
    pub row_sizes: Vec<f64>,
    repeated: Vec<Repeated>,
    /// For each link, the lane of each of its routes.
    lanes: Vec<Vec<usize>>,
    cancel: Cancel,
    /// The work done since the clock was last read, and when the sink last saw the state.
    work: usize,
    ticked: Instant,
}

impl Router {
    /// Readies a job whose links are open as `streams`.
    pub fn new(
        job: &Arc<Resolved>,
        mut streams: Vec<Stream>,
        outlet: Outlet,
        spool: &Spool,
        cancel: &Cancel,
    ) -> Result<Router> {
        let series = Series::new(job)?;
        let (mut tables, mut links, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (link, stream)) in job.links.iter().zip(&mut streams).enumerate() {
            stream.take_sample()?;
            let table = Table {
                columns: stream.opened.columns.clone(),
                sample: stream.sample.clone(),
                profile: Arc::clone(&stream.opened.learnt),
            };
            tables.push(if link.is_written() { table } else { Table::default() });
            links.push(LinkRule {
                name: link.name.clone(),
                sheet: link.sheet.clone(),
                by_field: link.shaping.sheet_field.is_some(),
            });
            if link.shaping.repeat {
                repeated.push(Repeated::read(index, stream, spool)?);
            }
        }
        let (output, tables) = (&job.output, Arc::<[Table]>::from(tables));
        let shells = Shells::new(job, series.format, Arc::clone(&tables))?;
        let sizes = tables
            .iter()
            .enumerate()
            .map(|(link, table)| row_size(job, &*shells.fresh(), link, &table.sample));
        let earlier = outlet.destination.named_sheets()?;
        let (row_sizes, files) = (sizes.collect(), Files::new(shells, outlet));
        let rules = Rules {
            max_records: output.max_records.unwrap_or(u64::MAX),
            split: output.split,
            overflow: output.overflow,
            links,
        };
        let mut placer =
            Placer::new(rules, series.clone(), FolderNames::new(output.layout, &output.partition_by));
        placer.keep_sheets(earlier);
        Ok(Router {
            job: Arc::clone(job),
            series,
            lanes: vec![Vec::new(); streams.len()],
            streams,
            layout: Layout { placer, files, tables },
            warnings: Vec::new(),
            untouched: Vec::new(),
            row_sizes,
            repeated,
            cancel: cancel.clone(),
            work: 0,
            ticked: Instant::now(),
        })
    }

    /// Places every row.
    pub fn route(&mut self, sink: &mut impl Sink) -> Result<()> {
        let mut schedule = Schedule::new(&self.job, &mut self.streams)?;
        let mut links = Vec::new();
        loop {
            schedule.next_wave(&mut self.streams, &mut links)?;
            if links.is_empty() {
                break;
            }
            self.place_wave(&mut links, sink)?;
        }

        if self.layout.placer.wave() == 0 {
            let result =
                if self.layout.files.appends() { "no row is added" } else { "the output holds only headers" };
            self.warnings.push(Warning::new(Code::NoRecords, format!("there are no records, so {result}")));
        }
        self.layout.placer.finish(&mut self.layout.files)?;
        self.close_files(sink)
    }

    fn place_wave(&mut self, links: &mut Vec<usize>, sink: &mut impl Sink) -> Result<()> {
        self.layout.placer.begin_wave(links);
        if self.job.output.split == Split::BetweenWaves {
            let mut tally = Vec::new();
            for &link in links.iter() {
                for (route, records) in self.streams[link].tally_wave()? {
                    tally.push((self.lane(link, route as usize)?, records));
                }
            }
            self.layout.placer.keep_whole(&tally, &mut self.layout.files)?;
        }
        let (mut next, mut records) = (0, 0);
        while !links.is_empty() {
            let placed = self.take_turn(links[next], sink)?;
            records += placed as u64;
            if placed < TURN_ROWS {
                self.layout.placer.end_link(links.remove(next));
            } else {
                next += 1;
            }
            if next >= links.len() {
                next = 0;
            }
            self.close_files(sink)?;
            self.did_work(placed + 16, sink)?;
        }
        self.layout.placer.end_wave(&mut self.layout.files)?;
        self.close_files(sink)?;
        sink.wave_ended(self, records)
    }

    /// Places a link's next rows of this wave, and says how many there were.
    fn take_turn(&mut self, link: usize, sink: &mut impl Sink) -> Result<usize> {
        let mut placed = 0;
        while placed < TURN_ROWS
            && let Some((route, rows)) = self.streams[link].run()?
        {
            let lane = self.lane(link, route)?;
            let wanted = rows.len().min(TURN_ROWS - placed) as u64;
            let (sheet, count) = self.layout.placer.place(lane, wanted, &mut self.layout.files)?;
            sink.rows(
                &mut self.layout,
                sheet,
                self.streams[link].part(),
                rows.start..rows.start + count as usize,
            )?;
            self.streams[link].advance(count as usize);
            placed += count as usize;
        }
        Ok(placed)
    }

    /// A link's routes come up in the order of their indexes.
    #[inline]
    fn lane(&mut self, link: usize, route: usize) -> Result<usize> {
        if route == self.lanes[link].len() {
            let Route { partition, sheet } = &self.streams[link].routes[route];
            self.lanes[link].push(self.layout.placer.lane(link, partition, sheet, &mut self.layout.files)?);
        }
        Ok(self.lanes[link][route])
    }

    fn close_files(&mut self, sink: &mut impl Sink) -> Result<()> {
        for book in self.layout.placer.take_closed() {
            self.cancel.check()?;
            let path = self.layout.placer.books()[book].path.clone();
            let sheets = self.layout.sheets_of(book);
            if self.layout.placer.wave() > 0 && sheets.iter().all(|(_, sheet)| sheet.records == 0) {
                self.untouched.push(book);
            } else {
                self.repeat_into(book, &sheets, sink)?;
                let sheets: Vec<Filled> =
                    self.layout.sheets_of(book).into_iter().map(|(_, sheet)| sheet).collect();
                let warnings = self.layout.files.shell(&path)?.0.check(&sheets)?;
                warnings.into_iter().for_each(|warning| merge_warning(&mut self.warnings, warning));
                sink.close(&mut self.layout, book)?;
            }
            self.layout.files.forget(&path);
        }
        Ok(())
    }

    fn repeat_into(&mut self, book: usize, sheets: &[(usize, Filled)], sink: &mut impl Sink) -> Result<()> {
        for repeated in &self.repeated {
            // A workbook that is appended to has its reference sheet already.
            let is_bare = |index: usize| self.layout.placer.sheets()[index].room.existing == 0;
            let sheet = sheets.iter().find(|(index, sheet)| sheet.link == repeated.link && is_bare(*index));
            let (Some(&(sheet, _)), Some(group)) =
                (sheet, repeated.group(self.layout.placer.partition_values(book)))
            else {
                continue;
            };
            self.layout.placer.repeat(sheet, group.records);
            for part in group.parts() {
                let part = part?;
                sink.rows(&mut self.layout, sheet, &part, 0..part.batch.rows.len())?;
            }
        }
        Ok(())
    }

    #[inline]
    fn did_work(&mut self, amount: usize, sink: &mut impl Sink) -> Result<()> {
        self.work += amount;
        if self.work >= TURN_ROWS {
            self.work = 0;
            self.cancel.check()?;
            if self.ticked.elapsed() >= TICK {
                sink.tick(self)?;
                self.ticked = Instant::now();
            }
        }
        Ok(())
    }
}
