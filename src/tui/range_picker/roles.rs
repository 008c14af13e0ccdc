//! What each row is taken for, and the key that overrules it.
//!
//! An overruling sets the job key that means it, and never a row's number where a key can do
//! without, so that it still holds when next month's file has more rows.

use super::selection::Selection;
use super::{RangePicker, load};
use crate::diagnostic::ErrorKind;
use crate::job::{Header, Link, Totals};
use crate::range::{Area, Block, CellRef};
use crate::source::Role;
use crate::table::Kind;
use crate::text::quoted;
use crate::tui::app::App;
use crate::tui::problems;

/// What an overruling changed, so that the same key on the same row takes it back.
pub struct Overruled {
    row: u32,
    link: Link,
    range: String,
}

/// The keys that say which rows are what, each with its value as `--set` takes it.
pub fn settings(link: &Link) -> [(&'static str, String); 5] {
    let header = link.header.map(|header| match header {
        Header::Present(present) => present.to_string(),
        Header::Rows(rows) => rows.to_string(),
    });
    let totals = match link.totals {
        Totals::Detect => "",
        Totals::Keep => "keep",
        Totals::Drop => "drop",
    };
    [
        ("header", header.unwrap_or_default()),
        ("header_has", link.header_has.clone().unwrap_or_default()),
        ("skip_rows", link.skip_rows.map(|rows| rows.to_string()).unwrap_or_default()),
        ("stop_at", link.stop_at.clone().unwrap_or_default()),
        ("totals", totals.to_owned()),
    ]
}

pub fn word(role: Role) -> &'static str {
    match role {
        Role::Title => "title",
        Role::Header => "header",
        Role::Record => "record",
        Role::Total => "total",
        Role::Note => "note",
        Role::Rule => "rule",
        Role::Other => "other",
    }
}

impl RangePicker {
    /// What a filled row in view is taken for.
    pub(super) fn role_of(&self, row: u32) -> Option<Role> {
        self.cells_in(row).next()?;
        self.roles.of(row)
    }

    fn cells_in(&self, row: u32) -> impl Iterator<Item = (&CellRef, &crate::source::workbook::Value)> {
        self.window.cells.range(CellRef::new(row, 0)..CellRef::new(row + 1, 0))
    }

    /// A text of a row that no row above it in view has: that under the cursor, or else the first.
    fn telling_text(&self, row: u32) -> Option<String> {
        let is_telling = |(at, value): &(&CellRef, &crate::source::workbook::Value)| {
            let mut above = self.window.cells.range(..CellRef::new(at.row, 0));
            value.cell().kind == Kind::Text && !above.any(|(_, other)| other == *value)
        };
        let under_cursor = self.cells_in(row).filter(|(at, _)| **at == self.cursor());
        let (_, value) = under_cursor.chain(self.cells_in(row)).find(is_telling)?;
        Some(value.cell().text.trim().to_owned())
    }

    /// Takes the cursor's row for something else, or takes that back.
    pub(super) fn overrule(&mut self, app: &mut App) {
        let row = self.cursor().row;
        if let Some(before) = self.overruled.take().filter(|before| before.row == row) {
            let range = self.job.links[0].range.clone();
            self.job.links[0] = before.link;
            self.job.links[0].range = range;
            self.selection = Selection::typed(&before.range);
            self.notice = Some("taken back".to_owned());
            return;
        }
        if let Some(Err(error)) = &self.records
            && matches!(error.kind, ErrorKind::Ambiguous(_))
        {
            let key = error.key.clone().unwrap_or_default();
            return problems::offer_readings(app, error, move |app, value| {
                load::change(app, |picker, _| picker.choose(&key, value));
            });
        }
        if self.cells_in(row).next().is_none() {
            self.notice = Some("the row is empty".to_owned());
            return;
        }
        let before = Overruled { row, link: self.job.links[0].clone(), range: self.selection.text.clone() };
        self.notice = Some(format!("{}; the same key takes that back", self.take_otherwise(row)));
        self.overruled = Some(before);
    }

    /// Settles rows that have two readings.
    fn choose(&mut self, key: &str, value: &str) {
        let link = &mut self.job.links[0];
        match (key, value) {
            ("totals", "keep") => link.totals = Totals::Keep,
            ("totals", _) => link.totals = Totals::Drop,
            (_, rows) => {
                link.header = Some(rows.parse().map_or(Header::Present(rows == "true"), Header::Rows))
            }
        }
    }

    /// Changes the link so that a row is something else, and says what.
    fn take_otherwise(&mut self, row: u32) -> String {
        let (role, text, header) = (self.role_of(row), self.telling_text(row), self.roles.header.clone());
        let is_in_table = self.roles.first_record.is_some_and(|first| row > first);
        let is_stop = self
            .cells_in(row)
            .any(|(_, value)| Some(value.cell().text.trim()) == self.job.links[0].stop_at.as_deref());
        let link = &mut self.job.links[0];
        match role {
            Some(Role::Total) => {
                link.totals = Totals::Keep;
                "totals are records now".to_owned()
            }
            Some(Role::Header) if header.last() == Some(&row) => {
                let rows = header.len() as u32 - 1;
                link.header = Some(if rows == 0 { Header::Present(false) } else { Header::Rows(rows) });
                "it is a record now".to_owned()
            }
            Some(Role::Header) if header.contains(&row) => self.start_at(row + 1, "it is a title now"),
            Some(Role::Record) if !is_in_table => {
                link.header = Some(Header::Rows(header.len() as u32 + 1));
                "it is part of the header now".to_owned()
            }
            Some(Role::Record) if link.totals == Totals::Keep => {
                link.totals = Totals::Detect;
                "totals are left out again".to_owned()
            }
            Some(Role::Record) => match text {
                Some(text) => format!("the table ends before {} now", quoted(link.stop_at.insert(text))),
                None => self.end_at(row - 1, "the range ends before it now"),
            },
            Some(Role::Note) if is_stop => {
                link.stop_at = None;
                "the table goes on past it now".to_owned()
            }
            Some(Role::Header | Role::Note | Role::Rule | Role::Title) | None if is_in_table => {
                self.end_at(row, "the range gives its cells now, and all its rows are records")
            }
            _ => match text {
                Some(text) => {
                    (link.header, link.skip_rows) = (None, None);
                    let notice =
                        format!("the header is the row with {} now", quoted(link.header_has.insert(text)));
                    self.selection = Selection::typed(&crate::range::quote_sheet(self.sheet_name()));
                    notice
                }
                None => self.start_at(row, "the table starts here now"),
            },
        }
    }

    fn start_at(&mut self, row: u32, notice: &str) -> String {
        let link = &mut self.job.links[0];
        link.header = None;
        link.header_has = None;
        link.skip_rows = Some(row.into());
        self.selection = Selection::typed(&crate::range::quote_sheet(self.sheet_name()));
        notice.to_owned()
    }

    /// Has the range give the table's cells, down to a row.
    fn end_at(&mut self, row: u32, notice: &str) -> String {
        let Some(area) = self.selection.areas_on(self.sheet_name()).next() else { return String::new() };
        let area = Area::between(area.first, CellRef::new(row, area.last.column));
        self.selection =
            Selection::typed(&Block { sheet: Some(self.sheet_name().to_owned()), area }.to_string());
        self.job.links[0].skip_rows = None;
        notice.to_owned()
    }
}
