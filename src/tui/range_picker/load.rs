//! What the picker reads in the background: files, windows of a sheet, and records.

use std::any::Any;
use std::sync::{Arc, PoisonError};

use super::labels::LABELS;
use super::{Purpose, RangePicker, Records, grid, roles};
use crate::diagnostic::Result;
use crate::engine::Page;
use crate::job::{Job, Many};
use crate::range::{Area, Block, CellRef, sheet_matches};
use crate::source::Request;
use crate::source::workbook::{self, SheetView, Window, Workbook};
use crate::tui::app::App;
use crate::tui::data::Table;
use crate::tui::dialogs::Flow;
use crate::tui::effect::Work;
use crate::tui::preview::rereadable;

const FILE: &str = "range file";
const SHEET: &str = "range sheet";
const RECORDS: &str = "range records";
const ROLES: &str = "range roles";

/// The rows held on each side of the cursor, and how near their edge it may come.
const AROUND: u32 = 300;
const MARGIN: u32 = 100;
/// Records are counted up to about this many.
const COUNTED: usize = 5_000;

/// Changes the open picker from a reply or another dialog, and starts what that calls for.
pub fn change(app: &mut App, change: impl FnOnce(&mut RangePicker, &mut App)) {
    update(app, |picker, app| {
        change(picker, app);
        Flow::Stay
    });
}

/// As [`change`], for a change that may close the picker.
pub fn update(app: &mut App, update: impl FnOnce(&mut RangePicker, &mut App) -> Flow) {
    let Some(place) = app.dialogs.iter().position(|dialog| (&**dialog as &dyn Any).is::<RangePicker>())
    else {
        return;
    };
    let mut dialog = app.dialogs.remove(place);
    if let Some(picker) = (&mut *dialog as &mut dyn Any).downcast_mut::<RangePicker>() {
        match update(picker, app) {
            Flow::Stay => picker.follow(app),
            Flow::Close => return picker.stop(app),
        }
    }
    app.dialogs.insert(place, dialog);
}

/// Hands a thread's result to the picker; a failure takes the grid's place.
fn reply<T: Send + 'static>(
    work: &Work,
    result: Result<T>,
    take: impl FnOnce(&mut RangePicker, &mut App, T) + Send + 'static,
) {
    work.send(|app| {
        change(app, |picker, app| match result {
            Ok(value) => take(picker, app, value),
            Err(error) => picker.failure = Some(error),
        })
    });
}

fn request(job: &Job, work: &Work) -> Request {
    Request::new(job.resolve(), 0, &work.cancel).glancing()
}

impl RangePicker {
    pub(super) fn find_files(&self, app: &mut App) {
        let job = self.job.clone();
        app.spawn(FILE, move |work| {
            let request = request(&job, work);
            let files = rereadable(&job, 0).and_then(|()| request.files()).map(|files| {
                // A broken file is a poor one to choose cells on, if there are others.
                let mut tried = files.iter().take_while(|_| files.len() > 1 && work.cancel.check().is_ok());
                let first = tried.position(|entry| Workbook::open(entry, request.link()).is_ok());
                (files.to_vec(), first.unwrap_or(0))
            });
            reply(work, files, |picker, app, (files, first)| {
                picker.files = files.into();
                picker.open_file(app, first);
            });
        });
    }

    pub(super) fn open_file(&mut self, app: &mut App, file: usize) {
        let Some(entry) = self.files.get(file).cloned() else { return };
        let (link, sheet) = (self.job.resolve().links.swap_remove(0).reading, self.sheet_name().to_owned());
        self.stop(app);
        (self.file, self.workbook, self.records, self.reveals) = (file, None, None, true);
        self.selection = super::Selection::typed(&self.selection.text);
        let wants_table = self.purpose == Purpose::Place && self.selection.text.is_empty();
        app.spawn(FILE, move |work| {
            let opened = Workbook::open(&entry, &link).map(|workbook| {
                let table = wants_table.then(|| workbook.tables().ok()?.into_iter().next()).flatten();
                (workbook, table.map(|(_, table)| table.name))
            });
            reply(work, opened, move |picker, app, (workbook, table)| {
                if let Some(table) = table {
                    picker.job.links[0].range = Many::One(table.clone());
                    picker.selection = super::Selection::typed(&table);
                }
                let first = workbook.worksheets().find(|&sheet| !workbook.sheets()[sheet].hidden);
                let sheet = workbook.sheet_named(&sheet).ok().or(first);
                picker.workbook = Some(workbook);
                picker.show_sheet(sheet.unwrap_or(0));
                picker.read_records(app);
            });
        });
    }

