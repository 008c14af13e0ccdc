//! A sheet's pieces in order: inflated on the caller's thread and scanned on all of them.

use std::collections::HashMap;

use super::super::Piece;
use super::scan::{self, Context, Scanned};
use crate::diagnostic::Result;
use crate::ooxml::{Chunks, formula};
use crate::parallel::Ordered;
use crate::range::CellRef;

pub struct Stream {
    chunks: Chunks,
    context: Context,
    queue: Ordered<Result<Scanned>>,
    /// Whether every chunk has been queued.
    drained: bool,
    /// How many pieces have been handed over.
    count: usize,
    /// What the last scan left of its chunk.
    rest: Option<Vec<u8>>,
    next_row: u32,
    /// The first cell and the formula of each group of shared formulas.
    groups: HashMap<u32, (CellRef, String)>,
}

impl Stream {
    pub fn new(chunks: Chunks, context: Context) -> Self {
        let (queue, groups) = (Ordered::default(), HashMap::new());
        Stream { chunks, context, queue, drained: false, count: 0, rest: None, next_row: 0, groups }
    }

    fn next_piece(&mut self) -> Result<Option<Piece>> {
        let scanned = match self.rest.take() {
            Some(rest) => scan::rows(&rest, "", Some(self.next_row), &self.context)?,
            None => {
                self.queue_chunks();
                let Some(scanned) = self.queue.pop() else { return Ok(None) };
                scanned?
            }
        };
        let Scanned { mut piece, shared, row, rest } = scanned;
        for (index, group) in shared {
            self.expand(&mut piece.formulas[index], group);
        }
        self.next_row = row.map_or(self.next_row, |row| row.saturating_add(1));
        self.rest = rest;
        self.count += 1;
        piece.progress = self.chunks.progress();
        Ok(Some(piece))
    }

    /// Reads ahead only once the caller has shown that it wants more than the first rows.
    fn queue_chunks(&mut self) {
        while !self.drained && !self.queue.is_full() {
            match self.chunks.next_chunk() {
                Ok(Some(chunk)) => {
                    let (context, prefix) = (self.context.clone(), self.chunks.prefix().to_owned());
                    self.queue.push(move || scan::rows(&chunk, &prefix, None, &context));
                }
                ended => {
                    self.drained = true;
                    if let Err(error) = ended.and_then(|_| self.chunks.verify()) {
                        self.queue.push(|| Err(error));
                    }
                }
            }
            if self.count < 3 {
                break;
            }
        }
    }

    /// Only the first cell of a group has the formula; the others have it shifted.
    fn expand(&mut self, (at, text): &mut (CellRef, String), group: u32) {
        if !text.is_empty() {
            self.groups.insert(group, (*at, text.clone()));
        } else if let Some((first, shared)) = self.groups.get(&group) {
            *text = formula::moved(shared, *first, *at);
        }
    }
}

impl Iterator for Stream {
    type Item = Result<Piece>;

    fn next(&mut self) -> Option<Result<Piece>> {
        self.next_piece().transpose()
    }
}
