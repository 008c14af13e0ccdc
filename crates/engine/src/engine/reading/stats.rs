//! What has come of a link's rows so far: its totals, warnings and rejects.

use std::io::Write;

use crate::diagnostic::{Error, Result, Warning, merge_warning};
use crate::engine::{LinkTotals, Reject};
use crate::job::ResolvedLink;
use crate::output::text::Delimited;
use crate::plan::StepTotals;
use crate::spill::{Spool, Stored};
use crate::step::{Notes, Rejection};
use crate::table::{Cell, Kind};
use crate::text::counted;

/// The rejects of a link that a plan lists. The rejects file has all of them.
const REJECTS_LISTED: usize = 200;

/// A link's totals, warnings and rejects.
pub struct LinkStats {
    pub totals: LinkTotals,
    pub warnings: Vec<Warning>,
    pub rejects: Vec<Reject>,
    pub consumed: u64,
    max_rejects: Option<u64>,
    /// The lines of the rejects file, for a run.
    lines: Option<(Spool, Vec<Stored>)>,
}

impl LinkStats {
    /// The first line of the rejects file.
    pub const REJECTS_HEADER: &str = "link,file,sheet,row,column,value,reason\n";

    /// With a `spool`, it keeps every reject.
    pub fn new(link: &ResolvedLink, max_rejects: Option<u64>, spool: Option<Spool>) -> Self {
        let steps = link
            .shaping
            .steps
            .iter()
            .map(|step| StepTotals { step: step.kind.to_owned(), ..StepTotals::default() });
        let totals = LinkTotals { name: link.name.clone(), steps: steps.collect(), ..LinkTotals::default() };
        LinkStats {
            totals,
            warnings: Vec::new(),
            rejects: Vec::new(),
            consumed: 0,
            max_rejects,
            lines: spool.map(|spool| (spool, Vec::new())),
        }
    }

    pub fn add(&mut self, notes: &Notes) -> Result<()> {
        self.totals.read += notes.read;
        self.consumed += notes.consumed;
        self.add_steps(&notes.steps);
        for warning in &notes.warnings {
            merge_warning(
                &mut self.warnings,
                Warning { link: Some(self.totals.name.clone()), ..warning.clone() },
            );
        }
        let mut lines = Vec::new();
        for Rejection { place, problem, .. } in &notes.rejections {
            let reject = &Reject {
                link: self.totals.name.clone(),
                place: place.clone(),
                value: problem.value.clone(),
                reason: problem.reason.clone(),
            };
            match place.row {
                Some(_) => self.totals.rejected += 1,
                None => self.totals.rejected_files += 1,
            }
            if let Some(most) =
                self.max_rejects.filter(|&most| self.totals.rejected + self.totals.rejected_files > most)
            {
                return Err(Error::failed(format!(
                    "{}, and max_rejects allows only {}",
                    reject.reason,
                    counted(most, "reject")
                ))
                .at(reject.place.clone())
                .hint("mend the source, or raise max_rejects"));
            }
            if self.rejects.len() < REJECTS_LISTED {
                let value = reject.value.chars().take(200).collect();
                self.rejects.push(Reject { value, ..reject.clone() });
            }
            if self.lines.is_some() {
                push_line(&mut lines, reject);
            }
        }
        if let Some((spool, stored)) = self.lines.as_mut().filter(|_| !lines.is_empty()) {
            stored.push(spool.put(&lines)?);
        }
        Ok(())
    }

    /// A step that holds rows seems to have left them out until it gives them.
    fn add_steps(&mut self, counts: &[StepTotals]) {
        let totals = &mut self.totals;
        for (step, counts) in totals.steps.iter_mut().zip(counts) {
            step.add(counts);
        }
        let accounted = |step: &StepTotals| step.rows_out + step.rejected;
        totals.added = totals.steps.iter().map(|step| accounted(step).saturating_sub(step.rows_in)).sum();
        totals.left_out = totals.steps.iter().map(|step| step.rows_in.saturating_sub(accounted(step))).sum();
    }

    /// Writes this link's lines of the rejects file.
    pub fn write_rejects(&self, out: &mut dyn Write) -> std::io::Result<()> {
        let mut stored = self.lines.iter().flat_map(|(_, stored)| stored);
        stored.try_for_each(|lines| out.write_all(&lines.bytes().map_err(std::io::Error::other)?))
    }
}

fn push_line(lines: &mut Vec<u8>, Reject { link, place, value, reason }: &Reject) {
    let row = place.row.map(|row| row.to_string());
    let fields = [
        Some(link),
        place.file.as_ref(),
        place.sheet.as_ref(),
        row.as_ref(),
        place.column.as_ref(),
        Some(value),
        Some(reason),
    ];
    let cells = fields.map(|field| match field {
        Some(text) if !text.is_empty() => Cell::new(Kind::Text, text),
        _ => Cell::EMPTY,
    });
    // People open the rejects file in a spreadsheet, which must not take its text for a formula.
    Delimited::INERT_CSV.push_line(lines, cells);
}
