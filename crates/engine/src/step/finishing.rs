//! Makes the batches of a step's [`finish`](super::Step::finish) on all cores.

use super::Notes;
use crate::diagnostic::Result;
use crate::parallel::Ordered;

/// Tasks that each have notes of their own. Their results come back in order.
pub struct Finishing<T>(Ordered<Result<(T, Notes)>>);

impl<T> Default for Finishing<T> {
    fn default() -> Self {
        Finishing(Ordered::default())
    }
}

impl<T: Send + 'static> Finishing<T> {
    /// Queues a task. `blank` are the notes that `finish` was given, with nothing added yet.
    pub fn push(&mut self, blank: &Notes, task: impl FnOnce(&mut Notes) -> Result<T> + Send + 'static) {
        let mut notes = blank.clone();
        self.0.push(move || Ok((task(&mut notes)?, notes)));
    }

    /// Whether enough is queued to keep every thread busy.
    pub fn is_full(&self) -> bool {
        self.0.is_full()
    }

    /// How many tasks are queued.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The oldest result. Its task's notes take the place of `blank`.
    pub fn pop(&mut self, blank: &mut Notes) -> Result<Option<T>> {
        let Some((result, notes)) = self.0.pop().transpose()? else { return Ok(None) };
        *blank = notes;
        Ok(Some(result))
    }
}
