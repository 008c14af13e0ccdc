//! The rows of a repeated link, which go into every workbook of the partitions that they match.

use std::collections::HashMap;

use super::reading::{RoutedBatch, Stream};
use crate::diagnostic::{Error, Result};

use crate::spill::{Spool, Stored};
use crate::table::{Batch, EXCEL_ROWS};
use crate::text::grouped;

const CHUNK_WEIGHT: usize = 64 << 10;

/// The rows with the same partition values.
#[derive(Default)]
pub struct Group {
    pub records: u64,
    stored: Vec<Stored>,
    last: Batch,
}

/// A repeated link.
pub struct Repeated {
    pub link: usize,
    has_partition: Vec<bool>,
    groups: HashMap<Vec<String>, Group>,
}

impl Repeated {
    /// Takes all of a stream's rows.
    pub fn read(link: usize, stream: &mut Stream, spool: &Spool) -> Result<Repeated> {
        let mut groups: HashMap<Vec<String>, Group> = HashMap::new();
        while stream.has_wave()? {
            while let Some((route, rows)) = stream.run()? {
                let group = groups.entry(stream.routes[route].partition.clone()).or_default();
                group.records += rows.len() as u64;
                if group.records >= u64::from(EXCEL_ROWS) {
                    let error = Error::failed(format!(
                        "a repeated sheet holds at most {} records",
                        grouped(u64::from(EXCEL_ROWS) - 1)
                    ));
                    return Err(error.hint("remove repeat, or give the link fewer rows").in_link(link));
                }
                if !stream.part().batch.is_empty() {
                    group.last.extend(&stream.part().batch, rows.clone());
                }
                if group.last.rows.weight() > CHUNK_WEIGHT {
                    group.stored.push(spool.put_batch(&std::mem::take(&mut group.last))?);
                }
                stream.advance(rows.len());
            }
        }
        Ok(Repeated { link, has_partition: stream.opened.has_partition.clone(), groups })
    }

    /// The rows for the partition with these values.
    pub fn group(&self, values: &[String]) -> Option<&Group> {
        let values = values.iter().zip(&self.has_partition).filter(|(_, has)| **has);
        self.groups.get(&values.map(|(value, _)| value.clone()).collect::<Vec<_>>())
    }
}

impl Group {
    /// Its rows, a part at a time.
    pub fn parts(&self) -> impl Iterator<Item = Result<RoutedBatch>> {
        let batches = self.stored.iter().map(Stored::batch).chain([Ok(self.last.clone())]);
        batches.map(|batch| Ok(RoutedBatch { batch: batch?, ..RoutedBatch::default() }))
    }
}
