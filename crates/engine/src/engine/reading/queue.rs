//! Batches that have been read ahead of placement. All but the first few wait in the spool.

use std::collections::VecDeque;

use super::routed::{Mark, RoutedBatch};
use crate::diagnostic::Result;
use crate::spill::{Spool, Stored};
use crate::table::{Batch, Rows};

const BATCHES_AT_HAND: usize = 8;
/// Marks are stored as a count and a route. With a count of 0 the route says which other mark it is.
const KEY: u32 = 0;
const END: u32 = 1;

enum Waiting {
    AtHand(RoutedBatch),
    Spooled(Stored),
}

/// Batches, first in, first out.
pub struct Queue {
    batches: VecDeque<Waiting>,
    spool: Spool,
}

impl Queue {
    pub fn new(spool: Spool) -> Self {
        Queue { batches: VecDeque::new(), spool }
    }

    /// An empty queue on the same spool.
    pub fn fresh(&self) -> Self {
        Queue::new(self.spool.clone())
    }

    pub fn push(&mut self, routed: RoutedBatch) -> Result<()> {
        let is_small = routed.batch.is_empty() && routed.keys.is_empty() && routed.marks.len() < 8;
        self.batches.push_back(if is_small {
            // Its empty batch may still have the room of the rows that a step left out.
            Waiting::AtHand(routed.without_rows())
        } else if self.batches.len() < BATCHES_AT_HAND {
            Waiting::AtHand(routed)
        } else {
            Waiting::Spooled(self.spool.put(&packed(&routed))?)
        });
        Ok(())
    }

    pub fn pop(&mut self) -> Result<Option<RoutedBatch>> {
        Ok(match self.batches.pop_front() {
            Some(Waiting::Spooled(stored)) => Some(unpacked(&stored.bytes()?).ok_or_else(Stored::damaged)?),
            Some(Waiting::AtHand(routed)) => Some(routed),
            None => None,
        })
    }
}

fn packed(routed: &RoutedBatch) -> Vec<u8> {
    let mut bytes =
        Vec::with_capacity(routed.batch.rows.weight() + 12 * routed.batch.len() + 8 * routed.marks.len() + 8);
    routed.batch.write_to(&mut bytes);
    routed.keys.write_to(&mut bytes);
    let marks = routed.marks.iter().map(|mark| match *mark {
        Mark::Rows { count, route } => u64::from(count) << 32 | u64::from(route),
        Mark::Key => KEY.into(),
        Mark::End => END.into(),
    });
    bytes.extend(marks.flat_map(u64::to_le_bytes));
    bytes
}

fn unpacked(mut bytes: &[u8]) -> Option<RoutedBatch> {
    let (batch, keys) = (Batch::read_from(&mut bytes)?, Rows::read_from(&mut bytes)?);
    let words = bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));

    let marks = words.map(|word| match ((word >> 32) as u32, word as u32) {
        (0, KEY) => Mark::Key,
        (0, _) => Mark::End,
        (count, route) => Mark::Rows { count, route },
    });
    Some(RoutedBatch { marks: marks.collect(), keys, batch })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_batch_waits_with_its_marks_and_without_its_buffer() {
        let batch = Batch::with_capacity(1 << 18);
        let buffer = batch.rows.packed().as_ptr();
        let mut queue = Queue::new(Spool::new(0));
        queue.push(RoutedBatch { marks: vec![Mark::End], keys: Rows::default(), batch }).unwrap();
        let waited = queue.pop().unwrap().unwrap();
        assert_eq!(waited.marks, [Mark::End]);
        assert_ne!(waited.batch.rows.packed().as_ptr(), buffer);
    }
}
