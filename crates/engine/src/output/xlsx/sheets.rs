//! The sheets of one link in a new workbook: the rows around their records, and all else in their shell.

use std::sync::Arc;

use rust_xlsxwriter::{Format, Worksheet, XlsxError};

use super::look::{self, DEFAULT_ACCENT, Look};
use super::report::{self, Area, BoundReport};
use super::rows::{self, ColumnCells, RowEncoder};
use super::styles::ColumnStyle;
use super::subtotals;
use super::totals::{self, Accumulator, Totals, TotalsRow};
use super::{cells, chart, print, widths};
use crate::diagnostic::Result;
use crate::job::{Colour, Print, Report, Resolved, expand};
use crate::output::shell::Packed;
use crate::output::{Encoder, Filled, Table};
use crate::range::CellRef;
use crate::table::{Cell, Column, EXCEL_CELL_UNITS, Kind, Rows, SheetLayout};

/// What all of a link's sheets have in common.
pub struct LinkSheets {
    pub layout: SheetLayout,
    pub report: Report,
    columns: Vec<Column>,
    bound: BoundReport,
    accent: Colour,
    encoder: Arc<RowEncoder>,
    totals_row: TotalsRow,
    widths: Vec<f64>,
    /// The format of each line of the title.
    title_formats: Vec<u32>,
    /// The XML of the header row, if there is one.
    header: Vec<u8>,
}

/// One sheet with all its rows.
pub struct Sheet {
    pub design: Design,
    /// The XML of the rows above and under its body.
    pub top: Vec<u8>,
    pub bottom: Vec<u8>,
    totals: Vec<Option<Accumulator>>,
    points: Rows,
}

/// What sets the shell of one sheet apart from that of another, unless it has a table or a chart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Design {
    pub name: String,
    pub link: usize,
    pub records: u64,
    /// The rows between its header and its totals.
    body: u32,
    /// The bits of each column's width.
    widths: Vec<u64>,
    page_header: Option<String>,
    page_footer: Option<String>,
}

impl LinkSheets {
    /// `styles` has the number formats of each of the table's columns.
    pub fn new(
        job: &Resolved,
        link: usize,
        table: &Table,
        styles: &[ColumnStyle],
        look: &mut Look,
    ) -> Result<Self> {
        let mut layout = job.links[link].layout;
        layout.has_totals &= !table.columns.is_empty();
        let bound = BoundReport::new(job, link, &table.columns)?;
        let mut widths = widths::fitted(table, layout.has_header);
        if let Some(column) = bound.subtotals.filter(|&column| table.columns[column].width.is_none()) {
            widths[column] += subtotals::LABEL_END.len() as f64;
        }
        let alignments = look::alignments(table, &widths);
        let plain = look.with_number_formats(&Format::new());
        let editable = if bound.editable.is_empty() {
            plain.clone()
        } else {
            look.with_number_formats(&Look::editable())
        };
        let total = if layout.has_totals { look.with_number_formats(&Look::total()) } else { plain.clone() };
        let mut totals_row = TotalsRow { columns: Vec::new(), attributes: total };
        let (mut cells, mut header_formats) = (Vec::new(), Vec::new());
        for (index, (&style, align)) in styles.iter().zip(alignments).enumerate() {
            let is_editable = bound.editable.contains(&index);
            let text = if is_editable { Look::editable() } else { Format::new() };
            // What is typed into an empty cell shows in the column's format.
            let empty = is_editable.then(|| editable[usize::from(style.of_empty(table.columns[index].kind))]);
            let numbers = if is_editable { &editable } else { &plain };
            let formula = rows::formula_pieces(&table.columns, index)?;
            let usual = style.of_usual().filter(|_| formula.is_none());
            cells.push(ColumnCells {
                start: rows::cell_start(index),
                style,
                numbers: Arc::clone(numbers),
                text: look.attribute(align.text(text)),
                usual: usual.map(|style| numbers[usize::from(style)]),
                empty,
                formula,
                total: bound.totals[index],
            });
            header_formats.push(look.index(look.header(align, true)));
            if layout.has_totals {
                totals_row.columns.push((style, look.attribute(align.text(Look::total()))));
            }
        }
        let header = match layout.header_row() {
            Some(row) => rows::styled_header(&table.columns, CellRef::new(row, 0), &header_formats)?,
            None => Vec::new(),
        };
        let charted = bound.chart.as_ref().map_or(Vec::new(), |chart| chart.columns.clone());
        Ok(LinkSheets {
            layout,
            report: job.links[link].report.clone(),
            columns: table.columns.clone(),
            bound,
            accent: look.accent.unwrap_or(DEFAULT_ACCENT),
            encoder: Arc::new(RowEncoder::new(cells, layout, charted)),
            totals_row,
            widths,
            title_formats: (0..layout.titles as usize).map(|line| look.index(look.title(line))).collect(),
            header,
        })
    }

    /// What encodes its records. Subtotals move every row after them, so such a sheet is encoded when it is whole.
    pub fn encoder(&self) -> Arc<dyn Encoder> {
        if self.bound.subtotals.is_some() { Arc::new(Packed) } else { self.encoder.clone() }
    }

    /// Whether sheets of one [`Design`] have the same shell.
    pub fn shares_shells(&self) -> bool {
        !self.report.table && self.bound.chart.is_none()
    }

