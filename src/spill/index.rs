//! A map from keys to numbers that moves to disk when it grows large.
//!
//! A key is held as its 128-bit hash. When memory is full the entries are sorted and written out as
//! a shelf; a filter of bits spares most reads of shelves that lack a key.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_128;

use super::{Spool, Stored};
use crate::diagnostic::Result;

type Hash = [u64; 2];

/// As many as a table of 2^21 slots takes: 52 MB.
const ENTRIES_IN_MEMORY: usize = 1_800_000;
const ENTRY_BYTES: usize = 24;
const PAGE_ENTRIES: usize = 128;
const FILTER_BITS_PER_ENTRY: usize = 12;

/// Keys, each with a number.
pub struct Index {
    recent: HashMap<Hash, u64, foldhash::fast::FixedState>,
    capacity: usize,
    shelves: Vec<Shelf>,
    spool: Spool,
}

struct Shelf {
    filter: Vec<u64>,
    /// Each page, after its first hash.
    pages: Vec<(Hash, Stored)>,
}

impl Default for Index {
    fn default() -> Self {
        Index {
            recent: HashMap::default(),
            capacity: ENTRIES_IN_MEMORY,
            shelves: Vec::new(),
            spool: Spool::new(0),
        }
    }
}

fn hash(key: impl AsRef<[u8]>) -> Hash {
    let hash = xxh3_128(key.as_ref());
    [hash as u64, (hash >> 64) as u64]
}

/// The word of a filter that a hash belongs to, and the bits that it sets there.
fn filter_bits([word, bits]: Hash, words: usize) -> (usize, u64) {
    ((word % words as u64) as usize, (0..5).fold(0, |set, n| set | 1 << (bits >> (6 * n) & 63)))
}

impl Index {
    /// An index that keeps about so many bytes in memory.
    pub fn with_memory(bytes: usize) -> Index {
        // A hash table has a power of two of slots, and fills seven in eight.
        let slots = (bytes / (ENTRY_BYTES + 1)).max(64);
        Index { capacity: (1 << slots.ilog2()) / 8 * 7, ..Index::default() }
    }

    /// The number that a key has.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Result<Option<u64>> {
        let hash = hash(key);
        self.recent.get(&hash).map_or_else(|| self.shelved(hash), |&number| Ok(Some(number)))
    }

    /// Gives a key a number, and returns the one it had.
    pub fn insert(&mut self, key: impl AsRef<[u8]>, number: u64) -> Result<Option<u64>> {
        if self.recent.len() == self.capacity {
            self.shelve()?;
        }
        let hash = hash(key);
        self.recent.insert(hash, number).map_or_else(|| self.shelved(hash), |before| Ok(Some(before)))
    }

    /// Forgets every key.
    pub fn clear(&mut self) {
        // Clearing costs as much as the table is large, which would tax every later, smaller use.
        let used = self.recent.len();
        self.recent.clear();
        self.recent.shrink_to(4 * used);
        self.shelves.clear();
    }

    fn shelved(&self, hash: Hash) -> Result<Option<u64>> {
        for shelf in self.shelves.iter().rev() {
            let (word, bits) = filter_bits(hash, shelf.filter.len());
            if shelf.filter[word] & bits != bits {
                continue;
            }
            let page = shelf.pages.partition_point(|(first, _)| *first <= hash).saturating_sub(1);
            let bytes = shelf.pages[page].1.bytes()?;
            let mut entries =
                bytes.as_chunks::<8>().0.as_chunks::<3>().0.iter().map(|entry| entry.map(u64::from_le_bytes));
            if let Some([.., number]) = entries.find(|entry| entry[..2] == hash) {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    fn shelve(&mut self) -> Result<()> {
        let mut entries: Vec<_> = self.recent.drain().collect();
        entries.sort_unstable();
        let mut filter = vec![0; (entries.len() * FILTER_BITS_PER_ENTRY).div_ceil(64)];
        let mut pages = Vec::new();
        for page in entries.chunks(PAGE_ENTRIES) {
            let mut bytes = Vec::with_capacity(PAGE_ENTRIES * ENTRY_BYTES);
            for &(hash, number) in page {
                let (word, bits) = filter_bits(hash, filter.len());
                filter[word] |= bits;
                bytes.extend([hash[0], hash[1], number].map(u64::to_le_bytes).as_flattened());
            }
            pages.push((page[0].0, self.spool.put(&bytes)?));
        }
        self.shelves.push(Shelf { filter, pages });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shelved_keys_are_found_with_their_newest_number() {
        let mut index = Index { capacity: 300, ..Index::default() };
        for number in 0..2000 {
            assert_eq!(index.insert((number % 1500).to_string(), number).unwrap(), number.checked_sub(1500));
        }
        assert_eq!(index.shelves.len(), 6);
        assert_eq!(["7", "700", "x"].map(|key| index.get(key).unwrap()), [Some(1507), Some(700), None]);
        index.clear();
        assert_eq!(index.get("700").unwrap(), None);
    }
}
