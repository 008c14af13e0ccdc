//! Staging a file in an object store, in parts that go up while the rest is being written.
//!
//! A small file is put in the staging folder and later copied to its name. On S3 a larger one is a
//! multipart upload to its final name, which stays unseen until it is completed; the staging folder
//! holds only a record of it. Azure cannot abandon such an upload, so there all files are copied.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;

use futures::FutureExt;
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use object_store::{Attribute, Attributes, MultipartUpload, ObjectStoreExt, PutPayload, PutPayloadMut};
use tokio::sync::OwnedSemaphorePermit;

use super::AUTHOR;
use super::client::{Client, IN_FLIGHT, Task, key};
use super::pending::{MOST_PARTS, Pending};
use crate::backend::{Target, Upload};
use crate::checksum::Written;
use crate::location::split_name;
use crate::remote::network::{note_path, runtime};

/// The size that the AWS CLI uses. S3 takes 5 MiB at the least.
const PART: usize = 8 << 20;
/// From this many parts on they are larger, to fit more into S3's 10,000.
const SMALL_PARTS: usize = 2_000;
const LARGE_PART: usize = 32 << 20;

/// Below this size a copy costs less than the extra requests of a multipart upload.
const WORTH_PARTS: usize = 256 << 10;

enum Route {
    InPlace(Arc<dyn MultipartStore>, Pending),
    Blocks(Box<dyn MultipartUpload>),
}

struct Uploading {
    client: Arc<Client>,
    staged: String,
    target: Path,
    attributes: Attributes,
    buffer: PutPayloadMut,
    route: Option<Route>,
    /// The IDs of the parts that have arrived, and then the parts on their way.
    arrived: Vec<String>,
    sending: Sending,
}

/// Parts on their way, which stop if the file is given up.
#[derive(Default)]
struct Sending(VecDeque<Task<String>>);

impl Drop for Sending {
    fn drop(&mut self) {
        self.0.iter().for_each(Task::abort);
    }
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "xlsx" => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "xlsm" => "application/vnd.ms-excel.sheet.macroEnabled.12",
        "csv" => "text/csv; charset=utf-8",
        "tsv" => "text/tab-separated-values; charset=utf-8",
        _ => "application/octet-stream",
    }
}

pub fn start(client: Arc<Client>, staged: &str, target: Target) -> io::Result<Box<dyn Upload>> {
    client.waiting.take(staged);
    let author = (Attribute::Metadata(AUTHOR.into()), target.author.to_owned());
    let attributes = [author, (Attribute::ContentType, media_type(target.path).to_owned())];
    Ok(Box::new(Uploading {
        client,
        staged: staged.to_owned(),
        target: key(target.path)?,
        attributes: attributes.into_iter().collect(),
        buffer: PutPayloadMut::new().with_block_size(1 << 18),
        route: None,
        arrived: Vec::new(),
        sending: Sending::default(),
    }))
}

impl Uploading {
    fn count(&self) -> usize {
        self.arrived.len() + self.sending.0.len()
    }

    fn part_size(&self) -> usize {
        if self.count() < SMALL_PARTS { PART } else { LARGE_PART }
    }

    /// Empties the buffer, once there is room for that much more on the way.
    fn take(&mut self) -> io::Result<(PutPayload, OwnedSemaphorePermit)> {
        let payload =
            std::mem::replace(&mut self.buffer, PutPayloadMut::new().with_block_size(1 << 18)).freeze();
        let room = Arc::clone(&self.client.room)
            .acquire_many_owned(IN_FLIGHT.min((payload.content_length() >> 10) as u32));
        Ok((payload, runtime().block_on(room).map_err(io::Error::other)?))
    }

    fn open(&self) -> io::Result<Route> {
        let (client, attributes) = (&self.client, self.attributes.clone());
        let Some(store) = &client.in_place else {
            // Deleting a blob is the only way to be rid of its uncommitted blocks, so there must be one.
            client.put(&self.staged, b"")?;
            return Ok(Route::Blocks(
                client.wait(client.objects.put_multipart_opts(&key(&self.staged)?, attributes.into()))?,
            ));
        };
        let pending = client.wait(client.open_upload(&**store, &self.staged, &self.target, attributes))?;
        Ok(Route::InPlace(Arc::clone(store), pending))
    }

    fn send_part(&mut self) -> io::Result<()> {
        let (index, target) = (self.count(), self.target.clone());
        if index == MOST_PARTS {
            return Err(io::Error::other("it is over the limit of 9,999 parts, or 265 GiB"));
        }
        let mut route = self.route.take().map_or_else(|| self.open(), Ok)?;
        let (payload, room) = self.take()?;
        let part = match &mut route {
            Route::Blocks(upload) => {
                upload.put_part(payload).map(|sent| sent.map(|()| String::new())).boxed()
            }
            Route::InPlace(store, pending) => {
                let (store, id) = (Arc::clone(store), pending.id.clone());
                async move { Ok(store.put_part(&target, &id, index, payload).await?.content_id) }.boxed()
            }
        };
        self.route = Some(route);
        self.sending.0.push_back(runtime().spawn(part.inspect(move |_| drop(room))));
        while let Some(task) = self.sending.0.pop_front_if(|task| task.is_finished()) {
            self.arrived.push(self.client.wait(async { task.await? })?);
        }
        Ok(())
    }
}

impl Write for Uploading {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(self.part_size() - self.buffer.content_length());
        self.buffer.extend_from_slice(&bytes[..taken]);
        if self.buffer.content_length() == self.part_size() {
            self.send_part()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for Uploading {
    /// What is left goes up in the background, while the next file is being written.
    fn finish(mut self: Box<Self>, content: &Written, note: Option<&str>) -> io::Result<()> {
        if self.route.is_some() && !self.buffer.is_empty() {
            self.send_part()?;
        }
        let (payload, room) = self.take()?;
        let Uploading { client, staged, target, attributes, route, mut arrived, mut sending, .. } = *self;
        let (folder, path, content) = (split_name(&staged).0.to_owned(), key(&staged)?, content.clone());
        let note = note.map(str::to_owned);
        Arc::clone(&client).in_background(&folder, async move {
            while let Some(task) = sending.0.front_mut() {
                arrived.push(task.await??);
                sending.0.pop_front();
            }
            let pending = match (route, &client.in_place) {
                (Some(Route::Blocks(mut upload)), _) => upload.complete().await.map(|_| None)?,
                (Some(Route::InPlace(_, pending)), _) => Some(pending),
                (None, Some(store)) if payload.content_length() >= WORTH_PARTS => {
                    let pending = client.open_upload(&**store, &staged, &target, attributes).await?;
                    arrived.push(store.put_part(&target, &pending.id, 0, payload).await?.content_id);
                    Some(pending)
                }
                (None, _) => {
                    client.objects.put_opts(&path, payload, attributes.into()).await.map(|_| None)?
                }
            };
            drop(room);
            match (pending, note) {
                (Some(pending), note) => client.hold_upload(pending, arrived, content, note).await,
                (None, Some(line)) => {
                    client.objects.put(&Path::parse(note_path(&staged, &line))?, line.into()).await.map(drop)
                }
                (None, None) => Ok(()),
            }
        })
    }
}
