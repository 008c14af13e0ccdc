//! Fixed-size items that are wanted back in order, and that move to disk when there are many.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use crate::diagnostic::Result;
use crate::spill::{Spool, Stored};

/// At most 4 MiB. Merging holds one page of each such run.
const ITEMS_IN_MEMORY: usize = if cfg!(test) { 700 } else { 1 << 17 };
const PAGE_ITEMS: usize = 256;

/// Items of `N` words, of which the first decides first, in any order so far.
#[derive(Default)]
pub struct Sorted<const N: usize> {
    recent: Vec<[u64; N]>,
    runs: Vec<Stored>,
    spool: Option<Spool>,
}

impl<const N: usize> Sorted<N> {
    /// The memory that its items take.
    pub fn weight(&self) -> usize {
        self.recent.capacity() * size_of::<[u64; N]>()
    }

    /// The item that was added last, if it is still in memory.
    pub fn newest(&self) -> Option<&[u64; N]> {
        self.recent.last()
    }

    /// Adds an item.
    pub fn push(&mut self, item: [u64; N]) -> Result<()> {
        if self.recent.len() == ITEMS_IN_MEMORY {
            self.recent.sort_unstable();
            let bytes: Vec<u8> = self.recent.drain(..).flatten().flat_map(u64::to_le_bytes).collect();
            self.runs.push(self.spool.get_or_insert_with(|| Spool::new(0)).put(&bytes)?);
        }
        self.recent.push(item);
        Ok(())
    }

    /// Adds an item, where repeats are not wanted and so need not all be kept.
    pub fn push_distinct(&mut self, item: [u64; N]) -> Result<()> {
        if self.recent.len() == self.recent.capacity() {
            self.recent.sort_unstable();
            self.recent.dedup();
            // With room for as many again, sorting takes a fixed share of the time.
            self.recent.reserve_exact(self.recent.len());
        }
        self.push(item)
    }

    /// The items in order.
    pub fn into_order(mut self) -> Result<InOrder<N>> {
        self.recent.sort_unstable();
        let mut runs = vec![Run { page: self.recent.into_iter(), stored: None, read: 0 }];
        for stored in self.runs {
            runs.push(Run { page: Vec::new().into_iter(), stored: Some(stored), read: 0 });
        }
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next()?.map(|item| Reverse((item, index))));
        }
        Ok(InOrder { runs, heads })
    }
}

/// Items from the least to the greatest.
pub struct InOrder<const N: usize> {
    runs: Vec<Run<N>>,
    /// The next item of each run.
    heads: BinaryHeap<Reverse<([u64; N], usize)>>,
}

impl<const N: usize> InOrder<N> {
    /// Takes the least item that is left.
    pub fn pop(&mut self) -> Result<Option<[u64; N]>> {
        let Some(mut head) = self.heads.peek_mut() else { return Ok(None) };
        let Reverse((item, run)) = *head;
        match self.runs[run].next()? {
            Some(next) => *head = Reverse((next, run)),
            None => drop(PeekMut::pop(head)),
        }
        Ok(Some(item))
    }
}

struct Run<const N: usize> {
    page: std::vec::IntoIter<[u64; N]>,
    stored: Option<Stored>,
    read: usize,
}

impl<const N: usize> Run<N> {
    fn next(&mut self) -> Result<Option<[u64; N]>> {
        if let (0, Some(stored)) = (self.page.len(), &self.stored) {
            let end = stored.size().min(self.read + PAGE_ITEMS * size_of::<[u64; N]>());
            let bytes = stored.slice(self.read..end)?;
            let (items, _) = bytes.as_chunks::<8>().0.as_chunks::<N>();
            self.page = items.iter().map(|item| item.map(u64::from_le_bytes)).collect::<Vec<_>>().into_iter();
            self.read = end;
        }
        Ok(self.page.next())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_come_back_in_order_from_several_runs() {
        let mut sorted = Sorted::default();
        for number in 0..3000 {
            sorted.push([0, number * 7 % 3000, 1]).unwrap();
        }
        assert_eq!(sorted.runs.len(), 4);
        let mut items = sorted.into_order().unwrap();
        assert!(std::iter::from_fn(|| items.pop().unwrap()).eq((0..3000).map(|number| [0, number, 1])));
    }

    #[test]
    fn repeats_take_no_room() {
        let mut sorted = Sorted::default();
        (0..5000).for_each(|number| sorted.push_distinct([number % 10, 0, 0]).unwrap());
        assert!(sorted.runs.is_empty() && sorted.recent.len() <= 20);
    }
}
