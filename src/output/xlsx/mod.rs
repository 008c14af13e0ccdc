//! The workbook writer: a shell made by `rust_xlsxwriter`, plus rows made here.

pub(super) mod archive;
pub(super) mod cells;
mod parts;
pub(super) mod rows;
pub(super) mod styles;
pub(super) mod widths;

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use self::archive::{Archive, Deflated, Segment};
use self::parts::{Part, Parts, SheetDesign};
use self::rows::RowEncoder;
use self::styles::Styles;
use super::{Encoder, Filled, Shell, Table, with_labels};
use crate::diagnostic::{Error, Result};
use crate::job::{Properties, Resolved};
use crate::range::CellRef;
use crate::route::naming::Series;
use crate::route::placement::Room;
use crate::table::{Column, EXCEL_COLUMNS, EXCEL_ROWS};
use crate::text::grouped;

/// How many sets of parts are kept for later workbooks with the same sheets.
const PARTS_KEPT: usize = 16;

/// How a link's sheets look.
struct Look {
    columns: Vec<Column>,
    encoder: Arc<RowEncoder>,
    widths: Vec<f64>,
    /// Its header row, or nothing.
    header: Vec<u8>,
}

/// The shell of every workbook that does not start from an existing one.
pub(super) struct NewWorkbook {
    looks: Vec<Look>,
    styles: Styles,
    properties: Properties,
    has_header: bool,
    /// Why this job cannot start a workbook from nothing, though it may append to one.
    refusal: Option<Error>,
    recent: Mutex<Vec<(Vec<SheetDesign>, Arc<Parts>)>>,
}

impl NewWorkbook {
    pub fn new(job: &Resolved, tables: &[Table]) -> Result<Self> {
        let has_header = job.output.has_header();
        let mut styles = Styles::default();
        let mut looks = Vec::new();
        for (link, table) in tables.iter().enumerate() {
            if table.columns.len() > EXCEL_COLUMNS as usize {
                let count = grouped(table.columns.len() as u64);
                return Err(Error::failed(format!("{count} columns are more than Excel's limit of 16,384"))
                    .key("columns")
                    .hint("pick fewer with `columns`, or write CSV or Parquet")
                    .in_link(link));
            }
            let encoder =
                RowEncoder::new(styles.of_table(table).map_err(|error| error.in_link(link))?, has_header);
            let header = if has_header {
                rows::header(&table.columns, CellRef::default(), styles::HEADER.into())
                    .map_err(|error| error.in_link(link))?
            } else {
                Vec::new()
            };
            let widths = widths::fitted(table, has_header);
            looks.push(Look { columns: table.columns.clone(), encoder: Arc::new(encoder), widths, header });
        }
        Ok(NewWorkbook {
            looks,
            styles,
            properties: job.output.properties.clone(),
            has_header,
            refusal: needs_template(job)?,
            recent: Mutex::default(),
        })
    }

    fn parts(&self, sheets: &[Filled]) -> Result<Arc<Parts>> {
        let design = |sheet: &Filled| {
            let look = &self.looks[sheet.link];
            let widths = widths::widened(&look.widths, &look.columns, &sheet.widest);
            SheetDesign {
                name: sheet.name.clone(),
                label: sheet.label.clone(),
                widths,
                has_header: !look.header.is_empty(),
            }
        };
        let designs: Vec<SheetDesign> = sheets.iter().map(design).collect();
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, parts)) = recent().iter().find(|(known, _)| *known == designs) {
            return Ok(Arc::clone(parts));
        }
        let parts = Arc::new(Parts::new(&designs, &self.styles, &with_labels(&self.properties, sheets))?);
        let mut recent = recent();
        recent.truncate(PARTS_KEPT - 1);
        recent.insert(0, (designs, Arc::clone(&parts)));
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
        let key = link.table.as_ref().map(|_| "table").or(start.map(|_| "start"))?;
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
    fn room(&self, _link: usize, _sheet: &str) -> Result<Room> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        Ok(Room { existing: 0, capacity: u64::from(EXCEL_ROWS) - u64::from(self.has_header) })
    }

    fn encoder(&self, link: usize, _sheet: &str) -> Result<Arc<dyn Encoder>> {
        Ok(self.looks[link].encoder.clone())
    }

    fn finish(&self, mut sheets: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()> {
        let parts = self.parts(&sheets)?;
        let last_rows: Vec<u64> =
            sheets.iter().map(|sheet| (sheet.records + u64::from(self.has_header)).max(1)).collect();
        let mut archive = Archive::new(out);
        for (name, part) in &parts.0 {
            match part {
                Part::Fixed(deflated) => archive.add(name, [Segment::Ready(deflated)])?,
                Part::Workbook(xml) => {
                    let xml = parts::workbook(xml, &last_rows);
                    archive.add(name, [Segment::Ready(&Deflated::new(xml.as_bytes()))])?;
                }
                Part::Sheet(index, xml) => {
                    let look = &self.looks[sheets[*index].link];
                    let (before, after) = parts::sheet(xml, look.columns.len(), last_rows[*index]);
                    let before = Deflated::new(&[before.as_bytes(), &look.header].concat());
                    let after = Deflated::new(after.as_bytes());
                    let rows = std::mem::take(&mut sheets[*index].pieces).into_iter().map(Segment::Rows);
                    archive.add(
                        name,
                        [Segment::Ready(&before)].into_iter().chain(rows).chain([Segment::Ready(&after)]),
                    )?;
                }
            }
        }
        archive.finish()
    }
}
