//! How many rows a step has taken and given.

use serde::{Deserialize, Serialize};

/// The keys without a partner that a join gives as examples.
const EXAMPLES: usize = 5;

/// What one of a link's `steps` has done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepTotals {
    /// Which step it is, such as `filter`.
    pub step: String,
    /// The rows that it took.
    #[serde(rename = "in")]
    pub rows_in: u64,
    /// The rows that it gave.
    #[serde(rename = "out")]
    pub rows_out: u64,
    /// The rows that it rejected.
    #[serde(skip_serializing_if = "is_zero")]
    pub rejected: u64,
    /// For a join, the rows that found no partner.
    #[serde(skip_serializing_if = "is_zero")]
    pub not_found: u64,
    /// The first few of their keys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
}

impl StepTotals {
    /// Adds what it did with a later batch.
    pub fn add(&mut self, later: &StepTotals) {
        self.rows_in += later.rows_in;
        self.rows_out += later.rows_out;
        self.rejected += later.rejected;
        self.not_found += later.not_found;
        for key in &later.examples {
            self.add_example(|| key.clone());
        }
    }

    /// Adds the key of a row that found no partner, while there are few.
    pub fn add_example(&mut self, key: impl FnOnce() -> String) {
        if self.examples.len() < EXAMPLES {
            let key = key();
            if !self.examples.contains(&key) {
                self.examples.push(key);
            }
        }
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
