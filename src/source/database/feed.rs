//! Runs a query on a thread of its own, so that waiting for it can be cancelled.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use crate::diagnostic::{Error, Result};
use crate::parallel::Cancel;
use crate::source::building::{BATCH_WEIGHT, Building};
use crate::source::{Batch, Origin, Source, unique_names};
use crate::table::{Column, Kind};

/// Something that stops a running query, from another thread.
type Interrupt = Box<dyn FnOnce() + Send>;

enum Message {
    Started(Vec<Column>, Interrupt),
    Rows(Batch),
    Ended(Result<()>),
}

/// Where a query's thread puts its rows.
pub struct Outlet {
    sender: Sender<Message>,
    origin: Arc<Origin>,
    pub building: Building,
    rows: u64,
}

impl Outlet {
    /// Gives the columns, before the query is run.
    pub fn start<'a>(
        &self,
        columns: impl Iterator<Item = (&'a str, Kind)>,
        interrupt: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        let (names, kinds): (Vec<_>, Vec<_>) = columns.unzip();
        let columns = (0..).zip(unique_names((0..).zip(names))).zip(kinds);
        let columns =
            columns.map(|((letter, name), kind)| Column { letter: Some(letter), ..Column::new(name, kind) });
        self.send(Message::Started(columns.collect(), Box::new(interrupt)))
    }

    /// Finishes a row, and gives how many there have been.
    #[inline]
    pub fn end_row(&mut self) -> Result<u64> {
        self.rows += 1;
        self.building.end_row(self.rows);
        if self.building.batch.rows.weight() >= BATCH_WEIGHT {
            self.flush()?;
        }
        Ok(self.rows)
    }

    /// Hands over the rows so far.
    pub fn flush(&mut self) -> Result<()> {
        let batch = std::mem::replace(&mut self.building, Building::new(&self.origin)).batch;
        self.send(Message::Rows(batch))
    }

    fn send(&self, message: Message) -> Result<()> {
        self.sender.send(message).map_err(|_| Error::cancelled())
    }
}

/// A query's rows. Dropping it stops the query.
pub struct Feed {
    messages: Receiver<Message>,
    cancel: Cancel,
    columns: Vec<Column>,
    first: Option<Batch>,
    /// Held for as long as the query runs.
    interrupt: Option<Interrupt>,
    ended: bool,
}

impl Feed {
    /// Starts `query`, and waits for its first rows.
    pub fn open(
        label: String,
        cancel: &Cancel,
        query: impl FnOnce(&mut Outlet) -> Result<()> + Send + 'static,
    ) -> Result<Feed> {
        let (sender, messages) = bounded(8);
        let origin = Arc::new(Origin { label, ..Origin::default() });
        std::thread::spawn(move || {
            let mut outlet = Outlet { sender, building: Building::new(&origin), origin, rows: 0 };
            let outcome = query(&mut outlet).and_then(|()| outlet.flush());
            outlet.send(Message::Ended(outcome.map_err(|error| error.at(outlet.origin.place()))))
        });
        let mut feed = Feed {
            messages,
            cancel: cancel.clone(),
            columns: Vec::new(),
            first: None,
            interrupt: None,
            ended: false,
        };
        feed.first = feed.next()?;
        // A column that the database gives no type has the type of its first value.
        for row in feed.first.iter().flat_map(|batch| batch.rows.iter()) {
            for (cell, column) in row.zip(&mut feed.columns).filter(|(_, column)| column.kind == Kind::Empty)
            {
                column.kind = cell.kind;
            }
        }
        Ok(feed)
    }
}

impl Source for Feed {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        None
    }

    fn next(&mut self) -> Result<Option<Batch>> {
        while self.first.is_none() && !self.ended {
            self.cancel.check()?;
            match self.messages.recv_timeout(Duration::from_millis(50)) {
                Ok(Message::Started(columns, interrupt)) => {
                    (self.columns, self.interrupt) = (columns, Some(interrupt))
                }
                Ok(Message::Rows(batch)) => return Ok(Some(batch)),
                Ok(Message::Ended(outcome)) => {
                    (self.interrupt, self.ended) = (None, true);
                    outcome?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::failed("the query stopped before its last row"));
                }
            }
        }
        Ok(self.first.take())
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.interrupt.take().into_iter().for_each(|interrupt| interrupt());
    }
}
