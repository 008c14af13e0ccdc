//! Looking at rows without writing them: a source's, a link's, or those that land on one sheet.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::Options;
use super::Reject;
use super::inputs::{self, Inputs};
use super::links::{self, Links};
use super::reading::{Needs, Purpose, Stream};
use super::router::Router;
use crate::diagnostic::{Cause, Error, Result, Warning};
use crate::job::{Job, Resolved, Split};
use crate::output::Records;
use crate::output::files::{FileOutput, Placement, Sink};
use crate::parallel::Cancel;
use crate::step::Origins;

use crate::store::Begin;
use crate::table::{Batch, Column, RowPlace, Rows};

/// The most rows on a page.
const PAGE_ROWS: usize = 2000;

/// Which rows to look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// A link's source before its `columns` apply, at a glance.
    Source(usize),
    /// A link's rows as its first so many steps leave them, whatever is wrong with the rest of the job.
    Step {
        /// The link's index.
        link: usize,
        /// How many of its steps apply.
        steps: usize,
    },
    /// What a link writes.
    Link(usize),
    /// What lands on a sheet.
    Sheet {
        /// The file's path, as in the plan.
        file: String,
        /// The sheet's name.
        sheet: String,
    },
}

/// Some rows to look at.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// Their columns.
    pub columns: Arc<[Column]>,
    /// The rows.
    pub rows: Rows,
    /// Each row's place, among `origins`.
    pub places: Vec<RowPlace>,
    /// Where they came from.
    pub origins: Origins,
    /// Each row's wave, from 1.
    pub waves: Vec<u64>,
    /// What was detected of the source, as job keys and values.
    pub detected: Vec<(String, String)>,
    /// The link's warnings so far.
    pub warnings: Vec<Warning>,
    /// The link's first rejects so far.
    pub rejects: Vec<Reject>,
}

/// Shows pages of rows until they end or `show` has seen enough. There is always a first page.
pub fn browse(
    job: &Job,
    scope: Scope,
    cancel: &Cancel,
    show: &mut dyn FnMut(Page) -> ControlFlow<()>,
) -> Result<()> {
    let purpose = Purpose { as_it_is: matches!(scope, Scope::Source(_)), ..Purpose::default() };
    let needs = Needs::new(purpose, true);
    let mut pager = Pager {
        page: Page { origins: needs.origins.clone(), ..Page::default() },
        show,
        shown: false,
        is_stopped: false,
        wanted: None,
    };
    let browsed = match scope {
        Scope::Source(link) => pager.link(without_columns(job, link), link, &needs, cancel),
        Scope::Step { link, steps } => {
            pager.link(job.resolve().up_to_step(link, steps), link, &needs, cancel)
        }
        Scope::Link(link) => pager.link(job.resolve(), link, &needs, cancel),
        Scope::Sheet { file, sheet } => {
            pager.wanted = Some((file, sheet));
            pager.sheet(&links::checked(job)?, &needs, cancel)
        }
    };
    match browsed.and_then(|()| pager.turn(true)) {
        Err(error) if error.cause == Cause::Cancelled && pager.is_stopped => Ok(()),
        result => result,
    }
}

fn without_columns(job: &Job, link: usize) -> Resolved {
    let mut job = job.resolve().up_to_step(link, 0);
    let link = &mut job.links[link];
    link.reading.columns.clear();
    link.reading.read.propagate = false;
    link.shaping.lookups.clear();
    job
}

struct Pager<'a> {
    page: Page,
    show: &'a mut dyn FnMut(Page) -> ControlFlow<()>,
    shown: bool,
    is_stopped: bool,
    wanted: Option<(String, String)>,
}

