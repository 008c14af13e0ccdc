//! The output that is files: workbooks, text or Parquet.
//!
//! A [`FileOutput`] asks the [`Placer`] which file and sheet each record goes to, and tells a [`Sink`].
//! A run's sink writes, a plan's does nothing, and a preview's shows one sheet, so the three cannot differ.

mod repeat;
mod shells;
mod summary;
mod whole_keys;
mod writer;
mod writing;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use self::repeat::Repeated;
use self::shells::Shells;
use self::whole_keys::WholeKeys;
use self::writing::Writing;
pub(super) use self::writing::stage_rejects;
use super::cells::CellTotals;
use super::{Filled, Output, Records, Table, WaveLink, WriteRejects};
use crate::diagnostic::{Error, Place, Result, Warning, merge_warning};
use crate::job::{Resolved, Scalar, Split};
use crate::parallel::Cancel;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::route::Route;
use crate::route::naming::{BLANK, Series};
use crate::route::placement::{Placer, Sheet};
use crate::spill::Spool;
use crate::store::{Begin, Destination, Transaction};
use crate::table::Rows;

pub(super) fn open(
    job: &Arc<Resolved>,
    mut begin: Begin,
    spool: &Spool,
    progress: Option<&Progress>,
) -> Result<Box<dyn Output>> {
    let Some(progress) = progress else {
        return Ok(Box::new(FileOutput::unwritten(job, &begin, spool, Counting)?));
    };
    let series = Series::new(job)?;
    let destination = Destination::new(job, series.root())?;
    begin.series = series.path("", 1);
    begin.receipt.take_if(|_| series.is_stdout());
    let transaction =
        if series.is_stdout() { None } else { Some(Arc::new(destination.begin(begin.clone())?)) };
    let placement = Placement::new(job, &begin, series, destination, transaction)?;
    let cancel = begin.cancel.clone();
    let writing = Writing::new(&placement, begin, spool.clone(), progress.clone());
    Ok(Box::new(FileOutput::new(placement, writing, spool, cancel)))
}

/// What is done with placed records. The defaults are those of a plan.
pub trait Sink {
    /// Takes records for a sheet.
    fn add(&mut self, _placement: &mut Placement, _sheet: usize, _records: Records) -> Result<()> {
        Ok(())
    }

    /// Takes a file that has all its records.
    fn close(&mut self, _placement: &mut Placement, _book: usize) -> Result<()> {
        Ok(())
    }

    /// Sends on whatever is ready, since no more may come for a while.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// As [`Output::tick`].
    fn tick(&mut self, _placement: &Placement) -> Result<()> {
        Ok(())
    }

    /// Follows the last file.
    fn finish(&mut self, _placement: &mut Placement) -> Result<()> {
        Ok(())
    }

    /// As [`Output::publish`].
    fn publish(&mut self, placement: &Placement, plan: &mut Plan, _rejects: WriteRejects) -> Result<()> {
        plan.set_impact(placement.destination.impact(&placement.outputs(plan))?);
        Ok(())
    }
}

/// The sink of a plan.
struct Counting;

impl Sink for Counting {}

/// The files and sheets so far.
pub struct Placement {
    /// Which records each has.
    pub placer: Placer,
    /// What each link writes.
    pub tables: Arc<[Table]>,
    /// The job.
    pub job: Arc<Resolved>,
    series: Series,
    destination: Destination,
    shells: Shells,
    /// The number of processes that share the files.
    shards: Option<u32>,
    /// Files that were opened to be appended to, and got no records.
    untouched: Vec<usize>,
    /// For each partition, the paths that follow its last file, once that is known.
    following: Vec<Vec<String>>,
    /// For each link, about how many bytes a row takes.
    row_sizes: Vec<f64>,
    /// For each open sheet with single cells, what its rows come to; and the values of those of the file that closes.
    cell_totals: HashMap<usize, CellTotals>,
    cell_values: HashMap<usize, Rows>,
}

impl Placement {
    fn new(
        job: &Arc<Resolved>,
        begin: &Begin,
        series: Series,
        destination: Destination,
        transaction: Option<Arc<Transaction>>,
    ) -> Result<Placement> {
        let mut placer = Placer::new(job, series.clone());
        placer.keep_sheets(destination.named_sheets()?);
        Ok(Placement {
            placer,
            tables: Arc::default(),
            job: Arc::clone(job),
            series,
            shells: Shells::new(job, destination.clone(), transaction, &begin.sources)?,
            destination,
            shards: begin.shard.as_ref().map(|shard| shard.count),
            untouched: Vec::new(),
            following: Vec::new(),
            row_sizes: Vec::new(),
            cell_totals: HashMap::new(),
            cell_values: HashMap::new(),
        })
    }

