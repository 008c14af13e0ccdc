//! A link's source with its `limit` and `array_field` applied.

use super::array;
use crate::diagnostic::Result;
use crate::source::{Batch, Request, Source};
use crate::table::Column;
use crate::work_area::{self, Opened};

/// Opens a link's source, through its work area if it has one. Also says how many of its columns,
/// from the first, come from an array field.
pub fn open(
    request: &Request,
    refresh: bool,
    resume: bool,
    is_stream: bool,
) -> Result<(Opened, Option<usize>)> {
    let link = request.link();
    let mut opened = work_area::open(request, refresh, resume)?;
    if let Some(limit) = link.limit {
        opened.source = Box::new(Limited { source: opened.source, limit, left: limit });
    }
    let Some(field) = &request.job.links[request.index].shaping.array_field else {
        return Ok((opened, None));
    };
    let burst = link.fetch.burst().filter(|_| is_stream);
    let first = burst.or(request.glance.then_some(array::FIRST_RECORDS));
    let (source, array_columns) = array::expand(opened.source, field, first, &request.cancel)?;
    if !request.glance {
        array::check_keys(&request.job.links[request.index], source.columns())?;
    }
    Ok((Opened { source, ..opened }, Some(array_columns)))
}

/// The first records of a source.
struct Limited {
    source: Box<dyn Source>,
    limit: u64,
    left: u64,
}

impl Source for Limited {
    fn columns(&self) -> &[Column] {
        self.source.columns()
    }

    fn size(&self) -> Option<u64> {
        Some(self.limit)
    }

    fn next(&mut self) -> Result<Option<Batch>> {
        let Some(mut batch) = (if self.left == 0 { None } else { self.source.next()? }) else {
            return Ok(None);
        };
        let kept = self.left.min(batch.rows.len() as u64) as usize;
        self.left -= kept as u64;
        batch.rows.truncate(kept);
        batch.numbers.truncate(kept);
        batch.faults.retain(|fault| fault.row.is_none_or(|row| row < kept));
        batch.remarks.retain(|remark| remark.row < kept);
        batch.consumed = kept as u64;
        Ok(Some(batch))
    }

    fn detected(&self) -> Vec<(String, String)> {
        self.source.detected()
    }
}
