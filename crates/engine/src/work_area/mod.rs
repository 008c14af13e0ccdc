//! Work areas: a link's parsed rows, saved so that later plans and runs need not parse them again.

mod pages;
mod records;
mod shelf;
mod sources;
mod stamp;

pub use shelf::prune;

use std::hash::{BuildHasher, RandomState};

use records::{Head, Reader};
use shelf::{Shelf, Stored};
use sources::{Replay, Saving};
use stamp::Stamp;

use crate::diagnostic::{Error, Result};
use crate::job::{Resolved, ResolvedLink, SourceKind, WorkArea};
use crate::source::{self, Request, Source};
use crate::store::Entry;

/// How much of an area is checked before a glance at it. Later pages are checked as they are read.
const GLANCE_BYTES: u64 = 4 << 20;

/// A link's source, opened.
pub struct Opened {
    /// Its rows.
    pub source: Box<dyn Source>,
    /// The age in seconds of the saved work area that they come from.
    pub age: Option<u64>,
    /// For a pipe or a query, which has no fingerprint: a number that is the same only when the
    /// rows are.
    pub reading: Option<u64>,
}

/// Opens a link's source, through its work area if it asks for one. With `resume`, a pipe or a query
/// gives the rows that the unfinished run read, if all of them were saved.
pub fn open(request: &Request, refresh: bool, resume: bool) -> Result<Opened> {
    let opened = open_uncounted(request, refresh, resume)?;
    Ok(Opened { source: request.counted(opened.source)?, ..opened })
}

fn open_uncounted(request: &Request, refresh: bool, resume: bool) -> Result<Opened> {
    let (job, index, link) = (&*request.job, request.index, request.link());
    let reading = RandomState::new().hash_one(jiff::Timestamp::now());
    let is_live = link.kind != SourceKind::Files;
    let direct =
        || Ok(Opened { source: source::open(request)?, age: None, reading: is_live.then_some(reading) });
    if job.links[index].work_area == WorkArea::Discard {
        return direct();
    }
    let files = request.files()?;
    let quick = Stamp::quick(link, files);
    let stamp = match request.glance {
        _ if files.iter().any(Entry::is_stream) => return direct(),
        true => quick,
        // The source itself reports or rejects a file that cannot be read.
        false => match quick.thorough(files) {
            Ok(stamp) => stamp,
            Err(_) => return direct(),
        },
    };

    let shelf = Shelf::of(job, index);
    if !refresh && let Some(reader) = reusable(request, &shelf, &stamp, resume)? {
        shelf.touch();
        let (age, reading) = (reader.head.age().or(Some(0)), is_live.then_some(reader.head.reading));
        return Ok(Opened { source: Box::new(Replay { reader, shelf }), age, reading });
    }
    if request.glance {
        return direct();
    }
    shelf.clear();
    let made = jiff::Timestamp::now();
    let Opened { source, reading: live_reading, .. } = direct()?;
    let (page_size, page_count) = (job.workspace.page_bytes()?, job.workspace.pages_held());
    let (columns, size, detected) = (source.columns().to_vec(), source.size(), source.detected());
    let head = Head { reading, made, stamp, page_size, page_count, columns, size, detected };
    Ok(Opened {
        source: Box::new(Saving::new(source, shelf, &head, request)),
        age: None,
        reading: live_reading,
    })
}

/// The saved area, if it is current and whole.
fn reusable(
    request: &Request,
    shelf: &Shelf,
    stamp: &Stamp,
    resume: bool,
) -> Result<Option<Reader<Box<dyn Stored>>>> {
    let Some((mut stored, _)) = shelf.open() else { return Ok(None) };
    let Ok(mut reader) = Reader::new(&mut stored) else { return Ok(None) };
    let head = &reader.head;
    let is_resumed = resume && shelf.holder() == Some(head.reading);
    if request.link().kind == SourceKind::Pipe && !is_resumed {
        return Ok(None);
    }
    if !request.glance {
        same_paging(&request.job, head)?;
    }
    let is_current = stamp.matches(&head.stamp);
    // Rebuilding would lose rows that cannot be read again.
    if is_resumed && !is_current {
        return Err(Error::failed("cannot resume: the link has changed since the run that stopped")
            .hint("change it back, or run without --resume to start afresh"));
    }
    if !is_current || !is_resumed && is_expired(&request.job.links[request.index], head) {
        return Ok(None);
    }
    loop {
        request.cancel.check()?;
        match reader.check(GLANCE_BYTES) {
            Ok(more) if more && !request.glance => {}
            Ok(_) => return Ok(stored.rewind().and_then(|()| Reader::new(stored)).ok()),
            Err(_) => return Ok(None),
        }
    }
}

fn is_expired(link: &ResolvedLink, head: &Head) -> bool {
    match link.max_age {
        Some(most) => head.age().is_none_or(|age| age >= most),
        None => link.reading.kind == SourceKind::Database,
    }
}

fn same_paging(job: &Resolved, head: &Head) -> Result<()> {
    let (saved, asked) =
        ((head.page_size, head.page_count), (job.workspace.page_bytes()?, job.workspace.pages_held()));
    if saved == asked {
        return Ok(());
    }
    let spell = |(size, count): (usize, u64)| match size % 1024 {
        0 => format!("page_size {}K and page_count {count}", size / 1024),
        _ => format!("page_size {size} and page_count {count}"),
    };
    Err(Error::failed(format!(
        "the saved work area has {}, but the job asks for {}",
        spell(saved),
        spell(asked)
    ))
    .hint("set them back, or rebuild it with --refresh")
    .key(if saved.0 == asked.0 { "workspace.page_count" } else { "workspace.page_size" }))
}

/// Notes that a run has started on a pipe's or a query's `reading`, so that `--resume` may use it.
pub fn hold(job: &Resolved, index: usize, reading: u64) {
    if job.links[index].work_area == WorkArea::Reuse {
        Shelf::of(job, index).hold(reading);
    }
}

/// Notes that a run has succeeded. What it read from a pipe is of no further use.
pub fn release(job: &Resolved) {
    for (index, link) in job.links.iter().enumerate().filter(|(_, link)| link.work_area == WorkArea::Reuse) {
        let shelf = Shelf::of(job, index);
        shelf.release();
        if link.reading.kind == SourceKind::Pipe {
            shelf.clear();
        }
    }
}

/// A saved work area, as users see it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Saved {
    /// When its source was read.
    pub made: jiff::Timestamp,
    /// Its size.
    pub bytes: u64,
    /// Whether an unfinished run started on it.
    pub held: bool,
}

impl Saved {
    /// The seconds since its source was read.
    pub fn age(&self) -> f64 {
        jiff::Timestamp::now().duration_since(self.made).as_secs_f64().max(0.0)
    }
}

/// What is saved for a link. It may yet turn out to be stale.
pub fn saved(job: &Resolved, index: usize) -> Option<Saved> {
    let shelf = Shelf::of(job, index);
    let (stored, bytes) = shelf.open()?;
    let head = Reader::new(stored).ok()?.head;
    Some(Saved { made: head.made, bytes, held: shelf.holder() == Some(head.reading) })
}

/// Removes what is saved for a link, so that its source is read again.
pub fn discard(job: &Resolved, index: usize) {
    Shelf::of(job, index).clear();
}