    /// Takes records into the single cells of their sheet.
    fn total_cells(&mut self, sheet: usize, records: &Records) -> Result<()> {
        let Some(cells) = &self.tables[records.link].cells else { return Ok(()) };
        let totals = self.cell_totals.entry(sheet).or_insert_with(|| cells.start());
        let rows = records.range.clone().map(|index| records.batch.rows.row(index));
        cells.add(totals, rows).map_err(|error| self.on_sheet(error, sheet))
    }

    /// Works out the single cells of a file that has all its records.
    fn finish_cells(&mut self, book: usize) -> Result<()> {
        self.cell_values.clear();
        for &index in &self.placer.books()[book].sheets {
            let sheet = &self.placer.sheets()[index];
            let Some(cells) = &self.tables[sheet.link].cells else { continue };
            let totals = self.cell_totals.remove(&index).unwrap_or_else(|| cells.start());
            let values =
                cells.finish(totals, sheet.records > 0).map_err(|error| self.on_sheet(error, index))?;
            self.cell_values.insert(index, values);
        }
        Ok(())
    }

    fn on_sheet(&self, error: Error, sheet: usize) -> Error {
        let sheet = &self.placer.sheets()[sheet];
        let file = Place::file(&self.placer.books()[sheet.book].path);
        error.at(Place { sheet: Some(sheet.name.clone()), ..file }).in_link(sheet.link)
    }

    /// A closed file's sheets, each after its index, without their pieces.
    fn sheets_of(&self, book: usize) -> Vec<(usize, Filled)> {
        let mut sheets = Vec::new();
        for &index in &self.placer.books()[book].sheets {
            let sheet = &self.placer.sheets()[index];
            let filled = Filled {
                name: sheet.name.clone(),
                label: sheet.label.clone(),
                link: sheet.link,
                records: sheet.records,
                cells: self.cell_values.get(&index).cloned().unwrap_or_default(),
                values: self.values_of(index),
                file_record: self.placer.record(book),
                ..Filled::default()
            };
            sheets.push((index, filled));
        }
        sheets
    }

    /// The values of a sheet's partition columns and of its sheet field, by their names.
    pub fn values_of(&self, sheet: usize) -> IndexMap<String, Scalar> {
        let Sheet { book, link, .. } = self.placer.sheets()[sheet];
        let shown = |value: &str| Scalar::Text(if value.is_empty() { BLANK } else { value }.to_owned());
        let mut values = IndexMap::new();
        for (index, column) in self.job.output.partition_by.iter().enumerate() {
            values.insert(
                column.clone(),
                shown(self.placer.partition_values(book).get(index).map_or("", String::as_str)),
            );
        }
        if let Some(column) = &self.job.links[link].shaping.sheet_field {
            values.insert(column.clone(), shown(self.placer.sheet_value(sheet)));
        }
        values
    }
}

/// Places records in files, and hands them to a sink.
pub struct FileOutput<S> {
    placement: Placement,
    sink: S,
    /// For each link, the lane of each of its routes.
    lanes: Vec<Vec<usize>>,
    /// The rows of each repeated link, which wait for files to go into.
    repeated: Vec<Option<Repeated>>,
    keys: WholeKeys,
    warnings: Vec<Warning>,
    cancel: Cancel,
}

impl<S: Sink> FileOutput<S> {
    /// An output that locks and changes nothing.
    pub fn unwritten(job: &Arc<Resolved>, begin: &Begin, spool: &Spool, sink: S) -> Result<Self> {
        let series = Series::new(job)?;
        let destination = Destination::new(job, series.root())?.guarding(&begin.sources);
        let placement = Placement::new(job, begin, series, destination, None)?;
        Ok(FileOutput::new(placement, sink, spool, begin.cancel.clone()))
    }

    fn new(placement: Placement, sink: S, spool: &Spool, cancel: Cancel) -> Self {
        let job = &placement.job;
        FileOutput {
            lanes: vec![Vec::new(); job.links.len()],
            repeated: (0..job.links.len()).map(|link| Repeated::new(job, link, spool)).collect(),
            keys: WholeKeys::new(job),
            warnings: Vec::new(),
            placement,
            sink,
            cancel,
        }
    }

    /// The lane of one of a link's routes.
    #[inline]
    fn lane(&mut self, link: usize, routes: &[Route], route: usize) -> Result<usize> {
        if route == self.lanes[link].len() {
            let Placement { placer, shells, .. } = &mut self.placement;
            self.lanes[link].push(placer.lane(link, &routes[route], shells)?);
        }
        Ok(self.lanes[link][route])
    }

