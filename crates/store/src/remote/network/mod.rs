//! What all remote stores share: the runtime their clients need, and locks and notes made of files.

mod lease;

pub use lease::{Leased, take_lease};

use std::io::{self, Read};
use std::pin::{Pin, pin};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::runtime::Runtime;

use crate::diagnostic::{Error, Result};
use crate::location::split_name;
use crate::{digest, locked};

/// How many requests are made at once.
pub const WIDTH: usize = 16;

pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 4));
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder
            .worker_threads(threads)
            .thread_name("stores")
            .enable_all()
            .build()
            .expect("threads can be started")
    });
    &RUNTIME
}

/// Waits for `request`; `None` if it takes longer than `limit`.
pub fn within<T>(limit: Duration, request: impl Future<Output = T>) -> Option<T> {
    // With a `dyn` request, the runtime's loop is compiled once and not for each kind of request.
    fn drive(limit: Duration, request: Pin<&mut dyn Future<Output = ()>>) {
        let _in_time = runtime().block_on(async { tokio::time::timeout(limit, request).await });
    }
    let mut answer = None;
    drive(limit, pin!(async { answer = Some(request.await) }));
    answer
}

/// How long a failure to connect stands, so that all who wait for the connection share one attempt.
const FAILURE_STANDS: Duration = Duration::from_secs(1);

/// A client that connects when it is first needed, and tries again after a failure.
pub struct Connection<T>(Mutex<Option<(Result<Arc<T>>, Instant)>>);

impl<T> Default for Connection<T> {
    fn default() -> Self {
        Connection(Mutex::new(None))
    }
}

impl<T> Connection<T> {
    pub fn get(&self, connect: impl AsyncFnOnce() -> Result<T>) -> io::Result<Arc<T>> {
        let mut attempt = locked(&self.0);
        attempt.take_if(|(outcome, at)| outcome.is_err() && at.elapsed() > FAILURE_STANDS);
        let (outcome, _) =
            attempt.get_or_insert_with(|| (runtime().block_on(connect()).map(Arc::new), Instant::now()));
        outcome.clone().map_err(io::Error::other)
    }
}

/// Reads from the chunks that a function fetches, until it gives an empty one.
pub struct Chunks<F> {
    fetch: F,
    rest: Bytes,
}

impl<F: FnMut() -> io::Result<Bytes> + Send + 'static> Chunks<F> {
    pub fn reader(fetch: F) -> Box<dyn Read + Send> {
        Box::new(Chunks { fetch, rest: Bytes::new() })
    }
}

impl<F: FnMut() -> io::Result<Bytes>> Read for Chunks<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rest.is_empty() {
            self.rest = (self.fetch)()?;
        }
        let taken = self.rest.split_to(buffer.len().min(self.rest.len()));
        buffer[..taken.len()].copy_from_slice(&taken);
        Ok(taken.len())
    }
}

/// How the names of notes start. Remote files cannot be added to, so each note is one of its own.
pub const NOTE: &str = "note-";

pub fn note_path(staged: &str, line: &str) -> String {
    format!("{}/{NOTE}{}", split_name(staged).0, digest(line))
}

/// The error of a server that has stopped answering.
pub fn silence(server: &str) -> Error {
    Error::failed(format!("{server} does not answer"))
        .hint("check its address and the network, then run again")
}