    /// Completes the sheet at `position` in its workbook. Afterwards the pieces of `filled` are its body.
    pub fn complete(&self, filled: &mut Filled, position: usize) -> Result<Sheet> {
        filled.widest.resize(self.columns.len(), 0);
        let mut body = filled.records as u32;
        if let Some(column) = self.bound.subtotals {
            body = subtotals::encode(filled, column, &self.encoder, &self.totals_row)?;
        }
        let mut totals = std::mem::take(&mut filled.figures.totals);
        if totals.is_empty() {
            totals = self.encoder.accumulators();
        }
        let mut bottom = Vec::new();
        if let Some(row) = self.layout.totals_row(body) {
            let row = Totals { number: row + 1, level: 0, label: self.bound.totals_label(), totals: &totals };
            let (first, last) = (self.layout.first_row() + 1, row.number - 1);
            self.totals_row.push(&mut bottom, &mut filled.widest, row, |column, total| {
                if self.report.table {
                    total.formula(&report::table_column(&table_name(position), &self.columns[column]), true)
                } else {
                    total.formula(&totals::range(column, first, last), false)
                }
            });
        }
        let widths = widths::widened(&self.widths, &self.columns, &filled.widest);
        let filled_in = |text: &Option<String>| text.as_ref().map(|text| expand(text, &filled.values));
        let design = Design {
            name: filled.name.clone(),
            link: filled.link,
            records: filled.records,
            body,
            widths: widths.into_iter().map(f64::to_bits).collect(),
            page_header: filled_in(&self.report.print.header),
            page_footer: filled_in(&self.report.print.footer),
        };
        let is_cached = filled.records <= chart::MAX_CACHED_RECORDS;
        let points = if is_cached { std::mem::take(&mut filled.figures.points) } else { Rows::default() };
        Ok(Sheet { design, top: self.top(filled), bottom, totals, points })
    }

    /// The titles and the header.
    fn top(&self, filled: &Filled) -> Vec<u8> {
        let mut xml = Vec::new();
        for ((line, format), number) in self.report.title.iter().zip(&self.title_formats).zip(1..) {
            let line = expand(line, &filled.values);
            let line = &line[..line.floor_char_boundary(EXCEL_CELL_UNITS)];
            xml.extend(format!("<row r=\"{number}\"><c r=\"A{number}\" s=\"{format}\"").bytes());
            cells::push_other(&mut xml, &Cell::new(Kind::Text, line));
            xml.extend_from_slice(b"</row>");
        }
        xml.extend_from_slice(&self.header);
        xml
    }

    /// Gives the worksheet at `position` in the shell all but its rows.
    pub fn set_up(&self, worksheet: &mut Worksheet, sheet: &Sheet, position: usize) -> Result<(), XlsxError> {
        let design = &sheet.design;
        worksheet.set_name(&design.name)?;
        let widths: Vec<f64> = design.widths.iter().map(|&bits| f64::from_bits(bits)).collect();
        for (column, &width) in widths.iter().enumerate() {
            worksheet.set_column_width(column as u16, width)?;
        }
        let area = self.area(design);
        let header = self.layout.header_row().filter(|_| !self.columns.is_empty());
        if header.is_some() || self.bound.frozen > 0 {
            worksheet.set_freeze_panes(self.layout.first_row(), self.bound.frozen)?;
        }
        if let Some(header) = header {
            worksheet.set_repeat_rows(header, header)?;
            if self.report.table {
                let table = report::table(
                    &table_name(position),
                    &self.columns,
                    &sheet.totals,
                    self.bound.totals_label(),
                );
                // It is given its true size in `table_ranges`.
                worksheet.add_table(header, 0, self.layout.last_row(1), area.last_column, &table)?;
            } else {
                worksheet.autofilter(header, 0, header + design.body, area.last_column)?;
            }
        }
        if self.bound.subtotals.is_some() {
            worksheet.group_rows(area.first, area.first)?.group_rows(area.first, area.first)?;
        }
        self.bound.set_up(worksheet, area)?;
        let mut pixels = print::pixels(&widths);
        if let Some(chart) = &self.bound.chart {
            chart.insert(worksheet, area, &self.columns, &sheet.points, self.accent)?;
            pixels += chart::PIXELS;
        }
        let (header, footer) = (design.page_header.clone(), design.page_footer.clone());
        print::set_up(worksheet, &Print { header, footer, ..self.report.print }, pixels);
        Ok(())
    }

    fn area(&self, design: &Design) -> Area {
        let first = self.layout.first_row();
        Area {
            first,
            last: first + design.body.max(1) - 1,
            last_column: self.columns.len().saturating_sub(1) as u16,
        }
    }

    /// The range that a sheet's cells take.
    pub fn dimension(&self, design: &Design) -> String {
        let last = CellRef::new(self.layout.last_row(design.body), self.area(design).last_column.into());
        if last == CellRef::default() { last.to_string() } else { format!("A1:{last}") }
    }

    /// The range of a sheet's Excel table and that of its filter, if it has a table.
    pub fn table_ranges(&self, design: &Design) -> Option<[String; 2]> {
        let header = self.layout.header_row().filter(|_| self.report.table && !self.columns.is_empty())?;
        let area = self.area(design);
        let down_to =
            |row| format!("{}:{}", CellRef::new(header, 0), CellRef::new(row, area.last_column.into()));
        Some([down_to(area.last + u32::from(self.layout.has_totals)), down_to(area.last)])
    }
}

fn table_name(position: usize) -> String {
    format!("Table{}", position + 1)
}
