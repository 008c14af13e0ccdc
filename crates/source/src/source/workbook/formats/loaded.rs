//! A sheet in memory, for the formats that keep all their sheets in one stream of XML.

use std::sync::Arc;

use super::{Cells, Comments, Extras, Outline, Piece};
use crate::diagnostic::{Error, Result};

/// The memory that a workbook's cells may still take.
pub struct Room(usize);

impl Default for Room {
    fn default() -> Self {
        Room(512 << 20)
    }
}

impl Room {
    /// Takes some of it.
    pub fn take(&mut self, weight: usize) -> Result<()> {
        self.0 = self.0.checked_sub(weight).ok_or_else(|| {
            Error::failed("its cells are past the limit of 512 MiB for an .ods or XML workbook")
                .hint("save it as .xlsx")
        })?;
        Ok(())
    }
}

/// A sheet in memory.
#[derive(Default)]
pub struct Loaded {
    pub extras: Extras,
    pub comments: Comments,
    pub outline: Outline,
    /// The piece that is being filled.
    pub piece: Piece,
    pieces: Arc<Vec<Piece>>,
}

impl Loaded {
    pub fn end_piece(&mut self) -> Result<()> {
        Arc::make_mut(&mut self.pieces).push(std::mem::take(&mut self.piece).finish()?);
        Ok(())
    }

    pub fn cells(&self) -> Cells {
        let pieces = Arc::clone(&self.pieces);
        let copies = (0..pieces.len()).map(move |index| {
            let mut piece = pieces[index].clone();
            piece.progress = (index + 1) as f64 / pieces.len() as f64;
            Ok(piece)
        });
        Cells { outline: self.outline.clone(), pieces: Box::new(copies) }
    }
}
