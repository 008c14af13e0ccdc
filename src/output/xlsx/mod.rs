//! The workbook writer: a shell made by `rust_xlsxwriter`, plus rows made here.

pub(super) mod archive;
pub(super) mod cells;
mod parts;
pub(super) mod rows;
pub(super) mod styles;
pub(super) mod widths;

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};

use self::archive::{Archive, Deflated, Segment};
use self::parts::{Part, Parts};
use self::rows::RowEncoder;
use self::styles::Styles;
use super::{Encoder, Filled, Shell, Table, with_labels};
use crate::diagnostic::{Error, Result};
use crate::job::{Properties, Resolved};
use crate::range::CellRef;
use crate::route::naming::Series;
use crate::route::placement::Room;
use crate::table::{Column, EXCEL_COLUMNS, SheetLayout};
use crate::text::grouped;

/// Shells are kept for later workbooks of the same design, up to so many sheets in all.
const SHEETS_KEPT: usize = 2048;

/// What all of a link's sheets have in common.
struct LinkSheets {
    columns: Vec<Column>,
    layout: SheetLayout,
    encoder: Arc<RowEncoder>,
    widths: Vec<f64>,
    /// The XML of its header row, if it has one.
    header: Vec<u8>,
}

/// What sets the shell of one sheet apart from that of another.
#[derive(PartialEq, Eq, Hash)]
struct SheetDesign {
    name: String,
    label: Option<String>,
    link: usize,
    /// The rows between its header and its totals.
    body: u32,
    /// The bits of each column's width.
    widths: Vec<u64>,
}

/// The shell of every workbook that does not start from an existing one.
pub(super) struct NewWorkbook {
    links: Vec<LinkSheets>,
    styles: Styles,
    properties: Properties,
    /// Why this job cannot start a workbook from nothing, though it may append to one.
    refusal: Option<Error>,
    recent: Mutex<HashMap<Vec<SheetDesign>, Arc<Parts>>>,
}

impl LinkSheets {
    fn new(table: &Table, layout: SheetLayout, styles: &mut Styles) -> Result<Self> {
        if table.columns.len() > EXCEL_COLUMNS as usize {
            let count = grouped(table.columns.len() as u64);
            return Err(Error::failed(format!("{count} columns are more than Excel's limit of 16,384"))
                .hint("pick fewer with `columns`, or write CSV or Parquet"));
        }
        let encoder = Arc::new(RowEncoder::new(styles.of_table(table)?, layout));
        let header = match layout.header_row() {
            Some(row) => rows::header(&table.columns, CellRef::new(row, 0), styles::HEADER.into())?,
            None => Vec::new(),
        };
        let widths = widths::fitted(table, layout.has_header);
        Ok(LinkSheets { columns: table.columns.clone(), layout, encoder, widths, header })
    }

    /// Gives a sheet of the shell all but its rows.
    fn set_up(&self, sheet: &mut Worksheet, design: &SheetDesign) -> Result<(), XlsxError> {
        sheet.set_name(&design.name)?;
        for (column, &width) in design.widths.iter().enumerate() {
            sheet.set_column_width(column as u16, f64::from_bits(width))?;
        }
        let last_row = self.layout.last_row(design.body);
        let last_column = self.columns.len().saturating_sub(1) as u16;
        // The sheet's dimension follows from its cells, which the rows then take the place of.
        sheet.write_number(0, 0, 0)?.write_number(last_row, last_column, 0)?;
        if let Some(header) = self.layout.header_row().filter(|_| !self.columns.is_empty()) {
            sheet.set_freeze_panes(header + 1, 0)?;
            sheet.autofilter(header, 0, header + design.body, last_column)?;
        }
        Ok(())
    }
}

impl NewWorkbook {
    pub fn new(job: &Resolved, tables: &[Table]) -> Result<Self> {
        let mut styles = Styles::default();
        let mut links = Vec::new();
        for (index, (link, table)) in job.links.iter().zip(tables).enumerate() {
            links.push(
                LinkSheets::new(table, link.layout, &mut styles).map_err(|error| error.in_link(index))?,
            );
        }
        let properties = job.output.properties.clone();
        Ok(NewWorkbook { links, styles, properties, refusal: needs_template(job)?, recent: Mutex::default() })
    }

    fn design(&self, sheet: &Filled) -> SheetDesign {
        let link = &self.links[sheet.link];
        let widths = widths::widened(&link.widths, &link.columns, &sheet.widest);
        let widths = widths.into_iter().map(f64::to_bits).collect();
        SheetDesign {
            name: sheet.name.clone(),
            label: sheet.label.clone(),
            link: sheet.link,
            body: sheet.records as u32,
            widths,
        }
    }

    fn shell(&self, designs: &[SheetDesign], properties: &Properties) -> Result<Workbook, XlsxError> {
        let mut workbook = Workbook::new();
        workbook.set_properties(&parts::document_properties(properties)?);
        for format in self.styles.formats() {
            workbook.register_format(&format);
        }
        for design in designs {
            self.links[design.link].set_up(workbook.add_worksheet(), design)?;
        }
        Ok(workbook)
    }

    fn parts(&self, sheets: &[Filled]) -> Result<Arc<Parts>> {
        let designs: Vec<SheetDesign> = sheets.iter().map(|sheet| self.design(sheet)).collect();
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(parts) = recent().get(&designs) {
            return Ok(Arc::clone(parts));
        }
        let shell = self.shell(&designs, &with_labels(&self.properties, sheets)).map_err(Error::failed)?;
        let parts = Arc::new(Parts::new(shell)?);
        let mut recent = recent();
        if recent.keys().map(Vec::len).sum::<usize>() >= SHEETS_KEPT {
            recent.clear();
        }
        recent.insert(designs, Arc::clone(&parts));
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

impl Shell for NewWorkbook {
    fn room(&self, link: usize, _sheet: &str) -> Result<Room> {
        match &self.refusal {
            Some(refusal) => Err(refusal.clone()),
            None => Ok(Room { existing: 0, capacity: self.links[link].layout.capacity() }),
        }
    }

    fn encoder(&self, link: usize, _sheet: &str) -> Result<Arc<dyn Encoder>> {
        Ok(self.links[link].encoder.clone())
    }

    fn finish(&self, mut sheets: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()> {
        let parts = self.parts(&sheets)?;
        let mut archive = Archive::new(out);
        for (name, part) in &parts.0 {
            match part {
                Part::Whole(deflated) => archive.add(name, [Segment::Ready(deflated)])?,
                Part::Sheet { index, before, after } => {
                    let sheet = &mut sheets[*index];
                    let before = Deflated::new(&[before.as_bytes(), &self.links[sheet.link].header].concat());
                    let after = Deflated::new(after.as_bytes());
                    let mut segments = vec![Segment::Ready(&before)];
                    segments.extend(sheet.pieces.drain(..).map(Segment::Rows));
                    segments.push(Segment::Ready(&after));
                    archive.add(name, segments)?;
                }
            }
        }
        archive.finish()
    }
}
