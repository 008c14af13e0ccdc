//! Object stores: S3 and Azure Blob Storage. They have no folders and no renaming.

mod aws;
mod azure;
mod client;
mod delete;
mod errors;
mod http;
mod listing;
mod pending;
mod profile;
mod role;
mod settings;
mod upload;

use std::io::{self, Read};
use std::sync::Arc;

use object_store::{Attribute, Attributes, ObjectMeta, PutMode};

use self::client::{Client, is_named, key};
use self::pending::RECORD;
use super::address::{Address, Service};
use super::network::{Connection, Leased, NOTE, WIDTH, take_lease};
use crate::backend::{Lock, Sort, Stat, Store, Target, Upload};
use crate::checksum::Written;
use crate::diagnostic::Result;
use crate::found;
use crate::job::Security;
use crate::location::split_name;
use crate::parallel::Cancel;

/// The metadata that says which job wrote an object. Overwriting the object drops it.
const AUTHOR: &str = "sheetwave";

pub struct Cloud {
    address: Address,
    security: Security,
    client: Connection<Client>,
}

impl Cloud {
    pub fn new(address: Address, security: &Security) -> Result<Cloud> {
        settings::check(address.service, security)?;
        Ok(Cloud { address, security: security.clone(), client: Connection::default() })
    }

    fn client(&self) -> io::Result<Arc<Client>> {
        self.client.get(async || match self.address.service {
            Service::S3 => aws::connect(&self.address, &self.security).await,
            _ => azure::connect(&self.address, &self.security).await,
        })
    }

    fn object(&self, object: &ObjectMeta) -> Stat {
        let (seconds, tag) = (object.last_modified.timestamp(), object.e_tag.as_deref().unwrap_or_default());
        let version = format!("{} {seconds} {}", object.size, tag.trim_matches('"'));
        Stat {
            sort: Sort::File,
            size: object.size,
            modified: jiff::Timestamp::from_second(seconds).ok(),
            // One server goes by many names, and two servers may have buckets of one name.
            identity: format!("{}/{} {version}", self.address.bucket, object.location),
            version: Some(version),
            author: None,
        }
    }

    fn folder(&self, path: &str) -> Stat {
        Stat {
            sort: Sort::Folder,
            size: 0,
            modified: None,
            identity: self.address(path),
            version: None,
            author: None,
        }
    }
}

fn metadata<'a>(attributes: &'a Attributes, name: &'static str) -> Option<&'a str> {
    attributes.get(&Attribute::Metadata(name.into())).map(AsRef::as_ref)
}

impl Store for Cloud {
    fn address(&self, path: &str) -> String {
        self.address.url(path)
    }

    fn stat(&self, path: &str) -> io::Result<Option<Stat>> {
        let client = self.client()?;
        if path.is_empty() {
            return Ok(Some(self.folder(path)));
        }
        // An Azure account with a hierarchical namespace has real folders.
        Ok(client.head(path)?.map(|(object, attributes)| match metadata(&attributes, "hdi_isfolder") {
            Some("true") => self.folder(path),
            _ => Stat { author: metadata(&attributes, AUTHOR).map(str::to_owned), ..self.object(&object) },
        }))
    }

    fn list(&self, folder: &str, wanted: &dyn Fn(&str) -> bool) -> io::Result<Vec<(String, Stat)>> {
        let (client, folder) = (self.client()?, key(folder)?);
        let listed = client.wait(client.objects.list_with_delimiter(Some(&folder)))?;
        let folders = listed.common_prefixes.iter().map(|path| (path, self.folder(path.as_ref())));
        // Consoles make a folder visible with an empty object of its name.
        let objects = listed.objects.iter().filter(|object| object.location != folder);
        let all = folders.chain(objects.map(|object| (&object.location, self.object(object))));
        let named = all.filter_map(|(path, stat)| Some((path.filename()?.to_owned(), stat)));
        Ok(named.filter(|(name, _)| wanted(name)).collect())
    }

    fn read(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        self.client()?.download(path)
    }

    fn holds(&self, path: &str, content: &Written) -> io::Result<bool> {
        Ok(self.client()?.is_waiting(path, content)? || self.has_content(path, content)?)
    }

    fn stage(&self, path: &str, target: Target) -> io::Result<Box<dyn Upload>> {
        upload::start(self.client()?, path, target)
    }

    fn release(&self, staged: &str, target: &str, _replace: bool) -> io::Result<()> {
        self.client()?.release(staged, target)
    }

    fn put(&self, path: &str, content: &[u8]) -> io::Result<()> {
        self.client()?.put(path, content)
    }

    fn keep(&self, path: &str, backup: &str) -> io::Result<()> {
        self.client()?.copy(path, backup)
    }

    fn restore(&self, backup: &str, path: &str) -> io::Result<()> {
        self.keep(backup, path)?;
        self.remove(backup)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        self.client()?.remove(path)
    }

    fn clear(&self, folder: &str) -> io::Result<()> {
        let client = self.client()?;
        let _ = client.settle(folder);
        let paths = client.under(folder)?;
        client.abort_uploads(&paths)?;
        client.remove_all(&paths)?;
        self.remove_folder(folder);
        Ok(())
    }

    fn has_folders(&self) -> bool {
        false
    }

    fn make_folder(&self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn remove_folder(&self, folder: &str) {
        let is_real =
            || self.stat(folder).is_ok_and(|stat| stat.is_some_and(|stat| stat.sort == Sort::Folder));
        if self.address.service == Service::Azure && is_real() {
            let _ = self.remove(folder);
        }
    }

    fn sync(&self, paths: &[String]) -> io::Result<()> {
        paths.first().map_or(Ok(()), |path| self.client()?.settle(split_name(path).0))
    }

    fn lock(&self, path: &str, cancel: &Cancel) -> io::Result<Option<Box<dyn Lock>>> {
        take_lease(LeaseFile(self.client()?, path.to_owned()), cancel)
    }

    fn notes(&self, folder: &str) -> io::Result<Vec<u8>> {
        let client = self.client()?;
        let objects = client.under(folder)?;
        let lines =
            client.lines(objects.iter().filter(|path| is_named(path, NOTE) || is_named(path, RECORD)))?;
        // Notes are read in order to resume, which needs the uploads that they speak of.
        client.adopt_uploads(&lines);
        Ok(lines)
    }

    fn keeps_authors(&self) -> bool {
        true
    }

    fn width(&self) -> usize {
        WIDTH
    }
}

struct LeaseFile(Arc<Client>, String);

impl Leased for LeaseFile {
    fn create(&self, content: &str) -> io::Result<bool> {
        let (client, path) = (&self.0, key(&self.1)?);
        match client.wait(client.objects.put_opts(&path, content.to_owned().into(), PutMode::Create.into())) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            // Some servers that speak S3 have no conditional writes.
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                if self.read()?.is_some() {
                    Ok(false)
                } else {
                    self.write(content).map(|()| true)
                }
            }
            other => other.map(|_| true),
        }
    }

    fn read(&self) -> io::Result<Option<String>> {
        let content = found(self.0.wait(self.0.content(&key(&self.1)?)))?;
        Ok(content.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn write(&self, content: &str) -> io::Result<()> {
        self.0.put(&self.1, content.as_bytes())
    }

    fn remove(&self) -> io::Result<()> {
        self.0.remove(&self.1)
    }
}
