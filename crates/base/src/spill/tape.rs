//! Rows that are written once and read back in the same order.

use super::{Spool, Stored};
use crate::diagnostic::Result;
use crate::table::Batch;

/// Rows that wait in a spool, in blocks.
pub struct Tape {
    /// The block that is being filled. Add rows to it, then call [`Tape::settle`].
    pub open: Batch,
    blocks: Vec<Stored>,
    block_weight: usize,
    spool: Spool,
}

impl Tape {
    /// An empty tape. Reading or writing it holds one block of about `block_weight` in memory.
    pub fn new(spool: &Spool, block_weight: usize) -> Tape {
        Tape { open: Batch::default(), blocks: Vec::new(), block_weight, spool: spool.clone() }
    }

    /// Ends the open block if it is full.
    #[inline]
    pub fn settle(&mut self) -> Result<()> {
        if self.open.rows.weight() >= self.block_weight { self.end_block() } else { Ok(()) }
    }

    /// Ends the open block.
    pub fn end_block(&mut self) -> Result<()> {
        if !self.open.is_empty() {
            self.blocks.push(self.spool.put_batch(&self.open)?);
            self.open.clear();
        }
        Ok(())
    }

    /// Adds a batch as a block of its own.
    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.end_block()?;
        if !batch.is_empty() {
            self.blocks.push(self.spool.put_batch(batch)?);
        }
        Ok(())
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty() && self.open.is_empty()
    }

    /// The bytes that its blocks take.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(Stored::size).sum::<usize>() + self.open.rows.weight()
    }

    /// The block with this index; `None` past the last.
    pub fn block(&self, index: usize) -> Result<Option<Batch>> {
        match self.blocks.get(index) {
            Some(block) => block.batch().map(Some),
            None if index == self.blocks.len() && !self.open.is_empty() => Ok(Some(self.open.clone())),
            None => Ok(None),
        }
    }

    /// Every block in turn.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> {
        (0..).map_while(|index| self.block(index).transpose())
    }

    /// Every block in turn, and leaves the tape empty.
    pub fn rewind(&mut self) -> Rewound {
        let tape = std::mem::replace(self, Tape::new(&self.spool, self.block_weight));
        Rewound { blocks: tape.blocks.into_iter(), last: Some(tape.open).filter(|open| !open.is_empty()) }
    }
}

/// The blocks of a tape, each of which is freed as it is read.
#[derive(Default)]
pub struct Rewound {
    blocks: std::vec::IntoIter<Stored>,
    last: Option<Batch>,
}

impl Iterator for Rewound {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        self.blocks.next().map(|block| block.batch()).or_else(|| self.last.take().map(Ok))
    }
}