    /// Hands on the files that no more records can reach.
    #[inline]
    fn close_files(&mut self) -> Result<()> {
        while let Some(book) = self.placement.placer.next_closed() {
            self.cancel.check()?;
            self.close_file(book)?;
        }
        Ok(())
    }

    fn close_file(&mut self, book: usize) -> Result<()> {
        let placer = &self.placement.placer;
        let path = placer.books()[book].path.clone();
        let has_records = placer.books()[book].sheets.iter().any(|&sheet| placer.sheets()[sheet].records > 0);
        if placer.wave() > 0 && !has_records {
            self.placement.untouched.push(book);
        } else {
            for repeated in self.repeated.iter().flatten() {
                repeated.add_to(book, &mut self.placement, &mut self.sink)?;
            }
            self.placement.finish_cells(book)?;
            let sheets: Vec<Filled> = self.placement.sheets_of(book).into_iter().map(|(_, it)| it).collect();
            for warning in self.placement.shells.of(&path)?.shell.check(&sheets)? {
                merge_warning(&mut self.warnings, warning);
            }
            self.sink.close(&mut self.placement, book)?;
        }
        self.placement.shells.forget(&path);
        Ok(())
    }
}

impl<S: Sink> Output for FileOutput<S> {
    fn has_rows_already(&self) -> bool {
        self.placement.shells.transaction.as_ref().is_some_and(|run| run.has_appended_before())
    }

    fn start(&mut self, tables: Arc<[Table]>) -> Result<()> {
        self.placement.shells.start(&tables)?;
        self.placement.tables = tables;
        self.placement.estimate_row_sizes();
        Ok(())
    }

    fn begin_wave(&mut self, links: &[WaveLink]) -> Result<()> {
        self.placement.placer.begin_wave(links.iter().map(|wave| wave.link));
        let mut counts = Vec::new();
        for wave in links {
            if let Some(key) = wave.key {
                self.keys.begin_wave(wave.link, key);
            }
            for &(route, records) in &wave.counts {
                counts.push((self.lane(wave.link, wave.routes, route as usize)?, records));
            }
        }
        if self.placement.job.output.split == Split::BetweenWaves {
            self.placement.placer.keep_whole(&counts, &mut self.placement.shells)?;
        }
        Ok(())
    }

    fn add(&mut self, records: Records) -> Result<()> {
        if let Some(repeated) = &mut self.repeated[records.link] {
            return repeated.keep(records);
        }
        let lane = self.lane(records.link, records.routes, records.route)?;
        let mut rest = records.range.clone();
        while !rest.is_empty() {
            let Placement { placer, shells, .. } = &mut self.placement;
            let (sheet, count) = placer.place(lane, rest.len() as u64, shells)?;
            if let Some(warning) = self.keys.placed(placer, lane, sheet)? {
                merge_warning(&mut self.warnings, warning);
            }
            let range = rest.start..rest.start + count as usize;
            rest.start = range.end;
            let placed = Records { range, ..records };
            self.placement.total_cells(sheet, &placed)?;
            self.sink.add(&mut self.placement, sheet, placed)?;
            self.close_files()?;
        }
        Ok(())
    }

    fn end_link(&mut self, link: usize) {
        self.placement.placer.end_link(link);
    }

    fn end_wave(&mut self, may_be_late: bool) -> Result<()> {
        self.placement.placer.end_wave(&mut self.placement.shells)?;
        self.close_files()?;
        if may_be_late { self.sink.flush() } else { Ok(()) }
    }

    fn tick(&mut self) -> Result<()> {
        self.sink.tick(&self.placement)
    }

    fn finish(&mut self) -> Result<()> {
        self.placement.placer.finish(&mut self.placement.shells)?;
        self.close_files()?;
        self.placement.following = self.placement.placer.following(&mut self.placement.shells)?;
        self.sink.finish(&mut self.placement)
    }

    fn describe(&self, plan: &mut Plan) {
        plan.warnings.extend(self.warnings.iter().cloned());
        self.placement.describe(plan);
    }

    fn publish(&mut self, plan: &mut Plan, rejects: WriteRejects) -> Result<()> {
        self.sink.publish(&self.placement, plan, rejects)
    }

    fn abandon(self: Box<Self>, error: Error) -> Error {
        // Files that are being finished are released before the sink is gone.
        drop(self.sink);
        writing::with_released(error, self.placement.shells.transaction.as_deref())
    }
}
