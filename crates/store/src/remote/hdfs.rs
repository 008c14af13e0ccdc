//! HDFS, through its own protocol. Its settings and credentials are those of Hadoop's tools.

use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use hdfs_native::client::FileStatus;
use hdfs_native::file::FileWriter;
use hdfs_native::{Client, ClientBuilder, HdfsError, WriteOptions};

use super::address::Address;
use super::network::{
    Chunks, Connection, Leased, NOTE, WIDTH, note_path, runtime, silence, take_lease, within,
};
use crate::backend::{Lock, Sort, Stat, Store, Target, Upload};
use crate::checksum::Written;
use crate::diagnostic::{Error, Result};
use crate::job::{Security, SecurityMode};
use crate::parallel::Cancel;

/// The client itself tries for minutes to reach a name node, which suits a failover but not a typing error.
const FIRST_ANSWER: Duration = Duration::from_secs(10);
const ANY_ANSWER: Duration = Duration::from_secs(90);
/// How long the client waits for one name node before it asks the next. With Hadoop's usual two minutes,
/// a silent one would use up all of [`ANY_ANSWER`].
const ONE_NODE_MILLIS: [(&str, &str); 2] =
    [("ipc.client.connect.timeout", "5000"), ("ipc.client.rpc-timeout.ms", "20000")];
/// How much is read in one request.
const CHUNK: usize = 4 << 20;

#[derive(Clone)]
pub struct Hdfs {
    address: Address,
    client: Arc<Connection<Client>>,
}

fn explain(error: HdfsError) -> io::Error {
    let kind = match &error {
        HdfsError::FileNotFound(_) => ErrorKind::NotFound,
        HdfsError::AlreadyExists(_) => ErrorKind::AlreadyExists,
        _ => ErrorKind::Other,
    };
    // The name node sends a whole Java stack trace.
    let said = Error::failed(format!("HDFS: {}", error.to_string().lines().next().unwrap_or_default()));
    let said = match error {
        HdfsError::PermissionDenied(_) => {
            said.hint("sign in with kinit or, without Kerberos, set HADOOP_USER_NAME")
        }
        _ => said,
    };
    io::Error::new(kind, said)
}

fn wait<T>(request: impl Future<Output = hdfs_native::Result<T>>) -> io::Result<T> {
    match within(ANY_ANSWER, request) {
        Some(answer) => answer.map_err(explain),
        None => Err(io::Error::other(silence("HDFS"))),
    }
}

fn rooted(path: &str) -> String {
    format!("/{path}")
}

async fn content(client: &Client, path: &str) -> hdfs_native::Result<Bytes> {
    let file = client.read(path).await?;
    if file.file_length() == 0 { Ok(Bytes::new()) } else { file.read_range(0, file.file_length()).await }
}

impl Hdfs {
    pub fn new(address: Address, security: &Security) -> Result<Hdfs> {
        if security.mode != SecurityMode::Internal {
            let error = Error::invalid("HDFS takes only this machine's own credentials").key("security.mode");
            return Err(error.hint("leave the mode out, and sign in with kinit or set HADOOP_USER_NAME"));
        }
        Ok(Hdfs { address, client: Arc::default() })
    }

    fn client(&self) -> io::Result<Arc<Client>> {
        self.client.get(async || {
            let mut url = self.address.url("");
            // A name without a port may stand for several name nodes in Hadoop's settings.
            let build = |url: &str| {
                ClientBuilder::new()
                    .with_url(url)
                    .with_config(ONE_NODE_MILLIS)
                    .with_io_runtime(runtime().handle().clone())
                    .build()
            };
            let mut built = build(&url);
            if built.is_err() && !self.address.host.is_empty() && !self.address.host.contains(':') {
                url = format!("hdfs://{}:8020/", self.address.host);
                built = build(&url);
            }
            let client = built.map_err(|error| {
                Error::failed(format!("cannot tell where the name node is: {error}")).hint(
                    "write hdfs://host:port/path, or set HADOOP_CONF_DIR to the folder of core-site.xml",
                )
            })?;
            let is_one_node = url.trim_start_matches("hdfs:").contains(':');
            let limit = if is_one_node { FIRST_ANSWER } else { ANY_ANSWER / 2 };
            match tokio::time::timeout(limit, client.get_file_info("/")).await {
                Ok(Ok(_)) => Ok(client),
                Ok(Err(error)) => Err(Error::io("reach", &url, &explain(error))),
                Err(_) => Err(silence(&format!("the name node of {url}"))),
            }
        })
    }

    fn status(&self, path: &str) -> io::Result<Option<FileStatus>> {
        crate::found(wait(self.client()?.get_file_info(&rooted(path))))
    }

    fn create(&self, path: &str, overwrite: bool) -> io::Result<Writing> {
        let options = WriteOptions { overwrite, ..WriteOptions::default() };
        let file = wait(self.client()?.create(&rooted(path), options))?;
        Ok(Writing { file, store: self.clone(), path: path.to_owned() })
    }

    fn write(&self, path: &str, content: &[u8], overwrite: bool) -> io::Result<()> {
        let mut writing = self.create(path, overwrite)?;
        writing.write_all(content)?;
        wait(writing.file.close())
    }

    fn delete(&self, path: &str, recursive: bool) -> io::Result<()> {
        wait(self.client()?.delete(&rooted(path), recursive)).map(drop)
    }

