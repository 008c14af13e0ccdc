//! The parts of handling local files that differ between operating systems.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub use native::*;

/// Whether one thread may sync a file while another writes on. Windows would make the writer wait,
/// and on macOS some shares refuse.
pub const SYNCS_WHILE_WRITING: bool = cfg!(target_os = "linux");

fn rename_unless_taken(from: &Path, to: &Path) -> io::Result<()> {
    if fs::symlink_metadata(to).is_ok() { Err(ErrorKind::AlreadyExists.into()) } else { fs::rename(from, to) }
}

#[cfg(unix)]
mod native {
    use std::fs::TryLockError;
    use std::os::unix::fs::{MetadataExt, fchown};

    use rustix::io::Errno;

    use super::*;

    pub fn spelling(path: &str) -> String {
        path.to_owned()
    }

    pub fn identity(_: &Path, metadata: &Metadata) -> String {
        format!("{}:{}", metadata.dev(), metadata.ino())
    }

    /// Programs can set the time of modification back, but not that of the last change. Times in
    /// whole seconds, as FAT and some shares keep them, can miss a change.
    pub fn version(file: &Metadata) -> Option<String> {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        (file.ctime_nsec() != 0).then(|| format!("{} {} {times:?}", file.ino(), file.len()))
    }

    /// Says whether a file is open for writing. Linux shows that of the processes that this user may look at.
    pub fn writers() -> impl Fn(&Path) -> bool {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let processes =
            entries("/proc".into()).filter(|it| it.file_name().to_string_lossy().parse::<u32>().is_ok());
        let mut open = std::collections::HashSet::new();
        for descriptor in processes.flat_map(|process| entries(process.path().join("fd"))) {
            // The link's own permissions are those that the file was opened with.
            if descriptor.metadata().is_ok_and(|link| link.mode() & 0o200 != 0) {
                open.extend(fs::read_link(descriptor.path()));
            }
        }
        move |path| path.canonicalize().is_ok_and(|path| open.contains(&path))
    }

    /// No program can keep a file from being replaced.
    pub fn is_held_open(_: &Path) -> bool {
        false
    }

    /// Makes a change that no other program can hold up.
    pub fn patiently<T>(change: impl Fn() -> io::Result<T>) -> io::Result<T> {
        change()
    }

    /// The lock file at `path`, unless another process has it.
    pub fn lock(path: &Path) -> io::Result<Option<File>> {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => return Err(error),
            _ => {}
        }
        // The last holder removes the file as it leaves, perhaps after it was opened here.
        let held = identity(path, &file.metadata()?);
        let now = crate::found(fs::metadata(path))?;
        Ok(now.is_some_and(|now| identity(path, &now) == held).then_some(file))
    }

    /// Owner and group follow as far as this user may set them; FAT and some shares have no modes.
    pub fn inherit(file: &File, old: &Metadata) {
        let _ =
            fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
        let _ = file.set_permissions(old.permissions());
    }

    pub fn rename_to_new(from: &Path, to: &Path) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_vendor = "apple"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
                other => return Ok(other?),
            }
        }
        rename_unless_taken(from, to)
    }

    /// Lets the disk work while rows are still being encoded, so that the last sync finds little to do.
    pub fn start_writeback(_file: &File) {
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(_file, 0, None, rustix::fs::Advice::DontNeed);
    }

    pub fn sync(paths: &[PathBuf]) -> io::Result<()> {
        let Some((last, others)) = paths.split_last() else { return Ok(()) };
        // One flush of the volume is far quicker than many of single files, but waits for other
        // programs' writes too.
        #[cfg(target_os = "linux")]
        if paths.len() > 64 {
            return Ok(rustix::fs::syncfs(File::open(last)?)?);
        }
        let flush = |path: &PathBuf, how: fn(File) -> io::Result<()>| match File::open(path).and_then(how) {
            // Some file systems cannot flush a folder, and a drop box cannot be opened.
            Err(error) if path.is_dir() && Errno::from_io_error(&error) != Some(Errno::IO) => Ok(()),
            other => other,
        };
        others.iter().try_for_each(|path| flush(path, |file| Ok(rustix::fs::fsync(file)?)))?;
        // On macOS only this empties the drive's cache, once for all of them; shares lack it.
        flush(last, |file| match file.sync_all() {
            Err(_) if cfg!(target_vendor = "apple") => Ok(rustix::fs::fsync(file)?),
            other => other,
        })
    }
}

#[cfg(windows)]
mod native {
    use std::os::windows::fs::OpenOptionsExt;
    use std::time::{Duration, Instant};

    use super::*;

    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;

    /// After `\\?\` only backslashes separate names, and `C:` alone would mean that drive's current folder.
    pub fn spelling(path: &str) -> String {
        let top = if path.ends_with(':') { "\\" } else { "" };
        path.replace('/', "\\") + top
    }

    pub fn rename_to_new(from: &Path, to: &Path) -> io::Result<()> {
        rename_unless_taken(from, to)
    }

    pub fn identity(path: &Path, _: &Metadata) -> String {
        fs::canonicalize(path).as_deref().unwrap_or(path).to_string_lossy().to_lowercase()
    }

    pub fn version(_: &Metadata) -> Option<String> {
        None
    }

    /// Says whether a file is open for writing: then it cannot be opened on the terms that nobody writes to it.
    pub fn writers() -> impl Fn(&Path) -> bool {
        const FILE_SHARE_READ: u32 = 1;
        |path: &Path| {
            let opened = File::options().read(true).share_mode(FILE_SHARE_READ).open(path);
            opened.is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
        }
    }

    /// Whether a program keeps it open, and lets no other replace or remove it.
    pub fn is_held_open(path: &Path) -> bool {
        const DELETE: u32 = 0x1_0000;
        let opened = retry_for(Duration::from_millis(200), || File::options().access_mode(DELETE).open(path));
        opened.is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
    }

    /// Tries a change again for a while: virus scanners, indexers and sync clients open each new file for a moment.
    pub fn patiently<T>(change: impl Fn() -> io::Result<T>) -> io::Result<T> {
        retry_for(Duration::from_secs(2), change)
    }

    fn retry_for<T>(patience: Duration, attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
        let start = Instant::now();
        loop {
            let result = attempt();
            let code = result.as_ref().err().and_then(io::Error::raw_os_error);
            let is_in_use = matches!(code, Some(ACCESS_DENIED | SHARING_VIOLATION));
            if !is_in_use || start.elapsed() > patience {
                return result;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The lock file at `path`, unless another process has it. It is shared with nobody, and goes when it is closed.
    pub fn lock(path: &Path) -> io::Result<Option<File>> {
        const DELETE_ON_CLOSE: u32 = 0x400_0000;
        let mut options = File::options();
        options.write(true).create(true).truncate(false).share_mode(0).custom_flags(DELETE_ON_CLOSE);
        match options.open(path) {
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Access lists come from the folder.
    pub fn inherit(_: &File, _: &Metadata) {}

    pub fn start_writeback(_: &File) {}

    pub fn sync(paths: &[PathBuf]) -> io::Result<()> {
        let mut files = paths.iter().filter(|path| path.is_file());
        files.try_for_each(|path| patiently(|| File::options().write(true).open(path))?.sync_all())
    }
}
