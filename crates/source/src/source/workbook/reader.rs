//! The tables that a link picks from one workbook, read as one source.

use std::collections::VecDeque;

use super::Workbook;
use super::cursor::{Cursor, Follow};
use super::labelled::{self, CellLabel};
use super::layout::TableLayout;
use super::records::Records;
use super::resolve::{self, Pick};
use super::takes::{self, Context, Supplies, Wanted};
use crate::diagnostic::{Place, Result, Warning};
use crate::job::Merged;
use crate::source::joined::{Listed, Places, Table};
use crate::source::names::check_width;
use crate::source::{Origin, Request, Source, SourceBatch};
use crate::table::Column;

pub struct Reader {
    workbook: Workbook,
    is_glance: bool,
    follow: Follow,
    wanted: Vec<Wanted>,
    /// The entries for which a column gives the numbers of its codes.
    stored: Vec<Wanted>,
    cell_labels: Vec<CellLabel>,
    table: Table,
    columns: Vec<Column>,
    detected: Vec<(String, String)>,
    warnings: Vec<Warning>,
    current: Option<(usize, Records, Option<Places>)>,
    waiting: VecDeque<TableLayout>,
    /// How many tables there are, and how much of the file's size has been reported as consumed.
    count: usize,
    consumed: u64,
}

impl Reader {
    pub fn open(workbook: &Workbook, request: &Request) -> Result<Self> {
        let (picks, warning) = resolve::picks(workbook, request)?;
        let wanted = takes::wanted(request.link())?;
        let (formulas, merges) =
            (wanted.iter().any(Wanted::follows_formulas), request.link().merged == Merged::Fill);
        let mut reader = Reader {
            workbook: workbook.clone(),
            is_glance: request.glance,
            follow: Follow { formulas, merges, cancel: request.cancel.clone() },
            cell_labels: labelled::of_fixed_cells(workbook, &picks, &wanted, request)?,
            wanted,
            stored: Vec::new(),
            table: Table::default(),
            columns: Vec::new(),
            detected: Vec::new(),
            warnings: warning.into_iter().collect(),
            current: None,
            waiting: VecDeque::new(),
            count: picks.len(),
            consumed: 0,
        };
        // The last is settled first, so that the first one's cursor is the one that stays open.
        let mut cursor = None;
        for pick in picks.iter().rev() {
            cursor = Some(
                reader.settle(pick, request).map_err(|error| error.at(workbook.place(Some(pick.sheet))))?,
            );
        }
        reader.join(request.link().header_rows() == 0)?;
        let listed = Listed::among(request.link(), reader.waiting.iter().map(|layout| &*layout.columns));
        for layout in &reader.waiting {
            listed.check(&layout.columns).map_err(|error| error.at(workbook.place(Some(layout.sheet))))?;
        }
        let (stored, apart) = takes::of_stored_numbers(request.link(), &reader.columns)?;
        reader.stored = stored;
        reader.wanted.extend(apart);
        reader.start_next(cursor)?;
        Ok(reader)
    }

    fn settle(&mut self, pick: &Pick, request: &Request) -> Result<Cursor> {
        let mut cursor = Cursor::open(&self.workbook, pick.sheet, self.follow.clone())?;
        self.waiting.push_front(TableLayout::settle(&self.workbook, pick, request, &mut cursor)?);
        Ok(cursor)
    }

    /// Joins the tables by column name; given ranges without a header, by position.
    fn join(&mut self, is_headless: bool) -> Result<()> {
        let mut first_names: Vec<String> = Vec::new();
        for layout in &mut self.waiting {
            if is_headless && layout.found.is_none() {
                let renamed = first_names
                    .iter()
                    .cloned()
                    .chain(layout.columns.iter().skip(first_names.len()).map(|column| column.name.clone()));
                first_names = crate::source::unique_names((0..).zip(renamed));
                layout
                    .columns
                    .iter_mut()
                    .zip(&first_names)
                    .for_each(|(column, name)| column.name.clone_from(name));
            }
            let place = self.workbook.place(Some(layout.sheet));
            let changes = self
                .table
                .add(&format!("sheet {}", self.workbook.sheets()[layout.sheet].name), &layout.columns);
            let placed = |change: Warning| Warning {
                place: Place { column: change.place.column, ..place.clone() },
                ..change
            };
            self.warnings.extend(changes.into_iter().map(placed));
        }
        let found = self
            .waiting
            .iter()
            .filter_map(|layout| layout.found.as_ref())
            .take(1)
            .filter(|_| self.count == 1);
        self.detected = found.map(|block| ("range".to_owned(), block.to_string())).collect();
        let header = self.waiting.front().and_then(|layout| layout.frame.detected_header());
        self.detected.extend(header.map(|rows| ("header".to_owned(), rows)));
        self.columns = self.table.columns();
        self.wanted.retain(|wanted| wanted.fits(&self.columns));
        check_width(self.columns.len())
    }

    fn start_next(&mut self, cursor: Option<Cursor>) -> Result<()> {
        self.current = None;
        let Some(layout) = self.waiting.pop_front() else { return Ok(()) };
        let (workbook, sheet) = (&self.workbook, layout.sheet);
        let placed = |error: crate::diagnostic::Error| error.at(workbook.place(Some(sheet)));
        let cursor =
            cursor.map_or_else(|| Cursor::open(workbook, sheet, self.follow.clone()), Ok).map_err(placed)?;
        let context =
            Context { workbook, sheet, areas: &[], follow: &self.follow, is_glance: self.is_glance };
        let supplies =
            Supplies::new(&context, &self.wanted, (&layout.columns, &layout.offsets)).map_err(placed)?;

        let metadata: Vec<Column> = self
            .wanted
            .iter()
            .zip(&supplies.supplies)
            .map(|(wanted, supply)| wanted.as_column(supply))
            .collect();
        if self.waiting.len() + 1 == self.count {
            self.table.add("", &metadata);
            self.columns = self.table.columns();
        }
        let places = self.table.places(&[layout.columns.as_slice(), &metadata].concat());
        let origin =
            Origin { sheet: Some(workbook.sheets()[sheet].name.clone()), ..Origin::of(&workbook.0.entry) };
        let stored = self.stored.iter().filter_map(|one| one.position(&layout.columns)).collect();
        let mut records = Records::new(layout, cursor, supplies, origin, self.is_glance);
        records.stored = stored;
        self.current = Some((sheet, records, places));
        Ok(())
    }
}

impl Source for Reader {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        Some(self.workbook.0.entry.size)
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        if self.current.as_ref().is_some_and(|(_, records, _)| records.is_done()) {
            self.start_next(None)?;
        }
        let Some((sheet, records, places)) = &mut self.current else { return Ok(None) };
        self.follow.cancel.check()?;
        let mut batch = records.next_batch().map_err(|error| error.at(self.workbook.place(Some(*sheet))))?;
        places.iter().for_each(|places| places.arrange(&mut batch));
        batch.warnings.splice(..0, self.warnings.drain(..));

        let left =
            self.waiting.len() as f64 + if records.is_done() { 0.0 } else { 1.0 - records.cursor.progress() };
        let consumed = (self.workbook.0.entry.size as f64 * (1.0 - left / self.count as f64)) as u64;
        batch.consumed = consumed.saturating_sub(self.consumed);
        self.consumed += batch.consumed;
        Ok(Some(batch))
    }

    fn detected(&self) -> Vec<(String, String)> {
        self.detected.clone()
    }

    fn cell_labels(&self) -> &[CellLabel] {
        &self.cell_labels
    }
}
