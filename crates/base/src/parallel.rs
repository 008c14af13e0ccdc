//! Work on all cores with results kept in order, and the flag that stops it.

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use crossbeam_channel::{Receiver, bounded};
use rayon::{ThreadPool, ThreadPoolBuilder};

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

/// The threads for tasks on rows, which are short. Whoever queues those takes the last core.
/// With a thread more, they would take turns on one core while another stood idle.
static ROW_THREADS: LazyLock<ThreadPool> = LazyLock::new(|| {
    let threads = (rayon::current_num_threads() - 1).max(1);
    ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started")
});

type Slot = Arc<Mutex<Option<Box<dyn FnOnce() + Send>>>>;

fn take(slot: &Slot) -> Option<Box<dyn FnOnce() + Send>> {
    slot.lock().ok()?.take()
}

/// Runs a task, unless another thread has started it.
fn run(slot: &Slot) {
    if let Some(task) = take(slot) {
        task();
    }
}

/// A result of any type. A channel for each type would take seconds to compile.
type AnyResult = Box<dyn Any + Send>;

/// A queued task, and the channel that brings its result or its panic.
struct Task {
    slot: Slot,
    result: Receiver<std::thread::Result<AnyResult>>,
}

impl Task {
    fn start(work: Box<dyn FnOnce() -> AnyResult + Send>, is_for_files: bool) -> Task {
        let (sender, result) = bounded(1);
        let work = move || drop(sender.send(catch_unwind(AssertUnwindSafe(work))));
        let slot: Slot = Arc::new(Mutex::new(Some(Box::new(work))));
        let task = Task { slot: Arc::clone(&slot), result };
        if is_for_files {
            rayon::spawn_fifo(move || run(&slot));
        } else {
            ROW_THREADS.spawn_fifo(move || run(&slot));
        }
        task
    }

    fn is_done(&self) -> bool {
        !self.result.is_empty()
    }

    /// Waits for the result, and meanwhile runs the `later` tasks that no thread has started.
    fn finish(self, later: &VecDeque<Task>) -> Option<AnyResult> {
        run(&self.slot);
        for task in later {
            if self.is_done() {
                break;
            }
            run(&task.slot);
        }
        Some(self.result.recv().ok()?.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

/// Drops the tasks that have not started, and waits for the others.
fn abandon(tasks: &VecDeque<Task>) {
    for task in tasks {
        drop(take(&task.slot));
    }
    for task in tasks {
        drop(task.result.recv());
    }
}

/// Tasks that run on shared threads, and whose results come back in the order they went in.
///
/// A caller that waits for a result runs the tasks of its own queue that no thread has started, so
/// queues can be nested without deadlock. Dropping the queue drops the tasks that have not started
/// and waits for the others, so that none outlives what it writes to.
pub struct Ordered<T> {
    queue: VecDeque<Task>,
    is_for_files: bool,
    results: PhantomData<T>,
}

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Ordered { queue: VecDeque::new(), is_for_files: false, results: PhantomData }
    }
}

impl<T: Send + 'static> Ordered<T> {
    /// A queue for tasks on whole files. They may wait for a disk or a server, so they have threads of their own.
    pub fn for_files() -> Self {
        Ordered { queue: VecDeque::new(), is_for_files: true, results: PhantomData }
    }

    /// Queues a task.
    pub fn push(&mut self, task: impl FnOnce() -> T + Send + 'static) {
        self.queue.push_back(Task::start(Box::new(|| Box::new(task())), self.is_for_files));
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
        let result = self.queue.pop_front()?.finish(&self.queue)?;
        Some(*result.downcast().expect("every task of a queue gives the same type"))
    }

    /// The oldest result, if it is there already.
    pub fn pop_ready(&mut self) -> Option<T> {
        if self.queue.front()?.is_done() { self.pop() } else { None }
    }
}

impl<T> Drop for Ordered<T> {
    fn drop(&mut self) {
        abandon(&self.queue);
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

    #[test]
    fn tasks_on_rows_go_on_while_every_thread_for_files_waits() {
        let (release, released) = bounded::<()>(0);
        let mut files = Ordered::for_files();
        for _ in 0..rayon::current_num_threads() {
            let released = released.clone();
            files.push(move || released.recv().is_err());
        }
        let (done, is_done) = bounded(1);
        let mut rows = Ordered::default();
        rows.push(move || done.send(()));
        let outcome = is_done.recv_timeout(std::time::Duration::from_secs(60));
        drop(release);
        assert!(outcome.is_ok());
    }
}