    fn children(&self, folder: &str) -> io::Result<Vec<FileStatus>> {
        Ok(crate::found(wait(self.client()?.list_status(&rooted(folder), false)))?.unwrap_or_default())
    }
}

fn stat(status: &FileStatus) -> Stat {
    let version = format!("{} {}", status.length, status.modification_time);
    Stat {
        sort: if status.isdir { Sort::Folder } else { Sort::File },
        size: status.length as u64,
        modified: jiff::Timestamp::from_millisecond(status.modification_time as i64).ok(),
        // One cluster goes by many names.
        identity: format!("hdfs {} {version}", status.path),
        version: Some(version),
        author: None,
    }
}

fn name(status: &FileStatus) -> &str {
    status.path.rsplit('/').next().unwrap_or_default()
}

impl Store for Hdfs {
    fn address(&self, path: &str) -> String {
        self.address.url(path)
    }

    fn stat(&self, path: &str) -> io::Result<Option<Stat>> {
        Ok(self.status(path)?.as_ref().map(stat))
    }

    fn list(&self, folder: &str, wanted: &dyn Fn(&str) -> bool) -> io::Result<Vec<(String, Stat)>> {
        // The listing of a file is the file itself.
        let children = self.children(folder)?.into_iter().filter(|child| child.path != rooted(folder));
        Ok(children
            .filter(|child| wanted(name(child)))
            .map(|child| (name(&child).to_owned(), stat(&child)))
            .collect())
    }

    fn read(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        let (file, mut at) = (wait(self.client()?.read(&rooted(path)))?, 0);
        Ok(Chunks::reader(move || {
            let length = CHUNK.min(file.file_length() - at);
            let chunk = if length == 0 { Bytes::new() } else { wait(file.read_range(at, length))? };
            at += length;
            Ok(chunk)
        }))
    }

    fn stage(&self, path: &str, target: Target) -> io::Result<Box<dyn Upload>> {
        let file = self.create(path, true)?;
        if let Some(old) = self.status(target.path)? {
            let client = self.client()?;
            wait(client.set_permission(&rooted(path), old.permission.into()))?;
            // Only a member of the group may set it.
            let _ = wait(client.set_owner(&rooted(path), None, Some(&old.group)));
        }
        Ok(Box::new(BufWriter::with_capacity(1 << 18, file)))
    }

    fn release(&self, staged: &str, target: &str, replace: bool) -> io::Result<()> {
        wait(self.client()?.rename(&rooted(staged), &rooted(target), replace))
    }

    fn put(&self, path: &str, content: &[u8]) -> io::Result<()> {
        self.write(path, content, true)
    }

    fn keep(&self, path: &str, backup: &str) -> io::Result<()> {
        self.release(path, backup, true)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        self.delete(path, false)
    }

    fn clear(&self, folder: &str) -> io::Result<()> {
        self.delete(folder, true)
    }

    fn make_folder(&self, folder: &str) -> io::Result<()> {
        wait(self.client()?.mkdirs(&rooted(folder), 0o777, true))
    }

    fn remove_folder(&self, folder: &str) {
        let _ = self.delete(folder, false);
    }

    fn lock(&self, path: &str, cancel: &Cancel) -> io::Result<Option<Box<dyn Lock>>> {
        take_lease(LeaseFile(self.clone(), path.to_owned()), cancel)
    }

    fn notes(&self, folder: &str) -> io::Result<Vec<u8>> {
        let (client, children) = (self.client()?, self.children(folder)?);
        let notes = futures::stream::iter(children.iter().filter(|child| name(child).starts_with(NOTE)));
        let lines: Vec<Bytes> =
            wait(notes.map(|note| content(&client, &note.path)).buffered(WIDTH).try_collect())?;
        Ok(lines.join(&b'\n'))
    }

    fn width(&self) -> usize {
        WIDTH
    }
}

/// Its bytes go down the pipeline of data nodes while more are being written.
struct Writing {
    file: FileWriter,
    store: Hdfs,
    path: String,
}

impl Write for Writing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        wait(self.file.write_bytes(Bytes::copy_from_slice(&bytes[..bytes.len().min(CHUNK)])))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for BufWriter<Writing> {
    fn finish(mut self: Box<Self>, _: &Written, note: Option<&str>) -> io::Result<()> {
        self.flush()?;
        let Writing { file, store, path } = self.get_mut();
        wait(file.close())?;
        note.map_or(Ok(()), |line| store.put(&note_path(path, line), line.as_bytes()))
    }
}

struct LeaseFile(Hdfs, String);

impl Leased for LeaseFile {
    fn create(&self, content: &str) -> io::Result<bool> {
        match self.0.write(&self.1, content.as_bytes(), false) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => other.map(|()| true),
        }
    }

    fn read(&self) -> io::Result<Option<String>> {
        let read = || crate::found(wait(content(&*self.0.client()?, &rooted(&self.1))));
        // Its holder may replace the file between the look-up of its block and the reading of it.
        Ok(read().or_else(|_| read())?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn write(&self, content: &str) -> io::Result<()> {
        self.0.put(&self.1, content.as_bytes())
    }

    fn remove(&self) -> io::Result<()> {
        self.0.remove(&self.1)
    }
}
