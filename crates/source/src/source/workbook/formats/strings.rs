//! A workbook's shared strings: read only as far as cells need them, and spilled when there are many.

use std::sync::{Arc, Mutex, PoisonError};

use crate::diagnostic::Result;
use crate::ooxml::damaged;
use crate::spill::{Spool, Stored};

const MEMORY: usize = 128 << 20;
/// Fewer strings than this stay in the cache by themselves.
const COLD_FROM: usize = 50_000;
const STRIDE: usize = 256;

/// Some strings, end to end.
#[derive(Default)]
pub struct Run {
    text: String,
    ends: Vec<u32>,
}

impl Run {
    pub fn with_capacity(bytes: usize) -> Self {
        Run { text: String::with_capacity(bytes), ends: Vec::new() }
    }

    pub fn push(&mut self, string: &str) {
        self.text.push_str(string);
        self.ends.push(self.text.len() as u32);
    }

    pub fn is_full(&self) -> bool {
        self.weight() > 256 << 10
    }

    fn weight(&self) -> usize {
        self.text.len() + 4 * self.ends.len()
    }

    #[inline(always)]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
    }

    #[inline(always)]
    fn get(&self, index: usize) -> &str {
        let through = &self.text[..self.ends[index] as usize];
        &through[self.start(index)..]
    }
}

/// The table. Several threads may look strings up at once.
pub struct Strings {
    unread: Mutex<Unread>,
    pages: Mutex<Arc<Pages>>,
}

struct Unread {
    runs: Box<dyn Iterator<Item = Result<Run>> + Send>,
    /// Kept so that every thread hears of a failure, not just the first.
    outcome: Result<()>,
    /// How much more may be kept in memory.
    room: usize,
    spool: Spool,
}

enum Page {
    Memory(Run),
    /// The text, and from this offset its bounds.
    Spilled(Stored, usize),
}

#[derive(Clone, Default)]
struct Pages {
    /// The index of each page's first string.
    firsts: Vec<usize>,
    pages: Vec<Arc<Page>>,
    /// The page of every `STRIDE`th string, from which the search for a string's page starts.
    signposts: Vec<u32>,
    count: usize,
}

impl Pages {
    #[inline]
    fn find(&self, index: usize) -> (&Page, usize) {
        let mut page = self.signposts[index / STRIDE] as usize;
        while self.firsts.get(page + 1).is_some_and(|&first| first <= index) {
            page += 1;
        }
        (&self.pages[page], index - self.firsts[page])
    }
}

/// One thread's view of the table, which needs no lock for the strings it has seen arrive.
pub struct Lookup<'a> {
    strings: &'a Strings,
    known: Arc<Pages>,
    spilled: String,
}

impl Strings {
    pub fn new(runs: impl Iterator<Item = Result<Run>> + Send + 'static) -> Self {
        let unread = Unread { runs: Box::new(runs), outcome: Ok(()), room: MEMORY, spool: Spool::new(0) };
        Strings { unread: Mutex::new(unread), pages: Mutex::default() }
    }

    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { strings: self, known: self.pages(), spilled: String::new() }
    }

    fn pages(&self) -> Arc<Pages> {
        Arc::clone(&self.pages.lock().unwrap_or_else(PoisonError::into_inner))
    }

    #[cold]
    fn read_through(&self, index: usize) -> Result<Arc<Pages>> {
        while self.pages().count <= index {
            let mut unread = self.unread.lock().unwrap_or_else(PoisonError::into_inner);
            if self.pages().count <= index {
                unread.outcome.clone()?;
                unread.outcome = self.read_run(&mut unread, index);
            }
        }
        Ok(self.pages())
    }

    fn read_run(&self, unread: &mut Unread, wanted: usize) -> Result<()> {
        let missing = || damaged(format!("a cell needs shared string {wanted}, which is not there"));
        let mut run = unread.runs.next().ok_or_else(missing)??;
        let count = run.ends.len();
        let page = if let Some(room) = unread.room.checked_sub(run.weight()) {
            unread.room = room;
            run.text.shrink_to_fit();
            run.ends.shrink_to_fit();
            Page::Memory(run)
        } else {
            let (bounds_at, mut bytes) = (run.text.len(), run.text.into_bytes());
            bytes.extend([0].iter().chain(&run.ends).flat_map(|end: &u32| end.to_le_bytes()));
            Page::Spilled(unread.spool.put(&bytes)?, bounds_at)
        };
        let mut pages = self.pages.lock().unwrap_or_else(PoisonError::into_inner);
        let pages = Arc::make_mut(&mut pages);
        pages.firsts.push(pages.count);
        pages.pages.push(Arc::new(page));
        pages.count += count;
        pages.signposts.resize(pages.count.div_ceil(STRIDE), pages.pages.len() as u32 - 1);
        Ok(())
    }
}

impl Lookup<'_> {
    #[inline(always)]
    pub fn get(&mut self, index: usize) -> Result<&str> {
        if index >= self.known.count {
            self.known = self.strings.read_through(index)?;
        }
        match self.known.find(index) {
            (Page::Memory(run), index) => Ok(run.get(index)),
            (Page::Spilled(stored, bounds_at), index) => {
                let bounds = stored.slice(bounds_at + 4 * index..bounds_at + 4 * index + 8)?;
                let [start, end] = [0, 1].map(|side| u32::from_le_bytes(bounds.as_chunks().0[side]) as usize);
                self.spilled = String::from_utf8(stored.slice(start..end)?.into_owned())
                    .map_err(|_| Stored::damaged())?;
                Ok(&self.spilled)
            }
        }
    }

    /// Brings strings into the processor's cache. In a large table each is a wait for memory, and
    /// these tight loops wait for many at once.
    pub fn warm(&self, indices: impl Iterator<Item = usize>) {
        if self.known.count < COLD_FROM {
            return;
        }
        let in_memory = |index| match self.known.find(index) {
            (Page::Memory(run), index) => Some((run, index)),
            _ => None,
        };
        let places: Vec<_> =
            indices.filter(|&index| index < self.known.count).filter_map(in_memory).collect();
        let starts: Vec<_> =
            places.iter().map(|&(run, index)| run.text.as_bytes().get(run.start(index))).collect();
        std::hint::black_box(starts.into_iter().flatten().fold(0, |sum, byte| sum ^ byte));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_read_on_demand_and_survive_spilling() {
        let run = |texts: &[&str]| {
            let mut run = Run::default();
            texts.iter().for_each(|text| run.push(text));
            Ok(run)
        };
        let strings = Strings::new([run(&["a", ""]), run(&[]), run(&["é", "last"])].into_iter());
        strings.unread.lock().unwrap().room = 10;
        let mut lookup = strings.lookup();
        assert_eq!(lookup.get(0).unwrap(), "a");
        assert_eq!(strings.pages().count, 2);
        assert_eq!([3, 2, 1].map(|index| lookup.get(index).unwrap().to_owned()), ["last", "é", ""]);
        assert!(lookup.get(4).unwrap_err().message.contains("shared string 4"));
    }
}
