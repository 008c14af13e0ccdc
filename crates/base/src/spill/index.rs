//! A map from keys to numbers that moves to disk when it grows large.
//!
//! A key is held as its 128-bit hash. When memory is full the entries are dealt into pages and written out
//! as a shelf; a filter of bits spares most reads of shelves that lack a key.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_128;

use super::{Spool, Stored, bucket_of};
use crate::diagnostic::Result;

/// In halves, since a `u128` would be aligned to 16 bytes and make an entry a third larger.
type Hash = [u64; 2];

/// The halves of a hash, and its number.
type StoredEntry = [[u8; 8]; 3];

/// As many as a table of 2^21 slots takes: 52 MB.
const ENTRIES_IN_MEMORY: usize = 1_800_000;
const ENTRY_BYTES: usize = 24;
/// The mean number of entries in a page.
const PAGE_ENTRIES: usize = 128;
const FILTER_BITS_PER_ENTRY: usize = 20;
/// A shelf is put in order and written in this many parts, so that only one of them takes memory.
const PARTS: usize = 4;

/// Keys, each with a number.
pub struct Index {
    recent: HashMap<Hash, u64, foldhash::fast::FixedState>,
    capacity: usize,
    shelves: Vec<Shelf>,
    spool: Spool,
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

#[inline]
fn halves(hash: u128) -> Hash {
    [hash as u64, (hash >> 64) as u64]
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
        let hash = halves(xxh3_128(key.as_ref()));
        self.recent.get(&hash).map_or_else(|| self.shelved(hash), |&number| Ok(Some(number)))
    }

    /// Gives a key a number, and returns the one it had.
    pub fn insert(&mut self, key: impl AsRef<[u8]>, number: u64) -> Result<Option<u64>> {
        self.insert_hash(xxh3_128(key.as_ref()), number)
    }

    /// The same for a key that is known by its hash.
    #[inline]
    pub fn insert_hash(&mut self, hash: u128, number: u64) -> Result<Option<u64>> {
        if self.recent.len() == self.capacity {
            self.shelves.push(Shelf::new(&self.recent, &self.spool)?);
            self.recent.clear();
        }
        let hash = halves(hash);
        self.recent.insert(hash, number).map_or_else(|| self.shelved(hash), |before| Ok(Some(before)))
    }

    /// Brings into the processor's cache what these hashes will need. It can then wait for many at once.
    pub fn preload(&self, hashes: &[u128]) {
        for &hash in hashes {
            std::hint::black_box(self.recent.contains_key(&halves(hash)));
        }
        for shelf in &self.shelves {
            for &hash in hashes {
                std::hint::black_box(shelf.filter[bucket_of(hash as u64, shelf.filter.len())]);
            }
        }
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
            if let Some(number) = shelf.get(hash)? {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }
}

/// Entries on disk.
struct Shelf {
    filter: Vec<u64>,
    /// The first entry of each page, and then the number of entries.
    page_starts: Vec<u32>,
    /// Each has as many pages as the others.
    parts: Vec<Stored>,
}

/// The bits that a hash sets in its word of a filter.
#[inline]
fn filter_bits([_, high]: Hash) -> u64 {
    (0..7).fold(0, |set, n| set | 1 << (high >> (6 * n) & 63))
}

impl Shelf {
    fn new(entries: &HashMap<Hash, u64, foldhash::fast::FixedState>, spool: &Spool) -> Result<Shelf> {
        let pages_in_part = entries.len().div_ceil(PAGE_ENTRIES * PARTS);
        let pages = pages_in_part * PARTS;
        let mut filter = vec![0; (entries.len() * FILTER_BITS_PER_ENTRY).div_ceil(64)];
        let words = filter.len();
        let mut page_starts = vec![0_u32; pages + 1];
        for &hash in entries.keys() {
            filter[bucket_of(hash[0], words)] |= filter_bits(hash);
            page_starts[bucket_of(hash[0], pages) + 1] += 1;
        }
        for page in 1..=pages {
            page_starts[page] += page_starts[page - 1];
        }

        let (mut parts, mut dealt) = (Vec::new(), Vec::new());
        let mut next_in_page = page_starts.clone();
        for first_page in (0..pages).step_by(pages_in_part) {
            let own_pages = first_page..first_page + pages_in_part;
            let (start, end) = (page_starts[own_pages.start], page_starts[own_pages.end]);
            dealt.resize((end - start) as usize, StoredEntry::default());
            for (&hash, &number) in entries {
                let page = bucket_of(hash[0], pages);
                if own_pages.contains(&page) {
                    let entry = [hash[0], hash[1], number].map(u64::to_le_bytes);
                    dealt[(next_in_page[page] - start) as usize] = entry;
                    next_in_page[page] += 1;
                }
            }
            parts.push(spool.put(dealt.as_flattened().as_flattened())?);
        }
        Ok(Shelf { filter, page_starts, parts })
    }

    #[inline]
    fn get(&self, hash: Hash) -> Result<Option<u64>> {
        let bits = filter_bits(hash);
        if self.filter[bucket_of(hash[0], self.filter.len())] & bits != bits {
            return Ok(None);
        }
        let pages = self.page_starts.len() - 1;
        let (page, part) = (bucket_of(hash[0], pages), bucket_of(hash[0], PARTS));
        let part_start = self.page_starts[part * pages / PARTS];
        let offset = |page: usize| (self.page_starts[page] - part_start) as usize * ENTRY_BYTES;
        let bytes = self.parts[part].slice(offset(page)..offset(page + 1))?;
        for entry in bytes.as_chunks::<8>().0.as_chunks::<3>().0 {
            if entry[0] == hash[0].to_le_bytes() && entry[1] == hash[1].to_le_bytes() {
                return Ok(Some(u64::from_le_bytes(entry[2])));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shelved_keys_are_found_with_their_newest_number() {
        let mut index = Index { capacity: 3000, ..Index::default() };
        for number in 0..20_000 {
            assert_eq!(
                index.insert((number % 15_000).to_string(), number).unwrap(),
                number.checked_sub(15_000)
            );
        }
        assert_eq!(index.shelves.len(), 6);
        assert_eq!(["7", "7000", "x"].map(|key| index.get(key).unwrap()), [Some(15_007), Some(7000), None]);
        index.clear();
        assert_eq!(index.get("7000").unwrap(), None);
    }
}
