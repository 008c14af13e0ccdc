//! Work on all cores with results kept in order, and the flag that stops it.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, bounded};

use crate::diagnostic::{Error, Result};

/// A flag that asks work to stop. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks the work to stop.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Fails once the work has been asked to stop.
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// The flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0)
    }
}

type Slot = Arc<Mutex<Option<Box<dyn FnOnce() + Send>>>>;

fn take(slot: &Slot) -> Option<Box<dyn FnOnce() + Send>> {
    slot.lock().ok()?.take()
}

/// Tasks that run on the shared pool, and whose results come back in the order they went in.
///
/// A caller that wants a result which no thread has started runs that task itself, so queues can
/// be nested without deadlock. Dropping the queue drops the tasks that have not started and waits
/// for the others, so that none outlives what it writes to.
pub struct Ordered<T> {
    queue: VecDeque<(Slot, Receiver<std::thread::Result<T>>)>,
}

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Ordered { queue: VecDeque::new() }
    }
}

impl<T: Send + 'static> Ordered<T> {
    /// Queues a task.
    pub fn push(&mut self, task: impl FnOnce() -> T + Send + 'static) {
        let (sender, receiver) = bounded(1);
        let run = move || drop(sender.send(catch_unwind(AssertUnwindSafe(task))));
        let slot: Slot = Arc::new(Mutex::new(Some(Box::new(run))));
        self.queue.push_back((Arc::clone(&slot), receiver));
        rayon::spawn_fifo(move || take(&slot).into_iter().for_each(|run| run()));
    }

    /// Whether enough is queued to keep every thread busy: pop before pushing more.
    pub fn is_full(&self) -> bool {
        self.queue.len() >= (rayon::current_num_threads() * 2 + 2).min(32)
    }

    /// How many tasks are queued.
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Whether no task is queued.
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Waits for the oldest result.
    pub fn pop(&mut self) -> Option<T> {
        let (slot, receiver) = self.queue.pop_front()?;
        take(&slot).into_iter().for_each(|run| run());
        Some(receiver.recv().ok()?.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// The oldest result, if it is there already.
    pub fn pop_ready(&mut self) -> Option<T> {
        if self.queue.front()?.1.is_empty() { None } else { self.pop() }
    }
}

impl<T> Drop for Ordered<T> {
    fn drop(&mut self) {
        self.queue.iter().for_each(|(slot, _)| drop(take(slot)));
        self.queue.iter().for_each(|(_, receiver)| drop(receiver.recv()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_queues_keep_their_order() {
        let mut outer = Ordered::default();
        for tens in 0..50 {
            outer.push(move || {
                let mut inner = Ordered::default();
                (0..10).for_each(|ones| inner.push(move || tens * 10 + ones));
                std::iter::from_fn(|| inner.pop()).collect::<Vec<_>>()
            });
        }
        assert!(std::iter::from_fn(|| outer.pop()).flatten().eq(0..500));
    }
}
