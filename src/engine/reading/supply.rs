//! Where a stream's parts come from: a feed on a thread of its own, or a recording of one.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};

use super::lookup::Lookup;
use super::part::{News, Opened, Part};
use super::{Feed, Lookups, Purpose};
use crate::diagnostic::{Error, Result};
use crate::parallel::Cancel;
use crate::source::Request;
use crate::table::Rows;

/// How often a wait for a slow source looks whether the run was cancelled.
const PATIENCE: Duration = Duration::from_millis(50);

/// A link's parts without their rows, from which it can be planned again without being read.
#[derive(Clone, Default)]
pub struct Recording {
    pub(super) opened: Opened,
    pub(super) parts: Vec<(Part, News)>,
    pub(super) sample: Rows,
    pub(super) lookup: Option<Arc<Lookup>>,
    /// Its steps and rejects, as a measure of its memory.
    pub(super) items: usize,
}

pub enum Parts {
    Read(Reader),
    Replayed(Arc<Recording>, usize),
}

/// The near end of a feed's thread. Dropping it stops the thread.
pub struct Reader {
    parts: Receiver<Result<Option<(Part, News)>>>,
    stop: Cancel,
    cancel: Cancel,
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

fn wait<T>(receiver: &Receiver<Result<T>>, cancel: &Cancel) -> Result<T> {
    loop {
        cancel.check()?;
        match receiver.recv_timeout(PATIENCE) {
            Ok(message) => return message,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::failed("the source's reader stopped on an internal fault"));
            }
        }
    }
}

impl Parts {
    /// Starts reading a link.
    pub fn read(mut request: Request, purpose: Purpose, lookups: Lookups) -> Result<(Parts, Opened)> {
        let ((open_sender, opened), (sender, parts)) = (bounded(1), bounded(2));
        let reader = Reader { parts, stop: Cancel::default(), cancel: request.cancel.clone() };
        request.cancel = reader.stop.clone();
        let feed = move || match Feed::open(&request, purpose, &lookups) {
            Err(error) => drop(open_sender.send(Err(error))),
            Ok((mut feed, opened)) => {
                let mut goes_on = open_sender.send(Ok(opened)).is_ok();
                while goes_on {
                    let next = feed.next();
                    goes_on = matches!(next, Ok(Some(_))) & sender.send(next).is_ok();
                }
            }
        };
        let thread = std::thread::Builder::new().name("feed".to_owned());
        thread.spawn(feed).map_err(|error| Error::io("start", "a thread", &error))?;
        let opened = wait(&opened, &reader.cancel)?;
        Ok((Parts::Read(reader), opened))
    }

    pub fn next(&mut self) -> Result<Option<(Part, News)>> {
        match self {
            Parts::Read(reader) => wait(&reader.parts, &reader.cancel),
            Parts::Replayed(recording, next) => {
                *next += 1;
                Ok(recording.parts.get(*next - 1).cloned())
            }
        }
    }
}
