//! Where waves end.
//!
//! Ends are reported wherever a rule puts them, even twice in a row or before the first record.
//! Placement starts a wave only for a record, which is why no wave is ever empty.

mod in_step;

pub use in_step::InStep;

use crate::diagnostic::Result;
use crate::job::{Marker, WaveEnd};
use crate::spill::Index;
use crate::table::Cell;

/// Finds the ends of waves in the values of one column.
pub enum Watcher {
    /// Beside a record with this value.
    Value(String, Marker),
    /// Before a key that is among these, the current wave's.
    Duplicate(Index),
    /// Before a key that differs from this, the last one.
    Change(String),
}

impl Watcher {
    /// A watcher that has seen no record yet.
    pub fn new(end: &WaveEnd) -> Watcher {
        match end {
            WaveEnd::Value(value, marker) => Watcher::Value(value.trim().to_owned(), *marker),
            WaveEnd::Duplicate => Watcher::Duplicate(Index::default()),
            WaveEnd::Change => Watcher::Change(String::new()),
        }
    }

    /// Takes the next record's value, and says on which side of that record a wave ends, if any.
    pub fn see(&mut self, cell: Cell, scratch: &mut String) -> Result<Option<Marker>> {
        let key = cell.key(scratch);
        Ok(match self {
            // A job may give the value as its source spells it.
            Watcher::Value(value, marker) => {
                (key == value || cell.source_text().trim() == value).then_some(*marker)
            }
            Watcher::Duplicate(seen) => {
                if seen.insert(key, 0)?.is_none() {
                    return Ok(None);
                }
                seen.clear();
                seen.insert(key, 0)?;
                Some(Marker::Before)
            }
            Watcher::Change(last) if last != key => {
                key.clone_into(last);
                Some(Marker::Before)
            }
            Watcher::Change(_) => None,
        })
    }

    /// Notes that something else, such as a burst, has ended the wave.
    pub fn restart(&mut self) {
        if let Watcher::Duplicate(seen) = self {
            seen.clear();
        }
    }
}

/// Ends a wave after every so many records.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    every: u64,
    left: u64,
}

impl Counter {
    /// Waves of `every` records, which is at least 1.
    pub fn new(every: u64) -> Self {
        Counter { every, left: every }
    }

    /// How many of the next `records` belong to this wave, and whether they end it.
    pub fn take(&mut self, records: u64) -> (u64, bool) {
        let taken = records.min(self.left);
        self.left -= taken;
        let ends = self.left == 0;
        if ends {
            self.restart();
        }
        (taken, ends)
    }

    /// Notes that something else has ended the wave.
    pub fn restart(&mut self) {
        self.left = self.every;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(mut watcher: Watcher, keys: &str) -> String {
        let mark = |key: char| match watcher
            .see(Cell::new(crate::table::Kind::Text, &key.to_string()), &mut String::new())
            .unwrap()
        {
            Some(Marker::Before) => format!("|{key}"),
            Some(Marker::After) => format!("{key}|"),
            None => key.to_string(),
        };
        keys.chars().map(mark).collect()
    }

    #[test]
    fn each_mode_marks_its_ends() {
        assert_eq!(marked(Watcher::Value("Y".into(), Marker::After), "aYyY"), "aY|yY|");
        assert_eq!(marked(Watcher::Value("Y".into(), Marker::Before), "aYyY"), "a|Yy|Y");
        assert_eq!(marked(Watcher::Duplicate(Index::default()), "abcabaa"), "abc|ab|a|a");
        assert_eq!(marked(Watcher::Change(String::new()), "aabaa"), "|aa|b|aa");
    }

    #[test]
    fn a_count_carries_across_calls() {
        let mut counter = Counter::new(3);
        assert_eq!([2, 5, 4].map(|records| counter.take(records)), [(2, false), (1, true), (3, true)]);
    }
}
