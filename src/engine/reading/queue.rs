//! Parts that have been read ahead of placement. All but the first few wait in the spool.

use std::collections::VecDeque;
use std::sync::Arc;

use super::part::{Part, Step};
use crate::diagnostic::Result;
use crate::source::Origin;
use crate::spill::{Spool, Stored};
use crate::table::Rows;

const PARTS_AT_HAND: usize = 8;
/// Steps are stored as a count and a route. With a count of 0 the route says which other step it is.
const KEY: u32 = 0;
const END: u32 = 1;

enum Waiting {
    AtHand(Part),
    Spooled(Stored, Arc<Origin>),
}

/// Parts, first in, first out.
pub struct Queue {
    parts: VecDeque<Waiting>,
    spool: Spool,
}

impl Queue {
    pub fn new(spool: Spool) -> Self {
        Queue { parts: VecDeque::new(), spool }
    }

    /// An empty queue on the same spool.
    pub fn fresh(&self) -> Self {
        Queue::new(self.spool.clone())
    }

    pub fn push(&mut self, part: Part) -> Result<()> {
        let is_small = part.rows.is_empty() && part.keys.is_empty() && part.steps.len() < 8;
        self.parts.push_back(if self.parts.len() < PARTS_AT_HAND || is_small {
            Waiting::AtHand(part)
        } else {
            Waiting::Spooled(self.spool.put(&packed(&part))?, part.origin)
        });
        Ok(())
    }

    pub fn pop(&mut self) -> Result<Option<Part>> {
        Ok(match self.parts.pop_front() {
            Some(Waiting::Spooled(stored, origin)) => {
                Some(unpacked(&stored.bytes()?, origin).ok_or_else(Stored::damaged)?)
            }
            Some(Waiting::AtHand(part)) => Some(part),
            None => None,
        })
    }
}

fn packed(part: &Part) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(part.rows.weight() + 12 * part.rows.len() + 8 * part.steps.len() + 8);
    part.rows.write_to(&mut bytes);
    part.keys.write_to(&mut bytes);
    let steps = part.steps.iter().map(|step| match *step {
        Step::Rows { count, route } => u64::from(count) << 32 | u64::from(route),
        Step::Key => KEY.into(),
        Step::End => END.into(),
    });
    bytes.extend(part.numbers.iter().copied().chain(steps).flat_map(u64::to_le_bytes));
    bytes
}

fn unpacked(mut bytes: &[u8], origin: Arc<Origin>) -> Option<Part> {
    let (rows, keys) = (Rows::read_from(&mut bytes)?, Rows::read_from(&mut bytes)?);
    let mut words = bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
    let numbers = words.by_ref().take(rows.len()).collect();
    let steps = words.map(|word| match ((word >> 32) as u32, word as u32) {
        (0, KEY) => Step::Key,
        (0, _) => Step::End,
        (count, route) => Step::Rows { count, route },
    });
    Some(Part { steps: steps.collect(), keys, rows, numbers, origin })
}
