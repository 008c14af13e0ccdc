//! A batch being built from values that come with their types.

use std::fmt::Write;
use std::sync::Arc;

use super::{CellWarning, CellWarningKind, Fault, Origin, SourceBatch};
use crate::table::{Kind, Rows};
use crate::typing::push_float;

/// The packed size at which a batch is big enough.
pub const BATCH_WEIGHT: usize = 256 << 10;

/// A value's type once its text is written; `None` if no type holds it, which makes it text.
pub type Spelt = Option<Kind>;

pub struct Building {
    pub batch: SourceBatch,
    scratch: String,
}

impl Building {
    pub fn new(origin: &Arc<Origin>) -> Self {
        let batch = SourceBatch {
            rows: Rows::with_capacity(BATCH_WEIGHT),
            origin: Arc::clone(origin),
            ..SourceBatch::default()
        };
        Building { batch, scratch: String::new() }
    }

    /// Adds the value that `spell` writes.
    #[inline]
    pub fn push(&mut self, column: usize, spell: impl FnOnce(&mut String) -> Spelt) {
        self.scratch.clear();
        let kind = spell(&mut self.scratch);
        if kind.is_none() {
            self.batch.remarks.push(CellWarning {
                row: self.batch.rows.len(),
                column,
                concern: CellWarningKind::Untypable,
            });
        }
        match kind.unwrap_or(Kind::Text) {
            Kind::Empty => self.batch.rows.push_empty(),
            kind => self.batch.rows.push(kind, &self.scratch),
        }
    }

    /// Adds bytes that should be text.
    #[inline]
    pub fn push_text(&mut self, column: usize, bytes: &[u8]) {
        match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => self.batch.rows.push(Kind::Text, text),
            Err(_) => self.push(column, |out| binary(out, bytes)),
        }
    }

    /// Marks the row being built as one that cannot be written.
    pub fn fault(&mut self, column: Option<usize>, value: &str, reason: String) {
        let row = Some(self.batch.rows.len());
        self.batch.faults.push(Fault { row, column, value: value.to_owned(), reason, hint: None });
    }

    #[inline]
    pub fn end_row(&mut self, number: u64) {
        self.batch.rows.end_row();
        self.batch.numbers.push(number);
    }
}

#[inline]
pub fn integer(out: &mut String, value: impl itoa::Integer) -> Spelt {
    out.push_str(itoa::Buffer::new().format(value));
    Some(Kind::Integer)
}

#[inline]
pub fn float(out: &mut String, value: impl zmij::Float) -> Spelt {
    push_float(out, value).then_some(Kind::Number)
}

pub fn boolean(out: &mut String, value: bool) -> Spelt {
    out.push_str(if value { "true" } else { "false" });
    Some(Kind::Boolean)
}

/// Binary data is spelt `0x00ff`.
pub fn binary(out: &mut String, bytes: &[u8]) -> Spelt {
    out.push_str("0x");
    bytes.iter().for_each(|byte| _ = write!(out, "{byte:02x}"));
    None
}

/// Text that no type holds.
pub fn untypable(out: &mut String, text: impl std::fmt::Display) -> Spelt {
    out.clear();
    let _ = write!(out, "{text}");
    None
}
