//! The writer of new workbooks: a shell made by `rust_xlsxwriter`, plus rows made here.
//!
//! [`NewWorkbook`] has a [`LinkSheets`] for each link. That encodes records as they come. When a file has
//! them all, it adds each sheet's titles and totals, and sets the sheet up in a shell with its true ranges.

pub(super) mod archive;
pub(super) mod cells;
mod chart;
pub(super) mod escapes;
mod index;
mod look;
mod parts;
mod picture;
mod print;
mod report;
pub(super) mod rows;
mod sheets;
pub(super) mod styles;
mod subtotals;
mod totals;
pub(super) mod widths;

pub use picture::{Painter, Picture, ShownCell};
pub(super) use totals::Figures;

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use rust_xlsxwriter::{Workbook, XlsxError};

use self::archive::{Archive, Deflated, Segment};
use self::look::Look;
use self::parts::{Amendments, Part, Parts};
use self::sheets::{Design, LinkSheets, Sheet};
use self::styles::Styles;
use super::{Encoder, Filled, Shell, Table, with_labels};
use crate::diagnostic::{Error, Result};
use crate::job::{Colour, Print, Properties, Report, Resolved};
use crate::range::CellRef;
use crate::route::naming::Series;
use crate::route::placement::Room;
use crate::table::EXCEL_COLUMNS;
use crate::text::grouped;

/// Shells are kept for later workbooks of the same design, up to so many sheets in all.
const SHEETS_KEPT: usize = 2048;

/// About how many bytes of the file these parts take, deflated and without rows.
const WORKBOOK_BYTES: u64 = 5500;
const SHEET_BYTES: u64 = 1000;
const TABLE_BYTES: u64 = 1000;
const CHART_BYTES: u64 = 2500;

/// The shell of every workbook that does not start from an existing one.
pub(super) struct NewWorkbook {
    links: Vec<LinkSheets>,
    /// For each link, what a sheet takes without rows.
    sheet_bytes: Vec<u64>,
    look: Look,
    properties: Properties,
    has_index: bool,
    /// Why this job cannot start a workbook from nothing, though it may append to one.
    refusal: Option<Error>,
    recent: Mutex<HashMap<Vec<Design>, Arc<Parts>>>,
}

impl NewWorkbook {
    pub fn new(job: &Resolved, tables: &[Table]) -> Result<Self> {
        let mut styles = Styles::default();
        let mut column_styles = Vec::new();
        for (link, table) in tables.iter().enumerate() {
            if table.columns.len() > EXCEL_COLUMNS as usize {
                let count = grouped(table.columns.len() as u64);
                return Err(Error::failed(format!("{count} columns are more than Excel's limit of 16,384"))
                    .hint("pick fewer with `columns`, or write CSV or Parquet")
                    .in_link(link));
            }
            column_styles.push(styles.of_table(table).map_err(|error| error.in_link(link))?);
        }
        let mut look = Look::new(&styles, job.output.accent.as_deref().and_then(Colour::parse));
        let mut links = Vec::new();
        for (link, (table, styles)) in tables.iter().zip(&column_styles).enumerate() {
            links.push(
                LinkSheets::new(job, link, table, styles, &mut look).map_err(|error| error.in_link(link))?,
            );
        }
        Ok(NewWorkbook {
            links,
            look,
            properties: job.output.properties.clone(),
            sheet_bytes: job.links.iter().map(|link| sheet_bytes(&link.report)).collect(),
            has_index: job.output.index,
            refusal: needs_template(job)?,
            recent: Mutex::default(),
        })
    }

    fn shell(&self, sheets: &[Sheet], properties: &Properties) -> Result<Workbook, XlsxError> {
        let mut workbook = Workbook::new();
        workbook.set_properties(&parts::document_properties(properties)?);
        for format in self.look.formats() {
            workbook.register_format(format);
        }
        if self.has_index {
            let paper = self.links.iter().find_map(|link| link.report.print.paper);
            let listed = sheets.iter().map(|sheet| (sheet.design.name.as_str(), sheet.design.records));
            index::write(workbook.add_worksheet(), listed, &self.look, &Print { paper, ..Print::default() })?;
        }
        for (position, sheet) in sheets.iter().enumerate() {
            self.links[sheet.design.link].set_up(workbook.add_worksheet(), sheet, position)?;
        }
        Ok(workbook)
    }

