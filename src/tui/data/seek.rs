//! Finding a row in a table of any length, and fetching the rows around it. Memory stays flat
//! because the table is read again from its start.

use std::ops::ControlFlow;

use super::Table;
use crate::diagnostic::{Place, Result};
use crate::engine::{self, Page, Scope};
use crate::job::Job;
use crate::parallel::Cancel;
use crate::table::name_key;

/// How many rows below the wanted one fill a screen.
const SCREENFUL: usize = 100;

/// A row and perhaps a column.
pub type Hit = (usize, Option<usize>);

/// What to look for.
#[derive(Clone, Debug)]
pub enum Seek {
    /// A cell that holds some lower-case text, after or before a cell, going round at the end.
    Text {
        needle: String,
        from: (usize, usize),
        forward: bool,
    },
    /// The first row of a wave later than this one.
    WaveAfter(u64),
    Place(Place),
}

/// Whether `text` holds `needle`, which is in lower case.
pub fn holds(text: &str, needle: &str) -> bool {
    match needle.is_ascii() {
        _ if needle.is_empty() => false,
        true => {
            text.as_bytes().windows(needle.len()).any(|part| part.eq_ignore_ascii_case(needle.as_bytes()))
        }
        false => text.to_lowercase().contains(needle),
    }
}

impl Seek {
    /// The hits in a page whose first row has the index `first`.
    fn hits<'a>(&'a self, first: usize, page: &'a Page) -> Box<dyn Iterator<Item = Hit> + 'a> {
        match self {
            Seek::Text { needle, .. } => {
                Box::new(page.rows.iter().enumerate().flat_map(move |(row, cells)| {
                    let found = cells.enumerate().filter(|(_, cell)| holds(cell.text, needle));
                    found.map(move |(column, _)| (first + row, Some(column)))
                }))
            }
            Seek::WaveAfter(wave) => Box::new(
                page.waves.iter().position(|other| other > wave).map(|row| (first + row, None)).into_iter(),
            ),
            Seek::Place(place) => {
                let is_here = |origin: Place| {
                    (place.file.is_none() || place.file == origin.file)
                        && (place.sheet.is_none() || place.sheet == origin.sheet)
                };
                let row = page
                    .places
                    .iter()
                    .position(|&row| Some(row.number()) == place.row && is_here(page.origins.place(row)));
                let wanted = place.column.as_deref().map(name_key);
                let column = page.columns.iter().position(|column| Some(name_key(&column.name)) == wanted);
                Box::new(row.map(|row| (first + row, column)).into_iter())
            }
        }
    }

    /// Whether a hit lies in the direction of the search.
    fn is_ahead(&self, (row, column): Hit) -> bool {
        match *self {
            Seek::Text { from, forward: true, .. } => (row, column.unwrap_or(0)) > from,
            Seek::Text { from, .. } => (row, column.unwrap_or(0)) < from,
            _ => true,
        }
    }

    fn is_forward(&self) -> bool {
        !matches!(self, Seek::Text { forward: false, .. })
    }

    /// The answer, if it is among the rows that are held.
    pub fn among(&self, table: &Table) -> Option<Hit> {
        let mut ahead =
            table.pages().flat_map(|(first, page)| self.hits(first, page)).filter(|&hit| self.is_ahead(hit));
        if self.is_forward() { ahead.next() } else { ahead.last() }
    }

    /// The answer, from reading as much of the table as that takes.
    pub fn scan(&self, job: &Job, scope: Scope, cancel: &Cancel) -> Result<Option<Hit>> {
        let (mut ahead, mut behind, mut first) = (None, None, 0);
        engine::browse(job, scope, cancel, &mut |page| {
            for hit in self.hits(first, &page) {
                match (self.is_ahead(hit), self.is_forward()) {
                    (true, _) => ahead = Some(hit),
                    (false, true) => behind = behind.or(Some(hit)),
                    (false, false) => behind = Some(hit),
                }
                if ahead.is_some() && (self.is_forward() || behind.is_some()) {
                    return ControlFlow::Break(());
                }
            }
            first += page.rows.len();
            ControlFlow::Continue(())
        })?;
        Ok(ahead.or(behind))
    }
}

/// The rows around `row`, or the last ones. `early` is shown them as soon as they fill a screen.
pub fn around(
    job: &Job,
    scope: Scope,
    row: usize,
    cancel: &Cancel,
    early: impl FnOnce(Table),
) -> Result<Table> {
    let (mut table, mut early) = (Table::default(), Some(early));
    let enough = |table: &Table| table.end() > row.saturating_add(table.stretch());
    engine::browse(job, scope, cancel, &mut |page| {
        table.push(page);
        table.drop_before(row.min(table.end()).saturating_sub(table.stretch()));
        if let Some(show) = early.take_if(|_| table.end() > row.saturating_add(SCREENFUL)) {
            show(table.clone());
        }
        if enough(&table) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    table.complete = !enough(&table);
    Ok(table)
}
