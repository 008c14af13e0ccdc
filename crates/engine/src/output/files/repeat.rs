//! The rows of a repeated link, which go into every workbook of the partitions that they match.

use std::collections::HashMap;

use super::{Placement, Sink};
use crate::diagnostic::{Error, Result};
use crate::job::Resolved;
use crate::output::Records;
use crate::spill::{Spool, Stored};
use crate::table::Batch;
use crate::text::grouped;

const CHUNK_WEIGHT: usize = 64 << 10;

/// The rows with the same partition values.
#[derive(Default)]
struct Group {
    records: u64,
    stored: Vec<Stored>,
    last: Batch,
}

/// A repeated link.
pub struct Repeated {
    link: usize,
    capacity: u64,
    groups: HashMap<Vec<String>, Group>,
    spool: Spool,
}

impl Repeated {
    /// `None` if the link is not repeated.
    pub fn new(job: &Resolved, link: usize, spool: &Spool) -> Option<Repeated> {
        job.links[link].shaping.repeat.then(|| Repeated {
            link,
            capacity: job.links[link].layout.capacity(),
            groups: HashMap::new(),
            spool: spool.clone(),
        })
    }

    /// Keeps more of the link's records.
    pub fn keep(&mut self, records: Records) -> Result<()> {
        let group = self.groups.entry(records.routes[records.route].partition.clone()).or_default();
        group.records += records.range.len() as u64;
        if group.records > self.capacity {
            let message = format!("a repeated sheet holds at most {} records", grouped(self.capacity));
            return Err(Error::failed(message)
                .hint("remove repeat, or give the link fewer rows")
                .in_link(self.link));
        }
        if !records.batch.is_empty() {
            group.last.extend(records.batch, records.range);
        }
        if group.last.rows.weight() > CHUNK_WEIGHT {
            group.stored.push(self.spool.put_batch(&std::mem::take(&mut group.last))?);
        }
        Ok(())
    }

    /// Puts the rows of a closed file's partition on the link's sheet there.
    pub fn add_to(&self, book: usize, placement: &mut Placement, sink: &mut impl Sink) -> Result<()> {
        let placer = &placement.placer;
        // A workbook that is appended to has its reference sheet already.
        let is_bare = |&sheet: &usize| {
            let sheet = &placer.sheets()[sheet];
            sheet.link == self.link && sheet.room.existing == 0
        };
        let Some(sheet) = placer.books()[book].sheets.iter().copied().find(is_bare) else { return Ok(()) };
        let values = placer.partition_values(book).iter().zip(&placement.tables[self.link].has_partition);
        let values: Vec<String> = values.filter(|(_, has)| **has).map(|(value, _)| value.clone()).collect();
        let Some(group) = self.groups.get(&values) else { return Ok(()) };
        placement.placer.repeat(sheet, group.records);
        for batch in group.stored.iter().map(Stored::batch).chain([Ok(group.last.clone())]) {
            let batch = &batch?;
            let records =
                Records { link: self.link, routes: &[], route: 0, range: 0..batch.rows.len(), batch };
            placement.total_cells(sheet, &records)?;
            sink.add(placement, sheet, records)?;
        }
        Ok(())
    }
}
