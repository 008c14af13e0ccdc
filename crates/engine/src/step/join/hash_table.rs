//! Some rows of the other table, by the hashes of their keys.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::other::{Other, Partner};
use crate::diagnostic::{Error, Result};
use crate::table::Batch;
use crate::text::quoted;

/// Ends a chain of rows with one key.
const END: u32 = u32::MAX;

pub struct HashTable {
    /// Each is numbered by its position in the other table.
    rows: Batch,
    /// The first and the last row of each key.
    ends: HashMap<[u8; 16], (u32, u32), foldhash::fast::FixedState>,
    /// For each row, the next one with its key.
    next: Vec<u32>,
}

impl HashTable {
    /// What a row takes in it, besides its cells.
    pub const ROW_OVERHEAD: usize = 50;

    /// `hint_for_repeats` says what to do if a key is there twice; `None` if it may be.
    pub fn new(rows: Batch, other: &Other, hint_for_repeats: Option<&str>) -> Result<HashTable> {
        let mut ends = HashMap::with_capacity_and_hasher(rows.len(), Default::default());
        let mut next = vec![END; rows.len()];
        for (index, hash) in (0..).zip(other.key.clone().hashes(&rows.rows)) {
            match (ends.entry(hash.to_le_bytes()), hint_for_repeats) {
                (Entry::Vacant(entry), _) => drop(entry.insert((index, index))),
                (Entry::Occupied(mut entry), None) => {
                    next[entry.get().1 as usize] = index;
                    entry.get_mut().1 = index;
                }
                (Entry::Occupied(entry), Some(hint)) => {
                    let place_of = |row: u32| other.place_of(rows.places[row as usize].number());
                    let first = place_of(entry.get().0)?;
                    let key = quoted(&other.key.spelt(&rows.rows.row(index as usize)));
                    let message = format!("{} has the key {key} twice: here, and in {first}", other.name);
                    return Err(Error::failed(message).at(place_of(index)?).hint(hint));
                }
            }
        }
        Ok(HashTable { rows, ends, next })
    }

    /// The number of rows that the commonest key has.
    pub fn most_partners(&self) -> usize {
        let mut lengths = vec![1_u32; self.next.len()];
        for (row, &next) in self.next.iter().enumerate() {
            if next != END {
                lengths[next as usize] = lengths[row] + 1;
            }
        }
        lengths.into_iter().max().unwrap_or(0) as usize
    }

    /// The partners of each of some keys. Short loops let the processor wait for several rows at once.
    pub fn find(&self, hashes: &[u128]) -> impl Iterator<Item = impl Iterator<Item = Partner<'_>>> {
        let first_of = |hash: &u128| self.ends.get(&hash.to_le_bytes()).map(|&(first, _)| first);
        let firsts: Vec<Option<u32>> = hashes.iter().map(first_of).collect();
        for &first in firsts.iter().flatten() {
            self.rows.rows.preload(first as usize);
        }
        let next = |&row: &u32| Some(self.next[row as usize]).filter(|&next| next != END);
        let partner = |row: u32| Partner {
            row: self.rows.rows.row(row as usize),
            position: self.rows.places[row as usize].number(),
        };
        firsts.into_iter().map(move |first| std::iter::successors(first, next).map(partner))
    }
}
