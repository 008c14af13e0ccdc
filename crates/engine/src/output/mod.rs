//! Where a job's rows end up, behind one trait.
//!
//! The engine hands an [`Output`] each wave's rows and knows nothing more about it. [`open`] picks the
//! one that a job asks for, for a plan and a run alike. [`files`] is the output of every file format: there
//! a file is a [`Shell`] plus rows, and each format has a module with its shell and its [`Encoder`].

mod cells;
pub mod database;
mod encrypted;
pub mod excel;
pub mod files;
mod limits;
pub mod parquet;
mod parquet_shell;
mod recount;
mod shell;
mod template;
pub mod text;
mod xlsx;

pub use cells::CellFormulas;
pub use limits::{Learnt, limits};
pub use recount::{Recount, recount};
pub use template::entry as template_entry;
pub use xlsx::{Painter, Picture, ShownCell};

use std::any::Any;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use self::shell::{Encoded, Encoder, Filled, Piece, Shell, with_labels, write_failed};
use self::template::Epoch;
use crate::diagnostic::{Error, Result};
use crate::job::{OutputFormat, Resolved};
use crate::parallel::Cancel;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::route::Route;
use crate::route::naming::Series;
use crate::spill::Spool;
use crate::step::Origins;
use crate::store::{Begin, Destination, Load};
use crate::table::{Batch, Column, Rows};

/// Takes a job's rows. The methods are called in the order they have here, and those from `begin_wave`
/// to `end_wave` once for each wave. Links are known by their index in the job.
pub trait Output {
    /// Whether an earlier run has added these very rows, so that a resumed one has nothing to do.
    fn has_rows_already(&self) -> bool {
        false
    }

    /// Learns what each link writes.
    fn start(&mut self, tables: Arc<[Table]>) -> Result<()>;

    /// Starts a wave in which these links have records.
    fn begin_wave(&mut self, _links: &[WaveLink]) -> Result<()> {
        Ok(())
    }

    /// Takes some of a link's records. Those of a repeated link all come before the first wave.
    fn add(&mut self, records: Records) -> Result<()>;

    /// Notes that a link has no more records in this wave.
    fn end_link(&mut self, _link: usize) {}

    /// Ends the wave. If the next one `may_be_late`, what is ready must not wait for it.
    fn end_wave(&mut self, may_be_late: bool) -> Result<()>;

    /// Brings a run's progress up to date. It is called every so often, between any of the others.
    fn tick(&mut self) -> Result<()> {
        Ok(())
    }

    /// Follows the last wave.
    fn finish(&mut self) -> Result<()>;

    /// Adds what it has got so far to a plan that has the links' totals. It may be called at any time.
    fn describe(&self, plan: &mut Plan);

    /// For a run, makes all that was written appear. For a plan, only notes what that would do.
    fn publish(&mut self, plan: &mut Plan, rejects: WriteRejects) -> Result<()>;

    /// Gives up after an error, and adds to the error what stays published.
    fn abandon(self: Box<Self>, error: Error) -> Error {
        error
    }
}

/// Writes the lines of the rejects file, after its header if the second argument is true.
pub type WriteRejects<'a> = &'a dyn Fn(&mut dyn Write, bool) -> io::Result<()>;

/// The output of a job, for a run that shows its `progress` or else for a plan. A run's is locked from here on.
pub fn open(
    job: &Arc<Resolved>,
    begin: Begin,
    spool: &Spool,
    origins: &Origins,
    progress: Option<&Progress>,
) -> Result<Box<dyn Output>> {
    match job.format {
        OutputFormat::Database => database::open(job, begin, spool, origins, progress),
        _ => files::open(job, begin, spool, progress),
    }
}

/// The files of a job's inboxes that its output has been given.
pub struct Loaded {
    /// Those files.
    pub loads: Vec<Load>,
    /// For a run, what keeps other runs of the job from loading any until this is dropped.
    pub _lock: Option<Box<dyn Any>>,
}

/// What a job's output has been given. With a `Cancel` it is for a run, and takes the lock.
pub fn loaded(job: &Resolved, run: Option<&Cancel>) -> Result<Loaded> {
    if job.format == OutputFormat::Database {
        return database::loaded(job, run);
    }
    let destination = Destination::new(job, Series::new(job)?.root())?;
    let lock = run.map(|cancel| destination.lock_inboxes(cancel)).transpose()?;
    Ok(Loaded { loads: destination.loads(run)?, _lock: lock.map(|lock| Box::new(lock) as _) })
}

/// What a link writes.
#[derive(Default)]
pub struct Table {
    /// Its columns.
    pub columns: Vec<Column>,
    /// Its first rows, to fit widths and formats to.
    pub sample: Rows,
    /// The formulas of its single cells. What they read of other columns follows those in each row.
    pub cells: Option<Arc<CellFormulas>>,
    /// Which of the partition columns it has. Only a repeated link may lack some.
    pub has_partition: Vec<bool>,
    /// What all of its values are like. It is set, for Parquet, when the last row has been read.
    pub profile: Learnt,
}

/// A link that has records in a wave.
pub struct WaveLink<'a> {
    /// Its index.
    pub link: usize,
    /// The wave's key, if waves change with one.
    pub key: Option<&'a str>,
    /// The link's routes so far.
    pub routes: &'a [Route],
    /// Where waves are kept whole, each route's index and its records in this wave.
    pub counts: Vec<(u32, u64)>,
}

/// Some neighbouring records of a link, which share a route.
#[derive(Clone)]
pub struct Records<'a> {
    /// The link's index.
    pub link: usize,
    /// The link's routes so far, which come up in this order.
    pub routes: &'a [Route],
    /// The index of their route.
    pub route: usize,
    /// Which rows of `batch` they are. A plan has only this count, and an empty batch.
    pub range: Range<usize>,
    /// The batch that they are in.
    pub batch: &'a Batch,
}
