//! The records that each route has in the waves that have been read ahead.

use std::collections::VecDeque;

use super::routed::Mark;

#[derive(Default)]
pub struct WaveTally {
    /// The routes of whole waves, each with its records, and `None` after each wave.
    whole: VecDeque<Option<(u32, u64)>>,
    /// The records by route of the wave still being read, and its routes in order.
    records: Vec<u64>,
    routes: Vec<u32>,
}

impl WaveTally {
    pub fn add(&mut self, mark: Mark) {
        match mark {
            Mark::Rows { count, route } => {
                self.records.resize(self.records.len().max(route as usize + 1), 0);
                if self.records[route as usize] == 0 {
                    self.routes.push(route);
                }
                self.records[route as usize] += u64::from(count);
            }
            Mark::End if !self.routes.is_empty() => {
                let counted = self
                    .routes
                    .drain(..)
                    .map(|route| Some((route, std::mem::take(&mut self.records[route as usize]))));
                self.whole.extend(counted.chain([None]));
            }
            Mark::End | Mark::Key => {}
        }
    }

    pub fn has_whole_wave(&self) -> bool {
        !self.whole.is_empty()
    }

    /// Takes the first whole wave.
    pub fn take_wave(&mut self) -> Vec<(u32, u64)> {
        std::iter::from_fn(|| self.whole.pop_front().flatten()).collect()
    }
}