    pub(super) fn show_sheet(&mut self, sheet: usize) {
        self.view.1.cancel();
        self.selection.release();
        (self.sheet, self.view, self.asked, self.failure) = (sheet, Default::default(), 0..0, None);
        self.roles = Default::default();
        (self.window, self.widths, self.suggestions, self.grid) = Default::default();
    }

    /// Puts the cursor on a cell, on a sheet of this name or wildcard.
    pub(super) fn reveal(&mut self, sheet: Option<&str>, cell: CellRef) {
        let named =
            self.workbook.as_ref().zip(sheet.filter(|sheet| !sheet_matches(sheet, self.sheet_name())));
        let other = named.and_then(|(book, name)| {
            book.worksheets().find(|&sheet| sheet_matches(name, &book.sheets()[sheet].name))
        });
        other.into_iter().for_each(|sheet| self.show_sheet(sheet));
        self.move_to(cell);
    }

    pub(super) fn stop(&self, app: &mut App) {
        self.view.1.cancel();
        [FILE, SHEET, RECORDS, ROLES, LABELS].into_iter().for_each(|slot| app.stop(slot));
    }

    /// Starts whatever the last change calls for.
    pub(super) fn follow(&mut self, app: &mut App) {
        let (link, text) = (&mut self.job.links[0], self.selection.text.trim());
        let range = Many::List((!text.is_empty()).then(|| text.to_owned()).into_iter().collect());
        if *std::mem::replace(&mut link.range, range) != *link.range
            || self.read_settings != roles::settings(link)
        {
            self.read_records(app);
        }
        let row = self.cursor().row;
        if !(self.asked.contains(&row.saturating_sub(MARGIN)) && self.asked.contains(&(row + MARGIN))) {
            self.asked = row.saturating_sub(AROUND)..row + AROUND;
            let (rows, is_first) = (self.asked.clone(), self.window.rows.is_empty());
            let read = move |view: &mut SheetView| {
                Ok((view.window(rows)?, is_first.then(|| view.suggestions()).transpose()?))
            };
            self.read_sheet(app, read, |picker, (window, suggestions)| {
                picker.suggestions = suggestions.unwrap_or_else(|| std::mem::take(&mut picker.suggestions));
                picker.take_window(window);
            });
            self.read_roles(app);
        }
    }

    fn take_window(&mut self, window: Window) {
        grid::widen(&mut self.widths, &window);
        self.window = window;
    }

    /// Goes to the last filled row, which takes reading all the others.
    pub(super) fn seek_last_row(&mut self, app: &mut App) {
        let end = Area::SHEET.last.row + 1;
        let known = self.window.last_row;
        let read = move |view: &mut SheetView| {
            known.map_or_else(|| Ok(view.window(end..end)?.last_row.unwrap_or(0)), Ok)
        };
        self.read_sheet(app, read, |picker, row| {
            let (from, sheet) = (picker.cursor(), picker.sheet_name().to_owned());
            picker.move_to(CellRef { row, ..from });
            picker.selection.moved(from, picker.cursor(), false, &sheet);
            // This took the place of any window that was on its way.
            picker.asked = picker.window.rows.clone();
        });
    }

