//! Joins steps into a pipeline, and moves batches through it.
//!
//! Batches are pulled from the far end. Row steps that follow each other share one task for each batch.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Notes, Origins, RowStep, SharedTable, Step, positions_of};
use crate::diagnostic::Result;
use crate::formula::Scope;
use crate::job::{KeyColumns, OnError, Resolved, STEP_MEMORY};
use crate::parallel::{Cancel, Ordered};
use crate::source::Origin;
use crate::spill::{BatchQueue, Spool};
use crate::table::{Batch, Column, Key};

/// The memory for batches that are read ahead. Past it they wait in a temporary file.
const READ_AHEAD_IN_MEMORY: usize = 16 << 20;

/// Where batches come from.
pub trait Input: Send {
    /// The next batch, which may have no rows, or `None` at the end.
    fn next(&mut self) -> Result<Option<(Batch, Notes)>>;
}

/// What the steps of a job share.
#[derive(Clone)]
pub struct Context {
    /// Where rows came from.
    pub origins: Origins,
    /// The rows of the links that others need, by index, as far as they have been read.
    pub tables: HashMap<usize, Arc<SharedTable>>,
    /// The bytes that a step may hold before it spills to disk.
    pub memory: usize,
    /// The job's params.
    pub params: IndexMap<String, String>,
    /// What `NOW()` and `TODAY()` give.
    pub now: jiff::civil::DateTime,
    /// Checked during anything slow.
    pub cancel: Cancel,
}

impl Context {
    /// For a job of which nothing has been read yet.
    pub fn new(job: &Resolved, origins: &Origins, cancel: &Cancel) -> Context {
        let Scope { params, now, .. } = job.scope(&[]);
        Context {
            origins: origins.clone(),
            tables: HashMap::new(),
            memory: job.workspace.step_bytes().unwrap_or(STEP_MEMORY),
            params,
            now,
            cancel: cancel.clone(),
        }
    }

    /// The rows of the link with this index.
    pub fn table(&self, link: usize) -> Arc<SharedTable> {
        Arc::clone(self.tables.get(&link).expect("a link is opened after those that it needs"))
    }
}

/// An input, and the steps that have been added to it.
pub struct Pipeline {
    /// The columns as the last step leaves them.
    pub columns: Vec<Column>,
    /// What its steps share with those of other links.
    pub context: Context,
    /// The index and the kind of the one of the link's `steps` that is being added.
    pub(super) step: Option<(usize, &'static str)>,
    /// What becomes of a row that cannot be written.
    pub on_error: OnError,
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
        Pipeline { columns, context, step: None, on_error, input: Box::new(input), row_steps: Vec::new() }
    }

    /// What a formula can name.
    pub fn scope(&self) -> Scope<'_> {
        Scope { columns: &self.columns, params: self.context.params.clone(), now: self.context.now }
    }

    /// The key that some of its columns make.
    pub fn key(&self, key: &KeyColumns) -> Result<Key> {
        Ok(Key::new(positions_of(&self.columns, &key.names)?, key.ignore_case))
    }

    /// As [`Pipeline::key`], where no names stand for all columns.
    pub fn key_or_whole_row(&self, key: &KeyColumns) -> Result<Key> {
        if key.names.is_empty() {
            Ok(Key::new((0..self.columns.len()).collect(), key.ignore_case))
        } else {
            self.key(key)
        }
    }

    /// The index of an origin for rows that the step being added makes of several others.
    pub fn result_origin(&self) -> Result<usize> {
        let (index, kind) = self.step.unwrap_or_default();
        let label = format!("the result of step {} ({kind})", index + 1);
        self.context.origins.add(&Arc::new(Origin { label, ..Origin::default() }))
    }

    /// Adds a step that runs on all cores.
    pub fn add_row_step(&mut self, step: impl RowStep + 'static) {
        self.row_steps.push(Box::new(step));
    }

    /// Adds a step that sees every batch in order.
    pub fn add_step(&mut self, step: impl Step + 'static) {
        let input = self.take_input();
        let notes = Notes { step: self.step.map(|(index, _)| index), ..Notes::new(&self.context.origins) };
        self.input = Box::new(InOrder { input, step: Box::new(step), finishing: None, notes });
    }

    /// Cuts batches down to so many rows, for a step that makes many rows of each.
    pub fn cut_batches(&mut self, rows: usize) {
        self.input = Box::new(Cut { input: self.take_input(), rows, current: None });
    }

    /// Reads every batch now, for a step whose columns depend on its rows. Only their notes go on.
    pub fn read_all(&mut self, mut see: impl FnMut(Batch, &mut Notes) -> Result<()>) -> Result<()> {
        let mut input = self.take_input();
        let mut read = VecDeque::new();
        while let Some((batch, mut notes)) = input.next()? {
            self.context.cancel.check()?;
            see(batch, &mut notes)?;
            if self.on_error == OnError::Fail && !notes.rejections.is_empty() {
                return Err(notes.rejections.swap_remove(0).into_error());
            }
            read.push_back((false, notes));
        }
        self.input = Box::new(ReadAhead { read, ..ReadAhead::default() });
        Ok(())
    }

    /// Shows batches to `see` now, for as long as it asks for more. They still go on to later steps.
    pub fn read_ahead(&mut self, mut see: impl FnMut(&Batch, &mut Notes) -> Result<bool>) -> Result<()> {
        let mut input = self.take_input();
        let (mut read, mut rows) = (VecDeque::new(), BatchQueue::new(&Spool::new(READ_AHEAD_IN_MEMORY)));
        let mut rest = None;
        while let Some((batch, mut notes)) = input.next()? {
            self.context.cancel.check()?;
            let wants_more = see(&batch, &mut notes)?;
            let has_failed = self.on_error == OnError::Fail && !notes.rejections.is_empty();
            read.push_back((!batch.is_empty(), notes));
            rows.push(batch)?;
            if has_failed || !wants_more {
                rest = Some(input);
                break;
            }
        }
        self.input = Box::new(ReadAhead { read, rows, rest });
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
    /// For each batch, whether it has rows, and its notes.
    read: VecDeque<(bool, Notes)>,
    rows: BatchQueue,
    rest: Option<Box<dyn Input>>,
}

