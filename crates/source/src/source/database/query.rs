//! Runs a query on a thread of its own, so that waiting for it can be cancelled.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender, bounded, never};

use crate::database::{Access, Address, Interrupt, Query, Receiver, Value};
use crate::diagnostic::{Error, Result};
use crate::parallel::Cancel;
use crate::source::building::{BATCH_WEIGHT, Building, binary, float, integer, untypable};
use crate::source::{Origin, Source, SourceBatch, json, unique_names};
use crate::table::{Column, Kind};

enum Message {
    Connected(Interrupt),
    Columns(Vec<Column>),
    Rows(SourceBatch),
    Ended(Result<()>),
}

/// Where a query's thread puts its rows.
struct Outlet {
    sender: Sender<Message>,
    origin: Arc<Origin>,
    building: Building,
    rows: u64,
    /// A batch ends at each multiple of this.
    batch_rows: Option<u64>,
}

impl Outlet {
    fn read(&mut self, address: &Address, query: &Query) -> Result<()> {
        let mut driver = address.connect(Access::Read)?;
        self.send(Message::Connected(driver.interrupt()))?;
        driver.read(query, self)?;
        self.flush()
    }

    fn send(&self, message: Message) -> Result<()> {
        self.sender.send(message).map_err(|_| Error::cancelled())
    }
}

impl Receiver for Outlet {
    fn start(&mut self, columns: Vec<(String, Kind)>) -> Result<()> {
        let names = unique_names((0..).zip(columns.iter().map(|(name, _)| name.as_str())));
        let mut described = Vec::new();
        for ((letter, name), (_, kind)) in (0..).zip(names).zip(&columns) {
            described.push(Column { letter: Some(letter), ..Column::new(name, *kind) });
        }
        self.send(Message::Columns(described))
    }

    fn value(&mut self, column: usize, value: Value) {
        let building = &mut self.building;
        match value {
            Value::Null => building.batch.rows.push_empty(),
            Value::Typed(kind, text) => building.batch.rows.push(kind, text),
            Value::Text(bytes) => building.push_text(column, bytes),
            Value::Integer(number) => building.push(column, |out| integer(out, number)),
            Value::Real(number) => building.push(column, |out| float(out, number)),
            Value::Binary(bytes) => building.push(column, |out| binary(out, bytes)),
            Value::Untypable(text) => building.push(column, |out| untypable(out, text)),
            Value::Json(text) => {
                building.push(column, |out| json::spell(text, out).or_else(|| untypable(out, text)));
            }
        }
    }

    fn end_row(&mut self) -> Result<()> {
        self.rows += 1;
        self.building.end_row(self.rows);
        let is_due = self.batch_rows.is_some_and(|rows| self.rows.is_multiple_of(rows));
        if is_due || self.building.batch.rows.weight() >= BATCH_WEIGHT {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let batch = std::mem::replace(&mut self.building, Building::new(&self.origin)).batch;
        self.send(Message::Rows(batch))
    }
}

/// A query's rows. Dropping it stops the query.
pub struct QuerySource {
    messages: crossbeam_channel::Receiver<Message>,
    /// Disconnects when the query's thread has closed the database.
    closed: crossbeam_channel::Receiver<()>,
    cancel: Cancel,
    columns: Vec<Column>,
    first: Option<SourceBatch>,
    /// Held for as long as the query runs.
    interrupt: Option<Interrupt>,
    ended: bool,
}

impl QuerySource {
    /// Starts the query, and waits for its first rows.
    pub fn open(
        address: Address,
        query: Query,
        batch_rows: Option<u64>,
        cancel: &Cancel,
    ) -> Result<QuerySource> {
        let (sender, messages) = bounded(8);
        let (closing, closed) = bounded(0);
        let origin = Arc::new(Origin { label: address.label().to_owned(), ..Origin::default() });
        std::thread::spawn(move || {
            let mut outlet = Outlet { sender, building: Building::new(&origin), origin, rows: 0, batch_rows };
            let outcome = outlet.read(&address, &query).map_err(|error| {
                let key = error.key.clone().unwrap_or("source".to_owned());
                error.key(key).at(outlet.origin.place())
            });
            drop(closing);
            outlet.send(Message::Ended(outcome))
        });
        let mut feed = QuerySource {
            messages,
            closed,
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

impl Source for QuerySource {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        None
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        while self.first.is_none() && !self.ended {
            self.cancel.check()?;
            match self.messages.recv_timeout(Duration::from_millis(50)) {
                Ok(Message::Connected(interrupt)) => self.interrupt = Some(interrupt),
                Ok(Message::Columns(columns)) => self.columns = columns,
                Ok(Message::Rows(batch)) => return Ok(Some(batch)),
                Ok(Message::Ended(outcome)) => {
                    self.interrupt = None;
                    self.ended = true;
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

impl Drop for QuerySource {
    fn drop(&mut self) {
        self.messages = never();
        if let Some(interrupt) = self.interrupt.take() {
            interrupt();
            // The process may end next, and SQLite removes its side files only when it is closed.
            let _ = self.closed.recv_timeout(Duration::from_secs(1));
        }
    }
}
