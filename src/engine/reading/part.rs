//! What a feed hands on for each batch of its source.

use std::sync::Arc;

use crate::diagnostic::Warning;
use crate::engine::Reject;
use crate::output::parquet::Profile;
use crate::source::Origin;
use crate::table::{Column, Rows};

/// What is known of a link once its source is open.
#[derive(Clone, Default)]
pub struct Opened {
    /// The columns that it writes.
    pub columns: Vec<Column>,
    /// Which of the partition columns it has. Only a repeated link may lack some.
    pub has_partition: Vec<bool>,
    pub size: Option<u64>,
    pub detected: Vec<(String, String)>,
    pub work_area_age: Option<u64>,
    /// For a pipe or a query, a number that is the same only when the rows are.
    pub reading: Option<u64>,
    /// Whether it is read in bursts that may be slow to come.
    pub is_live: bool,
}

/// Rows that are to be written, and the steps that place them. Placement reads only the steps.
#[derive(Clone, Default)]
pub struct Part {
    pub steps: Vec<Step>,
    /// One for each [`Step::Key`].
    pub keys: Rows,
    pub rows: Rows,
    /// Each row's number in its origin.
    pub numbers: Vec<u64>,
    pub origin: Arc<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The next `count` rows take the link's route with this index.
    Rows { count: u32, route: u32 },
    /// The rows up to the next end have the next key.
    Key,
    /// A wave ends here, unless it has no rows yet.
    End,
}

impl Part {
    /// Adds a step for `count` rows, or lengthens the last.
    #[inline]
    pub fn add_rows(&mut self, count: u32, route: u32) {
        match self.steps.last_mut() {
            Some(Step::Rows { count: last, route: same }) if *same == route => *last += count,
            _ => self.steps.push(Step::Rows { count, route }),
        }
    }

    /// The same part with only what placement reads.
    pub fn without_rows(&self) -> Part {
        Part { steps: self.steps.clone(), keys: self.keys.clone(), ..Part::default() }
    }
}

/// The values that say where a row goes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    /// Those of the partition columns that the link has.
    pub partition: Vec<String>,
    /// That of its sheet field; empty for the link's own sheet.
    pub sheet: String,
}

/// Everything else that a batch brought.
#[derive(Clone, Default)]
pub struct News {
    pub read: u64,
    pub consumed: u64,
    /// The routes that the part is the first to take, in the order of their indexes.
    pub routes: Vec<Route>,
    /// A reject without a row number is a whole file.
    pub rejects: Vec<Reject>,
    pub warnings: Vec<Warning>,
    /// For a lookup table, each row's key.
    pub lookup_keys: Rows,
    /// For Parquet, with the last part: what all the values were like.
    pub profile: Option<Profile>,
}
