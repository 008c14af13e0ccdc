//! The first pass over a delimited file, which finds its columns and their types.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::layout::TextLayout;
use super::records::{Record, Records, reach};
use super::window::Window;
use crate::diagnostic::{Place, Result};
use crate::job::{ColumnPick, ColumnRef, Reading};
use crate::source::Request;
use crate::source::finder::{self, Body};
use crate::source::input::SAMPLE;
use crate::table::name_key;
use crate::typing::{Role, Survey, Verdict};

/// What the first pass found.
pub struct Sample {
    pub verdict: Verdict,
    /// How many records the types come from.
    pub records: u64,
    /// The place of the last column with a value, from 1.
    pub reach: usize,
}

/// What the link does with each of the columns.
pub fn roles(link: &Reading, names: &[String]) -> Vec<Role> {
    let picks = &link.columns;
    let takes_the_rest = picks.is_empty() && !link.propagate
        || link.needs_every_column
        || picks.iter().any(|pick| matches!(pick, ColumnPick::Rest));
    let rest = if takes_the_rest { Role::Inferred } else { Role::Unused };
    let role = |(index, name): (usize, &String)| {
        let uses = picks.iter().filter_map(|pick| {
            let ColumnPick::One(spec) = pick else { return None };
            let is_this = match spec.column.as_ref().filter(|_| spec.lookup.is_none())? {
                ColumnRef::Position(position) => *position == index + 1,
                ColumnRef::Name(wanted) => name_key(wanted) == name_key(name),
            };
            is_this.then(|| spec.kind.map_or(Role::Inferred, |kind| Role::Declared(kind.into())))
        });
        let weightiest = uses.max_by_key(|role| (role.matters(), *role != Role::Inferred));
        weightiest.unwrap_or(rest)
    };
    names.iter().enumerate().map(role).collect()
}

/// Looks at the first records, and at more for as long as a column is ambiguous.
pub fn take(
    window: Window,
    file: &str,
    layout: &TextLayout,
    roles: &[Role],
    burst: Option<u64>,
    request: &Request,
) -> Result<Sample> {
    let link = request.link();
    let mut survey = Survey::new(roles, link.spelling(), matches!(layout.dialect().stop(), b'\n' | b','));
    let wanted = burst.map_or(SAMPLE, |rows| rows.min(SAMPLE));
    let (mut records, mut widest, mut scratch) = (0, 0, String::new());
    let walked = walk(window, layout, file, |record| {
        // A row that is too long has values in the wrong columns, and a line with no delimiter is a
        // footnote or a fault. Neither may set a type.
        let is_too_long = reach(record.fields) > roles.len() || layout.usual.is_exceeded_by(record);
        if is_too_long || record.fields.len() == 1 && roles.len() > 1 {
            return ControlFlow::Continue(());
        }
        records += 1;
        for (column, field) in record.fields.iter().enumerate() {
            if records <= wanted {
                survey.observe(column, record.line, field.text(layout.dialect(), &mut scratch));
            } else {
                survey.listen(column, record.line, field.raw);
            }
        }
        if records <= wanted {
            widest = widest.max(reach(record.fields));
        }
        let is_due = records >= wanted && (records - wanted).is_multiple_of(1000);
        let is_enough = is_due && (request.glance || burst.is_some() || !survey.is_open());
        if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    // Damage past the records that the link takes is none of its business.
    if link.limit.is_none_or(|limit| records < limit) {
        walked.map_err(|error| error.at(Place::file(file)))?;
    }
    Ok(Sample { verdict: survey.verdict(), records: records.min(wanted), reach: widest })
}

/// Visits the table's records that are not blank.
fn walk(
    mut window: Window,
    layout: &TextLayout,
    file: &str,
    mut visit: impl FnMut(&Record) -> ControlFlow<()>,
) -> Result<()> {
    let (mut body, mut after) = (Body::new(&layout.frame), layout.frame.after);
    while let Some(piece) = window.next()?.map(|page| Arc::clone(&page.piece)) {
        let mut records = Records::new(&piece.text, piece.line, layout.dialect());
        while let Some(record) = records.read().map_err(|unclosed| unclosed.error(file))? {
            let record = layout.own(&record);
            if record.line <= after || reach(record.fields) == 0 {
                continue;
            }
            if layout.stops_at(&record) {
                return Ok(());
            }
            let is_suspect = body.is_alert() || layout.suspects(body.watch(), after, &record);
            let role =
                if is_suspect { body.role(after, record.line, &mut window)? } else { finder::Role::Record };
            after = record.last_line;
            if role == finder::Role::Other || role == finder::Role::Record && visit(&record).is_break() {
                return Ok(());
            }
        }
    }
    Ok(())
}