impl Input for ReadAhead {
    fn next(&mut self) -> Result<Option<(Batch, Notes)>> {
        match (self.read.pop_front(), &mut self.rest) {
            (Some((true, notes)), _) => Ok(self.rows.pop()?.map(|batch| (batch, notes))),
            (Some((false, notes)), _) => Ok(Some((Batch::default(), notes))),
            (None, Some(rest)) => rest.next(),
            (None, None) => Ok(None),
        }
    }
}

/// Hands batches on in parts. A batch's notes go with its last part.
struct Cut {
    input: Box<dyn Input>,
    rows: usize,
    /// The batch at hand, and its next row.
    current: Option<((Batch, Notes), usize)>,
}

impl Input for Cut {
    fn next(&mut self) -> Result<Option<(Batch, Notes)>> {
        if self.current.is_none() {
            self.current = self.input.next()?.map(|next| (next, 0));
        }
        let Some(((batch, notes), first)) = self.current.take() else { return Ok(None) };
        let end = batch.len().min(first + self.rows);
        let mut part = Batch::default();
        part.extend(&batch, first..end);
        if end == batch.len() {
            return Ok(Some((part, notes)));
        }
        let own_notes = Notes { step: notes.step, ..Notes::new(&notes.origins) };
        self.current = Some(((batch, notes), end));
        Ok(Some((part, own_notes)))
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
    /// While it gives the rows that it holds: after what.
    finishing: Option<Ending>,
    /// What the notes of the batches that it makes itself start from.
    notes: Notes,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// The step is full.
    Round,
    Burst,
    Input,
    /// The step has given its last rows.
    Done,
}

impl Input for InOrder {
    fn next(&mut self) -> Result<Option<(Batch, Notes)>> {
        if self.finishing.is_none() {
            if let Some((batch, mut notes)) = self.input.next()? {
                let batch = self.step.push(batch, &mut notes)?;
                if std::mem::take(&mut notes.ends_burst) {
                    self.finishing = Some(Ending::Burst);
                } else if self.step.is_full() {
                    self.finishing = Some(Ending::Round);
                }
                return Ok(Some((batch, notes)));
            }
            self.finishing = Some(Ending::Input);
            // The steps before this one give back their memory and their temporary files.
            self.input = Box::new(ReadAhead::default());
        }
        if self.finishing == Some(Ending::Done) {
            return Ok(None);
        }
        let mut notes = self.notes.clone();
        let batch = self.step.finish(&mut notes)?;
        if batch.is_none() {
            notes.ends_burst = self.finishing == Some(Ending::Burst);
            self.finishing = (self.finishing == Some(Ending::Input)).then_some(Ending::Done);
        }
        Ok(Some((batch.unwrap_or_default(), notes)))
    }
}
