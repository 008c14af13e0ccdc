//! Faults at chosen points, for testing recovery. Release builds have none of this.
//!
//! Every change to local files passes one point first. With `SHEETWAVE_CRASH_AT=N` the process
//! exits with code 137 at the Nth, from 1, and cleans nothing up.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

#[cfg(test)]
thread_local! {
    /// The points that this thread has passed, and those at which it fails.
    pub static FAULTS: std::cell::RefCell<(u64, std::ops::Range<u64>)> = Default::default();
}

/// Marks a moment at which a run could be cut short.
pub fn point() -> io::Result<()> {
    static CHOSEN: LazyLock<Option<u64>> =
        LazyLock::new(|| std::env::var("SHEETWAVE_CRASH_AT").ok()?.parse().ok());
    static PASSED: AtomicU64 = AtomicU64::new(0);
    if cfg!(debug_assertions) && CHOSEN.is_some_and(|at| PASSED.fetch_add(1, Ordering::SeqCst) + 1 >= at) {
        std::process::exit(137);
    }
    #[cfg(test)]
    FAULTS.with_borrow_mut(|(passed, failing)| {
        *passed += 1;
        if failing.contains(passed) { Err(io::Error::other("a chosen fault")) } else { Ok(()) }
    })?;
    Ok(())
}
