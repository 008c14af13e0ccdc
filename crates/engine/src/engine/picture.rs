//! The picture of a link's first sheet, from the very rows that a run would put there.

use super::links::{self, Links};
use super::reading::{Needs, Purpose};
use super::router::Router;
use crate::diagnostic::{Cause, Error, Result};
use crate::job::Job;
use crate::output::files::{FileOutput, Placement, Sink};
use crate::output::{Painter, Picture, Records};
use crate::parallel::Cancel;
use crate::store::Begin;

/// Shows the first sheet of a link: every so often while its rows come, and last when it is complete.
pub fn picture(job: &Job, link: usize, cancel: &Cancel, show: &mut dyn FnMut(Picture)) -> Result<()> {
    let job = links::checked(job)?;
    let needs = Needs::new(Purpose::default(), true);
    let begin = Begin { cancel: cancel.clone(), ..Begin::default() };
    let mut first = FirstSheet { link, painting: None, show, is_complete: false };
    let mut output = FileOutput::unwritten(&job, &begin, &needs.spool, &mut first)?;
    let streams = Links::new(links::requests(&job, cancel), &needs, Vec::new()).all()?;
    let routed = Router::new(&job, streams, &mut output, cancel)?.route(&mut ());
    match routed {
        Err(error) if error.cause == Cause::Cancelled && first.is_complete => Ok(()),
        routed => routed,
    }
}

struct FirstSheet<'a> {
    link: usize,
    /// The sheet's index, once there is one, and its painter.
    painting: Option<(usize, Painter)>,
    show: &'a mut dyn FnMut(Picture),
    is_complete: bool,
}

impl FirstSheet<'_> {
    /// The painter of `sheet`, if that is the link's first.
    fn painter(&mut self, placement: &Placement, sheet: usize) -> Result<Option<&mut Painter>> {
        if self.painting.is_none() && placement.placer.sheets()[sheet].link == self.link {
            let (table, name) = (&placement.tables[self.link], &placement.placer.sheets()[sheet].name);
            let painter = Painter::new(&placement.job, self.link, table, name, &placement.values_of(sheet));
            self.painting = Some((sheet, painter.map_err(|error| error.in_link(self.link))?));
        }
        Ok(self.painting.as_mut().filter(|(first, _)| *first == sheet).map(|(_, painter)| painter))
    }
}

impl Sink for &mut FirstSheet<'_> {
    fn add(&mut self, placement: &mut Placement, sheet: usize, records: Records) -> Result<()> {
        if let Some(painter) = self.painter(placement, sheet)? {
            for row in records.range {
                painter.add(records.batch.rows.row(row));
            }
        }
        Ok(())
    }

    fn close(&mut self, placement: &mut Placement, book: usize) -> Result<()> {
        for &sheet in &placement.placer.books()[book].sheets {
            if let Some(picture) = self.painter(placement, sheet)?.map(|painter| painter.picture(true)) {
                (self.show)(picture);
                self.is_complete = true;
                // No more needs to be read.
                return Err(Error::cancelled());
            }
        }
        Ok(())
    }

    fn tick(&mut self, _placement: &Placement) -> Result<()> {
        if let Some((_, painter)) = &self.painting {
            (self.show)(painter.picture(false));
        }
        Ok(())
    }
}
