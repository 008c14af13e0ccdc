//! Multipart uploads on S3 that wait to be completed. Each has a record in the staging folder,
//! from which a later run can complete or abandon it. The record's second line is the file's note.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Mutex;

use futures::{StreamExt, TryStreamExt, stream};
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{Attributes, ObjectStoreExt, PutPayload};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::client::{Client, SHORT_TRY, is_named, key};
use super::errors::is_missing;
use crate::location::split_name;
use crate::remote::network::WIDTH;
use crate::{Written, digest, found, json, locked};

/// S3 takes 10,000. The last is kept for asking whether an upload is still open.
pub const MOST_PARTS: usize = 9_999;
/// How the names of records start.
pub const RECORD: &str = "upload-";
const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pending {
    version: u32,
    /// The staged file that it stands for.
    staged: String,
    target: String,
    pub id: String,
    parts: Vec<String>,
    /// Set once all the parts have arrived.
    content: Option<Written>,
}

impl Pending {
    /// The path of its record.
    fn record(&self) -> String {
        format!("{}/{RECORD}{}", split_name(&self.staged).0, digest(&self.id))
    }
}

fn uploads(lines: &[u8]) -> impl Iterator<Item = Pending> {
    let all =
        lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Pending>(line).ok());
    all.filter(|pending| pending.version == FORMAT)
}

/// What this process knows of uploads, which spares it reading their records back.
#[derive(Default)]
pub struct Waiting {
    /// Those that have all their parts, by their staged files.
    whole: Mutex<HashMap<String, Pending>>,
    /// The records of those that it has completed.
    completed: Mutex<HashSet<String>>,
}

impl Waiting {
    fn add(&self, pending: Pending) {
        locked(&self.whole).insert(pending.staged.clone(), pending);
    }

    pub fn take(&self, staged: &str) -> Option<Pending> {
        locked(&self.whole).remove(staged)
    }
}

impl Client {
    /// Starts an upload that stands for `staged`. It is on record before it has any content.
    pub async fn open_upload(
        &self,
        store: &dyn MultipartStore,
        staged: &str,
        target: &Path,
        attributes: Attributes,
    ) -> object_store::Result<Pending> {
        let id = store.create_multipart_opts(target, attributes.into()).await?;
        let (staged, parts) = (staged.to_owned(), Vec::new());
        let pending =
            Pending { version: FORMAT, staged, target: target.to_string(), id, parts, content: None };
        let recorded = self.record(&pending, None).await;
        if recorded.is_err() {
            let _ = timeout(SHORT_TRY, store.abort_multipart(target, &pending.id)).await;
        }
        recorded.map(|()| pending)
    }

    /// Leaves an upload that has all its parts to wait for its release.
    pub async fn hold_upload(
        &self,
        pending: Pending,
        parts: Vec<String>,
        content: Written,
        note: Option<String>,
    ) -> object_store::Result<()> {
        let whole = Pending { parts, content: Some(content), ..pending };
        self.record(&whole, note).await?;
        self.waiting.add(whole);
        Ok(())
    }

    async fn record(&self, pending: &Pending, note: Option<String>) -> object_store::Result<()> {
        let lines = format!("{}\n{}", json(pending), note.unwrap_or_default());
        self.objects.put(&Path::parse(pending.record())?, lines.into()).await.map(drop)
    }

    /// Takes over the whole uploads that a dead process left in these lines of its records.
    pub fn adopt_uploads(&self, lines: &[u8]) {
        let whole = uploads(lines).filter(|pending| pending.content.is_some());
        whole.for_each(|pending| self.waiting.add(pending));
    }

    /// Whether an upload with this content stands for `staged`, and can still be completed.
    pub fn is_waiting(&self, staged: &str, content: &Written) -> io::Result<bool> {
        let pending = locked(&self.waiting.whole).get(staged).cloned();
        let pending = pending.filter(|pending| pending.content.as_ref() == Some(content));
        let (Some(store), Some(pending)) = (&self.in_place, pending) else { return Ok(false) };
        // A part that the final list leaves out is dropped, so this changes nothing.
        let asked =
            self.wait(store.put_part(&key(&pending.target)?, &pending.id, MOST_PARTS, PutPayload::new()));
        let is_open = found(asked)?.is_some();
        if !is_open {
            self.waiting.take(staged);
        }
        Ok(is_open)
    }

    /// Makes a staged file appear at `target`.
    pub fn release(&self, staged: &str, target: &str) -> io::Result<()> {
        let (Some(store), Some(pending)) = (&self.in_place, self.waiting.take(staged)) else {
            return self.copy(staged, target);
        };
        let parts = pending.parts.iter().map(|id| PartId { content_id: id.clone() }).collect();
        self.wait(store.complete_multipart(&key(target)?, &pending.id, parts))?;
        locked(&self.waiting.completed).insert(pending.record());
        Ok(())
    }

    /// Abandons the uploads that these objects of a staging folder record.
    pub fn abort_uploads(&self, objects: &[Path]) -> io::Result<()> {
        let Some(store) = &self.in_place else { return Ok(()) };
        let is_open = |path: &&Path| !locked(&self.waiting.completed).remove(path.as_ref());
        let lines = self.lines(objects.iter().filter(|path| is_named(path, RECORD)).filter(is_open))?;
        self.wait(stream::iter(uploads(&lines)).map(Ok).try_for_each_concurrent(
            WIDTH,
            |pending| async move {
                self.waiting.take(&pending.staged);
                let aborted = store.abort_multipart(&Path::parse(pending.target)?, &pending.id).await;
                if is_missing(&aborted) { Ok(()) } else { aborted }
            },
        ))
    }
}
