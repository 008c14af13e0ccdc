//! Parses the pieces of a source on all cores, and hands the results over in order.

use std::sync::Arc;

use crate::diagnostic::Result;
use crate::parallel::Ordered;

/// Something that cuts a source into pieces of whole records.
pub trait Cut {
    type Piece: Send + 'static;

    /// The next piece, and whether it is the last.
    fn cut(&mut self) -> Result<(Self::Piece, bool)>;
}

pub struct Pipeline<C: Cut, T> {
    pieces: Option<C>,
    parse: Arc<dyn Fn(C::Piece) -> Result<T> + Send + Sync>,
    queue: Ordered<Result<T>>,
    queued: usize,
    /// How many pieces to have under way. It starts at one and grows, so that a reader who wants
    /// only the first rows causes little work.
    ahead: usize,
    eager: bool,
}

impl<C: Cut, T: Send + 'static> Pipeline<C, T> {
    /// With `eager`, it never waits for a piece while it holds a result.
    pub fn new(
        pieces: C,
        eager: bool,
        parse: impl Fn(C::Piece) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Pipeline {
            pieces: Some(pieces),
            parse: Arc::new(parse),
            queue: Ordered::default(),
            queued: 0,
            ahead: 0,
            eager,
        }
    }

    /// Ends early, and drops what is under way.
    pub fn stop(&mut self) {
        (self.pieces, self.queue) = (None, Ordered::default());
    }

    /// The next result, or `None` after the last.
    pub fn pop(&mut self) -> Result<Option<T>> {
        self.ahead = if self.eager { 1 } else { self.ahead + 1 };
        while let Some(pieces) = &mut self.pieces
            && (self.queued == 0 || self.queued < self.ahead && !self.queue.is_full())
        {
            let piece = pieces.cut();
            self.pieces.take_if(|_| !matches!(piece, Ok((_, false))));
            if self.ahead == 1 {
                return (self.parse)(piece?.0).map(Some);
            }
            let parse = Arc::clone(&self.parse);
            self.queue.push(move || parse(piece?.0));
            self.queued += 1;
        }
        self.queued = self.queued.saturating_sub(1);
        self.queue.pop().transpose()
    }
}