    fn read_sheet<T: Send + 'static>(
        &self,
        app: &mut App,
        read: impl FnOnce(&mut SheetView) -> Result<T> + Send + 'static,
        take: impl FnOnce(&mut RangePicker, T) + Send + 'static,
    ) {
        let Some(workbook) =
            self.workbook.clone().filter(|workbook| workbook.worksheets().any(|sheet| sheet == self.sheet))
        else {
            return;
        };
        let (sheet, (view, cancel)) = (self.sheet, self.view.clone());
        app.spawn(SHEET, move |work| {
            let mut view = view.lock().unwrap_or_else(PoisonError::into_inner);
            if work.cancel.check().is_ok() {
                let opened = view.take().map_or_else(|| workbook.view(sheet, &cancel), Ok);
                reply(work, opened.and_then(|opened| read(view.insert(opened))), |picker, _, value| {
                    take(picker, value)
                });
            }
        });
    }

    pub fn is_reading(app: &App) -> bool {
        app.is_busy(FILE) || app.is_busy(SHEET)
    }

    fn read_records(&mut self, app: &mut App) {
        self.read_settings = roles::settings(&self.job.links[0]);
        self.read_roles(app);
        self.fits.clear();
        let Some(workbook) = self.workbook.clone().filter(|_| self.selection.error().is_none()) else {
            return app.stop(RECORDS);
        };
        let (job, files, wants_records) =
            (self.job.clone(), Arc::clone(&self.files), self.purpose == Purpose::Range);
        let start_label = self.start_label.clone();
        app.spawn(RECORDS, move |work| {
            let request = request(&job, work);
            let blocks = workbook.cells_read(&request).unwrap_or_default();
            let own_sheet = blocks.first().and_then(|block| block.sheet.as_deref());
            let labelled = start_label.and_then(|(label, side)| {
                workbook.labelled_cell((&label, side), own_sheet, &work.cancel).ok()?
            });
            reply(work, Ok(blocks), |picker, _, blocks| {
                if let Some((sheet, cell)) = labelled {
                    picker.start = Some((Some(sheet), cell));
                }
                picker.take_blocks(blocks)
            });
            if !wants_records {
                return;
            }
            reply(work, Ok(first_records(&workbook, &request)), |picker, _, records| {
                picker.records = Some(records)
            });
            for fit in workbook::fits(&files, &request)
                .take_while(|_| files.len() > 1 && work.cancel.check().is_ok())
            {
                reply(work, Ok(fit), |picker, _, fit| picker.fits.push(fit));
            }
        });
    }

    fn read_roles(&self, app: &mut App) {
        let is_wanted = self.purpose == Purpose::Range && self.selection.error().is_none();
        let Some(workbook) = self.workbook.clone().filter(|_| is_wanted) else { return app.stop(ROLES) };
        let (job, sheet, rows) = (self.job.clone(), self.sheet, self.asked.clone());
        app.spawn(ROLES, move |work| {
            let roles = workbook.roles(&request(&job, work), sheet, rows).unwrap_or_default();
            reply(work, Ok(roles), |picker, _, roles| picker.roles = roles);
        });
    }

    fn take_blocks(&mut self, blocks: Vec<Block>) {
        let here = blocks.iter().find(|block| block.sheet.as_deref() == Some(self.sheet_name()));
        if let Some(block) = here.or(blocks.first()).filter(|_| std::mem::take(&mut self.reveals)) {
            let (sheet, cell) = self.start.take().unwrap_or((None, block.area.first));
            self.reveal(sheet.as_deref().or(block.sheet.as_deref()), cell);
        }
        self.selection.resolved(blocks);
    }
}

fn first_records(workbook: &Workbook, request: &Request) -> Result<Records> {
    let mut source = workbook.read(request)?;
    let (mut table, mut warnings, columns) = (Table::default(), Vec::new(), Arc::from(source.columns()));
    table.complete = true;
    while let Some(batch) = source.next()? {
        if table.end() >= COUNTED && !batch.rows.is_empty() {
            table.complete = false;
            break;
        }
        warnings.extend(batch.warnings);
        table.push(Page {
            columns: Arc::clone(&columns),
            rows: batch.rows,
            places: batch.numbers.into_iter().map(|number| crate::table::RowPlace::new(0, number)).collect(),
            ..Page::default()
        });
    }
    let detected = source.detected().into_iter().find(|(key, _)| key == "header");
    let header_rows = detected.map_or(1, |(_, rows)| rows.parse().unwrap_or(0));
    Ok(Records { table, header_rows, warnings })
}
