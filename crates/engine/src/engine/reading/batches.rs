//! Where a stream's batches come from: a reader on a thread of its own, or a recording of one.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};

use super::Purpose;
use super::reader::LinkReader;
use super::routed::{Opened, Report, RoutedBatch};
use crate::diagnostic::{Error, Result};
use crate::parallel::Cancel;
use crate::source::Request;
use crate::step::{Context, SharedTable};
use crate::table::Rows;

/// How often a wait for a slow source looks whether the run was cancelled.
const PATIENCE: Duration = Duration::from_millis(50);

/// A link's batches without their rows, from which it can be planned again without being read.
#[derive(Clone, Default)]
pub struct Recording {
    pub(super) opened: Opened,
    pub(super) batches: Vec<(RoutedBatch, Report)>,
    pub(super) sample: Rows,
    pub(super) table: Option<Arc<SharedTable>>,
    /// Its marks and rejects, as a measure of its memory.
    pub(super) items: usize,
}

pub enum Batches {
    Read(Reader),
    Replayed(Arc<Recording>, usize),
}

/// The near end of a reader's thread. Dropping it stops the thread.
pub struct Reader {
    batches: Receiver<Result<Option<(RoutedBatch, Report)>>>,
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

impl Batches {
    /// Starts reading a link.
    pub fn read(mut request: Request, purpose: Purpose, mut context: Context) -> Result<(Batches, Opened)> {
        let ((open_sender, opened), (sender, batches)) = (bounded(1), bounded(2));
        let reader = Reader { batches, stop: Cancel::default(), cancel: request.cancel.clone() };
        request.cancel = reader.stop.clone();
        context.cancel = reader.stop.clone();
        let read = move || match LinkReader::open(&request, purpose, context) {
            Err(error) => drop(open_sender.send(Err(error))),
            Ok((mut link, opened)) => {
                if open_sender.send(Ok(opened)).is_err() {
                    return;
                }
                let mut next = link.next();
                while matches!(next, Ok(Some(_))) {
                    if sender.send(next).is_err() {
                        return;
                    }
                    next = link.next();
                }
                // The process may end as soon as it hears of the end, so the source is closed first.
                drop(link);
                drop(sender.send(next));
            }
        };
        let thread = std::thread::Builder::new().name("link".to_owned());
        thread.spawn(read).map_err(|error| Error::io("start", "a thread", &error))?;
        let opened = wait(&opened, &reader.cancel)?;
        Ok((Batches::Read(reader), opened))
    }

    pub fn next(&mut self) -> Result<Option<(RoutedBatch, Report)>> {
        match self {
            Batches::Read(reader) => wait(&reader.batches, &reader.cancel),
            Batches::Replayed(recording, next) => {
                *next += 1;
                Ok(recording.batches.get(*next - 1).cloned())
            }
        }
    }
}
