//! What a link's reader hands on.

use std::sync::Arc;

use crate::output::{CellFormulas, Learnt};
use crate::route::Route;
use crate::step::Notes;
use crate::table::{Batch, Column, Rows};

/// What is known of a link once its source is open.
#[derive(Clone, Default)]
pub struct Opened {
    /// The columns that it writes.
    pub columns: Vec<Column>,
    /// The formulas of its single cells. What they read of other columns follows those in each row.
    pub cells: Option<Arc<CellFormulas>>,
    /// The columns that other links see, which include those that name its folders and sheets.
    pub shared_columns: Vec<Column>,
    /// Which of the partition columns it has. Only a repeated link may lack some.
    pub has_partition: Vec<bool>,
    pub size: Option<u64>,
    pub detected: Vec<(String, String)>,
    pub learnt: Learnt,
    pub work_area_age: Option<u64>,
    /// For a pipe or a query, a number that is the same only when the rows are.
    pub reading: Option<u64>,
    /// Whether it is read in bursts that may be slow to come.
    pub is_live: bool,
}

/// Rows that are to be written, and the marks that place them. Placement reads only the marks.
#[derive(Clone, Default)]
pub struct RoutedBatch {
    pub marks: Vec<Mark>,
    /// One for each [`Mark::Key`].
    pub keys: Rows,
    pub batch: Batch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The next `count` rows take the link's route with this index.
    Rows { count: u32, route: u32 },
    /// The rows up to the next end have the next key.
    Key,
    /// A wave ends here, unless it has no rows yet.
    End,
}

impl RoutedBatch {
    /// Adds a mark for `count` rows, or lengthens the last.
    #[inline]
    pub fn add_rows(&mut self, count: u32, route: u32) {
        match self.marks.last_mut() {
            Some(Mark::Rows { count: last, route: same }) if *same == route => *last += count,
            _ => self.marks.push(Mark::Rows { count, route }),
        }
    }

    /// The same batch with only what placement reads.
    pub fn without_rows(&self) -> RoutedBatch {
        RoutedBatch { marks: self.marks.clone(), keys: self.keys.clone(), ..RoutedBatch::default() }
    }
}

/// What a batch means to its link as a whole.
#[derive(Clone, Default)]
pub struct Report {
    pub notes: Notes,
    /// The routes that it is the first to take, in the order of their indexes.
    pub routes: Vec<Route>,
    /// Its rows as other links see them, if any does.
    pub shared: Batch,
}
