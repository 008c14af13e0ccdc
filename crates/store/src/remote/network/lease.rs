//! Locks for stores that have none: a small file that its holder keeps rewriting.
//!
//! A file that stops changing belongs to a dead process. Only waiting shows that, since the clocks
//! of two machines need not agree; but a holder on this machine also has a local lock, which tells at once.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::{Arc, Mutex};
use std::thread::{JoinHandle, sleep};
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, Sender, bounded};

use crate::backend::{Lock, Store};
use crate::local::Local;
use crate::parallel::Cancel;
use crate::{digest, locked, private_folder};

/// How often the holder rewrites the file.
const BEAT: Duration = Duration::from_secs(2);
/// How long after its last rewrite the holder may rely on the lease.
const VALID: Duration = Duration::from_secs(15);
/// How long an unchanged file is watched before it is taken over.
const EXPIRED: Duration = Duration::from_secs(30);

/// The file of a lease.
pub trait Leased: Send + Sync + 'static {
    /// Writes it unless it is there, and says whether it did.
    fn create(&self, content: &str) -> io::Result<bool>;
    fn read(&self) -> io::Result<Option<String>>;
    fn write(&self, content: &str) -> io::Result<()>;
    fn remove(&self) -> io::Result<()>;
}

struct Holder<F> {
    file: F,
    token: String,
    /// When the last rewrite began, and how many there have been. `None` once the lease is lost.
    renewed: Mutex<Option<(Instant, u64)>>,
}

struct Lease<F: Leased> {
    holder: Arc<Holder<F>>,
    beating: Option<(Sender<()>, JoinHandle<()>)>,
    presence: Option<Box<dyn Lock>>,
}

/// The local locks of this machine's holders, named by their tokens.
fn presences() -> Option<Local> {
    Some(Local { base: private_folder("leases").ok()? })
}

fn token_of(content: &str) -> &str {
    content.split(' ').next().unwrap_or_default()
}

/// Takes the lease, unless a live process has it.
pub fn take_lease<F: Leased>(file: F, cancel: &Cancel) -> io::Result<Option<Box<dyn Lock>>> {
    let token = format!("{:016x}", RandomState::new().hash_one((std::process::id(), Instant::now())));
    let presence = presences().and_then(|local| local.lock(&digest(&token), cancel).ok()?);
    let mut started = Instant::now();
    if !file.create(&token)? {
        // A request that was repeated finds the file that it made itself.
        let Some(seen) = file.read()? else { return Ok(None) };
        if seen != token {
            if is_alive(&file, &seen, cancel)? {
                return Ok(None);
            }
            started = Instant::now();
            file.write(&token)?;
            // Of several that take over together, the last to write has it.
            sleep(Duration::from_millis(300) + started.elapsed());
            if file.read()?.as_ref() != Some(&token) {
                return Ok(None);
            }
        }
    }
    let holder = Arc::new(Holder { file, token, renewed: Mutex::new(Some((started, 0))) });
    let ((stop, stopped), beater) = (bounded(0), Arc::clone(&holder));
    let thread = std::thread::spawn(move || {
        while stopped.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) {
            let _ = beater.renew();
        }
    });
    Ok(Some(Box::new(Lease { holder, beating: Some((stop, thread)), presence })))
}

fn is_alive(file: &impl Leased, seen: &str, cancel: &Cancel) -> io::Result<bool> {
    let name = digest(token_of(seen));
    if let Some(local) = presences()
        && local.stat(&name)?.is_some()
    {
        return Ok(local.lock(&name, cancel)?.is_none());
    }
    let since = Instant::now();
    while since.elapsed() < EXPIRED {
        cancel.check().map_err(io::Error::other)?;
        sleep(Duration::from_millis(250));
        match file.read()? {
            None => return Ok(false),
            Some(now) if now != seen => return Ok(true),
            Some(_) => {}
        }
    }
    Ok(false)
}

impl<F: Leased> Holder<F> {
    fn is_ours(&self) -> io::Result<bool> {
        Ok(self.file.read()?.is_some_and(|content| content.is_empty() || token_of(&content) == self.token))
    }

    fn renew(&self) -> io::Result<bool> {
        let mut renewed = locked(&self.renewed);
        let (Some((_, count)), started) = (*renewed, Instant::now()) else { return Ok(false) };
        if self.is_ours()? {
            self.file.write(&format!("{} {count}", self.token))?;
            *renewed = Some((started, count + 1));
        } else {
            *renewed = None;
        }
        Ok(renewed.is_some())
    }
}

impl<F: Leased> Lock for Lease<F> {
    fn is_held(&self) -> bool {
        let is_fresh = locked(&self.holder.renewed).is_some_and(|(at, _)| at.elapsed() < VALID);
        is_fresh || self.holder.renew().unwrap_or(false)
    }
}

impl<F: Leased> Drop for Lease<F> {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.beating.take() {
            drop(stop);
            let _ = thread.join();
        }
        let released =
            self.holder.is_ours().and_then(|ours| if ours { self.holder.file.remove() } else { Ok(()) });
        if released.is_err()
            && let Some(local) = presences()
        {
            // The lease's file stays. An unlocked local one spares the next run here the wait.
            self.presence = None;
            let _ = local.put(&digest(&self.holder.token), b"");
        }
    }
}
