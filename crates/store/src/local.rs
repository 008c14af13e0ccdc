//! The store of this machine's own files.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use super::backend::{Lock, NOTES, Sort, Stat, Store, Target, Upload};
use super::{crash, found, system};
use crate::checksum::Written;
use crate::job::in_stored_case;
use crate::parallel::{Cancel, Ordered};

/// Local files. Relative paths start at `base`.
pub struct Local {
    pub base: PathBuf,
}

impl Local {
    fn at(&self, path: &str) -> PathBuf {
        self.base.join(system::spelling(if path.is_empty() { "." } else { path }))
    }

    /// The path of something that is about to change.
    fn changing(&self, path: &str) -> io::Result<PathBuf> {
        crash::point().map(|()| self.at(path))
    }
}

fn stat(path: &Path) -> io::Result<Option<Stat>> {
    let Some(mut metadata) = found(fs::symlink_metadata(path))? else { return Ok(None) };
    if metadata.is_symlink() {
        metadata = fs::metadata(path).unwrap_or(metadata);
    }
    let sort = match () {
        () if metadata.is_file() => Sort::File,
        () if metadata.is_dir() => Sort::Folder,
        () => Sort::Special,
    };
    let modified = metadata.modified().ok().and_then(|time| time.try_into().ok());
    let (identity, version) = (system::identity(path, &metadata), system::version(&metadata));
    Ok(Some(Stat { sort, size: metadata.len(), modified, identity, version, author: None }))
}

impl Store for Local {
    fn address(&self, path: &str) -> String {
        let path = self.at(path);
        let mut plain = PathBuf::new();
        for part in std::path::absolute(&path).unwrap_or(path).components() {
            if part == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(part);
            }
        }
        in_stored_case(plain).to_string_lossy().into_owned()
    }

    fn stat(&self, path: &str) -> io::Result<Option<Stat>> {
        stat(&self.at(path))
    }

    fn list(&self, folder: &str, wanted: &dyn Fn(&str) -> bool) -> io::Result<Vec<(String, Stat)>> {
        let mut listed = Vec::new();
        for entry in found(fs::read_dir(self.at(folder)))?.into_iter().flatten() {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if wanted(&name) {
                listed.extend(stat(&entry.path())?.map(|stat| (name, stat)));
            }
        }
        Ok(listed)
    }

    fn read(&self, path: &str) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.file(path)?))
    }

    fn file(&self, path: &str) -> io::Result<File> {
        File::open(self.at(path))
    }

    fn stage(&self, path: &str, target: Target) -> io::Result<Box<dyn Upload>> {
        let path = self.changing(path)?;
        found(fs::remove_file(&path))?;
        let file = File::create_new(&path)?;
        if let Ok(old) = fs::metadata(self.at(target.path)) {
            system::inherit(&file, &old);
        }
        let file = BufWriter::with_capacity(1 << 16, file);
        Ok(Box::new(Writing { file, path, unsent: 0, syncing: Ordered::for_files() }))
    }

    fn release(&self, staged: &str, target: &str, replace: bool) -> io::Result<()> {
        let (staged, target) = (self.changing(staged)?, self.at(target));
        system::patiently(|| {
            if replace { fs::rename(&staged, &target) } else { system::rename_to_new(&staged, &target) }
        })
    }

    fn put(&self, path: &str, content: &[u8]) -> io::Result<()> {
        let mut file = File::create(self.changing(path)?)?;
        crash::point()?;
        file.write_all(content)
    }

    fn keep(&self, path: &str, backup: &str) -> io::Result<()> {
        let (path, backup) = (self.changing(path)?, self.at(backup));
        // A second name leaves the file in place for readers; not every file system has them.
        fs::hard_link(&path, &backup).or_else(|_| system::patiently(|| fs::rename(&path, &backup)))
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        let path = self.changing(path)?;
        found(system::patiently(|| fs::remove_file(&path))).map(drop)
    }

    fn clear(&self, folder: &str) -> io::Result<()> {
        let folder = self.changing(folder)?;
        let files: Vec<PathBuf> =
            fs::read_dir(&folder).into_iter().flatten().flatten().map(|file| file.path()).collect();
        // On network shares, and on disks that are told of each freed block, deleting is mostly waiting.
        if files.len() > 32 && !folder.is_symlink() {
            std::thread::scope(|scope| {
                for share in files.chunks(files.len().div_ceil(32)) {
                    scope.spawn(|| share.iter().for_each(|file| drop(fs::remove_file(file))));
                }
            });
        }
        found(system::patiently(|| fs::remove_dir_all(&folder))).map(drop)
    }

    fn is_held_open(&self, path: &str) -> bool {
        system::is_held_open(&self.at(path))
    }

    fn make_folder(&self, folder: &str) -> io::Result<()> {
        match fs::create_dir(self.changing(folder)?) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            other => other,
        }
    }

    fn remove_folder(&self, folder: &str) {
        let _ = self.changing(folder).and_then(fs::remove_dir);
    }

    fn sync(&self, paths: &[String]) -> io::Result<()> {
        crash::point()?;
        system::sync(&paths.iter().map(|path| self.at(path)).collect::<Vec<_>>())
    }

    fn lock(&self, path: &str, _: &Cancel) -> io::Result<Option<Box<dyn Lock>>> {
        let path = self.changing(path)?;
        Ok(system::lock(&path)?.map(|file| Box::new(Held { path, _file: file }) as Box<dyn Lock>))
    }

    fn notes(&self, folder: &str) -> io::Result<Vec<u8>> {
        Ok(found(fs::read(self.at(folder).join(NOTES)))?.unwrap_or_default())
    }
}

struct Held {
    path: PathBuf,
    _file: File,
}

impl Lock for Held {}

impl Drop for Held {
    fn drop(&mut self) {
        let _ = crash::point().and_then(|()| fs::remove_file(&self.path));
    }
}

struct Writing {
    file: BufWriter<File>,
    path: PathBuf,
    /// The bytes written since the disk was last told to start on them.
    unsent: usize,
    /// A sync of what is written so far, which leaves little to the last one. Its failure counts, since
    /// the system reports a lost write only once.
    syncing: Ordered<io::Result<()>>,
}

impl Write for Writing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.file.write(bytes)?;
        self.unsent += taken;
        if self.unsent >= 4 << 20 {
            self.unsent = 0;
            system::start_writeback(self.file.get_ref());
            self.syncing.pop_ready().transpose()?;
            if system::SYNCS_WHILE_WRITING && self.syncing.is_empty() {
                let file = self.file.get_ref().try_clone()?;
                self.syncing.push(move || file.sync_data());
            }
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Upload for Writing {
    fn finish(mut self: Box<Self>, _: &Written, note: Option<&str>) -> io::Result<()> {
        crash::point()?;
        self.file.flush()?;
        if self.unsent >= 1 << 18 {
            system::start_writeback(self.file.get_ref());
        }
        self.syncing.pop().transpose()?;
        let Some(line) = note else { return Ok(()) };
        crash::point()?;
        let mut notes = OpenOptions::new().append(true).create(true).open(self.path.with_file_name(NOTES))?;
        // The line end comes first, so that a torn line spoils no later one.
        notes.write_all(format!("\n{line}").as_bytes())
    }
}
