//! Joins steps into a pipeline, and moves batches through it.
//!
//! Batches are pulled from the far end. Row steps that follow each other share one task for each batch.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::{Lookup, Notes, Origins, RowStep, Step};
use crate::diagnostic::Result;
use crate::job::OnError;
use crate::parallel::{Cancel, Ordered};
use crate::spill::{Spool, Stored};
use crate::table::{Batch, Column};

/// The memory for batches that are read ahead. Past it they wait in a temporary file.
const READ_AHEAD_IN_MEMORY: usize = 16 << 20;

/// Where batches come from.
pub trait Input: Send {
    /// The next batch, which may have no rows, or `None` at the end.
    fn next(&mut self) -> Result<Option<(Batch, Notes)>>;
}

/// What the steps of a job share.
#[derive(Clone, Default)]
pub struct Context {
    /// Where rows came from.
    pub origins: Origins,
    /// The lookup tables that have been read, by the name of their link.
    pub lookups: HashMap<String, Arc<Lookup>>,
    /// Checked during anything slow.
    pub cancel: Cancel,
}

/// An input, and the steps that have been added to it.
pub struct Pipeline {
    /// The columns as the last step leaves them.
    pub columns: Vec<Column>,
    /// What its steps share with those of other links.
    pub context: Context,
    on_error: OnError,
    input: Box<dyn Input>,
    /// The row steps that come after `input`.
    row_steps: Vec<Box<dyn RowStep>>,
}

impl Pipeline {
    /// A pipeline without steps.
    pub fn new(
        input: impl Input + 'static,
        columns: Vec<Column>,
        on_error: OnError,
        context: Context,
    ) -> Self {
        Pipeline { columns, context, on_error, input: Box::new(input), row_steps: Vec::new() }
    }

    /// Adds a step that runs on all cores.
    pub fn add_row_step(&mut self, step: impl RowStep + 'static) {
        self.row_steps.push(Box::new(step));
    }

    /// Adds a step that sees every batch in order.
    pub fn add_step(&mut self, step: impl Step + 'static) {
        let (input, notes) = (self.take_input(), Notes::new(&self.context.origins));
        self.input = Box::new(InOrder { input, step: Box::new(step), is_finishing: false, notes });
    }

    /// Shows batches to `see` now, for as long as it asks for more. They still go on to later steps.
    pub fn read_ahead(&mut self, mut see: impl FnMut(&Batch, &Notes) -> Result<bool>) -> Result<()> {
        let mut input = self.take_input();
        let (mut read, spool) = (VecDeque::new(), Spool::new(READ_AHEAD_IN_MEMORY));
        let mut rest = None;
        while let Some((batch, notes)) = input.next()? {
            self.context.cancel.check()?;
            let wants_more = see(&batch, &notes)?;
            let has_failed = self.on_error == OnError::Fail && !notes.rejections.is_empty();
            read.push_back((Some(spool.put_batch(&batch)?), notes));
            if has_failed || !wants_more {
                rest = Some(input);
                break;
            }
        }
        self.input = Box::new(ReadAhead { read, rest });
        Ok(())
    }

    /// The batches as the last step leaves them.
    pub fn take_input(&mut self) -> Box<dyn Input> {
        let input = std::mem::replace(&mut self.input, Box::new(ReadAhead::default()));
        if self.row_steps.is_empty() {
            return input;
        }
        let steps = std::mem::take(&mut self.row_steps).into();
        Box::new(OnAllCores { input: Some(input), steps, tasks: Ordered::default(), is_paused: false })
    }
}

/// The batches that have been read ahead, then the rest. One that a step has taken leaves only its notes.
#[derive(Default)]
struct ReadAhead {
    read: VecDeque<(Option<Stored>, Notes)>,
    rest: Option<Box<dyn Input>>,
}

impl Input for ReadAhead {
    fn next(&mut self) -> Result<Option<(Batch, Notes)>> {
        match (self.read.pop_front(), &mut self.rest) {
            (Some((Some(stored), notes)), _) => Ok(Some((stored.batch()?, notes))),
            (Some((None, notes)), _) => Ok(Some((Batch::default(), notes))),
            (None, Some(rest)) => rest.next(),
            (None, None) => Ok(None),
        }
    }
}

/// Applies row steps to several batches at once.
struct OnAllCores {
    /// `None` once it has ended or failed.
    input: Option<Box<dyn Input>>,
    steps: Arc<[Box<dyn RowStep>]>,
    tasks: Ordered<Result<(Batch, Notes)>>,
    /// Whether the last task ends a burst. The next may be long in coming, so nothing waits for it.
    is_paused: bool,
}

impl OnAllCores {
    fn start(&mut self, next: Result<(Batch, Notes)>) {
        let steps = Arc::clone(&self.steps);
        self.tasks.push(move || {
            let (mut batch, mut notes) = next?;
            for step in steps.iter() {
                batch = step.apply(batch, &mut notes)?;
            }
            Ok((batch, notes))
        });
    }
}

impl Input for OnAllCores {
    fn next(&mut self) -> Result<Option<(Batch, Notes)>> {
        self.is_paused &= !self.tasks.is_empty();
        while !self.is_paused
            && !self.tasks.is_full()
            && let Some(input) = &mut self.input
        {
            if let Some(ready) = self.tasks.pop_ready() {
                return ready.map(Some);
            }
            let next = input.next().transpose();
            match &next {
                Some(Ok((_, notes))) => self.is_paused = notes.ends_burst,
                _ => self.input = None,
            }
            if let Some(next) = next {
                self.start(next);
            }
        }
        self.tasks.pop().transpose()
    }
}

/// Hands a step its batches one after another.
struct InOrder {
    input: Box<dyn Input>,
    step: Box<dyn Step>,
    is_finishing: bool,
    /// What the notes of the batches that it makes itself start from.
    notes: Notes,
}

impl Input for InOrder {
    fn next(&mut self) -> Result<Option<(Batch, Notes)>> {
        if !self.is_finishing
            && let Some((batch, mut notes)) = self.input.next()?
        {
            return Ok(Some((self.step.push(batch, &mut notes)?, notes)));
        }
        self.is_finishing = true;
        let mut notes = self.notes.clone();
        Ok(self.step.finish(&mut notes)?.map(|batch| (batch, notes)))
    }
}
