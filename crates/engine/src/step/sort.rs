//! `sort`: a stable sort by some columns.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Notes, Pipeline, Step, position_of};
use crate::diagnostic::Result;
use crate::spill::{SortKeys, Sorted, Sorter};
use crate::table::{Batch, Order};

/// Adds the step. Each name comes with whether it is descending.
pub fn add(pipeline: &mut Pipeline, by: &[(String, bool)]) -> Result<()> {
    let mut columns = Vec::new();
    for (name, is_descending) in by {
        columns.push((position_of(&pipeline.columns, name)?, *is_descending));
    }
    // What an order has remembered serves later runs too.
    let idle_orders = Mutex::new(Vec::<Order>::new());
    let keys_of = move |batches: &[Batch], keys: &mut SortKeys| {
        let idle = || idle_orders.lock().unwrap_or_else(PoisonError::into_inner);
        let mut order = idle().pop().unwrap_or_default();
        for row in batches.iter().flat_map(|batch| batch.rows.iter()) {
            let mut cells = row.cursor();
            for &(column, is_descending) in &columns {
                order.push(cells.cell(column), is_descending, &mut keys.bytes);
            }
            keys.end_key();
        }
        idle().push(order);
    };
    pipeline.add_step(Sort { sorter: Sorter::new(pipeline.context.memory, Arc::new(keys_of)), sorted: None });
    Ok(())
}

struct Sort {
    sorter: Sorter,
    sorted: Option<Sorted>,
}

impl Step for Sort {
    fn push(&mut self, batch: Batch, _notes: &mut Notes) -> Result<Batch> {
        self.sorter.push(batch)?;
        Ok(Batch::default())
    }

    fn finish(&mut self, _notes: &mut Notes) -> Result<Option<Batch>> {
        let mut sorted = self.sorted.take().map_or_else(|| self.sorter.finish(), Ok)?;
        let batch = sorted.next_batch()?;
        self.sorted = batch.is_some().then_some(sorted);
        Ok(batch)
    }
}