impl Pager<'_> {
    fn link(&mut self, mut job: Resolved, link: usize, needs: &Needs, cancel: &Cancel) -> Result<()> {
        // Nothing is placed, so no wave need be measured.
        job.output.split = Split::WhenFull;
        let links = Links::new(
            inputs::to_preview(&Arc::new(job), link, needs.purpose.as_it_is, cancel),
            needs,
            Vec::new(),
        );
        let mut stream = links.one(link, needs.purpose.as_it_is)?;
        self.page.columns = stream.opened.columns.clone().into();
        self.page.detected.clone_from(&stream.opened.detected);
        let mut wave = 0;
        while stream.has_wave()? {
            wave += 1;
            while let Some((_, rows)) = stream.run()? {
                let rows = rows.start..rows.end.min(rows.start + PAGE_ROWS);
                if self.page.rows.is_empty() {
                    self.report(&stream);
                }
                self.show_rows(&stream.part().batch, rows.clone(), wave)?;
                stream.advance(rows.len());
            }
        }
        self.report(&stream);
        Ok(())
    }

    fn report(&mut self, stream: &Stream) {
        self.page.warnings.clone_from(&stream.stats.warnings);
        self.page.rejects.clone_from(&stream.stats.rejects);
    }

    fn sheet(&mut self, job: &Arc<Resolved>, needs: &Needs, cancel: &Cancel) -> Result<()> {
        let options = Options { cancel: cancel.clone(), ..Options::default() };
        let Inputs { job, requests, .. } = &Inputs::find(Arc::clone(job), &options, false)?;
        let begin = Begin { cancel: cancel.clone(), ..Begin::default() };
        let mut output = FileOutput::unwritten(job, &begin, &needs.spool, self)?;
        let streams = Links::new(requests.clone(), needs, Vec::new()).all()?;
        Router::new(job, streams, &mut output, cancel)?.route(&mut ())
    }

    fn show_rows(&mut self, batch: &Batch, rows: Range<usize>, wave: u64) -> Result<()> {
        self.page.rows.extend(&batch.rows, rows.clone());
        self.page.places.extend(rows.map(|row| batch.places.get(row).copied().unwrap_or_default()));
        self.page.waves.resize(self.page.rows.len(), wave);
        if self.page.rows.len() >= PAGE_ROWS { self.turn(false) } else { Ok(()) }
    }

    /// Shows the page if it has rows, or if it `is_last` and has warnings or is the first.
    fn turn(&mut self, is_last: bool) -> Result<()> {
        let has_news = !self.shown || !self.page.warnings.is_empty() || !self.page.rejects.is_empty();
        if self.page.rows.is_empty() && !(is_last && has_news) {
            return Ok(());
        }
        let (rows, places, waves) = (
            std::mem::take(&mut self.page.rows),
            std::mem::take(&mut self.page.places),
            std::mem::take(&mut self.page.waves),
        );
        self.shown = true;
        self.is_stopped = (self.show)(Page { rows, places, waves, ..self.page.clone() }).is_break();
        if self.is_stopped { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Whether a sheet is the one to show, whose columns the page then has.
    fn is_wanted(&mut self, placement: &Placement, sheet: usize) -> bool {
        let sheet = &placement.placer.sheets()[sheet];
        let is_wanted = self.wanted.as_ref().is_some_and(|(file, name)| {
            *name == sheet.name && *file == placement.placer.books()[sheet.book].path
        });
        if is_wanted && self.page.columns.is_empty() {
            self.page.columns = placement.tables[sheet.link].columns.clone().into();
        }
        is_wanted
    }
}

impl Sink for &mut Pager<'_> {
    fn add(&mut self, placement: &mut Placement, sheet: usize, records: Records) -> Result<()> {
        if self.is_wanted(placement, sheet) {
            self.show_rows(records.batch, records.range, placement.placer.wave())?;
        }
        Ok(())
    }

    fn close(&mut self, placement: &mut Placement, book: usize) -> Result<()> {
        if !placement.placer.books()[book].sheets.iter().any(|&sheet| self.is_wanted(placement, sheet)) {
            return Ok(());
        }
        self.turn(true)?;
        self.is_stopped = true;
        Err(Error::cancelled())
    }

    fn tick(&mut self, _placement: &Placement) -> Result<()> {
        self.turn(false)
    }
}
