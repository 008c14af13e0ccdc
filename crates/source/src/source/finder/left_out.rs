//! Counts the rows that are no records, for the plan and the summary.

use std::collections::VecDeque;

use super::Role;
use super::frame::Frame;
use super::row::Row;
use crate::diagnostic::{Code, Place, Warning};
use crate::range::CellRef;
use crate::text::quoted;

/// The roles of this many of the latest rows that were left out are kept.
const KEPT: usize = 20_000;

#[derive(Clone, Default)]
pub struct LeftOut {
    /// For each role: its first row, the number of its last, and how many it has.
    counts: Vec<(Role, Row, u64, u64)>,
    latest: VecDeque<(u64, Role)>,
    /// The last record that looks like a total.
    kept_total: Option<Row>,
}

impl LeftOut {
    pub fn add(&mut self, row: &Row, role: Role) {
        match self.counts.iter_mut().find(|(known, ..)| *known == role) {
            Some((_, _, last, count)) => {
                *last = row.number;
                *count += 1;
            }
            None => self.counts.push((role, row.clone(), row.number, 1)),
        }
        if self.latest.len() == KEPT {
            self.latest.pop_front();
        }
        self.latest.push_back((row.number, role));
    }

    pub fn keep_total(&mut self, row: &Row) {
        self.kept_total = Some(row.clone());
    }

    pub fn latest(&self) -> impl Iterator<Item = (u64, Role)> {
        self.latest.iter().copied()
    }

    /// What one of the latest rows is.
    pub fn role_of(&self, number: u64) -> Role {
        let found = self.latest.binary_search_by_key(&number, |&(number, _)| number);
        found.map_or(Role::Record, |index| self.latest[index].1)
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings: Vec<Warning> = self
            .counts
            .iter()
            .map(|(role, first, last, count)| warning(*role, first, *last, *count))
            .collect();
        if let Some(row) = &self.kept_total {
            let message =
                "the record may be a total, and is kept; set totals = \"drop\" if it is one".to_owned();
            warnings.push(at(row, Code::TotalsRow, message).settled_by("totals", &["drop", "keep"]));
        }
        warnings
    }
}

fn at(row: &Row, code: Code, message: String) -> Warning {
    Warning::new(code, message).at(Place::default().row(row.number))
}

fn warning(role: Role, first: &Row, last: u64, count: u64) -> Warning {
    let text = first.quoted();
    let counted = |code, message| Warning { count, ..at(first, code, message) };
    match role {
        Role::Header => {
            counted(Code::RepeatedHeader, "the row repeats the header, and is left out".to_owned())
        }
        Role::Title => {
            counted(Code::Title, "the row is a page's title or number, and is left out".to_owned())
        }
        Role::Rule => counted(Code::RowsLeftOut, "left out a rule".to_owned()),
        Role::Total => {
            let message = "the row is a total, and is left out; set totals = \"keep\" to read it".to_owned();
            counted(Code::TotalsRow, message).settled_by("totals", &["keep"])
        }
        Role::Other => other_table(first, "under"),
        Role::Note | Role::Record if last - first.number < 2 * count + 10 => {
            span(first, last, "below", Code::RowsLeftOut).settled_by("range", &[])
        }
        Role::Note | Role::Record => counted(Code::RowsLeftOut, format!("left out the note {text}")),
    }
}

fn span(first: &Row, last: u64, side: &str, code: Code) -> Warning {
    let rows = match first.number {
        number if number == last => format!("row {number}"),
        number => format!("rows {number} to {last}"),
    };
    Warning::new(code, format!("left out {rows}, {side} the table: {}", quoted(&first.first().text)))
}

fn other_table(header: &Row, side: &str) -> Warning {
    let corner = CellRef::new((header.number - 1).try_into().unwrap_or(u32::MAX - 1), header.first().column);
    let message = format!(
        "left out another table {side} this one, which starts at {corner}: {}; set header_has or range to read it",
        header.quoted()
    );
    at(header, Code::OtherTable, message).settled_by("header_has", &[&header.first().text])
}

impl Frame {
    /// What users should hear of the rows before the records. `titles` is the code for those above the header.
    pub fn warnings(&self, titles: Code) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let (above, under): (Vec<_>, Vec<_>) =
            self.above.iter().map(|(row, role)| (row, *role)).partition(|(row, _)| row.number < self.top());
        let title = above.iter().find(|(_, role)| *role == Role::Title).or(above.first());
        if let Some((title, _)) = title {
            let numbers = || above.iter().map(|(row, _)| row.number);
            let first = Row { number: numbers().min().unwrap_or(1), ..(*title).clone() };
            let choices = [(self.top() - 1).to_string(), self.told.after.to_string()];
            let warning = span(&first, numbers().max().unwrap_or(1), "above", titles);
            warnings.push(warning.settled_by("skip_rows", &[&choices[0], &choices[1]]));
        }
        if let (Some((first, _)), Some((last, _))) = (under.first(), under.last()) {
            warnings.push(
                span(first, last.number, "under the names of", Code::RowsLeftOut)
                    .settled_by("header", &["1"]),
            );
        }
        let place = Place::default().row(self.top());
        if self.is_header_doubtful {
            let message = "the header holds numbers or dates; set header = false if it is the first record";
            warnings
                .push(Warning::new(Code::Header, message).at(place).settled_by("header", &["false", "true"]));
        } else if self.detected_header().is_some() && self.header.is_empty() {
            let message = "the first row is like the records under it, so columns are named by letter; \
                           set header = true if it is the header";
            warnings
                .push(Warning::new(Code::Header, message).at(place).settled_by("header", &["false", "true"]));
        }
        warnings.extend(self.beside.iter().map(|header| other_table(header, "beside")));
        warnings
    }
}
