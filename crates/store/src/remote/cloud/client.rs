//! A connected bucket, for callers that wait.

use std::collections::{HashMap, VecDeque};
use std::future::ready;
use std::io::{self, Read};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use object_store::{Attributes, GetOptions, GetRange, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use super::delete::BlobDeleter;
use super::errors::{Answer, explain, is_missing};
use super::pending::Waiting;
use crate::diagnostic::{Error, Result};
use crate::remote::network::{Chunks, WIDTH, runtime, silence, within};
use crate::{found, locked};

/// The longest name of an object, in bytes on S3 and in characters on Azure.
const LONGEST_KEY: usize = 1024;
/// The KiB of file content that may be on their way at once.
pub const IN_FLIGHT: u32 = 32 << 10;
/// After all the retries of one request have failed, cleaning up gets only short tries, for this long.
const OUTAGE: Duration = Duration::from_secs(10);
pub const SHORT_TRY: Duration = Duration::from_secs(2);
/// How long a download may stand still.
const STALL: Duration = Duration::from_secs(60);

pub type Task<T> = JoinHandle<object_store::Result<T>>;

pub struct Client {
    pub objects: Arc<dyn ObjectStore>,
    /// Set where an upload can wait, unseen, under the name that it will have.
    pub in_place: Option<Arc<dyn MultipartStore>>,
    /// Deletes many objects in one request, which not every server can do.
    pub in_bulk: Option<Arc<dyn ObjectStore>>,
    /// Set on Azure.
    pub blob_deleter: Option<BlobDeleter>,
    pub waiting: Waiting,
    /// Limits the content that is on its way, in KiB.
    pub room: Arc<Semaphore>,
    /// What messages call the server.
    server: String,
    /// Requests under way, by the staging folder that they write to.
    background: Mutex<HashMap<String, VecDeque<Task<()>>>>,
    last_outage: Mutex<Option<Instant>>,
}

/// The object's key. `Path::from` would escape the `%` of Hive's escapes again.
pub fn key(path: &str) -> io::Result<Path> {
    if path.len() > LONGEST_KEY {
        return Err(io::Error::other(format!("its name is over the limit of {LONGEST_KEY} bytes")));
    }
    Path::parse(path).map_err(|_| io::Error::other("its name holds a control character"))
}

pub fn is_named(object: &Path, start: &str) -> bool {
    object.filename().is_some_and(|name| name.starts_with(start))
}

/// Asks for one name, so that a wrong key, bucket or address is reported at once and in the
/// server's own words; the answer to a request about a single object has none.
pub async fn probe(bucket: &impl PaginatedListStore) -> Option<object_store::Error> {
    let options = PaginatedListOptions { max_keys: Some(1), ..PaginatedListOptions::default() };
    let error = bucket.list_paginated(Some(crate::STAGING_PREFIX), options).await.err()?;
    (!Answer::of(&error).allows_other_requests()).then_some(error)
}

impl Client {
    pub fn new(objects: Arc<dyn ObjectStore>, server: String) -> Client {
        let room = Arc::new(Semaphore::new(IN_FLIGHT as usize));
        Client {
            objects,
            in_place: None,
            in_bulk: None,
            blob_deleter: None,
            waiting: Waiting::default(),
            room,
            server,
            background: Mutex::default(),
            last_outage: Mutex::default(),
        }
    }

    pub fn wait<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        let is_down = locked(&self.last_outage).is_some_and(|at| at.elapsed() < OUTAGE);
        let limit = if is_down { SHORT_TRY } else { Duration::MAX };
        let answer = within(limit, request);
        answer.ok_or_else(|| io::Error::other(silence(&self.server)))?.map_err(|error| {
            let answer = Answer::of(&error);
            if answer.is_outage() {
                *locked(&self.last_outage) = Some(Instant::now());
            }
            io::Error::new(answer.kind(&error), explain(&error, &self.server))
        })
    }

    /// Starts a request that writes to a staging folder. Fails if an earlier one has.
    pub fn in_background(
        &self,
        folder: &str,
        request: impl Future<Output = object_store::Result<()>> + Send + 'static,
    ) -> io::Result<()> {
        let mut background = locked(&self.background);
        let tasks = background.entry(folder.to_owned()).or_default();
        tasks.push_back(runtime().spawn(request));
        // The lock is kept while waiting, so that `settle` cannot miss a request.
        while tasks.len() > WIDTH * 2 || tasks.front().is_some_and(Task::is_finished) {
            tasks.pop_front().map_or(Ok(()), |task| self.wait(async { task.await? }))?;
        }
        Ok(())
    }

    /// Waits for all the background requests of a staging folder.
    pub fn settle(&self, folder: &str) -> io::Result<()> {
        let mut background = locked(&self.background);
        let mut tasks = background.remove(folder).unwrap_or_default();
        let settled = self.wait(async {
            let results = futures::future::join_all(tasks.iter_mut()).await;
            results.into_iter().try_for_each(|result| result?)
        });
        tasks.iter().for_each(Task::abort);
        settled
    }

    pub fn head(&self, path: &str) -> io::Result<Option<(ObjectMeta, Attributes)>> {
        let options = GetOptions { head: true, ..GetOptions::default() };
        Ok(found(self.wait(self.objects.get_opts(&key(path)?, options)))?
            .map(|got| (got.meta, got.attributes)))
    }

    pub async fn content(&self, path: &Path) -> object_store::Result<Bytes> {
        self.objects.get(path).await?.bytes().await
    }

    /// The lines of all these objects.
    pub fn lines<'a>(&self, objects: impl Iterator<Item = &'a Path>) -> io::Result<Vec<u8>> {
        let contents = stream::iter(objects).map(|path| self.content(path)).buffered(WIDTH);
        Ok(self.wait(contents.try_collect::<Vec<Bytes>>())?.join(&b'\n'))
    }

    pub fn put(&self, path: &str, content: &[u8]) -> io::Result<()> {
        self.wait(self.objects.put(&key(path)?, content.to_vec().into())).map(drop)
    }

    async fn delete(&self, object: &Path) -> object_store::Result<()> {
        let deleted = match &self.blob_deleter {
            Some(deleter) => deleter.delete(object).await,
            None => self.objects.delete(object).await,
        };
        if is_missing(&deleted) { Ok(()) } else { deleted }
    }

    pub fn remove(&self, path: &str) -> io::Result<()> {
        self.wait(self.delete(&key(path)?))
    }

    pub fn remove_all(&self, objects: &[Path]) -> io::Result<()> {
        if let Some(store) = &self.in_bulk {
            let removed = store.delete_stream(stream::iter(Vec::from(objects)).map(Ok).boxed());
            let removed = removed.filter(|result| ready(!is_missing(result))).try_collect::<Vec<_>>();
            if self.wait(removed).is_ok() {
                return Ok(());
            }
        }
        self.wait(stream::iter(objects).map(Ok).try_for_each_concurrent(WIDTH, |object| self.delete(object)))
    }

    /// Every object in and below a folder.
    pub fn under(&self, folder: &str) -> io::Result<Vec<Path>> {
        self.wait(self.objects.list(Some(&key(folder)?)).map_ok(|object| object.location).try_collect())
    }

    pub fn copy(&self, from: &str, to: &str) -> io::Result<()> {
        self.wait(self.objects.copy(&key(from)?, &key(to)?))?;
        if self.in_place.is_some() {
            return Ok(());
        }
        // Azure may finish a copy later, and until then the new blob is empty.
        let size = |path| Ok::<_, io::Error>(self.head(path)?.map(|(object, _)| object.size));
        let (wanted, since) = (size(from)?, Instant::now());
        while size(to)? != wanted {
            if since.elapsed() > Duration::from_secs(600) {
                return Err(io::Error::other(Error::failed(
                    "Azure has not finished copying it in 10 minutes",
                )));
            }
            std::thread::sleep(Duration::from_millis(500));
        }
        Ok(())
    }

    /// Streams an object. A broken connection is taken up where it broke, if the object is unchanged.
    pub fn download(self: Arc<Self>, path: &str) -> io::Result<Box<dyn Read + Send>> {
        let path = key(path)?;
        let got = self.wait(self.objects.get(&path))?;
        let (size, tag, mut at) = (got.meta.size, got.meta.e_tag.clone(), 0);
        let mut stream = got.into_stream();
        Ok(Chunks::reader(move || {
            for _ in 0..4 {
                if at >= size {
                    return Ok(Bytes::new());
                }
                if let Some(Some(Ok(chunk))) = within(STALL, stream.next()) {
                    at += chunk.len() as u64;
                    if !chunk.is_empty() {
                        return Ok(chunk);
                    }
                    continue;
                }
                let rest = GetOptions {
                    range: Some(GetRange::Offset(at)),
                    if_match: tag.clone(),
                    ..GetOptions::default()
                };
                stream = self.wait(self.objects.get_opts(&path, rest))?.into_stream();
            }
            Err(io::Error::other(silence(&self.server)))
        }))
    }
}

/// The outcome of a probe, in plain words.
pub fn refusal(error: Option<object_store::Error>, server: &str) -> Result<()> {
    error.map_or(Ok(()), |error| Err(explain(&error, server)))
}
