//! A file that is read before its turn, so that it is opened only once.

use std::collections::VecDeque;

use crate::diagnostic::Result;
use crate::source::workbook::CellLabel;
use crate::source::{Held, Source, SourceBatch};
use crate::spill::Spool;
use crate::table::Column;

/// All that a source gave. An error in its rows waits for its turn, as they do.
pub struct ReadEarly {
    columns: Vec<Column>,
    cell_labels: Vec<CellLabel>,
    size: Option<u64>,
    batches: VecDeque<Result<Held>>,
}

impl ReadEarly {
    pub fn new(mut source: Box<dyn Source>, spool: &Spool) -> Result<ReadEarly> {
        let mut early = ReadEarly {
            columns: source.columns().to_vec(),
            cell_labels: source.cell_labels().to_vec(),
            size: source.size(),
            batches: VecDeque::new(),
        };
        loop {
            match source.next() {
                Ok(Some(batch)) => early.batches.push_back(Ok(Held::in_spool(batch, spool)?)),
                Ok(None) => return Ok(early),
                Err(error) => {
                    early.batches.push_back(Err(error));
                    return Ok(early);
                }
            }
        }
    }
}

impl Source for ReadEarly {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        self.size
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        self.batches.pop_front().map(|held| held?.release()).transpose()
    }

    fn cell_labels(&self) -> &[CellLabel] {
        &self.cell_labels
    }
}
