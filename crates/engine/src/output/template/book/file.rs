//! The file of a user's workbook: opening it, and what kind of workbook it is.

use std::fs::File;
use std::io::{Read, Seek};
use std::sync::{Mutex, PoisonError};

use crate::diagnostic::{Error, Result};
use crate::job::Resolved;
use crate::ooxml::Package;
use crate::output::encrypted::Password;
use crate::store::{self, Entry};

/// The content types of workbooks, with their extensions, each followed by that of its template.
const KINDS: [(&str, &str); 4] = [
    ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"),
    ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.template.main+xml"),
    ("xlsm", "application/vnd.ms-excel.sheet.macroEnabled.main+xml"),
    ("xlsm", "application/vnd.ms-excel.template.macroEnabled.main+xml"),
];

/// The job's template, if it has one.
pub fn entry(job: &Resolved) -> Result<Option<Entry>> {
    let Some(path) = &job.output.template else { return Ok(None) };
    let found = store::find(std::slice::from_ref(path), job.folder(), &job.output.security, None)
        .map(|found| found.entries);
    match <[Entry; 1]>::try_from(found.map_err(|error| error.key("output.template"))?) {
        Ok([entry]) => Ok(Some(entry)),
        Err(all) => Err(Error::invalid(format!("{} files match the template's path", all.len()))
            .hint("name one workbook")
            .key("output.template")),
    }
}

/// The extension and the content type of a filled copy of a workbook with this content type.
pub fn kind_of_copy(content_type: &str) -> Option<(&'static str, &'static str)> {
    KINDS.iter().position(|(_, known)| known.eq_ignore_ascii_case(content_type)).map(|at| KINDS[at & !1])
}

pub fn not_a_workbook() -> Error {
    Error::failed("only .xlsx and .xlsm workbooks can be filled")
        .hint("open it in Excel and save it as one of those")
}

/// A workbook's file, which can be closed between uses.
pub struct WorkbookFile {
    pub entry: Entry,
    password: Option<Password>,
    /// What its parts were when it was first opened.
    digest: u64,
    open: Mutex<Option<Package>>,
}

impl WorkbookFile {
    pub fn open(entry: Entry, password: Option<Password>) -> Result<Self> {
        let package = unpack(entry.file()?, password.as_ref())?;
        Ok(WorkbookFile { entry, password, digest: digest(&package), open: Mutex::new(Some(package)) })
    }

    pub fn package(&self) -> Result<Package> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(package) = &*open {
            return Ok(package.clone());
        }
        let package = unpack(self.entry.file()?, self.password.as_ref())?;
        if digest(&package) != self.digest {
            return Err(Error::failed("the workbook was changed during the run").hint("run again"));
        }
        Ok(open.insert(package).clone())
    }

    pub fn close(&self) {
        self.open.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

fn digest(package: &Package) -> u64 {
    let crcs: Vec<u8> = package.parts().iter().flat_map(|part| part.crc.to_le_bytes()).collect();
    xxhash_rust::xxh3::xxh3_64(&crcs)
}

fn unpack(mut file: File, password: Option<&Password>) -> Result<Package> {
    let mut start = Vec::new();
    let read = (&file).take(8).read_to_end(&mut start).and_then(|_| file.rewind());
    read.map_err(|error| Error::io("read", "the workbook", &error))?;
    if start.starts_with(b"PK") {
        return Package::open(file);
    }
    if !cfb::CompoundFile::open(&mut file).is_ok_and(|compound| compound.is_stream("EncryptedPackage")) {
        return Err(not_a_workbook());
    }
    let needed = || {
        Error::failed("the workbook needs a password")
            .hint("put the password in an environment variable, and name that in output.password_env")
    };
    Package::open(password.ok_or_else(needed)?.decrypt(file)?)
}
