//! The text of a file or of standard input, which a reader may go through more than once.

mod block;
mod html;
mod pieces;
mod pipe;
mod pipeline;
mod text;

pub use block::{Block, find_near};
pub use pieces::{Boundaries, Piece, Pieces};
pub use pipeline::{Cut, Pipeline};
pub use text::{Text, line_ends};

use std::io::Read;

use super::{Origin, Request};
use crate::diagnostic::Result;
use crate::job::Merged;
use crate::store::Entry;
use pipe::Pipe;

/// How many records a reader looks at before it settles the types.
pub const SAMPLE: u64 = 10_000;

/// Where text comes from.
pub enum Input {
    /// A file, which is opened for each pass.
    File(Box<Entry>),
    /// Standard input or a named pipe, which is recorded until the last pass.
    Pipe(Pipe, String),
    /// A web page, whose tables are given as text with tabs.
    Html(Box<Input>),
}

/// Whether more passes over an input may follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Early,
    Last,
}

impl Input {
    pub fn standard(request: &Request) -> Self {
        Input::Pipe(Pipe::new(std::io::stdin(), request.cancel.clone()), "standard input".to_owned())
    }

    pub fn of(entry: &Entry, request: &Request) -> Result<Self> {
        let input = match entry.is_stream() {
            true => Input::Pipe(Pipe::new(entry.open()?, request.cancel.clone()), entry.label.clone()),
            false => Input::File(Box::new(entry.clone())),
        };
        Ok(if super::open::is_web_page(entry, request) { Input::Html(Box::new(input)) } else { input })
    }

    pub fn origin(&self) -> Origin {
        match self {
            Input::File(entry) => Origin::of(entry),
            Input::Pipe(_, label) => Origin { label: label.clone(), ..Origin::default() },
            Input::Html(page) => page.origin(),
        }
    }

    pub fn size(&self) -> Option<u64> {
        match self {
            Input::File(entry) => Some(entry.size),
            Input::Pipe(..) => None,
            Input::Html(page) => page.size(),
        }
    }

    /// The rows in a burst, if this is a pipe that is followed as it comes.
    pub fn burst(&self, request: &Request) -> Option<u64> {
        request.link().fetch.burst().filter(|_| matches!(self, Input::Pipe(..)))
    }

    /// Starts a pass from the first byte.
    pub fn text(&self, pass: Pass, request: &Request) -> Result<Text> {
        let (bytes, label) = (self.bytes(pass)?, self.origin().label);
        let (encoding, cancel) = (request.link().encoding.as_deref(), request.cancel.clone());
        if !matches!(self, Input::Html(_)) {
            return Text::new(bytes, label, encoding, cancel);
        }
        let fills_merged = request.link().merged == Merged::Fill;
        let page = Text::of_markup(bytes, label, encoding, cancel)?;
        page.rewritten(|page| html::Tables::new(page, fills_merged, self.origin().place()))
    }

    fn bytes(&self, pass: Pass) -> Result<Box<dyn Read + Send>> {
        match self {
            Input::File(entry) => entry.open(),
            Input::Pipe(pipe, _) => Ok(Box::new(pipe.replay(pass))),
            Input::Html(page) => page.bytes(pass),
        }
    }
}