    fn parts(&self, sheets: &[Sheet], mut properties: Properties) -> Result<Arc<Parts>> {
        let designs: Vec<Design> = sheets.iter().map(|sheet| sheet.design.clone()).collect();
        let is_shared =
            properties == self.properties && designs.iter().all(|it| self.links[it.link].shares_shells());
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if is_shared && let Some(parts) = recent().get(&designs) {
            return Ok(Arc::clone(parts));
        }
        let given = properties.custom.len().min(self.properties.custom.len() + 1);
        let amendments = Amendments {
            labels: properties.custom.split_off(given),
            whole_sheets: self.has_index.into(),
            dimensions: designs.iter().map(|design| self.links[design.link].dimension(design)).collect(),
            tables: designs
                .iter()
                .filter_map(|design| self.links[design.link].table_ranges(design))
                .collect(),
            accent: self.look.accent,
        };
        let shell = self.shell(sheets, &properties).map_err(Error::failed)?;
        let parts = Arc::new(Parts::new(shell, &amendments)?);
        if is_shared {
            let mut recent = recent();
            if recent.keys().map(Vec::len).sum::<usize>() >= SHEETS_KEPT {
                recent.clear();
            }
            recent.insert(designs, Arc::clone(&parts));
        }
        Ok(parts)
    }
}

/// The error for a job that asks for something which only a user's workbook has.
fn needs_template(job: &Resolved) -> Result<Option<Error>> {
    if Series::new(job)?.extension() == "xlsm" {
        let error = Error::invalid("a new workbook has no macros, so Excel would not open it as .xlsm");
        return Ok(Some(
            error.hint("end output.path with .xlsx, or add an .xlsm as output.template").key("output.path"),
        ));
    }
    Ok(job.links.iter().enumerate().find_map(|(index, link)| {
        let start =
            link.start.as_deref().and_then(CellRef::parse).filter(|start| *start != CellRef::default());
        let cells = link.shaping.cells.first().map(|_| "cells");
        let key = link.table.as_ref().map(|_| "table").or(start.map(|_| "start")).or(cells)?;
        let error =
            Error::invalid(format!("a new workbook is needed, which has no place for this link's {key}"));
        Some(
            error
                .hint("check output.path, or add output.template for new workbooks to start from")
                .key(key)
                .in_link(index),
        )
    }))
}

fn sheet_bytes(report: &Report) -> u64 {
    let table = if report.table { TABLE_BYTES } else { 0 };
    let chart = if report.chart.is_some() { CHART_BYTES } else { 0 };
    SHEET_BYTES + table + chart
}

impl Shell for NewWorkbook {
    fn room(&self, link: usize, _sheet: &str) -> Result<Room> {
        match &self.refusal {
            Some(refusal) => Err(refusal.clone()),
            None => Ok(Room { existing: 0, capacity: self.links[link].layout.capacity() }),
        }
    }

    fn encoder(&self, link: usize, _sheet: &str) -> Result<Arc<dyn Encoder>> {
        Ok(self.links[link].encoder())
    }

    fn estimate(&self, links: &[usize]) -> u64 {
        let index = if self.has_index { SHEET_BYTES } else { 0 };
        WORKBOOK_BYTES + index + links.iter().map(|&link| self.sheet_bytes[link]).sum::<u64>()
    }

    fn finish(&self, mut filled: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()> {
        let mut sheets = Vec::new();
        for (position, sheet) in filled.iter_mut().enumerate() {
            sheets.push(self.links[sheet.link].complete(sheet, position)?);
        }
        let parts = self.parts(&sheets, with_labels(&self.properties, &filled))?;
        let mut archive = Archive::new(out);
        for (name, part) in &parts.0 {
            match part {
                Part::Whole(deflated) => archive.add(name, [Segment::Ready(deflated)])?,
                Part::Sheet { index, before, after } => {
                    let before = Deflated::new(&[before.as_bytes(), &sheets[*index].top].concat());
                    let after = Deflated::new(&[&sheets[*index].bottom, after.as_bytes()].concat());
                    let mut segments = vec![Segment::Ready(&before)];
                    segments.extend(filled[*index].pieces.drain(..).map(Segment::Rows));
                    segments.push(Segment::Ready(&after));
                    archive.add(name, segments)?;
                }
            }
        }
        archive.finish()
    }
}
